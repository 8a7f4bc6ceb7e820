--- Any one-dimensional histogram as plain lists, for what compares or exports histograms.
local accumulator = require("tycho.stats.accumulator")
local args = require("tycho.args")
local errors = require("tycho.errors")
local ty = require("tycho")

local LARGEST = require("tycho.binning.edges").LARGEST

local M = {}

--- Runs of empty bins are joined, and those at the ends are left out.
---@class tycho.Bars
---@field counts number[]
---@field edges number[] One more, all finite; none if there are no counts.
---@field under number
---@field over number
---@field nan number

--- An accumulator that has `histogram()`, or the results of `ty.histogram` in a list.
---@alias tycho.Histogrammed tycho.Accumulator|any[]

local function bars_of(name, counts, edges, outside)
  local bars = { counts = {}, edges = {}, under = outside[1], over = outside[2], nan = outside[3] }
  for _, count in ipairs(outside) do
    if not (count >= 0 and count < math.huge) then
      errors.raise("%s: expected counts of at least 0 outside the bins, got %s", name, count)
    end
  end
  local stop
  for bin, count in ipairs(counts) do
    if not (count >= 0 and count < math.huge and edges[bin] <= edges[bin + 1]) then
      local problem = "%s: expected counts of at least 0 and edges in order, got %s from %s to %s"
      errors.raise(problem, name, count, edges[bin], edges[bin + 1])
    elseif count > 0 then
      if stop ~= bin then
        bars.counts[#bars.counts + 1] = stop and 0
        bars.edges[#bars.edges + 1] = edges[bin]
      end
      bars.counts[#bars.counts + 1], bars.edges[#bars.edges + 1] = count, edges[bin + 1]
      stop = bin + 1
    end
  end
  return bars
end

--- The bars of each channel or slice.
---@param name string
---@param given any
---@return tycho.Bars[]
---@return boolean has_channels
function M.of(name, given)
  if accumulator.is_accumulator(given) and given.histogram then
    given = { given:histogram() }
  elseif type(given) ~= "table" or #given < 2 or #given > 3 or type(given[3] or {}) ~= "table" then
    local got = accumulator.is_accumulator(given) and given.kind or errors.show(given)
    errors.raise("%s: expected a histogram accumulator or { counts, edges }, got %s", name, got)
  end
  local counts, edges = args.tensor(name, given[1]), args.tensor(name, given[2])
  local rank = counts.ndim
  local rows, bins = rank == 2 and #counts or 1, counts.shape[rank] or 0
  local rows_fit = edges.ndim == 1 or edges.ndim == 2 and #edges == rows
  if rank < 1 or rank > 2 or not rows_fit or edges.shape[edges.ndim] ~= bins + 1 then
    local shapes = errors.shape(counts.shape) .. " and " .. errors.shape(edges.shape)
    errors.raise("%s: expected counts, then one more edge than counts, got %s", name, shapes)
  end
  counts = counts:astype("float64"):reshape({ rows, bins })
  edges = edges:astype("float64"):clip(-LARGEST, LARGEST):broadcast_to({ rows, bins + 1 })
  local outside = ty.zeros({ rows, 3 })
  for column, key in ipairs({ "under", "over", "nan" }) do
    outside[{ {}, column }] = (given[3] or {})[key] or 0
  end
  local list = {}
  for row = 1, rows do
    list[row] = bars_of(name, counts[row]:totable(), edges[row]:totable(), outside[row]:totable())
  end
  return list, rank == 2
end

return M
