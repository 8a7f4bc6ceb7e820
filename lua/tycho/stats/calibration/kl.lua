--- The step and the zero point with the least Kullback-Leibler divergence.
local floor, huge, log, max, min = math.floor, math.huge, math.log, math.max, math.min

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

---@param density tycho.Density
---@param levels tycho.Levels
---@param full_step number That of "minmax".
---@param full_zero_point integer
---@return number? step Nothing if the parameters of "minmax" are as good.
---@return integer? zero_point
return function(density, levels, full_step, full_zero_point)
  local totals = running_totals(density)
  local least = divergence(density, totals, levels, full_step, full_zero_point)
  local step, best_step, best_zero = full_step / 1.02, nil, nil
  while step >= 1 do
    local zero_point = density:best_zero_point(levels, step)
    local found = divergence(density, totals, levels, step, zero_point)
    if found < least then
      least, best_step, best_zero = found, step, zero_point
    end
    step = step / 1.02
  end
  return best_step, best_zero
end
