local ffi = require("ffi")
local support = require("spec.support")
local ty = require("tycho")

local assert_fails = support.assert_fails

describe("wrap", function()
  it("shares an array in both directions", function()
    local array = ffi.new("float[?]", 1000)
    local x = ty.wrap(array)
    local before = x + 1
    array[0] = 5
    x[2] = 7
    assert.same({ "float32", { 1000 }, 12, 7 }, { x.dtype, x.shape, x:sum():item(), array[1] })
    assert.equal(1000, before:sum():item())
  end)

  it("takes the dtype and shape from the C type", function()
    for _, dtype in ipairs(support.INTEGERS) do
      assert.equal(dtype, ty.wrap(ffi.new(dtype .. "_t[2]")).dtype)
    end
    local grid = ffi.new("double[2][3]", { { 1, 2, 3 }, { 4, 5, 6 } })
    assert.same({ { 1, 2, 3 }, { 4, 5, 6 } }, ty.wrap(grid):totable())
    assert.same({ 4, 5, 6 }, ty.wrap(grid[1]):totable())
    assert.same({ 5, 3 }, ty.wrap(ffi.new("bool[?][3]", 5)).shape)
  end)

  it("reads a field of an array of structs", function()
    local points = ffi.new("struct { float x, y; }[3]", { { 1, 10 }, { 2, 20 }, { 3, 30 } })
    local xs = ty.wrap(points, { dtype = "float32", shape = { 3 }, strides = { 2 } })
    assert.same({ 1, 2, 3 }, xs:totable())
    local last = ffi.cast("float *", points) + 5
    assert.same({ 30, 20, 10 }, ty.wrap(last, { shape = 3, strides = { -2 } }):totable())
    assert.equal(30, points[2].y)
  end)

  it("honours const and read_only", function()
    local array = ffi.new("int[2]")
    assert_fails("read-only", ty.assign, ty.wrap(array, { read_only = true }), 1)
    assert_fails("read-only", ty.assign, ty.wrap(ffi.cast("const int *", array), { shape = 2 }), 1)
  end)

  it("refuses what it cannot read safely", function()
    local array = ffi.new("double[4]")
    assert_fails("expected an FFI array or pointer of numbers, got a table", ty.wrap, {})
    assert_fails("of numbers", ty.wrap, ffi.new("float *[2]"), { shape = 2 })
    assert_fails("expected an FFI array or pointer", ty.wrap, ffi.new("int64_t", 1))
    assert_fails("expected an FFI array or pointer", ty.wrap, ty.ones({ 1 }))
    assert_fails("outside an array of 4", ty.wrap, array, { shape = { 5 } })
    assert_fails("outside an array of 4", ty.wrap, array, { shape = { 3 }, strides = { 2 } })
    assert_fails("outside an array of 4", ty.wrap, array, { shape = { 2 }, strides = { -1 } })
    assert_fails("2 strides for shape [4]", ty.wrap, array, { strides = { 1, 1 } })
    assert_fails("needs the option shape", ty.wrap, array + 1)
    assert_fails("give the option dtype", ty.wrap, ffi.cast("void *", array), { shape = 1 })
    assert_fails("aligned", ty.wrap, ffi.cast("char *", array) + 1, { shape = 1, dtype = "int32" })
  end)

  -- In a process of its own, since busted keeps every argument of ffi.typeof alive.
  it("keeps the array while a view lives, and no longer", function()
    local script = [[
      local ffi, arrays = require("ffi"), setmetatable({}, { __mode = "v" })
      local view = ty.scope(function()
        local array = ffi.new("int[4]", 1, 2, 3, 4)
        arrays[1] = array
        return ty.wrap(array):reshape({ 2, 2 })
      end)
      local function settle()
        ty.memory({ collect = true })
        ty.wrap(ffi.new("char[1]"))
        collectgarbage()
        return type(arrays[1])
      end
      print(settle(), view:sum():item())
      view:free()
      print(settle())]]
    assert.same(
      { 0, "cdata\t10\nnil\n", "" },
      { support.shell("tycho -e " .. support.quote(script)) }
    )
  end)
end)

describe("pointer", function()
  it("is typed, and reaches the tensor's own elements", function()
    for _, dtype in ipairs({ "float32", "float64", unpack(support.INTEGERS) }) do
      local x = ty.zeros({ 2, 300 }, dtype)
      local before = x + 1
      x[2]:pointer()[1] = 100
      assert.same({ 100, 100, 600 }, { x[{ 2, 2 }], x:sum():item(), before:sum():item() })
    end
  end)

  it("outlives the tensor", function()
    local pointer = ty.scope(function()
      return (ty.arange(1000) * 2):pointer()
    end)
    ty.memory({ collect = true })
    ty.eval(ty.full({ 1000 }, -1))
    assert.equal(1998, tonumber(pointer[999]))
  end)

  it("is const for a read-only tensor, and refuses gaps", function()
    local pointer = ty.wrap(ffi.new("int8_t[1]", -3), { read_only = true }):pointer()
    assert.equal(-3, pointer[0])
    assert_fails("constant", function()
      pointer[0] = 1
    end)
    assert_fails("pointer: the tensor is not contiguous", ty.pointer, ty.eye(2):transpose())
  end)
end)

describe("DLPack", function()
  it("carries every dtype and layout out and in without a copy", function()
    for _, dtype in ipairs(support.DTYPES) do
      for _, x in pairs(support.layouts(ty.tensor({ { 0, 1, 1 }, { 1, 0, 0 } }, dtype))) do
        local y = ty.from_dlpack(x:to_dlpack())
        x[{ 1, 1 }] = 1
        assert.same({ dtype, x:totable() }, { y.dtype, y:totable() })
      end
    end
  end)

  it("exchanges arrays with NumPy #host_python", function()
    local library = support.executable:gsub("bin/tycho$", "lib/libtycho.so")
    if select(2, support.shell("ldd " .. support.quote(library))):find("libasan") then
      return pending("Python cannot load a library built with AddressSanitizer")
    end
    local status, output, complaint =
      support.shell('"${TYCHO_PYTHON:-python3}" spec/dlpack_peer.py ' .. support.quote(library))
    assert.equal(0, status, complaint)
    assert.matches("forms: [12]", output)
  end)

  it("refuses what is no pointer", function()
    for _, value in ipairs({ "userdata", 5, ty.ones({ 1 }), io.stdout }) do
      assert_fails("from_dlpack: expected a pointer", ty.from_dlpack, value)
    end
  end)
end)
