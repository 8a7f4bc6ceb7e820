--- Arithmetic, comparisons and logic. All broadcast, and take the option `out`.
local args = require("tycho.args")
local c = require("tycho.c")
local primitive = require("tycho.primitive")

local unary, binary, operand = primitive.unary, primitive.binary, args.operand

---@class tycho
local M = {}

--- The sum `a + b`.
M.add = binary("add")

--- The difference `a - b`.
M.sub = binary("sub")

--- The product `a * b`.
M.mul = binary("mul")

--- True division, `a / b`. Integers give float64.
M.div = binary("div")

--- The quotient rounded down. An integer zero divisor is an error.
M.floor_divide = binary("floor_divide")

--- The quotient rounded toward zero. An integer zero divisor is an error.
M.trunc_divide = binary("trunc_divide")

--- The remainder `a % b`, with the sign of `b`.
M.remainder = binary("remainder")

--- The remainder with the sign of `a`.
M.fmod = binary("fmod")

local power = binary("pow")

--- The power `a ^ b`. The exponents 2, 3 and 4 multiply, and 0.5 takes the square root.
---@type tycho.Binary
function M.pow(a, b, opts)
  if rawequal(b, 4) then
    return (power(power(a, 2), 2, opts))
  end
  return (power(a, b, opts))
end

--- The negation `-x`.
M.neg = unary("neg")

--- The absolute value.
M.abs = unary("abs")

--- -1, 0 or 1; NaN stays NaN.
M.sign = unary("sign")

--- `x * x`.
M.square = unary("square")

--- `x * x * x`, in the same dtype; integers wrap.
M.cube = unary("cube")

--- The derivative rule of `cube`: for `x` and `dy`, gives `dy * 3 * x * x` in a floating dtype.
--- Where `dy` is 0 so is the result, whatever `x` is.
M.cube_bp = binary("cube_bp")

--- The product of the chain rule: `a * b` in a floating dtype, but 0 where either is 0, even if the
--- other is infinite or NaN.
M.chain = binary("chain")

--- The square root.
---
---     ty.sqrt({ 0.25, 1, 100 })
M.sqrt = unary("sqrt")

--- `1 / sqrt(x)`.
---
---     ty.rsqrt({ 0.25, 1, 100 })
M.rsqrt = unary("rsqrt")

--- `1 / x`. Integers give float64.
M.reciprocal = unary("reciprocal")

--- The whole number at or below `x`, in the same dtype.
M.floor = unary("floor")

--- The whole number at or above `x`, in the same dtype.
M.ceil = unary("ceil")

--- `x` without its fraction, in the same dtype.
M.trunc = unary("trunc")

--- The size of `a` with the sign of `b`.
M.copysign = binary("copysign")

--- `x` where it is positive or NaN, and 0 elsewhere.
M.relu = unary("relu")

--- The lesser of each pair; NaN loses.
M.fmin = binary("fmin")

--- The greater of each pair; NaN loses.
M.fmax = binary("fmax")

--- The lesser of each pair; NaN wins.
M.minimum = binary("minimum")

--- The greater of each pair; NaN wins.
M.maximum = binary("maximum")

--- Whether `a` equals `b`.
M.eq = binary("eq")

--- Whether `a` differs from `b`.
M.ne = binary("ne")

--- Whether `a` is less than `b`.
M.lt = binary("lt")

--- Whether `a` is at most `b`.
M.le = binary("le")

--- Whether `a` is greater than `b`.
M.gt = binary("gt")

--- Whether `a` is at least `b`.
M.ge = binary("ge")

--- Whether both are nonzero.
---
---     ty.logical_and({ true, true, false }, { true, false, false })
M.logical_and = binary("logical_and")

--- Whether either is nonzero.
---
---     ty.logical_or({ true, true, false }, { true, false, false })
M.logical_or = binary("logical_or")

--- Whether exactly one is nonzero.
---
---     ty.logical_xor({ true, true, false }, { true, false, false })
M.logical_xor = binary("logical_xor")

--- Whether `x` is zero.
---
---     ty.logical_not({ true, false })
M.logical_not = unary("logical_not")

--- The bits set in both.
---
---     ty.bitwise_and(ty.arange(8), 6)
M.bitwise_and = binary("bitwise_and")

--- The bits set in either.
---
---     ty.bitwise_or(ty.arange(8), 1)
M.bitwise_or = binary("bitwise_or")

--- The bits set in exactly one.
---
---     ty.bitwise_xor(ty.arange(8), 5)
M.bitwise_xor = binary("bitwise_xor")

--- Every bit flipped.
---
---     ty.bitwise_invert(ty.arange(4, "uint8"))
M.bitwise_invert = unary("bitwise_invert")

--- `a` shifted left by `b` bits.
---
---     ty.bitwise_left_shift(1, ty.arange(8))
M.bitwise_left_shift = binary("bitwise_left_shift")

--- `a` shifted right by `b` bits, keeping its sign.
---
---     ty.bitwise_right_shift(ty.arange(8), 1)
M.bitwise_right_shift = binary("bitwise_right_shift")

--- Whether `x` is NaN.
---
---     ty.isnan({ 1, 0 / 0, math.huge })
M.isnan = unary("isnan")

--- Whether `x` is infinite.
---
---     ty.isinf({ 1, 0 / 0, math.huge })
M.isinf = unary("isinf")

--- Whether `x` is neither infinite nor NaN.
---
---     ty.isfinite({ 1, 0 / 0, math.huge })
M.isfinite = unary("isfinite")

--- Whether the sign bit is set, as it is in -0.
M.signbit = unary("signbit")

--- `a` where `condition` holds, and `b` elsewhere.
---
---     local x = ty.tensor({ -1, 2 })
---     ty.where(x:gt(0), x, 0)
---@param condition tycho.Value
---@param a tycho.Value
---@param b tycho.Value
---@param opts { out: tycho.Tensor? }?
---@return tycho.Tensor
function M.where(condition, a, b, opts)
  a, b, condition = operand("where", a), operand("where", b), operand("where", condition)
  return (primitive.apply("where", c.enums.TY_WHERE, opts, a, b, condition))
end

return M
