--- Reductions over all axes, one, or a list of them.
local args = require("tycho.args")
local c = require("tycho.c")
local native = require("tycho.native")

---@class tycho
local M = {}

---@class tycho.ReduceOptions
---@field axis tycho.Axes? All axes if left out.
---@field keepdims boolean? Keeps the reduced axes, with size 1.
---@field dtype tycho.Dtype? For sums, products and moments: the dtype of the result.
---@field ddof number? For `var` and `std`.
---@field out tycho.Tensor?

--- For each NAME of this type:
---
---     ty.NAME({ { 1, 0, 2 }, { 3, 4, 5 } }, { axis = 2 })
---@alias tycho.Reduction fun(x: tycho.Value, opts: tycho.ReduceOptions|integer?): tycho.Tensor

---@param name string
---@param ... string Its options beyond the common ones.
---@return tycho.Reduction
local function reduction(name, ...)
  local code = c.enums["TY_" .. name:upper()]
  local allowed = args.allow("axis", "keepdims", "out", ...)
  ---@diagnostic disable-next-line: redundant-parameter
  return function(x, opts, surplus)
    args.no_more(name, surplus)
    x, opts = args.tensor(name, x), args.options(name, opts, allowed)
    local dtype = opts.dtype and args.dtype(name, opts.dtype)
    local result = native.reduce(
      code,
      dtype and native.cast(x, dtype) or x,
      args.axis_mask(name, opts.axis, x.ndim),
      args.boolean(name, "keepdims", opts.keepdims),
      args.number(name, "ddof", opts.ddof, 0)
    )
    result = dtype and native.cast(result, dtype) or result
    return (args.deliver(name, opts.out, result))
  end
end

--- The sum. Floats accumulate in float64 and integers in 64 bits, along any axis.
M.sum = reduction("sum", "dtype")

--- The product.
M.prod = reduction("prod", "dtype")

--- The mean: float64 for integers, and NaN of no elements.
---
---     ty.tensor({ { 1, 2 }, { 3, 4 } }):mean({ axis = 1 })
M.mean = reduction("mean", "dtype")

--- The variance: squared distances from the mean, divided by the count less `ddof` (0).
M.var = reduction("var", "dtype", "ddof")

--- The standard deviation: the square root of `var`.
M.std = reduction("std", "dtype", "ddof")

--- The least element; NaN wins.
M.min = reduction("min")

--- The greatest element; NaN wins.
M.max = reduction("max")

--- The least element that is not NaN.
---
---     ty.nanmin({ 2, 0 / 0, 1 })
M.nanmin = reduction("nanmin")

--- The greatest element that is not NaN.
---
---     ty.nanmax({ 2, 0 / 0, 1 })
M.nanmax = reduction("nanmax")

--- Whether any element is nonzero.
M.any = reduction("any")

--- Whether every element is nonzero.
M.all = reduction("all")

return M
