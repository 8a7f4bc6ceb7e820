--- The rules of the rows of kernels/elementwise.def. Upstream gradients meet local derivatives in
--- `ty.chain`, so a zero stays zero where the other is infinite or NaN.
local c = require("tycho.c")
local errors = require("tycho.errors")
local ffi = require("ffi")
local ty = require("tycho")

local chain, where, reciprocal = ty.chain, ty.where, ty.reciprocal

local LN2, LN10 = math.log(2), math.log(10)

--- One function for each operand, of (upstream gradient, result, operands).
local rules = {}

--- Their results are integers or booleans, or constant between jumps.
local NO_GRADIENT = [[eq ne lt le gt ge logical_and logical_or logical_xor logical_not bitwise_and
  bitwise_or bitwise_xor bitwise_invert bitwise_left_shift bitwise_right_shift isnan isinf isfinite
  signbit sign floor ceil trunc round floor_divide trunc_divide]]

local function unchanged(grad)
  return grad
end

local function negated(grad)
  return (ty.neg(grad))
end

--- An operand in the result's dtype, so that arithmetic on it alone neither wraps nor rounds.
local function like(x, result)
  if not ty.is_tensor(x) then
    return type(x) == "boolean" and (x and 1 or 0) or tonumber(x)
  end
  return x.dtype == result.dtype and x or x:astype(result.dtype)
end

local function is_ordinary(x)
  return type(x) == "number" and x ~= 0 and x - x == 0
end

local function over(grad, divisor)
  if is_ordinary(divisor) then
    return grad / divisor
  end
  return (chain(grad, type(divisor) == "number" and 1 / divisor or reciprocal(divisor)))
end

rules.add = { unchanged, unchanged, is_linear = true }
rules.sub = { unchanged, negated, is_linear = true }
rules.neg = { negated, is_linear = true }
rules.nextafter = { unchanged, is_linear = true }

rules.mul = {
  function(grad, _, _, b)
    return (chain(grad, b))
  end,
  function(grad, _, a)
    return (chain(grad, a))
  end,
}
rules.chain = rules.mul

rules.div = {
  function(grad, quotient, _, divisor)
    return (over(grad, like(divisor, quotient)))
  end,
  function(grad, quotient, _, divisor)
    return (chain(grad, -quotient / divisor))
  end,
}

rules.where = {
  function(grad, _, _, _, condition)
    return (where(condition, grad, 0))
  end,
  function(grad, _, _, _, condition)
    return (where(condition, 0, grad))
  end,
}

rules.cube = {
  function(grad, _, x)
    return (ty.cube_bp(x, grad))
  end,
}

rules.cube_bp = {
  function(grad, _, x, dy)
    return (chain(grad, chain(dy, 6 * x)))
  end,
  function(grad, _, x)
    return (ty.cube_bp(x, grad))
  end,
}

-- x ^ 0 has the derivative 0 everywhere, and so has 0 ^ y for y >= 0.
rules.pow = {
  function(grad, power, x, y)
    x, y = like(x, power), like(y, power)
    if rawequal(y, 3) then
      return (ty.cube_bp(x, grad))
    end
    return (chain(grad, chain(y, rawequal(y, 2) and x or x ^ (y - 1))))
  end,
  function(grad, power, x, y)
    x = like(x, power)
    if type(x) == "number" and x ~= 0 then
      return (chain(grad, power * math.log(x)))
    end
    x = where(ty.eq(x, 0):logical_and(y:ge(0)), 1, x)
    return (chain(grad, chain(power, x:log())))
  end,
}

local function remainder_rule(quotient)
  return {
    unchanged,
    function(grad, _, a, b)
      return (chain(grad, -ty[quotient](a, b)))
    end,
  }
end
rules.remainder, rules.fmod = remainder_rule("floor_divide"), remainder_rule("trunc_divide")

-- An operand gets the gradient where it is the result; equal operands get half each.
local function share(grad, result, own, other)
  own, other = like(own, result), like(other, result)
  return (where(ty.eq(own, result), where(ty.eq(other, result), grad / 2, grad), 0))
end
rules.minimum = {
  share,
  function(grad, result, a, b)
    return (share(grad, result, b, a))
  end,
}
rules.maximum, rules.fmin, rules.fmax = rules.minimum, rules.minimum, rules.minimum

--- A rule from one partial derivative for each operand, as a function of (a, b, result).
local function partials(...)
  local rule = {}
  for i, partial in ipairs({ ... }) do
    rule[i] = function(grad, result, a, b)
      return (chain(grad, partial(like(a, result), like(b, result), result)))
    end
  end
  return rule
