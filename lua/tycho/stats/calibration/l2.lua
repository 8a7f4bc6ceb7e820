--- The step and the zero point with the least expected squared error.
local levels_of = require("tycho.stats.levels")

local abs, max, min = math.abs, math.max, math.min

--- Whether a gain over the parameters of "minmax" would hold wherever in their bins the values are.
--- Data that is already quantised can lie exactly on those levels. Otherwise values are taken to
--- fall at random, except that those of a lone bin may all be the same.
local function is_real_gain(density, levels, gain, step, zero_point, full_step, full_zero_point)
  local counts, variance, off_level = density.counts, 0, 0
  for bin = 0, density.bins - 1 do
    local middle, count = density.first + bin + 0.5, counts[bin]
    local full = levels_of.nearest(middle, levels, full_step, full_zero_point)
    local shift = levels_of.nearest(middle, levels, step, zero_point) - full
    local neighbours = counts[max(bin - 1, 0)] * min(bin, 1) + counts[bin + 1]
    variance = variance + count * max(count * (1 - neighbours), 1) * shift ^ 2 / 3
    off_level = off_level + count * max(abs(middle - full) - 0.501, 0)
  end
  return (off_level > 0 or full_step < 2) and gain > 2 * math.sqrt(variance)
end

local COARSE_RATIO = 2 ^ (1 / 8)

---@param density tycho.Density
---@param levels tycho.Levels
---@param full_step number That of "minmax".
---@param full_zero_point integer
---@return number? step Nothing if the parameters of "minmax" are as good.
---@return integer? zero_point
return function(density, levels, full_step, full_zero_point)
  local full_error = density:squared_error(levels, full_step, full_zero_point)
  local least_error, best_step, best_zero = full_error, full_step, full_zero_point
  local function try(step)
    local zero_point = density:best_zero_point(levels, step)
    local found = density:squared_error(levels, step, zero_point)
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
