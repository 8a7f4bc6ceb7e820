--- Copies in which elements move or repeat.
local args = require("tycho.args")
local errors = require("tycho.errors")
local native = require("tycho.native")
local new_table = require("table.new")
local ty = require("tycho")
local views = require("tycho.views")

---@class tycho
local M = {}

local function rotate(x, axis, shift)
  local size = x.shape[axis]
  shift = size > 0 and shift % size or 0
  local parts = { views.slice(x, axis, size - shift, shift), views.slice(x, axis, 0, size - shift) }
  return (native.concatenate(2, parts, axis - 1))
end

--- Moves elements `shift` places along each given axis, or along the flattened tensor. Those that
--- leave at one end come back at the other.
---
---     ty.arange(5):roll(2) -- 3, 4, 0, 1, 2
---@param x tycho.Value
---@param shift integer|integer[]
---@param opts { axis: tycho.Axes? }|integer?
---@return tycho.Tensor
function M.roll(x, shift, opts)
  x = args.tensor("roll", x)
  local chosen = args.axis_option("roll", opts)
  local shifts, axes =
    args.integers("roll", "a shift", shift), args.integers("roll", "axis", chosen or 1)
  local count = #shifts == 1 and #axes or #shifts
  if #axes ~= count and #axes ~= 1 then
    errors.raise("roll: shifts %s do not match axes %s", errors.shape(shifts), errors.shape(axes))
  end
  local rolled = chosen and x or views.flat(x)
  for k = 1, count do
    rolled =
      rotate(rolled, args.axis("roll", axes[k] or axes[1], rolled.ndim), shifts[k] or shifts[1])
  end
  if count == 0 then
    return (native.copy(x))
  end
  return rolled.ndim == x.ndim and rolled or rolled:reshape(x.shape)
end

local function append(shape, axes, size, axis)
  if size ~= 1 then
    shape[#shape + 1], axes[#axes + 1] = size, axis
  end
end

--- A copy in which each axis has `counts[axis]` times its size, by repeating it whole or, with
--- `each`, element by element. `counts` may be longer than the shape, which then gains axes in front.
local function multiply(x, counts, each)
  local sizes, shape, axes, merged = x.shape, new_table(4, 0), new_table(4, 0), new_table(4, 0)
  for k = 1, #counts do
    local count, axis = counts[k], k - (#counts - #sizes)
    local size = sizes[axis] or 1
    append(shape, axes, each and 1 or count, -1)
    append(shape, axes, size, axis - 1)
    append(shape, axes, each and count or 1, -1)
    merged[k] = size * count
  end
  return (native.reshape(native.copy(native.view(x, #shape, shape, axes)), #merged, merged))
end

--- Repeats the whole tensor along each axis. The shape and `counts` are aligned at their ends.
---
---     ty.arange(2):tile({ 2, 2 }) -- two rows of 0, 1, 0, 1
---@param x tycho.Value
---@param counts integer|integer[]
---@param surplus nil A further argument is an error.
---@return tycho.Tensor
function M.tile(x, counts, surplus)
  args.no_more("tile", surplus)
  x, counts = args.tensor("tile", x), args.integers("tile", "a count", counts, 0)
  while #counts < x.ndim do
    table.insert(counts, 1, 1)
  end
  return (multiply(x, counts, false))
end

--- Positions 1 to n, each as often as its count says.
local function repeated_positions(counts)
  local whole = counts:astype("int64")
  local wrong = whole:ne(counts):logical_or(whole:lt(0)):logical_or(whole:gt(2 ^ 47))
  if wrong:any():item() then
    local count = tostring(counts[wrong][1])
    errors.raise("repeat: a count must be an integer from 0 to 2^47, got %s", count)
  end
  -- The position goes up by one where each element's run starts.
  local total = whole:sum():item()
  local rises = ty.zeros(total + 1, "int64"):put(whole:cumsum() - whole + 1, 1, { add = true })
  return views.slice(rises, 1, 0, total):cumsum()
end

--- Repeats each element along an axis, or of the flattened tensor: all equally often, or each by its
--- own count. `repeat` is a Lua keyword, so the method is written `x["repeat"](x, 2)`.
---
---     ty["repeat"](ty.arange(3), 2) -- 0, 0, 1, 1, 2, 2
---@param x tycho.Value
---@param counts tycho.Value
---@param opts { axis: integer? }|integer?
---@return tycho.Tensor
M["repeat"] = function(x, counts, opts)
  local chosen = args.axis_option("repeat", opts)
  x = chosen and args.tensor("repeat", x) or views.flat(args.tensor("repeat", x))
  local axis = args.axis("repeat", chosen, x.ndim, 1)
  if type(counts) ~= "number" then
    counts = args.tensor("repeat", counts)
    local size = x.shape[axis]
    if counts.ndim > 1 or (counts.size ~= 1 and counts.size ~= size) then
      errors.raise(
        "repeat: counts of shape %s for an axis of size %d",
        errors.shape(counts.shape),
        size
      )
    elseif counts.size ~= 1 then
      return (ty.take(x, repeated_positions(counts), axis))
    end
    counts = counts:item()
  end
  local per_axis = new_table(x.ndim, 0)
  for k = 1, x.ndim do
    per_axis[k] = k == axis and args.integer("repeat", "a count", counts, nil, 0) or 1
  end
  return (multiply(x, per_axis, true))
end

local GRID_OPTIONS = args.allow("indexing", "sparse")

--- One grid of coordinates for each vector, as read-only views. With the default `indexing = "xy"`,
--- the first vector runs along the columns; with "ij", along the rows. `sparse` leaves the other axes
--- at size 1.
---
---     ty.meshgrid({ ty.arange(3), ty.arange(2) })
---@param vectors tycho.Value[]
---@param opts { indexing: "xy"|"ij"?, sparse: boolean? }?
---@return tycho.Tensor ...
function M.meshgrid(vectors, opts)
  local grids, places, sizes = args.tensors("meshgrid", vectors), {}, {}
  opts = args.options("meshgrid", opts, GRID_OPTIONS)
  local swapped = args.choice("meshgrid", "indexing", opts.indexing, { "xy", "ij" }) == "xy"
  local sparse = args.boolean("meshgrid", "sparse", opts.sparse)
  for i, vector in ipairs(grids) do
    places[i] = swapped and #grids > 1 and i <= 2 and 3 - i or i
    sizes[places[i]] = vector.size
  end
  for i, vector in ipairs(grids) do
    local shape, axes = {}, {}
    for k = 1, #grids do
      shape[k], axes[k] =
        (k == places[i] or not sparse) and sizes[k] or 1, k == places[i] and 0 or -1
    end
    grids[i] = native.view(views.flat(vector), #shape, shape, axes)
  end
  return unpack(grids)
end

return M
