--- Errors as the REPL shows them: the message, then the user's own lines that led to it.
local errors = require("tycho.errors")
local terminal = require("tycho.terminal")

local M = {}

local DEEPEST, MOST_PLACES = 200, 10
local STANDARD_ERROR = 2

--- The text of each input, by the name that its chunk has.
---@type table<string, string>
M.sources = {}

--- The user's calls in progress, innermost first, as "name:line".
---@return string[]
function M.places()
  local places = {}
  for level = 2, DEEPEST do
    local frame = debug.getinfo(level, "Sl")
    if not frame or #places == MOST_PLACES then
      break
    end
    local place = errors.is_users(frame) and frame.short_src .. ":" .. frame.currentline
    places[#places + 1] = place ~= places[#places] and place or nil
  end
  return places
end

local function source_line(place)
  local name, number = place:match("^(.*):(%d+)$")
  local source, count = M.sources[name], 0
  local can_read, file = pcall(io.open, not source and name or "")
  if can_read and file then
    source = file:read("*a")
    file:close()
  end
  for line in (source or ""):gmatch("([^\n]*)\n?") do
    count = count + 1
    if count == tonumber(number) then
      return line:match("%S.*") or ""
    end
  end
  return ""
end

---@param message string
---@param places string[]
function M.report(message, places)
  local place, rest = message:gsub("^%[tycho[^%]]*%]:%d+: ", ""):match("^([^\n]-:%d+): (.*)")
  if place and (place == places[1] or M.sources[place:match("^(.*):")]) then
    message = rest
    places = #places > 0 and places or { place }
  end
  message = message:gsub("^%[tycho[^%]]*%]:%d+: ", ""):gsub("[^\n\t]+", terminal.clean)
  local label = terminal.has_color(STANDARD_ERROR) and terminal.styled("1;31", "error:") or "error:"
  io.stdout:flush()
  io.stderr:write(label, " ", message, "\n")
  for _, caller in ipairs(places) do
    local line = ("  at %s  %s"):format(caller, source_line(caller):sub(1, 1000):gsub("%s", " "))
    io.stderr:write(terminal.fit(terminal.clean(line), math.max(terminal.size(), 80) - 1), "\n")
  end
end

return M
