--- What optimisers share: applying one tensor's update to nested tables, purely or in place.
local args = require("tycho.args")
local dtypes = require("tycho.dtypes")
local errors = require("tycho.errors")
local tree = require("tycho.graph.tree")
local ty = require("tycho")
local views = require("tycho.views")

--- An optimiser. Its options are fields, which may be changed between steps.
---@class tycho.Optimizer
---@field name string
---@field lr number|tycho.Tensor
---@field [string] any
---@field state table|false What `step` keeps between calls.
---@field options tycho.OptimizerOption[]
---@field state_key string An entry of each parameter's state that has its shape.
---@field may_be_stateless boolean?
---@field start fun(self, parameter: tycho.Tensor): table<string, tycho.Tensor> One parameter's state.
---@field advance fun(self, parameter, grad, state): tycho.Tensor, table<string, tycho.Tensor>
local Optimizer = {}
Optimizer.__index = Optimizer

--- An option that is a number of at least 0: its name, its default, and what it must stay below.
---@alias tycho.OptimizerOption { [1]: string, [2]: number, [3]: number? }

--- Options are fields, so a user may have changed them since the last step.
local function check_options(self)
  for _, option in ipairs(self.options) do
    local key, limit = option[1], option[3] or math.huge
    local value = self[key]
    if not (key == "lr" and ty.is_tensor(value)) then
      value = args.number(self.name, key, value)
      if not (value >= 0 and value < limit) then
        local problem = "%s: %s must be at least 0 and below %s, got %s"
        errors.raise(problem, self.name, key, limit, value)
      end
    end
  end
end

--- Completes a class of optimisers.
---@param class table
---@return table
function Optimizer.define(class)
  class.__index = class
  class.__unwatched = { state = true } -- `update` does not read it; see captures.lua
  return setmetatable(class, Optimizer)
end

--- An optimiser of a class, from a user's table of options.
---@param class table
---@param opts table
---@return tycho.Optimizer
function Optimizer.new(class, opts)
  local self = setmetatable({ state = false }, class)
  for _, option in ipairs(class.options) do
    self[option[1]] = args.number(class.name, option[1], opts[option[1]], option[2])
  end
  check_options(self)
  return self
end

local function check_call(self, method)
  if type(self) ~= "table" or not self.advance then
    errors.raise("%s: expected an optimiser before the colon, got %s", method, errors.show(self))
  end
  check_options(self)
end

--- Half-precision parameters are updated in float32, where small terms do not vanish.
local function widened(x)
  return dtypes.bytes[x.dtype] < 4 and x:astype("float32") or x
end

local function has_shape_of(self, x, parameter)
  return ty.is_tensor(x) and views.same_shape(args.tensor(self.name, x).shape, parameter.shape)
end

local function fits(self, state, parameter)
  local sample = state[self.state_key]
  return has_shape_of(self, sample, parameter) or self.may_be_stateless and not next(state)
end

--- There is no `state` before the first step.
local function problem_with(self, parameter, grad, state)
  if type(parameter) == "number" then
    return "is a number; make it a tensor to optimise it"
  elseif dtypes.kind[args.tensor(self.name, parameter).dtype] ~= "float" then
    return "is not floating"
  elseif not has_shape_of(self, grad, parameter) then
    return "has no gradient of its shape, " .. errors.shape(parameter.shape)
  elseif state and not (type(state) == "table" and fits(self, state, parameter)) then
    return "does not fit the optimiser's state, which was made for other parameters"
  end
end

--- Calls `fn(parameter, grad, state)` for each tensor in `parameters`, and gives its two results in
--- that structure.
local function each(self, fn, parameters, grads, state, path)
  if type(parameters) == "table" then
    if #path > 100 then
      errors.raise("%s: a table holds itself, or is nested more than 100 deep", self.name)
    end
    local updated, states = {}, {}
    for key, part in next, parameters do
      path[#path + 1] = key
      updated[key], states[key] = each(
        self,
        fn,
        part,
        type(grads) == "table" and grads[key],
        type(state) == "table" and state[key],
        path
      )
      path[#path] = nil
    end
    return setmetatable(updated, debug.getmetatable(parameters)), states
  elseif
    not ty.is_tensor(parameters) and not (type(parameters) == "number" and ty.is_tensor(grads))
  then
    return parameters
  end
  local problem = problem_with(self, parameters, grads, state)
  if problem then
    local place = { key = "parameters" }
    for _, key in ipairs(path) do
      place = { parent = place, key = key }
    end
    errors.raise("%s: %s %s", self.name, tree.path(place), problem)
  end
  return fn(self, parameters, grads, state)
end

local function started(self, parameter)
  return parameter, self:start(widened(parameter))
end

local function advanced(self, parameter, grad, state)
  local wide = widened(parameter)
  grad = grad.dtype == wide.dtype and grad or grad:astype(wide.dtype)
  local updated, next_state = self:advance(wide, grad, state or self:start(wide))
  return updated.dtype == parameter.dtype and updated or updated:astype(parameter.dtype), next_state
end

local function written(self, parameter, grad, state)
  local updated, next_state = advanced(self, parameter, grad, state)
  for _, x in next, next_state do
    ty.keep(ty.eval(x))
  end
  return parameter:assign(updated), next_state
end

--- The state with which `update` starts.
---
---     local state = ty.Adam():init({ w = ty.zeros({ 2 }) })
---@param parameters any A tensor, or a nested table. Only its tensors are optimised.
---@return table state
function Optimizer:init(parameters)
  check_call(self, "init")
  return (select(2, each(self, started, parameters, parameters, nil, {})))
end

--- Gives new parameters and a new state, and changes nothing, so it can be compiled or differentiated.
---
---     local adam, w = ty.Adam(), ty.zeros({ 2 })
---     adam:update(w, ty.tensor({ 1, -1 }), adam:init(w))
---@param parameters any
---@param grads any In the same structure.
---@param state table From `init` or the last `update`.
---@return any parameters
---@return any state
function Optimizer:update(parameters, grads, state)
  check_call(self, "update")
  if type(state) ~= "table" then
    errors.raise("%s: update needs the state from init, got %s", self.name, errors.show(state))
  end
  return each(self, advanced, parameters, grads, state, {})
end

--- Updates the tensors of `parameters` in place, and returns `parameters`. The state stays in the
--- optimiser.
---
---     ty.Adam():step(ty.zeros({ 2 }), ty.tensor({ 1, -1 }))
---@param parameters any
---@param grads any
---@return any parameters
function Optimizer:step(parameters, grads)
  check_call(self, "step")
  each(self, function() end, parameters, grads, self.state, {}) -- so that a mistake changes nothing
  self.state = select(2, each(self, written, parameters, grads, self.state, {}))
  return parameters
end

return Optimizer
