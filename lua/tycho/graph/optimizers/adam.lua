--- Adam (Kingma and Ba, 2015).
local Optimizer = require("tycho.graph.optimizers.optimizer")
local args = require("tycho.args")
local ty = require("tycho")

---@class tycho
local M = {}

local Adam = Optimizer.define({
  name = "Adam",
  options = {
    { "lr", 0.001 },
    { "beta1", 0.9, 1 },
    { "beta2", 0.999, 1 },
    { "eps", 1e-8 },
    { "weight_decay", 0 },
  },
  state_key = "mean",
})

-- The count of steps is a tensor, so that a compiled update is traced only once.
function Adam.start(_, parameter)
  return { mean = ty.zeros_like(parameter), square = ty.zeros_like(parameter), steps = ty.zeros({}) }
end

function Adam:advance(parameter, grad, state)
  local steps, dtype = state.steps + 1, parameter.dtype
  local mean = self.beta1 * state.mean + (1 - self.beta1) * grad
  local square = self.beta2 * state.square + (1 - self.beta2) * grad:square()
  local rate = (self.lr / (1 - self.beta1 ^ steps)):astype(dtype)
  local correction = (1 - self.beta2 ^ steps):rsqrt():astype(dtype)
  if self.weight_decay > 0 then
    parameter = parameter - self.lr * (self.weight_decay * parameter) -- `lr` may be a tensor
  end
  return parameter - rate * mean / (square:sqrt() * correction + self.eps),
    { mean = mean, square = square, steps = steps }
end

local OPTIONS = args.allow("lr", "beta1", "beta2", "eps", "weight_decay")

--- The Adam optimiser. The defaults are `lr` 0.001, `beta1` 0.9, `beta2` 0.999 and `eps` 1e-8.
--- `weight_decay` (0) is decoupled from the gradient, as in AdamW.
---
---     local w = ty.tensor({ 1, 2 })
---     ty.Adam({ lr = 0.1 }):step(w, 2 * w)
---@param opts { lr: number?, beta1: number?, beta2: number?, eps: number?, weight_decay: number? }?
---@return tycho.Optimizer
function M.Adam(opts)
  return Optimizer.new(Adam, args.options("Adam", opts, OPTIONS))
end

return M
