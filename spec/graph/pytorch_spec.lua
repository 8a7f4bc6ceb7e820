local reference = require("spec.graph.pytorch_reference")
local support = require("spec.support")
local ty = require("tycho")

local function assert_close(expected, actual, context)
  assert.same(ty.tensor(expected).shape, actual.shape, context)
  assert.is_true(ty.allclose(actual, expected, { rtol = 1e-9, atol = 1e-11 }), context)
end

describe("PyTorch has the same first and second derivatives of", function()
  for _, case in ipairs(reference.cases) do
    it(case.code, function()
      local inputs, source = {}, ""
      for name in pairs(case.first) do
        inputs[name] = ty.tensor(reference.inputs[name])
        source = source .. ("local %s = inputs.%s "):format(name, name)
      end
      local f = assert(
        load(("local ty = ... return function(inputs) %s return %s end"):format(source, case.code))
      )(ty)
      local function squares(p)
        local sum = 0
        for _, grad in pairs(ty.grad(f)(p)) do
          sum = sum + grad:square():sum()
        end
        return sum
      end
      local function all(p)
        local value, first = ty.value_and_grad(f)(p)
        return value, first, ty.grad(squares)(p)
      end
      local compiled = ty.compile(all)
      compiled(inputs)
      for _, run in ipairs({ all, compiled }) do
        local value, first, second = run(inputs)
        assert_close(case.value, value, "value")
        for name in pairs(inputs) do
          assert_close(case.first[name], first[name], "first by " .. name)
          assert_close(case.second[name], second[name], "second by " .. name)
        end
      end
    end)
  end
end)

describe("an optimiser", function()
  local gradient = ty.grad(function(p)
    return (p.b:sin() * p.b):sum()
  end)

  for _, case in ipairs(reference.optimizers) do
    it("takes PyTorch's steps, in place and compiled: " .. case.code, function()
      local optimizer = assert(load("local ty = ... return " .. case.code))(ty)
      local in_place, pure =
        { b = ty.tensor(reference.inputs.b) }, { b = ty.tensor(reference.inputs.b) }
      local state, traces = optimizer:init(pure), 0
      local update = ty.compile(function(p, old_state)
        traces = traces + 1
        return optimizer:update(p, gradient(p), old_state)
      end)
      for _ = 1, 10 do
        ty.scope(function()
          optimizer:step(in_place, gradient(in_place))
        end)
        pure, state = update(pure, state)
      end
      assert_close(case.b, in_place.b)
      assert_close(case.b, pure.b)
      assert.equal(1, traces)
    end)
  end

  it("keeps the dtype, and does not lose small terms in half precision", function()
    for _, dtype in ipairs(support.FLOATS) do
      local w = ty.Adam({ lr = 0.5 }):step(ty.ones(2, dtype), ty.tensor({ 0, 1e-4 }, dtype))
      assert.equal(dtype, w.dtype)
      support.assert_values({ 1, 0.5 }, support.flat(w), 1e-3)
    end
  end)

  it("changes nothing if a gradient is missing", function()
    local p = { ty.ones(2), { w = ty.ones(2) } }
    local sgd = ty.SGD()
    support.assert_fails(
      "parameters[2].w has no gradient of its shape, [2]",
      sgd.step,
      sgd,
      p,
      { ty.ones(2) }
    )
    assert.same({ 1, 1 }, support.flat(p[1]))
    support.assert_fails("parameters.a is a number", sgd.step, sgd, { a = 1 }, { a = ty.tensor(1) })
    support.assert_fails("momentum must be at least 0 and below 1", ty.SGD, { momentum = 1 })
  end)
end)
