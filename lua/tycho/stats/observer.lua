--- A histogram that needs no range, and stays exact as its range grows. See grid.lua for its bins.
local accumulator = require("tycho.stats.accumulator")
local args = require("tycho.args")
local channels = require("tycho.stats.channels")
local dtypes = require("tycho.dtypes")
local errors = require("tycho.errors")
local grids = require("tycho.stats.grid")
local native = require("tycho.native")
local tally = require("tycho.binning.tally")
local ty = require("tycho")

local huge, max, min = math.huge, math.max, math.min

---@class tycho
local M = {}

local UPDATE = "HistogramObserver:update"
local MOST_BINS = 2 ^ 24

---@class tycho.HistogramObserver: tycho.Accumulator
local Observer = {}

--- A state for the given ranges, with the counts of states that lie inside them.
local function gather(bins, lows, highs, centred, ...)
  local grid = grids.fit(lows, highs, bins, centred)
  local tallies = tally.new_table(bins, nil, { #lows })
  for _, part in ipairs({ ... }) do
    if not part.is_blank then
      grids.pour(tallies, grid, part.tallies, part.grid)
    end
  end
  return { lows = lows, highs = highs, grid = grid, tallies = tallies }
end

--- Widens ranges to hold a state's.
local function widen(lows, highs, state)
  for row, low in ipairs(state.lows) do
    lows[row], highs[row] = min(lows[row] or huge, low), max(highs[row] or -huge, state.highs[row])
  end
  return lows, highs
end

---@package
function Observer:empty()
  local single = not self.settings.channel_axis
  local state = gather(self.settings.bins, { single and huge or nil }, { single and -huge or nil })
  state.is_blank = true
  return state
end

local function update_whole(self, x)
  local state = self.state
  local low, high = tally.finite_range(x)
  local old_low, old_high = state.lows[1], state.highs[1]
  low, high = min(low, old_low), max(high, old_high)
  if (low < old_low or high > old_high) and not grids.holds(state.grid, 1, low, high) then
    state = gather(self.settings.bins, { low }, { high }, true, state)
  end
  if not state.edges then
    state.row, state.edges = ty.keep(state.tallies[1]), ty.keep(grids.edges(state.grid, 1))
  end
  native.tally(state.row, x, nil, state.edges, 0, tally.ALL_AXES)
  state.lows[1], state.highs[1], state.is_blank = low, high, false
  return state
end

--- The least and greatest finite value of each channel, as lists.
local function channel_ranges(x, axis)
  local along = { axis = {} }
  for other = 1, x.ndim do
    along.axis[#along.axis + 1] = other ~= axis and other or nil
  end
  local lows, highs = x:min(along), x:max(along)
  if dtypes.kind[x.dtype] == "float" and not (lows:isfinite() * highs:isfinite()):all():item() then
    lows = ty.where(x:isfinite(), x, huge):min(along)
    highs = ty.where(x:isfinite(), x, -huge):max(along)
  end
  -- Adding 0 turns -0 into 0, so the order of the data does not show.
  return (lows:astype("float64") + 0):totable(), (highs:astype("float64") + 0):totable()
end

local function update_channels(self, x)
  local state = self.state
  local mask, _, axis = channels.split(UPDATE, x, self.settings.channel_axis, #state.lows)
  if x.size == 0 then
    return state
  end
  x = grids.as_floats(x)
  local lows, highs = channel_ranges(x, axis)
  widen(lows, highs, state)
  local fits = not state.is_blank
  for row, low in ipairs(state.lows) do
    local is_wider = lows[row] < low or highs[row] > state.highs[row]
    fits = fits and (not is_wider or grids.holds(state.grid, row, lows[row], highs[row]))
  end
  if not fits then
    state = gather(self.settings.bins, lows, highs, true, state)
  end
  grids.count_channels(state.tallies, state.grid, x, axis --[[@as integer]], mask)
  state.lows, state.highs = lows, highs
  return state
end

--- Adds a batch.
---
---     ty.HistogramObserver():update({ 0, 1e-6 }):update({ 1000 }):count()
---@param x tycho.Value
---@param surplus nil A further argument is an error.
---@return tycho.HistogramObserver self
function Observer:update(x, surplus)
  x = accumulator.batch(UPDATE, self, x, surplus)
  local state = self.settings.channel_axis and update_channels(self, x) or update_whole(self, x)
  if state ~= self.state then
    accumulator.commit(self, state)
  end
  return self
end

---@package
function Observer:merged(other)
  channels.check("HistogramObserver:merge", #self.state.lows, #other.state.lows)
  local lows, highs = widen({}, {}, self.state)
  widen(lows, highs, other.state)
  local state = gather(self.settings.bins, lows, highs, true, self.state, other.state)
  state.is_blank = self.state.is_blank and other.state.is_blank
  return state
end

--- A copy of the state in which each row starts at its least value, whatever the order of updates.
local function aligned(self)
  local state = self.state
  return gather(self.settings.bins, state.lows, state.highs, false, state)
end

---@package
function Observer:store()
  local state = aligned(self)
  return {
    counts = state.tallies,
    min = ty.tensor(state.lows, "float64"),
    max = ty.tensor(state.highs, "float64"),
  }
end

---@package
function Observer:restore(saved)
  local bins = self.settings.bins
  local tallies = saved:counts("counts", { self.settings.channel_axis and -1 or 1, bins + 3 })
  local lows = saved:tensor("min", "float64", { #tallies }):totable()
  local highs = saved:tensor("max", "float64", { #tallies }):totable()
  for row, low in ipairs(lows) do
    local high, used = highs[row], 0
    if low ~= huge or high ~= -huge then
      saved:check(-huge < low and low <= high and high < huge, "a range is %s to %s", low, high)
      local exponent = grids.exponent_for(low, high, bins)
      used = grids.cell(high, exponent) - grids.cell(low, exponent) + 1
    end
    local spills = used < bins and tallies[{ row, { used + 2, bins + 1 } }]:any():item()
    local is_counted = used == 0 or tallies[{ row, { 2, used + 1 } }]:any():item()
    saved:check(is_counted and not spills, "the counts in row %d do not fit its range", row)
  end
  local grid = grids.fit(lows, highs, bins)
  return { lows = lows, highs = highs, grid = grid, tallies = tallies, is_blank = #lows == 0 }
end

--- The counts in `bins` half-open bins, of which the first holds the least finite value. With
--- `channel_axis`, counts and edges have a row per channel.
---
---     ty.HistogramObserver({ bins = 4 }):update({ -1, 0.5, 3 }):histogram()
---@return tycho.Tensor counts
---@return tycho.Tensor edges
---@return tycho.Outside outside The infinities and NaN.
function Observer:histogram()
  accumulator.check_self(self, "histogram")
  local state = aligned(self)
  if not self.settings.channel_axis then
    local counts, outside = tally.split(state.tallies[1])
    return counts, grids.edges(state.grid, 1), outside
  end
  local edges = ty.zeros({ #state.lows, self.settings.bins + 1 })
  for row = 1, #state.lows do
    edges[row] = grids.edges(state.grid, row)
  end
  local counts, outside = tally.split(state.tallies)
  return counts, edges, outside
end

--- The least and the greatest finite value: numbers, or tensors with an element per channel. They
--- are +inf and -inf where there is none.
---
---     ty.HistogramObserver():update({ -1, 0.5, 3 }):range()
---@return any min
---@return any max
function Observer:range()
  accumulator.check_self(self, "range")
  return channels.result(self, self.state.lows), channels.result(self, self.state.highs)
end

--- How many finite values there were.
---
---     ty.HistogramObserver():update({ -1, 0.5, 3 }):count()
---@return any
function Observer:count()
  accumulator.check_self(self, "count")
  local counts = tally.split(self.state.tallies):sum({ axis = 2 })
  return self.settings.channel_axis and counts or counts[1]
end

--- How many values were -inf (`under`), +inf (`over`) and NaN.
---
---     ty.HistogramObserver():update({ 1, 0 / 0, math.huge }):outside()
---@return tycho.Outside
function Observer:outside()
  accumulator.check_self(self, "outside")
  local tallies = self.state.tallies
  return (select(2, tally.split(self.settings.channel_axis and tallies:copy() or tallies[1])))
end

--- The scale and zero point that `ty.quantize` takes: numbers, or tensors with an element per
--- channel. The range that they cover includes 0.
---
---     local scale, zero_point = ty.HistogramObserver():update({ -1, 0.5, 3 }):qparams()
---@param opts tycho.QparamsOptions?
---@return any scale
---@return any zero_point
function Observer:qparams(opts)
  accumulator.check_self(self, "qparams")
  return require("tycho.stats.calibration").qparams(self, opts)
end

--- The mean squared error of quantising what was observed, clipping included. It takes values other
--- than the least and the greatest to be spread evenly within each bin.
---
---     local observer = ty.HistogramObserver():update(ty.linspace(-1, 3, 1000))
---     observer:expected_error(observer:qparams())
---@param scale any
---@param zero_point any
---@param opts { bits: integer?, symmetric: boolean? }?
---@return any
function Observer:expected_error(scale, zero_point, opts)
  accumulator.check_self(self, "expected_error")
  return require("tycho.stats.calibration").expected_error(self, scale, zero_point, opts)
end

local OPTIONS = args.allow("bins", "channel_axis")

local function configure(name, opts, surplus)
  args.no_more(name, surplus)
  opts = args.options(name, opts, OPTIONS)
  local bins = args.integer(name, "bins", opts.bins, 2048, 2)
  if bins > MOST_BINS then
    errors.raise("%s: bins must be at most %d, got %d", name, MOST_BINS, bins)
  end
  return { bins = bins, channel_axis = channels.option(name, opts.channel_axis) }
end

--- Accumulates a histogram of `bins` (2048) bins over whatever range the data has, overall or for
--- each position along `channel_axis`, and calibrates quantisation from it.
---
---     ty.HistogramObserver():update({ -1, 0.5, 3 }):qparams({ method = "l2" })
---@type fun(opts: { bins: integer?, channel_axis: integer? }?): tycho.HistogramObserver
M.HistogramObserver =
  accumulator.define(Observer, "HistogramObserver", { "bins", "channel_axis" }, configure)

return M
