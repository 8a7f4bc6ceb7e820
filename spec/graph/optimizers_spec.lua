-- pytorch_spec.lua checks the steps themselves.
local support = require("spec.support")
local ty = require("tycho")

local fails, T = support.assert_fails, ty.tensor

for _, name in ipairs({ "SGD", "Adam" }) do
  local function new()
    return ty[name]({ lr = 0.5, momentum = name == "SGD" and 0.9 or nil })
  end

  describe(name, function()
    it("checks options that were changed, and then changes nothing", function()
      local optimizer, w = new(), T({ 1 })
      for value, message in pairs({ [-1] = "at least 0", fast = "a number, got 'fast'" }) do
        optimizer.lr = value
        fails(name .. ": lr must be " .. message, optimizer.step, optimizer, w, w)
      end
      optimizer.lr = T(0.25)
      assert.near(0.75, optimizer:step(w, T({ 1 }))[1], 1e-7)
    end)

    it("follows a schedule in a tensor without being traced again", function()
      local pure, plain, traces = new(), new(), 0
      pure.lr, pure.weight_decay, plain.weight_decay = T(0), 0.1, 0.1
      local update = ty.compile(function(w, state)
        traces = traces + 1
        return pure:update(w, w, state)
      end)
      local w, expected = T({ 1 }), T({ 1 })
      local state = pure:init(w)
      for step = 1, 4 do
        plain.lr = 0.1 / step
        pure.lr:assign(plain.lr)
        w, state = update(w, state)
        assert.near(plain:step(expected, expected:copy())[1], w[1], 1e-15)
      end
      assert.equal(1, traces)
    end)

    it("refuses the state of other parameters", function()
      local optimizer, w = new(), T({ 1, 2 })
      optimizer:step({ w = T({ 1 }) }, { w = T({ 1 }) })
      fails("parameters.w does not fit", optimizer.step, optimizer, { w = w }, { w = w })
      fails("parameters does not fit", optimizer.update, optimizer, w, w, { w = w })
    end)

    it("names itself for a freed tensor, and explains a missing colon", function()
      local optimizer, freed = new(), T({ 1 })
      freed:free()
      fails(name .. ": the tensor was freed", optimizer.step, optimizer, freed, T({ 1 }))
      fails(name .. ": the tensor was freed", optimizer.step, optimizer, T({ 1 }), freed)
      fails("step: expected an optimiser before the colon", optimizer.step, T({ 1 }), T({ 1 }))
    end)
  end)
end
