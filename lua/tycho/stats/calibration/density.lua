--- One row of an observer as a distribution that is even within each bin. Positions are measured in
--- bin widths from zero, so nothing here overflows whatever the size of the data.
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
---@field above any How many values lie above.
---@field excess any The sum of their distances.
---@field mean number From `first`.
---@field squares number The sum of squared distances from the mean.
local Density = {}
Density.__index = Density

--- A row of an observer's state, which must hold a finite value.
---@param state table
---@param row integer
---@return tycho.Density
function Density.of(state, row)
  local exponent = state.grid.exponents[row]
  local first = grids.cell(state.lows[row], exponent)
  local bins = grids.cell(state.highs[row], exponent) - first + 1
  local counts, above, excess = Numbers(bins + 1), Numbers(bins + 1), Numbers(bins + 1)
  local start = first - state.grid.firsts[row] + 2
  native.read(counts, FLOAT64, state.tallies[{ row, { start, start + bins - 1 } }])
  for bin = bins - 1, 0, -1 do
    above[bin] = above[bin + 1] + counts[bin]
    excess[bin] = excess[bin + 1] + above[bin + 1] + counts[bin] / 2
  end
  local total = above[0]
  local mean, squares = excess[0] / total, total / 12
  for bin = 0, bins - 1 do
    squares = squares + counts[bin] * (bin + 0.5 - mean) ^ 2
  end
  local self = { bins = bins, first = first, exponent = exponent, total = total, mean = mean }
  self.counts, self.above, self.excess, self.squares = counts, above, excess, squares
  return setmetatable(self, Density)
end

--- How many values lie above a position.
---@param position number
---@return number
function Density:count_above(position)
  local place = min(max(position - self.first, 0), self.bins)
  local bin = floor(place)
  return self.above[bin] - (place - bin) * self.counts[bin]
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
    - inside * (self.above[bin] - inside * self.counts[bin] / 2)
    - min(offset, 0) * self.total
end

--- The same below.
---@param position number
---@return number
function Density:excess_below(position)
  return self:excess_above(position) + (position - self.first - self.mean) * self.total
end

--- The sum of squared errors from rounding to the levels `lowest * step` to `highest * step`. Each
--- threshold between two levels that a value passes lowers its error by `2 * step` times its excess.
---@param step number
---@param lowest integer
---@param highest integer
---@return number
function Density:squared_error(step, lowest, highest)
  local from = min(max(floor(self.first / step), lowest), highest)
  local to = min(math.ceil((self.first + self.bins) / step), highest)
  local excess = 0
  for level = from, to - 1 do
    excess = excess + self:excess_above((level + 0.5) * step)
  end
  local distance = self.first - from * step + self.mean
  return max(self.squares + self.total * distance ^ 2 - 2 * step * excess, 0)
end

return Density
