local stats = require("spec.stats.support")
local support = require("spec.support")
local ty = require("tycho")

describe("AccumulateHistogram", function()
  it("gives this call's counts and the running ones", function()
    local histogram = ty.AccumulateHistogram({ upper_bound = 4, num_buckets = 2 })
    local _, first = histogram:update({ -1, 0, 1.9, 2, 4, 0 / 0 })
    local counts, running = histogram:update({ 3, math.huge })
    assert.same({ { 0, 0, 1, 1 }, { 1, 2, 2, 2 } }, { counts:totable(), running:totable() })
    running[1] = 99
    assert.same({ 1, 2, 1, 1 }, first:totable())
    assert.same({ { 1, 2, 2, 2 }, 1 }, { histogram:counts():totable(), histogram.nan })
    assert.same({ 1, 1, 1 }, ty.AccumulateHistogram():update({ -1, 0, 1 }):totable())
  end)

  it("puts the float32 just below the upper bound in the last bucket", function()
    for _, buckets in ipairs({ 1, 2, 3, 10, 255, 1000, 100003 }) do
      local histogram = ty.AccumulateHistogram({ lower_bound = -1, num_buckets = buckets })
      assert.equal(1, histogram:update(ty.tensor({ 1 - 2 ^ -24 }, "float32"))[buckets + 1])
    end
  end)

  it("equals one pass for any order, batching and merge tree", function()
    for seed = 1, 10 do
      local batches = stats.batches(seed)
      local histograms = stats.every_way(function()
        return ty.AccumulateHistogram({ lower_bound = -50, upper_bound = 70, num_buckets = 300 })
      end, batches, seed)
      stats.assert_exact(histograms, stats.whole(batches), "seed " .. seed)
    end
  end)

  it("refuses bounds that are not in order", function()
    support.assert_fails("in order, got 2 and 1", ty.AccumulateHistogram, { lower_bound = 2 })
  end)
end)

