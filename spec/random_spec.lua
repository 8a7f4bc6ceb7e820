local support = require("spec.support")
local ty = require("tycho")

local flat, assert_fails = support.flat, support.assert_fails

-- Pearson's test against the given probabilities, or equal ones. The bounds are about five standard
-- deviations of the statistic's cube root, which is nearly normal (Wilson and Hilferty).
local function assert_frequencies(keys, kinds, probability)
  local counts, seen, statistic = {}, 0, 0
  for _, key in ipairs(keys) do
    counts[key] = (counts[key] or 0) + 1
  end
  for key, count in pairs(counts) do
    local expected = #keys * (probability and probability(key) or 1 / kinds)
    seen, statistic = seen + 1, statistic + (count - expected) ^ 2 / expected
  end
  assert.equal(kinds, seen)
  local variance = 2 / (9 * (kinds - 1))
  local z = ((statistic / (kinds - 1)) ^ (1 / 3) - (1 - variance)) / math.sqrt(variance)
  assert.is_true(math.abs(z) < 5, "z = " .. z)
end

local function repeated(count, draw)
  local keys = {}
  for i = 1, count do
    keys[i] = table.concat(flat(draw()), " ")
  end
  return keys
end

describe("a generator", function()
  local function draws(n)
    local rng = ty.random.new(7)
    return {
      rng:uniform(n),
      rng:uniform(n, { low = -3, high = 0.1, dtype = "float32" }),
      rng:normal(n, { mean = 1, std = 3 }),
      rng:normal(n, { dtype = "float32" }),
      rng:normal(n, { dtype = "bfloat16" }),
      rng:integers(n, { high = 2 ^ 24 - 65000 }),
      rng:integers(n, { high = 2 ^ 63 + 2 ^ 40, dtype = "uint64" }),
      rng:choice(2 ^ 40, n, { replace = false }),
    }
  end

  it("gives the same bits on any thread count and kernel set", function()
    local expected = support.with_setting("TY_THREADS", 1, function()
      return draws(50001)
    end)
    local function check()
      for i, x in ipairs(draws(50001)) do
        assert.is_true(x:eq(expected[i]):all():item(), "draw " .. i)
      end
    end
    support.with_setting("TY_THREADS", 3, check)
    for isa = 0, #ty.info().isas - 1 do
      support.with_setting("TY_KERNEL_SET", isa, check)
    end
  end)

  it("gives a short draw as the start of a longer one", function()
    local long = draws(3000)
    for _, n in ipairs({ 1, 17, 33, 1025 }) do
      for i, x in ipairs(draws(n)) do
        assert.is_true(x:eq(long[i][{ { 1, n } }]):all():item(), "draw " .. i)
      end
    end
  end)

  it("starts seed 0 with Random123's known answer for a zero key and counter", function()
    local options = { high = 0xffffffffffffffffULL, endpoint = true, dtype = "uint64" }
    local words = ty.random.new(0):integers(2, options)
    assert.is_true(words[1] == 0xe17eae669c6ca96aULL and words[2] == 0x5256a7d8fc10ecd4ULL)
  end)

  it("moves on with each draw that succeeds, and can be rewound", function()
    local rng = ty.random.new(1)
    local first = flat(rng:uniform(3))
    assert_fails("uniform: low 1 to high 0", rng.uniform, rng, 3, { low = 1, high = 0 })
    assert.equal(1, rng.draws)
    assert.are_not.same(first, flat(rng:uniform(3)))
    assert.are_not.same(first, flat(ty.random.new(1 + 2 ^ 32):uniform(3)))
    rng.draws = -1
    assert_fails("draws must be at least 0", rng.uniform, rng)
    rng.draws = 0
    assert.same(first, flat(rng:uniform(3)))
  end)

  it("explains bad arguments", function()
    local rng = ty.random.new(1)
    assert_fails("the seed must be a number, got nil", ty.random.new)
    assert_fails("the seed must be at least 0", ty.random.new, -1)
    assert_fails("call it as rng:normal", rng.normal, { 3 })
    assert_fails("std at least 0", rng.normal, rng, 3, { std = -1 })
    assert_fails("std must be at least 0, got -1", rng.normal, rng, 2, { std = { 1, -1 } })
    assert_fails("normal: mean has shape [2], which", rng.normal, rng, 3, { mean = { 1, 2 } })
    assert_fails("dtype must be a float", rng.normal, rng, 3, { dtype = "int32" })
    assert_fails(
      "finite, rising range in float16",
      rng.uniform,
      rng,
      3,
      { high = 1e5, dtype = "float16" }
    )
    assert_fails("not a finite", rng.uniform, rng, 3, { high = 0 / 0 })
    assert_fails("from 3 to 3 is empty", rng.integers, rng, 3, { low = 3, high = 3 })
    assert_fails("from 0 to -1 is empty", rng.integers, rng, 3, { high = -1 })
    assert_fails("does not fit int8", rng.integers, rng, 3, { high = 129, dtype = "int8" })
    assert_fails(
      "does not fit uint8",
      rng.integers,
      rng,
      3,
      { low = -1, high = 1, dtype = "uint8" }
    )
    assert_fails("4 distinct values from 3", rng.integers, rng, 4, { high = 3, replace = false })
    assert_fails("choice: cannot take 1 values from 0", rng.choice, rng, 0)
  end)
end)

