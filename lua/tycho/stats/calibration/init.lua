--- Chooses a scale and a zero point from an observer's counts. The searches work in bin widths, where
--- the scale is called a step.
local Density = require("tycho.stats.density")
local args = require("tycho.args")
local channels = require("tycho.stats.channels")
local errors = require("tycho.errors")
local levels_of = require("tycho.stats.levels")

local abs, floor, huge, ldexp = math.abs, math.floor, math.huge, math.ldexp
local log, max, min = math.log, math.max, math.min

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

--- The zero point with the least error for a step. It only decides what is clipped: raising it by
--- one adds a level at the bottom and takes one from the top.
local function best_zero_point(density, levels, step)
  local least, most = 0, levels.symmetric and 0 or levels.most
  while least < most do
    local zero_point = floor((least + most) / 2)
    local gain = density:excess_below((-zero_point - 0.5) * step)
    if gain > density:excess_above((levels.most - zero_point - 0.5) * step) then
      least = zero_point + 1
    else
      most = zero_point
    end
  end
  return least
end

local function squared_error(density, levels, step, zero_point)
  return density:squared_error(step, levels.least - zero_point, levels.most - zero_point)
end

local function nearest_level(position, levels, step, zero_point)
  local level = floor(position / step + 0.5)
  return min(max(level, levels.least - zero_point), levels.most - zero_point) * step
end

--- Whether a gain over the parameters of "minmax" would hold wherever in their bins the values are.
--- Data that is already quantised can lie exactly on those levels. Otherwise values are taken to
--- fall at random, except that those of a lone bin may all be the same.
local function is_real_gain(density, levels, gain, step, zero_point, full_step, full_zero_point)
  local counts, variance, off_level = density.counts, 0, 0
  for bin = 0, density.bins - 1 do
    local middle, count = density.first + bin + 0.5, counts[bin]
    local full = nearest_level(middle, levels, full_step, full_zero_point)
    local shift = nearest_level(middle, levels, step, zero_point) - full
    local neighbours = counts[max(bin - 1, 0)] * min(bin, 1) + counts[bin + 1]
    variance = variance + count * max(count * (1 - neighbours), 1) * shift ^ 2 / 3
    off_level = off_level + count * max(abs(middle - full) - 0.501, 0)
  end
  return (off_level > 0 or full_step < 2) and gain > 2 * math.sqrt(variance)
end

local COARSE_RATIO = 2 ^ (1 / 8)

local function by_least_error(density, levels, full_step, full_zero_point)
  local full_error = squared_error(density, levels, full_step, full_zero_point)
  local least_error, best_step, best_zero = full_error, full_step, full_zero_point
  local function try(step)
    local zero_point = best_zero_point(density, levels, step)
    local found = squared_error(density, levels, step, zero_point)
    if found < least_error then
      least_error, best_step, best_zero = found, step, zero_point
    end
    return found
  end
  local step = full_step
  while try(step) < 4 * least_error and step > full_step / density.bins do
    step = step / COARSE_RATIO
  end
  -- Where bins are finer than levels, the error also depends on how the two line up.
  local centre, tries = best_step, best_step > 1 and 64 or 4
  for i = -tries, tries do
    try(centre * COARSE_RATIO ^ (i / tries))
  end
  local gain = full_error - least_error
  if is_real_gain(density, levels, gain, best_step, best_zero, full_step, full_zero_point) then
    return best_step, best_zero
  end
end

--- Running totals over bins for `divergence`. Exact zeros, as after a ReLU, lose nothing, so the bin
--- that starts at zero is cut down to its neighbours' height.
local function running_totals(density)
  local counts, zero = density.counts, -density.first
  if zero >= 0 and zero < density.bins then
    counts[zero] = min(counts[zero], max(zero > 0 and counts[zero - 1] or 0, counts[zero + 1], 1))
  end
  local totals = { mass = { [0] = 0 }, used = { [0] = 0 }, entropy = { [0] = 0 } }
  for bin = 0, density.bins - 1 do
    local count = counts[bin]
    totals.mass[bin + 1] = totals.mass[bin] + count
    totals.used[bin + 1] = totals.used[bin] + min(count, 1)
    totals.entropy[bin + 1] = totals.entropy[bin] + count * log(max(count, 1))
  end
  return totals
end

--- The Kullback-Leibler divergence, times the count, between the histogram with what is clipped
--- moved to its end bins, and the one that spreads each level's count over its occupied bins.
local function divergence(density, totals, levels, step, zero_point)
  local mass, used, bins = totals.mass, totals.used, density.bins
  local function first_bin(level)
    return min(max(floor((level - zero_point - 0.5) * step - density.first + 0.5), 0), bins)
  end
  local start, stop = first_bin(levels.least), first_bin(levels.most + 1)
  if start == stop then
    return huge
  end
  local sum, from = totals.entropy[stop] - totals.entropy[start], start
  local first_height, last_height
  while from < stop do
    local level = floor((density.first + from + 0.5) / step + 0.5) + zero_point
    local to = min(max(first_bin(level + 1), from + 1), stop)
    local count = mass[to] - mass[from]
    last_height = max(count / max(used[to] - used[from], 1), 0.5)
    first_height = first_height or last_height
    sum, from = sum - count * log(last_height), to
  end
  local function piled(bin, clipped, height)
    local own = mass[bin + 1] - mass[bin]
    return (own + clipped) * log(max(own + clipped, 1))
      - own * log(max(own, 1))
      - clipped * log(height)
  end
  return sum
    + piled(start, mass[start], first_height)
    + piled(stop - 1, mass[bins] - mass[stop], last_height)
end

local function by_least_divergence(density, levels, full_step, full_zero_point)
  local totals = running_totals(density)
  local least = divergence(density, totals, levels, full_step, full_zero_point)
  local step, best_step, best_zero = full_step / 1.02, nil, nil
  while step >= 1 do
    local zero_point = best_zero_point(density, levels, step)
    local found = divergence(density, totals, levels, step, zero_point)
    if found < least then
      least, best_step, best_zero = found, step, zero_point
    end
    step = step / 1.02
  end
  return best_step, best_zero
end

--- Each gives a step and a zero point, or nothing if those of "minmax" are as good.
local SEARCHES = { l2 = by_least_error, kl = by_least_divergence }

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
      means[row] = (low - nearest_level(low, levels, scales[row], zero_points[row])) ^ 2
    elseif low < state.highs[row] then
      local density = Density.of(state, row)
      local step = min(max(ldexp(scales[row], -density.exponent), 2 ^ -200), 2 ^ 200)
      local sum = squared_error(density, levels, step, zero_points[row])
      means[row] = ldexp(sum / density.total, 2 * density.exponent)
    end
  end
  return channels.result(observer, means)
end

return M
