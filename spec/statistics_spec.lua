local support = require("spec.support")
local ty = require("tycho")

local flat, assert_values, assert_fails = support.flat, support.assert_values, support.assert_fails
local nan, inf = 0 / 0, math.huge

local function random(shape, dtype)
  return support.generate(shape, dtype, function()
    return math.random()
  end)
end

local function on_threads(threads, fn)
  return support.with_setting("TY_THREADS", threads, function()
    return flat(fn())
  end)
end

before_each(function()
  math.randomseed(13)
end)

describe("cumsum and cumprod", function()
  it("match a plain loop along any axis in any layout", function()
    for _, shape in ipairs({ { 2, 2503 }, { 1501, 3 }, { 70, 130 }, { 9, 1100 } }) do
      local x = (random(shape, "float64") * 0.1 + 0.95):eval()
      for axis, stride in ipairs({ shape[2], 1 }) do
        local sums, products = flat(x), flat(x)
        for i = stride + 1, #sums do
          if axis == 1 or (i - 1) % shape[2] > 0 then
            sums[i], products[i] = sums[i - stride] + sums[i], products[i - stride] * products[i]
          end
        end
        for layout, y in pairs(support.layouts(x)) do
          -- Sums may be associated differently.
          assert_values(sums, flat(y:cumsum({ axis = axis })), 1e-13, layout)
          assert_values(products, flat(y:cumprod({ axis = axis })), nil, layout)
        end
      end
    end
  end)

  it("do not stall where float32 runs out of digits", function()
    local x = ty.ones({ 1001, 2 }, "float32")
    x[1] = 2 ^ 24
    assert.same({ 2 ^ 24 + 1000, 2 ^ 24 + 1000 }, x:cumsum({ axis = 1 })[-1]:totable())
    assert.equal(2 ^ 25 + 2000, x:cumsum()[-1])
  end)

  it("never step back over values that are not negative", function()
    local steps = (random({ 20000 }, "float64") * -60):exp():cumsum():diff()
    assert.is_true(steps:ge(0):all():item())
  end)

  it("give the same bits on any number of threads", function()
    local x = random({ 300, 500 }, "float64")
    for axis = 1, 2 do
      local function scan()
        return x:cumsum({ axis = axis })
      end
      assert_values(on_threads(1, scan), on_threads(3, scan))
    end
  end)
end)

