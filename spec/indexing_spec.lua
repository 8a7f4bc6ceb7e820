local c = require("tycho.c")
local ffi = require("ffi")
local native = require("tycho.native")
local support = require("spec.support")
local ty = require("tycho")

local flat, generate, fails = support.flat, support.generate, support.assert_fails

local function counting(shape, dtype)
  return generate(shape, dtype or "float64", function(i)
    return i
  end)
end

local function random_positions(shape, size, dtype)
  return generate(shape, dtype or "int64", function()
    return math.random(size)
  end)
end

local function on_each_kernel_set(fn)
  for set = 0, c.get(c.enums.TY_BEST_KERNEL_SET) do
    support.with_setting("TY_KERNEL_SET", set, fn)
  end
end

local function reading(x, key)
  return function()
    return x[key]
  end
end

local function writing(x, key, value)
  return function()
    x[key] = value
  end
end

before_each(function()
  math.randomseed(3)
end)

describe("one element", function()
  it("is read and written in every dtype and rank", function()
    for _, dtype in ipairs(support.DTYPES) do
      local shape, key, from_end = {}, {}, {}
      for rank = 1, 7 do
        shape[rank], key[rank], from_end[rank] = 2, 2, -1
        local x = ty.zeros(shape, dtype)
        x[key] = 1
        assert.equal(dtype == "bool" or 1, x[from_end])
        assert.equal(x[key], flat(x)[x.size])
        assert.equal(1, x:count_nonzero():item())
      end
    end
  end)

  it("keeps all 64 bits of an integer", function()
    local x = ty.zeros(1, "int64")
    x[1] = 9007199254740993LL
    assert.equal("9007199254740993LL", tostring(x[1]))
  end)

  it("does not change an expression made before the write", function()
    local x = ty.ones(1000)
    local y = x + 1
    x[5] = 7
    assert.same({ 7, 2 }, { x[5], y[5] })
  end)

  it("is named by a rank-0 tensor too", function()
    assert.equal(2, counting({ 3 })[ty.tensor(2, "int64")])
  end)

  it("compiles and allocates nothing in a loop", function()
    -- A fresh process, so that no other test has filled the compiler's cache.
    local script = [[
      local ty = require("tycho")
      local v, m = ty.zeros(1000, "DTYPE"), ty.zeros({ 40, 25 }, "DTYPE")
      local function sweep(rounds)
        for _ = 1, rounds do
          for i = 1, 1000 do v[i] = v[-i] end
          for i = 1, 40 do for j = 1, 25 do m[{ i, j }] = m[{ i, -j }] end end
        end
      end
      sweep(500)
      collectgarbage("stop")
      local before = collectgarbage("count")
      sweep(100)
      print((collectgarbage("count") - before) * 1024)]]
    for _, dtype in ipairs({ "float64", "float32", "int64", "uint8", "bool" }) do
      local code, bytes = support.shell("tycho -e " .. support.quote((script:gsub("DTYPE", dtype))))
      assert.equal(0, code)
      -- The interpreter would make a table for each of the 200,000 keys.
      assert.is_true(tonumber(bytes) < 4096, dtype .. " allocated " .. bytes)
    end
  end)

  it("is what ipairs gives for a vector, and a row for a matrix", function()
    local seen = {}
    for i, row in ipairs(counting({ 2, 2 })) do
      seen[i] = {}
      for j, value in ipairs(row) do
        seen[i][j] = value
      end
    end
    assert.same({ { 1, 2 }, { 3, 4 } }, seen)
  end)
end)

describe("a range", function()
  it("gives a view", function()
    local x = counting({ 2, 3 })
    x[{ {}, { 3, 1, -2 } }][2] = { 10, 20 }
    assert.same({ 1, 2, 3, 20, 5, 10 }, flat(x))
  end)

  it("may be empty at either end", function()
    for _, range in ipairs({ { 1, 0 }, { 4, 3 }, { 4 }, { 1, -4 }, { 3, 2 }, { 1, 2, -1 } }) do
      assert.same({ 0 }, counting({ 3 })[{ range }].shape)
    end
    assert.same({ 0 }, ty.zeros(0)[{ { 1, -1 } }].shape)
  end)
end)