describe("uniform", function()
  it("is even, alone and in neighbouring pairs", function()
    for _, dtype in ipairs({ "float32", "float64" }) do
      local x = ty.random.new(2):uniform({ 20000, 2 }, { low = -4, high = 6, dtype = dtype })
      local cells = (x:astype("float64") + 4):floor_divide(1)
      assert_frequencies(flat(cells:matmul({ 10, 1 })), 100)
    end
  end)

  it("never reaches high, however it rounds", function()
    local spacing = { float16 = 2 ^ -10, bfloat16 = 2 ^ -7, float32 = 2 ^ -23, float64 = 2 ^ -52 }
    for dtype, step in pairs(spacing) do
      for _, low in ipairs({ 1, -1 - 2 * step }) do
        local x = ty.random.new(3):uniform(999, { low = low, high = low + 2 * step, dtype = dtype })
        assert.same({ dtype, low, low + step }, { x.dtype, x:min():item(), x:max():item() })
      end
    end
  end)
end)

describe("normal", function()
  it("is the Box-Muller transform of the uniform draw", function()
    local u, z = flat(ty.random.new(4):uniform(3200)), flat(ty.random.new(4):normal(3200))
    for start = 0, #u - 1, 32 do
      for i = start + 1, start + 16 do
        local radius = math.sqrt(-2 * math.log(u[i] + 2 ^ -53))
        local angle, a, b = (u[i + 16] - 0.5) * math.pi / 2, math.abs(z[i]), math.abs(z[i + 16])
        assert.near(radius * math.cos(angle), math.max(a, b), 1e-14)
        assert.near(radius * math.abs(math.sin(angle)), math.min(a, b), 1e-14)
      end
    end
  end)

  it("has the normal's quantiles and tails, and independent partners", function()
    for _, dtype in ipairs({ "float32", "float64" }) do
      local x = ty.random.new(5):normal({ 30000, 2, 16 }, { mean = 3, std = 2, dtype = dtype })
      local z = (x:astype("float64") - 3) / 2
      local cells = (z[{ {}, {}, 1 }]:normal_cdf() * 10):floor()
      assert_frequencies(flat(cells:matmul({ 10, 1 })), 100)
      assert.near(1, z:var():item(), 5 * math.sqrt(2 / z.size))
      local beyond_four = z.size * 6.334e-5
      assert.near(beyond_four, z:abs():gt(4):sum():item(), 4 * math.sqrt(beyond_four))
    end
  end)

  it("broadcasts a mean and a deviation for each column", function()
    local x = ty.random.new(6):normal({ 5, 2 }, { mean = { 1, 2 }, std = { 0, 3 } })
    assert.same(flat(ty.random.new(6):normal({ 5, 2 }) * { 0, 3 } + { 1, 2 }), flat(x))
  end)
end)

