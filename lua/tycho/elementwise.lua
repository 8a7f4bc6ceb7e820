--- The elementwise primitives of kernels/elementwise.def. All broadcast, and take the option `out`.
local args = require("tycho.args")
local c = require("tycho.c")
local native = require("tycho.native")

local operand = args.operand

---@class tycho
local M = {}

---@alias tycho.Unary fun(x: tycho.Value, opts: { out: tycho.Tensor? }?): tycho.Tensor
---@alias tycho.Binary fun(a: tycho.Value, b: tycho.Value, opts: { out: tycho.Tensor? }?): tycho.Tensor

local OPTIONS = args.allow("out")

local function apply(name, op, opts, a, b, third)
  local out = args.options(name, opts, OPTIONS).out
  if type(out) == "nil" then
    return (native.map(op, a, b, third))
  end
  native.map_into(args.out(name, out), op, a, b, third)
  return out
end

---@param name string
---@return tycho.Unary
local function unary(name)
  local op = c.enums["TY_" .. name:upper()]
  return function(x, opts)
    return (apply(name, op, opts, operand(name, x)))
  end
end

---@param name string
---@return tycho.Binary
local function binary(name)
  local op = c.enums["TY_" .. name:upper()]
  return function(a, b, opts)
    return (apply(name, op, opts, operand(name, a), operand(name, b)))
  end
end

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

--- The power `a ^ b`. The exponents 2 and 3 multiply.
M.pow = binary("pow")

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
M.cube_bp = binary("cube_bp")

--- The square root.
M.sqrt = unary("sqrt")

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
M.logical_and = binary("logical_and")

--- Whether either is nonzero.
M.logical_or = binary("logical_or")

--- Whether exactly one is nonzero.
M.logical_xor = binary("logical_xor")

--- Whether `x` is zero.
M.logical_not = unary("logical_not")

--- The bits set in both.
M.bitwise_and = binary("bitwise_and")

--- The bits set in either.
M.bitwise_or = binary("bitwise_or")

--- The bits set in exactly one.
M.bitwise_xor = binary("bitwise_xor")

--- Every bit flipped.
M.bitwise_invert = unary("bitwise_invert")

--- `a` shifted left by `b` bits.
M.bitwise_left_shift = binary("bitwise_left_shift")

--- `a` shifted right by `b` bits, keeping its sign.
M.bitwise_right_shift = binary("bitwise_right_shift")

--- Whether `x` is NaN.
M.isnan = unary("isnan")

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
  return (apply("where", c.enums.TY_WHERE, opts, a, b, condition))
end

return M
