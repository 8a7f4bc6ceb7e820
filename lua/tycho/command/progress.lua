--- One line on standard error that tells how far long work has come. Only a terminal gets it.
local host = require("tycho.host")
local terminal = require("tycho.terminal")

local M = {}

local STANDARD_ERROR = 2
local DELAY, INTERVAL = 0.5, 0.1 -- seconds
local BAR_WIDTH = 20

local columns = os.getenv("TERM") ~= "dumb" and host.terminal_size(STANDARD_ERROR)
local due, is_shown = host.seconds() + DELAY, false

---@param label string Clean text.
---@param done number How many values have been read.
---@param total number? Unless it is unknown.
function M.show(label, done, total)
  if not columns or host.seconds() < due then
    return
  end
  local extent = require("tycho.command.spell").counted(done, "value")
  if total and total > 0 then
    local filled = math.floor(BAR_WIDTH * done / total)
    local bar = ("█"):rep(filled) .. ("░"):rep(BAR_WIDTH - filled)
    extent = ("%s %3d%%"):format(bar, 100 * done / total)
  end
  local line = terminal.fit(extent .. "  " .. label, (columns > 0 and columns or 80) - 1)
  io.stderr:write("\r", line, "\27[K")
  due, is_shown = host.seconds() + INTERVAL, true
end

--- Takes the line away, before anything else is written.
function M.clear()
  if is_shown then
    io.stderr:write("\r\27[K")
    is_shown = false
  end
end

return M
