--- Moves gradients between shapes: undoes broadcasts, reductions and views. Axes count from 0.
local c = require("tycho.c")
local dtypes = require("tycho.dtypes")
local levels = require("tycho.graph.levels")
local native = require("tycho.native")
local ty = require("tycho")

local C = c.enums

local M = {}

local NOWHERE = {}
for k = 1, C.TY_MAX_DIMS do
  NOWHERE[k] = -1
end

--- Whether a value is a tensor that can have a gradient.
---@param value any
---@return boolean
function M.is_floating(value)
  return ty.is_tensor(value) and dtypes.kind[value.dtype] == "float"
end

--- A read-only tensor of zeros that takes no memory.
---@param shape integer[]
---@param dtype tycho.Dtype
---@return tycho.Tensor
function M.zeros(shape, dtype)
  return (native.view(native.new(dtypes.code[dtype], 0), #shape, shape, NOWHERE))
end

--- Whether a mask of ty_reduce has an axis.
---@param axes integer
---@param axis integer
---@return boolean
function M.has_axis(axes, axis)
  return bit.band(axes, bit.lshift(1, axis)) ~= 0
end

--- Repeats the result of a reduction over the `shape` that was reduced.
---@param x tycho.Tensor
---@param shape integer[]
---@param axes integer A mask.
---@return tycho.Tensor
function M.spread(x, shape, axes)
  local sources, has_kept_axes, source = {}, x.ndim == #shape, 0
  for k = 1, #shape do
    local is_reduced = M.has_axis(axes, k - 1)
    sources[k] = is_reduced and -1 or source
    source = source + ((has_kept_axes or not is_reduced) and 1 or 0)
  end
  return (native.view(x, #shape, shape, sources))
end

local function sum_to(grad, shape)
  local own, axes = grad.shape, 0
  local extra = #own - #shape
  for k = 1, #own do
    axes = axes + ((k <= extra or own[k] ~= shape[k - extra]) and 2 ^ (k - 1) or 0)
  end
  if axes > 0 then
    grad = native.reduce(C.TY_SUM, grad, axes, extra <= 0, 0)
  end
  return grad.ndim == #shape and grad or native.reshape(grad, #shape, shape)
end

local size_of, ndim_of, dtype_of = c.functions.size, c.functions.ndim, c.functions.dtype_of
local handle_of = require("tycho.handles").of

--- The gradient of `x`, given that of a converted and broadcast `x`.
---@param grad tycho.Tensor
---@param x tycho.Tensor
---@return tycho.Tensor
function M.fit(grad, x)
  local given, wanted = handle_of(levels.concrete(grad)), handle_of(levels.concrete(x))
  local size, dtype = size_of(wanted), dtype_of(wanted)
  local is_converted = dtype_of(given) ~= dtype
  if wanted == nil or size_of(given) ~= size or size == 0 or ndim_of(given) ~= ndim_of(wanted) then
    grad = sum_to(grad, x.shape)
  end
  return is_converted and native.cast(grad, dtype) or grad
end

--- A list of its own with `n` entries of a list or an FFI array, or nil for nil.
---@param source any
---@param n integer
---@return integer[]?
function M.integers(source, n)
  if not source then
    return nil
  end
  local list, shift = {}, type(source) == "table" and 0 or 1
  for i = 1, n do
    list[i] = tonumber(source[i - shift])
  end
  return list
end

--- Replaces the arrays in a call of `view`, which its caller may reuse, by lists.
---@param call any[]
function M.keep_view(call)
  for position = 3, 6 do
    call[position] = M.integers(call[position], position < 6 and call[2] or call[1].ndim)
  end
end

return M
