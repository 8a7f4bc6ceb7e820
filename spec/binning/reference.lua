-- Binning by plain loops, and data that sits on and beside boundaries.
local bit = require("bit")
local support = require("spec.support")
local ty = require("tycho")

local M = {}

-- A number or a 64-bit cdata as two numbers that sum to it exactly.
local function split(value)
  if type(value) == "boolean" then
    return value and 1 or 0, 0
  elseif type(value) == "cdata" then
    local low = bit.band(value, 2047)
    return tonumber(value - low), tonumber(low)
  elseif math.abs(value) < 2 ^ 53 or math.abs(value) > 2 ^ 64 then
    return value, 0
  end
  return value - value % 2048, value % 2048
end

function M.less(a, b)
  local a_high, a_low = split(a)
  local b_high, b_low = split(b)
  return a_high < b_high or (a_high == b_high and a_low < b_low)
end

-- How many boundaries a value passes.
function M.slot(value, boundaries, side)
  local low, high = 0, #boundaries
  while low < high do
    local middle = math.floor((low + high) / 2)
    local boundary = boundaries[middle + 1]
    if M.less(value, boundary) or (side == "left" and not M.less(boundary, value)) then
      high = middle
    else
      low = middle + 1
    end
  end
  return value ~= value and #boundaries or low
end

-- Counts and what is outside, with the last bin closed.
function M.histogram(values, edges, weights)
  local counts, outside = {}, { under = 0, over = 0, nan = 0 }
  for i = 1, #edges - 1 do
    counts[i] = 0
  end
  for i, value in ipairs(values) do
    local key = value ~= value and "nan"
      or M.less(value, edges[1]) and "under"
      or M.less(edges[#edges], value) and "over"
      or math.min(M.slot(value, edges), #counts)
    local tallies = type(key) == "string" and outside or counts
    tallies[key] = tallies[key] + (weights and weights[i] or 1)
  end
  return counts, outside
end

local SPECIAL = { 0, -0.0, 0 / 0, -(0 / 0), 1 / 0, -1 / 0, 5e-324, -1e-45, 3.4e38, -1e308, 2 ^ 63 }
local NUDGES = { 0, 0, 2 ^ -52, -2 ^ -52, 2 ^ -23, -2 ^ -23, 2 ^ -10, -2 ^ -7 }

local function pick(list)
  return list[math.random(#list)]
end

-- Mostly values that rounding would put on the wrong side of a boundary.
function M.awkward(n, dtype, boundaries)
  return support
    .generate({ n }, "float64", function()
      local near = tonumber(pick(boundaries))
      local draw = math.random()
      return draw < 0.1 and pick(SPECIAL)
        or draw < 0.3 and near + math.random(-1, 1)
        or near * (1 + pick(NUDGES))
    end)
    :astype(dtype)
    :copy()
end

local function sorted(count, fn)
  local list = {}
  for i = 1, count do
    list[i] = fn((i - 1) / math.max(1, count - 1))
  end
  table.sort(list)
  return list
end

-- Functions from a count to boundaries, which between them reach every kind of search.
M.SPACINGS = {
  scattered = function(count)
    return sorted(count, function()
      return math.random() < 0.2 and math.random(-3, 3) or (math.random() - 0.5) * 600
    end)
  end,
  even = function(count)
    return sorted(count, function(t)
      return -70.3 + 210.9 * t
    end)
  end,
  whole = function(count)
    return ty.arange(count):sub(20):totable()
  end,
  geometric = function(count)
    return sorted(count, function(t)
      return 1e-3 * 1e9 ^ t
    end)
  end,
  extreme = function(count)
    return sorted(count, function()
      return pick({ -1, 1 }) * pick({ 2 ^ math.random(5, 64), 1e300, 1 / 0, 5e-324, 255, 32767 })
    end)
  end,
}

-- Calls fn(name, spacing) in a fixed order, so that a seed fixes the data.
function M.each_spacing(fn)
  for _, name in ipairs({ "scattered", "even", "whole", "geometric", "extreme" }) do
    fn(name, M.SPACINGS[name])
  end
end

return M
