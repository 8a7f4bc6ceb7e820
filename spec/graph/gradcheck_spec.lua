local support = require("spec.support")
local ty = require("tycho")
require("tycho.graph.assertions")

local T = ty.tensor

local function with_rule(forward, backward)
  return ty.custom_op({ forward = forward, backward = backward })
end

-- `f` with a derivative that is `factor` times the right one.
local function scaled(f, factor)
  return with_rule(f, function(grad, _, x)
    return select(2, ty.vjp(f, x))(grad) * factor
  end)
end

for _, fast in ipairs({ false, true }) do
  describe(fast and "gradcheck by projections" or "gradcheck", function()
    local opts = { fast = fast }

    it("passes right rules and fails ones that are 0.1% off, at any scale", function()
      for i, case in ipairs({
        { ty.copy, T({ 100 }, "float32") },
        { ty.cube, T({ 1e8, -3e9 }) },
        { ty.cube, T({ 1e-3, 2e-3 }) },
        { ty.log, T({ 1e-9, 1e-20 }) },
        { ty.sin, T({ 1e6, 12345.678 }) },
        { ty.exp, T({ 50, 51 }, "float16") },
        { ty.tanh, T({ 4, -5 }) },
        { ty.softmax, T({ 1, 2, 3 }) },
        {
          function(x)
            return 1e6 + x
          end,
          T({ 0.5 }),
        },
        {
          function(x)
            return 1e-7 * x
          end,
          T({ 0.5 }),
        },
        {
          function(x)
            return (x * 3000):sin()
          end,
          T({ 0.1, 0 }),
        },
      }) do
        local ok, report = ty.gradcheck(case[1], { case[2] }, opts)
        assert.is_true(ok and report.kinks == 0, i .. ": " .. tostring(report))
        assert.is_false(ty.gradcheck(scaled(case[1], 1.001), { case[2] }, opts), i)
        assert.is_false(ty.gradcheck(scaled(case[1], 0), { case[2] }, opts), i)
      end
    end)

    it("passes derivatives that cancel to nothing", function()
      assert.has_correct_gradient(function(x)
        return x:softmax():sum(), (x - x:mean()):sum(), x:sin() ^ 2 + x:cos() ^ 2
      end, { T({ 0.3, -1.2, 2 }) }, opts)
    end)

    it("tells a kink from a wrong rule", function()
      local x = T({ -1, 0, 1e-8, 1 })
      local ok, report = ty.gradcheck(ty.relu, { x }, opts)
      assert.same({ true, 1, { 2 } }, { ok, report.kinks, report.kink.element })
      assert.has_correct_gradient(ty.max, { T({ 2, 2, 2 }) }, opts)
      assert.has_correct_gradient(ty.sqrt, { T({ 0, 1 }) }, opts)
      assert.has_correct_gradient(ty.floor, { T({ 1, 1.5 }) }, opts)
      local steep = with_rule(ty.relu, function(grad, _, y)
        return grad * (y:gt(0) + 1.5 * y:eq(0))
      end)
      assert.has_no.correct_gradient(steep, { x }, opts)
    end)

    it("names the input, the element and both values", function()
      local faulty = with_rule(ty.mul, function(grad, _, a, b)
        return grad * b, ty.where(b:eq(5), 2 * grad * a, grad * a)
      end)
      local ok, report = ty.gradcheck(function(a, p, k)
        return faulty(a, p.w) * k
      end, { 3, { w = ty.arange(6, "float32"):reshape({ 2, 3 }) }, ty.ones(1, "int8") }, opts)
      local worst = report.worst
      assert.same(
        { false, "input 2.w", { 2, 3 }, 5 },
        { ok, worst.input, worst.element, worst.value }
      )
      assert.near(6, worst.analytic, 1e-12)
      assert.near(3, worst.numeric, 1e-8)
      assert.matches("output 1 at [2, 3], by input 2.w at [2, 3]", tostring(report), 1, true)
    end)

    it("fails a rule that permutes or ignores the upstream gradient, or gives NaN", function()
      for _, backward in ipairs({ ty.flip, ty.ones_like, ty.abs, ty.sqrt }) do
        assert.has_no.correct_gradient(
          with_rule(ty.copy, function(grad)
            return backward(grad)
          end),
          { ty.arange(8, "float64") },
          opts
        )
      end
    end)

    it("checks higher orders", function()
      local first_only = with_rule(ty.square, function(grad, _, x)
        return grad * 2 * ty.stop_gradient(x)
      end)
      assert.has_correct_gradient(first_only, { 1.5 }, opts)
      local ok, report = ty.gradcheck(first_only, { 1.5 }, { order = 2, fast = fast })
      assert.same({ false, 2 }, { ok, report.order })
    end)
  end)
end

describe("gradcheck", function()
  it("finds one wrong element among many by projections", function()
    local x = ty.random.new(1):normal({ 20000 })
    local faulty = with_rule(ty.sin, function(grad, _, y)
      return grad * y:cos() + grad * ty.arange(20000):eq(776)
    end)
    assert.same({ 777 }, select(2, ty.gradcheck(faulty, { x }, { fast = true })).worst.element)
    assert.has_correct_gradient(ty.sin, { x }, { fast = true })
    support.assert_fails("use fast = true", ty.gradcheck, ty.sin, { x })
  end)

  it("refuses an order that would never finish", function()
    support.assert_fails("order must be at most 6", ty.gradcheck, ty.sin, { 1 }, { order = 2 ^ 40 })
  end)

  it("refuses to pass a check of nothing", function()
    support.assert_fails("a floating tensor or a number", ty.gradcheck, ty.sum, { ty.arange(3) })
    support.assert_fails("no floating tensor", ty.gradcheck, ty.argmax, { T({ 1, 2 }) })
  end)

  it("puts its report in the assertion's message", function()
    support.assert_fails("the rules give 2 times the true value", function()
      assert.has_correct_gradient(scaled(ty.sin, 2), { 1 })
    end)
  end)
end)
