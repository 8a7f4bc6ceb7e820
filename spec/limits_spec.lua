local files = require("spec.files.support")
local support = require("spec.support")
local ty = require("tycho")

-- It takes no memory, however large.
local function huge(shape, dtype)
  return ty.zeros({}, dtype):broadcast_to(shape)
end

local function repeated(count, value)
  local list = {}
  for i = 1, count do
    list[i] = value
  end
  return list
end

local function nested(depth, width, leaf)
  return depth == 0 and leaf or repeated(width, nested(depth - 1, width, leaf))
end

-- With so little memory, a call that starts on the work fails with another message.
local function assert_refused(text, fn, ...)
  local arguments = { ... }
  support.with_setting("TY_MEMORY_LIMIT", ty.memory({ collect = true }).live + 2 ^ 20, function()
    support.assert_fails(text, fn, unpack(arguments))
  end)
end

describe("input past a limit is refused at once:", function()
  local path = files.scratch(before_each, after_each)

  it("32 axes", function()
    local deepest, text = ty.zeros(repeated(32, 1)), "33 axes, but the limit is 32"
    assert_refused(text, ty.zeros, repeated(33, 1))
    assert_refused(text, ty.expand_dims, deepest, 1)
    assert_refused(text, ty.stack, { deepest })
    assert_refused(text, ty.take, deepest, { { 1 } }, { axis = 1 })
    assert_refused("nested more than 32 deep", ty.tensor, nested(33, 1, 0))
  end)

  it("2^47 elements", function()
    local text, column, row = "more than 2^47", huge({ 2 ^ 24, 1 }), huge({ 1, 2 ^ 24 })
    assert.equal(2 ^ 47, huge({ 2 ^ 47 }).size)
    assert_refused(text, huge, { 2 ^ 47 + 1 })
    assert_refused(text, ty.add, column, row)
    assert_refused(text, ty.matmul, column, row)
    assert_refused(text, ty.concatenate, { huge({ 2 ^ 47 }), huge({ 1 }) })
    assert_refused(text, ty.arange, 2 ^ 48)
    assert_refused(text, ty.linspace, 0, 1, 2 ^ 48)
    assert_refused(text, ty.eye, 2 ^ 24)
    assert_refused(text, ty.tile, { 1, 2 }, { 2 ^ 47 })
    assert_refused(text, ty.pad, { 1, 2 }, 2 ^ 47)
  end)

  it("the memory there is", function()
    support.with_setting("TY_MEMORY_LIMIT", ty.memory().live + 2 ^ 28, function()
      support.assert_fails(("%.0f more bytes"):format(8 * 2 ^ 40), ty.arange, 2 ^ 40)
    end)
  end)

  it("2^27 elements in Lua lists, or as many empty lists", function()
    local text = "too many elements for Lua lists"
    assert_refused(text, ty.tensor, nested(27, 2, 0))
    assert_refused(text, ty.tensor, nested(31, 2, {}))
    assert_refused(text, ty.totable, huge({ 2 ^ 27 }))
    assert_refused(text, ty.totable, ty.zeros({ 2 ^ 20, 2 ^ 20, 0 }))
  end)

  it("2^28 bins, and 2^24 in an observer", function()
    local many, text = huge({ 2 ^ 28 + 2 }, "float32"), "at most 26843545"
    assert_refused(text, ty.bucketize, 1, many)
    assert_refused(text, ty.Bucketizer, many)
    assert_refused(text, ty.searchsorted, many, 1)
    assert_refused(text, ty.histogram, 1, { bins = many })
    assert_refused(text, ty.histogram, 1, { bins = 2 ^ 28 + 1 })
    assert_refused(text, ty.self_binning_histogram, ty.ones(2), { num_bins = 2 ^ 28 + 1 })
    assert_refused("at most 16777216", ty.HistogramObserver, { bins = 2 ^ 24 + 1 })
  end)

  it("LAPACK's sizes", function()
    local text = ": shape [23001, 23001] is too large"
    for _, name in ipairs({ "svd", "eigh", "pinv", "lstsq", "matrix_rank" }) do
      local right = name == "lstsq" and huge({ 23001 }) or nil
      assert_refused(name .. text, ty.linalg[name], huge({ 23001, 23001 }), right)
    end
    for _, name in ipairs({ "inv", "det", "cholesky", "qr" }) do
      assert_refused("is too large", ty.linalg[name], huge({ 46341, 46341 }))
    end
  end)

  it("the length of a file's header", function()
    assert_refused("the limit is 1048576", ty.load, path("x.npy", "\x93NUMPY\2\0\1\0\16\0"))
    local sparse = assert(io.open(path("x.safetensors"), "wb"))
    sparse:write("\1\225\245\5\0\0\0\0{") -- 100,000,001
    sparse:seek("set", 2e8)
    sparse:write("}")
    sparse:close()
    assert_refused("the limit is 100000000", ty.load, path("x.safetensors"))
  end)

  it("a CSV file's columns, and the bytes in a cell", function()
    local wide = path("wide.csv", ("1,"):rep(2 ^ 20) .. "1\n")
    support.assert_fails("1048577 cells, but the limit is 1048576", ty.load, wide)
    local long = path("long.csv", "a,b\n1,x\n2," .. ("x"):rep(2 ^ 24) .. "\n")
    support.assert_fails("passes the limit of 16 MiB", ty.load, long)
    support.assert_fails("passes the limit of 4 MiB", ty.chunks, long)
  end)
end)
