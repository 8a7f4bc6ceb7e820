local c = require("tycho.c")
local native = require("tycho.native")
local reference = require("spec.binning.reference")
local support = require("spec.support")
local tally = require("tycho.binning.tally")
local ty = require("tycho")

local function results(values, opts, dtype)
  local counts, edges, outside = ty.histogram(ty.tensor(values, dtype), opts)
  return counts:totable(), edges:totable(), outside
end

local function check(x, opts, context)
  local counts, edges, outside = ty.histogram(x, opts)
  local weights = opts.weights and support.flat(opts.weights)
  local expected, expected_outside = reference.histogram(support.flat(x), edges:totable(), weights)
  support.assert_values(expected, counts:totable(), nil, context)
  assert.same(expected_outside, outside, context)
  return outside
end

local function random(shape, dtype)
  return support.generate(shape, dtype, function()
    return math.random() * 12 - 1
  end)
end

describe("histogram", function()
  before_each(function()
    math.randomseed(11)
  end)

  it("rounds its edges as NumPy does, also once their loop is compiled", function()
    for _ = 1, 200 do
      local _, edges = ty.histogram({ -10, 10 }, { bins = 7 })
      assert.equal(-1.4285714285714288, edges[4])
    end
  end)

  it("puts 0..99 in a bin each", function()
    local counts, edges = ty.histogram(ty.arange(100), { bins = 100, range = { 0, 100 } })
    assert.same(ty.ones({ 100 }):totable(), counts:totable())
    assert.same({ "int64", "float64" }, { counts.dtype, edges.dtype })
  end)

  it("counts 2^28 float32 values", function()
    local x = ty.tensor({ 0, 1, 2, 3 }, "float32"):broadcast_to({ 2 ^ 26, 4 })
    assert.same({ 2 ^ 26, 2 ^ 26, 2 ^ 27 }, ty.histogram(x, { bins = 3 }):totable())
  end)

  it("puts NaN in no bin, and infinities outside an automatic range", function()
    local counts, _, outside = results({ 0 / 0, 0.75 }, { bins = 2, range = { 0, 1 } })
    assert.same({ { 0, 1 }, { under = 0, over = 0, nan = 1 } }, { counts, outside })
    assert.same(
      { { 1, 1 }, { 1, 2, 3 }, { under = 1, over = 2, nan = 0 } },
      { results({ 1 / 0, 1, -1 / 0, 3, 1 / 0 }, { bins = 2 }) }
    )
  end)

  it("chooses ranges as NumPy does", function()
    local counts, edges = results({}, { bins = 3 })
    assert.same({ { 0, 0, 0 }, { 0, 1 / 3, 2 / 3, 1 } }, { counts, edges })
    counts, edges = results({ 4, 4 }, { bins = 2 })
    assert.same({ { 0, 2 }, { 3.5, 4, 4.5 } }, { counts, edges })
    counts, edges = results({ 0, 1 })
    assert.same({ 10, 0.30000000000000004 }, { #counts, edges[4] })
    counts, edges = results({ -1e308, 1e308 }, { bins = 2 })
    assert.same({ { 1, 1 }, { -1e308, 0, 1e308 } }, { counts, edges })
  end)

  it("gives each call edges of its own", function()
    local opts = { bins = 2, range = { 0, 4 } }
    ty.scope(function()
      select(2, ty.histogram({ 1 }, opts)):assign(9)
    end)
    local counts, edges = results({ 1, 3, 3 }, opts)
    assert.same({ { 1, 2 }, { 0, 2, 4 } }, { counts, edges })
  end)

  it("keeps 64-bit extremes inside an automatic range", function()
    local none = { under = 0, over = 0, nan = 0 }
    assert.same(
      none,
      check(ty.tensor({ 2LL ^ 53 + 3, 2LL ^ 60 + 1 }, "int64"), { bins = 40 })
    )
    assert.same(none, check(ty.tensor({ -2ULL, -1ULL }, "uint64"), { bins = 2 }))
  end)

  reference.each_spacing(function(name, spacing)
    it("matches a plain loop in every dtype, for " .. name .. " edges", function()
      for _, count in ipairs({ 2, 16, 257, 3500 }) do
        local edges = spacing(count)
        for _, dtype in ipairs(support.DTYPES) do
          local x = reference.awkward(count == 257 and 1800 or 300, dtype, edges)
          check(x, { bins = edges }, dtype .. " " .. count)
        end
      end
    end)
  end)

  it("finds the range wherever the extremes are", function()
    for _, dtype in ipairs(support.DTYPES) do
      for _, n in ipairs({ unpack(support.LENGTHS, 3) }) do
        local x, place = ty.ones({ n }, dtype), math.random(n - 1)
        x[place], x[n] = 0, dtype == "bool" and 1 or 9
        local edges = select(2, ty.histogram(x, { bins = 1 })):totable()
        assert.same({ 0, dtype == "bool" and 1 or 9 }, edges, dtype .. " " .. n)
      end
    end
  end)

  it("matches the loop in every layout, with and without weights", function()
    local x, weights = random({ 150, 140 }, "float32"), random({ 150, 140 }, "int8")
    for name, arranged in pairs(support.layouts(x)) do
      check(arranged, { bins = 50 }, name)
      check(arranged, { bins = 4000, range = { 0, 10 }, weights = weights }, name)
    end
    check(ty.arange(40000), { bins = 7, weights = random({ 40000 }, "int8") / 4 }, "sorted")
  end)

  it("sums each bin's weights on its own, in 64 bits", function()
    local x = { 0, 1, 1 }
    local floats = ty.tensor({ 2 ^ 100, 2 ^ 24, 1 }, "float32")
    assert.same({ 2 ^ 100, 2 ^ 24 + 1 }, (results(x, { bins = 2, weights = floats })))
    local integers = ty.tensor({ 1, 2 ^ 60, 1 }, "int64")
    assert.is_true(results(x, { bins = 2, weights = integers })[2] == 2LL ^ 60 + 1)
    assert.same({ 0.5, 1 }, (results(x, { bins = 2, weights = 0.5 })))
  end)

  it("gives the same bits on any number of threads", function()
    local x = (ty.arange(300001) * 0.618) % 1
    local function sums()
      return ty.histogram(x, { bins = 20, weights = x * x }):totable()
    end
    local alone = support.with_setting("TY_THREADS", 1, sums)
    assert.same(alone, support.with_setting("TY_THREADS", 3, sums))
  end)

  it("gives a density that integrates to 1 over the range", function()
    local density = results({ 0, 1, 2, 2, 9 }, { bins = { 0, 1, 3 }, density = true })
    assert.same({ 0.25, 0.375 }, density)
  end)

  it("gives each slice the histogram that it has alone", function()
    for _, shape in ipairs({ { 5, 3, 4 }, { 40, 3, 700 } }) do
      local x, weights = random(shape, "float32"), random(shape, "int8")
      for _, weighted in ipairs({ false, true }) do
        local opts = { bins = 20, range = { 0, 10 }, axis = { 1, -1 } }
        opts.weights = weighted and weights or nil
        local counts, edges, outside = ty.histogram(x, opts)
        assert.same({ 3, 20 }, counts.shape)
        for channel = 1, 3 do
          local slice = { {}, channel }
          local expected, rest = reference.histogram(
            support.flat(x[slice]),
            edges:totable(),
            weighted and support.flat(weights[slice])
          )
          assert.same(expected, counts[channel]:totable())
          assert.same({ rest.under, rest.over }, { outside.under[channel], outside.over[channel] })
        end
      end
    end
  end)

  it("orders slices by the kept axes, whatever the layout", function()
    local x = ty.tensor({ { { 0, 0 }, { 0, 1 } }, { { 1, 1 }, { 0, 0 } } })
    for _, arranged in pairs(support.layouts(x)) do
      local counts = ty.histogram(arranged, { bins = 2, axis = 3 })
      assert.same({ { { 2, 0 }, { 1, 1 } }, { { 0, 2 }, { 2, 0 } } }, counts:totable())
    end
    assert.same({ 0, 2 }, ty.histogram(ty.zeros({ 0, 4 }), { bins = 2, axis = 2 }).shape)
    assert.same({ { 0, 0 } }, ty.histogram(ty.zeros({ 1, 0 }), { bins = 2, axis = 2 }):totable())
  end)

  it("does not store an expression", function()
    local x = ty.eval(ty.arange(2 ^ 18) + 1)
    support.with_setting("TY_DEFER", 1, function()
      require("tycho.handles").collect()
      local logs, before = x:abs():log(), c.get(c.enums.TY_LIVE_BYTES)
      assert.equal(2 ^ 18, ty.histogram(logs):sum():item())
      assert.is_true(c.get(c.enums.TY_LIVE_BYTES) - before < 2 ^ 18)
      assert.equal(2 ^ 18, logs.size)
    end)
  end)

  it("refuses bad options by name", function()
    local function refuses(text, opts)
      support.assert_fails("histogram: " .. text, ty.histogram, ty.zeros({ 3 }), opts)
    end
    refuses("bins must be at least 1, got 0", { bins = 0 })
    refuses("bins must be at most 268435456", { bins = 1e12 })
    refuses("expected a list of 2 or more edges", { bins = { 1 } })
    refuses("edge 2 of 2 (0) is less than", { bins = { 1, 0 } })
    refuses("float64 cannot hold 9007199254740993LL", { bins = { 0, 9007199254740993LL } })
    refuses("range must be finite and in order", { range = { 1, 0 } })
    refuses("range must be finite and in order", { range = { 0, 1 / 0 } })
    refuses("range must be { low, high }", { range = 3 })
    refuses("weights are [2], the data is [3]", { weights = { 1, 2 } })
    refuses("axis 2 is out of range", { axis = 2 })
  end)
end)

describe("tally", function()
  it("adds to a table without changing what was computed from it", function()
    local edges, tallies = ty.arange(400), tally.new_table(399)
    native.tally(tallies, ty.tensor({ -1, 0, 399 }), nil, edges, 0, tally.ALL_AXES)
    local earlier = tallies + 0
    native.tally(tallies, ty.tensor({ 0, 0 / 0 }), nil, edges, 0, tally.ALL_AXES)
    local counts, outside = tally.split(tallies)
    assert.same({ 1, 2, { under = 1, over = 1, nan = 1 } }, { earlier[2], counts[1], outside })
  end)

  it("refuses a table that does not fit, or is its own input", function()
    local edges, tallies = ty.tensor({ 0, 1 }), tally.new_table(1)
    local function refuses(text, ...)
      support.assert_fails(text, native.tally, ...)
    end
    refuses("must be a row-major int64 [4]", tally.new_table(2), edges, nil, edges, 0, 1)
    refuses("must be a row-major float64 [4]", tallies, edges, edges, edges, 0, 1)
    refuses("overlaps its input", tallies, tallies, nil, edges, 0, 1)
  end)
end)
