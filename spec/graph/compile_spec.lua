local support = require("spec.support")
local ty = require("tycho")

local fails, flat, T = support.assert_fails, support.flat, ty.tensor

-- A compiled `f`, and a function that tells how often `f` itself has run.
local function counted(f, opts)
  local runs = 0
  return ty.compile(function(...)
    runs = runs + 1
    return f(...)
  end, opts),
    function()
      return runs
    end
end

describe("compile", function()
  it("traces once for each signature", function()
    local f, runs = counted(function(p, scale)
      return { sum = (p.x + p[1][1]) * (scale or 1), extra = p.extra }, "text", nil
    end)
    local function call(x, scale, extra)
      local result, text = f({ x = x, { T(1, x.dtype) }, extra = extra }, scale)
      assert.same({ "text", extra }, { text, result.extra })
      return flat(result.sum)
    end
    for _ = 1, 100 do
      assert.same({ 4, 6 }, call(T({ 1, 2 }), 2))
      assert.same({ 8, 10 }, call(T({ 3, 4 }), 2))
      assert.same({ 6, 9 }, call(T({ 1, 2 }), 3))
      assert.same({ 4, 6 }, call(T({ 1, 2 }, "float32"), 2))
      assert.same({ 4 }, call(T({ 1 }), 2))
      assert.same({ 2 }, call(T({ 1 })))
      assert.same({ 2 }, call(T({ 1 }), nil, "more"))
    end
    assert.equal(6, runs())
    local inverse = ty.compile(ty.div)
    assert.same(
      { math.huge, -math.huge },
      { inverse(T(1), 0):item(), inverse(T(1), -1 / math.huge):item() }
    )
  end)

  it("keeps a bounded cache of the latest signatures", function()
    local f, runs = counted(ty.mul, { cache = 2 })
    for _, n in ipairs({ 1, 2, 1, 3, 1, 2 }) do
      assert.equal(n, f(T(1), n):item())
    end
    assert.equal(4, runs())
  end)

  it("sees every write to a captured tensor", function()
    local USES = {
      function(w, x)
        return x * w
      end,
      function(w, x)
        return x * (w + 0)
      end,
      function(w, x)
        return x * w[1]
      end,
      function(w, x)
        return x * w:flip():reshape({ 1, -1 }):max():item()
      end,
      function(w)
        return w
      end,
    }
    for _, n in ipairs({ 2, 3000 }) do
      for _, use in ipairs(USES) do
        local w, x = ty.ones(n), ty.ones(n)
        local f = ty.compile(function(y)
          return use(w, y)
        end)
        local function expect(value)
          assert.same({ value, value }, { f(x)[1], f(x)[1] })
        end
        expect(1)
        w:assign(2)
        expect(2)
        w[{ { 1, 1 } }] = 3
        expect(3)
        ty.add(w, 1, { out = w })
        expect(4)
        local memory = w:pointer()
        expect(4)
        memory[0] = 5
        expect(5)
      end
    end
  end)

  it("sees every reassignment of a captured variable or field", function()
    local CASES = {
      "local w = T(1) return function(x) return x * w end, function(n) w = T(n) end",
      "local k = 1 return function(x) return x * k end, function(n) k = n end",
      "K = 1 return function(x) return x * K end, function(n) K = n end",
      "local p = { { w = T(1) } } return function(x) return x * p[1].w end, "
        .. "function(n) p[1].w = T(n) end",
      "local p = { w1 = T(1) } return function(x) return x * p['w' .. #x] end, "
        .. "function(n) p.w1 = T(n) end",
      "local o = {} return function(x) return x * (o.k or 1) end, function(n) o.k = n end",
      "local l = { 1 } return function(x) return x * #l end, function(n) l[n] = n end",
      "local l = {} for i = 1, 20000 do l[i] = 1 end return function(x) return x * l[#l] end, "
        .. "function(n) l[#l] = n end",
      "local p = { a = { 1 } } return function(x) for _, l in pairs(p) do x = x * l[1] end "
        .. "return x end, function(n) p.a[1] = n end",
      "local k, class = 1, {} function class.scale() return k end "
        .. "local o = setmetatable({}, { __index = class }) "
        .. "return function(x) return x * o:scale() end, function(n) k = n end",
      "local k = 1 local g = ty.grad(ty.compile(function(x) return (x * k):sum() end)) "
        .. "return function(x) return g(x) end, function(n) k = n end",
      "local k = 1 return ty.trace(function(x) return x * k end, T({ 1 })), function(n) k = n end",
      "local sgd = ty.SGD({ lr = 1 }) return function(x) return (sgd:update(0 * x, -x, {})) end, "
        .. "function(n) sgd.lr = n end",
      "local seen = ty.HistogramObserver():update({ 1 }) "
        .. "return function(x) return x * select(2, seen:range()) end, "
        .. "function(n) seen:update({ n }) end",
    }
    for _, case in ipairs(CASES) do
      local globals =
        { ty = ty, T = T, pairs = pairs, select = select, setmetatable = setmetatable }
      local f, change = assert(load(case, case, "t", globals))()
      local direct, passed = ty.compile(f), ty.compile(function(g, x)
        return g(x)
      end)
      for n = 1, 3 do
        for _ = 1, 100 do -- until LuaJIT has compiled the tests
          assert.same({ n, n }, { direct(T({ 1 }))[1], passed(f, T({ 1 }))[1] }, case)
        end
        change(n + 1)
      end
    end
  end)

  it("does not trace again for fields that it does not read", function()
    local model = { w = T(2), steps = 0, history = {} }
    local f, runs = counted(function(x)
      return x * model.w
    end)
    for i = 1, 3 do
      model.steps, model.history[i] = i, f(T(i)):item()
    end
    assert.same({ { 2, 4, 6 }, 1 }, { model.history, runs() })
  end)

  it("repeats draws from math.random", function()
    local f = ty.compile(function(x)
      return x + math.random()
    end)
    math.randomseed(1)
    local expected = { math.random(), math.random() }
    math.randomseed(1)
    assert.same(expected, { f(T(0)):item(), f(T(0)):item() })
  end)

  it("sees writes to a tensor that the function made and left behind", function()
    local state
    local f = ty.compile(function(x)
      state = state or ty.ones(1)
      return x * (state * 2)
    end)
    f(T({ 1 }))
    state:assign(4)
    assert.same({ 8 }, flat(f(T({ 1 }))))
  end)

  it("does not trace again for a captured tensor that it only reads in the graph", function()
    local w = ty.ones({ 2, 2 })
    local f, runs = counted(function(x)
      return x:matmul(w:transpose())
    end)
    for i = 1, 3 do
      w:assign(i)
      assert.same({ 2 * i, 2 * i }, flat(f(ty.ones(2))))
    end
    assert.equal(1, runs())
  end)

  it("repeats random draws and writes to captured tensors", function()
    local rng, twin, calls = ty.random.new(1), ty.random.new(1), ty.zeros(1)
    local noisy = ty.compile(function(x, source)
      return x + (source or rng):normal({ 2 })
    end)
    local counting = ty.compile(function(x)
      calls[1] = calls[1] + 1
      return x
    end)
    for i = 1, 6 do
      assert.same(flat(twin:normal({ 2 })), flat(noisy(T(0), i > 3 and rng or nil)))
      counting(T(0))
    end
    assert.equal(6, calls[1])
  end)

  it("gives results that share nothing", function()
    for _, n in ipairs({ 2, 3000 }) do
      local f = ty.compile(function(x)
        return x * 2, x * 2, (x * 2):reshape({ 1, n }), x:copy(), x * 1, ty.ones(n)
      end)
      local x, kept = ty.ones(n), {}
      for call = 1, 3 do
        for i, result in ipairs({ f(x) }) do
          assert.equal(i <= 3 and 2 or 1, result:min():item())
          kept[result:assign(-10 * call - i)] = -10 * call - i
        end
      end
      for result, value in pairs(kept) do
        assert.equal(value, result:max():item())
      end
    end
  end)

  it("keeps earlier results also where it runs uncompiled", function()
    local rng, twin, buffer = ty.random.new(1), ty.random.new(1), ty.zeros(1)
    local f = ty.compile(function()
      return buffer:assign(rng:normal({ 1 }))
    end)
    for _, result in ipairs({ f(), f(), f(), f() }) do
      assert.equal(twin:normal({ 1 })[1], result[1])
    end
  end)

  it("releases intermediates at their last use", function()
    local f = ty.compile(function(x)
      local watch = ty.custom_op({
        forward = function(y)
          return T(ty.memory().live) + y[1] * 0
        end,
      })
      for _ = 1, 30 do
        x = x:cumsum()
      end
      return watch(x)
    end)
    local x = ty.zeros(2 ^ 14)
    f(x)
    local before = ty.memory({ collect = true }).live
    assert.is_true(f(x):item() - before < 3 * 8 * x.size)
  end)

  it("composes with grad in either order", function()
    local function cubes(x)
      return (x ^ 3):sum()
    end
    local compiled, runs = counted(cubes)
    local outer, inner = ty.grad(compiled), ty.compile(ty.grad(cubes))
    for i = 1, 3 do
      assert.same({ 3 * i * i, 3 * i * i }, { outer(i):item(), inner(T(i)):item() })
    end
    assert.equal(1, runs())
    assert.equal(12, ty.grad(outer)(2):item())
    assert.equal(
      24,
      ty.grad(function(x)
        return compiled(x) * 2
      end)(2):item()
    )
  end)

  it("names the line that branches on a traced value", function()
    local function branching(x)
      return x:sum() > 0 and x or -x
    end
    local line = debug.getinfo(branching).linedefined + 1
    local message = ("compile_spec.lua:%d: compile: cannot read or branch"):format(line)
    fails(message, ty.compile(branching), T({ 1 }))
    fails(
      "a shape that depends on values",
      ty.compile(function(x)
        return x[x:gt(0)]
      end),
      T({ 1 })
    )
    fails("cannot be written in place", ty.compile(ty.assign), T({ 1 }), 2)
    fails(
      "changed argument 1, a table of tensors",
      ty.compile(function(p)
        p.x = p.x + 1
      end),
      { x = T(1) }
    )
    fails(
      "was changed after the graph had used it",
      ty.compile(function(x)
        local mask = ty.ones(1)
        local y = x * mask
        mask:assign(0)
        return y
      end),
      T({ 1 })
    )
  end)

  it("recovers from a failed run, and may be called from inside itself", function()
    local f = ty.compile(function(x, positions)
      return (x * 2):take(positions) + 1
    end)
    local x = T({ 5, 6 })
    f(x, T({ 1 }))
    fails("out of range", f, x, T({ 3 }))
    assert.same({ 13 }, flat(f(x, T({ 2 }))))
    local factorial
    local recurse = ty.custom_op({
      forward = function(n)
        return n < 1 and T(1) or factorial(n)
      end,
    })
    factorial = ty.compile(function(n)
      return (n + 0) * recurse(n - 1)
    end)
    assert.same(
      { 6, 120, 24 },
      { factorial(T(3)):item(), factorial(T(5)):item(), factorial(T(4)):item() }
    )
  end)

  it("survives a scope around its first call", function()
    local f = ty.compile(ty.grad(function(x)
      return (x * T({ 1, 2 })):mean()
    end))
    ty.scope(f, T({ 0, 0 }))
    assert.same({ 0.5, 1 }, flat(f(T({ 0, 0 }))))
  end)

  it("takes 100,000 nodes, and thousands of constants, inputs and outputs", function()
    local f = ty.compile(function(list)
      local sum, doubled = T(0), {}
      for i, x in ipairs(list) do
        doubled[i] = x * T(2)
      end
      for i = 1, 50000 do
        sum = sum + list[i % #list + 1] * (i + 0.5)
      end
      return sum, doubled
    end)
    f(ty.unstack(ty.zeros(3000)))
    local sum, doubled = f(ty.unstack(ty.ones(3000)))
    assert.same({ 50000 * 50002 / 2, 3000, 2 }, { sum:item(), #doubled, doubled[3000]:item() })
  end)

  it("hands out each link of a long chain of reshapes", function()
    local f = ty.compile(function(x)
      local links = { x + 1 }
      for i = 2, 10000 do
        links[i] = links[i - 1]:reshape({ i % 2 + 1, -1 })
      end
      return links
    end)
    f(T({ 0, 0 }))
    local links = f(T({ 1, 2 }))
    links[1]:assign(0)
    assert.same({ { 2, 3 } }, links[10000]:totable())
  end)

  it("treats keys and names as data, also in restricted mode", function()
    local script = [=[
      local ty = require("tycho")
      local key = "]] \"\n) error('ran') --"
      local op = ty.custom_op({ name = key, forward = ty.exp, backward = function(g, y) return g * y end })
      local f = ty.compile(ty.grad(function(p) return ty.tag(op(p[key]), key):sum() end))
      f({ [key] = ty.ones(1) })
      print(f({ [key] = ty.zeros(1) })[key][1], (ty.gradcheck(op, { 1 })))
    ]=]
    local status, output, complaint =
      support.shell("tycho --restricted -e " .. support.quote(script))
    assert.same({ 0, "1\ttrue\n" }, { status, output }, complaint)
  end)
end)

describe("a graph", function()
  local function loss(w, x)
    local _ = x:exp() * 3
    local hidden = ty.tag(w * x, "hidden")
    return (hidden * (w * x) * (T(2) + 1)):sum()
  end
  local w, x = T({ 1, 2 }), T({ 3, 4 })

  it("prints without dead nodes, repeated nodes and operations on constants", function()
    assert.equal(
      [[
v1: float64 [2] = argument 1
v2: float64 [2] = argument 2
v3: float64 [2] = mul(v1, v2)  -- hidden
v4: float64 [2] = mul(v3, v3)
v5: float64 [] = constant
v6: float64 [2] = mul(v4, v5)
v7: float64 [] = sum(v6)
result 1 = v7]],
      tostring(ty.trace(loss, w, x))
    )
  end)

  it("draws as DOT, in which names stay text", function()
    local dot = ty.trace(function(y)
      return ty.tag(-y, '"]; a -> b \\N &lt;\n')
    end, w):dot()
    assert.equal(
      [[
digraph {
  node [shape=box];
  n1 [label="argument 1\nfloat64 [2]", shape=ellipse];
  n2 [label="neg\nfloat64 [2]\n\"]; a -> b \\N &amp;lt;\\x0a"];
  n1 -> n2;
  n3 [label="result 1", shape=ellipse];
  n2 -> n3;
}
]],
      dot
    )
  end)

  it("runs its taps on values and gradients, until they are removed", function()
    local graph, seen, moments = ty.trace(ty.grad(loss), w, x), {}, ty.Moments()
    assert.same({ "hidden" }, graph:names())
    local remove = graph:tap("hidden", function(grad, name)
      table.insert(seen, { name, flat(grad) })
      grad:assign(0)
    end, { gradient = true })
    graph:tap("hidden", moments)
    assert.same({ 54, 192 }, flat(graph:run(w, x)))
    assert.same({ 6 }, flat(graph(T({ 1 }), T({ 1 }))))
    remove()
    graph(w, x)
    assert.same({ { "hidden", { 9, 24 } }, { "hidden", { 3 } } }, seen)
    assert.near(23 / 5, T(moments:mean()):item(), 1e-14)
    fails("no value is named 'hiden' (the names are hidden)", graph.tap, graph, "hiden", print)
  end)

  it("runs its taps under grad and compile", function()
    local graph, seen = ty.trace(loss, w, x), {}
    local step = ty.compile(ty.grad(graph))
    step(w, x)
    graph:tap("hidden", function(grad)
      table.insert(seen, flat(grad))
    end, { gradient = true })
    ty.grad(graph)(w, x)
    step(w, x)
    assert.same({ { 9, 24 }, { 9, 24 } }, seen)
  end)
end)
