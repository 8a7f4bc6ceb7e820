local support = require("spec.support")
local ty = require("tycho")

local function distances(a, b, opts)
  local found = ty.histogram_distances(a, b, opts)
  return { found.kl, found.psi, found.ks, found.wasserstein }
end

describe("histogram_distances", function()
  it("gives the textbook values on shared edges", function()
    local up, down = math.log(1.5), math.log(0.5)
    local found = distances({ { 3, 1 }, { 0, 1, 3 } }, { { 5, 5 }, { 0, 1, 3 } })
    support.assert_values({ (3 * up + down) / 4, (up - down) / 4, 0.25, 0.375 }, found, 1e-15)
  end)

  it("stays finite where supports differ, and counts what is outside", function()
    local found = distances({ { 4 }, { 0, 1 } }, { { 4 }, { 5, 6 } })
    support.assert_values({ math.log(8), 2 * math.log(8), 1, 5 }, found, 1e-15)
    local opts = { bins = 1, range = { 0, 1 } }
    found = distances({ ty.histogram({ 0, 9 }, opts) }, { ty.histogram({ 0, 0 / 0 }, opts) })
    assert.equal(0.5, found[3])
    found = distances({ { 0 }, { 0, 1 } }, { { 1 }, { 0, 1 } })
    support.assert_values({ 0 / 0, 0 / 0, 0 / 0, 0 / 0 }, found)
  end)

  it("measures a shift and a stretch between accumulators with different bins", function()
    local x, y = unpack(ty.random.new(1):normal({ 2, 400000 }):unstack())
    for _, make in ipairs({ ty.HistogramObserver, ty.QuantileSketch }) do
      local base = make():update(x)
      assert.same({ 0, 0, 0, 0 }, distances(base, base))
      assert.is_true(distances(base, make():update(y))[2] < 0.001)
      -- The values for the normal distributions themselves.
      local shifted = distances(base, make():update(y + 0.5), { groups = 100 })
      support.assert_values({ 0.125, 0.25, 0.1974, 0.5 }, shifted, 0.03)
      local stretched = distances(base, ty.HistogramObserver():update(y * 5))
      support.assert_values({ 0.3235, 4 * math.sqrt(2 / math.pi) }, { unpack(stretched, 3) }, 0.02)
    end
  end)

  it("compares channel by channel", function()
    local function observed(x)
      return ty.HistogramObserver({ channel_axis = 1 }):update(x)
    end
    local found = distances(observed({ { 1, 2 }, { 7, 7 } }), observed({ { 1, 2 }, { 9, 9 } }))
    assert.same({ 0, 1 }, found[3]:totable())
    assert.near(2, found[4][2], 1e-9)
    support.assert_fails("2 and 1 channels", distances, observed({ 1, 2 }), observed({ 1 }))
    local negative = { { 1 }, { 0, 1 }, { under = -5 } }
    support.assert_fails("outside the bins, got -5", distances, negative, negative)
    support.assert_fails("got Moments", distances, ty.Moments(), ty.Moments())
  end)
end)