describe("quantiles", function()
  it("interpolate between the sorted values of each row", function()
    local shares = { 0.999, 0, 0.25, 0.5, 1 }
    for _, shape in ipairs({ { 300, 10 }, { 7, 1000 }, { 1, 20000 } }) do
      local x, expected = random(shape, "float64"), {}
      for r, row in ipairs(x:totable()) do
        table.sort(row)
        for i, q in ipairs(shares) do
          local low, part = math.modf(q * (#row - 1) + 1)
          expected[(i - 1) * shape[1] + r] = row[low] + ((row[low + 1] or 0) - row[low]) * part
        end
      end
      assert_values(expected, flat(x:quantile(shares, { axis = 2 })), 1e-10)
    end
  end)

  it("are right beside infinities and the largest numbers", function()
    assert.same(
      { -inf, -inf, 1, inf, inf },
      ty.quantile({ -inf, 1, inf }, { 0, 0.1, 0.5, 0.9, 1 }):totable()
    )
    assert.equal(0, ty.median({ -1.7e308, 1.7e308 }):item())
    assert.equal(1.5 * 2 ^ 1023, ty.median({ 1.25 * 2 ^ 1023, 1.75 * 2 ^ 1023 }):item())
  end)

  it("keep all 64 bits where the method picks an element", function()
    local x = ty.full({ 3 }, 2 ^ 60, "int64") + ty.tensor({ 2, 0, 1 }, "int64")
    assert.equal(1, (x:quantile(0.5, { method = "lower" }) - 2 ^ 60):item())
  end)

  it("spread or skip NaN row by row", function()
    local x = ty.arange(1200):astype("float32"):reshape({ 3, 400 }):copy()
    x[{ 2, 400 }], x[3] = nan, nan
    assert_values({ 199.5, nan, nan }, flat(x:median({ axis = 2 })))
    assert_values({ 199.5, 599, nan }, flat(x:nanmedian({ axis = 2 })))
  end)

  it("refuse a share outside its range", function()
    assert_fails("quantile: q must be between 0 and 1, got 50", ty.quantile, { 1 }, 50)
    assert_fails(
      "percentile: q must be between 0 and 100, got nan",
      ty.percentile,
      { 1 },
      { 1, nan }
    )
    assert_fails("quantile: method must be one of", ty.quantile, { 1 }, 1, { method = "cubic" })
  end)
end)

describe("groups", function()
  it("match a plain loop, with the same bits on any number of threads", function()
    local x = random({ 100003 }, "float64")
    local groups = (random({ 100003 }, "float64") * 50 + 1):astype("int16")
    local sums, least, counts, values = {}, {}, { 0 }, flat(x)
    for i, g in ipairs(flat(groups)) do
      sums[g], least[g] = (sums[g] or 0) + values[i], math.min(least[g] or inf, values[i])
      counts[g + 1] = (counts[g + 1] or 0) + 1
    end
    local function sum()
      return x:group_sum(groups)
    end
    assert_values(sums, on_threads(1, sum), 1e-13)
    assert_values(on_threads(1, sum), on_threads(3, sum))
    assert_values(least, flat(x:group_min(groups)))
    assert_values(counts, flat(groups:bincount()))
  end)

  it("give an empty group the reduction's identity", function()
    local x, groups, opts = ty.tensor({ 4, 6 }, "int8"), { 2, 2 }, { count = 3 }
    assert.same({ 0, 10, 0 }, x:group_sum(groups, opts):totable())
    assert_values({ nan, 5, nan }, x:group_mean(groups, opts):totable())
    assert.same({ 127, 4, 127 }, x:group_min(groups, opts):totable())
    assert.same({ -inf, 6, -inf }, x:astype("float16"):group_max(groups, opts):totable())
  end)

  it("refuse a group that does not exist", function()
    assert_fails(
      "group_sum: 0 is outside the 2 groups that start at 1",
      ty.group_sum,
      { 1, 1 },
      { 2, 0 }
    )
    assert_fails(
      "group_max: 3 is outside the 2 groups",
      ty.group_max,
      { { 1, 1 } },
      { 3 },
      { count = 2 }
    )
    assert_fails("group_min: groups must be whole numbers, got 1.5", ty.group_min, { 1 }, { 1.5 })
    assert_fails("group_mean: groups [1] do not match", ty.group_mean, { 1, 2 }, { 1 })
    assert_fails("bincount: -1 is outside", ty.bincount, { 3, -1 })
    assert_fails("bincount: weights are [1], but", ty.bincount, { 3, 1 }, { weights = { 1 } })
  end)
end)

describe("the softmax family", function()
  it("matches a plain loop on short and long rows, on any number of threads", function()
    for _, shape in ipairs({
      { 300, 1 },
      { 200, 7 },
      { 9, 16 },
      { 5, 1000 },
      { 13, 2100 },
      { 1, 30001 },
    }) do
      -- The tolerances allow for rounding in the shifted exponents.
      for dtype, tolerance in pairs({ float32 = 5e-6, float64 = 1e-13 }) do
        local x, totals, shares, logs = (random(shape, dtype) * 30):eval(), {}, {}, {}
        for r, row in ipairs(x:totable()) do
          local sum = 0
          for _, value in ipairs(row) do
            sum = sum + math.exp(value)
          end
          totals[r] = math.log(sum)
          for _, value in ipairs(row) do
            shares[#shares + 1], logs[#logs + 1] = math.exp(value) / sum, value - totals[r] - 1
          end
        end
        local function softmax()
          return x:softmax()
        end
        assert_values(shares, on_threads(1, softmax), tolerance, dtype)
        assert_values(on_threads(1, softmax), on_threads(4, softmax))
        assert_values(logs, flat(x:log_softmax() - 1), tolerance, dtype)
        assert_values(totals, flat(x:transpose():logsumexp({ axis = 1 })), tolerance, dtype)
      end
    end
  end)

  it("joins the blocks of a long row through infinities and NaN", function()
    local x = ty.full({ 4, 3000 }, -inf, "float32")
    x[{ 1, 2000 }], x[{ 2, 5 }], x[{ 2, 2999 }], x[{ 3, 1500 }] = 7, 1, inf, nan
    assert_values({ 7, inf, nan, -inf }, flat(x:logsumexp({ axis = 2 })))
    assert_values({ 1, nan, nan, nan }, flat(x:softmax():sum({ axis = 2 })))
  end)

  it("neither overflows nor underflows", function()
    local x = ty.tensor({ 1000, 1000, -1000, -inf }, "float32")
    assert.same({ 0.5, 0.5, 0, 0 }, x:softmax():totable())
    local half = math.log(0.5)
    assert_values({ half, half, half - 2000, -inf }, flat(x:log_softmax()), 1e-6)
    assert.near(1000 - half, x:logsumexp():item(), 1e-4)
  end)

  it("sums infinities as the limit would", function()
    local x =
      ty.tensor({ { -inf, -inf }, { inf, 1e300 }, { inf, -inf }, { nan, inf }, { 2, -inf } })
    assert_values({ -inf, inf, inf, nan, 2 }, flat(x:logsumexp({ axis = 2 })))
  end)
end)

describe("moments", function()
  it("stay accurate far from zero", function()
    local x = ty.tensor({ 2 ^ 24 - 1, 2 ^ 24 - 2, nan }, "float32")
    assert.equal(0.25, x:nanvar():item())
    assert.same(
      { { 1, -1 }, { -1, 1 } },
      ty.cov({ 1e15, 1e15 + 1, 1e15 + 2 }, { 3, 2, 1 }):totable()
    )
    assert.equal(
      100,
      ty.average(ty.full({ 3 }, 100, "int8"), { weights = ty.full({ 3 }, 100, "int8") }):item()
    )
  end)

  it("name what does not fit", function()
    assert_fails(
      "average: weights [2] fit neither",
      ty.average,
      { 1, 2, 3 },
      { weights = { 1, 2 } }
    )
    assert_fails("cov: x has 2 observations, but y has 3", ty.cov, { 1, 2 }, { 1, 2, 3 })
    assert_fails("cov: aweights must be at least 0", ty.cov, { 1, 2 }, { aweights = { 1, -1 } })
    assert_fails("nanargmax: a slice holds only NaN", ty.nanargmax, { nan })
  end)

  it("never take a NaN for an infinite extreme", function()
    assert.equal(2, ty.nanargmin({ nan, inf }):item())
  end)
end)

describe("searches", function()
  it("compare exactly across dtypes", function()
    local odd = ty.tensor({ 2 ^ 53 }, "int64") + 1
    assert.same({ false }, odd:isin(ty.tensor({ 2 ^ 53 })):totable())
    assert.same({ 2 }, ty.searchsorted({ 2 ^ 53 }, odd):totable())
  end)

  it("refuse values that are out of order", function()
    assert_fails("searchsorted: sorted element 2 of 2 (1) is less", ty.searchsorted, { 2, 1 }, 0)
    assert_fails("interp: sorted element 2 of 2 (1) is less", ty.interp, 0, { 2, 1 }, { 0, 0 })
    assert_fails(
      "interp: expected one or more points, got 1 xs and 2 ys",
      ty.interp,
      0,
      { 1 },
      { 0, 0 }
    )
  end)
end)
