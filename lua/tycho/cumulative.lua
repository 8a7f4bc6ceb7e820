--- Running totals, and the differences that undo them.
local args = require("tycho.args")
local c = require("tycho.c")
local errors = require("tycho.errors")
local native = require("tycho.native")
local ty = require("tycho")
local views = require("tycho.views")

---@class tycho
local M = {}

---@class tycho.ScanOptions
---@field axis integer? If left out, all elements are taken in row-major order.
---@field dtype tycho.Dtype? Of the result.
---@field include_initial boolean? Starts with the total of no elements.
---@field out tycho.Tensor?

--- For each NAME of this type:
---
---     ty.NAME({ 1, 2, 0 / 0, 4 })
---@alias tycho.Scan fun(x: tycho.Value, opts: tycho.ScanOptions|integer?): tycho.Tensor

local SCAN_OPTIONS = args.allow("axis", "dtype", "include_initial", "out")

--- One value, as a slice that can be joined to `x` along an axis.
local function slice_of(value, x, axis)
  local shape = x.shape
  shape[axis] = 1
  return ty.broadcast_to(value, shape)
end

---@return tycho.Scan
local function scan(name, reduction, identity, skips_nan)
  return function(x, opts)
    x, opts = args.tensor(name, x), args.options(name, opts, SCAN_OPTIONS)
    local dtype = opts.dtype and args.dtype(name, opts.dtype)
    x = skips_nan and ty.where(x:isnan(), identity, x) or x
    x = dtype and native.cast(x, dtype) or x
    x = type(opts.axis) == "nil" and views.flat(x) or x
    local axis = args.axis(name, opts.axis, x.ndim, 1)
    local result = native.scan(reduction, x, axis - 1)
    result = dtype and native.cast(result, dtype) or result
    if args.boolean(name, "include_initial", opts.include_initial) then
      local first = slice_of(ty.tensor(identity, result.dtype), x, axis)
      result = ty.concatenate({ first, result }, { axis = axis })
    end
    return (args.deliver(name, opts.out, result))
  end
end

--- The running sum. Floats accumulate in float64 and integers in 64 bits.
---
---     ty.tensor({ 1, 2, 3 }):cumsum({ include_initial = true })
M.cumsum = scan("cumsum", c.enums.TY_SUM, 0)

--- The running product.
M.cumprod = scan("cumprod", c.enums.TY_PROD, 1)

--- The running sum, with NaN taken as 0.
M.nancumsum = scan("nancumsum", c.enums.TY_SUM, 0, true)

--- The running product, with NaN taken as 1.
M.nancumprod = scan("nancumprod", c.enums.TY_PROD, 1, true)

--- What `prepend` or `append` adds to `x`.
local function extension(what, value, x, axis)
  local is_whole = type(value) == "number" and value % 1 == 0 and math.abs(value) < 2 ^ 63
  value = is_whole and ty.tensor(value, "int64") or args.tensor("diff", value)
  if value.ndim == 0 then
    return slice_of(value, x, axis)
  end
  local shape = x.shape
  shape[axis] = value.shape[axis] or 1
  if not views.same_shape(shape, value.shape) then
    local given, wanted = errors.shape(value.shape), errors.shape(x.shape)
    errors.raise(
      "diff: %s is %s, which does not extend %s along axis %d",
      what,
      given,
      wanted,
      axis
    )
  end
  return value
end

local DIFF_OPTIONS = args.allow("n", "axis", "prepend", "append")

--- Each element less the one before it along an axis (the last), `n` times over. Bools give whether
--- they differ. `prepend` and `append` are joined to `x` first.
---
---     ty.tensor({ 1, 4, 9 }):diff({ prepend = 0 })
---@param x tycho.Value
---@param opts { n: integer?, axis: integer?, prepend: tycho.Value?, append: tycho.Value? }|integer?
---@return tycho.Tensor
function M.diff(x, opts)
  x, opts = args.tensor("diff", x), args.options("diff", opts, DIFF_OPTIONS)
  local axis, n = args.axis("diff", opts.axis, x.ndim, -1), args.integer("diff", "n", opts.n, 1, 0)
  if n > 0 and type(opts.prepend) ~= "nil" then
    x = ty.concatenate({ extension("prepend", opts.prepend, x, axis), x }, { axis = axis })
  end
  if n > 0 and type(opts.append) ~= "nil" then
    x = ty.concatenate({ x, extension("append", opts.append, x, axis) }, { axis = axis })
  end
  local length = x.shape[axis]
  if n == 0 or length == 0 then
    return x:astype(x.dtype)
  end
  local difference = x.dtype == "bool" and ty.ne or ty.sub
  for left = length - 1, math.max(length - n, 0), -1 do
    x = difference(views.slice(x, axis, 1, left), views.slice(x, axis, 0, left))
  end
  return x
end

return M
