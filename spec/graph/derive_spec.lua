local support = require("spec.support")
local ty = require("tycho")
require("tycho.graph.assertions")

local fails, flat, T = support.assert_fails, support.flat, ty.tensor

local function total(f)
  return ty.grad(function(...)
    return f(...):sum()
  end)
end

describe("grad", function()
  it("gives interp the slope of the line that starts at a point", function()
    local grad = total(function(x)
      return ty.interp(x, { 0, 1, 2 }, { 0, 3, 8 })
    end)
    assert.same({ 0, 3, 3, 5, 0 }, flat(grad(T({ -1, 0, 0.5, 1, 3 }))))
  end)

  it("gives dy / n for a mean and cube_bp for a cube", function()
    assert.same({ 0.25, 0.25, 0.25, 0.25 }, flat(ty.grad(ty.mean)(ty.zeros({ 2, 2 }))))
    for _, dtype in ipairs(support.FLOATS) do
      local _, pullback = ty.vjp(ty.cube, ty.arange(1, 7, dtype))
      local grad = pullback(ty.full({ 6 }, 0.5))
      assert.same({ dtype, { 1.5, 6, 13.5, 24, 37.5, 54 } }, { grad.dtype, flat(grad) })
    end
    assert.equal(2 ^ -17, ty.grad(ty.mean)(ty.zeros({ 2 ^ 17 }, "float16"))[1])
  end)

  it("keeps a zero upstream gradient zero where the local derivative is infinite", function()
    for _, branch in ipairs({ ty.exp, ty.cosh, ty.expm1 }) do
      for _, after in ipairs({ ty.positive, ty.cube, ty.square, ty.log, ty.sin }) do
        local first = total(function(x)
          return ty.where(x:le(0), after(branch(x)), 1 + x)
        end)
        assert.equal(1, first(T(100, "float32")):item())
        assert.equal(0, ty.grad(first)(T(100, "float32")):item())
        assert.equal(1, ty.compile(first)(T(100, "float32")):item())
      end
    end
    local guarded = total(function(x)
      return ty.where(x:gt(0), x:sqrt() + x:log() + 1 / x + x / 0 * 0, 0)
    end)
    assert.same({ 0, 0 }, flat(guarded(T({ 0, -1 }))))
    assert.equal(math.huge, ty.grad(ty.sqrt)(0):item())
  end)

  it("takes stated slopes at kinks and zeros", function()
    assert.same({ -1, 0, 1 }, flat(total(ty.abs)(T({ -1, 0, 1 }))))
    assert.same({ 0, 0, 1 }, flat(total(ty.relu)(T({ -1, 0, 1 }))))
    assert.same({ 0.5, 0, 0.5 }, flat(ty.grad(ty.max)(T({ 3, 1, 3 }))))
    assert.same({ 0, 0 }, flat(ty.grad(ty.linalg.norm)(ty.zeros(2))))
    assert.same({ 0, 0 }, flat(ty.grad(ty.std)(ty.ones(2))))
    assert.same({ 0, 6, 0 }, flat(ty.grad(ty.prod)(T({ 2, 0, 3 }))))
    assert.same({ 1, 8, 0 }, flat(total(ty.cumprod)(T({ 2, 0, 3 }))))
    support.assert_values(
      { 4, -2, -2, 1 },
      flat(ty.grad(ty.linalg.det)(T({ { 1, 2 }, { 2, 4 } }))),
      1e-14
    )
    assert.has_correct_gradient(ty.linalg.pinv, { ty.eye(3) }, { order = 2 })
  end)

  it("sums many half-precision contributions without losing them", function()
    for _, dtype in ipairs({ "float16", "bfloat16" }) do
      local grad = ty.grad(function(x)
        local half, sum = x / 2, 0
        for _ = 1, 4096 do
          sum = sum + x:astype("float32") + half:astype("float32")
        end
        return sum
      end)(T(1, dtype))
      assert.same({ dtype, 6144 }, { grad.dtype, grad:item() })
    end
  end)

  it("follows any control flow", function()
    local function power(x, n)
      return n == 0 and 1 or x * power(x, n - 1)
    end
    assert.equal(80, ty.grad(power)(2, 5):item())
    local f = ty.grad(function(x)
      local sum = 0
      for i = 1, #x do
        sum = x[i] > 0 and sum + x[i] ^ 2 or x[i] == 0 and sum + 7 * x[i] or sum
      end
      while sum:item() < 100 do
        sum = sum * 2
      end
      return sum
    end)
    assert.same({ 24, 0, 28, 32 }, flat(f(T({ 3, -1, 0, 4 }))))
    assert.equal(0, ty.grad(power)(2, 0):item())
  end)

  it("gives gradients the structure of the arguments", function()
    local model = setmetatable(
      { layers = { { w = T({ 1, 2 }) } }, scale = 3, name = "m", idle = T({ 1 }) },
      {
        __index = {
          apply = function(self, x)
            return (self.layers[1].w * x):sum() * self.scale
          end,
        },
      }
    )
    local value, by_x, by_model, aux = ty.value_and_grad(function(m, x)
      return m:apply(x), { doubled = x * 2 }
    end, { argnums = { 2, 1 }, has_aux = true })(model, T({ 10, 20 }))
    assert.same({ 150, { 3, 6 }, { 20, 40 } }, { value:item(), flat(by_x), flat(aux.doubled) })
    assert.same(
      { { 30, 60 }, 50, { 0 } },
      { flat(by_model.layers[1].w), by_model.scale:item(), flat(by_model.idle) }
    )
    assert.is_nil(by_model.name)
  end)

  it("gives each argument a gradient of its own, which can be written", function()
    local x = T({ 1, 2 })
    local a, b = ty.grad(function(p, q)
      return (p + q):sum()
    end, { argnums = { 1, 2 } })(x, x)
    a:assign(5)
    assert.same({ 1, 1 }, flat(b))
  end)

  it("nests to any order without confusing levels", function()
    local f = ty.sin
    for _ = 1, 5 do
      f = ty.grad(f)
    end
    assert.near(math.cos(0.5), f(0.5):item(), 1e-15)
    local function outer(combine)
      return ty.grad(function(x)
        return x * ty.grad(function(y)
          return combine(x, y)
        end)(x)
      end)(3):item()
    end
    assert.equal(1, outer(ty.add))
    assert.equal(6, outer(ty.mul))
    assert.equal(
      0,
      outer(function(x)
        return x
      end)
    )
  end)

  it("takes linear time and no stack for 100,000 operations", function()
    assert.equal(
      1,
      ty.grad(function(x)
        for _ = 1, 100000 do
          x = x + 1
        end
        return x
      end)(0):item()
    )
    local grad = ty.grad(function(x)
      local parts = {}
      for i = 1, #x do
        parts[i] = x[i]
      end
      return ty.stack(parts):sum()
    end)(ty.zeros(20000))
    assert.equal(20000, grad:sum():item())
  end)

  it("places the gradients of views of a large tensor", function()
    local x = ty.random.new(1):normal({ 1, 2, 50, 60 })
    local function f(y)
      return y[{ 1, 2, { 3, 40, 3 }, { nil, nil, -2 } }] ^ 2,
        y:im2col(3, { stride = 2, dilation = 2 }) ^ 3,
        y[1][1]:diagonal():sin(),
        y[1][2][7]:sliding_window_view(4):broadcast_to({ 2, 57, 4 })
    end
    assert.has_correct_gradient(f, { x }, { fast = true, order = 2 })
    local gradient = total(function(y)
      return (select(2, f(y)))
    end)
    local compiled = ty.compile(gradient)
    compiled(x * 2)
    assert.same(flat(gradient(x)), flat(compiled(x)))
  end)

  it("keeps derivatives apart in coroutines that take turns", function()
    local function square(x)
      coroutine.yield()
      return x * x
    end
    local first, second = coroutine.wrap(ty.grad(square)), coroutine.wrap(ty.grad(square))
    first(1)
    second(2)
    assert.same({ 2, 4 }, { first():item(), second():item() })
    assert.is_false(require("tycho.dispatch").level)
  end)

  it("stops at stop_gradient", function()
    assert.equal(
      3,
      ty.grad(function(x)
        return x * ty.stop_gradient({ x })[1]
      end)(3):item()
    )
  end)

  it("refuses a gradient that could only come through binning", function()
    local x, edges = T({ 0.5, 1.5 }), { 0, 1, 2 }
    fails(
      "argument 1 could only come through bucketize, which has no gradient",
      total(function(y)
        return ty.bucketize(y * 2, edges):astype("float64")
      end),
      x
    )
    fails(
      "argument 1.x could only come through a histogram",
      total(function(p)
        return ty.histogram(p.x, { bins = 2 }) * p.w
      end),
      { x = x, w = x }
    )
    fails(
      "could only come through a histogram",
      total(function(y)
        return select(2, ty.self_binning_histogram(y, { num_bins = 2 })) * 1.5
      end),
      x
    )
    fails(
      "the weights have no gradient",
      total(function(w)
        return ty.histogram(x, { bins = 2, weights = w }) + w
      end),
      x
    )
    local function looked_up(y)
      return y * T({ 10, 20 }):take(ty.bucketize(y, edges))
    end
    assert.same({ 10, 20 }, flat(total(looked_up)(x)))
    assert.same({ 0, 0 }, flat(total(total(looked_up))(x)))
  end)

  it("names the operation that was given a freed tensor", function()
    local freed = T({ 1 })
    freed:free()
    local function give_freed()
      return freed
    end
    for _, name in ipairs({ "grad", "jacobian", "hessian", "compile" }) do
      fails(name .. ": the tensor was freed", ty[name](ty.sum), freed)
      fails(name .. ": the tensor was freed", ty[name](give_freed), 1)
    end
    fails("gradcheck: the tensor was freed", ty.gradcheck, ty.sum, { freed })
    fails("stop_gradient: the tensor was freed", ty.stop_gradient, { freed })
  end)

  it("explains misuse, at the user's line", function()
    local x = T({ 1, 2 })
    fails("derive_spec.lua:", function()
      return (ty.grad(ty.sin)(x))
    end)
    fails("must have one element, but its shape is [2]", ty.grad(ty.sin), x)
    fails("dtype int64", ty.grad(ty.sum), ty.arange(3))
    fails(
      "argument 2 must be a tensor, a number or a table of them, got nil",
      ty.grad(ty.sum, { argnums = 2 }),
      x
    )
    fails("expected a function", ty.grad, 3)
    fails("item() drops the derivative", ty.grad(ty.item), 3)
    fails("a result of dtype int64 has no gradient", ty.grad(ty.argmax), x)
    fails(
      "stop cannot be a value that is being differentiated",
      total(function(y)
        return ty.linspace(0, y, 3)
      end),
      1
    )
    fails("full_matrices = false", total(ty.linalg.svd), ty.eye(3)[{ {}, { 1, 2 } }])
    local loop = {}
    loop.self = loop
    fails("holds itself", ty.grad(ty.sum), loop)
    local leaked
    total(function(y)
      leaked = y
      return y
    end)(x)
    fails("escaped", ty.add, leaked, 1)
    fails("escaped", ty.concatenate, { leaked })
    fails("escaped", total(ty.mul), x, leaked)
    assert.equal("escaped tensor", tostring(leaked))
  end)
end)

