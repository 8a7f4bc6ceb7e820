local support = require("spec.support")
local ty = require("tycho")

describe("factorize", function()
  it("numbers values in order of first appearance", function()
    local codes, levels = ty.factorize({ "b", "a", "b", "" })
    assert.same(
      { "int64", { 1, 2, 1, 3 }, { "b", "a", "" } },
      { codes.dtype, codes:totable(), levels }
    )
    assert.same({ 0 }, ty.factorize({}).shape)
  end)

  it("continues from known levels, and leaves their list alone", function()
    local known = { "a", "b" }
    local codes, levels = ty.factorize({ "c", "a" }, { levels = known })
    assert.same({ { 3, 1 }, { "a", "b", "c" }, { "a", "b" } }, { codes:totable(), levels, known })
    support.assert_fails("the level 'a' is repeated", ty.factorize, {}, { levels = { "a", "a" } })
  end)

  it("takes tensors, with one level for NaN and exact large integers", function()
    assert.same(
      { { 1, 2 }, { 1, 2 } },
      ty.factorize(ty.tensor({ { 0 / 0, 5 }, { 0 / 0, 5 } })):totable()
    )
    local large = ty.tensor({ 1, 3, 1 }, "int64") + 2 ^ 53
    assert.same({ 1, 2, 1 }, ty.factorize(large):totable())
    support.assert_fails("got a table", ty.factorize, { {} })
  end)
end)
