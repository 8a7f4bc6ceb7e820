--- Checks and dtypes that the functions of ty.linalg share.
local args = require("tycho.args")
local c = require("tycho.c")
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

--- As `check`, for functions whose SVD would otherwise fail late, and under its own name.
---@param name string
---@param a any
---@return tycho.Tensor
function M.check_finite(name, a)
  a = M.check(name, a)
  if math.min(a.shape[a.ndim - 1], a.shape[a.ndim]) > c.enums.TY_MAX_SPECTRUM then
    errors.raise("%s: shape %s is too large for LAPACK's 32-bit sizes", name, errors.shape(a.shape))
  elseif not dispatch.is_traced(a) and not a:isfinite():all():item() then
    errors.raise("%s: the matrix holds NaN or infinity", name)
  end
  return a
end

return M
