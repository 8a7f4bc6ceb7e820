--- Restricted mode. Scripts get globals of their own, from a list of what is allowed. They also get
--- all of `ty`, so Tycho's modules lose whatever reaches files, processes, foreign libraries or
--- addresses: a function that needs one of them is refused without being named here.
local c = require("tycho.c")
local errors = require("tycho.errors")
local ffi = require("ffi")
local host = require("tycho.host")
local ty = require("tycho")

local M = {}

local SCRIPTS_GLOBALS = [[_VERSION assert error getmetatable ipairs next pairs pcall print rawequal
  rawget rawset select setmetatable tonumber tostring type unpack xpcall]]
local SCRIPTS_LIBRARIES = "bit coroutine math string table"
local SCRIPTS_OS = "clock date difftime time"
local TYCHOS_IO = "stderr stdout type write"
local TYCHOS_OS = SCRIPTS_OS .. " getenv"

local function pick(from, names)
  local picked = {}
  for name in names:gmatch("%S+") do
    picked[name] = from[name]
  end
  return picked
end

local function copy(from)
  local copied = {}
  for name, value in pairs(from) do
    copied[name] = value
  end
  return copied
end

--- "name: " for the function of Tycho's that the script called, where LuaJIT knows it.
local function operation()
  local name
  for level = 2, math.huge do
    local frame = debug.getinfo(level, "Sln")
    if not frame or errors.is_users(frame) then
      break
    end
    name = frame.name
  end
  return name and name .. ": " or ""
end

local function refusal(what)
  return function()
    errors.raise("%s%s is not available in restricted mode", operation(), what)
  end
end

local function refuse_all_but(library, prefix, names)
  local kept = pick(library, names)
  for name, value in pairs(library) do
    library[name] = kept[name] or type(value) == "function" and refusal(prefix .. name) or nil
  end
end

--- Only the C functions that runtime/core/ defines, and that take no address, stay callable.
local function restrict_c_functions()
  local find = getmetatable(c.functions).__index
  getmetatable(c.functions).__index = function(functions, name)
    local address, _, _, is_confined = host.find_function(name)
    return address and not is_confined and refusal("ty_" .. name) or find(functions, name)
  end
end

local function restrict_tycho()
  refuse_all_but(io, "io.", TYCHOS_IO)
  refuse_all_but(os, "os.", TYCHOS_OS)
  rawset(_G, "dofile", refusal("dofile"))
  rawset(_G, "loadfile", refusal("loadfile"))
  rawset(string, "dump", nil)
  rawset(getmetatable(""), "__metatable", "string")
  rawset(package, "loadlib", refusal("package.loadlib"))
  rawset(package, "loaders", { package.loaders[1] }) -- the one for package.preload

  local confined_ffi = copy(ffi)
  confined_ffi.load = refusal("loading a library")
  confined_ffi.C = setmetatable({}, { __index = refusal("the C library") })
  package.loaded.ffi = confined_ffi
  restrict_c_functions()
end

local function scripts_globals()
  local globals = pick(_G, SCRIPTS_GLOBALS)
  local modules = { tycho = ty, os = pick(os, SCRIPTS_OS), ["table.new"] = require("table.new") }
  for name, library in pairs(pick(_G, SCRIPTS_LIBRARIES)) do
    modules[name] = copy(library)
    globals[name] = modules[name]
  end
  globals._G, globals.os = globals, modules.os

  function globals.require(name)
    return modules[name]
      or errors.raise("require: %s is not available in restricted mode", errors.show(name))
  end

  function globals.load(code, name, _, environment)
    name = name or type(code) == "string" and code or "=(load)"
    return load(code, tostring(name):gsub("^=%[tycho", "=tycho"), "t", environment or globals)
  end
  globals.loadstring = globals.load
  return globals
end

--- Restricts the state for good, and gives the scripts' globals.
---@return table
function M.enter()
  restrict_tycho()
  return scripts_globals()
end

return M
