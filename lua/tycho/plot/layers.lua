--- Makes a plot's layers from users' data. Each has its own copy, which later writes do not reach.
local Axis = require("tycho.plot.axis")
local args = require("tycho.args")
local bin_count = require("tycho.binning.edges").bin_count
local dtypes = require("tycho.dtypes")
local errors = require("tycho.errors")
local handles = require("tycho.handles")
local tally = require("tycho.binning.tally")
local ty = require("tycho")

local raise = errors.raise

local M = {}

local function snapshot(x)
  local copy = x:copy()
  handles.keep(copy)
  return copy
end

local function vector(name, what, value)
  local x = args.concrete(name, value, "plotted")
  if x.size > 0 and x.size ~= math.max(1, unpack(x.shape)) then
    raise("%s: %s must have one axis, got shape %s", name, what, errors.shape(x.shape))
  end
  return snapshot(x:reshape({ -1 }))
end

---@param name string
---@param kind "line"|"scatter"
---@param x tycho.Value?
---@param y tycho.Value
---@return tycho.plot.Layer
function M.points(name, kind, x, y)
  local xs, ys = type(x) ~= "nil" and vector(name, "x", x) or nil, vector(name, "y", y)
  if xs and xs.size ~= ys.size then
    raise("%s: x has %d values, but y has %d", name, xs.size, ys.size)
  end
  return { kind = kind, x = xs, y = ys, omitted = 0 }
end

---@param name string
---@param counts tycho.Value
---@param edges tycho.Value
---@return tycho.plot.Layer
function M.stairs(name, counts, edges)
  local ys, xs = vector(name, "counts", counts), vector(name, "edges", edges)
  if xs.size ~= ys.size + 1 then
    raise("%s: %d counts need %d edges, got %d", name, ys.size, ys.size + 1, xs.size)
  elseif ys.size > 0 and not xs[{ { 2, -1 } }]:ge(xs[{ { 1, -2 } }]):all():item() then
    raise("%s: the edges must be in order", name)
  end
  return { kind = "stairs", x = xs, y = ys, omitted = 0 }
end

local MOST_BINS = 100

local function is_whole(x, low, high)
  return low <= high
    and math.max(-low, high) < 2 ^ 50
    and low % 1 == 0
    and (dtypes.kind[x.dtype] ~= "float" or not x:gt(x:floor()):any():item())
end

--- Edges over the values that the axis holds. Whole numbers get bins of a whole width, or else
--- some would span more of them than others.
local function automatic_edges(name, x, opts, is_log)
  local low, high = tally.finite_range(is_log and ty.where(x:gt(0), x, 0 / 0) or x)
  local enough = math.min(math.max(math.ceil(2 * x.size ^ (1 / 3)), 10), MOST_BINS)
  local bins = bin_count(name, "bins", opts.bins, enough)
  if opts.range then
    low, high = opts.range[1], opts.range[2]
  elseif not is_log and not opts.bins and is_whole(x, low, high) then
    local width = math.ceil((high - low + 1) / math.max(bins, 32))
    return ty.arange(math.ceil((high - low + 1) / width) + 1) * width + (low - 0.5)
  end
  low, high = Axis.widen(low, high, is_log)
  if not is_log then
    return (select(2, ty.histogram(ty.zeros({ 0 }), { bins = bins, range = { low, high } })))
  end
  local edges = ty.linspace(math.log(low), math.log(high), bins + 1):exp():clip(low, high)
  edges[1], edges[-1] = low, high
  return edges
end

---@param name string
---@param values tycho.Value
---@param opts table With `range` already checked.
---@param is_log boolean Of the x axis.
---@return tycho.plot.Layer
function M.histogram(name, values, opts, is_log)
  local x, edges = args.concrete(name, values, "plotted"), opts.bins
  if type(edges) ~= "table" and not (ty.is_tensor(edges) and edges.ndim > 0) then
    edges = automatic_edges(name, x, opts, is_log)
  end
  local counts, used, outside =
    ty.histogram(x, { bins = edges, weights = opts.weights, density = opts.density })
  if opts.weights then
    outside = select(3, ty.histogram(x, { bins = edges }))
  end
  local layer = M.stairs(name, opts.density and counts:nan_to_num() or counts, used)
  layer.omitted = args.number(name, "a count", outside.under + outside.over + outside.nan)
  return layer
end

---@param name string
---@param matrix tycho.Value
---@return tycho.plot.Layer
function M.heatmap(name, matrix)
  local x = args.concrete(name, matrix, "plotted")
  if x.ndim ~= 2 then
    raise("%s: expected a matrix, got shape %s", name, errors.shape(x.shape))
  end
  return { kind = "heatmap", y = snapshot(x), omitted = 0 }
end

return M
