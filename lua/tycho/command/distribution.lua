--- The quantiles and the histogram of a tensor or column, in one pass and bounded memory.
---
--- While the values are few they are kept, and quantiles are exact. Beyond that they are counted
--- twice: in equal bins, which resolve a narrow spread far from zero, and in logarithmic ones, which
--- resolve the bulk beside an outlier. A quantile lies in one bin of each.
local Extent = require("tycho.command.extent")
local accumulator = require("tycho.stats.accumulator")
local edges_of = require("tycho.binning.edges")
local ty = require("tycho")

local ceil, floor, max, min = math.ceil, math.floor, math.max, math.min

---@class tycho.Distribution
---@field extent tycho.Extent
---@field moments tycho.Moments
---@field package kept tycho.Tensor[]?
---@field package room number
---@field package coarseness integer
---@field package counters any[]
local Distribution = {}
Distribution.__index = Distribution

--- The least that are kept take no more memory than counting them would.
local LEAST_KEPT, MOST_KEPT, ALL_KEPT = 2 ^ 9, 2 ^ 20, 2 ^ 21
local BINS, RELATIVE_ERROR = 2048, 0.005

--- So many can count at full resolution side by side. More get fewer bins each.
local MOST_AT_FULL_RESOLUTION, COARSEST = 128, 16

---@param side_by_side integer How many share the memory.
---@param size integer? How many values will come, if that is known.
---@return tycho.Distribution
function Distribution.new(side_by_side, size)
  local self = setmetatable({ extent = Extent.new(), kept = {} }, Distribution)
  self.moments = self.extent.moments
  self.room = min(max(ALL_KEPT / side_by_side, LEAST_KEPT), MOST_KEPT)
  self.room = (size or 0) > self.room and 0 or self.room
  self.coarseness = min(ceil(side_by_side / MOST_AT_FULL_RESOLUTION), COARSEST)
  return self
end

local function count(self, x)
  for _, counter in ipairs(self.counters) do
    counter:update(x)
    if self.coarseness > 1 then
      accumulator.rest(counter)
    end
  end
end

--- Lets go of the values that are kept, and of most other memory, without waiting for a collection.
function Distribution:free()
  for _, counter in ipairs(self.counters or {}) do
    accumulator.rest(counter)
  end
  for _, x in ipairs(self.kept or {}) do
    x:free()
  end
  self.kept = nil
end

--- A HistogramObserver and a QuantileSketch of the values, which are no longer kept.
---@return any[]
function Distribution:counted()
  if self.kept then
    self.counters = {
      ty.HistogramObserver({ bins = floor(BINS / self.coarseness) }),
      ty.QuantileSketch({ relative_error = RELATIVE_ERROR * self.coarseness }),
    }
    for _, x in ipairs(self.kept) do
      count(self, x)
      x:free()
    end
    self.kept = nil
  end
  return self.counters
end

---@param x tycho.Tensor
function Distribution:update(x)
  self.extent:update(x)
  self.room = self.room - x.size
  if self.kept and self.room >= 0 then
    table.insert(self.kept, ty.keep(x:reshape({ -1 })))
  else
    self:counted()
    count(self, x)
  end
end

local function finite_values(self)
  local x = #self.kept == 1 and self.kept[1] or ty.concatenate(self.kept)
  return x.size > self.moments:count() and x[x:isfinite()] or x
end

--- Gives a function from a rank, counted from 0, to the ends of its bin and an estimate within.
local function locator(counter)
  local counts, edges = counter:histogram()
  local running = counts:cumsum()
  return function(rank)
    local bin = running:le(rank):sum():item() + 1
    local lower, upper = edges[bin], min(edges[bin + 1], edges_of.LARGEST)
    local share = 1 - (running[bin] - rank - 0.5) / counts[bin]
    return lower, upper, lower + share * (upper - lower)
  end
end

--- The value of a rank, and whether the bins leave any doubt about it.
local function estimate(self, locators, rank)
  local low, high = self.moments:min(), self.moments:max()
  if rank == 0 or rank == self.moments:count() - 1 then
    return rank == 0 and low or high, false
  end
  local value, narrowest = 0, math.huge
  for _, locate in ipairs(locators) do
    local lower, upper, guess = locate(rank)
    if upper - lower < narrowest then
      value, narrowest = guess, upper - lower
    end
    low, high = max(low, lower), min(high, upper == 2 ^ -1074 and 0 or upper)
    if self.extent:is_countable() then
      low, high, value = ceil(low), min(high, ceil(upper) - 1), floor(value)
    end
  end
  return min(max(value, low), high), low < high
end

--- The quantiles of the finite values as NumPy defines them, or NaN if there are none.
---@param levels number[] From 0 to 1.
---@return number[] values
---@return boolean[] are_approximate
function Distribution:quantiles(levels)
  local values, are_approximate, size = {}, {}, self.moments:count()
  if self.kept and size > 0 and #levels > 0 then
    values = finite_values(self):astype("float64"):quantile(levels):totable()
  end
  local locators = not self.kept and { locator(self.counters[1]), locator(self.counters[2]) }
  for i, level in ipairs(levels) do
    values[i], are_approximate[i] = values[i] or (0 / 0), false
    if locators and size > 0 then
      local rank = level * (size - 1)
      local lower, doubts_lower = estimate(self, locators, floor(rank))
      local upper, doubts_upper = estimate(self, locators, ceil(rank))
      values[i] = lower == upper and lower or lower * (1 - rank % 1) + upper * (rank % 1)
      values[i] = max(values[i], values[i - 1] or -math.huge)
      are_approximate[i] = doubts_lower or doubts_upper
    end
  end
  return values, are_approximate
end

--- Exact counts in at most `bins` nearly equal bins, from the least finite value to the greatest.
--- Whole numbers get whole edges, of which the last lies above the greatest.
---@param bins integer
---@return { counts: integer[], edges: number[] }?
function Distribution:histogram(bins)
  if self.moments:count() == 0 then
    return nil
  end
  local low, high = self.extent:range()
  local edges = edges_of.linear(low, high, low < high and bins or 1)
  if self.extent:is_countable() then
    edges = edges_of.linear(low, high + 1, min(bins, high + 1 - low)):floor():copy()
  end
  local counts
  if self.kept then
    counts = finite_values(self):histogram({ bins = edges })
  else
    local fine_counts, fine_edges = self.counters[1]:histogram()
    if #edges > 2 then -- an inner edge must not cut a bin that is already counted
      local inner = { { 2, -2 } }
      edges[inner] = fine_edges[edges[inner]:bucketize(fine_edges)]:clip(edges[1], edges[-1])
    end
    local starts = fine_edges[{ { 1, -2 } }]:clip(edges[1], edges[-1])
    counts = starts:histogram({ bins = edges, weights = fine_counts })
  end
  return { counts = counts:totable(), edges = edges:totable() }
end

return Distribution