describe("changing a tensor that a derivative needs", function()
  local WRITES = {
    function(w)
      w:assign(7)
    end,
    function(w)
      w[1] = 7
    end,
    function(w)
      w:flip()[{ { 1, 1 } }] = 7
    end,
    function(w)
      ty.add(w, 1, { out = w })
    end,
    function(w)
      w:put({ 1 }, 7)
    end,
    function(w)
      w:pointer()[0] = 7
    end,
  }

  it("is an error, however it is written", function()
    for _, write in ipairs(WRITES) do
      for _, n in ipairs({ 2, 3000 }) do
        local w = ty.ones(n)
        local _, pullback = ty.vjp(function(x)
          return x * w
        end, ty.ones(n))
        write(w)
        fails("was changed while the derivative still needed it", pullback, ty.ones(n))
      end
    end
    local x = T({ 1, 2 })
    fails(
      "was changed",
      total(function(y)
        local sum = y:sum()
        x:assign(0)
        return sum + y
      end),
      x
    )
    fails(
      "cannot be written in place",
      total(function(y)
        y[1] = 0
        return y
      end),
      x
    )
    fails(
      "cannot be written in place",
      total(function(y)
        return ty.exp(y, { out = ty.zeros(2) })
      end),
      x
    )
  end)

  it("is harmless for shared memory, results, and what no rule reads", function()
    local w, offset, x = T({ 2, 3 }), T({ 0, 0 }), T({ 1, 1 })
    local w_memory, x_memory = w:pointer(), x:pointer()
    local y, pullback = ty.vjp(function(input)
      local squared = ty.scope(function()
        return input * input
      end)
      ty.stop_gradient(squared):assign(0)
      return (squared * w + offset):abs()
    end, x)
    w_memory[0], x_memory[1] = 100, 100
    offset:assign(5)
    y:assign(-1)
    assert.same({ 4, 6 }, flat(pullback({ 1, 1 })))
  end)
end)

