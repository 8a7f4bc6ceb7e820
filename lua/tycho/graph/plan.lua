--- A function traced for one signature.
local Recorder = require("tycho.graph.recorder")
local args = require("tycho.args")
local captures = require("tycho.graph.captures")
local dispatch = require("tycho.dispatch")
local dtypes = require("tycho.dtypes")
local emit = require("tycho.graph.emit")
local errors = require("tycho.errors")
local handles = require("tycho.handles")
local levels = require("tycho.graph.levels")
local native = require("tycho.native")
local signature = require("tycho.graph.signature")
local simplify = require("tycho.graph.simplify")
local tree = require("tycho.graph.tree")

local MOST_VALUES = 64

---@class tycho.Plan
---@field recorded tycho.GraphNode[]
---@field arguments tycho.Place[]
---@field results tycho.Place[] With graph values in place of tensors.
---@field outputs tycho.GraphValue[] Those values.
---@field guards table
---@field is_repeatable boolean If not, the function itself has to be called.
---@field tests fun(v: table): function
---@field v table What `accepts` leaves for `run`.
---@field accepts function See signature.prepare.
---@field run function|false
local Plan = {}
Plan.__index = Plan

local function places_of(name, what, ...)
  local places, values, count = {}, { ... }, select("#", ...)
  if count > MOST_VALUES then
    errors.raise("%s: %d %ss are more than %d; put them in a table", name, count, what, MOST_VALUES)
  end
  for i = 1, count do
    tree.places(name, values[i], what .. " " .. i, places)
  end
  return places
end

--- Copies the tables that hold tensors, with `convert(place)` for each tensor. Gives the value for
--- each place, and the list of roots.
local function substitute(places, convert)
  local values, roots = {}, { n = 0 }
  for i = #places, 1, -1 do
    local place = places[i]
    if handles.is_tensor(place.value) or dispatch.is_traced(place.value) then
      values[place] = false
    end
    if values[place] ~= nil and place.parent and not values[place.parent] then
      values[place.parent] = setmetatable({}, debug.getmetatable(place.parent.value))
    end
  end
  for _, place in ipairs(places) do
    if values[place] == nil then
      values[place] = place.value
    else
      values[place] = values[place] or convert(place)
    end
    if not place.parent then
      roots.n = roots.n + 1
      roots[roots.n] = values[place]
    elseif not rawequal(values[place.parent], place.parent.value) then
      rawset(values[place.parent], place.key, values[place])
    end
  end
  return values, roots
end

local function is_changed(place, given)
  local value = given[place]
  if place.count and #tree.keys(value) ~= place.count then
    return place
  end
  return place.parent
    and not signature.same(rawget(given[place.parent], place.key), value)
    and place.parent
end

--- A change to a copied table would be lost, and one to any other table would not be repeated.
local function check_tables(recorder, places, given)
  for _, place in ipairs(places) do
    local changed = is_changed(place, given)
    if changed and not rawequal(given[changed], changed.value) then
      local problem = "%s: the function changed %s, a table of tensors; return a new table instead"
      errors.raise(problem, recorder.name, tree.path(changed))
    end
    recorder.is_repeatable = recorder.is_repeatable and not changed
  end
end

local function record(self, recorder, f)
  local given, roots = substitute(self.arguments, function(place)
    args.tensor(recorder.name, place.value)
    return recorder:input(place)
  end)
  self.results = places_of(recorder.name, "result", f(unpack(roots, 1, roots.n)))
  check_tables(recorder, self.arguments, given)
  local _, answers = substitute(self.results, function(place)
    local x = args.tensor(recorder.name, place.value)
    place.value = recorder:value_of(x)
    table.insert(self.outputs, place.value)
    -- A copy, since it may be a constant of the graph.
    return native.direct.cast(levels.concrete(x), dtypes.code[x.dtype])
  end)
  return answers
end

--- Traces a call. Gives the plan, and the call's results as a list with its length in `n`.
---@param name string
---@param f function
---@param ... any
---@return tycho.Plan, table
function Plan.trace(name, f, ...)
  local self = setmetatable({ arguments = places_of(name, "argument", ...), outputs = {} }, Plan)
  local recorder = Recorder.new(name)
  local captured = captures.find(f, self.arguments)
  local answers = levels.within(recorder, record, self, recorder, f)
  self.recorded, self.guards = recorder.nodes, recorder:guards()
  self.is_repeatable = recorder.is_repeatable and captured ~= nil
  if not (captured and self.is_repeatable) then -- the function itself will run, so nothing can go stale
    captured, self.guards = {}, { revisions = {} }
  end
  self.tests = signature.prepare(self.arguments, select("#", ...), self.guards, captured)
  for _, place in ipairs(self.arguments) do
    place.value = nil -- or the plan would keep the examples alive
  end
  for _, place in ipairs(self.results) do
    if place.count then
      place.metatable, place.length, place.value =
        debug.getmetatable(place.value), #place.value, nil
    end
  end
  return self, answers
end

--- Writes the code, with registers of its own.
---@param is_watched fun(tag: tycho.GraphNode): boolean
function Plan:emit(is_watched)
  local v = require("table.new")(#self.arguments + #self.results, 0)
  local nodes, outputs = simplify.run(self.recorded, self.outputs, is_watched)
  self.run = self.is_repeatable and emit(nodes, outputs, self.arguments, self.results, v)
  self.v, self.accepts = v, self.tests(v)
end

return Plan
