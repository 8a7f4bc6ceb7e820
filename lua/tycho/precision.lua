--- The dtypes in which results are computed and returned.
local dtypes = require("tycho.dtypes")

local M = {}

--- A floating dtype stays, and the others give float64, as in `mean`.
---@param dtype tycho.Dtype
---@return tycho.Dtype
function M.floating(dtype)
  return dtypes.kind[dtype] == "float" and dtype or "float64"
end

--- The same, but float32 for half precision.
---@param dtype tycho.Dtype
---@return tycho.Dtype
function M.working(dtype)
  return (dtype == "float16" or dtype == "bfloat16") and "float32" or M.floating(dtype)
end

--- `x` itself if it has the dtype, otherwise a converted copy.
---@param x tycho.Tensor
---@param dtype tycho.Dtype
---@return tycho.Tensor
function M.as(x, dtype)
  return x.dtype == dtype and x or x:astype(dtype)
end

return M
