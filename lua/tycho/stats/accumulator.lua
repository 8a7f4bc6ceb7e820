--- What all accumulators share. An accumulator is its settings, which never change, and a state,
--- which is replaced in one step or added to by one C call, so that a failure changes nothing.
local args = require("tycho.args")
local dispatch = require("tycho.dispatch")
local effects = require("tycho.graph.effects")
local errors = require("tycho.errors")
local handles = require("tycho.handles")

local raise, show = errors.raise, errors.show

local M = {}

--- Summarises batches of values in bounded memory. `ty.save` and `ty.load` keep it.
---@class tycho.Accumulator
---@field kind string The name of its class in `ty`.
---@field settings table<string, any> Its options, with the defaults filled in.
---@field state table
---@field empty fun(self: any): table The state before any update.
---@field merged fun(self: any, other: any): table A state that holds both; it changes neither.
---@field store fun(self: any): table<string, tycho.Tensor>, table<string, string>? With any metadata.
---@field restore fun(self: any, saved: tycho.Saved): table The checked state.
local Accumulator = {}

local classes = {}

--- Whether a value is an accumulator.
---@param value any
---@return boolean
function M.is_accumulator(value)
  return type(value) == "table" and classes[getmetatable(value)] or false
end

--- Refuses a call with "." in place of ":", and gives the method's name for messages.
---@param self any
---@param method string
---@return string
function M.check_self(self, method)
  return M.is_accumulator(self) and self.kind .. ":" .. method
    or raise("%s: expected an accumulator before the colon, got %s", method, show(self))
end

--- Makes `state` the accumulator's own, out of reach of `ty.scope`.
---@param self tycho.Accumulator
---@param state table
function M.commit(self, state)
  for _, value in pairs(state) do
    if handles.is_tensor(value) then
      handles.keep(value)
    end
  end
  self.state = state
end

--- Frees the edges that an accumulator keeps ready for its next update, which can outweigh its
--- counts. That update makes them again.
---@param self tycho.Accumulator
function M.rest(self)
  if self.state.edges then
    self.state.edges:free()
    self.state.edges = nil
  end
end

local function blank(class, settings)
  local self = setmetatable({ settings = settings }, class)
  M.commit(self, self:empty())
  return self
end

--- The first setting in which two accumulators of one class differ, in words.
---@param other tycho.Accumulator
---@return string?
---@package
function Accumulator:difference(other)
  for _, option in ipairs(getmetatable(self).options) do
    local ours, theirs = self.settings[option], other.settings[option]
    if ours ~= theirs then
      return ("%s is %s here and %s in the other"):format(option, show(ours), show(theirs))
    end
  end
end

--- Refuses anything but an accumulator of the same class and settings.
---@param name string
---@param self tycho.Accumulator
---@param other any
function M.check_alike(name, self, other)
  if type(other) ~= "table" or getmetatable(other) ~= getmetatable(self) then
    local given = M.is_accumulator(other) and other.kind or show(other)
    raise("%s: expected another %s, got %s", name, self.kind, given)
  end
  local difference = self:difference(other)
  if difference then
    raise("%s: %s", name, difference)
  end
end

--- Adds all that another accumulator has seen. It must be of the same class and settings.
---
---     ty.Moments():update({ 1, 2 }):merge(ty.Moments():update({ 6 })):mean()
---@generic T
---@param self T
---@param other T
---@param surplus nil A further argument is an error.
---@return T self
function Accumulator.merge(self, other, surplus)
  local name = M.check_self(self, "merge")
  args.no_more(name, surplus)
  M.check_alike(name, self, other)
  effects.note()
  M.commit(self, (self --[[@as tycho.Accumulator]]):merged(other))
  return self
end

--- Forgets all values.
---
---     ty.Moments():update({ 1, 2 }):reset():count()
---@generic T
---@param self T
---@return T self
function Accumulator.reset(self)
  M.check_self(self, "reset")
  effects.note()
  M.commit(self, (self --[[@as tycho.Accumulator]]):empty())
  return self
end

--- An independent accumulator that has seen the same.
---
---     local first = ty.Moments():update({ 1, 2 })
---     first:copy():update({ 6 }):count(), first:count()
---@generic T
---@param self T
---@return T
function Accumulator.copy(self)
  M.check_self(self, "copy")
  return blank(getmetatable(self), (self --[[@as tycho.Accumulator]]).settings):merge(self)
end

--- What `ty.save` writes.
---
---     local kind, tensors, metadata = ty.Moments():update({ 1, 2 }):to_saved()
---@return string kind
---@return table<string, tycho.Tensor> tensors
---@return table<string, string> metadata
function Accumulator:to_saved()
  local tensors, more = self:store()
  local saved = require("tycho.stats.saved")
  return self.kind, tensors, saved.metadata(getmetatable(self).options, self.settings, more or {})
end

local function describe(self)
  local parts = {}
  for _, option in ipairs(getmetatable(self).options) do
    local value = self.settings[option]
    parts[#parts + 1] = value and ("%s = %s"):format(option, value) or nil
  end
  return ("%s(%s)"):format(self.kind, table.concat(parts, ", "))
end

--- Completes a class with the shared methods, and gives what stands for it in `ty`: a table that is
--- called to make one, and whose `from_saved` serves `ty.load`.
---@param class table
---@param kind string
---@param options string[] The settings that are saved as metadata.
---@param configure fun(name: string, opts: any, extra: any): table Checks options, gives settings.
---@return any
function M.define(class, kind, options, configure)
  for name, method in pairs(Accumulator) do
    class[name] = class[name] or method
  end
  class.kind, class.options, class.__tostring = kind, options, class.__tostring or describe
  class.__index = class.__index or class
  classes[class] = true

  local function from_saved(tensors, metadata, where)
    local saved = require("tycho.stats.saved").open(kind, tensors, metadata, where)
    local settings = class.saved_settings and class.saved_settings(saved)
      or configure(saved.name, saved:options(options))
    local self = setmetatable({ settings = settings }, class)
    M.commit(self, self:restore(saved))
    return self
  end
  return setmetatable({ from_saved = from_saved }, {
    __call = function(_, opts, extra)
      return (blank(class, configure(kind, opts, extra)))
    end,
  })
end

--- The values of an update. Inside `ty.grad` they are observed without any effect on the gradient.
---@param name string
---@param self any
---@param x any
---@param surplus any The argument after the last, such as weights where there are none.
---@return tycho.Tensor
function M.batch(name, self, x, surplus)
  if not M.is_accumulator(self) then
    M.check_self(self, name)
  end
  args.no_more(name, surplus)
  x = args.tensor(name, x)
  if not dispatch.level then
    return x
  elseif dispatch.level.recorder then
    raise("%s: a compiled function would not repeat it; return the values, and add them then", name)
  end
  -- The tape notes this call, and can then refuse a gradient that could only come this way.
  require("tycho.binning.tally").finite_range(x)
  return (require("tycho.graph.levels").detach(x))
end

return M
