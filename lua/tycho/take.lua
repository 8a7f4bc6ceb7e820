--- Reading and writing by positions, and finding the positions of what is not zero.
local args = require("tycho.args")
local c = require("tycho.c")
local errors = require("tycho.errors")
local handles = require("tycho.handles")
local native = require("tycho.native")
local ty = require("tycho")
local views = require("tycho.views")

local FROM_ONE, ALONG, ACCUMULATE = c.enums.TY_FROM_ONE, c.enums.TY_ALONG, c.enums.TY_ACCUMULATE

---@class tycho
local M = {}

local function positions_of(name, positions)
  positions = args.tensor(name, positions)
  if positions.dtype == "bool" then
    errors.raise("%s: expected positions, got bool; select by a mask with x[mask]", name)
  end
  return positions
end

--- The tensor and axis, counted from 0, that positions refer to. No axis means the flattened tensor.
local function target_of(name, x, axis)
  if type(axis) == "nil" then
    return views.flat(x), 0
  end
  return x, args.axis(name, axis, x.ndim) - 1
end

--- The elements at `positions` along an axis, or of the flattened tensor. The shape of `positions`
--- replaces that axis.
---
---     ty.eye(3):take({ 3, 1 }, { axis = 1 })
---@param x tycho.Value
---@param positions tycho.Value
---@param opts { axis: integer? }|integer?
---@return tycho.Tensor
function M.take(x, positions, opts)
  local source, axis = target_of("take", args.tensor("take", x), args.axis_option("take", opts))
  return (native.gather("take", source, axis, 1, { positions_of("take", positions) }, FROM_ONE))
end

--- From each line along an axis (the last by default), the elements at that line's own positions,
--- such as `argsort` gives. The other axes broadcast.
---
---     ty.tensor({ { 5, 7 }, { 9, 8 } }):take_along_axis({ { 2 }, { 1 } })
---@param x tycho.Value
---@param positions tycho.Value
---@param opts { axis: integer? }|integer?
---@return tycho.Tensor
function M.take_along_axis(x, positions, opts)
  local name = "take_along_axis"
  x, positions = args.tensor(name, x), positions_of(name, positions)
  local axis = args.axis(name, args.axis_option(name, opts), x.ndim, -1)
  local sizes, wanted = x.shape, positions.shape
  for other = 1, #sizes == #wanted and #sizes or 0 do
    if other ~= axis and sizes[other] == 1 and wanted[other] ~= 1 then
      x = views.slice(x, other, 0, wanted[other], 0)
    end
  end
  return (native.gather(name, x, axis - 1, 1, { positions }, FROM_ONE + ALONG))
end

