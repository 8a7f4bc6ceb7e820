-- Every row of kernels/elementwise.def against a plain Lua loop. spec/c/accuracy_test.c holds the
-- error bounds, and spec/numpy the result dtypes and special values.
local bit = require("bit")
local c = require("tycho.c")
local ffi = require("ffi")
local support = require("spec.support")
local ty = require("tycho")

local flat = support.flat

ffi.cdef([[
  double erf(double); double erfc(double); double cbrt(double); double rint(double);
  double expm1(double); double log1p(double);
  double asinh(double); double acosh(double); double atanh(double);
]])
local libm = ffi.load("libm.so.6")

local function truncate(x)
  return x < 0 and math.ceil(x) or math.floor(x)
end

local function normal_cdf(x)
  return libm.erfc(-x / math.sqrt(2)) / 2
end

-- Expressions in the operands a and b.
local FOR_ALL = {
  add = "a + b",
  sub = "a - b",
  mul = "a * b",
  div = "a / b",
  floor_divide = "floor(a / b)",
  trunc_divide = "truncate(a / b)",
  remainder = "a % b",
  fmod = "fmod(a, b)",
  pow = "a ^ b",
  neg = "-a",
  abs = "abs(a)",
  sign = "a > 0 and 1 or a < 0 and -1 or 0",
  square = "a * a",
  cube = "a * a * a",
  cube_bp = "b * 3 * a * a",
  chain = "a * b",
  sqrt = "sqrt(a)",
  rsqrt = "1 / sqrt(a)",
  reciprocal = "1 / a",
  minimum = "min(a, b)",
  maximum = "max(a, b)",
  fmin = "min(a, b)",
  fmax = "max(a, b)",
  relu = "max(a, 0)",
  floor = "floor(a)",
  ceil = "ceil(a)",
  trunc = "truncate(a)",
  round = "libm.rint(a)",
  copysign = "b < 0 and -abs(a) or abs(a)",
  eq = "a == b",
  ne = "a ~= b",
  lt = "a < b",
  le = "a <= b",
  gt = "a > b",
  ge = "a >= b",
  logical_and = "a ~= 0 and b ~= 0",
  logical_or = "a ~= 0 or b ~= 0",
  logical_xor = "(a ~= 0) ~= (b ~= 0)",
  logical_not = "a == 0",
  isnan = "a ~= a",
  isinf = "abs(a) == huge",
  isfinite = "abs(a) < huge",
  signbit = "1 / a < 0",
  where = "a ~= 0 and b or a",
  exp = "exp(a)",
  exp2 = "2 ^ a",
  expm1 = "libm.expm1(a)",
  log = "log(a)",
  log1p = "libm.log1p(a)",
  log2 = "log(a, 2)",
  log10 = "log10(a)",
  logaddexp = "log(exp(a) + exp(b))",
  cbrt = "libm.cbrt(a)",
  hypot = "sqrt(a * a + b * b)",
  sin = "sin(a)",
  cos = "cos(a)",
  tan = "tan(a)",
  asin = "asin(a)",
  acos = "acos(a)",
  atan = "atan(a)",
  atan2 = "atan2(a, b)",
  sinh = "sinh(a)",
  cosh = "cosh(a)",
  tanh = "tanh(a)",
  asinh = "libm.asinh(a)",
  acosh = "libm.acosh(a)",
  atanh = "libm.atanh(a)",
  sigmoid = "1 / (1 + exp(-a))",
  erf = "libm.erf(a)",
  erfc = "libm.erfc(a)",
  normal_cdf = "normal_cdf(a)",
  gelu = "a * normal_cdf(a)",
}

local FOR_INTEGERS = {
  bitwise_and = "bit.band(a, b)",
  bitwise_or = "bit.bor(a, b)",
  bitwise_xor = "bit.bxor(a, b)",
  bitwise_invert = "-a - 1",
  bitwise_left_shift = "b < 0 and 0 or a * 2 ^ b",
  bitwise_right_shift = "b < 0 and (a < 0 and -1 or 0) or floor(a / 2 ^ b)",
}

-- Has its own test below.
local ELSEWHERE = { nextafter = true }

local EPSILON = { float16 = 2 ^ -10, bfloat16 = 2 ^ -7, float32 = 2 ^ -23, float64 = 2 ^ -52 }
local SIZE = 300

local names = setmetatable(
  { bit = bit, libm = libm, truncate = truncate, normal_cdf = normal_cdf },
  { __index = math }
)

-- Small enough that Lua's arithmetic on them is exact. The second operand is never 0.
local function operands(name, dtype)
  local unit = EPSILON[dtype] and 1 / 8 or 1
  local signed = not dtype:find("^u")
  local function draw(least, may_be_negative)
    return support.generate({ SIZE }, dtype, function()
      local steps = math.random(least, 5 / unit)
      return (may_be_negative and math.random(2) == 1 and 0 - steps or steps) * unit
    end)
  end
  return draw(0, signed), draw(1, signed and (name ~= "pow" or EPSILON[dtype]))
end

local function caller(name, formula)
  if name == "where" then
    return function(a, b)
      return ty.where(a, b, a)
    end
  end
  local binary = formula:find("%f[%w]b%f[%W]")
  return function(a, b)
    return binary and ty[name](a, b) or ty[name](a)
  end
end

