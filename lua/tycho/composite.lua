--- Elementwise functions that are composed of primitives, and so fuse into one pass.
local args = require("tycho.args")
local dtypes = require("tycho.dtypes")
local precision = require("tycho.precision")
local primitive = require("tycho.primitive")
local ty = require("tycho")

local deliver = args.deliver

---@class tycho
local M = {}

local OUT = args.allow("out")

local LARGEST = {
  float16 = 65504,
  bfloat16 = (2 - 2 ^ -7) * 2 ^ 127,
  float32 = (2 - 2 ^ -23) * 2 ^ 127,
  float64 = (2 - 2 ^ -52) * 2 ^ 1023,
}

--- Of half-precision dtypes: the spacing above 1, and the least positive value.
local HALF = { float16 = { 2 ^ -10, 2 ^ -24 }, bfloat16 = { 2 ^ -7, 2 ^ -133 } }

--- A function that computes `formula` in at least float32, and gives the dtype that `sqrt` would.
---@param name string
---@param formula fun(x: tycho.Tensor): tycho.Tensor
---@return tycho.Unary
local function floating(name, formula)
  return function(x, opts)
    x, opts = args.tensor(name, x), args.options(name, opts, OUT)
    local dtype = x.dtype
    if not LARGEST[dtype] then
      dtype = "float" .. math.min(16 * dtypes.bytes[dtype], 64)
    end
    local result = formula(precision.as(x, precision.working(dtype)))
    return (deliver(name, opts.out, precision.as(result, dtype)))
  end
end

--- Degrees in radians.
---
---     ty.deg2rad({ 90, 180 })
M.deg2rad = floating("deg2rad", function(x)
  return x * (math.pi / 180)
end)

--- Radians in degrees.
---
---     ty.rad2deg(math.pi)
M.rad2deg = floating("rad2deg", function(x)
  return x * (180 / math.pi)
end)

--- `log(1 + exp(x))`, without overflow.
---
---     ty.softplus({ -2, 0, 2 })
M.softplus = floating("softplus", function(x)
  return ty.logaddexp(x, 0)
end)

--- `x * sigmoid(x)`.
---
---     ty.silu({ -2, 0, 2 })
M.silu = floating("silu", function(x)
  return ty.maximum(x, -LARGEST[x.dtype]) * x:sigmoid()
end)

--- `log(x / (1 - x))`, the inverse of `sigmoid`.
---
---     ty.logit({ 0.1, 0.5, 0.9 })
M.logit = floating("logit", function(x)
  -- Near one half the quotient is near 1, so its distance from 1 is computed instead.
  local middle = x:gt(0.25)
  return ty.where(middle, ((2 * x - 1) / (1 - x)):log1p(), (x / (1 - x)):log())
end)

--- A copy of `x`, as unary plus gives elsewhere.
---@type tycho.Unary
function M.positive(x, opts)
  x, opts = args.tensor("positive", x), args.options("positive", opts, OUT)
  return (deliver("positive", opts.out, x:astype(x.dtype)))
end

--- Whether `x` is positive infinity.
---
---     ty.isposinf({ -math.huge, 0, math.huge })
---@type tycho.Unary
function M.isposinf(x, opts)
  return (ty.eq(args.operand("isposinf", x), math.huge, args.options("isposinf", opts, OUT)))
end

--- Whether `x` is negative infinity.
---
---     ty.isneginf({ -math.huge, 0, math.huge })
---@type tycho.Unary
function M.isneginf(x, opts)
  return (ty.eq(args.operand("isneginf", x), -math.huge, args.options("isneginf", opts, OUT)))
end

--- A bound of `clip`, or nil where there is none or no integer of `dtype` lies beyond it.
local function clip_bound(bound, dtype, is_upper)
  if type(bound) == "nil" then
    return nil
  end
  local kind = dtypes.kind[dtype]
  if type(bound) == "number" and bound % 1 == 0 and (kind == "int" or kind == "uint") then
    local span = 256 ^ dtypes.bytes[dtype]
    local lowest = kind == "int" and -span / 2 or 0
    if is_upper and bound >= lowest + span or not is_upper and bound < lowest then
      return nil
    end
  end
  return args.operand("clip", bound)
end

--- `x` held between `low` and `high`, either of which may be nil. NaN stays NaN.
---
---     ty.arange(6):clip(1, 4)
---@param x tycho.Value
---@param low tycho.Value?
---@param high tycho.Value?
---@param opts { out: tycho.Tensor? }?
---@return tycho.Tensor
function M.clip(x, low, high, opts)
  x, opts = args.tensor("clip", x), args.options("clip", opts, OUT)
  local dtype = x.dtype
  low, high = clip_bound(low, dtype, false), clip_bound(high, dtype, true)
  if type(low) == "nil" and type(high) == "nil" then
    return (deliver("clip", opts.out, x:astype(dtype)))
  end
  if type(low) ~= "nil" then
    x = ty.maximum(x, low)
  end
  if type(high) ~= "nil" then
    x = ty.minimum(x, high)
  end
  return (deliver("clip", opts.out, x))
end

local nearest = primitive.unary("round")
local ROUND_OPTIONS = args.allow("decimals", "out")

local function round_float(x, decimals)
  local unit = 10 ^ math.abs(decimals)
  if decimals < 0 then
    return unit == math.huge and ty.where(x:isfinite(), x * 0, x) or nearest(x / unit) * unit
  end
  -- A value that overflows when scaled has no digits that far down.
  local scaled = x * unit
  return ty.where(scaled:isfinite(), nearest(scaled) / unit, x)
end

