--- What the graph layer knows about each native function: its parameters, from its prototype, and
--- its effect. A call is a list of arguments, as tycho.native takes them.
local host = require("tycho.host")
local native = require("tycho.native")

---@alias tycho.Effect
---| "pure" # Gives new tensors that depend on its arguments alone. It has a rule in graph/rules/.
---| "reads" # Hands a tensor's values to Lua.
---| "writes" # Changes its first tensor.
---| "inert" # Neither reveals nor changes any values.
---| "outside" # Depends on, or changes, something besides its arguments.

---@class tycho.Primitive
---@field name string
---@field effect tycho.Effect
---@field run function Carries out a call on real tensors.
---@field operands integer[] Which arguments are tensors.
---@field list integer? Which argument is a list of tensors.
---@field parameters string[]? The kind of each parameter of the C function; nil if there is none.

--- Whatever is not listed is "outside": it refuses stand-ins, and makes a function run uncompiled.
local EFFECTS = {
  pure = [[arg_reduce argsort bucketize cast concatenate copy factor gather group_reduce map matmul
    nonzero order_statistics reduce reshape scan scatter softmax sort view]],
  reads = "finite_range get_element profile read summarize",
  writes = "assign map_into scatter_into set_element tally",
  inert = "count eval new",
}

---@param name string
---@return tycho.Effect
local function effect_of(name)
  for effect, names in pairs(EFFECTS) do
    if (" " .. names .. " "):find("%s" .. name .. "%s") then
      return effect
    end
  end
  return "outside"
end

---@param name string
---@return tycho.Primitive
local function describe(name)
  local primitive = { name = name, effect = effect_of(name), run = native.direct[name] }
  local parameters, operands, position = {}, {}, 0
  for parameter in select(3, host.find_function(name)):gmatch("[^,]+") do
    local kind = native.kind_of(parameter)
    table.insert(parameters, kind)
    position = position + ((kind == "context" or kind == "result") and 0 or 1)
    if kind == "tensor" then
      table.insert(operands, position)
    elseif kind == "tensors" then
      primitive.list = position
    end
  end
  primitive.parameters, primitive.operands = parameters, operands
  return primitive
end

---@type table<string, tycho.Primitive>
return setmetatable({}, {
  __index = function(primitives, name)
    primitives[name] = describe(name)
    return primitives[name]
  end,
})