describe("a bad key", function()
  local cases = {
    { "position 4 is out of range for axis 1 of size 3", 4 },
    { "position -4 is out of range for axis 1 of size 3", -4 },
    { "position 0 is out of range for axis 2 of size 4 (positions start at 1)", { 1, 0 } },
    { "position 5 is out of range for axis 2 of size 4", { 1, { 2, 5 } } },
    { "position 0 is out of range", { { 0, 2 } } },
    { "a position must be an integer, got 1.5", { 1.5, 1 } },
    { "a position must be an integer, got nan", { 0 / 0, 1 } },
    { "a position must be an integer, got inf", { 1, math.huge } },
    { "a position must be a number, got true", true },
    { "a position must be a number, got 'a'", { "a" } },
    { "the step along axis 2 must not be 0", { {}, { 1, 2, 0 } } },
    { "a range is { first, last, step }", { { 1, 2, 3, 1 } } },
    { "a range is { first, last, step }", { { 1, 3, step = 2 } } },
    { "the key covers 3 axes, but the shape is [3, 4]", { 1, 1, 1 } },
    { "entry 1 of the key is nil", { nil, 2 } },
    { "only one '...'", { "...", "..." } },
    { "position 7 is out of range for an axis of size 3", ty.tensor({ 1, 7 }, "uint8") },
    { "position 0 is out of range", ty.tensor({ 1, 0 }, "int32") },
    { "position -5 is out of range for an axis of size 4", { {}, ty.tensor({ -5 }) } },
    { "position -9223372036854775808 is out", ty.tensor({ -2 ^ 63 }, "int64") },
    { "is out of range", ty.tensor({ -1 }, "int64"):astype("uint64") },
    { "a position must be an integer, got 1.5", ty.tensor({ 1, 1.5 }) },
    { "a position must be an integer", ty.tensor({ 0 / 0 }) },
    { "the mask is [4], but its axes are [3]", ty.ones(4, "bool") },
    { "the mask is [3], but its axes are [4]", { ty.ones(3), ty.ones(3, "bool") } },
    { "positions of shapes [2] and [3] do not broadcast", { ty.ones(2), ty.ones(3) } },
    { "need more axes than shape [3, 4]", ty.ones({ 3, 4, 1 }, "bool") },
  }
  for _, case in ipairs(cases) do
    it("says: " .. case[1], function()
      local x = counting({ 3, 4 })
      fails(case[1], reading(x, case[2]))
      fails(case[1], writing(x, case[2], 0))
      assert.same(flat(counting({ 3, 4 })), flat(x))
    end)
  end

  it("is reported at the user's line", function()
    fails("indexing_spec.lua:", reading(ty.zeros(3), 4))
    fails("indexing_spec.lua:", reading(ty.zeros(3), ty.tensor({ 4 })))
  end)

  it("changes nothing, however late the bad position comes", function()
    local x, positions = ty.zeros(10), ty.ones(200000, "int64")
    positions[-1] = 11
    fails("position 11 is out of range", writing(x, positions, 1))
    fails("position 11 is out of range", reading(x, positions))
    fails("scatter_add: position 11", ty.scatter_add, x, positions, 1)
    assert.equal(0, x:count_nonzero():item())
  end)
end)

describe("assignment", function()
  it("refuses values that do not fit, and read-only or freed tensors", function()
    local x, two = ty.zeros(3, "int8"), ty.tensor({ 1, 2 })
    for _, key in ipairs({ 1, { {} }, two, x:eq(0) }) do
      fails("300 does not fit in int8", writing(x, key, 300))
      fails("read-only", writing(x[{ { 1, 1 } }]:broadcast_to({ 3 }), key, 1))
    end
    fails("output is [2], input is [3]", writing(x, two, { 1, 2, 3 }))
    assert.same({ 0, 0, 0 }, flat(x))
    x:free()
    for _, key in ipairs({ 1, { 1 }, { {} }, two }) do
      fails("freed", reading(x, key))
      fails("freed", writing(x, key, 1))
    end
  end)

  it("reads keys and values as they were, when they overlap the target", function()
    for _, n in ipairs({ 5, 3000 }) do
      local x = counting({ n }, "int64"):flip():copy()
      x[x] = x
      assert.same(flat(counting({ n })), flat(x))
      x[x:flip()] = x * 1
      assert.same(flat(counting({ n }):flip()), flat(x))
    end
  end)

  it("leaves earlier expressions as they were", function()
    local x = ty.ones(1000)
    local y = x * 2
    x[ty.arange(1, 1001)] = 5
    local z = x * 2
    x[x:gt(0)] = 6
    assert.same({ 2, 10, 6 }, { y[1], z[1], x[1] })
  end)
end)

