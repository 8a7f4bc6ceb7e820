--- Chooses a scale and a zero point from an observer's counts. The searches work in bin widths, where
--- the scale is called a step.
local Density = require("tycho.stats.calibration.density")
local args = require("tycho.args")
local channels = require("tycho.stats.channels")
local errors = require("tycho.errors")
local levels_of = require("tycho.stats.levels")

local abs, huge, ldexp, max, min = math.abs, math.huge, math.ldexp, math.max, math.min

local M = {}

---@class tycho.QparamsOptions
---@field method "minmax"|"percentile"|"l2"|"kl"? How much to clip; "minmax" clips nothing.
---@field bits integer? From 2 to 16; 8 by default.
---@field symmetric boolean? Signed levels with zero point 0, instead of unsigned ones.
---@field percentile number? The share of the values that "percentile" keeps; 99.99 by default.

local LEAST_SCALE = 2 ^ -1074

local function round_to_even(value)
  return value + 2 ^ 52 - 2 ^ 52
end

--- The parameters that cover a range, and zero.
local function covering(low, high, levels)
  low, high = min(low, 0), max(high, 0)
  if low == high then
    return 1, 0
  elseif levels.symmetric then
    return max(max(-low, high) / levels.most, LEAST_SCALE), 0
  end
  local scale = high - low < huge and (high - low) / levels.most
    or high / levels.most - low / levels.most
  scale = max(scale, LEAST_SCALE)
  return scale, min(round_to_even(abs(low) / scale), levels.most)
end

--- The least position from `low` to `high` at which at most `allowed` values are counted.
local function bisect(low, high, allowed, count)
  for _ = 1, 64 do
    local middle = (low + high) / 2
    if count(middle) > allowed then
      low = middle
    else
      high = middle
    end
  end
  return high
end

local function by_percentile(density, levels, low, high, percentile)
  local clipped = density.total * (1 - percentile / 100)
  local function above(position)
    return density:count_above(position)
  end
  local function below_minus(position)
    return density.total - density:count_above(-position)
  end
  local reach = max(-density.first, density.first + density.bins)
  local down, up
  if levels.symmetric then
    up = bisect(0, reach, clipped, function(position)
      return above(position) + below_minus(position)
    end)
    down = up
  else
    down, up = bisect(0, reach, clipped / 2, below_minus), bisect(0, reach, clipped / 2, above)
  end
  down, up = ldexp(down, density.exponent), ldexp(up, density.exponent)
  return covering(max(low, -down), min(high, up), levels)
end

local SEARCHES = {
  l2 = require("tycho.stats.calibration.l2"),
  kl = require("tycho.stats.calibration.kl"),
}

local function calibrate_row(state, row, levels, method, percentile)
  local low, high = state.lows[row], state.highs[row]
  local scale, zero_point = covering(low, high, levels)
  if method == "minmax" or low >= high then
    return scale, zero_point
  end
  local density = Density.of(state, row)
  if method == "percentile" then
    return by_percentile(density, levels, low, high, percentile)
  end
  local step, zero = SEARCHES[method](density, levels, ldexp(scale, -density.exponent), zero_point)
  local found = step and ldexp(step, density.exponent)
  if found and found > 0 and found < huge then
    return found, zero
  end
  return scale, zero_point
end

local function check_observed(name, state)
  for row, low in ipairs(state.lows) do
    if low <= state.highs[row] then
      return
    end
  end
  errors.raise("%s: the observer has seen no finite value", name)
end

local QPARAMS_OPTIONS = args.allow("method", "bits", "symmetric", "percentile")

--- See `HistogramObserver:qparams`.
---@param observer tycho.HistogramObserver
---@param opts tycho.QparamsOptions?
---@return any scale
---@return any zero_point
function M.qparams(observer, opts)
  local name = "HistogramObserver:qparams"
  opts = args.options(name, opts, QPARAMS_OPTIONS)
  local method = args.choice(name, "method", opts.method, { "minmax", "percentile", "l2", "kl" })
  local percentile = args.number(name, "percentile", opts.percentile, 99.99)
  if not (percentile > 1 and percentile <= 100) then
    errors.raise("%s: percentile must be above 1 and at most 100, got %s", name, percentile)
  elseif opts.percentile and method ~= "percentile" then
    errors.raise("%s: the option percentile needs the method 'percentile', got '%s'", name, method)
  end
  local levels, state = levels_of.of(name, opts), observer.state
  check_observed(name, state)
  local scales, zero_points = {}, {}
  for row = 1, #state.lows do
    scales[row], zero_points[row] = calibrate_row(state, row, levels, method, percentile)
  end
  return channels.result(observer, scales), channels.result(observer, zero_points, "int32")
end

local ERROR_OPTIONS = args.allow("bits", "symmetric")

--- See `HistogramObserver:expected_error`.
---@param observer tycho.HistogramObserver
---@param scale any
---@param zero_point any
---@param opts table?
---@return any
function M.expected_error(observer, scale, zero_point, opts)
  local name, state = "HistogramObserver:expected_error", observer.state
  local levels = levels_of.of(name, args.options(name, opts, ERROR_OPTIONS))
  check_observed(name, state)
  local count = observer.settings.channel_axis and #state.lows
  local scales, zero_points = levels_of.parameters(name, scale, zero_point, count, levels)
  local means = {}
  for row, low in ipairs(state.lows) do
    means[row] = 0 / 0
    if low == state.highs[row] then
      means[row] = (low - levels_of.nearest(low, levels, scales[row], zero_points[row])) ^ 2
    elseif low < state.highs[row] then
      local density = Density.of(state, row)
      local step = min(max(ldexp(scales[row], -density.exponent), 2 ^ -200), 2 ^ 200)
      local sum = density:squared_error(levels, step, zero_points[row])
      means[row] = ldexp(sum / density.total, 2 * density.exponent)
    end
  end
  return channels.result(observer, means)
end

return M
