--- Quantiles within a relative error. Each octave of magnitudes is cut into a power of two of equal
--- buckets, so every edge is exact and the same on every machine. The table covers a window of
--- octaves, which grows with the data's range. Its slots are:
---
---     -inf, negative buckets, (empty), zero, (empty), positive buckets, +inf, NaN
local accumulator = require("tycho.stats.accumulator")
local args = require("tycho.args")
local edges = require("tycho.binning.edges")
local errors = require("tycho.errors")
local native = require("tycho.native")
local tally = require("tycho.binning.tally")
local ty = require("tycho")
local views = require("tycho.views")

local floor, huge, ldexp, max, min = math.floor, math.huge, math.ldexp, math.max, math.min

---@class tycho
local M = {}

--- A window holds the magnitudes from 2^bottom to 2^top. Both are multiples of the stride.
local LOWEST_OCTAVE, HIGHEST_OCTAVE, STRIDE = -1076, 1024, 4
local LEAST_ERROR = 1e-4

---@class tycho.QuantileSketch: tycho.Accumulator
local Sketch = {}

--- The magnitude at which a bucket starts. Buckets are numbered from 1.0 on.
local function magnitude(bucket, per_octave)
  return ldexp(1 + bucket % per_octave / per_octave, floor(bucket / per_octave))
end

local function window_edges(bottom, top, per_octave)
  local side = (top - bottom) * per_octave
  return edges.written(2 * side + 4, function(values)
    values[side + 1], values[side + 2] = 0, 2 ^ -1074
    local i = 0
    for octave = bottom, top do
      local half = ldexp(1, floor(octave / 2)) -- the whole power may be out of range
      local rest = ldexp(1, octave - floor(octave / 2))
      for step = 0, octave < top and per_octave - 1 or 0 do
        local edge = (1 + step / per_octave) * half * rest
        values[side - i], values[side + 3 + i] = -min(edge, edges.LARGEST), max(edge, 2 ^ -1074)
        i = i + 1
      end
    end
  end)
end

local function add_run(target, at, source, from, count)
  local part = views.slice(target, 1, at, count)
  ty.add(part, views.slice(source, 1, from, count), { out = part })
end

--- A state on the given window, with the counts of states whose windows lie inside it.
local function gather(per_octave, bottom, top, ...)
  local side = (top - bottom) * per_octave
  local state = { bottom = bottom, top = top, low = huge, high = -huge }
  state.tallies = tally.new_table(2 * side + 3)
  for _, part in ipairs({ ... }) do
    local own, skipped = (part.top - part.bottom) * per_octave, (top - part.top) * per_octave
    add_run(state.tallies, 0, part.tallies, 0, 1)
    add_run(state.tallies, side + 2, part.tallies, own + 2, 1)
    add_run(state.tallies, 2 * side + 4, part.tallies, 2 * own + 4, 2)
    if own > 0 then
      add_run(state.tallies, 1 + skipped, part.tallies, 1, own)
      add_run(state.tallies, 2 * side + 4 - skipped - own, part.tallies, own + 4, own)
    end
    state.low, state.high = min(state.low, part.low), max(state.high, part.high)
  end
  return state
end

--- The least window that holds a state's and another, either of which may be empty.
local function span(state, bottom, top)
  if state.bottom == state.top then
    return bottom, top
  elseif bottom == top then
    return state.bottom, state.top
  end
  return min(state.bottom, bottom), max(state.top, top)
end

--- A negative value belongs to the bucket that ends at its magnitude, so one octave is to spare.
local function window_for(smallest, largest)
  if largest <= 0 then
    return 0, 0
  end
  local _, bottom = math.frexp(smallest)
  local _, top = math.frexp(largest)
  return floor((bottom - 2) / STRIDE) * STRIDE, math.ceil(top / STRIDE) * STRIDE
end

---@package
function Sketch:empty()
  return gather(self.settings.per_octave, 0, 0)
end