describe("jvp, jacobian and hessian", function()
  local a = ty.arange(24, "float64"):reshape({ 12, 2 })

  it("agree with known matrices, by rows and by columns", function()
    for _, matrix in ipairs({ a, a:transpose() }) do
      local x = ty.ones({ matrix.shape[2], 1 })
      local jacobian = ty.jacobian(ty.matmul, { argnums = 2 })(matrix, x)
      assert.same({ matrix.shape[1], 1, matrix.shape[2], 1 }, jacobian.shape)
      assert.same(flat(matrix), flat(jacobian))
    end
    assert.same(
      { { 0, 0, 2 }, { 0, 0, 1 }, { 2, 1, 0 } },
      ty.hessian(ty.prod)(T({ 1, 2, 0 })):totable()
    )
  end)

  it("nest the structures of results and arguments", function()
    local function f(p)
      return { sum = p.x + p.y, scaled = { p.x * a }, count = 3 }
    end
    local jacobian = ty.jacobian(f)({ x = 2, y = 5 })
    assert.same(
      { 1, flat(a), { 12, 2 } },
      { jacobian.sum.y:item(), flat(jacobian.scaled[1].x), jacobian.scaled[1].y.shape }
    )
    local value, tangent = ty.jvp(f, { { x = 2, y = 5 } }, { { x = 1, y = 10 } })
    assert.same(
      { 7, 11, flat(a) },
      { value.sum:item(), tangent.sum:item(), flat(tangent.scaled[1]) }
    )
    fails(
      "tangents[1].y must have shape [], got nil",
      ty.jvp,
      f,
      { { x = 2, y = 5 } },
      { { x = 1 } }
    )
    local first, second = ty.hessian(function(x, y)
      return x ^ 2 * y
    end, { argnums = { 1, 2 } })(3, 5)
    assert.same(
      { 10, 6, 6, 0 },
      { first[1]:item(), first[2]:item(), second[1]:item(), second[2]:item() }
    )
  end)

  it("handle empty tensors", function()
    assert.same({ 0, 3, 0, 3 }, ty.jacobian(ty.exp)(ty.zeros({ 0, 3 })).shape)
    assert.same({ 0, 0, 0 }, flat(total(ty.add)(ty.ones({ 1, 3 }), ty.zeros({ 0, 3 }))))
  end)
end)

