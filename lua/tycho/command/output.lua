--- A command's standard output.
local progress = require("tycho.command.progress")
local terminal = require("tycho.terminal")

local M = {}

local STYLES = { strong = "1", faint = "2", bad = "1;31", notable = "33", bar = "36" }
local KILLED_BY_SIGPIPE = 141

local has_color, has_written = terminal.has_color(), false

---@param style "strong"|"faint"|"bad"|"notable"|"bar"|nil
---@param text string
---@return string
function M.paint(style, text)
  return has_color and style and text ~= "" and terminal.styled(STYLES[style], text) or text
end

--- Ends quietly if a message says that the reader of the output has gone, as `head` does.
---@param problem string
function M.end_if_unread(problem)
  if problem:find("Broken pipe$") then
    progress.clear()
    os.exit(KILLED_BY_SIGPIPE)
  end
end

---@param ... string
function M.write(...)
  progress.clear()
  local succeeded, problem = io.stdout:write(...)
  if succeeded then
    succeeded, problem = io.stdout:flush()
  end
  if not succeeded then
    error("cannot write the output: " .. problem, 0)
  end
  has_written = true
end

--- Starts a section.
---@param title string Clean text, like all that follows.
---@param facts string[]
function M.heading(title, facts)
  local rest = #facts > 0 and ": " .. table.concat(facts, ", ") or ""
  M.write(has_written and "\n" or "", M.paint("strong", title), rest, "\n")
end

--- Ends a section with lines of small print, if there are any.
---@param notes string[]
function M.notes(notes)
  for i, note in ipairs(notes) do
    M.write(i == 1 and "\n" or "", M.paint("faint", note), "\n")
  end
end

---@param value table
function M.json(value)
  M.write(require("tycho.command.json").encode(value), "\n")
end

return M