--- Adds a batch.
---
---     ty.QuantileSketch():update({ 1, 2 }):update({ 30 }):quantile(0.5)
---@param x tycho.Value
---@param surplus nil A further argument is an error.
---@return tycho.QuantileSketch self
function Sketch:update(x, surplus)
  x = accumulator.batch("QuantileSketch:update", self, x, surplus)
  local state, per_octave = self.state, self.settings.per_octave
  local low, high, smallest = tally.magnitudes(x)
  local bottom, top = span(state, window_for(smallest, max(-low, high)))
  if bottom ~= state.bottom or top ~= state.top then
    state = gather(per_octave, bottom, top, state)
  end
  state.edges = state.edges or ty.keep(window_edges(bottom, top, per_octave))
  native.tally(state.tallies, x, nil, state.edges, 0, tally.ALL_AXES)
  state.low, state.high, state.ranks = min(state.low, low), max(state.high, high), nil
  if state ~= self.state then
    accumulator.commit(self, state)
  end
  return self
end

---@package
function Sketch:merged(other)
  local bottom, top = span(self.state, other.state.bottom, other.state.top)
  return gather(self.settings.per_octave, bottom, top, self.state, other.state)
end

---@package
function Sketch:store()
  local state = self.state
  return {
    counts = state.tallies:copy(),
    octaves = ty.tensor({ state.bottom, state.top }, "int64"),
    range = ty.tensor({ state.low, state.high }),
  }
end

---@package
function Sketch:restore(saved)
  local bottom, top = unpack(saved:tensor("octaves", "int64", { 2 }):astype("float64"):totable())
  local in_order = LOWEST_OCTAVE <= bottom and bottom <= top and top <= HIGHEST_OCTAVE
  saved:check(in_order, "the octaves are %s to %s", bottom, top)
  local side = (top - bottom) * self.settings.per_octave
  local tallies = saved:counts("counts", { 2 * side + 6 })
  saved:check(tallies[side + 2] == 0 and tallies[side + 4] == 0, "it counts outside its octaves")
  local low, high = unpack(saved:tensor("range", "float64", { 2 }):totable())
  local fits = low == huge and high == -huge
  if tally.bins(tallies, 2 * side + 3):any():item() then
    local reach = side > 0 and min(ldexp(1, top), edges.LARGEST) or 0
    fits = -reach <= low and low <= high and high <= reach
  end
  saved:check(fits, "the range %s to %s does not fit its counts", low, high)
  return { bottom = bottom, top = top, low = low, high = high, tallies = tallies }
end

--- How many values there were, without NaN.
---
---     ty.QuantileSketch():update({ 1, 2, 30 }):count()
---@return integer
function Sketch:count()
  accumulator.check_self(self, "count")
  return self.state.tallies:sum():item() - self.state.tallies[-1]
end

--- How many values were -inf (`under`), +inf (`over`) and NaN.
---
---     ty.QuantileSketch():update({ 1, 0 / 0, math.huge }):outside()
---@return tycho.Outside
function Sketch:outside()
  accumulator.check_self(self, "outside")
  return tally.outside(self.state.tallies)
end

--- The count in each bucket. Buckets are half-open, and zero has one to itself.
---
---     local counts, edges = ty.QuantileSketch():update({ 1, 2, 30 }):histogram()
---@return tycho.Tensor counts
---@return tycho.Tensor edges
---@return tycho.Outside outside
function Sketch:histogram()
  accumulator.check_self(self, "histogram")
  local state = self.state
  local counts, outside = tally.split(state.tallies:copy())
  return counts, window_edges(state.bottom, state.top, self.settings.per_octave), outside
end

--- The edges of the bucket that lies `place` slots from that of zero.
local function bucket_ends(self, place)
  local per_octave = self.settings.per_octave
  local bucket = self.state.bottom * per_octave + math.abs(place) - 2
  local near, far = magnitude(bucket, per_octave), magnitude(bucket + 1, per_octave)
  far = min(far, edges.LARGEST)
  if place < 0 then
    return -far, -near
  end
  return max(near, 2 ^ -1074), far
