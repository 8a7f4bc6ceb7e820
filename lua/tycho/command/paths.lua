--- What commands need of the file system beyond reading.
local ffi = require("ffi")

ffi.cdef([[
int mkstemp(char *pattern);
int close(int descriptor);
char *realpath(const char *path, char *resolved);
]])

local M = {}

local BLOCK = 2 ^ 20

--- Puts what a pipe gives in a file without a name, which can be read again.
---@param pipe file*
---@param label string Starts a message.
---@return string path
---@return function close
function M.copy_of_pipe(pipe, label)
  local folder = (os.getenv("TMPDIR") or ""):match(".+") or "/var/tmp"
  local function check(result, problem)
    return result or error(("%s: cannot keep a copy in %s: %s"):format(label, folder, problem), 0)
  end
  local name = ffi.new("char[?]", #folder + 16, folder .. "/tycho-XXXXXX")
  local descriptor = ffi.C.mkstemp(name)
  check(descriptor >= 0, "no file can be made there; see TMPDIR")
  local copy = check(io.open(ffi.string(name), "wb"))
  os.remove(ffi.string(name))
  for block in pipe:lines(BLOCK) do
    check(copy:write(block))
  end
  check(copy:close())
  return "/dev/fd/" .. descriptor, function()
    ffi.C.close(descriptor)
  end
end

local function resolved(path)
  local room = ffi.new("char[4096]")
  return ffi.C.realpath(path, room) ~= nil and ffi.string(room) or nil
end

--- Whether writing to `output` would replace `input`, which may be "-".
---@param input string
---@param output string
---@return boolean
function M.is_same_file(input, output)
  local own = resolved(input == "-" and "/dev/stdin" or input)
  return own ~= nil and own == resolved(output)
end

return M
