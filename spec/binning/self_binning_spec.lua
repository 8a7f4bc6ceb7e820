local reference = require("spec.binning.reference")
local support = require("spec.support")
local ty = require("tycho")

local function run(values, bins, dtype, opts)
  opts = opts or {}
  opts.num_bins = bins
  local edges, counts, outside = ty.self_binning_histogram(ty.tensor(values, dtype), opts)
  return counts:totable(), edges:totable(), outside
end

local function logarithmic(start)
  return { bin_spacing = "logarithmic", logspace_start = start }
end

describe("self_binning_histogram", function()
  local sample = { -2, -2, 0, 0, 0, 1, 2, 3, 4, 6, 9 }

  it("spaces linear edges up to just above the maximum", function()
    local counts, edges = run(sample, 5)
    assert.same({ 5, 2, 2, 1, 1, 0 }, counts)
    support.assert_values({ -2, 0.20022, 2.40044, 4.60066, 6.80088, 9.0011 }, edges, 1e-14)
    assert.same({ 2, 1, 0 }, (run({ 3000, 3000.5, 3001 }, 2, "float32")))
  end)

  it("puts finite values below logarithmic edges in the first bin", function()
    assert.same({ 5, 0, 0, 0, 6, 0 }, (run(sample, 5, "float32", logarithmic())))
    local counts, edges, outside = run({ -1 / 0, -5, 0, 50, 100 }, 2, "float64", logarithmic(1))
    assert.same({ { 2, 2, 0 }, 1 }, { counts, outside.under })
    support.assert_values({ 1, math.sqrt(100.0099), 100.0099 }, edges, 1e-14)
    counts, edges = run({ -5, 0 }, 2, "float64", logarithmic(1))
    assert.same({ { 2, 0, 0 }, { 1, 1, 1 } }, { counts, edges })
  end)

  it("gives equal edges for constant and empty data", function()
    local none = { under = 0, over = 0, nan = 0 }
    assert.same({ { 5, 0, 0, 0 }, { 1, 1, 1, 1 }, none }, { run({ 1, 1, 1, 1, 1 }, 3) })
    assert.same({ { 2, 0 }, { -4, -4 }, none }, { run({ -4, -4 }, 1, "int8") })
    assert.same({ { 0, 0, 0 }, { 0, 0, 0 }, none }, { run({}, 2) })
    assert.same({ { 0, 0, 0 }, { 0, 0, 0 }, none }, { run({}, 2, "float32", logarithmic()) })
  end)

  it("loses nothing to NaN or infinity", function()
    local counts, _, outside = run({ 0, 100, 0 / 0, 1, 2 }, 2)
    assert.same({ { 3, 1, 0 }, { under = 0, over = 0, nan = 1 } }, { counts, outside })
    counts, _, outside = run({ 1, 2, 1 / 0 }, 2)
    assert.same({ { 1, 1, 0 }, { under = 0, over = 1, nan = 0 } }, { counts, outside })
  end)

  it("spans the widest and the narrowest ranges", function()
    local largest = 1.7976931348623157e308
    assert.same({ 2, 1, 0 }, (run({ -3e38, 0, 3e38 }, 2, "float32")))
    assert.same({ 2, 1, 0 }, (run({ -1e308, 0, 1e308 }, 2)))
    assert.same({ 1, 1, 0 }, (run({ -largest, largest }, 2)))
    assert.same({ 1, 1, 0 }, (run({ 5e-324, largest }, 2, "float64", logarithmic(5e-324))))
    assert.same({ 2, 0 }, (run({ 1, 1 + 2 ^ -52 }, 1)))
    assert.same({ 2, 0 }, (run({ -1 - 2 ^ -52, -1 }, 1)))
    local _, counts =
      ty.self_binning_histogram(ty.tensor({ 0, 1e-38 }, "float32"), { num_bins = 1e6 })
    assert.same({ 2, 2 }, { counts:eq(1):sum():item(), counts:sum():item() })
  end)

  it("counts magnitudes, that of the most negative integer too", function()
    local counts, edges = run({ -128, 1, 100 }, 2, "int8", { abs = true })
    assert.same({ { 1, 2, 0 }, 1 }, { counts, edges[1] })
  end)

  it("agrees with its edges over inputs of every dtype", function()
    math.randomseed(3)
    for _, spacing in ipairs({ "linear", "logarithmic" }) do
      local inputs, values = {}, {}
      for i, dtype in ipairs(support.DTYPES) do
        inputs[i] = support.generate({ 200 + i }, dtype, function()
          return 120 ^ math.random()
        end)
        for _, value in ipairs(inputs[i]:totable()) do
          table.insert(values, value)
        end
      end
      local edges, counts =
        ty.self_binning_histogram(inputs, { num_bins = 99, bin_spacing = spacing })
      local expected = reference.histogram(values, edges:totable())
      table.insert(expected, 0)
      assert.same(expected, counts:totable())
      assert.equal(#values, counts:sum():item())
    end
  end)

  it("refuses bad options by name", function()
    support.assert_fails("num_bins must be a number, got nil", run, { 1 })
    support.assert_fails("num_bins must be at least 1", run, { 1 }, 0)
    support.assert_fails("logspace_start must be positive", run, { 1 }, 2, nil, logarithmic(0))
  end)
end)
