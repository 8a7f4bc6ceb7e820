--- One row of an observer as a distribution: the least and the greatest value lie where they were
--- seen, and the rest is even within each bin. Positions are measured in bin widths from zero, so
--- nothing here overflows whatever the size of the data.
local ffi = require("ffi")
local grids = require("tycho.stats.grid")
local native = require("tycho.native")

local floor, max, min = math.floor, math.max, math.min

local FLOAT64 = require("tycho.c").enums.TY_FLOAT64
local Numbers = ffi.typeof("double[?]")

--- The arrays are indexed by bin, from 0, and describe the bin's lower edge.
---@class tycho.Density
---@field bins integer From that of the least value to that of the greatest.
---@field first number The position of bin 0.
---@field exponent integer A bin is 2^exponent wide.
---@field total number
---@field counts any
---@field spread any The counts without the two extremes.
---@field above any How many of those lie above.
---@field excess any The sum of their distances.
---@field low number The least value, from `first`.
---@field high number
---@field mean number From `first`.
---@field squares number The sum of squared distances from the mean.
local Density = {}
Density.__index = Density

--- A row of an observer's state, which must hold two different finite values.
---@param state table
---@param row integer
---@return tycho.Density
function Density.of(state, row)
  local exponent = state.grid.exponents[row]
  local first = grids.cell(state.lows[row], exponent)
  local bins = grids.cell(state.highs[row], exponent) - first + 1
  local counts, spread = Numbers(bins + 1), Numbers(bins + 1)
  local start = first - state.grid.firsts[row] + 2
  native.read(counts, FLOAT64, state.tallies[{ row, { start, start + bins - 1 } }])
  ffi.copy(spread, counts, 8 * bins)
  spread[0] = max(spread[0] - 1, 0)
  spread[bins - 1] = max(spread[bins - 1] - 1, 0)
  local above, excess = Numbers(bins + 1), Numbers(bins + 1)
  for bin = bins - 1, 0, -1 do
    above[bin] = above[bin + 1] + spread[bin]
    excess[bin] = excess[bin + 1] + above[bin + 1] + spread[bin] / 2
  end
  local low = math.ldexp(state.lows[row], -exponent) - first
  local high = math.ldexp(state.highs[row], -exponent) - first
  local total = above[0] + 2
  local mean = (excess[0] + low + high) / total
  local squares = above[0] / 12 + (low - mean) ^ 2 + (high - mean) ^ 2
  for bin = 0, bins - 1 do
    squares = squares + spread[bin] * (bin + 0.5 - mean) ^ 2
  end
  local self = { bins = bins, first = first, exponent = exponent, total = total, mean = mean }
  self.counts, self.spread, self.above, self.excess = counts, spread, above, excess
  self.low, self.high, self.squares = low, high, squares
  return setmetatable(self, Density)
end

--- How many values lie above a position.
---@param position number
---@return number
function Density:count_above(position)
  local offset = position - self.first
  local place = min(max(offset, 0), self.bins)
  local bin = floor(place)
  local extremes = offset < self.low and 2 or offset < self.high and 1 or 0
  return self.above[bin] - (place - bin) * self.spread[bin] + extremes
end

--- The sum of the distances by which values lie above a position.
---@param position number
---@return number
function Density:excess_above(position)
  local offset = position - self.first
  local place = min(max(offset, 0), self.bins)
  local bin = floor(place)
  local inside = place - bin
  return self.excess[bin]
    - inside * (self.above[bin] - inside * self.spread[bin] / 2)
    - min(offset, 0) * self.above[0]
    + (max(self.low - offset, 0) + max(self.high - offset, 0))
end

--- The same below.
---@param position number
---@return number
function Density:excess_below(position)
  return self:excess_above(position) + (position - self.first - self.mean) * self.total
end

--- The sum of squared errors from rounding to the levels. Each threshold between two levels that a
--- value passes lowers its error by `2 * step` times its excess.
---@param levels tycho.Levels
---@param step number
---@param zero_point integer
---@return number
function Density:squared_error(levels, step, zero_point)
  local lowest, highest = levels.least - zero_point, levels.most - zero_point
  local from = min(max(floor(self.first / step), lowest), highest)
  local to = min(math.ceil((self.first + self.bins) / step), highest)
  local excess = 0
  for level = from, to - 1 do
    excess = excess + self:excess_above((level + 0.5) * step)
  end
  local distance = self.first - from * step + self.mean
  return max(self.squares + self.total * distance ^ 2 - 2 * step * excess, 0)
end

--- The zero point with the least error for a step. It only decides what is clipped: raising it by
--- one adds a level at the bottom and takes one from the top.
---@param levels tycho.Levels
---@param step number
---@return integer
function Density:best_zero_point(levels, step)
  local least, most = 0, levels.symmetric and 0 or levels.most
  while least < most do
    local zero_point = floor((least + most) / 2)
    local gain = self:excess_below((-zero_point - 0.5) * step)
    if gain > self:excess_above((levels.most - zero_point - 0.5) * step) then
      least = zero_point + 1
    else
      most = zero_point
    end
  end
  return least
end

return Density
