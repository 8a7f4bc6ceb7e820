local files = require("spec.files.support")
local support = require("spec.support")
local ty = require("tycho")

local pattern, assert_same = files.pattern, files.assert_same

local function safetensors(header, data)
  return string.char(#header % 256, math.floor(#header / 256)) .. ("\0"):rep(6) .. header .. data
end

local function tensor(name, dtype, shape, offsets)
  local fields = '"%s":{"dtype":"%s","shape":[%s],"data_offsets":[%s]}'
  return fields:format(name, dtype, shape, offsets)
end

describe("safetensors", function()
  local path = files.scratch(before_each, after_each)

  local function check_fixture(loaded)
    for _, dtype in ipairs(support.DTYPES) do
      assert_same(pattern({ 2, 3 }, dtype), loaded[dtype], dtype)
    end
    assert_same(pattern({}, "float64"), loaded.scalar)
    assert_same(pattern({ 2, 0 }, "float32"), loaded.empty)
    assert.same({ note = 'é "quoted"\n' }, ty.metadata(loaded))
  end

  it("reads each dtype from the reference library, and writes the same bytes", function()
    local original = files.fixture("dtypes.safetensors")
    check_fixture(ty.load(original))
    ty.save(path("x.safetensors"), ty.load(original))
    assert.equal(support.read_file(original), support.read_file(path("x.safetensors")))
  end)

  it("keeps the order, and selects by name", function()
    local x, file = ty.zeros(0), path("x.safetensors")
    ty.save(file, { a = x, b = { 1 }, c = x, d = x }, { names = { "c", "a", "b" } })
    assert.same({ "c", "a", "b" }, ty.names(ty.load(file)))
    local some = ty.load(file, { names = { "b", "c" } })
    some.A = x
    assert.same({ "c", "b", "A" }, ty.names(some))
    local message = "nothing is named 'e' (it holds 'c', 'a', 'b')"
    support.assert_fails(message, ty.load, file, { names = { "e" } })
    support.assert_fails("'a' is repeated", ty.save, file, { a = x }, { names = { "a", "a" } })
  end)

  it("holds metadata, even without tensors", function()
    local file = path("x.safetensors")
    ty.save(file, {}, { metadata = { step = "7" } })
    assert.same({ step = "7" }, ty.contents(file).metadata)
    support.assert_fails("must be a string", ty.save, file, {}, { metadata = { step = 7 } })
    support.assert_fails("is not UTF-8", ty.save, file, {}, { metadata = { step = "\255" } })
    support.assert_fails("is not UTF-8", ty.save, file, { ["\255"] = 1 })
    support.assert_fails("is reserved", ty.save, file, { __metadata__ = 1 })
  end)

  it("keeps an object that can describe itself", function()
    local file = path("x.safetensors")
    ty.save(file, {
      to_saved = function()
        return "Counter", { count = 3 }, { version = "1" }
      end,
    })
    support.assert_fails("it holds a 'Counter', which this version does not know", ty.load, file)
    assert.equal(3, ty.load(file, { raw = true }).count:item())
    ty.Counter = {
      from_saved = function(tensors, metadata, where)
        return { tensors.count:item(), metadata.version, where }
      end,
    }
    local restored = ty.load(file)
    ty.Counter = nil
    assert.same({ 3, "1", "load: " .. file }, restored)
  end)

  it("reads the other tensors beside one of an unsupported dtype", function()
    local header = tensor("a", "C64", 1, "0,8") .. "," .. tensor("b", "U8", 1, "8,9")
    local file = path("x.safetensors", safetensors("{" .. header .. "}", "12345678\9"))
    support.assert_fails("'a' holds C64, which no tensor can", ty.load, file)
    assert.equal("C64", ty.contents(file)[1].stored_type)
    assert.equal(9, ty.load(file, { names = { "b" } }).b:item())
  end)

  it("checks every offset and size", function()
    local a = tensor("a", "U8", 2, "0,2") .. ","
    for _, case in ipairs({
      { "overlaps", a .. tensor("b", "U8", 3, "1,4") },
      { "starts after a gap", a .. tensor("b", "U8", 1, "3,4") },
      { "duplicate object key", a .. tensor("a", "U8", 2, "2,4") },
      { "cut short", tensor("a", "U8", 1e12, "0,1000000000000") },
      { "cut short", tensor("a", "X", 1, "0,9223372036854775807") },
      { "more bytes follow", tensor("a", "U8", 3, "0,3") },
      { "takes 8 bytes, but its offsets span 4", tensor("a", "F32", 2, "0,4") },
      { "more than 2^47", tensor("a", "U8", "4294967296,4294967296", "0,0") },
      { "33 axes", tensor("a", "F32", ("1,"):rep(32) .. "1", "0,4") },
      { "no valid shape", tensor("a", "U8", -4, "0,4") },
      { "no valid shape", tensor("a", "U8", "4.0", "0,4") },
      { "no valid data_offsets", tensor("a", "U8", 4, "4,0") },
      { "no valid data_offsets", tensor("a", "U8", 4, "0,4,4") },
      { "no valid dtype", '"a":1' },
      { "metadata 'a' is no string", '"__metadata__":{"a":1}' },
      { "duplicate __metadata__", '"__metadata__":{},"__metadata__":{}' },
      { "a comma or a brace is expected", tensor("a", "U8", 4, "0,4") .. '"b"' },
      { "a name and a colon are expected", "1:2" },
      { "damaged at byte", a },
      { "more follows its end", tensor("a", "U8", 4, "0,4") .. "}" },
      { "is no object", '"__metadata__":[]' },
    }) do
      local file = path("x.safetensors", safetensors("{" .. case[2] .. "}", "1234"))
      support.assert_fails(case[1], ty.load, file)
    end
    local whole = safetensors("{" .. tensor("a", "U8", 4, "0,4") .. "}", "1234")
    for length = 9, #whole - 1 do
      support.assert_fails("cut short", ty.load, path("x.safetensors", whole:sub(1, length)))
    end
    support.assert_fails("does not start as", ty.load, path("x.safetensors", "version https://"))
  end)
end)