describe("Histogram", function()
  local AXES = {
    { bins = 5, range = { -2, 3 }, name = "x" },
    { kind = "logarithmic", bins = 4, range = { 1e-8, 1e8 } },
    { kind = "integer", range = { -1, 1 }, name = "z" },
  }
  local FLOW = { flow = true }

  local function assert_alike(expected, found)
    for _, method in ipairs({ "counts", "variances", "means", "stds" }) do
      local a, b = expected[method](expected, FLOW), found[method](found, FLOW)
      -- Means near 1e6 are rounded to 1e-10.
      local close = ty.isclose(a, b, { rtol = 0, atol = 1e-8, equal_nan = true })
      assert.is_true(close:all():item(), method)
    end
  end

  it("has regular, logarithmic, integer and variable axes", function()
    local histogram = ty.Histogram(AXES)
    assert.same({ -2, -1, 0, 1, 2, 3 }, histogram:edges("x"):totable())
    assert.same({ 1e-8, 1e-4, 1, 1e4, 1e8 }, histogram:edges(2):totable())
    assert.same({ -1, 0, 1, 2 }, histogram:edges(-1):totable())
    assert.same({ 5, 4, 3 }, histogram:counts().shape)
    histogram = ty.Histogram({ edges = { 0, 1, 10 } }):update({ -1, 0, 1, 9, 10, 0 / 0 })
    assert.same({ 1, 1, 2, 1, 1 }, histogram:counts(FLOW):totable())
  end)

  it("equals one pass for any order, batching and merge tree", function()
    local function make()
      return ty.Histogram(AXES)
    end
    for seed = 1, 10 do
      local batches = stats.batches(seed)
      local histograms = stats.every_way(make, batches, seed, function(histogram, x)
        histogram:update(unpack(x:unstack({ axis = 2 })))
      end)
      local expected = ty.zeros({ 8, 7, 6 }, "int64")
      for _, point in ipairs(stats.whole(batches):totable()) do
        for axis = 1, 3 do
          point[axis] = stats.slot(point[axis], histograms[1]:edges(axis):totable())
        end
        expected[point] = expected[point] + 1
      end
      for _, histogram in ipairs(histograms) do
        support.assert_values(support.flat(expected), support.flat(histogram:counts(FLOW)))
      end
    end
  end)

  it("sums weights and their squares, with integers exactly", function()
    local histogram = ty.Histogram({ { bins = 2, range = { 0, 2 } } }):update({ 0, 1 })
    histogram:update({ 0, 0 }, { weights = ty.tensor({ 2LL ^ 60, 2 }, "int64") })
    assert.is_true(histogram:counts()[1] == 2LL ^ 60 + 3)
    histogram:reset():update({ 0, 1 }):update({ 1, 1 }, { weights = { 0.5, -3 } }):update({ 0 })
    assert.same({ 2, -1.5 }, histogram:counts():totable())
    assert.same({ 2, 10.25 }, histogram:variances():totable())
  end)

  it("keeps weighted means and spreads, beside a large mean too", function()
    local profile = ty.Histogram({ { bins = 3, range = { 0, 3 } } }, { profile = true })
    profile:update({ 0, 0, 1 }, { values = ty.tensor({ 1, 5, 7 }) + 1e9, weights = { 3, 1, 2 } })
    profile:update({ 0 }, { values = 1e9 + 7 })
    support.assert_values({ 1e9 + 3, 1e9 + 7, 0 / 0 }, profile:means():totable())
    support.assert_values({ math.sqrt(32 / 5), 0, 0 / 0 }, profile:stds():totable(), 1e-14)
  end)

  it("agrees with a plain loop on many points, whatever the threads and the first point", function()
    local random, n = ty.random.new(2), 150000
    local x, values, weights = random:uniform({ n }), random:normal({ n }), random:uniform({ n })
    x[1], values[1], weights[1] = 0, 1e12, 1e-24
    local chosen, found = x:lt(0.5), {}
    local total, mean, spread = 0, 0, 0
    local w, v = weights[chosen]:totable(), values[chosen]:totable()
    for i = 1, #w do
      total, mean = total + w[i], mean + w[i] * v[i]
    end
    for i = 1, #w do
      spread = spread + w[i] * (v[i] - mean / total) ^ 2
    end
    for threads = 1, 2 do
      local profile = ty.Histogram({ bins = 2, range = { 0, 1 } }, { profile = true })
      support.with_setting("TY_THREADS", threads, function()
        profile:update(x, { weights = weights, values = values })
      end)
      found[threads] = { profile:counts()[1], profile:means()[1], profile:stds()[1] }
    end
    support.assert_values({ total, mean / total, math.sqrt(spread / total) }, found[1], 1e-10)
    assert.same(found[1], found[2])
  end)

  it("rebins to edges that are written as decimals", function()
    local tenths = ty.Histogram({ bins = 10, range = { 0, 1 } }):update({ 0.25, 0.35, 0.65, 0.75 })
    local coarse = tenths:rebin(1, { 0, 0.3, 0.7, 1 })
    assert.same({ 1, 2, 1 }, coarse:counts():totable())
    assert.equal(tenths:edges()[4], coarse:edges()[2])
  end)

  it("projects and rebins to what filling directly gives", function()
    local random = ty.random.new(1)
    local x, y, z = unpack((random:normal({ 3, 2000 }) * 2):unstack())
    x[1], y[2] = 0 / 0, 0 / 0
    local opts = { weights = random:uniform({ 2000 }), values = random:normal({ 2000 }) + 1e6 }
    local function filled(axes, ...)
      return ty.Histogram(axes, { profile = true }):update(...)
    end
    local full = filled(AXES, x, y, z, opts)
    assert_alike(filled({ AXES[3], AXES[1] }, z, x, opts), full:project("z", 1))
    assert_alike(filled({ { edges = { -2, 0, 2, 3 } } }, x, opts), full:rebin("x", 2):project(1))
    assert_alike(filled({ { edges = { -1, 2 } } }, x, opts), full:project(1):rebin(1, { -1, 2 }))
    assert_alike(full:copy():merge(full), filled(AXES, x, y, z, opts):update(x, y, z, opts))
    stats.assert_exact({ ty.Histogram(AXES):update(x, y, z):project(2) }, y, "projection")
  end)

  it("refuses what does not fit, and stays as it was", function()
    local histogram = ty.Histogram({ AXES[1], AXES[3] }):update({ 0 }, { 0 })
    local function refuses(text, method, ...)
      support.assert_fails(text, histogram[method], histogram, ...)
    end
    refuses("coordinates for 2 axes, got 1", "update", { 1 })
    refuses("axis 2 are [1], but those for axis 1 are [2]", "update", { 1, 2 }, { 1 })
    refuses("weights are [2], the data is []", "update", 1, 1, { weights = { 1, 2 } })
    refuses("profile = true", "update", { 1 }, { 1 }, { values = 1 })
    refuses("0.5 is not one of the edges", "rebin", 1, { 0, 0.5 })
    refuses("no axis is named 'y'", "project", "y")
    refuses("axis 1 is repeated", "project", 1, 1)
    refuses("axis 2 has other edges", "merge", histogram:rebin(2, 2))
    assert.equal(1, histogram:counts(FLOW):sum():item())
    support.assert_fails(
      "axis 1: edges must be finite and incr",
      ty.Histogram,
      { edges = { 1, 1 } }
    )
    local wide = { bins = 2000, range = { 0, 1 } }
    support.assert_fails("the limit is", ty.Histogram, { wide, wide, wide })
  end)
end)
