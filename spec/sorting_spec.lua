local support = require("spec.support")
local ty = require("tycho")

local flat, assert_values, assert_fails = support.flat, support.assert_values, support.assert_fails
local nan, inf = 0 / 0, math.huge

-- The stable order, by Lua's own sort.
local function plain_argsort(values, descending, nan_first)
  local positions = {}
  for i = 1, #values do
    positions[i] = i
  end
  table.sort(positions, function(i, j)
    local a, b = values[i], values[j]
    if (a ~= a) ~= (b ~= b) then
      return (a ~= a) == (nan_first or false)
    elseif a == b or a ~= a then
      return i < j
    end
    return (a > b) == (descending or false)
  end)
  return positions
end

local function pick(values, positions, count)
  local picked = {}
  for i = 1, count or #positions do
    picked[i] = values[positions[i]]
  end
  return picked
end

local function check_sorts(x, descending, context)
  local values = flat(x)
  local positions = plain_argsort(values, descending)
  assert_values(positions, flat(x:argsort({ descending = descending })), nil, context)
  assert_values(pick(values, positions), flat(x:sort({ descending = descending })), nil, context)
end

local function check_topk(x, k, largest, context)
  local values = flat(x)
  local positions = plain_argsort(values, largest, largest)
  local top, places = x:topk(k, { largest = largest })
  assert_values(pick(values, positions, k), flat(top), nil, context)
  assert_values({ unpack(positions, 1, k) }, flat(places), nil, context)
end

local PATTERNS = {
  random = function()
    return math.random() * 2e6 - 1e6
  end,
  ascending = function(i)
    return i
  end,
  descending = function(i)
    return -i
  end,
  constant = function()
    return 7
  end,
  few = function()
    return math.random(3)
  end,
  sawtooth = function(i)
    return i % 64
  end,
  organ_pipe = function(i, n)
    return math.min(i, n - i)
  end,
  -- Sorted but for one step, where a thread's share ends.
  rotated = function(i, n)
    return (i + math.floor(n * 2 / 3) - 1) % n
  end,
  -- These differ only in the bits that an argsort first leaves out.
  close = function(i)
    return i % 1000 == 0 and -1e300 or 1 + math.random(500) * 2 ^ -52
  end,
  odd = function()
    return ({ nan, -nan, inf, -inf, 0, -1 / inf, 1, -1, 5e-324 })[math.random(9)]
  end,
}

local function vector(pattern, n, dtype)
  return support
    .generate({ n }, "float64", function(i)
      return PATTERNS[pattern](i, n)
    end)
    :astype(dtype)
    :eval()
end

