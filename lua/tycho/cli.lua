--- The command line of the tycho executable, after the options that runtime/cli/main.c reads.
local errors = require("tycho.errors")
local state = require("tycho.state")
local ty = require("tycho")

local M = {}

local USAGE = [[
Usage: tycho [OPTIONS] FILE.lua [ARGS]   run a script
       tycho [OPTIONS] -e CODE [ARGS]    run a line of Lua, with `ty` loaded
       tycho [OPTIONS] - [ARGS]          run a script from standard input
       tycho [OPTIONS]                   start the REPL
       tycho [OPTIONS] COMMAND [ARGS]    study data files; tycho COMMAND --help says how

Commands:
  describe               statistics and a small histogram for each tensor or column
  hist                   exact histograms, in the terminal or as a picture
  bucketize              the bucket of each value, between boundaries or quantiles
  calibrate              scales and zero points for quantisation, and their errors
  diff                   errors and drift between two files

Options:
  -i                     go on in the REPL after the script, with its variables
  --threads N            use at most N threads
  --time-limit SECONDS   stop the script after this long
  --memory-limit MIB     stop the script if its Lua data and tensors need more
  --restricted           allow no files, processes, ffi, debug or bytecode
  --version              print the version
  -h, --help             print this text

The exit code is 0 on success, 1 if the script fails or meets a limit, and 2 for a wrong
command line.
]]

local SUCCESS, FAILURE, MISUSE = 0, 1, 2

local function complain(code, message)
  io.stdout:flush()
  io.stderr:write("tycho: ", message, code == MISUSE and " (see tycho --help)\n" or "\n")
  return code
end

--- The message, followed by the user's own calls if there were several.
local function with_callers(message)
  local lines = { tostring(message) }
  for level = 2, 60 do
    local frame = debug.getinfo(level, "Sl")
    if frame and errors.is_users(frame) then
      table.insert(lines, ("  at %s:%d"):format(frame.short_src, frame.currentline))
    end
  end
  return #lines > 2 and table.concat(lines, "\n") or lines[1]
end

local is_interactive = false

local function finish()
  for _, step in ipairs(state.on_success) do
    step()
  end
end

--- Closes the state as the end of a script does, so that finalisers run.
local function exit(code)
  if code == nil or code == true or code == SUCCESS then
    finish()
  elseif code and not tonumber(code) then
    errors.raise("os.exit: the code must be a number or a boolean, got %s", errors.show(code))
  end
  state.settings.stop_watching()
  state.exit(code == nil or code, true)
end

--- Runs a chunk with the words after number `last` as its arguments, in `...` and `arg`.
local function run(words, last, chunk, problem)
  if not chunk then
    return complain(FAILURE, problem)
  elseif is_interactive then
    chunk =
      require("tycho.repl").keeping_locals(chunk, words[last - 1] == "-e" and words[last] or nil)
  end
  local arguments = {}
  for i = 0, #words do
    arguments[i - last] = words[i]
  end
  state.globals.arg = arguments
  state.settings.restart() -- the time limit leaves out the wait for standard input
  local succeeded, message = xpcall(chunk, with_callers, unpack(arguments))
  local stop_reason = state.settings.stop_reason()
  state.settings.restart()
  if succeeded and not stop_reason then
    if not is_interactive then
      succeeded, message = pcall(finish)
    end
    return succeeded and SUCCESS or complain(FAILURE, message)
  end
  return complain(FAILURE, succeeded and stop_reason or message)
end

---@param words string[] The command line, with the program at 0.
---@param i integer The first word after the options.
---@param interactive boolean Whether the REPL follows.
---@return integer exit_code
function M.main(words, i, interactive)
  is_interactive = interactive
  rawset(os, "exit", exit)
  local word = words[i]
  if word == "--help" or word == "-h" then
    io.write(USAGE)
    return SUCCESS
  elseif word == "--version" then
    local info = ty.info()
    print(("tycho %s (%s, %s kernels)"):format(info.version, info.luajit, info.isa))
    return SUCCESS
  elseif word == "-e" then
    if not words[i + 1] then
      return complain(MISUSE, "-e needs code to run")
    end
    state.globals.ty = ty
    return run(words, i + 1, state.load_string(words[i + 1], "(command line)"))
  elseif interactive and not word then
    return SUCCESS
  elseif word == "-" or not word then
    return run(words, i, state.load_file())
  elseif word:find("^%-") then
    return complain(MISUSE, "unknown option " .. errors.show(word))
  end
  local command = require("tycho.host").command_source(word)
  if command and state.settings.restricted then
    return complain(MISUSE, word .. " reads files, which --restricted forbids")
  elseif command then
    return run(words, i, state.load_string(command, "[tycho " .. word .. "]"))
  end
  return run(words, i, state.load_file(word))
end

return M
