--- NumPy's histogram, with exact comparisons and one histogram per slice.
local args = require("tycho.args")
local c = require("tycho.c")
local edges = require("tycho.binning.edges")
local handles = require("tycho.handles")
local native = require("tycho.native")
local tally = require("tycho.binning.tally")
local ty = require("tycho")

---@class tycho
local M = {}

---@class tycho.HistogramOptions
---@field bins tycho.Value? A number of equal bins (10), or their edges.
---@field range number[]? `{ low, high }` for a number of bins; by default the finite values' range.
---@field weights tycho.Value? Summed in place of counts; broadcast to the shape of `x`.
---@field density boolean? Divides by the total inside the range and by each bin's width.
---@field axis tycho.Axes? Counts along these axes, with a histogram per position along the others.

local NAME = "histogram"
local OPTIONS = args.allow("bins", "range", "weights", "density", "axis")

local MOST_REMEMBERED_BINS = 4096
local last = {}

--- Batch after batch is usually counted on one range, so the last edges stay, with their search.
local function remembered_edges(low, high, bins)
  local known = last
  if low ~= known.low or high ~= known.high or bins ~= known.bins then
    known = { low = low, high = high, bins = bins, edges = edges.linear(low, high, bins) }
    handles.keep(known.edges)
    last = known
  end
  return known.edges
end

--- Gives the edges to return, and equal ones to count on if those are better prepared.
local function choose_edges(x, bins, range)
  if ty.is_tensor(bins) and bins.ndim > 0 or not ty.is_tensor(bins) and type(bins) == "table" then
    return (edges.given_as_float64(NAME, bins))
  end
  bins = edges.bin_count(NAME, "bins", bins, 10)
  local low, high
  if type(range) == "nil" then
    low, high = tally.finite_range(x)
  else
    low, high = edges.range(NAME, range)
  end
  if low > high then
    low, high = 0, 1
  elseif low == high then
    low, high = low - 0.5, high + 0.5
  end
  if type(range) == "nil" or bins > MOST_REMEMBERED_BINS then
    return (edges.linear(low, high, bins))
  end
  local own = remembered_edges(low, high, bins)
  return native.copy(own), own
end

local function kept_sizes(x, axes)
  local sizes = {}
  for axis, size in ipairs(x.shape) do
    if math.floor(axes / 2 ^ (axis - 1)) % 2 == 0 then
      sizes[#sizes + 1] = size
    end
  end
  return sizes
end

local function to_density(counts, bin_edges)
  local widths = bin_edges[{ { 2, -1 } }] - bin_edges[{ { 1, -2 } }]
  return counts / widths / counts:sum({ axis = -1, keepdims = true })
end

--- Counts the elements in each bin. Bins include their lower edge, and the last one its upper edge
--- too. With what is `under`, `over` or `nan`, the counts sum to the size.
---
---     ty.histogram(ty.tensor({ 1, 2, 2, 5 }), { bins = 4, range = { 0, 8 } })
---@param x tycho.Value
---@param opts tycho.HistogramOptions|integer?
---@return tycho.Tensor counts int64; float64 with floating weights or `density`.
---@return tycho.Tensor edges float64.
---@return tycho.Outside outside
function M.histogram(x, opts)
  x, opts = args.tensor(NAME, x), args.options(NAME, opts, OPTIONS)
  local density = args.boolean(NAME, "density", opts.density)
  local weights = type(opts.weights) ~= "nil" and args.tensor(NAME, opts.weights) or nil
  local axes = args.axis_mask(NAME, opts.axis, x.ndim)
  local bin_edges, prepared = choose_edges(x, opts.bins, opts.range)

  local tallies = tally.new_table(bin_edges.size - 1, weights, opts.axis and kept_sizes(x, axes))
  native.tally(tallies, x, weights, prepared or bin_edges, c.enums.TY_BINS_CLOSED, axes)
  local counts, outside = tally.split(tallies)
  return density and to_density(counts, bin_edges) or counts, bin_edges, outside
end

return M
