--- Running moments. `ty_summarize` does the arithmetic; see tycho/statistics.h for its rows.
local accumulator = require("tycho.stats.accumulator")
local args = require("tycho.args")
local c = require("tycho.c")
local channels = require("tycho.stats.channels")
local handles = require("tycho.handles")
local native = require("tycho.native")
local ty = require("tycho")

local C = c.enums

---@class tycho
local M = {}

local COUNT, MIN, MAX = C.TY_SUMMARY_COUNT + 1, C.TY_SUMMARY_MIN + 1, C.TY_SUMMARY_MAX + 1
local MEAN, RESIDUE = C.TY_SUMMARY_MEAN + 1, C.TY_SUMMARY_RESIDUE + 1
local SQUARES, CUBES = C.TY_SUMMARY_SQUARES + 1, C.TY_SUMMARY_CUBES + 1
local FOURTHS, UNDER = C.TY_SUMMARY_FOURTHS + 1, C.TY_SUMMARY_UNDER + 1
local OVER, NAN = C.TY_SUMMARY_OVER + 1, C.TY_SUMMARY_NAN + 1

--- Each result is a number, or with `channel_axis` a tensor with an element per channel. It covers
--- the finite values, and is NaN without any.
---@class tycho.Moments: tycho.Accumulator
local Moments = {}

---@package
function Moments:empty()
  local rows = self.settings.channel_axis and 0 or 1
  return { rows = rows, summary = native.summarize(ty.zeros({ rows, 0 }), 2, nil) }
end

--- Adds a batch.
---
---     ty.Moments():update({ 1, 2 }):update({ 6 }):mean()
---@param x tycho.Value
---@param surplus nil A further argument is an error.
---@return tycho.Moments self
function Moments:update(x, surplus)
  x = accumulator.batch("Moments:update", self, x, surplus)
  local state = self.state
  local axes, rows = channels.split("Moments:update", x, self.settings.channel_axis, state.rows)
  if rows > 0 then
    local summary = native.summarize(x, axes, state.rows > 0 and state.summary or nil)
    handles.keep(summary)
    state.summary, state.rows = summary, rows
  end
  return self
end

---@package
function Moments:merged(other)
  local ours, theirs = self.state, other.state
  channels.check("Moments:merge", ours.rows, theirs.rows)
  if theirs.rows == 0 then
    return ours
  end
  local earlier = ours.rows > 0 and ours.summary or nil
  local summary = native.summarize(theirs.summary, C.TY_JOIN_SUMMARIES, earlier)
  return { rows = theirs.rows, summary = summary }
end

---@package
function Moments:store()
  return { summary = self.state.summary:copy() }
end

local function is_count(value)
  return value >= 0 and value < 2 ^ 63 and value % 1 == 0
end

local function is_possible(row)
  local counted = is_count(row[COUNT]) and is_count(row[NAN])
  if not (counted and is_count(row[UNDER]) and is_count(row[OVER])) then
    return false
  elseif row[COUNT] == 0 then
    return row[MIN] == math.huge and row[MAX] == -math.huge
  end
  -- No distance is more than 8 of the summary's units.
  local count = row[COUNT]
  return (-math.huge < row[MIN] and row[MAX] < math.huge)
    and (row[MIN] <= row[MEAN] and row[MEAN] <= row[MAX] and math.abs(row[RESIDUE]) <= 8)
    and (row[SQUARES] >= 0 and row[SQUARES] <= count * 8 ^ 2)
    and (math.abs(row[CUBES]) <= count * 8 ^ 3)
    and (row[FOURTHS] >= 0 and row[FOURTHS] <= count * 8 ^ 4)
end

