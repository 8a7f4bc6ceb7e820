--- Views that other modules build on. Arguments are already checked, and axes count from 1.
local c = require("tycho.c")
local ffi = require("ffi")
local native = require("tycho.native")
local new_table = require("table.new")

local M = {}

--- The arguments of `native.view` that give `x` as it is, for the caller to change.
---@param x tycho.Tensor
---@return integer[] shape
---@return integer[] axes Counted from 0.
---@return integer[] steps
---@return integer[] starts
function M.identity(x)
  local shape = x.shape
  -- Without a loop, the commonest ranks compile into the caller.
  if #shape == 1 then
    return shape, { 0 }, { 1 }, { 0 }
  elseif #shape == 2 then
    return shape, { 0, 1 }, { 1, 1 }, { 0, 0 }
  end
  local axes, steps, starts = new_table(#shape, 0), new_table(#shape, 0), new_table(#shape, 0)
  for k = 1, #shape do
    axes[k], steps[k], starts[k] = k - 1, 1, 0
  end
  return shape, axes, steps, starts
end

--- `length` elements along one axis, the first of them after `skipped` others.
---@param x tycho.Tensor
---@param axis integer
---@param skipped integer
---@param length integer
---@param step integer? 1 by default; 0 repeats an element.
---@return tycho.Tensor
function M.slice(x, axis, skipped, length, step)
  local shape, axes, steps, starts = M.identity(x)
  shape[axis], steps[axis], starts[axis] = length, step or 1, skipped
  return (native.view(x, #shape, shape, axes, steps, starts))
end

--- The axes of `x` in the given order, where 0 is a new axis of size 1.
---@param x tycho.Tensor
---@param order integer[]
---@return tycho.Tensor
function M.arrange(x, order)
  local sizes, shape, axes = x.shape, new_table(#order, 0), new_table(#order, 0)
  for k = 1, #order do
    shape[k], axes[k] = sizes[order[k]] or 1, order[k] - 1
  end
  return (native.view(x, #order, shape, axes))
end

--- `x` with one axis: a view if the strides allow.
---@param x tycho.Tensor
---@return tycho.Tensor
function M.flat(x)
  return x.ndim == 1 and x or native.reshape(x, 1, { x.size })
end

---@param one integer[]
---@param other integer[]
---@return boolean
function M.same_shape(one, other)
  local same = #one == #other
  for axis = 1, #one do
    same = same and one[axis] == other[axis]
  end
  return same
end

local NO_AXES = ffi.new("int64_t[?]", c.enums.TY_MAX_DIMS, -1)

--- A rank-0 tensor, repeated to fill a shape.
---@param value tycho.Tensor
---@param shape integer[]
---@return tycho.Tensor
function M.filled(value, shape)
  return (native.view(value, #shape, shape, NO_AXES))
end

return M
