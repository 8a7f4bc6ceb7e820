--- Caffe2's AccumulateHistogram: equal buckets on a range that is given.
local accumulator = require("tycho.stats.accumulator")
local args = require("tycho.args")
local c = require("tycho.c")
local edges = require("tycho.binning.edges")
local errors = require("tycho.errors")
local native = require("tycho.native")
local tally = require("tycho.binning.tally")
local ty = require("tycho")

---@class tycho
local M = {}

---@class tycho.AccumulateHistogram: tycho.Accumulator
---@field nan integer How many values were NaN.
local Fixed = {}

---@package
function Fixed:__index(key)
  if key == "nan" then
    return self.state.tallies[-1]
  end
  return Fixed[key]
end

---@package
function Fixed:empty()
  return { tallies = tally.new_table(self.settings.num_buckets) }
end

--- Adds a batch. Both results have `num_buckets + 2` counts: below the lower bound, the half-open
--- buckets, and at or above the upper bound.
---
---     ty.AccumulateHistogram({ num_buckets = 2 }):update({ 0.1, 0.7, 3 })
---@param x tycho.Value
---@param surplus nil A further argument is an error.
---@return tycho.Tensor counts Of this batch.
---@return tycho.Tensor running Of all batches so far; later updates leave it as it is.
function Fixed:update(x, surplus)
  x = accumulator.batch("AccumulateHistogram:update", self, x, surplus)
  local buckets, tallies = self.settings.num_buckets, self.state.tallies
  local batch, total = tally.new_table(buckets), tally.new_table(buckets)
  native.tally(batch, x, nil, self.settings.edges, 0, tally.ALL_AXES)
  native.map_into(total, c.enums.TY_ADD, tallies, batch, nil)
  local counts, running = tally.without_nan(batch), tally.without_nan(total)
  native.assign(tallies, total)
  return counts, running
end

---@package
function Fixed:merged(other)
  return { tallies = (self.state.tallies + other.state.tallies):eval() }
end

---@package
function Fixed:store()
  return { counts = self.state.tallies:copy() }
end

---@package
function Fixed:restore(saved)
  return { tallies = saved:counts("counts", { self.settings.num_buckets + 3 }) }
end

--- The running counts, as `update` gives them.
---
---     local fixed = ty.AccumulateHistogram({ num_buckets = 2 })
---     fixed:update({ 0.1, 0.7, 3 })
---     fixed:counts()
---@return tycho.Tensor
function Fixed:counts()
  accumulator.check_self(self, "counts")
  return tally.without_nan(self.state.tallies:copy())
end

--- The running counts in the form of `ty.histogram`, but with every bin half-open.
---
---     local fixed = ty.AccumulateHistogram({ num_buckets = 2 })
---     fixed:update({ 0.1, 0.7, 3 })
---     fixed:histogram()
---@return tycho.Tensor counts
---@return tycho.Tensor edges
---@return tycho.Outside outside
function Fixed:histogram()
  accumulator.check_self(self, "histogram")
  local counts, outside = tally.split(self.state.tallies:copy())
  return counts, self.settings.edges:copy(), outside
end

local SETTINGS = { "lower_bound", "upper_bound", "num_buckets" }
local OPTIONS = args.allow(unpack(SETTINGS))

local function configure(name, opts, surplus)
  args.no_more(name, surplus)
  opts = args.options(name, opts, OPTIONS)
  local low = args.number(name, "lower_bound", opts.lower_bound, 0)
  local high = args.number(name, "upper_bound", opts.upper_bound, 1)
  local buckets = edges.bin_count(name, "num_buckets", opts.num_buckets, 1)
  if not (-math.huge < low and low < high and high < math.huge) then
    errors.raise("%s: the bounds must be finite and in order, got %s and %s", name, low, high)
  end
  return {
    lower_bound = low,
    upper_bound = high,
    num_buckets = buckets,
    edges = ty.keep(edges.linear(low, high, buckets)),
  }
end

--- The counts are checked first, so that a small file cannot ask for many edges.
---@package
function Fixed.saved_settings(saved)
  local opts = saved:options(SETTINGS)
  saved:counts("counts", { edges.bin_count(saved.name, "num_buckets", opts.num_buckets) + 3 })
  return configure(saved.name, opts)
end

--- Accumulates counts in `num_buckets` (1) equal buckets from `lower_bound` (0) to `upper_bound` (1).
---
---     ty.AccumulateHistogram({ upper_bound = 8, num_buckets = 4 }):update({ -1, 0, 3, 8 })
---@type fun(opts: { lower_bound: number?, upper_bound: number?, num_buckets: integer? }?): tycho.AccumulateHistogram
M.AccumulateHistogram = accumulator.define(Fixed, "AccumulateHistogram", SETTINGS, configure)

return M
