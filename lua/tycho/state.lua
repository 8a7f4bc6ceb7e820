--- The Lua half of a state that the host library makes; runtime/host/state.c is the other. Other
--- hosts' states never load this module.
local ffi = require("ffi")
local handles = require("tycho.handles")
local native = require("tycho.native")

local load, loadfile = load, loadfile
local int64, uint64 = ffi.typeof("int64_t"), ffi.typeof("uint64_t")

---@class tycho.StateSettings
---@field threads integer 0 unless the host chose.
---@field restricted boolean
---@field compile_scripts boolean
---@field write fun(text: string)? Takes what scripts print.
---@field stop_reason fun(): string? The limit or cancellation that is ending the script, if any.
---@field restart fun() Forgets such an ending, and starts the time limit afresh.
---@field stop_watching fun() Removes the limits, which must not outlive the context.

local M = {}

---@type tycho.StateSettings
M.settings = nil

--- The scripts' globals. In restricted mode, these are not Tycho's own.
---@type table
M.globals = _G

--- Ends the process. Scripts have it as `os.exit` only where the host gives it back.
M.exit = os.exit

--- What the `tycho` executable calls, in order, when a script ends with success.
---@type function[]
M.on_success = {}

local mode = "bt"

--- Compiles a script.
---@param code string
---@param name string What messages call it.
---@return function? chunk
---@return string? problem
function M.load_string(code, name)
  return load(code, "=" .. name, mode, M.globals)
end

--- Compiles the script in a file, or without a path on standard input.
---@param path string?
---@return function? chunk
---@return string? problem
function M.load_file(path)
  return loadfile(path, mode, M.globals)
end

local function redirect_output(write)
  local function joined(convert, separator, ...)
    local parts = { ... }
    for i = 1, select("#", ...) do
      parts[i] = convert(parts[i])
    end
    return table.concat(parts, separator)
  end
  local function as_is(part)
    return part
  end
  rawset(_G, "print", function(...)
    write(joined(tostring, "\t", ...) .. "\n")
  end)
  local write_to_file, output, stdout = io.write, io.output, io.stdout
  rawset(io, "write", function(...)
    if output() ~= stdout then
      return write_to_file(...)
    end
    write(joined(as_is, "", ...))
    return stdout
  end)
end

--- Hooks reach neither compiled code nor the handler of an error that a hook raised.
local function keep_scripts_interruptible(stop_reason)
  local describe, never_compile, xpcall = require("jit.util").funcinfo, jit.off, xpcall
  ---@diagnostic disable-next-line: undefined-field
  jit.attach(function(prototype) -- called for each function that is parsed, whoever loads it
    if not describe(prototype).source:find("^=%[tycho") then
      never_compile(prototype)
    end
  end, "bc")
  rawset(_G, "xpcall", function(fn, handler, ...)
    if type(handler) ~= "function" then
      error("bad argument #2 to 'xpcall' (function expected)", 2)
    end
    return xpcall(fn, function(problem)
      if stop_reason() and not debug.getinfo(handler, "S").source:find("^=%[tycho") then
        return problem
      end
      return handler(problem)
    end, ...)
  end)
end

local function refuse_exit()
  error("os.exit: a script cannot end its host", 2)
end

local function box_integer(address)
  return ffi.cast("const int64_t *", address)[0]
end

--- A tensor's slot, -1 for an integer that int64_t holds, or -2. A deferred tensor is computed here,
--- under the script's limits.
local function inspect(cdata)
  if handles.is_tensor(cdata) then
    native.eval(cdata)
    return cdata._slot
  end
  return (ffi.istype(int64, cdata) or ffi.istype(uint64, cdata) and cdata < 2 ^ 63) and -1 or -2
end

--- Gives what `ty_kept` lists in runtime/host/state.h.
---@param settings tycho.StateSettings
---@return any ...
function M.set_up(settings)
  M.settings = settings
  require("tycho.host").most_threads = settings.threads > 0 and settings.threads or nil
  -- Side traces wait until the user's loop is compiled: earlier ones unroll it, fail, and waste
  -- milliseconds, so they get few tries. Tensor code also makes more and longer traces than the
  -- defaults have room for.
  require("jit.opt").start("hotexit=200", "tryside=2", "maxtrace=8000", "maxmcode=16384")
  rawset(os, "exit", refuse_exit)
  if settings.write then
    redirect_output(settings.write)
  end
  if not settings.compile_scripts then
    keep_scripts_interruptible(settings.stop_reason)
  end
  if settings.restricted then
    M.globals, mode = require("tycho.restricted").enter(), "t"
  end
  return M.globals,
    M.load_string,
    M.load_file,
    handles.adopt,
    box_integer,
    inspect,
    handles.collect,
    handles.collect_thoroughly
end

return M
