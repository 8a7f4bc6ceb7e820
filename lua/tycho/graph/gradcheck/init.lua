--- Compares a function's derivatives with finite differences.
local Check = require("tycho.graph.gradcheck.check")
local Report = require("tycho.graph.gradcheck.report")
local args = require("tycho.args")
local errors = require("tycho.errors")
local functions = require("tycho.graph.functions")
local problems = require("tycho.graph.gradcheck.problems")
local ty = require("tycho")

---@class tycho
local M = {}

local OPTIONS = args.allow("order", "fast", "rtol", "atol", "seed")

---@class tycho.GradcheckOptions
---@field order integer? Checks derivatives up to this order, from 1 (the default) to 6.
---@field fast boolean? Checks one random projection for each input, not the whole Jacobian.
---@field rtol number? 1e-5 by default.
---@field atol number? 1e-12 by default. The error of the differences is allowed for besides.
---@field seed integer? For projections and higher orders.

-- Each order takes several times as long as the one before.
local HIGHEST_ORDER = 6

--- Checks the derivatives of `f` against finite differences, on float64 copies of the floating
--- tensors and numbers in `inputs`, its list of arguments. At a kink, any slope between the two sides'
--- passes. The report prints the worst input and element, and both values.
---
---     local ok, report = ty.gradcheck(ty.cube, { ty.tensor({ 1, 2, 3 }) }, { order = 2 })
---@param f function
---@param inputs any[]
---@param opts tycho.GradcheckOptions?
---@return boolean ok
---@return tycho.GradcheckReport report
function M.gradcheck(f, inputs, opts)
  local name = "gradcheck"
  opts = args.options(name, opts, OPTIONS)
  local orders = args.integer(name, "order", opts.order, 1, 1)
  if orders > HIGHEST_ORDER then
    errors.raise("%s: order must be at most %d, got %s", name, HIGHEST_ORDER, orders)
  end
  local fast = args.boolean(name, "fast", opts.fast)
  local rtol = args.tolerance(name, "rtol", opts.rtol, 1e-5)
  local atol = args.tolerance(name, "atol", opts.atol, 1e-12)
  local seed = args.integer(name, "seed", opts.seed, 0)
  local rng = (fast or orders > 1) and ty.random.new(seed)
  local problem, report = problems.new(functions.check(name, f), inputs), Report.new(fast)
  for order = 1, orders do
    problem, report.order = order > 1 and problems.next_order(problem, rng) or problem, order
    local check = Check.new(problem, report, rtol, atol)
    if fast then
      check:random_projections(rng)
    else
      check:whole_jacobian()
    end
    if not report.ok then
      break
    end
  end
  return report.ok, report
end

return M
