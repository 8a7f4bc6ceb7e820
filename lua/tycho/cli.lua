--- The command line of the tycho executable.
local errors = require("tycho.errors")
local ty = require("tycho")

local M = {}

local USAGE = [[
Usage: tycho [OPTIONS] FILE.lua [ARGS]   run a script
       tycho [OPTIONS] -e CODE [ARGS]    run a line of Lua, with `ty` loaded
       tycho [OPTIONS] - [ARGS]          run a script from standard input

Options:
  --threads N   use at most N threads
  --version     print the version
  -h, --help    print this text

The exit code is 0 on success, 1 if the script fails, and 2 for a wrong command line.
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

--- Runs a chunk with the words after number `last` as its arguments, in `...` and `arg`.
local function run(words, last, chunk, problem)
  if not chunk then
    return complain(FAILURE, problem)
  end
  local arguments = {}
  for i = 0, #words do
    arguments[i - last] = words[i]
  end
  rawset(_G, "arg", arguments)
  local succeeded, message = xpcall(chunk, with_callers, unpack(arguments))
  return succeeded and SUCCESS or complain(FAILURE, message)
end

---@param words string[] The command line, with the program at 0.
---@return integer exit_code
function M.main(words)
  local i = 1
  while words[i] == "--threads" do
    if not pcall(ty.set_threads, tonumber(words[i + 1] or "")) then
      return complain(
        MISUSE,
        "--threads needs a count from 1 to 256, got " .. errors.show(words[i + 1])
      )
    end
    i = i + 2
  end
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
    rawset(_G, "ty", ty)
    return run(words, i + 1, load(words[i + 1], "=(command line)"))
  elseif word == "-" or not word then
    return run(words, i, loadfile())
  elseif word:find("^%-") then
    return complain(MISUSE, "unknown option " .. errors.show(word))
  end
  return run(words, i, loadfile(word))
end

return M
