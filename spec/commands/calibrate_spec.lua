local commands = require("spec.commands.support")
local ty = require("tycho")

describe("tycho calibrate", function()
  local folder = commands.folder(before_each, after_each)

  it("gives the parameters and errors of a known case", function()
    folder.save("m.npz", { w = { -1, 0.25, 2, 0 / 0 }, zero = ty.zeros(3), nan = { 0 / 0 } })
    local records = folder.json("tycho calibrate m.npz --bits 2")
    local w = records.w
    assert.same({ 1, 1, 0.25, 0, 1 }, { w.scale, w.zero_point, w.max_error, w.clipped, w.left_out })
    assert.near(0.25 / math.sqrt(3), w.rmse, 1e-15)
    assert.near(10 * math.log10(81), w.snr, 1e-12)
    assert.equal("Infinity", records.zero.snr)
    assert.is_nil(records.nan.scale)
    local shown = folder.output("tycho calibrate m.npz --bits 2")
    assert.matches(
      "\nnan +no finite values\n.* exact\n.*w loses most, with an SNR of 19.1 dB",
      shown
    )
  end)

  it("measures each method across chunks as a plain loop does", function()
    local x = ty.random.new(4):normal({ 2 ^ 19 + 999 }) ^ 3
    folder.save("x.npy", x)
    local values, rmse = x:totable(), {}
    for _, method in ipairs({ "minmax", "percentile", "l2", "kl" }) do
      local found = folder.json("tycho calibrate x.npy --symmetric --bits 4 --method " .. method)[1]
      local squares, worst, clipped = 0, 0, 0
      for _, value in ipairs(values) do
        local level = math.floor(value / found.scale + 0.5)
        local kept = math.min(math.max(level, -8), 7)
        local off = math.abs(kept * found.scale - value)
        squares, worst = squares + off ^ 2, math.max(worst, off)
        clipped = clipped + (kept == level and 0 or 1)
      end
      assert.same({ 0, worst, clipped }, { found.zero_point, found.max_error, found.clipped })
      assert.near(math.sqrt(squares / #values), found.rmse, 1e-9)
      rmse[method] = found.rmse
    end
    assert.is_true(rmse.l2 < rmse.percentile and rmse.percentile < rmse.minmax)
  end)
end)
