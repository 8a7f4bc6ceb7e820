--- Checks the functions and options that transformations take.
local args = require("tycho.args")
local captures = require("tycho.graph.captures")
local errors = require("tycho.errors")
local tree = require("tycho.graph.tree")
local ty = require("tycho")

local M = {}

--- For each result of `ty.compile`, its tycho.PlanCache. The values are weak too, since a function
--- may refer to its compiled self; the keys keep them alive.
M.compiled = setmetatable({}, { __mode = "kv" })

---@param name string
---@param f any
---@return function
function M.check(name, f)
  local metatable = type(f) == "table" and debug.getmetatable(f)
  if type(f) ~= "function" and not (metatable and metatable.__call) then
    errors.raise("%s: expected a function, got %s", name, errors.show(f))
  end
  return f
end

--- The list 1, ..., `count`.
---@param count integer
---@return integer[]
function M.first(count)
  local list = {}
  for i = 1, count do
    list[i] = i
  end
  return list
end

--- The option `argnums` as a list of distinct positions.
---@param name string
---@param value any
---@return integer[]
function M.argnums(name, value)
  local list, seen = args.integers(name, "argnums", type(value) == "nil" and 1 or value, 1), {}
  for _, position in ipairs(list) do
    if seen[position] then
      errors.raise("%s: argnums has %d twice", name, position)
    end
    seen[position] = true
  end
  return #list > 0 and list or errors.raise("%s: argnums is empty", name)
end

local function number_as_tensor(_, value)
  return type(value) == "number" and ty.tensor(value) or value
end

--- `derive(f)`. The derivative of a compiled function is compiled as a whole.
---@param name string
---@param f any
---@param argnums integer[]
---@param derive fun(plain: function): function
---@return function
function M.transform(name, f, argnums, derive)
  local origin = M.compiled[M.check(name, f)]
  if not origin then
    return captures.wraps(derive(f), f)
  end
  local compiled = ty.compile(derive(origin.plain), { cache = origin.size })
  return captures.wraps(function(...)
    -- A compiled function would be traced again for each value of a number.
    local arguments = { ... }
    for _, position in ipairs(argnums) do
      arguments[position] = tree.map(name, arguments[position], number_as_tensor)
    end
    return compiled(unpack(arguments, 1, select("#", ...)))
  end, origin.plain)
end

return M
