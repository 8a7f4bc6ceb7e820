--- Checks and dtypes that the functions of ty.linalg share.
local args = require("tycho.args")
local dispatch = require("tycho.dispatch")
local errors = require("tycho.errors")
local precision = require("tycho.precision")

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

--- `x` in float32 or float64 to compute with, and the dtype that results should have.
---@param x tycho.Tensor
---@return tycho.Tensor
---@return tycho.Dtype
function M.widened(x)
  return precision.as(x, precision.working(x.dtype)), precision.floating(x.dtype)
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