local function round_integer(x, digits)
  if digits > 18 then
    return x * 0
  end
  local unit = 10 ^ digits
  local wide = x.dtype == "uint64" and x or x:astype("int64")
  local quotient, twice_rest = wide:floor_divide(unit), wide % unit * 2
  return (quotient + (twice_rest + quotient % 2):gt(unit)) * unit
end

--- The nearest whole number, or the nearest with `decimals` places, in the same dtype. Halves go to
--- the even neighbour.
---
---     ty.tensor({ 0.5, 1.5, 2.345 }):round({ decimals = 1 })
---@param x tycho.Value
---@param opts { decimals: integer?, out: tycho.Tensor? }|integer?
---@return tycho.Tensor
function M.round(x, opts)
  x, opts = args.tensor("round", x), args.options("round", opts, ROUND_OPTIONS)
  local decimals, dtype = args.integer("round", "decimals", opts.decimals, 0), x.dtype
  if decimals == 0 or decimals > 0 and not LARGEST[dtype] then
    return (deliver("round", opts.out, nearest(x)))
  elseif not LARGEST[dtype] then
    return (deliver("round", opts.out, round_integer(x, -decimals):astype(dtype)))
  elseif HALF[dtype] or math.abs(decimals) > 38 then
    return (deliver("round", opts.out, round_float(x:astype("float64"), decimals):astype(dtype)))
  end
  return (deliver("round", opts.out, round_float(x, decimals)))
end

local next_float = primitive.binary("nextafter")

--- The float next to `a` in the direction of `b`.
---@type tycho.Binary
function M.nextafter(a, b, opts)
  opts = args.options("nextafter", opts, OUT)
  local result = next_float(a, b)
  local dtype = result.dtype
  if HALF[dtype] then
    -- Kernels compute these in float32, whose step is too small to show. This one is between half
    -- and one and a half of the spacing on either side, so it rounds to the neighbour.
    local from, to = ty.astype(a, dtype):astype("float64"), ty.astype(b, dtype):astype("float64")
    local step = ty.maximum(from:abs() * (0.625 * HALF[dtype][1]), HALF[dtype][2])
    local moved = ty.where(from:isinf(), LARGEST[dtype], from + (to - from):sign() * step)
    result =
      ty.where(from:lt(to):logical_or(from:gt(to)), moved:astype(dtype):copysign(result), result)
  end
  return (deliver("nextafter", opts.out, result))
end

local NAN_TO_NUM_OPTIONS = args.allow("nan", "posinf", "neginf", "out")

--- `x` with NaN replaced by `nan` (0), and infinities by `posinf` and `neginf` (the dtype's limits).
---
---     ty.tensor({ 0 / 0, 1 / 0, 2 }):nan_to_num({ posinf = 99 })
---@param x tycho.Value
---@param opts { nan: number?, posinf: number?, neginf: number?, out: tycho.Tensor? }?
---@return tycho.Tensor
function M.nan_to_num(x, opts)
  local name = "nan_to_num"
  x, opts = args.tensor(name, x), args.options(name, opts, NAN_TO_NUM_OPTIONS)
  local largest = LARGEST[x.dtype]
  local nan = args.number(name, "nan", opts.nan, 0)
  local above = args.number(name, "posinf", opts.posinf, largest or 0)
  local below = args.number(name, "neginf", opts.neginf, -(largest or 0))
  if not largest then
    return (deliver(name, opts.out, x:astype(x.dtype)))
  end
  local bounded = above == largest and below == -largest and x:clip(below, above)
    or ty.where(x:isposinf(), above, ty.where(x:isneginf(), below, x))
  return (deliver(name, opts.out, ty.where(x:isnan(), nan, bounded)))
end

---@class tycho.CloseOptions
---@field rtol number? 1e-5 by default.
---@field atol number? 1e-8 by default.
---@field equal_nan boolean? Whether NaN is close to NaN.

local CLOSE_OPTIONS = args.allow("rtol", "atol", "equal_nan")

local function close(name, a, b, opts)
  a, b, opts = args.operand(name, a), args.operand(name, b), args.options(name, opts, CLOSE_OPTIONS)
  local rtol = args.tolerance(name, "rtol", opts.rtol, 1e-5)
  local atol = args.tolerance(name, "atol", opts.atol, 1e-8)
  -- Integers would wrap in the difference.
  b = type(b) == "cdata" and args.is_scalar(b) and tonumber(b) or b
  if ty.is_tensor(b) and not LARGEST[b.dtype] then
    b = b:astype("float64")
  elseif ty.is_tensor(a) and not LARGEST[a.dtype] and not ty.is_tensor(b) then
    a = a:astype("float64")
  end
  local near = ty.sub(a, b):abs():le(ty.abs(b) * rtol + atol):logical_and(ty.isfinite(b))
  near = near:logical_or(ty.eq(a, b))
  if args.boolean(name, "equal_nan", opts.equal_nan) then
    return near:logical_or(ty.isnan(a):logical_and(ty.isnan(b)))
  end
  return near
end

--- Whether `abs(a - b) <= atol + rtol * abs(b)`. An infinity is close only to itself.
---
---     ty.isclose({ 1, 1.001 }, 1, { rtol = 1e-6 })
---@param a tycho.Value
---@param b tycho.Value
---@param opts tycho.CloseOptions?
---@return tycho.Tensor
function M.isclose(a, b, opts)
  return (close("isclose", a, b, opts))
end

--- Whether `isclose` holds everywhere, as a Lua boolean.
---
---     assert(ty.allclose(ty.tensor({ 0.1, 0.2 }) * 3, { 0.3, 0.6 }))
---@param a tycho.Value
---@param b tycho.Value
---@param opts tycho.CloseOptions?
---@return boolean
function M.allclose(a, b, opts)
  return (close("allclose", a, b, opts):all():item())
end

return M