---@package
function Moments:restore(saved)
  local shape = { self.settings.channel_axis and -1 or 1, C.TY_SUMMARY_COLUMNS }
  local summary = saved:tensor("summary", "float64", shape)
  for i, row in ipairs(summary:totable()) do
    saved:check(is_possible(row), "no values have the moments in row %d", i)
  end
  return { rows = #summary, summary = summary }
end

local function per_row(self, measure, dtype)
  local values = self.state.summary:totable()
  for i, row in ipairs(values) do
    values[i] = measure(row)
  end
  return channels.result(self, values, dtype)
end

local function counted(self, column)
  return per_row(self, function(row)
    return row[column]
  end, "int64")
end

local function measured(self, measure)
  return per_row(self, function(row)
    return row[COUNT] > 0 and measure(row) or 0 / 0
  end)
end

--- How many finite values there were.
---
---     ty.Moments():update({ 1, 0 / 0, 6 }):count()
---@return any
function Moments:count()
  accumulator.check_self(self, "count")
  return counted(self, COUNT)
end

--- How many values were -inf (`under`), +inf (`over`) and NaN.
---
---     ty.Moments():update({ 1, 0 / 0, math.huge }):outside()
---@return tycho.Outside
function Moments:outside()
  accumulator.check_self(self, "outside")
  return { under = counted(self, UNDER), over = counted(self, OVER), nan = counted(self, NAN) }
end

--- The least finite value.
---
---     ty.Moments():update({ 1, 2, 6 }):min()
---@return any
function Moments:min()
  accumulator.check_self(self, "min")
  return measured(self, function(row)
    return row[MIN]
  end)
end

--- The greatest finite value.
---
---     ty.Moments():update({ 1, 2, 6 }):max()
---@return any
function Moments:max()
  accumulator.check_self(self, "max")
  return measured(self, function(row)
    return row[MAX]
  end)
end

--- The mean.
---
---     ty.Moments({ channel_axis = 2 }):update({ { 1, 10 }, { 3, 30 } }):mean()
---@return any
function Moments:mean()
  accumulator.check_self(self, "mean")
  return measured(self, function(row)
    return row[MEAN]
  end)
end

local SPREAD_OPTIONS = args.allow("ddof")

--- Calls `finish` with the variance in a row's unit, and that unit.
local function spread(self, name, opts, finish)
  local ddof = args.tolerance(name, "ddof", args.options(name, opts, SPREAD_OPTIONS).ddof, 0)
  return measured(self, function(row)
    local _, exponent = math.frexp(math.min(math.max(row[MAX] - row[MIN], 2 ^ -1022), 2 ^ 1022))
    return finish(row[SQUARES] / math.max(row[COUNT] - ddof, 0), 2 ^ (exponent - 1))
  end)
end

--- The variance, which divides by the count less `ddof` (0).
---
---     ty.Moments():update({ 1, 2, 6 }):variance({ ddof = 1 })
---@param opts { ddof: number? }?
---@return any
function Moments:variance(opts)
  accumulator.check_self(self, "variance")
  return spread(self, "Moments:variance", opts, function(variance, unit)
    return variance * unit * unit
  end)
end

--- The square root of the variance, also where that is too large for a float64.
---
---     ty.Moments():update({ 1, 2, 6 }):std()
---@param opts { ddof: number? }?
---@return any
function Moments:std(opts)
  accumulator.check_self(self, "std")
  return spread(self, "Moments:std", opts, function(variance, unit)
    return math.sqrt(variance) * unit
  end)
end

--- The third standardised moment, without a correction for bias. NaN for constant data.
---
---     ty.Moments():update({ 1, 2, 6 }):skewness()
---@return any
function Moments:skewness()
  accumulator.check_self(self, "skewness")
  return measured(self, function(row)
    return math.sqrt(row[COUNT] / row[SQUARES]) * row[CUBES] / row[SQUARES]
  end)
end

--- The excess kurtosis, 0 for a normal distribution, without a correction for bias.
---
---     ty.Moments():update({ 1, 2, 6 }):kurtosis()
---@return any
function Moments:kurtosis()
  accumulator.check_self(self, "kurtosis")
  return measured(self, function(row)
    return row[COUNT] * row[FOURTHS] / row[SQUARES] ^ 2 - 3
  end)
end

local OPTIONS = args.allow("channel_axis")

local function configure(name, opts, surplus)
  args.no_more(name, surplus)
  return { channel_axis = channels.option(name, args.options(name, opts, OPTIONS).channel_axis) }
end

--- Accumulates count, min, max, mean, variance, skewness and kurtosis, overall or for each position
--- along `channel_axis`.
---
---     ty.Moments():update({ 1, 2, 6 }):mean()
---@type fun(opts: { channel_axis: integer? }?): tycho.Moments
M.Moments = accumulator.define(Moments, "Moments", { "channel_axis" }, configure)

return M
