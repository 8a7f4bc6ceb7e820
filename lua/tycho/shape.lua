--- Views with another shape.
local args = require("tycho.args")
local errors = require("tycho.errors")
local native = require("tycho.native")
local views = require("tycho.views")

---@class tycho
local M = {}

--- Without a loop, this compiles into its caller.
local function transposed_matrix(x)
  local sizes = x.shape
  return (native.view(x, 2, { sizes[2], sizes[1] }, { 1, 0 }))
end

--- The same elements, in row-major order, with another shape; one size may be -1. It is a view
--- where the strides allow one, otherwise a copy.
---
---     ty.arange(6):reshape({ 2, -1 })
---@param x tycho.Value
---@param shape tycho.Shape
---@param ... integer Further sizes, if the shape is not given as a list.
---@return tycho.Tensor
function M.reshape(x, shape, ...)
  shape = args.integers("reshape", "a size", select("#", ...) > 0 and { shape, ... } or shape, -1)
  return (native.reshape(args.tensor("reshape", x), #shape, shape))
end

--- A view with the axes in the given order, or reversed.
---
---     ty.transpose({ { 1, 2, 3 }, { 4, 5, 6 } })
---@param x tycho.Value
---@param axes integer[]?
---@return tycho.Tensor
function M.transpose(x, axes)
  x = args.tensor("transpose", x)
  local ndim = x.ndim
  if ndim == 2 and type(axes) == "nil" then
    return (transposed_matrix(x))
  end
  local order = args.axes("transpose", axes, ndim)
  if #order ~= ndim then
    errors.raise(
      "transpose: axes %s do not match shape %s",
      errors.shape(order),
      errors.shape(x.shape)
    )
  end
  for k = 1, axes and 0 or ndim do
    order[k] = ndim + 1 - k
  end
  return (views.arrange(x, order))
end

local function swap(name, x, first, second)
  local ndim = x.ndim
  first, second = args.axis(name, first, ndim), args.axis(name, second, ndim)
  if ndim == 2 and first ~= second then
    return (transposed_matrix(x))
  end
  local order = args.axes(name, nil, ndim)
  order[first], order[second] = second, first
  return (views.arrange(x, order))
end

--- A view with two axes exchanged.
---
---     ty.zeros({ 2, 3, 4 }):swapaxes(1, 3).shape
---@param x tycho.Value
---@param first integer
---@param second integer
---@return tycho.Tensor
function M.swapaxes(x, first, second)
  return (swap("swapaxes", args.tensor("swapaxes", x), first, second))
end

--- A view with the last two axes exchanged: each matrix of a stack, transposed.
---
---     ty.zeros({ 2, 3, 4 }):matrix_transpose().shape
---@param x tycho.Value
---@return tycho.Tensor
function M.matrix_transpose(x)
  return (swap("matrix_transpose", args.tensor("matrix_transpose", x), -2, -1))
end

--- Fills the gaps in `order` with the axes, in turn, that it does not hold yet.
local function complete(order, length)
  local placed, axis = {}, 1
  for _, held in pairs(order) do
    placed[held] = true
  end
  for k = 1, length do
    while placed[axis] do
      axis = axis + 1
    end
    order[k], placed[order[k] or axis] = order[k] or axis, true
  end
  return order
end

--- A view with axes moved to new places. The others keep their order.
---
---     ty.zeros({ 2, 3, 4 }):moveaxis(1, -1)
---@param x tycho.Value
---@param source tycho.Axes
---@param destination tycho.Axes
---@return tycho.Tensor
function M.moveaxis(x, source, destination)
  x = args.tensor("moveaxis", x)
  local from = args.axes("moveaxis", args.integers("moveaxis", "axis", source), x.ndim)
  local to = args.axes("moveaxis", args.integers("moveaxis", "axis", destination), x.ndim)
  if #from ~= #to then
    errors.raise("moveaxis: cannot move axes %s to %s", errors.shape(from), errors.shape(to))
  end
  local order = {}
  for k = 1, #from do
    order[to[k]] = from[k]
  end
  return (views.arrange(x, complete(order, x.ndim)))
end

--- A view with new axes of size 1, at the given places of the result (the first by default).
---
---     ty.arange(3):expand_dims({ axis = -1 })
---@param x tycho.Value
---@param opts { axis: tycho.Axes? }|integer?
---@return tycho.Tensor
function M.expand_dims(x, opts)
  x = args.tensor("expand_dims", x)
  local chosen = args.axis_option("expand_dims", opts) or 1
  if type(chosen) == "number" then
    local shape = x.shape
    table.insert(shape, args.axis("expand_dims", chosen, #shape + 1), 1)
    return (native.reshape(x, #shape, shape))
  end
  local added = args.integers("expand_dims", "axis", chosen)
  local order, ndim = {}, x.ndim + #added
  for _, axis in ipairs(args.axes("expand_dims", added, ndim)) do
    order[axis] = 0
  end
  return (views.arrange(x, complete(order, ndim)))
end

--- A view without the given axes, which have size 1; by default, without all of that size.
---
---     ty.zeros({ 1, 3, 1 }):squeeze().shape
---@param x tycho.Value
---@param opts { axis: tycho.Axes? }|integer?
---@return tycho.Tensor
function M.squeeze(x, opts)
  x = args.tensor("squeeze", x)
  local shape, chosen = x.shape, args.axis_option("squeeze", opts)
  local mask, ndim = args.axis_mask("squeeze", chosen, #shape), 0
  for axis = 1, #shape do
    local is_chosen = bit.band(mask, 2 ^ (axis - 1)) ~= 0
    if not is_chosen or shape[axis] ~= 1 then
      if is_chosen and chosen then
        errors.raise("squeeze: axis %d has size %d, not 1", axis, shape[axis])
      end
      ndim = ndim + 1
      shape[ndim] = shape[axis]
    end
  end
  return (native.reshape(x, ndim, shape))
end

--- A copy with one axis, in row-major order. `x:reshape(-1)` avoids the copy where it can.
---
---     ty.eye(2):flatten()
---@param x tycho.Value
---@param surplus nil A further argument is an error.
---@return tycho.Tensor
function M.flatten(x, surplus)
  args.no_more("flatten", surplus)
  return (views.flat(native.copy(args.tensor("flatten", x))))
end

--- A view with the order reversed along the given axes, or along all.
---
---     ty.flip({ { 1, 2 }, { 3, 4 } }, { axis = 2 })
---@param x tycho.Value
---@param opts { axis: tycho.Axes? }|integer?
---@return tycho.Tensor
function M.flip(x, opts)
  x = args.tensor("flip", x)
  local shape, axes, steps, starts = views.identity(x)
  for _, axis in ipairs(args.axes("flip", args.axis_option("flip", opts), #shape)) do
    steps[axis], starts[axis] = -1, shape[axis] - 1
  end
  return (native.view(x, #shape, shape, axes, steps, starts))
end

local WINDOW_OPTIONS = args.allow("axis", "step")

--- A read-only view of every window of the given size. The axes that it slides along (all by
--- default) count the windows, `step` apart, and new last axes run within one.
---
---     ty.arange(6):sliding_window_view(3):mean({ axis = -1 })
---@param x tycho.Value
---@param window tycho.Shape
---@param opts { axis: tycho.Axes?, step: integer? }|integer?
---@return tycho.Tensor
function M.sliding_window_view(x, window, opts)
  local name = "sliding_window_view"
  x, window = args.tensor(name, x), args.shape(name, window)
  opts = args.options(name, opts, WINDOW_OPTIONS)
  local along, step =
    args.axes(name, opts.axis, x.ndim), args.integer(name, "step", opts.step, 1, 1)
  if #window ~= #along then
    errors.raise(
      "%s: window %s needs a size for each of %d axes",
      name,
      errors.shape(window),
      #along
    )
  end
  local shape, axes, steps = views.identity(x)
  for k, axis in ipairs(along) do
    if window[k] > shape[axis] then
      errors.raise("%s: window %d exceeds axis %d of size %d", name, window[k], axis, shape[axis])
    end
    shape[axis], steps[axis] = math.floor((shape[axis] - window[k]) / step) + 1, step
    shape[#shape + 1], axes[#axes + 1], steps[#steps + 1] = window[k], axis - 1, 1
  end
  return (native.view(x, #shape, shape, axes, steps))
end

--- A read-only view that repeats `x` to fill a shape.
---
---     ty.broadcast_to({ 1, 2, 3 }, { 2, 3 })
---@param x tycho.Value
---@param shape tycho.Shape
---@return tycho.Tensor
function M.broadcast_to(x, shape)
  x, shape = args.tensor("broadcast_to", x), args.shape("broadcast_to", shape)
  local sizes, sources = x.shape, {}
  local fits = #sizes <= #shape
  for k = 1, #shape do
    local axis = k - (#shape - #sizes)
    sources[k] = sizes[axis] == shape[k] and axis - 1 or -1
    fits = fits and (sources[k] >= 0 or (sizes[axis] or 1) == 1)
  end
  if not fits then
    errors.raise(
      "broadcast_to: cannot make shape %s from %s",
      errors.shape(shape),
      errors.shape(sizes)
    )
  end
  return (native.view(x, #shape, shape, sources))
end

local function broadcast_shapes(name, shapes)
  local common = {}
  for _, shape in ipairs(shapes) do
    local merged = {}
    for k = 1, math.max(#common, #shape) do
      local a = common[k - math.max(#shape - #common, 0)] or 1
      local b = shape[k - math.max(#common - #shape, 0)] or 1
      if a ~= b and a ~= 1 and b ~= 1 then
        local one, other = errors.shape(common), errors.shape(shape)
        errors.raise("%s: shapes %s and %s do not broadcast", name, one, other)
      end
      merged[k] = a == 1 and b or a
    end
    common = merged
  end
  return common
end

--- The shape that the given ones broadcast to.
---
---     ty.broadcast_shapes({ 4, 1 }, { 3 })
---@param ... tycho.Shape
---@return integer[]
function M.broadcast_shapes(...)
  local shapes = { ... }
  for i = 1, select("#", ...) do
    shapes[i] = args.shape("broadcast_shapes", shapes[i])
  end
  return (broadcast_shapes("broadcast_shapes", shapes))
end

--- Views of the arguments in their common shape, one result for each.
---
---     ty.broadcast_arrays({ { 1 }, { 2 } }, { 10, 20, 30 })
---@param ... tycho.Value
---@return tycho.Tensor ...
function M.broadcast_arrays(...)
  local tensors, shapes = { ... }, {} ---@type any[], integer[][]
  for i = 1, select("#", ...) do
    tensors[i] = args.tensor("broadcast_arrays", tensors[i])
    shapes[i] = tensors[i].shape
  end
  local shape = broadcast_shapes("broadcast_arrays", shapes)
  for i, x in ipairs(tensors) do
    tensors[i] = M.broadcast_to(x, shape)
  end
  return unpack(tensors)
end

return M
