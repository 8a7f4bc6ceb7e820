local support = require("spec.support")
local ty = require("tycho")

local flat, assert_values = support.flat, support.assert_values

local function total(list, term)
  local sum = 0
  for _, value in ipairs(list) do
    sum = sum + term(value)
  end
  return sum
end

local function itself(value)
  return value
end

local function variance(list)
  local mean = total(list, itself) / #list
  return total(list, function(value)
    return (value - mean) ^ 2
  end) / #list
end

local function extreme(pick)
  return function(list)
    local best = list[1]
    for _, value in ipairs(list) do
      best = pick(best, value)
    end
    return best
  end
end

local PLAIN = {
  sum = function(list)
    return total(list, itself)
  end,
  mean = function(list)
    return total(list, itself) / #list
  end,
  var = variance,
  std = function(list)
    return math.sqrt(variance(list))
  end,
  min = extreme(math.min),
  max = extreme(math.max),
}

-- Half a unit in the last place; for float64, room for the plain loop's own rounding.
local TOLERANCE = { float16 = 2 ^ -11, bfloat16 = 2 ^ -8, float32 = 2 ^ -23, float64 = 1e-11 }

-- The values that each result covers, in row-major order of the results.
local function groups_of(x, axes)
  local shape, reduced, groups = x.shape, {}, {}
  for _, axis in ipairs(axes) do
    reduced[axis] = true
  end
  for i, value in ipairs(flat(x:astype("float64"))) do
    local rest, group, scale = i - 1, 1, 1
    for axis = #shape, 1, -1 do
      if not reduced[axis] then
        group, scale = group + rest % shape[axis] * scale, scale * shape[axis]
      end
      rest = math.floor(rest / shape[axis])
    end
    groups[group] = groups[group] or {}
    table.insert(groups[group], value)
  end
  return groups
end

local function check_against_plain_loops(shape, dtype, axes)
  local x = support.generate(shape, dtype, function()
    return math.random(0, 20) - (dtype:find("^int") and 7 or 0)
  end)
  local groups, layouts = groups_of(x, axes), support.layouts(x)
  for name, plain in pairs(PLAIN) do
    local expected = {}
    for i, group in ipairs(groups) do
      expected[i] = plain(group)
    end
    for layout, arranged in pairs(layouts) do
      local result = ty[name](arranged, { axis = axes })
      local context =
        table.concat({ name, dtype, layout, table.concat(shape, "x"), unpack(axes) }, " ")
      assert_values(expected, flat(result:astype("float64")), TOLERANCE[result.dtype], context)
    end
  end
end

