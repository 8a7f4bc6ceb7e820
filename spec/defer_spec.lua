local native = require("tycho.native")
local support = require("spec.support")
local ty = require("tycho")

local ROWS, COLUMNS = 36, 36
local DTYPES = { "bool", "uint8", "int32", "int64", "float16", "bfloat16", "float32", "float64" }
local UNARY = { "neg", "abs", "sqrt", "cube", "sign", "logical_not" }
local BINARY = { "add", "sub", "mul", "div", "maximum", "lt", "eq", "floor_divide", "bitwise_xor" }
local TRANSCENDENTAL = { "exp", "log", "tanh", "sin", "erf", "sigmoid", "cbrt", "gelu", "softplus" }
local REDUCTIONS = { "sum", "mean", "max", "var" }

local function pick(list)
  return list[math.random(#list)]
end

-- The dtype, shape and every value, exactly: %a tells -0 from 0.
local function fingerprint(x)
  local words = { x.dtype, table.concat(x.shape, "x") }
  for _, value in ipairs(support.flat(x)) do
    table.insert(words, type(value) == "number" and ("%a"):format(value) or tostring(value))
  end
  return table.concat(words, " ")
end

local function fresh()
  local scale = pick({ 1, 0.37 })
  return support
    .generate({ ROWS, COLUMNS }, "float64", function()
      return math.random(0, 40) * scale
    end)
    :astype(pick(DTYPES))
end

local WHOLE_VIEWS = {
  ty.transpose,
  function(x)
    return x[{ { nil, nil, -1 } }]
  end,
  function(x)
    return x:reshape({ -1 }):reshape(x.shape)
  end,
}

local PARTS = { { { 1, 20 } }, { { 17, 36 } }, { {}, { 2, 21 } }, { 3 }, { {}, { 5, 5 } } }

-- Deferred positions from 1 to n, which depend on the values of `x`.
local function positions(x, n)
  return x:astype("int64") * 37 % n + 1
end

-- Each takes a function that picks a live tensor, and gives a new tensor or nothing.
local STATEMENTS = {
  fresh,
  function(any)
    return ty[pick(UNARY)](any())
  end,
  function(any)
    return ty[pick(BINARY)](any(), any())
  end,
  function(any)
    return (any() + any()) * pick({ 2, 0.5 }) - any()
  end,
  function(any)
    return ty[pick(BINARY)](any()[pick({ PARTS[4], PARTS[5] })] + 1, any())
  end,
  function(any)
    return ty.where(any():gt(5), any(), any())
  end,
  function(any)
    return any():astype(pick(DTYPES))
  end,
  function(any)
    return pick(WHOLE_VIEWS)(any())
  end,
  function(any)
    return any() - ty[pick(REDUCTIONS)](any(), { axis = pick({ 1, 2, { 1, 2 } }), keepdims = true })
  end,
  function(any)
    any():assign(any())
  end,
  function(any)
    local x = any()
    x:assign(x * 2 + any())
  end,
  function(any)
    local x = any()
    ty[pick(BINARY)](pick({ x, x:transpose(), x + 1 }), any(), { out = x })
  end,
  function(any)
    local x = any()
    x[pick({ PARTS[1], PARTS[2] })] = pick({ x, any() })[pick({ PARTS[1], PARTS[2] })] * 3
  end,
  function(any)
    any()[pick(PARTS)] = 1
  end,
  function(any)
    any()[{ math.random(ROWS), math.random(COLUMNS) }] = 7
  end,
  function(any)
    return ty[pick(TRANSCENDENTAL)](ty[pick(TRANSCENDENTAL)](any() / 8) * 3 - any()) + 1
  end,
  function(any)
    local x = any()
    ty[pick({ "pow", "hypot", "atan2", "logaddexp" })](x:tanh(), pick({ x, any() }), { out = x })
  end,
  function(any)
    local x = any()
    x[pick({ x, x.T, any() }):gt(9)] = pick({ 3, any():max() })
  end,
  function(any)
    local x, mask = any(), any():lt(20)
    x[mask] = pick({ x, any() })[mask] * 2
  end,
  function(any)
    local x = any()
    x[positions(any()[1], ROWS)] = pick({ x, x + 1, any() * 2 })
  end,
  function(any)
    local x = any()
    x:put(positions(pick({ x, any() }), x.size), x * 2, { add = pick({ true, false }) })
  end,
  function(any)
    local x = any()
    x:put_along_axis(positions(x, ROWS), any() + x, { axis = pick({ 1, 2 }), add = true })
  end,
  function(any)
    return any():scatter_add(positions(any(), ROWS * COLUMNS), any():abs())
  end,
  function(any) -- counts of each row go into a table that expressions read, the input among them
    local counts = any():astype("int64"):copy()
    local before = counts + 1
    native.tally(counts, pick({ before, any() * 2 }), nil, ty.arange(COLUMNS - 2), 0, 2)
    return pick({ before, counts })
  end,
  function(any)
    local x = any() * 2
    return ty[pick({ "sort", "cumsum", "softmax", "argsort" })](x, pick({ 1, 2 })) + x
  end,
  function(any)
    return (any() - 1):bucketize(any()[1]:nan_to_num():sort()) + (any() + 1):matmul(any() / 2)
  end,
}

local has_succeeded = {}

-- What a program observes: each error, some values on the way, and all values at the end.
local function run_program(seed)
  math.randomseed(seed)
  local tensors, seen = { fresh(), fresh() }, {}
  local function any()
    return pick(tensors)
  end
  for step = 1, 60 do
    local statement = pick(STATEMENTS)
    local succeeded, result = pcall(statement, any)
    has_succeeded[statement] = has_succeeded[statement] or succeeded
    table.insert(succeeded and result and tensors or seen, result or "")
    if #tensors > 6 then
      local dropped = table.remove(tensors, math.random(#tensors))
      if step % 2 == 0 then
        dropped:free()
      end
    end
    if step % 20 == 0 then
      ty.memory({ collect = seed % 10 == 0 })
      table.insert(seen, fingerprint(any():sum()))
    end
  end
  for _, x in ipairs(tensors) do
    table.insert(seen, fingerprint(x))
  end
  return seen
end

local function deferring(on, fn)
  return support.with_setting("TY_DEFER", on and 1 or 0, fn)
end

local function live_bytes()
  return ty.memory({ collect = true }).live
end

describe("deferred expressions", function()
  it("give the bits of immediate evaluation in random programs", function()
    for seed = 1, 150 do
      local function program()
        return run_program(seed)
      end
      local immediate, deferred = deferring(false, program), deferring(true, program)
      assert.equal(#immediate, #deferred)
      for i = 1, #immediate do
        assert.is_true(immediate[i] == deferred[i], ("seed %d, observation %d"):format(seed, i))
      end
    end
    for i, statement in ipairs(STATEMENTS) do
      assert.is_true(has_succeeded[statement], ("statement %d always failed"):format(i))
    end
  end)

  it("keep their values when an input is written afterwards", function()
    local x = ty.ones(2000)
    local before_element = x * 2
    x[1] = 100
    local before_all = x * 3
    x:assign(0)
    assert.same(
      { 4000, 6297, 0 },
      { before_element:sum():item(), before_all:sum():item(), x:sum():item() }
    )
  end)

  it("allocate nothing of the input's size on the way to a reduction", function()
    local _, output = support.shell(
      [[TYCHO_DEFER=1 tycho -e '
      local x, y = ty.zeros(4e6), ty.zeros(4e6)
      local before = ty.memory().peak
      print((((x - y + 2) ^ 3):mean() + (x * y):var()):item(), ty.memory().peak - before < 2^18)']]
    )
    assert.equal("8\ttrue\n", output)
  end)

  it("run a chain of 20,000 steps in bounded memory", function()
    local x, before = ty.zeros(5000), live_bytes()
    for _ = 1, 20000 do
      x = x + 1
    end
    assert.equal(20000, x:mean():item())
    assert.is_true(live_bytes() - before < 200000)
  end)

  it("compute a subexpression once however often it is shared", function()
    local x = ty.ones(5000)
    for _ = 1, 300 do -- as a tree this has 2^600 leaves
      local half = x * 0.5
      x = (half + half) * (x + x)
      x = x / 2
    end
    assert.equal(1, x:mean():item())
  end)

  it("do not keep large inputs alive for a small result", function()
    local before, kept = live_bytes(), {}
    for i = 1, 20 do
      kept[i] = ty.full({ 1000, 1000 }, i)[1] * 2
    end
    assert.is_true(live_bytes() - before < 1e6)
    assert.equal(40, kept[20]:mean():item())
  end)

  it("copy only the row that is read when a matrix is updated row by row", function()
    local _, output = support.shell([[tycho -e '
      local m = ty.zeros({ 50, 100000 })
      local before = ty.memory().live
      local row = m[1] + 1
      m[1] = row
      print(ty.memory().live - before < 2e6, m:sum())']])
    assert.equal("true\t100000\n", output)
  end)
end)