describe("masks", function()
  it("keep the right elements at every width, length and density", function()
    on_each_kernel_set(function()
      for _, n in ipairs({ 0, 1, 7, 9, 63, 64, 65, 1025, 17000 }) do
        for _, density in ipairs({ 0, 0.01, 0.5, 0.99 }) do
          local positions = {}
          local mask = generate({ n }, "bool", function(i)
            local kept = math.random() < density
            positions[#positions + 1] = kept and i or nil
            return kept
          end)
          support.assert_values(positions, flat(mask:nonzero()[1]))
          for _, dtype in ipairs({ "uint8", "int16", "float32", "float64" }) do
            local kept = ty.arange(1, n + 1):astype(dtype)[mask]
            support.assert_values(flat(ty.tensor(positions, "int64"):astype(dtype)), flat(kept))
          end
        end
      end
    end)
  end)
end)

describe("positions", function()
  -- Sizes on either side of a block and of a piece, for each of the three parts of a selection.
  local sizes = {
    { 1, 20000, 1 },
    { 3, 1500, 1 },
    { 1100, 2, 1 },
    { 1, 1100, 3 },
    { 3, 2, 1100 },
    { 1, 2, 17000 },
  }

  it("take and add as a plain loop does, in every layout", function()
    for _, size in ipairs(sizes) do
      local outer, picked, inner = unpack(size)
      local positions, values = random_positions({ picked }, 4), counting(size)
      local taken, sums, chosen = {}, flat(counting({ outer, 4, inner })), flat(positions)
      for o = 0, outer - 1 do
        for p = 1, picked do
          for i = 1, inner do
            local place = (o * 4 + chosen[p] - 1) * inner + i
            taken[#taken + 1] = place
            sums[place] = sums[place] + #taken
          end
        end
      end
      for name, x in pairs(support.layouts(counting({ outer, 4, inner }))) do
        support.assert_values(taken, flat(x:take(positions, { axis = 2 })), nil, name)
        support.assert_values(
          sums,
          flat(x:put(positions, values, { axis = 2, add = true })),
          nil,
          name
        )
      end
    end
  end)

  it("move rows of every width", function()
    on_each_kernel_set(function()
      for width = 1, 131 do
        local x = counting({ 3, width }, "int32"):astype("uint8")
        local rows, order = x:totable(), ty.tensor({ 3, 1, 2 }, "int32")
        assert.same({ rows[3], rows[1], rows[2] }, x[order]:totable())
        x[order] = x
        assert.same({ rows[2], rows[3], rows[1] }, x:totable())
      end
    end)
  end)

  it("write far apart in a large tensor", function()
    local x, positions = ty.zeros({ 300000, 2 }), ty.arange(1, 300000, 7)
    x[positions] = 1
    x[{ positions + 1, 2 }] = 3
    assert.same({ positions.size, 4 * positions.size }, x:sum({ axis = 1 }):totable())
  end)

  it("add with the same bits on any number of threads", function()
    local values, positions =
      ty.random.new(1):normal({ 40, 5000 }), random_positions({ 40, 5000 }, 9)
    local function sums()
      return {
        flat(ty.zeros(9):scatter_add(positions, values)),
        flat(ty.zeros({ 40, 9 }):scatter_add(positions, values, { along = true })),
        flat(ty.zeros({ 40, 9 }):scatter_add(positions[1], values, { axis = 2 })),
      }
    end
    assert.same(
      support.with_setting("TY_THREADS", 1, sums),
      support.with_setting("TY_THREADS", 5, sums)
    )
  end)

  it("count past the precision of float16", function()
    assert.same({ 3000 }, flat(ty.zeros(1, "float16"):scatter_add(ty.ones(3000), 1)))
  end)

  it("count past the precision of float32, also in a gradient", function()
    local n = 2 ^ 24 + 64
    local positions = ty.ones(1, "int32"):broadcast_to(n)
    for _, places in ipairs({ 2, 3e6 }) do
      assert.equal(n, ty.zeros(places, "float32"):scatter_add(positions, 1)[1])
    end
    local gradient = ty.grad(function(x)
      return x:take(positions):sum()
    end)
    assert.same({ n, 0 }, flat(gradient(ty.ones(2, "float32"))))
  end)

  it("keep small float32 terms that meet a large one", function()
    local x, ones = ty.full({ 2, 2 }, 2 ^ 24, "float32"), ty.ones({ 2, 2000 })
    local expected = { 2 ^ 24 + 2000, 2 ^ 24, 2 ^ 24 + 2000, 2 ^ 24 }
    assert.same(expected, flat(x:scatter_add(ones, 1, { along = true })))
    x:put(ones[1], 1, { axis = 2, add = true })
    assert.same(expected, flat(x))
  end)

  it("start at 0 in the C API unless asked otherwise", function()
    local x = counting({ 3 })
    assert.same({ 1, 3 }, flat(native.gather(nil, x, 0, 1, { ty.tensor({ 0, -1 }) }, 0)))
    fails("gather: position 3 is out of range", native.gather, nil, x, 0, 1, { ty.tensor(3) }, 0)
    fails("gather: cannot select by 0 keys", native.gather, nil, x, 0, 0, {}, 0)
    fails("need more axes", native.gather, nil, x, -1, 1, { x }, 0)
  end)
end)

describe("map", function()
  local function same(value)
    return value
  end

  it("applies the function in row-major order, in every layout", function()
    for _, shape in ipairs({ {}, { 0 }, { 3, 4 }, { 130, 131 } }) do
      for _, x in pairs(support.layouts(counting(shape))) do
        local calls = 0
        local y = x:map(function(value)
          calls = calls + 1
          return value + calls
        end)
        assert.same(shape, y.shape)
        support.assert_values(flat(counting(shape) * 2), flat(y))
      end
    end
  end)

  it("chooses the dtype, and keeps 64-bit integers", function()
    assert.equal("float32", ty.ones(2, "float32"):map(math.sin).dtype)
    assert.equal("float64", ty.ones(2, "int8"):map(same).dtype)
    assert.same({ true, true }, ty.ones(2, "bool"):map(same):totable())
    local wide = ffi.new("uint64_t", -1)
    assert.is_true(wide == ty.tensor({ wide }):map(same, { dtype = "uint64" })[1])
  end)

  it("refuses results that are no numbers or do not fit", function()
    fails("for element 1, but the function gave nil", ty.map, { 1 }, function() end)
    fails("map: 300 does not fit in uint8", ty.map, { 1, 300 }, same, "uint8")
    fails("does not fit in int64", ty.map, { 0 / 0 }, same, "int64")
    fails("expected a function", ty.map, { 1 }, 5)
  end)

  it("is safe when the function writes or frees the tensor, maps again or raises", function()
    for _, n in ipairs({ 10, 20000 }) do
      local x = counting({ n })
      local y = x:map(function(value)
        if value == 1 then
          x:assign(0):free()
          collectgarbage()
          ty.zeros(n):map(same)
        end
        return value
      end)
      support.assert_values(flat(counting({ n })), flat(y))
      fails("stop here", ty.map, y, function()
        error("stop here")
      end)
    end
  end)

  it("stays compiled after many other functions", function()
    local script = [[
      local ty = require("tycho")
      local x = ty.arange(20000)
      for k = 1, 300 do x:map(load("return function(v) return v + " .. k .. " end")()) end
      collectgarbage("stop")
      local before = collectgarbage("count")
      x:map(function(v) local pair = { v, v } return pair[1] * pair[2] end)
      print(collectgarbage("count") - before)]]
    local _, kibibytes = support.shell("tycho -e " .. support.quote(script))
    -- The interpreter would make every pair, at over 1,400 KiB in all.
    assert.is_true(tonumber(kibibytes) < 400, kibibytes)
  end)
end)
