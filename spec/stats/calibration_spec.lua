local stats = require("spec.stats.support")
local support = require("spec.support")
local ty = require("tycho")

local METHODS = { "minmax", "percentile", "l2", "kl" }

local function observed(x)
  return ty.HistogramObserver():update(x)
end

local function error_of(x, method, bits, symmetric)
  local scale, zero = observed(x):qparams({ method = method, bits = bits, symmetric = symmetric })
  return ty.quantization_error(x, scale, zero, { bits = bits, symmetric = symmetric }).mse
end

local function shapes(seed, n)
  local random = ty.random.new(seed)
  local normal, uniform = random:normal({ n }), random:uniform({ n })
  return {
    normal = normal,
    uniform = uniform,
    relu = normal:relu(),
    heavy = normal * random:normal({ n }):exp(),
    negative = -normal:exp(),
    far = normal + 1000,
    bytes = (uniform * 256):floor(),
    few = (uniform * 8 - 3):floor() * 0.37,
  }
end

describe("qparams", function()
  it("covers the range and zero by minmax", function()
    assert.same({ 4 / 255, 64 }, { observed({ -1, 3 }):qparams() })
    assert.same({ 5 / 255, 0 }, { observed({ 2, 5 }):qparams() })
    assert.same({ 5 / 15, 15 }, { observed({ -2, -5 }):qparams({ bits = 4 }) })
    assert.same({ 3 / 127, 0 }, { observed({ -3, 1, math.huge }):qparams({ symmetric = true }) })
  end)

  it("clips the tails by percentile", function()
    local observer = observed(ty.linspace(-100, 300, 40001))
    local scale, zero_point = observer:qparams({ method = "percentile", percentile = 90 })
    assert.near(360 / 255, scale, 1e-3)
    assert.equal(57, zero_point)
    scale = observer:qparams({ method = "percentile", percentile = 90, symmetric = true })
    assert.near(260 / 127, scale, 1e-3)
    local everything = { method = "percentile", percentile = 100 }
    assert.same({ observer:qparams() }, { observer:qparams(everything) })
  end)

  it("finds by l2 the known steps for a normal distribution", function()
    -- The best uniform quantiser of 16 levels has step 0.3352 and error 0.01154, and that of 32 has
    -- step 0.1881. Having a level at zero costs a little.
    local x = ty.random.new(1):normal({ 400000 })
    assert.near(0.3352, observed(x):qparams({ method = "l2", bits = 4 }), 0.01)
    assert.near(0.1881, observed(x):qparams({ method = "l2", bits = 5 }), 0.005)
    assert.near(0.01154, error_of(x, "l2", 4), 4e-4)
  end)

  it("is by l2 as good as a search on the data itself", function()
    for name, x in pairs(shapes(2, 3000)) do
      local least, full, opts = math.huge, observed(x):qparams({ bits = 3 }), { bits = 3 }
      for step = 1, 25 do
        for zero = 0, 7 do
          least = math.min(least, ty.quantization_error(x, full * step / 25, zero, opts).mse)
        end
      end
      assert.is_true(error_of(x, "l2", 3) <= 1.01 * least, name)
    end
  end)

  it("is by l2 never worse than minmax", function()
    local worse = {}
    for seed, n in ipairs({ 2, 3, 10, 100, 1000, 20000 }) do
      for name, x in pairs(shapes(seed, n)) do
        for _, bits in ipairs({ 2, 4, 8, 12 }) do
          local symmetric = (seed + bits / 2) % 2 == 0
          if error_of(x, "l2", bits, symmetric) > error_of(x, "minmax", bits, symmetric) then
            table.insert(worse, ("%d %s values in %d bits"):format(n, name, bits))
          end
        end
      end
    end
    assert.same({}, worse)
    assert.equal(0, error_of(ty.arange(256), "l2", 8))
  end)

  it("drops rare outliers by kl, and is not misled by a ReLU's zeros", function()
    local normal = ty.random.new(3):normal({ 200000 })
    local opts = { method = "kl", symmetric = true }
    local reach = 127 * observed(ty.concatenate({ normal, { 40 } })):qparams(opts)
    assert.is_true(reach > 3 and reach < 6, reach)
    reach = 255 * observed(normal:relu()):qparams({ method = "kl" })
    assert.is_true(reach > 3, reach)
    reach = 255 * observed(ty.linspace(0, 1, 100000)):qparams({ method = "kl" })
    assert.near(1, reach, 0.001)
  end)

  it("gives usable parameters for any data", function()
    local cases = { { 0, 0 }, { 7 }, { -7, -7 } }
    for case = 1, #stats.EXTREMES - 1 do
      table.insert(cases, ty.concatenate(stats.EXTREMES[case]))
    end
    for _, x in ipairs(cases) do
      for _, method in ipairs(METHODS) do
        local scale, zero_point = observed(x):qparams({ method = method })
        assert.is_true(scale > 0 and scale < math.huge and zero_point >= 0 and zero_point <= 255)
      end
    end
    assert.same({ 1, 0 }, { observed({ 0, 0 }):qparams({ method = "l2" }) })
  end)

  it("calibrates each channel as if alone", function()
    local x = ty.random.new(4):normal({ 3, 2000 }) * ty.tensor({ { 1 }, { 0 }, { 1e6 } })
    local observer = ty.HistogramObserver({ channel_axis = 1 }):update(x)
    for _, method in ipairs(METHODS) do
      local scales, zeros = observer:qparams({ method = method })
      for row = 1, 3 do
        assert.same({ observed(x[row]):qparams({ method = method }) }, { scales[row], zeros[row] })
      end
    end
  end)

  it("predicts the error", function()
    local x = ty.random.new(5):normal({ 100000 })
    for _, case in ipairs({ { 0.03, 120 }, { 0.01, 100 }, { 0.5, 3 } }) do
      local actual = ty.quantization_error(x, case[1], case[2]).mse
      assert.near(actual, observed(x):expected_error(case[1], case[2]), 0.01 * actual)
    end
    assert.equal(0.0625, observed({ 1.25 }):expected_error(1, 0))
    local ends = ty.HistogramObserver({ bins = 2 }):update({ 0.25, 2.875 })
    assert.near((0.25 ^ 2 + 0.125 ^ 2) / 2, ends:expected_error(1, 0), 1e-14)
  end)

  it("refuses bad options, and an observer without values", function()
    local observer = observed({ 1, 2 })
    support.assert_fails("method must be one of", observer.qparams, observer, { method = "mse" })
    support.assert_fails("from 2 to 16, got 1", observer.qparams, observer, { bits = 1 })
    support.assert_fails("needs the method", observer.qparams, observer, { percentile = 99 })
    support.assert_fails("no finite value", observer.qparams, observed({ 0 / 0 }))
  end)
end)

