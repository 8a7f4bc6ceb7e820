--- A function's plans, the most recently used first.
local Plan = require("tycho.graph.plan")
local clear = require("table.clear")
local tags = require("tycho.graph.tags")
local tree = require("tycho.graph.tree")
local ty = require("tycho")

---@class tycho.PlanCache
---@field name string
---@field plain function
---@field size integer
---@field plans tycho.Plan[]
---@field taps tycho.Taps|false Those of the graph that it serves.
---@field is_watched fun(tag: tycho.GraphNode): boolean
local Cache = {}
Cache.__index = Cache

---@param name string
---@param plain function
---@param size integer
---@param taps tycho.Taps|false
---@return tycho.PlanCache
function Cache.new(name, plain, size, taps)
  local function is_watched(node)
    return tags.is_watched(node, taps)
  end
  local self =
    { name = name, plain = plain, size = size, plans = {}, taps = taps, is_watched = is_watched }
  return setmetatable(self, Cache)
end

--- Traces a call, keeps its plan in front, and gives the call's results.
---@return any ...
function Cache:trace(...)
  local plan, answers = Plan.trace(self.name, self.plain, ...)
  plan:emit(self.is_watched)
  table.insert(self.plans, 1, plan)
  self.plans[self.size + 1] = nil
  return unpack(answers, 1, answers.n)
end

--- Gives the plan for a call, ready to run and in front, or nil.
---@return tycho.Plan?
function Cache:find(...)
  local plans = self.plans
  for i, plan in ipairs(plans) do
    if plan.v[0] then -- an earlier run failed, or is calling this one
      plan:emit(self.is_watched)
    end
    local outcome = plan.accepts(...)
    if outcome == true then
      table.insert(plans, 1, table.remove(plans, i))
      return plan
    end
    clear(plan.v)
    if outcome == "stale" then
      table.remove(plans, i)
      return nil
    end
  end
end

local function copy_leaf(_, value)
  return ty.is_tensor(value) and value:astype(value.dtype) or value
end

--- Results that share nothing, as compiled code gives them.
local function copies(name, ...)
  return unpack(tree.map(name, { ... }, copy_leaf), 1, select("#", ...))
end

--- Carries out a call.
---@return any ...
function Cache:call(...)
  local plan = self:find(...)
  if not plan then
    return self:trace(...)
  elseif plan.run then
    return plan.run()
  end
  clear(plan.v)
  return copies(self.name, self.plain(...))
end

return Cache
