local reference = require("spec.binning.reference")
local support = require("spec.support")
local ty = require("tycho")

local function ids(values, dtype, boundaries, opts)
  return ty.bucketize(ty.tensor(values, dtype), boundaries, opts):totable()
end

local function check(x, boundaries, side, context)
  local list, expected = ty.is_tensor(boundaries) and boundaries:totable() or boundaries, {}
  for i, value in ipairs(support.flat(x)) do
    expected[i] = reference.slot(value, list, side)
  end
  local actual = ty.bucketize(x, boundaries, { side = side })
  support.assert_values(expected, support.flat(actual), nil, context)
end

describe("bucketize", function()
  before_each(function()
    math.randomseed(7)
  end)

  it("counts the boundaries at or below each value", function()
    local values, boundaries = { -5, 0, 2, 3, 5, 8, 10, 11, 12 }, { 0, 3, 8, 11 }
    assert.same({ 0, 1, 1, 2, 2, 3, 3, 4, 4 }, ids(values, "float32", boundaries))
    assert.same({ 0, 0, 1, 1, 2, 2, 3, 3, 4 }, ids(values, "int8", boundaries, { side = "left" }))
    assert.same({ 2 }, ids({ 1 }, "float64", { 1, 1 }))
    assert.same({ 2 }, ids({ 0 / 0 }, "float64", { 1, 3 }))
    assert.same({ 0, 0 }, ids({ 1, 0 / 0 }, "float64", {}))
  end)

  it("gives int32 in the shape of the input", function()
    local empty = ty.bucketize(ty.zeros({ 0, 3 }), {})
    assert.same({ "int32", { 0, 3 } }, { empty.dtype, empty.shape })
    assert.same({}, ty.bucketize(2, { 1 }).shape)
  end)

  it("never rounds the data or a boundary to the wrong side", function()
    assert.same({ 0, 1, 2, 2 }, ids({ 0, 1, 2, 3 }, "int32", { 0.1, 1.1 }))
    assert.same({ 1 }, ids({ 0.1 }, "float64", { 0.1 }))
    assert.same({ 0 }, ids({ 0.7 }, "float32", { 0.7 }))
    assert.same({ 0 }, ids({ 0.1 }, "float16", { 0.1 }))
    assert.same({ 0 }, ids({ 16777219 }, "int32", { 16777220 }))
    assert.same({ 0, 1 }, ids({ 2 ^ 53, 2 ^ 53 + 2 }, "float64", { 9007199254740993LL }))
  end)

  it("is exact among 64-bit integers that share a float64", function()
    local signed, unsigned = {}, {}
    for _, centre in ipairs({
      0x8000000000000002LL,
      -2LL ^ 53,
      0LL,
      2LL ^ 53,
      2LL ^ 63 - 3,
    }) do
      for step = -2, 2 do
        table.insert(signed, centre + 1LL * step)
      end
    end
    for _, centre in ipairs({ 2ULL, 2ULL ^ 53, 2ULL ^ 63, -3ULL }) do
      for step = -2, 2 do
        table.insert(unsigned, centre + 1LL * step)
      end
    end
    local kinds = { ty.tensor(signed, "int64"), ty.tensor(unsigned, "uint64") }
    kinds[3], kinds[4] = kinds[1]:astype("float64"), kinds[2]:astype("float32")
    for _, x in ipairs(kinds) do
      for _, boundaries in ipairs(kinds) do
        check(x, boundaries, "right", x.dtype .. " among " .. boundaries.dtype)
        check(x, boundaries, "left", x.dtype .. " among " .. boundaries.dtype)
      end
    end
  end)

  reference.each_spacing(function(name, spacing)
    it("matches a plain loop in every dtype, for " .. name .. " boundaries", function()
      for _, count in ipairs({ 1, 3, 4, 15, 16, 33, 64, 127, 256, 511, 512, 2049, 9000 }) do
        local boundaries = spacing(count)
        for i, dtype in ipairs(support.DTYPES) do
          local side = (i + count) % 2 == 0 and "left" or "right"
          local context = ("%s, %d boundaries, %s"):format(dtype, count, side)
          check(reference.awkward(300, dtype, boundaries), boundaries, side, context)
        end
      end
    end)
  end)

  it("matches it for every length, with and without a prepared search", function()
    for _, boundaries in ipairs({ reference.SPACINGS.even(40), reference.SPACINGS.scattered(5000) }) do
      for _, n in ipairs(support.LENGTHS) do
        for _, dtype in ipairs({ "float32", "float64", "int16", "uint64" }) do
          check(reference.awkward(n, dtype, boundaries), boundaries, "right", dtype .. " " .. n)
        end
      end
    end
  end)

  it("matches it in every layout, on several threads", function()
    local boundaries = reference.SPACINGS.scattered(700)
    local x = reference.awkward(9000, "float32", boundaries):reshape({ 30, 20, 15 })
    for name, arranged in pairs(support.layouts(x)) do
      check(arranged, boundaries, "right", name)
    end
  end)

  it("notices one stray value in a long run", function()
    for _, stray in ipairs({ 0.5, 2, 0 / 0, 1 / 0 }) do
      for _, usual in ipairs({ 0, 1, 3 }) do
        local x = ty.full({ 1500 }, usual, "float32")
        x[700] = stray
        check(x, { 1, 2 }, "right")
      end
    end
  end)

  it("follows changes to a tensor of boundaries", function()
    local x, rows = ty.tensor({ 1, 5 }), ty.tensor({ { 2, 4 }, { 0, 9 } })
    assert.same({ 0, 2 }, ty.bucketize(x, rows[1]):totable())
    assert.same({ 1, 1 }, ty.bucketize(x, rows[2]):totable())
    rows[{ 2, 2 }] = 5
    assert.same({ 1, 2 }, ty.bucketize(x, rows[2]):totable())
    assert.same({ 1, 1 }, ty.bucketize(x, rows[2], { side = "left" }):totable())

    local boundaries = ty.arange(1000):copy()
    assert.same({ 2, 6 }, ty.bucketize(x, boundaries):totable())
    local pending = boundaries + 1
    ty.add(boundaries, 2, { out = boundaries })
    assert.same({ 0, 4 }, ty.bucketize(x, boundaries):totable())
    assert.same({ 1, 5 }, ty.bucketize(x, pending):totable())
  end)

  it("names the position of a bad boundary", function()
    local function refuses(text, boundaries, opts)
      support.assert_fails(text, ty.bucketize, ty.zeros({ 0 }), boundaries, opts)
    end
    refuses("bucketize: boundary 3 of 3 (3) is less than the one before it (8)", { 0, 8, 3 })
    refuses("boundary 1 of 2 is NaN", { 0 / 0, 1 })
    refuses("boundary 2 of 2", { 9007199254740993LL, 9007199254740992LL })
    refuses("cannot hold 9007199254740993LL, at position 2", { 0.5, 9007199254740993LL })
    refuses("got shape [1, 2]", { { 1, 2 } })
    refuses("side must be one of right, left", { 1 }, { side = "up" })
  end)
end)

describe("Bucketizer", function()
  it("keeps its own boundaries, for any dtype", function()
    local boundaries = ty.tensor({ 0.5, 2 })
    local bucketize = ty.scope(function()
      return ty.Bucketizer(boundaries, { side = "left" })
    end)
    boundaries[2] = 100
    for _, dtype in ipairs({ "float32", "uint8", "float64", "float32" }) do
      assert.same({ 0, 1, 2 }, bucketize(ty.tensor({ 0, 2, 3 }, dtype)):totable())
    end
  end)

  it("refuses bad boundaries when it is made", function()
    support.assert_fails("boundary 3 of 3", ty.Bucketizer, { 0, 8, 3 })
  end)
end)