describe("reductions", function()
  before_each(function()
    math.randomseed(1)
  end)

  it("match plain loops for every dtype, at lengths around the vector width", function()
    for _, dtype in ipairs(support.DTYPES) do
      for i = 2, #support.LENGTHS do
        check_against_plain_loops({ support.LENGTHS[i] }, dtype, { 1 })
      end
    end
  end)

  it("match plain loops over any axes", function()
    for _, dtype in ipairs({ "int16", "float32", "float64" }) do
      for _, shape in ipairs({ { 700, 3 }, { 2, 17000 }, { 130, 40 }, { 5, 1030 }, { 300, 4 } }) do
        check_against_plain_loops(shape, dtype, { 1 })
        check_against_plain_loops(shape, dtype, { 2 })
      end
      for _, axes in ipairs({
        {},
        { 1 },
        { 2 },
        { 3 },
        { 1, 3 },
        { 2, 4 },
        { 1, 2, 4 },
        { 4, 3, 2, 1 },
      }) do
        check_against_plain_loops({ 5, 7, 1, 9 }, dtype, axes)
        check_against_plain_loops({ 3, 11, 6, 4 }, dtype, axes)
      end
    end
  end)

  it("match plain loops on many rows of every short width", function()
    for width = 1, 70 do
      check_against_plain_loops({ 19, width }, width % 2 == 0 and "float32" or "float64", { 2 })
    end
  end)

  it("keep a NaN to its own short row", function()
    for _, dtype in ipairs({ "float32", "float64" }) do
      for width = 2, 35 do
        local x = ty.ones({ 35, width }, dtype)
        x[{ width, 1 }] = 0 / 0
        for _, name in ipairs({ "min", "max", "sum", "prod", "var" }) do
          assert.same({ width }, ty[name](x, 2):isnan():nonzero()[1]:totable(), name)
        end
        assert.equal(70, (x:nanmin(2) + x:nanmax(2)):sum():item())
      end
    end
  end)

  it("give each column of 20,000,000 x 2 float32 ones the mean 1", function()
    assert.same({ 1, 1 }, ty.ones({ 2e7, 2 }, "float32"):mean({ axis = 1 }):totable())
  end)

  it("keep a long float64 sum accurate along either axis", function()
    local x = ty.full({ 1e6, 2 }, 0.1)
    assert_values({ 1e5, 1e5 }, x:sum({ axis = 1 }):totable(), 4e-15)
    assert_values({ 1e5, 1e5 }, x:transpose():copy():sum({ axis = 2 }):totable(), 4e-15)
  end)

  it("find a small variance beside a large mean", function()
    local x = ty.tensor({ 4, 7, 13, 16 }) + 1e15
    assert.equal(22.5, x:var():item())
    assert.equal(30, x:var({ ddof = 1 }):item())
  end)

  it("give the same bits on any number of threads", function()
    local x = (ty.arange(600000) * 0.7310585786 % 1):reshape({ 300, 2000 })
    local function results()
      return {
        x:sum():item(),
        x:var():item(),
        flat(x:mean({ axis = 1 })),
        flat(x:std({ axis = 2 })),
      }
    end
    local alone = support.with_setting("TY_THREADS", 1, results)
    assert.same(alone, support.with_setting("TY_THREADS", 3, results))
  end)

  it("let NaN win a minimum or maximum at any position, unless asked to skip it", function()
    for position = 1, 150 do
      local x = ty.arange(1, 151, "float32")
      x[position] = 0 / 0
      assert_values({ 0 / 0, 0 / 0 }, { x:min():item(), x:max():item() })
      assert.equal(position == 1 and 2 or 1, x:nanmin():item())
      assert.equal(position == 150 and 149 or 150, x:nanmax():item())
    end
  end)

  it("handle no elements", function()
    local empty = ty.zeros({ 0, 3 })
    assert_values({ 0 / 0 }, { empty:mean():item() })
    assert.same({ 0, 0, 0 }, empty:sum({ axis = 1 }):totable())
    assert.same({ 0 }, empty:max({ axis = 2 }).shape)
    assert.same({ 1, false, true }, { empty:prod():item(), empty:any():item(), empty:all():item() })
    support.assert_fails("max: shape [0, 3] has no elements", ty.max, empty)
  end)

  it("choose NumPy's dtypes and shapes", function()
    local x = ty.ones({ 2, 3, 4 }, "uint8")
    assert.same({ "uint64", "float64", "uint8" }, { x:sum().dtype, x:mean().dtype, x:max().dtype })
    assert.same({ 1, 3, 1 }, x:sum({ axis = { 1, -1 }, keepdims = true }).shape)
    assert.same({}, x:sum().shape)
  end)

  it("name what is wrong with their options", function()
    local x = ty.zeros({ 2, 3 })
    support.assert_fails("mean: axis 0 is out of range", ty.mean, x, { axis = 0 })
    support.assert_fails("mean: axis 2 is repeated", ty.mean, x, { axis = { 2, -1 } })
    support.assert_fails("mean: unknown option 'dim'", ty.mean, x, { dim = 1 })
    support.assert_fails("mean: expected a table of options, got true", ty.mean, x, true)
  end)
end)
