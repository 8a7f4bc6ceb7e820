--- The axes of a `ty.Histogram`. Once made, an axis is only its edges and a name.
local args = require("tycho.args")
local edges = require("tycho.binning.edges")
local errors = require("tycho.errors")
local ty = require("tycho")

local raise, show = errors.raise, errors.show

local M = {}

---@class tycho.AxisOptions
---@field kind "regular"|"logarithmic"|"variable"|"integer"? "regular", or with `edges` "variable".
---@field bins integer? The number of regular or logarithmic bins.
---@field range number[]? `{ low, high }`; for "integer", the first and the last value.
---@field edges tycho.Value? Increasing and finite.
---@field name string? Stands for the axis wherever its number does.

---@class tycho.HistogramAxis
---@field edges tycho.Tensor
---@field name string?

local KINDS = { "regular", "logarithmic", "variable", "integer" }
local OPTIONS = {
  any = args.allow("kind", "name", "bins", "range", "edges"),
  regular = args.allow("kind", "name", "bins", "range"),
  logarithmic = args.allow("kind", "name", "bins", "range"),
  variable = args.allow("kind", "name", "edges"),
  integer = args.allow("kind", "name", "range"),
}

--- An edge that misses a short decimal only by rounding becomes that, so that 100 starts its decade.
local function logarithmic(low, high, bins)
  local rough = edges.geometric(low, high, bins):totable()
  local tolerance = math.min(1e-13, (rough[2] / low - 1) / 1000)
  for i = 2, bins do
    local short = tonumber(("%.11g"):format(rough[i])) --[[@as number]]
    rough[i] = math.abs(short / rough[i] - 1) <= tolerance and short or rough[i]
  end
  return ty.tensor(rough, "float64")
end

local function given_edges(name, kind, opts)
  if kind == "variable" then
    return edges.given_as_float64(name, opts.edges):copy()
  end
  local low, high = edges.range(name, opts.range)
  if kind == "integer" then
    low, high = args.integer(name, "range", low), args.integer(name, "range", high) + 1
    return edges.linear(low, high, edges.bin_count(name, "the number of integers", high - low))
  elseif kind == "logarithmic" and low <= 0 then
    raise("%s: a logarithmic range must be positive, got { %s, %s }", name, low, high)
  end
  local spacing = kind == "regular" and edges.linear or logarithmic
  return spacing(low, high, edges.bin_count(name, "bins", opts.bins))
end

--- Checks and makes an axis.
---@param name string
---@param opts any
---@return tycho.HistogramAxis
function M.new(name, opts)
  opts = args.options(name, opts, OPTIONS.any)
  local kind = args.choice(name, "kind", opts.kind or opts.edges and "variable" or nil, KINDS)
  args.options(name, opts, OPTIONS[kind])
  if type(opts.name) ~= "nil" and (type(opts.name) ~= "string" or opts.name == "") then
    raise("%s: name must be a string that is not empty, got %s", name, show(opts.name))
  end
  local own = given_edges(name, kind, opts)
  local fits = own:isfinite()
  fits[{ { 2, -1 } }] = fits[{ { 2, -1 } }] * own[{ { 2, -1 } }]:gt(own[{ { 1, -2 } }])
  if not fits:all():item() then
    local place = fits:argmin():item()
    raise("%s: edges must be finite and increasing, but edge %d is %s", name, place, own[place])
  end
  return { edges = ty.keep(own), name = opts.name }
end

--- The number of an axis that is given by number or by name.
---@param name string
---@param axes tycho.HistogramAxis[]
---@param which any
---@return integer
function M.find(name, axes, which)
  if type(which) ~= "string" then
    return args.axis(name, which, #axes)
  end
  for number, axis in ipairs(axes) do
    if axis.name == which then
      return number
    end
  end
  return raise("%s: no axis is named %s", name, show(which))
end

--- Values that miss an edge only by rounding, as 0.3 misses 3 * 0.1, become that edge.
local function snapped(values, old)
  local bins = ty.bucketize(values, old):clip(1, old.size - 1)
  local below, above = old:take(bins), old:take(bins + 1)
  local nearest = ty.where((values - below):le(above - values), below, above)
  return ty.where((values - nearest):abs():le(above * 1e-9 - below * 1e-9), nearest, values)
end

--- An axis with fewer edges: every `by`-th one and the last, or the list `by`.
---@param name string
---@param axis tycho.HistogramAxis
---@param by any
---@return tycho.HistogramAxis
function M.coarser(name, axis, by)
  local old = axis.edges
  if type(by) == "number" then
    local kept = old[{ { 1, -2, args.integer(name, "the factor", by, nil, 1) } }]
    by = ty.concatenate({ kept, old[{ { -1, -1 } }] })
  end
  local new =
    M.new(name, { edges = snapped(edges.given_as_float64(name, by), old), name = axis.name })
  local is_old = new.edges:isin(old)
  if not is_old:all():item() then
    local stray = new.edges[is_old:argmin():item()]
    raise("%s: %s is not one of the edges, so it would split a bin", name, stray)
  end
  return new
end

--- A value in each slot of an axis: under, the bins, over, and NaN.
---@param axis tycho.HistogramAxis
---@return tycho.Tensor
function M.slot_values(axis)
  return ty.concatenate({ { -math.huge }, axis.edges, { 0 / 0 } })
end

return M
