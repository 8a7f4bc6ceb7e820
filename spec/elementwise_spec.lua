local support = require("spec.support")
local ty = require("tycho")

local assert_fails, assert_values, flat = support.assert_fails, support.assert_values, support.flat

describe("division", function()
  local a, b = ty.tensor({ 7, -7, 7, -7 }, "int32"), ty.tensor({ 2, 2, -2, -2 }, "int32")

  it("is true, floored or truncated by name", function()
    assert.same({ 3.5, -3.5, -3.5, 3.5 }, flat(a / b))
    assert.same({ 3, -4, -4, 3 }, flat(a:floor_divide(b)))
    assert.same({ 3, -3, -3, 3 }, flat(a:trunc_divide(b)))
    assert.same({ 1, 1, -1, -1 }, flat(a % b))
    assert.same({ 1, -1, 1, -1 }, flat(a:fmod(b)))
    assert.equal(9, ty.floor_divide(1.0 + ty.zeros({}), 0.1):item())
  end)

  it("refuses an integer zero divisor", function()
    for _, name in ipairs({ "floor_divide", "trunc_divide", "remainder", "fmod" }) do
      assert_fails(name .. ": integer division by zero", ty[name], a, 0)
      assert_fails("by zero", ty[name], ty.arange(5000), ty.arange(5000) - 4321)
    end
  end)

  it("wraps the most negative value over -1", function()
    for dtype, lowest in pairs({ int8 = -2 ^ 7, int16 = -2 ^ 15, int32 = -2 ^ 31, int64 = -2 ^ 63 }) do
      local x = ty.full({ 67 }, lowest, dtype)
      assert_values(flat(x), flat(x:floor_divide(-1)))
      assert_values(flat(x), flat(x:trunc_divide(-1)))
      assert_values(flat(ty.zeros_like(x)), flat(x % -1))
    end
  end)

  it("gives exactly 1 for 41 / 41 in every form", function()
    local matrix = ty.full({ 700, 3 }, 41, "float32")
    for _, shape in ipairs({ { 700, 3 }, { 3 }, { 700, 1 }, { 2, 1, 3 }, {} }) do
      local other = ty.full(shape, 41, "float32")
      assert.is_true((matrix / other):eq(1):all():item())
      assert.is_true((other / matrix):eq(1):all():item())
    end
    assert.is_true((matrix / 41):eq(1):all():item())
  end)
end)

describe("a binary operation", function()
  it("broadcasts rowwise and colwise, with the small operand on either side", function()
    local families = "add sub mul div minimum maximum eq ne lt le gt ge logical_and logical_or "
      .. "logical_xor bitwise_and bitwise_or bitwise_xor"
    local function draw(shape)
      return support.generate(shape, "int32", function()
        return math.random(0, 6)
      end)
    end
    math.randomseed(1)
    for _, shape in ipairs({ { 700, 3 }, { 9, 130 } }) do
      local matrix = draw(shape)
      for _, small in ipairs({ draw({ shape[2] }), draw({ shape[1], 1 }), draw({}) }) do
        local values = flat(small)
        local full = support.generate(shape, "int32", function(i)
          local row, column = math.ceil(i / shape[2]), (i - 1) % shape[2] + 1
          return values[small.ndim == 2 and row or small.ndim == 1 and column or 1]
        end)
        for name in families:gmatch("%S+") do
          assert_values(flat(ty[name](matrix, full)), flat(ty[name](matrix, small)), nil, name)
          assert_values(flat(ty[name](full, matrix)), flat(ty[name](small, matrix)), nil, name)
        end
      end
    end
  end)

  it("broadcasts an empty axis", function()
    assert.same({ 0, 5 }, (ty.zeros({ 0, 5 }) + ty.zeros({ 1, 5 })).shape)
  end)

  it("reads overlapping operands as if copied first", function()
    local x = ty.tensor({ { 0, 1 }, { 2, 3 } })
    assert.same({ { 0, 3 }, { 3, 6 } }, ty.add(x, x:transpose(), { out = x }):totable())
  end)

  it("refuses to write to a broadcast view", function()
    assert_fails(
      "broadcast",
      ty.add,
      1,
      ty.ones({ 2, 3 }),
      { out = ty.ones(3):broadcast_to({ 2, 3 }) }
    )
  end)
end)