end

--- A rule from the derivative, as a function of (x, result).
local function derivative(slope)
  return {
    function(grad, result, x)
      return (chain(grad, slope(x, result)))
    end,
  }
end

local function normal_density(x)
  return (x * x * -0.5):exp() * (1 / math.sqrt(2 * math.pi))
end

local function sigmoid_of_difference(a, b)
  return where(ty.eq(a, b):logical_and(ty.isinf(a)), 0, ty.sub(a, b)):sigmoid()
end

-- stylua: ignore start
-- At 0, abs, relu, copysign and hypot have the derivative 0.
rules.abs = derivative(function(x) return x:sign() end)
rules.relu = derivative(function(_, y) return y:sign() end)
rules.copysign = partials(function(a, _, y) return a:sign() * y:sign() end)
rules.hypot = partials(
  function(a, _, y) return chain(a, reciprocal(y)) end,
  function(_, b, y) return chain(b, reciprocal(y)) end
)
rules.atan2 = partials(
  function(a, b) return over(over(b, ty.hypot(a, b)), ty.hypot(a, b)) end,
  function(a, b) return over(over(-a, ty.hypot(a, b)), ty.hypot(a, b)) end
)
rules.logaddexp = partials(
  function(a, b) return sigmoid_of_difference(a, b) end,
  function(a, b) return sigmoid_of_difference(b, a) end
)
rules.square = derivative(function(x) return 2 * x end)
rules.sqrt = derivative(function(_, y) return 0.5 / y end)
rules.rsqrt = derivative(function(_, y) return -0.5 * y:cube() end)
rules.cbrt = derivative(function(_, y) return (1 / 3) / y:square() end)
rules.reciprocal = derivative(function(_, y) return -y:square() end)
rules.exp = derivative(function(_, y) return y end)
rules.exp2 = derivative(function(_, y) return y * LN2 end)
rules.expm1 = derivative(function(x) return x:exp() end)
rules.log = derivative(function(x) return reciprocal(x) end)
rules.log1p = derivative(function(x) return reciprocal(1 + x) end)
rules.log2 = derivative(function(x) return (1 / LN2) / x end)
rules.log10 = derivative(function(x) return (1 / LN10) / x end)
rules.sin = derivative(function(x) return x:cos() end)
rules.cos = derivative(function(x) return -x:sin() end)
rules.tan = derivative(function(_, y) return 1 + y:square() end)
rules.asin = derivative(function(x) return ((1 - x) * (1 + x)):rsqrt() end)
rules.acos = derivative(function(x) return -((1 - x) * (1 + x)):rsqrt() end)
rules.atan = derivative(function(x) return reciprocal(1 + x:square()) end)
rules.sinh = derivative(function(x) return x:cosh() end)
rules.cosh = derivative(function(x) return x:sinh() end)
rules.tanh = derivative(function(_, y) return 1 - y:square() end)
rules.asinh = derivative(function(x) return reciprocal(x:hypot(1)) end)
rules.acosh = derivative(function(x) return (x - 1):rsqrt() * (x + 1):rsqrt() end)
rules.atanh = derivative(function(x) return reciprocal((1 - x) * (1 + x)) end)
rules.sigmoid = derivative(function(_, y) return y * (1 - y) end)
rules.erf = derivative(function(x) return ty.exp(-x * x) * (2 / math.sqrt(math.pi)) end)
rules.erfc = derivative(function(x) return ty.exp(-x * x) * (-2 / math.sqrt(math.pi)) end)
rules.normal_cdf = derivative(normal_density)
rules.gelu = derivative(function(x) return x:normal_cdf() + chain(x, normal_density(x)) end)
-- stylua: ignore end

for name in NO_GRADIENT:gmatch("%S+") do
  rules[name] = false
end

local by_op = {}

--- The rule of `native.map` for one operation, whose operands follow the operation's code.
local function rule_of_map(op)
  local name = ffi.string(c.functions.op_name(op))
  local row = rules[name]
  if row == nil then
    errors.raise("%s: has no derivative rule", name)
  end
  by_op[op] = row and { reads = row.is_linear and {} or nil }
  for i, backward in ipairs(row or {}) do
    by_op[op][i + 1] = function(grad, result, _, a, b, third)
      return (backward(grad, result, a, b, third))
    end
  end
  return by_op[op]
end

return {
  rows = rules,
  map = function(op)
    local rule = by_op[op]
    if rule == nil then
      return (rule_of_map(op))
    end
    return rule
  end,
}
