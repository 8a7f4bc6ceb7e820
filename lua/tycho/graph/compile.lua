--- Compiled functions and graphs.
local Cache = require("tycho.graph.cache")
local args = require("tycho.args")
local captures = require("tycho.graph.captures")
local dispatch = require("tycho.dispatch")
local functions = require("tycho.graph.functions")
local tags = require("tycho.graph.tags")

---@class tycho
local M = {}

local OPTIONS = args.allow("cache")

--- A faster function with the results of `f`. It traces `f` once for each signature: the shapes and
--- dtypes of the tensors, the structure of the tables, and the values of all other arguments. Later
--- calls run only the tensor operations, so `f` cannot branch on a tensor that it was given.
---
---     local step = ty.compile(ty.grad(function(x) return (x ^ 3):mean() end))
---     step(ty.tensor({ 1, 2, 3 }))
---@param f function
---@param opts { cache: integer? }? How many signatures to remember; 32 by default.
---@return function
function M.compile(f, opts)
  local size = args.integer("compile", "cache", args.options("compile", opts, OPTIONS).cache, 32, 1)
  local cache = Cache.new("compile", functions.check("compile", f), size, false)
  local plans = cache.plans
  local function compiled(...)
    if dispatch.level or tags.are_live() then
      return cache.plain(...)
    end
    local plan = plans[1]
    if plan and plan.run and not plan.v[0] and plan.accepts(...) == true then
      return plan.run()
    end
    return cache:call(...)
  end
  functions.compiled[compiled] = cache
  return captures.wraps(compiled, f)
end

--- Runs `f` on example arguments, and gives its graph, which can be printed, drawn, run and tapped.
---
---     print(ty.trace(function(x) return (x ^ 3):mean() end, ty.zeros(4)))
---@param f function
---@param ... any
---@return tycho.Graph
function M.trace(f, ...)
  return require("tycho.graph.graph").new(functions.check("trace", f), ...)
end

--- Gives `x` a name in graphs, by which its value and its gradient can be tapped, and returns it.
---
---     ty.trace(function(x) return ty.tag(x * 2, "doubled"):sum() end, ty.zeros({ 2 }))
---@param x tycho.Value
---@param name string
---@return tycho.Tensor
function M.tag(x, name)
  return tags.tag(args.tensor("tag", x), name)
end

return M
