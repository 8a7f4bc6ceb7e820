--- Errors that point at the user's line, however deep inside Tycho they are found.
local M = {}

-- Raising is rare, so compiling it would gain nothing.
jit.off(true, true)

--- Whether a stack frame runs code that is neither Tycho's nor C.
---@param frame debuginfo
---@return boolean
function M.is_users(frame)
  return frame.currentline > 0 and not frame.source:find("^=%[tycho")
end

--- "file:line: " for the innermost frame of the user's code, or "" if there is none.
---@return string
function M.where()
  for level = 2, math.huge do
    local frame = debug.getinfo(level, "Sl")
    if not frame then
      break
    elseif M.is_users(frame) then
      return frame.short_src .. ":" .. frame.currentline .. ": "
    end
  end
  return ""
end

--- Classes whose methods errors name as they do the functions of `ty`.
---@type table[]
M.public_classes = {}

--- The name of each function of `ty` and of its namespaces that has been used so far.
---@return table<function, string>
local function public_names()
  local names = {}
  local function add_members(owner)
    for member, fn in pairs(owner) do
      names[fn] = member
    end
  end
  for name, value in pairs(require("tycho")) do
    names[value] = name
    add_members(type(value) == "table" and name:find("^%l") and value or {})
  end
  for _, class in ipairs(M.public_classes) do
    add_members(class)
  end
  return names
end

--- The public function that the running code of Tycho's was entered through, if any. The graph
--- layer runs users' operations, which keep their own names.
---@return string?
local function called_name()
  local outermost
  for level = 2, math.huge do
    local frame = debug.getinfo(level, "Sf")
    if not (frame and frame.source:find("^=%[tycho")) or frame.source:find("^=%[tycho%.graph") then
      break
    end
    outermost = frame.func
  end
  return public_names()[outermost]
end

--- Raises an error. By convention the message starts with the operation's name. Where that operation
--- is a step of the function that the user called, the latter's name replaces it. A tail call hides
--- the caller, so composed functions put theirs in parentheses.
---@param format string
---@param ... any
---@return any never So that `value or raise(...)` has the value's type.
function M.raise(format, ...)
  local message, name = format:format(...), called_name()
  if name and not message:find("^[%w_]+[.:][%w_]") then
    message = name .. ": " .. message:gsub("^[%w_]+: ", "", 1)
  end
  return error(M.where() .. message, 0)
end

--- Text with control characters spelled out, so that it cannot steer a terminal.
---@param text string
---@return string
function M.printable(text)
  local function spell(bytes)
    return ("\\x%02x"):rep(#bytes):format(bytes:byte(1, -1))
  end
  return (text:gsub("[%z\1-\31\127]", spell):gsub("\194[\128-\159]", spell))
end

--- A shape as messages show it: "[2, 3]".
---@param shape integer[]
---@return string
function M.shape(shape)
  return "[" .. table.concat(shape, ", ") .. "]"
end

--- A short description of any value, for messages.
---@param value any
---@return string
function M.show(value)
  local kind = type(value)
  if kind == "string" then
    return "'" .. M.printable(#value > 60 and value:sub(1, 57) .. "..." or value) .. "'"
  elseif kind == "number" or kind == "boolean" or kind == "nil" then
    return tostring(value)
  elseif require("tycho").is_tensor(value) then
    return "a tensor"
  elseif require("tycho.args").is_scalar(value) then
    return tostring(value)
  end
  return "a " .. kind
end

return M