end

--- The value of the given rank, from 0. `ranks` holds the running counts, without NaN.
local function value_at(self, ranks, rank)
  local state, first, last = self.state, 1, #ranks
  while first < last do
    local middle = floor((first + last) / 2)
    if ranks[middle] > rank then
      last = middle
    else
      first = middle + 1
    end
  end
  local place = first - (#ranks + 1) / 2
  if first == 1 or first == #ranks then
    return place * huge
  elseif rank == ranks[1] or rank == ranks[#ranks - 1] - 1 then
    return rank == ranks[1] and state.low or state.high
  elseif place == 0 then
    return 0
  end
  local lower, upper = bucket_ends(self, place)
  return min(max(lower + (upper - lower) / 2, state.low), state.high)
end

local function quantile(self, name, q)
  q = args.number(name, "q", q)
  if not (q >= 0 and q <= 1) then
    errors.raise("%s: q must be from 0 to 1, got %s", name, q)
  end
  local state = self.state
  state.ranks = state.ranks or ty.keep(state.tallies[{ { 1, -2 } }]:cumsum())
  local count = tonumber(state.ranks[-1])
  return count > 0 and value_at(self, state.ranks, floor(q * (count - 1))) or 0 / 0
end

--- A number within the relative error of the sample at rank `floor(q * (n - 1))`, or a list for a
--- list. The least and greatest samples, zeros and infinities are exact. NaN if there is no sample.
---
---     ty.QuantileSketch():update(ty.arange(1000)):quantile(0.99)
---@param q number|number[]
---@param surplus nil A further argument is an error.
---@return any
function Sketch:quantile(q, surplus)
  local name = accumulator.check_self(self, "quantile")
  args.no_more(name, surplus)
  q = ty.is_tensor(q) and q --[[@as tycho.Tensor]]:totable() or q
  if type(q) ~= "table" then
    return quantile(self, name, q)
  end
  local values = {}
  for i = 1, #q do
    values[i] = quantile(self, name, q[i])
  end
  return values
end

--- The `buckets - 1` boundaries with which `ty.bucketize` gives buckets of about equal frequency.
--- They repeat where one value fills more than a bucket.
---
---     ty.QuantileSketch():update(ty.arange(1000)):boundaries(4)
---@param buckets integer
---@return tycho.Tensor
function Sketch:boundaries(buckets)
  local name = accumulator.check_self(self, "boundaries")
  buckets = edges.bin_count(name, "the number of buckets", buckets)
  if self:count() == 0 then
    errors.raise("%s: the sketch has seen no values", name)
  end
  local values = {}
  for i = 1, buckets - 1 do
    values[i] = quantile(self, name, i / buckets)
  end
  return ty.tensor(values, "float64")
end

local OPTIONS = args.allow("relative_error")

local function configure(name, opts, surplus)
  args.no_more(name, surplus)
  opts = args.options(name, opts, OPTIONS)
  local relative_error = args.number(name, "relative_error", opts.relative_error, 0.01)
  if not (relative_error >= LEAST_ERROR and relative_error < 1) then
    local problem = "%s: relative_error must be at least %s and less than 1, got %s"
    errors.raise(problem, name, LEAST_ERROR, relative_error)
  end
  local per_octave = 1 -- the middle of a bucket is at most half its width from any value in it
  while 0.5 / per_octave >= relative_error do
    per_octave = 2 * per_octave
  end
  return { relative_error = relative_error, per_octave = per_octave }
end

--- Accumulates the quantiles of values of any sign and size, within `relative_error` (0.01).
---
---     ty.QuantileSketch():update(ty.arange(1000)):quantile(0.5)
---@type fun(opts: { relative_error: number? }?): tycho.QuantileSketch
M.QuantileSketch = accumulator.define(Sketch, "QuantileSketch", { "relative_error" }, configure)

return M
