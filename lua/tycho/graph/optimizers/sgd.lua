--- Stochastic gradient descent with momentum.
local Optimizer = require("tycho.graph.optimizers.optimizer")
local args = require("tycho.args")
local ty = require("tycho")

---@class tycho
local M = {}

local SGD = Optimizer.define({
  name = "SGD",
  options = { { "lr", 0.001 }, { "momentum", 0, 1 }, { "weight_decay", 0 } },
  state_key = "velocity",
  may_be_stateless = true,
})

function SGD:start(parameter)
  return { velocity = self.momentum > 0 and ty.zeros_like(parameter) or nil }
end

function SGD:advance(parameter, grad, state)
  if self.weight_decay > 0 then
    grad = grad + self.weight_decay * parameter
  end
  if self.momentum == 0 then
    return parameter - self.lr * grad, {}
  end
  local velocity = self.momentum * (state.velocity or 0) + grad
  local direction = self.nesterov and grad + self.momentum * velocity or velocity
  return parameter - self.lr * direction, { velocity = velocity }
end

local OPTIONS = args.allow("lr", "momentum", "nesterov", "weight_decay")

--- An optimiser that descends the gradient, with PyTorch's form of momentum. `lr` is 0.001 and the
--- others are 0 by default.
---
---     local w = ty.tensor({ 1, 2 })
---     ty.SGD({ lr = 0.1, momentum = 0.9 }):step(w, 2 * w)
---@param opts { lr: number?, momentum: number?, nesterov: boolean?, weight_decay: number? }?
---@return tycho.Optimizer
function M.SGD(opts)
  opts = args.options("SGD", opts, OPTIONS)
  local sgd = Optimizer.new(SGD, opts)
  sgd.nesterov = args.boolean("SGD", "nesterov", opts.nesterov)
  return sgd
end

return M
