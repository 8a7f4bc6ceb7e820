--- Tensors as readable text.
local args = require("tycho.args")
local dtypes = require("tycho.dtypes")
local element = require("tycho.element")
local errors = require("tycho.errors")

---@class tycho
local M = {}

local MOST_SHOWN = 1000
local LINE_WIDTH = 100
local GAP = -1

--- The positions to show along each axis, with GAP where some are left out. Inner axes are served
--- first, so that many short axes cannot multiply into a flood.
local function choose_positions(shape, size)
  local chosen, shown = {}, 1
  for axis = #shape, 1, -1 do
    local n = shape[axis]
    local edge = size <= MOST_SHOWN and n or shown * 6 <= MOST_SHOWN and 3 or 0
    local positions = {}
    for i = 0, math.min(n, math.max(edge, 1)) - 1 do
      table.insert(positions, i)
    end
    if n > #positions + edge then
      table.insert(positions, GAP)
    end
    for i = math.max(n - edge, edge, 1), n - 1 do
      table.insert(positions, i)
    end
    chosen[axis], shown = positions, shown * math.min(n, math.max(2 * edge, 1))
  end
  return chosen
end

local function gather(x, chosen, position, values)
  local axis = #position + 1
  if axis > #chosen then
    table.insert(values, element.get(x, position))
    return values
  end
  for _, i in ipairs(chosen[axis]) do
    if i ~= GAP then
      position[axis] = i
      gather(x, chosen, position, values)
      position[axis] = nil
    end
  end
  return values
end

--- One format for all, so that the points line up: the fewest decimals that show `digits`
--- significant digits of the largest value, or exponents where magnitudes are far apart.
local function float_format(values, digits)
  local finite, least, most = {}, math.huge, 0
  for _, value in ipairs(values) do
    if value ~= 0 and math.abs(value) < math.huge then
      table.insert(finite, value)
      least, most = math.min(least, math.abs(value)), math.max(most, math.abs(value))
    end
  end
  local plain = most < 1e9 and least >= 1e-4 and most / least < 10 ^ (digits - 1)
  local style, decimals = plain and "f" or "e", digits - 1
  if plain then
    decimals = most > 0 and math.max(0, digits - 1 - math.floor(math.log10(most))) or 0
  end
  local spare = decimals
  for _, value in ipairs(finite) do
    spare = math.min(spare, #("%." .. decimals .. style):format(value):gsub("e.*", ""):match("0*$"))
  end
  return "%." .. decimals - spare .. style
end

local DIGITS = { float16 = 4, bfloat16 = 3, float32 = 6, float64 = 8 }

local function spell(values, dtype)
  local format = dtypes.kind[dtype] == "float" and float_format(values, DIGITS[dtype]) or "%d"
  local words, width = {}, 0
  for i, value in ipairs(values) do
    words[i] = type(value) == "number" and format:format(value) or tostring(value):gsub("U?LL$", "")
    width = math.max(width, #words[i])
  end
  for i, word in ipairs(words) do
    words[i] = (" "):rep(width - #word) .. word
  end
  return words, width
end

local function lay_out(chosen, words, width)
  local taken = 0
  local function list_along(axis)
    local indent = (" "):rep(axis)
    local per_line = math.max(1, math.floor((LINE_WIDTH - 2 * axis) / (width + 2)))
    local parts = {}
    for k, i in ipairs(chosen[axis]) do
      if k > 1 then
        local same_line = axis == #chosen and (k - 1) % per_line ~= 0
        table.insert(
          parts,
          same_line and ", " or (axis < #chosen - 1 and ",\n\n" or ",\n") .. indent
        )
      end
      if i == GAP then
        table.insert(parts, "...")
      elseif axis < #chosen then
        table.insert(parts, list_along(axis + 1))
      else
        taken = taken + 1
        table.insert(parts, words[taken])
      end
    end
    return "[" .. table.concat(parts) .. "]"
  end
  return list_along(1)
end

--- What `print` shows: the elements, with the middle of a large tensor left out, then the dtype and
--- shape. A rank-0 tensor shows only its value.
---
---     ty.tostring(ty.eye(2))
---@param x tycho.Value
---@return string
function M.tostring(x)
  x = args.tensor("tostring", x)
  local label = " " .. x.dtype .. " " .. errors.shape(x.shape)
  if x.size == 0 then
    return "[]" .. label
  end
  local chosen = choose_positions(x.shape, x.size)
  local values = gather(x, chosen, {}, {})
  if x.ndim == 0 and DIGITS[x.dtype] then
    return ("%." .. (x.dtype == "float64" and 14 or DIGITS[x.dtype] + 1) .. "g"):format(values[1])
  end
  local words, width = spell(values, x.dtype)
  return x.ndim == 0 and words[1] or lay_out(chosen, words, width) .. label
end

return M