--- One element from each row: `y[i] = x[{ i, positions[i] }]`. Rows run along the last axis.
---
---     ty.tensor({ { 5, 7 }, { 9, 8 } }):take_per_row({ 2, 1 })
---@param x tycho.Value
---@param positions tycho.Value
---@return tycho.Tensor
function M.take_per_row(x, positions)
  local name = "take_per_row"
  x, positions = args.tensor(name, x), positions_of(name, positions)
  local rows = x.shape
  if not table.remove(rows) or not views.same_shape(rows, positions.shape) then
    local given = errors.shape(positions.shape)
    errors.raise("%s: shape %s needs a position a row, got %s", name, errors.shape(x.shape), given)
  end
  local column = ty.expand_dims(positions, -1)
  return (
    native.reshape(native.gather(name, x, #rows, 1, { column }, FROM_ONE + ALONG), #rows, rows)
  )
end

local function is_row_major(x)
  local sizes, strides, size = x.shape, c.functions.strides(handles.of(x)), 1
  for axis = #sizes, 1, -1 do
    if strides[axis - 1] ~= size then
      return false
    end
    size = size * sizes[axis]
  end
  return true
end

local PUT_OPTIONS = args.allow("axis", "add")

--- The option `axis`, and the flags for `native.scatter_into`.
local function put_options(name, opts)
  opts = args.options(name, opts, PUT_OPTIONS)
  return opts.axis, FROM_ONE + (args.boolean(name, "add", opts.add) and ACCUMULATE or 0)
end

--- Writes `values` to the elements that `take` would read, and returns `x`. Where a position
--- repeats, the last value stays; with `add`, every value is added.
---
---     ty.zeros(3):put({ 1, 3, 3 }, 1, { add = true })
---@param x tycho.Tensor
---@param positions tycho.Value
---@param values tycho.Value
---@param opts { axis: integer?, add: boolean? }|integer?
---@return tycho.Tensor
function M.put(x, positions, values, opts)
  x, positions = args.out("put", x, "the target"), positions_of("put", positions)
  local chosen, flags = put_options("put", opts)
  values = args.values("put", values, x.dtype)
  if not chosen and x.ndim > 1 and handles.is_tensor(x) and not is_row_major(x) then
    local written = native.scatter("put", views.flat(x), 0, 1, { positions }, flags, values)
    return (ty.assign(x, written:reshape(x.shape)))
  end
  local target, axis = target_of("put", x, chosen)
  native.scatter_into("put", target, axis, 1, { positions }, flags, values)
  return x
end

--- Writes or adds `values` to the elements that `take_along_axis` would read, and returns `x`.
---
---     ty.put_along_axis(ty.zeros({ 2, 3 }), ty.tensor({ { 1 }, { 3 } }, "int64"), 9, { axis = 2 })
---@param x tycho.Tensor
---@param positions tycho.Value
---@param values tycho.Value
---@param opts { axis: integer?, add: boolean? }|integer?
---@return tycho.Tensor
function M.put_along_axis(x, positions, values, opts)
  local name = "put_along_axis"
  x, positions = args.out(name, x, "the target"), positions_of(name, positions)
  local chosen, flags = put_options(name, opts)
  local axis = args.axis(name, chosen, x.ndim, -1) - 1
  native.scatter_into(
    name,
    x,
    axis,
    1,
    { positions },
    flags + ALONG,
    args.values(name, values, x.dtype)
  )
  return x
end

local SCATTER_OPTIONS = args.allow("axis", "along")

local function scatter(name, flags, x, positions, values, opts)
  x, positions = args.tensor(name, x), positions_of(name, positions)
  opts = args.options(name, opts, SCATTER_OPTIONS)
  local along = args.boolean(name, "along", opts.along)
  local target, axis = target_of(name, x, opts.axis or along and -1 or nil)
  flags, values = flags + (along and ALONG or 0), args.values(name, values, x.dtype)
  local result = native.scatter(name, target, axis, 1, { positions }, flags, values)
  return result.ndim == x.ndim and result or result:reshape(x.shape)
end

--- A copy of `x` with `values` written as by `put`, or with `along` as by `put_along_axis`. Unlike
--- those, it can be differentiated.
---
---     ty.scatter(ty.zeros({ 4 }), { 1, 3 }, { 5, 7 })
---@param x tycho.Value
---@param positions tycho.Value
---@param values tycho.Value
---@param opts { axis: integer?, along: boolean? }|integer?
---@return tycho.Tensor
function M.scatter(x, positions, values, opts)
  return (scatter("scatter", FROM_ONE, x, positions, values, opts))
end

--- The same with `values` added. Those for one element are added in order, on any number of threads.
---
---     ty.zeros(3):scatter_add({ 1, 3, 3 }, { 0.5, 1, 2 })
---@param x tycho.Value
---@param positions tycho.Value
---@param values tycho.Value
---@param opts { axis: integer?, along: boolean? }|integer?
---@return tycho.Tensor
function M.scatter_add(x, positions, values, opts)
  return (scatter("scatter_add", FROM_ONE + ACCUMULATE, x, positions, values, opts))
end

--- The positions of the elements that are not zero: a list with an int64 tensor for each axis. The
--- list is a key, so `x[x:nonzero()]` gives those elements.
---
---     ty.nonzero({ 0, 5, 0, 7 })
---@param x tycho.Value
---@return tycho.Tensor[]
function M.nonzero(x)
  x = args.tensor("nonzero", x)
  if x.ndim == 0 then
    errors.raise("nonzero: a rank-0 tensor has no positions")
  end
  local positions = native.nonzero(x, 1)
  return x.ndim == 1 and { views.flat(positions) } or ty.unstack(positions)
end

--- The same positions as a matrix, with a row for each element and a column for each axis.
---
---     ty.argwhere({ { 0, 5 }, { 7, 0 } })
---@param x tycho.Value
---@return tycho.Tensor
function M.argwhere(x)
  return (ty.transpose(native.nonzero(args.tensor("argwhere", x), 1)))
end

--- Turns positions in a flattened tensor, such as `argmax` gives, into a key for its shape: a list
--- with an int64 tensor for each axis.
---
---     ty.unravel_index(5, { 2, 3 }) -- 2 and 2
---@param positions tycho.Value
---@param shape tycho.Shape
---@return tycho.Tensor[]
function M.unravel_index(positions, shape)
  local name, size, key = "unravel_index", 1, {}
  positions, shape = positions_of(name, positions), args.shape(name, shape)
  for _, length in ipairs(shape) do
    size = size * length
  end
  -- Taking from a view of that size refuses bad positions.
  native.gather(name, ty.broadcast_to(false, size), 0, 1, { positions }, FROM_ONE)
  local rest = positions:astype("int64")
  rest = ty.where(rest:lt(0), rest + size, rest - 1)
  for axis = #shape, 1, -1 do
    local length = math.max(shape[axis], 1)
    key[axis], rest = rest % length + 1, rest:floor_divide(length)
  end
  return key
end

local COUNT_OPTIONS = args.allow("axis", "keepdims")

--- How many elements are not zero, in all or along the given axes. NaN counts.
---
---     ty.count_nonzero({ 0, 5, 0, 7 })
---@param x tycho.Value
---@param opts { axis: tycho.Axes?, keepdims: boolean? }|integer?
---@return tycho.Tensor
function M.count_nonzero(x, opts)
  local name = "count_nonzero"
  x, opts = args.tensor(name, x), args.options(name, opts, COUNT_OPTIONS)
  local axes = args.axis_mask(name, opts.axis, x.ndim)
  local keepdims = args.boolean(name, "keepdims", opts.keepdims)
  local flags = x.dtype == "bool" and x or native.cast(x, c.enums.TY_BOOL)
  return (native.reduce(c.enums.TY_SUM, flags, axes, keepdims, 0))
end

return M
