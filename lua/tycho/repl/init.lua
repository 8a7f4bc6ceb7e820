--- The REPL. runtime/cli/repl.c reads the lines, and calls `begin`, `gather`, `run` and `complete`.
local display = require("tycho.repl.display")
local failure = require("tycho.repl.failure")
local host = require("tycho.host")
local scope = require("tycho.repl.scope")
local state = require("tycho.state")
local ty = require("tycho")

local M = {}

local STANDARD_INPUT = 0

local is_standard = {}
for name in pairs(_G) do
  is_standard[name] = true
end

--- Inputs share the scripts' globals. But Tycho's modules do too, so a standard name that an input
--- sets, as in `table = ty.load(path)`, changes for inputs alone.
local globals = setmetatable({}, {
  __index = state.globals,
  __newindex = function(own, name, value)
    rawset(is_standard[name] and own or state.globals, name, value)
  end,
})

local function help(...)
  print(require("tycho.repl.help").text(...))
end

local function show(...)
  if select("#", ...) > 0 and not state.settings.stop_reason() then
    if type((...)) ~= "nil" then
      globals._, scope.locals._ = ..., nil
    end
    print(display.values(...))
  end
end

--- A script's chunk, compiled anew so that its top-level locals stay for the inputs after it.
---@param chunk function
---@param code string? Its source, unless that is in a file.
---@return function
function M.keeping_locals(chunk, code)
  local origin = debug.getinfo(chunk, "S")
  local file = not state.settings.restricted and io.open(origin.source:match("^@(.*)") or "")
  if file then
    code = file:read("*a"):gsub("^\239\187\191", ""):gsub("^#[^\n]*", "")
    file:close()
  end
  failure.sources[origin.short_src] = code
  if not code or code == "" or code:find("^\27") then -- a pipe that was read, or bytecode
    return chunk
  end
  return scope.compile(code, origin.short_src, state.globals) or chunk
end

function M.begin()
  for name, value in pairs({ ty = ty, help = help }) do
    if type(rawget(state.globals, name)) == "nil" then
      rawset(state.globals, name, value)
    end
  end
  if host.terminal_size(STANDARD_INPUT) then
    io.stderr:write(("Tycho %s. help() explains, and Ctrl-D leaves.\n"):format(ty.info().version))
  end
end

local gathered = ""

--- Adds a line to the input, and gives the input once it is finished. Nil finishes it as it is.
---@param line string?
---@return string?
function M.gather(line)
  local input = gathered .. (line or ""):gsub("\r\n", "\n")
  gathered = ""
  if line and scope.is_unfinished(input) and not input:find("^%s*%?") then
    gathered = input
    return nil
  end
  return input:match("^.*%S") or ""
end

local function is_defined(name)
  return scope.locals[name] or type(rawget(state.globals, name)) ~= "nil"
end

local count = 0

--- Runs an input and shows its values or its error.
---@param input string
---@return boolean? leaves
function M.run(input)
  local word, topic = input:match("^(%a+)%(?%)?$"), input:match("^%s*%?%s*(.*)")
  if (word == "exit" or word == "quit") and not is_defined(word) then
    return true
  elseif topic == "" or input == "help" and rawequal(rawget(state.globals, "help"), help) then
    return help()
  elseif topic then
    return help(topic)
  elseif input == "" then
    return false
  end
  count = count + 1
  local name, places = "input " .. count, {}
  failure.sources[name] = input
  local chunk, problem = scope.compile(input, name, globals, show)
  if not chunk then
    return failure.report(tostring(problem), places)
  end
  state.settings.restart()
  local succeeded, message = xpcall(function()
    show(chunk())
  end, function(raised)
    places = failure.places()
    return raised
  end)
  local stop_reason = state.settings.stop_reason()
  state.settings.restart()
  if stop_reason == "interrupted" and host.terminal_size(STANDARD_INPUT) then
    io.stderr:write("\n") -- after the terminal's ^C
  end
  if stop_reason or not succeeded then
    local text = stop_reason or type(message) == "string" and message or display.values(message)
    failure.report(text, places)
  end
end

---@param text string What is before the cursor.
---@return string insertion
---@return string choices
function M.complete(text)
  return require("tycho.repl.complete").complete(text, globals)
end

return M
