--- Checks and dtypes that the functions of ty.linalg share.
local args = require("tycho.args")
local dispatch = require("tycho.dispatch")
local dtypes = require("tycho.dtypes")
local errors = require("tycho.errors")

local M = {}

--- A tensor with at least two axes.
---@param name string
---@param a any
---@return tycho.Tensor
function M.check(name, a)
  a = args.tensor(name, a)
  if a.ndim < 2 then
    errors.raise("%s: shape %s is not a matrix", name, errors.shape(a.shape))
  end
  return a
end

--- `x` in a dtype, copied only if it has another.
---@param x tycho.Tensor
---@param dtype tycho.Dtype
---@return tycho.Tensor
function M.in_dtype(x, dtype)
  return x.dtype == dtype and x or x:astype(dtype)
end

--- `x` in float32 or float64 to compute with, and the dtype that results should have.
---@param x tycho.Tensor
---@return tycho.Tensor
---@return tycho.Dtype
function M.widened(x)
  local dtype = dtypes.kind[x.dtype] == "float" and x.dtype or "float64"
  return M.in_dtype(x, dtype == "float64" and dtype or "float32"), dtype
end

--- As `check`, for functions that would otherwise fail under the name of a step of theirs.
---@param name string
---@param a any
---@return tycho.Tensor
function M.check_finite(name, a)
  a = M.check(name, a)
  if not dispatch.is_traced(a) and not a:isfinite():all():item() then
    errors.raise("%s: the matrix holds NaN or infinity", name)
  end
  return a
end

return M
