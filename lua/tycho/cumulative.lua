--- Running totals, and the differences that undo them.
local args = require("tycho.args")
local c = require("tycho.c")
local errors = require("tycho.errors")
local native = require("tycho.native")
local ty = require("tycho")

---@class tycho
local M = {}

---@class tycho.ScanOptions
---@field axis integer? If left out, all elements are taken in row-major order.
---@field dtype tycho.Dtype? Of the result.
---@field include_initial boolean? Starts with the total of no elements.
---@field out tycho.Tensor?

---@alias tycho.Scan fun(x: tycho.Value, opts: tycho.ScanOptions?): tycho.Tensor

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
    if type(opts.axis) == "nil" and x.ndim ~= 1 then
      x = x:reshape({ x.size })
    end
    local axis = args.axis(name, opts.axis, x.ndim, 1)
    local result = native.scan(reduction, x, axis - 1)
    result = dtype and native.cast(result, dtype) or result
    if args.boolean(name, "include_initial", opts.include_initial) then
      local first = slice_of(ty.tensor(identity, result.dtype), x, axis)
      result = ty.concatenate({ first, result }, { axis = axis })
    end
    return opts.out and args.deliver(name, opts.out, result) or result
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
  value = args.tensor("diff", value)
  if value.ndim == 0 then
    return slice_of(value, x, axis)
  end
  local shape = x.shape
  shape[axis] = value.shape[axis] or 1
  if errors.shape(shape) ~= errors.shape(value.shape) then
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
local EACH_AXIS = {}
for axis = 1, c.enums.TY_MAX_DIMS do
  EACH_AXIS[axis] = axis - 1
end

--- Each element less the one before it along an axis (the last), `n` times over. Bools give whether
--- they differ. `prepend` and `append` are joined to `x` first.
---
---     ty.tensor({ 1, 4, 9 }):diff({ prepend = 0 })
---@param x tycho.Value
---@param opts { n: integer?, axis: integer?, prepend: tycho.Value?, append: tycho.Value? }?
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
  local shape, starts = x.shape, {}
  for k = 1, #shape do
    starts[k] = k == axis and 1 or 0
  end
  if n == 0 or shape[axis] == 0 then
    return x:astype(x.dtype)
  end
  local difference = x.dtype == "bool" and ty.ne or ty.sub
  for _ = 1, math.min(n, shape[axis]) do
    shape[axis] = shape[axis] - 1
    local later = native.view(x, #shape, shape, EACH_AXIS, nil, starts)
    x = difference(later, native.view(x, #shape, shape, EACH_AXIS))
  end
  return x
end

return M