describe("cube", function()
  it("wraps integers and works in place", function()
    local x = ty.tensor({ 2, 6, -7 }, "int8")
    assert.is_true(rawequal(x, ty.cube(x, { out = x })))
    assert.same({ 8, -40, -87 }, flat(x))
  end)

  it("has cube_bp for its rule, in a floating dtype", function()
    for _, dtype in ipairs({ "int32", "float16", "float32" }) do
      assert.same({ 1.5, 6, 13.5, 24, 37.5, 54 }, flat(ty.cube_bp(ty.arange(1, 7, dtype), 0.5)))
    end
  end)

  it("is what x ^ 3 computes", function()
    local x = ty.linspace(-3, 3, 1001)
    assert_values(flat(x * x * x), flat(x ^ 3))
    assert_values(flat(x * x), flat(x ^ 2))
  end)
end)

describe("transcendental functions", function()
  it("are exact where users count on it", function()
    for dtype, digits in pairs({ float32 = 10, float64 = 22 }) do
      local k = ty.arange(digits + 1, dtype)
      local tens = support.generate(k.shape, dtype, function(i)
        return tonumber("1e" .. i - 1)
      end)
      assert_values(flat(k), flat(tens:log10()))
      assert_values(flat(tens), flat(10 ^ k))
      local exponents = ty.arange(-140, 128, dtype)
      assert_values(flat(exponents), flat(exponents:exp2():log2()))
      assert_values(flat(exponents:exp2()), flat(2 ^ exponents))
      local n = ty.arange(-250, 251, dtype)
      assert_values(flat(n), flat(n:cube():cbrt()))
      assert_values(flat(n), flat(n ^ ty.ones_like(n)))
      assert_values(flat(n * n), flat(n ^ ty.full_like(n, 2)))
      assert.same({ 5, 13, 29 }, flat(ty.tensor({ 3, 5, 20 }, dtype):hypot({ 4, 12, 21 })))
      local zero = ty.zeros({}, dtype)
      assert.same({ 1, 1, 1 }, { zero:exp():item(), zero:cosh():item(), zero:erfc():item() })
      assert.same({ 0.5, 0.5 }, { zero:sigmoid():item(), zero:normal_cdf():item() })
    end
  end)

  it("give NaN that Lua reads as a number", function()
    for _, dtype in ipairs(support.FLOATS) do
      local nan = ty.tensor(0 / 0, dtype)
      for _, result in ipairs({ ty.atan2(1, nan), ty.atan2(-1, nan), -ty.atan2(1, nan) }) do
        assert.equal("number", type(result:item()))
        assert.equal("number", type(flat(result)[1]))
        assert.equal("number", type(result:reshape({ 1 })[1]))
      end
    end
  end)
end)

describe("round", function()
  it("keeps values that scaling would overflow", function()
    assert.same({ 1e308, 0.12 }, flat(ty.round({ 1e308, 0.123 }, { decimals = 2 })))
    assert.same({ 1000 }, flat(ty.tensor({ 1000 }, "float16"):round({ decimals = 2 })))
    assert.same({ 0, 1.5 }, flat(ty.round({ 0, 1.5 }, { decimals = 400 })))
    assert.same({ 0, math.huge }, flat(ty.round({ 7, math.huge }, { decimals = -400 })))
  end)

  it("is exact on integers beyond 2^53", function()
    local x = ty.tensor({ 4, 5, 6, 15 }, "int64") + 1e18
    assert.same({ 0, 0, 10, 20 }, flat(x:round({ decimals = -1 }) - 1e18))
    assert.same({ 0, 0, -10, -20 }, flat((-x):round({ decimals = -1 }) + 1e18))
  end)
end)

describe("composed functions", function()
  local names = "deg2rad rad2deg softplus silu logit positive isposinf isneginf round nan_to_num"

  it("write to out", function()
    local x = ty.tensor({ 0.25, 0.75 })
    for name in names:gmatch("%S+") do
      local out = ty.ones_like(ty[name](x))
      assert.is_true(rawequal(out, ty[name](x, { out = out })))
      assert_values(flat(ty[name](x)), flat(out), nil, name)
    end
    assert.same({ 0.5, 0.75 }, flat(x:clip(0.5, nil, { out = x })))
  end)

  it("name themselves in errors", function()
    for name in names:gmatch("%S+") do
      assert_fails(name .. ": expected a tensor", ty[name], "text")
      assert_fails(name .. ": unknown option", ty[name], 1, { axis = 1 })
    end
    assert_fails("isclose: rtol must be at least 0", ty.isclose, 1, 1, { rtol = -1 })
    assert_fails(
      "allclose: shapes [2] and [3] do not broadcast",
      ty.allclose,
      { 1, 2 },
      { 1, 2, 3 }
    )
    assert_fails("clip: shapes [2] and [3] do not broadcast", ty.clip, { 1, 2 }, { 1, 2, 3 })
  end)
end)