local function plain_loop(formula, a, b, result_dtype)
  local fn = assert(load("local a, b = ... return " .. formula, formula, "t", names))
  local left, right, values = flat(a), flat(b), {}
  for i = 1, #left do
    values[i] = fn(left[i], right[i])
  end
  -- Integers wrap, and floats round.
  local exact = result_dtype:find("int") and "int64" or nil
  return flat(ty.tensor(values, exact):astype(result_dtype))
end

local function check(name, formula, dtype)
  local call, context = caller(name, formula), name .. " " .. dtype
  local a, b = operands(name, dtype)
  local result = call(a, b)
  local values, epsilon = flat(result), EPSILON[result.dtype]
  -- The loop's own roundings are magnified in the tails of erfc and near a logarithm's zero.
  local tolerance = epsilon and epsilon * (result.dtype:find("16") and 1 or 256)
  support.assert_values(plain_loop(formula, a, b, result.dtype), values, tolerance, context)

  local rights = support.layouts(b:reshape({ 20, SIZE / 20 }))
  for layout, left in pairs(support.layouts(a:reshape({ 20, SIZE / 20 }))) do
    support.assert_values(values, flat(call(left, rights[layout])), nil, context .. " " .. layout)
  end
  -- The end of the data, so that values change lanes as the length changes.
  for _, n in ipairs(support.LENGTHS) do
    if n > 0 and n < SIZE then
      local part = { { -n, -1 } }
      local expected = { unpack(values, SIZE - n + 1, SIZE) }
      support.assert_values(expected, flat(call(a[part], b[part])), nil, context .. " " .. n)
    end
  end
end

describe("the kernel of", function()
  for op = 0, c.enums.TY_OP_COUNT - 1 do
    local name = ffi.string(c.functions.op_name(op))
    if not ELSEWHERE[name] then
      it(name .. " matches a plain loop, with the same bits in any layout and position", function()
        local formula = assert(FOR_ALL[name] or FOR_INTEGERS[name], "no spec case for " .. name)
        math.randomseed(op)
        for _, dtype in ipairs(support.DTYPES) do
          if dtype ~= "bool" and (FOR_ALL[name] or not EPSILON[dtype]) then
            check(name, formula, dtype)
          end
        end
      end)
    end
  end

  it("nextafter steps through every half-precision value", function()
    for dtype, count in pairs({ float16 = 0x7c00, bfloat16 = 0x7f80 }) do
      local per_binade, least = 1 / EPSILON[dtype], dtype == "float16" and 2 ^ -24 or 2 ^ -133
      local ladder = support.generate({ count + 1 }, dtype, function(i)
        local binade = math.max(math.floor((i - 1) / per_binade) - 1, 0)
        return (i - 1 - binade * per_binade) * 2 ^ binade * least
      end)
      local lower, upper = ladder[{ { 1, -2 } }], ladder[{ { 2, -1 } }]
      support.assert_values(flat(upper), flat(lower:nextafter(math.huge)))
      support.assert_values(flat(lower), flat(upper:nextafter(0)))
      support.assert_values(flat(-upper), flat((-lower):nextafter(-math.huge)))
    end
  end)
end)

describe("a vector with huge or NaN lanes", function()
  it("gives its other lanes the bits that they have without them", function()
    for name, formula in pairs(FOR_ALL) do
      for _, dtype in ipairs({ "float32", "float64" }) do
        local call = caller(name, formula)
        local a, b = operands(name, dtype)
        a = a * 1.37
        local expected, odd = flat(call(a, b)[{ { 1, -1, 2 } }]), { { 2, -1, 2 } }
        for _, neighbour in ipairs({ 1e4, -1e30, 0 / 0 }) do
          a[odd] = neighbour
          support.assert_values(expected, flat(call(a, b)[{ { 1, -1, 2 } }]), nil, name)
        end
      end
    end
  end)
end)

describe("integer division", function()
  it("matches C's on operands of every size", function()
    math.randomseed(1)
    local function any_bits()
      local bits = ffi.cast("uint64_t", math.random(0, 2 ^ 32 - 1)) * 2 ^ 32
        + math.random(0, 2 ^ 32 - 1)
      return bit.arshift(bits, math.random(0, 1) * math.random(0, 63))
    end
    for _, dtype in ipairs(support.INTEGERS) do
      local wide = dtype:find("^u") and "uint64_t" or "int64_t"
      local a = support.generate({ 4000 }, "uint64", any_bits):astype(dtype)
      local b = support.generate({ 4000 }, "uint64", any_bits):astype(dtype)
      b = ty.where(b:eq(0), 3, b)
      local left, right, quotients = flat(a), flat(b), {}
      for i = 1, #left do
        quotients[i] = ffi.cast(wide, left[i]) / ffi.cast(wide, right[i])
      end
      local expected = ty.tensor(quotients, dtype:match("%a+") .. "64"):astype(dtype)
      support.assert_values(flat(expected), flat(a:trunc_divide(b)), nil, dtype)
    end
  end)
end)

describe("fmod", function()
  it("is exact for quotients of every size", function()
    math.randomseed(2)
    for dtype, range in pairs({ float32 = 30, float64 = 60 }) do
      local function draw()
        return (math.random() - 0.5) * 2 ^ math.random(0, range)
      end
      local a, b =
        support.generate({ 20000 }, dtype, draw), support.generate({ 20000 }, dtype, draw)
      support.assert_values(plain_loop(FOR_ALL.fmod, a, b, dtype), flat(a:fmod(b)), nil, dtype)
    end
  end)
end)
