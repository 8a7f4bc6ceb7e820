local stats = require("spec.stats.support")
local support = require("spec.support")
local ty = require("tycho")

local function results(moments)
  local list = {}
  for i, name in ipairs({ "count", "min", "max", "mean", "variance", "skewness", "kurtosis" }) do
    list[i] = moments[name](moments)
  end
  return list
end

local function reference(x)
  x = x:astype("float64")
  local values, sum, powers = x[x:isfinite()]:totable(), 0, { 0, 0, 0, 0 }
  local n = #values
  for _, value in ipairs(values) do
    sum = sum + value
  end
  for _, value in ipairs(values) do
    for power = 2, 4 do
      powers[power] = powers[power] + (value - sum / n) ^ power / n
    end
  end
  local skewness, kurtosis = powers[3] / powers[2] ^ 1.5, powers[4] / powers[2] ^ 2 - 3
  return { n, ty.min(values):item(), ty.max(values):item(), sum / n, powers[2], skewness, kurtosis }
end

describe("Moments", function()
  it("gives known values", function()
    local moments = ty.Moments():update({ 1, 2 }):update({ 6, 0 / 0, math.huge })
    support.assert_values({ 3, 1, 6, 3, 14 / 3, 6 / (14 / 3) ^ 1.5, -1.5 }, results(moments), 1e-15)
    assert.near(7, moments:variance({ ddof = 1 }), 1e-14)
    assert.same({ under = 0, over = 1, nan = 1 }, moments:outside())
    local nan = 0 / 0
    support.assert_values({ 0, nan, nan, nan, nan, nan, nan }, results(moments:reset()))
    moments:update(ty.full({ 5000 }, 0.1)):update({ 0.1 })
    support.assert_values({ 5001, 0.1, 0.1, 0.1, 0, nan, nan }, results(moments))
  end)

  it("agrees with two plain passes for any order, batching and merge tree", function()
    for seed = 1, 20 do
      local batches = stats.batches(seed)
      local expected = reference(stats.whole(batches))
      for _, moments in ipairs(stats.every_way(ty.Moments, batches, seed)) do
        support.assert_values(expected, results(moments), 1e-9, "seed " .. seed)
      end
    end
  end)

  it("keeps a small spread beside a large mean", function()
    local noise, batches = (ty.random.new(1):normal({ 3000 }):exp() * 8):round() / 8, {}
    for i = 1, 60 do
      batches[i] = noise[{ { 50 * i - 49, 50 * i } }] + 1e14 -- exact
    end
    local expected = reference(noise)
    for _, moments in ipairs(stats.every_way(ty.Moments, batches, 1)) do
      support.assert_values({ unpack(expected, 5) }, { unpack(results(moments), 5) }, 1e-12)
      assert.equal(1e14 + expected[4], moments:mean())
    end
  end)

  it("neither overflows nor underflows", function()
    local x = ty.tensor({ -1.5, -1, 0.25, 1.75, 1.5 })
    local expected = reference(x)
    for _, scale in ipairs({ 2 ^ 1023, 2 ^ 300, 2 ^ -300, 2 ^ -1015, 2 ^ -1072 }) do
      for _, moments in ipairs(stats.every_way(ty.Moments, (x * scale):array_split(4), 2)) do
        support.assert_values(
          { expected[4] * scale, expected[5] ^ 0.5 * scale, expected[6], expected[7] },
          { moments:mean(), moments:std(), moments:skewness(), moments:kurtosis() },
          1e-13
        )
      end
    end
  end)

  it("works at every length", function()
    for _, n in ipairs({ unpack(support.LENGTHS, 4) }) do
      local x = ty.random.new(n):normal({ n }):exp():astype("float32")
      support.assert_values(reference(x), results(ty.Moments():update(x)), 1e-10, "length " .. n)
    end
  end)

  it("follows each channel, in any layout", function()
    local x = ty.random.new(3):normal({ 70, 19, 30 }):exp()
    for name, layout in pairs(support.layouts(x)) do
      local found = ty.stack(results(ty.Moments({ channel_axis = -2 }):update(layout)))
      for channel = 1, 19, 6 do
        local at = { {}, channel }
        support.assert_values(reference(x[at]), found[at]:totable(), 1e-10, name)
      end
    end
  end)

  it("has the same bits on any number of threads", function()
    local x, found = ty.random.new(4):normal({ 300001 }), {}
    for threads = 1, 3 do
      found[threads] = support.with_setting("TY_THREADS", threads, function()
        return results(ty.Moments():update(x))
      end)
      assert.same(found[1], found[threads])
    end
  end)
end)
