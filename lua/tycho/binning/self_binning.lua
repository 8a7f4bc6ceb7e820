--- Caffe2's self-binning histogram: one histogram of many tensors, over their own range.
local args = require("tycho.args")
local dtypes = require("tycho.dtypes")
local edges = require("tycho.binning.edges")
local errors = require("tycho.errors")
local native = require("tycho.native")
local tally = require("tycho.binning.tally")
local ty = require("tycho")

---@class tycho
local M = {}

---@class tycho.SelfBinningOptions
---@field num_bins integer
---@field bin_spacing "linear"|"logarithmic"?
---@field logspace_start number? The least first edge of logarithmic bins (1e-24).
---@field abs boolean? Counts magnitudes.

local NAME = "self_binning_histogram"
local OPTIONS = args.allow("num_bins", "bin_spacing", "logspace_start", "abs")
local SPACINGS = { "linear", "logarithmic" }

--- The most negative integer has a magnitude only in the unsigned dtype.
local function magnitudes(x)
  return dtypes.kind[x.dtype] == "int" and x:abs():astype("u" .. x.dtype) or x:abs()
end

local function gather_inputs(given, absolute)
  local is_list = type(given) == "table" and not ty.is_tensor(given) and #given > 0
  local list = is_list and not args.is_scalar(given[1]) and given or { given }
  local inputs = {}
  for i = 1, #list do
    local x = args.tensor(NAME, list[i])
    inputs[i] = absolute and magnitudes(x) or x
  end
  return inputs
end

--- The next float64 above a finite one.
local function just_above(value)
  local mantissa, exponent = math.frexp(value)
  local gap = math.ldexp(1, exponent - (mantissa == -0.5 and 54 or 53))
  return value + (value == 0 and 0x1p-1074 or math.max(gap, 0x1p-1074))
end

local function top_edge(low, high)
  local top = low + 1.0001 * (high - low)
  if top == math.huge then
    top = math.min(2 * (low / 2 + 1.0001 * (high / 2 - low / 2)), edges.LARGEST)
  end
  return top > high and top or just_above(high)
end

local function count_negative_infinities(inputs)
  local count = 0
  for i = 1, #inputs do
    count = count + inputs[i]:eq(-math.huge):sum():item()
  end
  return count
end

--- One histogram of a tensor or a list of tensors, from their least finite value to just above the
--- greatest. Edges and counts both have `num_bins + 1` entries; the last count is 0.
---
---     ty.self_binning_histogram(ty.tensor({ 1, 2, 2, 5 }), { num_bins = 2 })
---@param tensors tycho.Value|tycho.Value[]
---@param opts tycho.SelfBinningOptions
---@return tycho.Tensor edges float64.
---@return tycho.Tensor counts int64.
---@return tycho.Outside outside The infinities and NaNs.
function M.self_binning_histogram(tensors, opts)
  opts = args.options(NAME, opts, OPTIONS)
  local bins = edges.bin_count(NAME, "num_bins", opts.num_bins)
  local logarithmic = args.choice(NAME, "bin_spacing", opts.bin_spacing, SPACINGS) ~= "linear"
  local start = args.number(NAME, "logspace_start", opts.logspace_start, 1e-24)
  if not (start > 0 and start < math.huge) then
    errors.raise("%s: logspace_start must be positive and finite, got %s", NAME, start)
  end
  local inputs = gather_inputs(tensors, args.boolean(NAME, "abs", opts.abs))

  local low, high, least = math.huge, -math.huge, math.huge
  for i = 1, #inputs do
    local its_low, its_high, its_least = tally.finite_range(inputs[i])
    low, high, least = math.min(low, its_low), math.max(high, its_high), math.min(least, its_least)
  end
  if low > high then
    low, high = 0, 0
  elseif logarithmic then
    low, high = math.max(low, start), math.max(high, start)
  end

  -- Equal edges hold nothing, so constant data is counted in one bin that does hold it.
  local top = top_edge(low, high)
  local spaced = logarithmic and low < high and edges.geometric or edges.proportional
  local bin_edges = spaced(low, low < high and top or low, bins)
  local counted_edges = low < high and bin_edges or edges.linear(low, top, 1)
  local tallies = tally.new_table(counted_edges.size - 1)
  for i = 1, #inputs do
    native.tally(tallies, inputs[i], nil, counted_edges, 0, tally.ALL_AXES)
  end

  local outside = tally.outside(tallies)
  local counts
  if low < high then
    counts = tally.bins(tallies, bins + 1)
    if outside.over > 0 then
      counts[bins + 1] = 0
    end
  else
    counts = ty.zeros(bins + 1, "int64")
    counts[1] = tallies[2]
  end
  if logarithmic and outside.under > 0 then
    local infinite = least == -math.huge and count_negative_infinities(inputs) or 0
    counts[1], outside.under = counts[1] + outside.under - infinite, infinite
  end
  return bin_edges, counts, outside
end

return M
