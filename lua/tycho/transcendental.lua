--- Transcendental functions, each within 4 ULP. Integers give the narrowest float that holds them.
local primitive = require("tycho.primitive")

local unary, binary = primitive.unary, primitive.binary

---@class tycho
local M = {}

--- `e ^ x`.
M.exp = unary("exp")

--- `2 ^ x`.
M.exp2 = unary("exp2")

--- `e ^ x - 1`, accurate near 0.
M.expm1 = unary("expm1")

--- The natural logarithm.
---
---     ty.log({ 0.25, 1, 100 })
M.log = unary("log")

--- `log(1 + x)`, accurate near 0.
M.log1p = unary("log1p")

--- The logarithm to base 2.
---
---     ty.log2({ 0.25, 1, 100 })
M.log2 = unary("log2")

--- The logarithm to base 10.
---
---     ty.log10({ 0.25, 1, 100 })
M.log10 = unary("log10")

--- `log(exp(a) + exp(b))`, without overflow.
M.logaddexp = binary("logaddexp")

--- The real cube root.
M.cbrt = unary("cbrt")

--- `sqrt(a * a + b * b)`, without overflow or underflow.
M.hypot = binary("hypot")

--- The sine of an angle in radians.
M.sin = unary("sin")

--- The cosine of an angle in radians.
M.cos = unary("cos")

--- The tangent of an angle in radians.
M.tan = unary("tan")

--- The inverse sine, from -pi/2 to pi/2.
M.asin = unary("asin")

--- The inverse cosine, from 0 to pi.
M.acos = unary("acos")

--- The inverse tangent, from -pi/2 to pi/2.
M.atan = unary("atan")

--- The angle of the point whose y is `a` and whose x is `b`, from -pi to pi.
M.atan2 = binary("atan2")

--- The hyperbolic sine.
M.sinh = unary("sinh")

--- The hyperbolic cosine.
M.cosh = unary("cosh")

--- The hyperbolic tangent.
M.tanh = unary("tanh")

--- The inverse hyperbolic sine.
M.asinh = unary("asinh")

--- The inverse hyperbolic cosine.
---
---     ty.acosh({ 1, 2, 10 })
M.acosh = unary("acosh")

--- The inverse hyperbolic tangent.
M.atanh = unary("atanh")

--- The logistic function, `1 / (1 + exp(-x))`.
M.sigmoid = unary("sigmoid")

--- The error function.
M.erf = unary("erf")

--- `1 - erf(x)`, accurate for large `x`.
M.erfc = unary("erfc")

--- The probability that a standard normal variable is at most `x`, accurate in both tails.
M.normal_cdf = unary("normal_cdf")

--- `x * normal_cdf(x)`: the exact form, not the approximation by tanh.
M.gelu = unary("gelu")

return M
