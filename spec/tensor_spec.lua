local ffi = require("ffi")
local support = require("spec.support")
local ty = require("tycho")

local assert_fails = support.assert_fails

describe("ty.tensor", function()
  it("round-trips nested lists in every dtype", function()
    for _, dtype in ipairs(support.DTYPES) do
      local x = ty.tensor({ { 0, 1, 1 }, { 1, 0, 1 } }, dtype)
      assert.same({ dtype, { 2, 3 }, 2, 6, 2 }, { x.dtype, x.shape, x.ndim, x.size, #x })
      assert.same({ { 0, 1, 1 }, { 1, 0, 1 } }, x:astype("int8"):totable())
    end
  end)

  it("infers float64, bool and the dtype of a 64-bit cdata", function()
    assert.equal("float64", ty.tensor({ 1, 2 }).dtype)
    assert.same({ true, false }, ty.tensor({ true, false }):totable())
    local large = ffi.new("int64_t", 2 ^ 62) + 1
    local x = ty.tensor({ 1, large })
    assert.equal("int64", x.dtype)
    assert.is_true(type(x[1]) == "number" and x[2] == large)
    assert.equal("float64", ty.tensor({ large, 0.5 }).dtype)
  end)

  it("takes tensors as rows", function()
    assert.same({ { 0, 1 }, { 5, 6 } }, ty.tensor({ ty.arange(2), { ty.tensor(5), 6 } }):totable())
  end)

  it("refuses what it cannot hold", function()
    assert_fails("tensor: the lists are ragged", ty.tensor, { { 1, 2 }, { 3 } })
    assert_fails("element 2, but got '2'", ty.tensor, { 1, "2" })
    assert_fails("tensor: 300 does not fit in uint8", ty.tensor, { 300 }, "uint8")
    assert_fails(": nan does not fit in int32", ty.tensor, { 0 / 0 }, "int32")
    assert_fails("full: nan does not fit in int32", ty.full, 2, 0 / 0, "int32")
    assert_fails("full: 300 does not fit in int8", ty.full, 2, { 300, 1 }, "int8")
    assert_fails("unknown dtype 'float'", ty.tensor, { 1 }, "float")
    assert_fails("a table with the key 'a'", ty.tensor, { a = 1 })
    local loop = {}
    loop[1] = loop
    assert_fails("nested more than 32 deep", ty.tensor, loop)
  end)
end)

describe("creation", function()
  it("counts and spaces like NumPy", function()
    assert.same({ 0, 1, 2 }, ty.arange(3):totable())
    assert.same({ 5, 3 }, ty.arange(5, 1, -2):totable())
    assert.same({ 0, 0.25, 0.5, 0.75, 1 }, ty.linspace(0, 1, 5):totable())
    assert.same({ { 0, 1, 0 }, { 0, 0, 1 } }, ty.eye(2, 3, { k = 1 }):totable())
    for i, value in ipairs(ty.arange(70001):totable()) do
      assert(value == i - 1)
    end
  end)

  it("gives zeros from a buffer that held other values", function()
    for _, size in ipairs({ 10, 1e6 }) do
      ty.ones(size):free()
      assert.equal(0, ty.zeros(size):max():item())
    end
  end)
end)

describe("half precision", function()
  it("rounds every midpoint to even, and anything past it up", function()
    for dtype, format in pairs({ float16 = { 10, -14, 15 }, bfloat16 = { 7, -126, 127 } }) do
      local bits, lowest, highest = unpack(format)
      local values, expected = {}, {}
      for exponent = lowest, highest do
        local unit = 2 ^ (exponent - bits)
        for step = exponent == lowest and 0 or 2 ^ bits, 2 ^ (bits + 1) - 1 do
          local above = exponent == highest and step == 2 ^ (bits + 1) - 1 and math.huge
            or (step + 1) * unit
          table.insert(values, (step + 0.5) * unit)
          table.insert(expected, step % 2 == 0 and step * unit or above)
          table.insert(values, (step + 0.5 + 2 ^ -30) * unit) -- lost by rounding to float32 first
          table.insert(expected, above)
        end
      end
      support.assert_values(expected, ty.tensor(values):astype(dtype):totable(), nil, dtype)
      local midpoints = { { nil, nil, 2 } }
      support.assert_values(
        ty.tensor(expected)[midpoints]:totable(),
        ty.tensor(values, "float32")[midpoints]:astype(dtype):totable()
      )
    end
  end)
end)

describe("astype", function()
  it("saturates floats and turns NaN into 0", function()
    local x = ty.tensor({ -1e30, -1.9, 0 / 0, 2.9, 1e30 }, "float32")
    assert.same({ -2 ^ 31, -1, 0, 2, 2 ^ 31 - 1 }, x:astype("int32"):totable())
    assert.same({ 0, 0, 0, 2, 255 }, x:astype("uint8"):totable())
  end)
end)

describe("copy", function()
  it("transposes matrices of every element width, around the tile sizes", function()
    for _, dtype in ipairs({ "uint8", "uint16", "float32", "float64" }) do
      for _, shape in ipairs({
        { 2, 700 },
        { 3, 500 },
        { 700, 3 },
        { 16, 16 },
        { 17, 33 },
        { 131, 150 },
      }) do
        local rows, columns = unpack(shape)
        local x = support.generate(shape, dtype, function(i)
          return i % 251
        end)
        local expected = {}
        for i = 0, rows * columns - 1 do
          expected[i + 1] = (i % rows * columns + math.floor(i / rows) + 1) % 251
        end
        support.assert_values(expected, support.flat(x:transpose():copy()))
        support.assert_values(
          expected,
          support.flat(ty.zeros({ columns, rows }, dtype) + x:transpose())
        )
      end
    end
  end)
end)

describe("operators", function()
  it("are elementwise, with a number on either side", function()
    local x = ty.tensor({ 1, 2, 4 })
    assert.same({ 7, 3, 1 }, (8 / x - 1):totable())
    assert.same({ 1, 2, 2 }, (-(2 ^ x) % 3):totable())
  end)

  it("compare one-element tensors by value, and otherwise point to the method", function()
    local two = ty.tensor(2)
    assert.is_true(two == 2 and two < 3 and 2 <= two and two ~= nil and two ~= "2")
    assert.is_false(ty.ones(2) == ty.ones(2))
    assert_fails("use x:lt(y)", function()
      return ty.ones(2) < 1
    end)
  end)

  it("compare integers of any dtypes exactly", function()
    local large = ffi.new("uint64_t", 2 ^ 62)
    local unsigned = ty.tensor({ large + 1, large, 0, large * 4 - 1 }, "uint64")
    local signed = ty.tensor({ 2 ^ 62, 2 ^ 62, -1, -1 }, "int64")
    assert.same({ true, false, true, true }, unsigned:gt(signed):totable())
    assert.same({ true, true }, ty.tensor({ 0, 255 }, "uint8"):lt(256):totable())
  end)
end)

describe("errors", function()
  it("name the operation, the value and the user's line", function()
    local line = debug.getinfo(1, "l").currentline + 2
    local _, message = pcall(function()
      local _ = ty.zeros({ 2, 3 }) + ty.zeros({ 4 })
    end)
    assert.matches(
      "tensor_spec.lua:" .. line .. ": add: shapes [2, 3] and [4] do not broadcast",
      message,
      1,
      true
    )
    assert_fails("add: 300 does not fit in int8", ty.add, ty.zeros(1, "int8"), 300)
    assert_fails("sum: expected a tensor, got nil", ty.sum)
    assert_fails("no field or method 'men'", function()
      return ty.zeros(1):men()
    end)
  end)
end)

describe("printing", function()
  it("aligns the elements and gives the dtype and shape", function()
    assert.equal(
      "[[ 1.50, -2.00],\n [ 0.25, 10.00]] float32 [2, 2]",
      tostring(ty.tensor({ { 1.5, -2 }, { 0.25, 10 } }, "float32"))
    )
    assert.equal("[1e-09, 1e+00,   nan] float64 [3]", tostring(ty.tensor({ 1e-9, 1, 0 / 0 })))
    assert.equal("[] bool [0, 3]", tostring(ty.zeros({ 0, 3 }, "bool")))
    assert.equal("mean 0.1", "mean " .. ty.tensor(0.1, "float32"))
  end)

  it("leaves out the middle of a large tensor, whatever its rank", function()
    assert.equal(
      "[   0,    1,    2, ..., 1997, 1998, 1999] int64 [2000]",
      tostring(ty.arange(2000))
    )
    local shape = {}
    for axis = 1, 30 do
      shape[axis] = 2
    end
    assert.is_true(#tostring(ty.broadcast_to(1, shape)) < 40000)
  end)
end)
