--- Lets a primitive that reduces the last axis reduce any axes.
local args = require("tycho.args")
local views = require("tycho.views")

local M = {}

--- `x` with the reduced axes merged into the last one, and the shape of the reduction.
---@param name string
---@param x tycho.Tensor
---@param opts { axis: tycho.Axes?, keepdims: boolean? }
---@return tycho.Tensor rows
---@return integer[]? shape Left out where the other axes of the rows already are that.
function M.along(name, x, opts)
  local keepdims = args.boolean(name, "keepdims", opts.keepdims)
  if type(opts.axis) == "nil" and not keepdims then
    return views.flat(x), nil
  elseif
    not keepdims
    and type(opts.axis) == "number"
    and args.axis(name, opts.axis, x.ndim) == x.ndim
  then
    return x, nil
  end
  local sizes, axes = x.shape, args.axes(name, opts.axis, x.ndim)
  local reduced, length = {}, 1
  for _, axis in ipairs(axes) do
    reduced[axis], length = true, length * sizes[axis]
  end
  local order, row_shape, shape = {}, {}, {}
  for axis, size in ipairs(sizes) do
    if not reduced[axis] then
      order[#order + 1], row_shape[#row_shape + 1], shape[#shape + 1] = axis, size, size
    elseif keepdims then
      shape[#shape + 1] = 1
    end
  end
  if #axes == 1 and axes[1] == #sizes then
    return x, shape
  end
  for axis = 1, #sizes do
    order[#order + 1] = reduced[axis] and axis or nil
  end
  row_shape[#row_shape + 1] = length
  return views.arrange(x, order):reshape(row_shape), shape
end

--- One result for each row, in the shape that `along` gave.
---@param results tycho.Tensor
---@param shape integer[]?
---@return tycho.Tensor
function M.shaped(results, shape)
  return shape and results:reshape(shape) or results
end

return M
