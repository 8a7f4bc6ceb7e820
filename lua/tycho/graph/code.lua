--- Builds a Lua function from any number of statements. Only integers and Tycho's own names are
--- written into source; all else, users' names included, is data in the table `k`.
---
--- Statements see `k`, the names in `scope`, and the locals `s` (a status) and `h` (the handles).
--- One may return a value other than nil, which ends the function.
local c = require("tycho.c")

-- LuaJIT gives up on a trace after 500 guards, and has room for about a thousand traces.
local STATEMENTS_IN_A_PART = 100
local MOST_COMPILED_PARTS = 100

---@class tycho.Code
---@field scope table<string, any>
---@field statements string[]
---@field data any[]
local Code = {}
Code.__index = Code

---@param scope table<string, any>
---@return tycho.Code
function Code.new(scope)
  scope.k, scope.binding = {}, c.binding
  return setmetatable({ scope = scope, statements = {}, data = scope.k }, Code)
end

--- An expression for any value.
---@param value any
---@return string
function Code:literal(value)
  if type(value) == "nil" or type(value) == "boolean" then
    return tostring(value)
  elseif
    type(value) == "number"
    and value % 1 == 0
    and value >= 0
    and value < 2 ^ 32
    and 1 / value > 0
  then
    return ("%d"):format(value)
  end
  self.data[#self.data + 1] = value
  return ("k[%d]"):format(#self.data)
end

--- Lets LuaJIT end a trace here and stitch the next one on. Callers stay compiled, whereas a trace
--- that took in both their loop and a whole graph would run out of registers and be given up.
function Code:split_trace()
  self.scope.uncompiled_call = coroutine.running
  self:add("uncompiled_call()")
end

---@param format string
---@param ... any
function Code:add(format, ...)
  self.statements[#self.statements + 1] = format:format(...)
end

local FUNCTION =
  "local %s = ...\nreturn function(%s)\n%s\nlocal s, h = nil, binding.handles\n%s\n%s\nend"

local function load_function(self, parameters, first, body, last)
  local names, values = {}, {}
  for name, value in pairs(self.scope) do
    names[#names + 1], values[#values + 1] = name, value
  end
  local source = FUNCTION:format(table.concat(names, ", "), parameters, first, body, last)
  return assert(load(source, "=[tycho.graph.compiled]"))(unpack(values))
end

local function run_parts(parts)
  for i = 1, #parts do
    local outcome = parts[i]()
    if outcome ~= nil then
      return outcome
    end
  end
end
-- So that each part gets a trace of its own.
jit.off(run_parts)

--- The function. Its parameters are seen only by `first` and `last`, which surround the statements.
---@param parameters string
---@param first string
---@param last string
---@return function
function Code:finish(parameters, first, last)
  local statements = self.statements
  if #statements <= STATEMENTS_IN_A_PART then
    return load_function(self, parameters, first, table.concat(statements, "\n"), last)
  end
  local parts = {}
  for start = 1, #statements, STATEMENTS_IN_A_PART do
    local stop = math.min(start + STATEMENTS_IN_A_PART - 1, #statements)
    parts[#parts + 1] = load_function(self, "", "", table.concat(statements, "\n", start, stop), "")
    if #parts > MOST_COMPILED_PARTS then
      jit.off(parts[#parts])
    end
  end
  local body = "s = %s(%s) if s ~= nil then return s end"
  return load_function(
    self,
    parameters,
    first,
    body:format(self:literal(run_parts), self:literal(parts)),
    last
  )
end

return Code
