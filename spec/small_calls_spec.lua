-- Small row-major operands skip the block reader. Strided ones go through it, so the two must agree.
local support = require("spec.support")
local ty = require("tycho")

local SHAPES =
  { { 1 }, { 5 }, { 1, 1 }, { 1, 5 }, { 7, 1 }, { 7, 5 }, { 3, 7, 5 }, { 3, 1, 5 }, { 0, 5 } }

local function strided(x)
  return support.layouts(x).strided
end

local function assert_same(expected, actual)
  assert.same({ expected.dtype, expected.shape }, { actual.dtype, actual.shape })
  assert.same(support.flat(expected), support.flat(actual))
end

describe("a small call", function()
  local rng = ty.random.new(1)

  it("broadcasts as a large one does", function()
    for _, dtype in ipairs({ "int8", "int16", "float32", "float64" }) do
      for _, left in ipairs(SHAPES) do
        for _, right in ipairs(SHAPES) do
          if pcall(ty.broadcast_shapes, left, right) then
            local a, b =
              (rng:normal(left) * 20):astype(dtype), (rng:normal(right) * 20):astype(dtype)
            local shape = ty.broadcast_shapes(left, right)
            local expected = a:broadcast_to(shape):copy() - b:broadcast_to(shape):copy()
            assert_same(expected, a - b)
            assert_same(expected, a - strided(b))
            assert_same(expected, support.layouts(a).reversed - b)
          end
        end
      end
    end
  end)

  it("leaves room for a loop of seven operations to compile", function()
    local script = [[
      local ty, looped = require("tycho"), false
      local x = ty.ones({ 7, 9 })
      jit.attach(function(what, trace, fn)
        local info = what == "stop" and require("jit.util").traceinfo(trace)
        local is_own = info and require("jit.util").funcinfo(fn).source == debug.getinfo(1).source
        looped = looped or is_own and info.linktype == "loop"
      end, "trace")
      for _ = 1, 3000 do ty.eval(((x - x:mean(1)) / x:std(1)):abs():lt(3):sum()) end
      print(looped)]]
    assert.same({ 0, "true\n", "" }, { support.shell("tycho -e " .. support.quote(script)) })
  end)

  it("reduces with the bits of the general path", function()
    for _, shape in ipairs({
      { 1000, 1 },
      { 500, 2 },
      { 3, 300 },
      { 33, 16 },
      { 5, 7, 9 },
      { 5, 1, 9 },
    }) do
      for _, dtype in ipairs({ "bool", "int32", "float32", "float64" }) do
        local x = (rng:normal(shape) * 3):astype(dtype)
        for _, axis in ipairs({ 1, 2, -1, { 1, 2 }, { 1, -1 }, {} }) do
          for _, reduce in ipairs({ ty.sum, ty.mean, ty.max, ty.any }) do
            local opts = { axis = axis, keepdims = axis == 2 }
            assert_same(reduce(strided(x), opts), reduce(x, opts))
          end
        end
      end
    end
  end)
end)