describe("sorting", function()
  before_each(function()
    math.randomseed(11)
  end)

  it("matches a plain stable sort at every short length", function()
    for n = 0, 300 do
      check_sorts(vector("random", n, "float32"), n % 2 == 0, "float32 " .. n)
      check_sorts(vector("random", n, "float64"), n % 2 == 1, "float64 " .. n)
    end
  end)

  it("sorts every numeric dtype in both directions", function()
    for _, dtype in ipairs({ unpack(support.DTYPES, 2) }) do
      local x = (vector("random", 700, "int64") % 60000 - 30000):astype(dtype)
      check_sorts(x, false, dtype)
      check_sorts(x, true, dtype)
    end
    assert.same({ false, true, true }, ty.tensor({ true, false, true }):sort():totable())
  end)

  it("sorts integers that span few values, at either end of their dtype", function()
    for _, dtype in ipairs(support.INTEGERS) do
      local few = (vector("random", 2100, "int64") % 100):astype(dtype)
      check_sorts(few, true, dtype)
      check_sorts(few:bitwise_invert(), false, dtype)
    end
    support.with_setting("TY_THREADS", 3, function()
      check_sorts(vector("random", 40001, "int64") % 999 - 500, false)
      check_sorts(vector("organ_pipe", 40001, "int32"), true)
    end)
  end)

  it("sorts patterned data, NaN and infinities", function()
    for pattern in pairs(PATTERNS) do
      for _, dtype in ipairs({ "float32", "float64" }) do
        check_sorts(vector(pattern, 5000, dtype), false, pattern)
        check_sorts(vector(pattern, 600, dtype), true, pattern)
      end
    end
  end)

  it("gives long vectors one order on any number of threads", function()
    local n = 150001
    for pattern in pairs(PATTERNS) do
      for dtype, threads in pairs({ float32 = 3, float64 = 5 }) do
        local x = vector(pattern, n, dtype)
        x = ty.where(x:isnan(), 3, x):eval()
        support.with_setting("TY_THREADS", threads, function()
          local values, sorted, positions = flat(x), flat(x:sort()), flat(x:argsort())
          assert_values(sorted, pick(values, positions), nil, pattern)
          -- Strictly rising pairs of value and position prove a stable permutation.
          for i = 2, n do
            local a, b = sorted[i - 1], sorted[i]
            if not (a < b or a == b and positions[i - 1] < positions[i]) then
              error(("%s %s: out of order at %d"):format(pattern, dtype, i))
            end
          end
          assert_values(
            { unpack(positions, 1, 50) },
            flat((select(2, x:topk(50, { largest = false }))))
          )
          assert.equal(sorted[75001], x:median():item())
          local ranks = flat(x:quantile({ 0, 0.01, 0.9, 1 }, { method = "nearest" }))
          assert_values(pick(sorted, { 1, 1501, 135001, n }), ranks, nil, pattern)
        end)
      end
    end
  end)

  it("sorts each line along any axis in any layout", function()
    for _, shape in ipairs({ { 700, 5 }, { 19, 300 } }) do
      local x = support.generate(shape, "float64", PATTERNS.close)
      for axis = 1, 2 do
        local function lines(y)
          return (axis == 1 and y:transpose() or y):totable()
        end
        local sorted, positions = {}, {}
        for i, line in ipairs(lines(x)) do
          positions[i] = plain_argsort(line)
          sorted[i] = pick(line, positions[i])
        end
        for layout, y in pairs(support.layouts(x)) do
          assert.same(sorted, lines(y:sort({ axis = axis })), layout)
          assert.same(positions, lines(y:argsort({ axis = axis })), layout)
        end
      end
    end
  end)

  it("keeps the signs of zeros and all 64 bits of integers", function()
    assert.same({ -inf, inf }, (1 / ty.tensor({ 0, -1 / inf }):sort()):totable())
    local big = ty.tensor({ 2 ^ 62, -2 ^ 63, 2 ^ 62 }, "int64") + ty.tensor({ 1, 0, 0 }, "int64")
    assert.same({ 2, 3, 1 }, big:argsort():totable())
    assert.same({ 3, 1, 2 }, big:astype("uint64"):argsort():totable())
  end)

  it("takes the top k as a stable sort would, with NaN largest", function()
    for pattern in pairs(PATTERNS) do
      for _, k in ipairs({ 0, 1, 7, 150, 1000 }) do
        check_topk(vector(pattern, 3000, "float32"), k, k ~= 7, pattern)
      end
      check_topk(vector(pattern, 3000, "float64"), 20, true, pattern)
      check_topk(vector(pattern, 40, "int16"), 40, false, pattern)
    end
    local x = support.generate({ 400, 9 }, "float32", PATTERNS.random)
    local expected = x:sort({ axis = 1, descending = true })[{ { 1, 3 } }]
    assert.same(expected:totable(), x:topk(3, { axis = 1 }):totable())
  end)

  it("names what is wrong", function()
    assert_fails("sort: axis 2 is out of range", ty.sort, { 1, 2 }, { axis = 2 })
    assert_fails("topk: k is 3, but axis 1 has 2 elements", ty.topk, { 1, 2 }, 3)
    assert_fails("topk: k must be at least 0", ty.topk, { 1, 2 }, -1)
    assert_fails("argmax: shape [0] has no elements", ty.argmax, ty.zeros({ 0 }))
  end)
end)

describe("argmin and argmax", function()
  local function plain(line, sign)
    local best = 1
    for i, value in ipairs(line) do
      if line[best] == line[best] and (value ~= value or sign * value > sign * line[best]) then
        best = i
      end
    end
    return best
  end

  it("find the first extreme or NaN along any axis, on any number of threads", function()
    math.randomseed(12)
    for _, shape in ipairs({ { 1, 70001 }, { 3001, 3 }, { 2000, 40 }, { 21, 1100 }, { 5, 6 } }) do
      for _, dtype in ipairs({ "float32", "float64", "int8" }) do
        local x = support
          .generate(shape, "float64", function()
            return dtype == "float64" and math.random(9000) == 1 and nan or math.random(5000) / 40
          end)
          :astype(dtype)
        for axis = 1, 2 do
          local least, greatest = {}, {}
          for i, line in ipairs((axis == 1 and x:transpose() or x):totable()) do
            least[i], greatest[i] = plain(line, -1), plain(line, 1)
          end
          for layout, y in pairs(support.layouts(x)) do
            support.with_setting("TY_THREADS", layout == "contiguous" and 3 or 1, function()
              assert_values(least, flat(y:argmin({ axis = axis })), nil, layout)
              assert_values(greatest, flat(y:argmax({ axis = axis })), nil, layout)
            end)
          end
        end
        assert.equal(plain(flat(x), 1), x:transpose():copy():transpose():argmax():item())
      end
    end
  end)

  it("find an extreme at every place of a row", function()
    for _, dtype in ipairs(support.DTYPES) do
      for place = 1, 131, 5 do
        local x = ty.arange(1, 132):eq(place):astype(dtype)
        assert.equal(place, x:argmax():item(), dtype)
      end
    end
  end)
end)