describe("custom_op", function()
  local by_hand = ty.custom_op({
    name = "by_hand",
    forward = function(x, power)
      return x:map(function(element)
        return element ^ power
      end)
    end,
    backward = function(grad, _, x, power)
      return grad * power * x ^ (power - 1)
    end,
  })

  it("takes any Lua forward, and differentiates its rule in turn", function()
    assert.has_correct_gradient(function(x)
      return by_hand(x, 4)
    end, { T({ 1, -2 }) }, { order = 3 })
    local compiled = ty.compile(total(by_hand))
    compiled(T({ 1, 1 }), 3)
    assert.same({ 12, 27 }, flat(compiled(T({ 2, 3 }), 3)))
  end)

  it("takes several arguments and results, and undoes broadcasting", function()
    local pair = ty.custom_op({
      forward = function(x, y)
        return x + y, x * y
      end,
      backward = function(grads, _, x, y)
        return grads[1] + grads[2] * y, grads[1] + grads[2] * x
      end,
    })
    assert.has_correct_gradient(pair, { T({ 1, 2 }), 3 }, { order = 2 })
  end)

  it(
    "is safe from a forward that reuses a buffer and a backward that writes its gradient",
    function()
      local buffer = ty.zeros(1)
      local exp = ty.custom_op({
        forward = function(x)
          return ty.exp(x, { out = buffer })
        end,
        backward = function(grad, y)
          return ty.mul(grad, y, { out = grad })
        end,
      })
      assert.has_correct_gradient(function(x)
        return exp(x) + exp(2 * x)
      end, { T({ 0.5 }) })
    end
  )

  it("keeps a table argument as it was at the call", function()
    local scale = ty.custom_op({
      name = "scale",
      forward = function(x, opts)
        return x * opts.by * opts.also
      end,
      backward = function(grad, _, _, opts)
        return grad * opts.by * opts.also
      end,
    })
    local function f(x)
      local opts = { also = T(1) }
      for by = 2, 3 do
        opts.by = by
        x = scale(x, opts)
        opts.also:assign(10)
      end
      return x
    end
    local compiled = ty.compile(f)
    assert.same(
      { 60, 60, 60 },
      { ty.grad(f)(1):item(), compiled(T(1)):item(), compiled(T(1)):item() }
    )
    fails(
      "scale: a value that is being differentiated",
      ty.grad(function(x)
        return scale(x, { by = x })
      end),
      1
    )
  end)

  it("refuses what would give a wrong derivative", function()
    local function op(backward, forward)
      return total(
        ty.custom_op({ name = "mine", forward = forward or ty.copy, backward = backward })
      )
    end
    local x = T({ 1, 2 })
    fails("mine: has no gradient", op(nil), x)
    fails("mine: backward returned nothing", op(function() end), x)
    fails(
      "mine: backward gave shape [] for argument 1, whose shape is [2]",
      op(function(grad)
        return grad:sum()
      end),
      x
    )
    fails(
      "mine: changed or freed its argument 1",
      op(ty.mul, function(y)
        return y:assign(0)
      end),
      x:copy()
    )
    fails(
      "backward reads elements",
      total(op(function(_, _, y)
        return T(y:totable())
      end)),
      x
    )
    fails(
      "pass it to a custom_op as an argument",
      total(function(y)
        return ty.custom_op({
          forward = function(z)
            return z * y
          end,
        })(y)
      end),
      x
    )
  end)
end)
