-- Runs a command on a real pseudo-terminal, as its controlling terminal, so that Ctrl-C is a signal.
local bit = require("bit")
local ffi = require("ffi")
local host = require("tycho.host")
local support = require("spec.support")

ffi.cdef([[
typedef struct { int descriptor; short wanted, found; } pty_poll_entry;
int pty_open(int flags) asm("posix_openpt");
int pty_unlock(int) asm("unlockpt");
const char *pty_name(int) asm("ptsname");
int pty_poll(pty_poll_entry *, unsigned long count, int milliseconds) asm("poll");
long pty_read(int, char *, size_t) asm("read");
long pty_write(int, const char *, size_t) asm("write");
int pty_close(int) asm("close");
]])

local C = ffi.C
local READ_WRITE, NOT_CONTROLLING, CLOSE_ON_EXEC, READABLE = 2, 0x100, 0x80000, 1
local PATIENCE = 60 -- seconds; only a failure waits so long

local Terminal = {}
Terminal.__index = Terminal

-- Starts `command` in a new folder, which is also its home, on 60 columns. Pass busted's `finally`.
function Terminal.start(finally, command)
  local master = C.pty_open(bit.bor(READ_WRITE, NOT_CONTROLLING, CLOSE_ON_EXEC))
  assert(master >= 0 and C.pty_unlock(master) == 0)
  local self, remove_folder = setmetatable({ master = master, unread = "" }, Terminal), nil
  self.folder = support.scratch_directory(function(remove)
    remove_folder = remove
  end)
  local _, executable = support.shell("command -v tycho")
  local script =
    "unset NO_COLOR TYCHO_HISTORY; stty cols 60 rows 24; trap : INT; %s; echo ended $?."
  local process = io.popen(
    ("cd %s && PATH=%s:$PATH HOME=. TERM=xterm exec setsid --ctty --wait sh -c %s <>%s >&0 2>&0"):format(
      support.quote(self.folder),
      support.quote(executable:match("(.*)/")),
      support.quote(script:format(command)),
      ffi.string(C.pty_name(master))
    )
  )
  finally(function()
    C.pty_close(master) -- hangs up
    process:close()
    remove_folder()
  end)
  return self
end

function Terminal:type(keys)
  assert(C.pty_write(self.master, keys, #keys) == #keys)
  return self
end

-- Waits for `text`, and gives all that was written up to it.
function Terminal:expect(text)
  local buffer, deadline = ffi.new("char[4096]"), host.seconds() + PATIENCE
  while not self.unread:find(text, 1, true) do
    if host.seconds() > deadline then
      error(("no %q in %q"):format(text, self.unread), 2)
    end
    if C.pty_poll(ffi.new("pty_poll_entry", self.master, READABLE), 1, 100) > 0 then
      local count = math.max(tonumber(C.pty_read(self.master, buffer, 4096)), 0)
      self.unread = self.unread .. ffi.string(buffer, count):gsub("\r", "")
    end
  end
  local _, last = self.unread:find(text, 1, true)
  local read = self.unread:sub(1, last)
  self.unread = self.unread:sub(last + 1)
  return read
end

-- Waits for the next prompt.
function Terminal:prompt()
  return self:expect("> ")
end

-- Enters keys at a prompt. Gives what is written before the next prompt, and that prompt.
function Terminal:enter(keys)
  self:type(keys .. "\r"):expect("\27[?2004l")
  return (self:expect("\27[?2004h"):gsub("\n?\27%[%?2004h", "")), self:prompt()
end

return Terminal
