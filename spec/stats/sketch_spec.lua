local stats = require("spec.stats.support")
local support = require("spec.support")
local ty = require("tycho")

local function assert_quantiles(sketch, x, relative_error, context)
  local sorted, expected, found = x[x:isnan():logical_not()]:sort():totable(), {}, {}
  assert.equal(#sorted, sketch:count())
  for i = 0, 200 do
    expected[i + 1] = sorted[math.floor(i / 200 * (#sorted - 1)) + 1]
    found[i + 1] = sketch:quantile(i / 200)
  end
  support.assert_values(expected, found, relative_error, context)
end

describe("QuantileSketch", function()
  it("is within its error, and the same for any order, batching and merge tree", function()
    for seed = 1, 18 do
      local batches, relative_error = stats.batches(seed), ({ 0.01, 0.6, 0.125 })[seed % 3 + 1]
      local sketches = stats.every_way(function()
        return ty.QuantileSketch({ relative_error = relative_error })
      end, batches, seed)
      local x = stats.whole(batches)
      assert_quantiles(sketches[4], x, relative_error, "seed " .. seed)
      stats.assert_exact(sketches, x, "seed " .. seed)
    end
  end)

  it("holds at the limits of float64", function()
    for case, lists in ipairs(stats.EXTREMES) do
      local batches = {}
      for i, list in ipairs(lists) do
        batches[i] = ty.tensor(list):tile({ 3 })
      end
      local sketches = stats.every_way(function()
        return ty.QuantileSketch({ relative_error = 0.2 })
      end, batches, case)
      assert_quantiles(sketches[5], stats.whole(batches), 0.2, "case " .. case)
      stats.assert_exact(sketches, stats.whole(batches), "case " .. case)
    end
  end)

  it("counts values on and beside each edge, in every dtype", function()
    local _, edges = ty.QuantileSketch():update({ 0.01, 100 }):histogram()
    edges = edges[edges:abs():gt(0.01)]
    for _, dtype in ipairs(support.DTYPES) do
      local x = edges:astype(dtype)
      if dtype:find("float") then
        local odd = ty.tensor({ 0, -0.0, 0 / 0, -(0 / 0), math.huge, -math.huge }, dtype)
        x = ty.concatenate({ x, x:nextafter(math.huge), x:nextafter(-math.huge), odd })
      end
      local sketch = ty.QuantileSketch():update(x)
      stats.assert_exact({ sketch }, x:astype("float64"), dtype)
      assert_quantiles(sketch, x:astype("float64"), 0.01, dtype)
    end
  end)

  it("gives the extremes and zero exactly, and NaN without values", function()
    local sketch = ty.QuantileSketch():update({ -3.3, 0, 7.7, 0 / 0 })
    assert.same({ -3.3, 0, 7.7 }, sketch:quantile({ 0, 0.5, 1 }))
    assert.same({ under = 0, over = 0, nan = 1 }, sketch:outside())
    assert.equal("nan", tostring(sketch:reset():quantile(0.5)))
  end)

  it("gives boundaries of equal frequency", function()
    local x = ty.random.new(1):normal({ 50000 }):exp()
    local ids = ty.bucketize(x, ty.QuantileSketch():update(x):boundaries(10))
    local counts = ids:bincount():totable()
    assert.equal(10, #counts)
    for _, count in ipairs(counts) do
      assert.near(5000, count, 320) -- two boundaries, each off by 0.8% where the density is 0.4
    end
  end)

  it("refuses bad arguments", function()
    local sketch = ty.QuantileSketch()
    support.assert_fails("q must be from 0 to 1, got 50", sketch.quantile, sketch, 50)
    support.assert_fails("has seen no values", sketch.boundaries, sketch, 4)
    support.assert_fails("relative_error must be", ty.QuantileSketch, { relative_error = 0 })
  end)
end)
