--- The frame of a command: its command line, its messages and its exit code. The commands are the
--- scripts in scripts/commands/, and docs/commands.md describes them.
local options = require("tycho.command.options")
local output = require("tycho.command.output")
local progress = require("tycho.command.progress")
local state = require("tycho.state")
local terminal = require("tycho.terminal")

local M = {}

local SUCCESS, FAILURE, MISUSE = 0, 1, 2

---@class tycho.Command
---@field name string
---@field usage string What follows the name.
---@field about string
---@field examples string[]
---@field options tycho.command.Option[] Beside those that all commands have.
---@field failure integer? The exit code of a failure, if not 1.
---@field main fun(opts: table, paths: string[]): integer? May give an exit code.

local running ---@type tycho.Command
local has_failed = false

local function complain(message)
  progress.clear()
  io.stdout:flush()
  io.stderr:write("tycho ", running.name, ": ", terminal.clean(message), "\n")
end

--- Reports what `pcall` caught, or passes it on if it has to end the command.
local function report(problem)
  if type(problem) ~= "string" or state.settings.stop_reason() then
    error(problem, 0)
  end
  output.end_if_unread(problem)
  complain(problem)
  has_failed = true
end

local function attempt(fn, ...)
  local succeeded, result = pcall(fn, ...)
  if not succeeded then
    report(result)
    return nil
  end
  return result
end

--- Ends the work on a file, or the whole command, with a message.
---@param format string
---@param ... any
---@return any never
function M.fail(format, ...)
  return error(format:format(...), 0)
end

M.misuse = options.misuse

--- Puts notes on standard error, where the output has no place for them.
---@param notes string[]
function M.warn(notes)
  for _, note in ipairs(notes) do
    complain(note)
  end
end

--- Whether a file could not be studied.
---@return boolean
function M.has_failed()
  return has_failed
end

--- Puts records in the order that people expect. That is the file's, except for safetensors, whose
--- writers keep none: there it is by name, with "layer.9" before "layer.10".
---@param records { name: string }[]
---@param input tycho.Input
function M.sort(records, input)
  if input.format ~= "safetensors" then
    return
  end
  local keys = {}
  for _, record in ipairs(records) do
    keys[record] = record.name:gsub("%d+", function(digits)
      return ("%03d%s"):format(#digits, digits)
    end)
  end
  table.sort(records, function(a, b)
    return keys[a] < keys[b]
  end)
end

--- Studies each file, and shows its records at once, or with --json all of them at the end. A file
--- that fails does not stop the others.
---@param opts table
---@param paths string[]
---@param study fun(input: tycho.Input): table[]
---@param show fun(records: table[], input: tycho.Input)
---@return table[] records
function M.each_file(opts, paths, study, show)
  local Input, all = require("tycho.command.input"), {}
  local selection = require("tycho.command.selection").new(opts)
  for _, path in ipairs(paths) do
    attempt(function()
      local input = Input.open(path, opts, selection)
      local is_relevant = #input.entries > 0 or not opts.only
      local records = is_relevant and study(input) or {}
      M.sort(records, input)
      if is_relevant and not opts.json then
        show(records, input)
      end
      for _, record in ipairs(records) do
        record.file = path
        table.insert(all, record)
      end
      input:close()
    end)
  end
  if not has_failed then
    selection:check()
  end
  if opts.json then
    output.json(all)
  end
  return all
end

local function start(words)
  local opts, paths = options.parse(running.options, words)
  if opts.help then
    output.write(options.help(running))
    return SUCCESS
  elseif #paths == 0 and require("tycho.host").terminal_size(0) then
    M.misuse("which file?")
  end
  return running.main(opts, #paths > 0 and paths or { "-" }) or SUCCESS
end

--- Runs a command on the words of its command line, and ends the process.
---@param command tycho.Command
---@param ... string
function M.run(command, ...)
  running = command
  local succeeded, result = pcall(start, { ... })
  if type(result) == "table" and result.misuse then
    complain(("%s (see tycho %s --help)"):format(result.misuse, command.name))
    os.exit(MISUSE)
  elseif not succeeded then
    report(result)
  end
  os.exit(has_failed and (command.failure or FAILURE) or result)
end

--- A record of an entry's name, dtype and shape, with the given fields.
---@param entry tycho.Entry
---@param fields table?
---@return table
function M.record(entry, fields)
  local record = fields or {}
  record.name, record.dtype, record.shape =
    entry.name, entry.dtype or entry.stored_type, entry.shape
  return record
end

return M
