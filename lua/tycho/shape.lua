--- Views with another shape.
local args = require("tycho.args")
local errors = require("tycho.errors")
local native = require("tycho.native")

---@class tycho
local M = {}

--- The same elements, in row-major order, with another shape; one size may be -1. It is a view
--- where the strides allow one, otherwise a copy.
---
---     ty.arange(6):reshape({ 2, -1 })
---@param x tycho.Value
---@param shape tycho.Shape
---@return tycho.Tensor
function M.reshape(x, shape)
  shape = args.integers("reshape", "a size", shape, -1)
  return native.reshape(args.tensor("reshape", x), #shape, shape)
end

--- A view with the axes in the given order, or reversed.
---@param x tycho.Value
---@param axes integer[]?
---@return tycho.Tensor
function M.transpose(x, axes)
  x = args.tensor("transpose", x)
  local sizes, order = x.shape, args.axes("transpose", axes, x.ndim)
  if #order ~= #sizes then
    errors.raise(
      "transpose: axes %s do not match shape %s",
      errors.shape(order),
      errors.shape(sizes)
    )
  end
  local shape, sources = {}, {}
  for k = 1, #sizes do
    local axis = axes and order[k] or #sizes + 1 - k
    shape[k], sources[k] = sizes[axis], axis - 1
  end
  return native.view(x, #shape, shape, sources)
end

--- A read-only view that repeats `x` to fill a shape.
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
  return native.view(x, #shape, shape, sources)
end

return M
