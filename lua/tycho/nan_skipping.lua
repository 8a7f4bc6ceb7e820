--- Reductions that leave out NaN.
local args = require("tycho.args")
local dtypes = require("tycho.dtypes")
local errors = require("tycho.errors")
local precision = require("tycho.precision")
local ty = require("tycho")

---@class tycho
local M = {}

--- A reduction that gives `formula` a floating `x`, the options for its axes, and `ddof`. Other
--- dtypes hold no NaN, and go to the plain reduction.
---@param name string
---@param formula fun(x: tycho.Tensor, along: table, ddof: number, dtype: tycho.Dtype): tycho.Tensor
---@return tycho.Reduction
local function skipping(name, formula, ...)
  local allowed, plain = args.allow("axis", "keepdims", "dtype", "out", ...), name:sub(4)
  return function(x, opts)
    x, opts = args.tensor(name, x), args.options(name, opts, allowed)
    local along = { axis = opts.axis, keepdims = opts.keepdims }
    local ddof = args.finite(name, "ddof", opts.ddof, 0)
    local dtype = dtypes.name[args.dtype(name, opts.dtype, x.dtype)]
    if dtypes.kind[x.dtype] ~= "float" then
      return (ty[plain](x, opts))
    end
    local result = precision.as(formula(x, along, ddof, dtype), dtype)
    return (args.deliver(name, opts.out, result))
  end
end

local function total(x, along)
  local wide = { axis = along.axis, keepdims = along.keepdims, dtype = "float64" }
  return ty.where(x:isnan(), 0, x):sum(wide)
end

local function mean(x, along)
  return total(x, along) / x:eq(x):sum(along)
end

local function variance(x, along, ddof)
  local kept = { axis = along.axis, keepdims = true }
  local count = x:eq(x):sum(kept)
  local squares = ty.where(x:isnan(), 0, x - total(x, kept) / count):square():sum(along)
  local freedom = count:reshape(squares.shape) - ddof
  return ty.where(freedom:gt(0), squares / freedom, 0 / 0)
end

--- The sum, with NaN taken as 0.
---
---     ty.nansum({ 1, 0 / 0, 3 })
M.nansum = skipping("nansum", function(x, along, _, dtype)
  return precision.as(ty.where(x:isnan(), 0, x), dtype):sum(along)
end)

--- The product, with NaN taken as 1.
---
---     ty.nanprod({ 2, 0 / 0, 3 })
M.nanprod = skipping("nanprod", function(x, along)
  return ty.where(x:isnan(), 1, x):astype("float64"):prod(along)
end)

--- The mean of the elements that are not NaN, or NaN if there are none.
---
---     ty.tensor({ 1, 0 / 0, 3 }):nanmean()
M.nanmean = skipping("nanmean", mean)

--- The variance of the elements that are not NaN, or NaN if there are at most `ddof`.
---
---     ty.nanvar({ 1, 0 / 0, 3 }, { ddof = 1 })
M.nanvar = skipping("nanvar", variance, "ddof")

--- The square root of `nanvar`.
---
---     ty.nanstd({ 1, 0 / 0, 3 })
M.nanstd = skipping("nanstd", function(x, along, ddof)
  return variance(x, along, ddof):sqrt()
end, "ddof")

local ARG_OPTIONS = args.allow("axis", "keepdims")

---@return tycho.ArgReduction
local function position_of(name, extreme)
  return function(x, opts)
    x, opts = args.tensor(name, x), args.options(name, opts, ARG_OPTIONS)
    local axis = type(opts.axis) ~= "nil" and args.axis(name, opts.axis, x.ndim) or nil
    if (axis and x.shape[axis] or x.size) == 0 then
      errors.raise("%s: shape %s has no elements along the axis", name, errors.shape(x.shape))
    end
    local best = ty[extreme](x, { axis = axis, keepdims = true })
    if best:isnan():any():item() then
      errors.raise("%s: a slice holds only NaN", name)
    end
    return (x:eq(best):argmax(opts))
  end
end

--- The position of the first least element that is not NaN. It is an error if there is none.
---
---     ty.nanargmin({ 2, 0 / 0, 1 })
M.nanargmin = position_of("nanargmin", "nanmin")

--- The position of the first greatest element that is not NaN. It is an error if there is none.
---
---     ty.nanargmax({ 2, 0 / 0, 1 })
M.nanargmax = position_of("nanargmax", "nanmax")

return M