describe("integers", function()
  it("covers exactly its range", function()
    local rng = ty.random.new(8)
    local x = rng:integers(30000, { low = -128, high = 128, dtype = "int8" })
    assert_frequencies(flat(x), 256)
    local dice = rng:integers(6000, { low = 1, high = 6, endpoint = true })
    assert.same({ 1, 6 }, { dice:min():item(), dice:max():item() })
    assert_frequencies(flat(dice), 6)
    assert_frequencies(flat(rng:integers(999, { high = 2, dtype = "bool" })), 2)
    assert.same({ -1, -1 }, flat(rng:integers(2, { low = -1, high = 0 })))
  end)

  it("has no bias where a plain multiplication would favour every third value", function()
    local x = ty.random.new(9):integers(9000, { high = 3 * 2 ^ 62, dtype = "uint64" })
    assert_frequencies(flat(x % 3), 3)
  end)

  it("replaces just the narrow words that would bias it", function()
    local span, n = 2 ^ 24 - 65000, 4000
    local options = { high = 0xffffffffffffffffULL, endpoint = true, dtype = "uint64" }
    local wide = ty.random.new(9):integers({ n / 2, 1 }, options)
    local words = wide:bitwise_right_shift(ty.tensor({ 0, 32 }, "uint64")) % 2 ^ 32
    local products = words:reshape({ n }):astype("int64") * span
    local rejected = (products % 2 ^ 32):lt(2 ^ 32 % span)
    local changed = ty.random.new(9):integers(n, { high = span }):ne(products:floor_divide(2 ^ 32))
    assert.is_true(rejected:any():item())
    assert.same(flat(rejected), flat(changed))
  end)
end)

describe("permutation and choice", function()
  it("make every order equally likely", function()
    local rng = ty.random.new(10)
    assert_frequencies(
      repeated(2400, function()
        return rng:permutation(4)
      end),
      24
    )
    for _, n in ipairs({ 5, 17 }) do
      assert_frequencies(
        repeated(6000, function()
          return rng:choice(n, 2, { replace = false })
        end),
        n * (n - 1)
      )
    end
    assert.same({ 0 }, rng:permutation(0).shape)
  end)

  it("follow weights, and never pick a weight of 0", function()
    local rng, p = ty.random.new(12), { 0, 1, 2, 0, 5, 0 }
    assert_frequencies(flat(rng:choice(6, 8000, { p = p })), 3, function(position)
      return p[position] / 8
    end)
    local pairs_drawn = repeated(3000, function()
      return rng:choice(6, 2, { p = p, replace = false })
    end)
    assert_frequencies(pairs_drawn, 6, function(key)
      local first, second = p[tonumber(key:sub(1, 1))], p[tonumber(key:sub(3))]
      return first / 8 * second / (8 - first)
    end)
    assert_fails("where 3 have weight", rng.choice, rng, 6, 4, { p = p, replace = false })
    assert_fails("not negative", rng.choice, rng, 2, 1, { p = { 1, -1 } })
    assert_fails("must be finite", rng.choice, rng, 2, 1, { p = { 1, 0 / 0 } })
    assert_fails("p has shape [6], for 2 values", rng.choice, rng, 2, 1, { p = p })
  end)

  it("take a tensor's slices at the positions that they would give", function()
    local x = ty.arange(1, 11):reshape({ 2, 5 })
    local shuffled = ty.random.new(13):permutation(x, { axis = 2 })
    assert.same(flat(ty.random.new(13):permutation(5) + 5), flat(shuffled[2]))
    assert.same(flat(ty.random.new(13):choice(5, 7)), flat(ty.random.new(13):choice(x[1], 7)))
    assert.same({ 3, 4, 5 }, ty.random.new(13):choice(x, { 3, 4 }).shape)
    assert.same({}, ty.random.new(13):choice(x[1], nil, { p = x[2] }).shape)
  end)

  it("never repeat without replacement", function()
    local rng = ty.random.new(11)
    for _, n in ipairs({ 3000, 10000, 25000, 2 ^ 53 }) do
      local seen = {}
      for _, position in ipairs(flat(rng:choice(n, 3000, { replace = false }))) do
        assert(position >= 1 and position <= n and not seen[position], position)
        seen[position] = true
      end
    end
  end)
end)
