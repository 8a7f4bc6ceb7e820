--- The graphs that `ty.trace` gives.
local Cache = require("tycho.graph.cache")
local args = require("tycho.args")
local captures = require("tycho.graph.captures")
local dispatch = require("tycho.dispatch")
local errors = require("tycho.errors")
local render = require("tycho.graph.render")
local tags = require("tycho.graph.tags")

local SIGNATURES = 32

--- A traced function. `tostring` lists its operations, and calling it is `run`.
---@class tycho.Graph
local Graph = {}
Graph.__index = Graph

--- Each graph's `cache` and first `plan`, out of scripts' reach. The graph holds them through a
--- closure, so that a listener that refers to the graph does not keep it alive.
local inners = setmetatable({}, { __mode = "kv" })

local function inner(name, graph)
  return inners[graph] or errors.raise("%s: expected a graph; call it as graph:%s(...)", name, name)
end

--- Runs the graph, and its taps, on new arguments. Another signature is traced first.
---
---     ty.trace(ty.square, ty.zeros({ 2 })):run(ty.tensor({ 3, 4 }))
---@param ... any
---@return any ...
function Graph:run(...)
  local cache = inner("run", self).cache
  if dispatch.level then
    return cache.plain(...)
  end
  return cache:call(...)
end

Graph.__call = Graph.run

local function tag_names(plan, kind)
  local names, seen = {}, {}
  for _, node in ipairs(plan.recorded) do
    local name = node.primitive.name == "tag" and node.call[3] == kind and node.call[2]
    if name and not seen[name] then
      names[#names + 1], seen[name] = name, true
    end
  end
  return names, seen
end

--- The names given by `ty.tag`, in order of first use.
---
---     ty.trace(function(x) return x:exp():tag("hidden") + 1 end, ty.zeros({ 2 })):names()
---@return string[]
function Graph:names()
  return (tag_names(inner("names", self).plan, "value"))
end

local function as_function(listener)
  if type(listener) == "function" then
    return listener
  elseif type(listener) ~= "table" or type(listener.update) ~= "function" then
    errors.raise("tap: expected a function or an accumulator, got %s", errors.show(listener))
  end
  return function(x)
    listener:update(x)
  end
end

local TAP_OPTIONS = args.allow("gradient")

--- In every later run, calls `listener(value, name)`, or an accumulator's `update`, with the value
--- of that name, or with its gradient. Gives a function that removes the tap.
---
---     local graph = ty.trace(function(x) return x:exp():tag("hidden") + 1 end, ty.zeros({ 2 }))
---     graph:tap("hidden", print)
---     graph:run(ty.ones({ 2 }))
---@param name string
---@param listener function|{ update: function }
---@param opts { gradient: boolean? }?
---@return fun() remove
function Graph:tap(name, listener, opts)
  local own = inner("tap", self)
  local is_gradient =
    args.boolean("tap", "gradient", args.options("tap", opts, TAP_OPTIONS).gradient)
  local names, known = tag_names(own.plan, "value")
  if not known[name] then
    local listed = #names > 0 and errors.printable(table.concat(names, ", ")) or "none; see ty.tag"
    errors.raise("tap: no value is named %s (the names are %s)", errors.show(name), listed)
  end
  local entry, by_name =
    as_function(listener), own.cache.taps[is_gradient and "gradient" or "value"]
  local function call(...)
    return entry(...)
  end
  -- Lists are replaced, not changed, so that a listener may remove itself.
  local function set(added, removed)
    local list = {}
    for _, other in ipairs(by_name[name] or {}) do
      list[#list + 1] = other ~= removed and other or nil
    end
    list[#list + 1] = added
    by_name[name] = #list > 0 and list or nil
    for _, plan in ipairs(own.cache.plans) do
      plan:emit(own.cache.is_watched)
    end
  end
  set(call)
  return function()
    set(nil, call)
  end
end

--- The graph in Graphviz's DOT language.
---
---     print(ty.trace(ty.square, ty.zeros({ 2 })):dot())
---@return string
function Graph:dot()
  return render.dot(inner("dot", self).plan)
end

function Graph:__tostring()
  return render.text(inner("tostring", self).plan)
end

return {
  ---@param f function
  ---@return tycho.Graph
  new = function(f, ...)
    if dispatch.level then
      errors.raise("trace: cannot start inside a function that is being differentiated or traced")
    end
    local taps = { value = {}, gradient = {} }
    local cache = Cache.new("trace", captures.wraps(tags.reporting(f, taps), f), SIGNATURES, taps)
    cache:trace(...)
    local own = { cache = cache, plan = cache.plans[1] }
    local graph = setmetatable({
      _hold = function()
        return own ~= nil
      end,
    }, Graph)
    inners[graph] = own
    return captures.wraps(graph, f)
  end,
}