describe("quantize", function()
  it("rounds ties to even, clips, and sends NaN to the zero point", function()
    local q = ty.quantize({ -9, -0.25, 0.25, 0.75, 1.3, 200, 0 / 0, -math.huge }, 0.5, 10)
    assert.same({ "uint8", { 0, 10, 10, 12, 13, 255, 10, 0 } }, { q.dtype, q:totable() })
    assert.same({ -5, 0, 0, 1, 1.5, 122.5, 0, -5 }, ty.dequantize(q, 0.5, 10):totable())
    q = ty.quantize({ -1e9, 1e9 }, 1, 0, { bits = 12, symmetric = true })
    assert.same({ "int16", { -2048, 2047 } }, { q.dtype, q:totable() })
    assert.equal("float32", ty.dequantize(q, 1, 0, { dtype = "float32" }).dtype)
  end)

  it("takes parameters per channel", function()
    local opts = { channel_axis = 1 }
    local q = ty.quantize({ { 1, 2 }, { 10, 20 } }, { 1, 10 }, { 0, 5 }, opts)
    assert.same({ { 1, 2 }, { 6, 7 } }, q:totable())
    assert.same({ { 1, 2 }, { 10, 20 } }, ty.dequantize(q, { 1, 10 }, { 0, 5 }, opts):totable())
    support.assert_fails("come with channel_axis", ty.quantize, { { 1, 2 } }, { 1, 10 }, 0)
  end)

  it("measures its error on the finite values", function()
    local found = ty.quantization_error({ 0.25, 1, 5, 0 / 0 }, 1, 0, { bits = 2 })
    assert.same({ 2, 1 }, { found.max, found.clipped })
    assert.near(4.0625 / 3, found.mse, 1e-15)
    assert.near(10 * math.log10(26.0625 / 4.0625), found.snr, 1e-13)
  end)

  it("refuses parameters that cannot be right", function()
    support.assert_fails("scale must be finite and positive, got 0", ty.quantize, { 1 }, 0, 0)
    support.assert_fails("zero_point must be an integer, got 0.5", ty.quantize, { 1 }, 1, 0.5)
    support.assert_fails("zero_point must be from 0 to 255, got -1", ty.quantize, { 1 }, 1, -1)
    for _, apply in ipairs({ ty.quantize, ty.dequantize, ty.quantization_error }) do
      support.assert_fails("bits must be from 2 to 16, got 99", apply, { 1 }, 1, 0, { bits = 99 })
      support.assert_fails("true or false, got 1", apply, { 1 }, 1, 0, { symmetric = 1 })
      support.assert_fails("from 0 to 15, got 16", apply, { 1 }, 1, 16, { bits = 4 })
    end
  end)
end)
