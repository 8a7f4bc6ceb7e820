--- The derivative rules of the native functions.
local errors = require("tycho.errors")

--- For each argument that has a gradient, at its position in the call, a function of the upstream
--- gradient, the result and the call's arguments. The tape undoes broadcasting and conversion, and
--- sums contributions. For a list of tensors the function gives a list.
---@class tycho.Rule
---@field [integer] function
---@field reads table<integer, true>? The only arguments whose values it needs; otherwise all, and the result.
---@field has_many_results boolean? Then the gradient and the result are lists, the first with holes.
---@field keep fun(call: any[])? Copies arguments that the caller may reuse.

local M = {}

--- Binning: results are constants, but a gradient that could only come through them is an error.
M.BARRIERS = {
  bucketize = "bucketize",
  tally = "a histogram",
  finite_range = "a histogram",
  profile = "a histogram",
  summarize = "an accumulator",
}

--- Where each pure function's rule is, or false if it has no gradient.
M.MODULES = {
  map = "elementwise",
  cast = "layout",
  copy = "layout",
  view = "layout",
  reshape = "layout",
  concatenate = "layout",
  gather = "layout",
  scatter = "layout",
  reduce = "reductions",
  scan = "reductions",
  softmax = "reductions",
  group_reduce = "reductions",
  sort = "ordering",
  order_statistics = "ordering",
  matmul = "products",
  factor = "factorings",
  arg_reduce = false,
  argsort = false,
  bucketize = false,
  nonzero = false,
}

local function load_rule(primitive)
  local module = M.MODULES[primitive.name]
  if module == nil and primitive.effect == "pure" then
    errors.raise("%s: has no derivative rule", primitive.name)
  end
  primitive.rule = module and require("tycho.graph.rules." .. module)[primitive.name] or false
  return primitive.rule
end

--- The rule for a call, or false if its result has no gradient. A module gives a function in place
--- of a rule where that depends on the call's first argument.
---@param primitive any
---@param call any[]
---@return tycho.Rule|false
function M.of(primitive, call)
  local rule = primitive.rule
  if rule == nil then
    rule = load_rule(primitive)
  end
  if type(rule) == "function" then
    return (rule(call[1]))
  end
  return rule
end

return M
