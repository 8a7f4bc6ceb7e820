--- Stand-ins, and the nested levels that own them. A level is a tape or a recorder. A stand-in of a
--- tape wraps a tensor or a stand-in of an outer level, and a call goes to the innermost level that
--- owns one of its operands, so derivatives of different levels never mix.
local c = require("tycho.c")
local dispatch = require("tycho.dispatch")
local errors = require("tycho.errors")
local ffi = require("ffi")
local handles = require("tycho.handles")
local primitives = require("tycho.graph.primitives")
local syntax = require("tycho.tensor")

local istype, Traced = ffi.istype, dispatch.Traced

---@class tycho.Level
---@field serial number Rises with each level that is opened.
---@field outer tycho.Level|false
---@field recorder tycho.Recorder|false The outermost level, if that is a recorder.
---@field unwrap fun(self, x: any): any What one of its stand-ins wraps.
---@field apply fun(self, primitive: tycho.Primitive, call: any[]): ...

local M = {}

local serial = 0

--- Coroutines can make levels end out of order.
local function unlink(level)
  local inner = dispatch.level
  if inner == level then
    dispatch.level = level.outer
    return
  end
  while inner and inner.outer ~= level do
    inner = inner.outer
  end
  if inner then
    inner.outer = level.outer
  end
end

local function close(level, outer, succeeded, ...)
  if level then
    unlink(level)
  else
    dispatch.level = outer
  end
  if not succeeded then
    error((...), 0)
  end
  return ...
end

--- Calls `fn` with `level` as the innermost one, or with no level at all if that is false.
---@param level any
---@param fn function
---@return any ...
function M.within(level, fn, ...)
  local outer = dispatch.level
  if level then
    serial = serial + 1
    level.serial, level.outer = serial, outer
    level.recorder = level.recorder or outer and outer.recorder
  end
  dispatch.level = level
  return close(level, outer, pcall(fn, ...))
end

--- The level that owns a stand-in.
---@return any
function M.owner(x)
  local level, wanted = dispatch.level, x._level
  while level and level.serial ~= wanted do
    level = level.outer
  end
  return level or dispatch.refuse_escaped()
end

--- The real tensor under any stand-ins.
---@return any
function M.concrete(x)
  while istype(Traced, x) do
    x = M.owner(x):unwrap(x)
  end
  return x
end

--- The same value as a constant of every tape. It may still be a recorder's stand-in.
---@return any
function M.detach(x)
  while istype(Traced, x) do
    local level = M.owner(x)
    if level == level.recorder then
      break
    end
    x = level:unwrap(x)
  end
  return x
end

local revision = c.functions.revision

--- A real tensor's count of writes, or -1 if it was freed or can change unseen.
---@param x tycho.Tensor
---@return number
function M.revision(x)
  return (tonumber(revision(handles.of(x)))) --[[@as number]]
end

--- Replaces each tensor of a call by `convert(state, tensor, position, index in its list)`.
---@param primitive tycho.Primitive
---@param call any[]
---@param convert function
function M.convert(primitive, call, convert, state)
  local operands = primitive.operands
  for i = 1, #operands do
    local position = operands[i]
    if type(call[position]) == "cdata" then
      call[position] = convert(state, call[position], position)
    end
  end
  local position = primitive.list
  if position then
    local given = call[position]
    local list = { n = given.n }
    for i = 1, given.n or #given do
      list[i] = given[i]
      if type(list[i]) == "cdata" then
        list[i] = convert(state, list[i], position, i)
      end
    end
    call[position] = list
  end
end

local function later(latest, x)
  return istype(Traced, x) and (not latest or x._level > latest._level) and x or latest
end

--- The innermost level that owns an operand.
---@param primitive tycho.Primitive
---@param call any[]
---@return any
function M.innermost(primitive, call)
  local operands, list, latest = primitive.operands, call[primitive.list], false
  for i = 1, #operands do
    latest = later(latest, call[operands[i]])
  end
  for i = 1, list and (list.n or #list) or 0 do
    latest = later(latest, list[i])
  end
  return latest and M.owner(latest)
end

--- Carries out a call on real tensors.
---@param primitive tycho.Primitive
---@param call any[]
---@return any ...
function M.run(primitive, call)
  return primitive.run(
    call[1],
    call[2],
    call[3],
    call[4],
    call[5],
    call[6],
    call[7],
    call[8],
    call[9]
  )
end

--- Carries out a call, whose list it may change, at the level that it belongs to. A recorder also
--- sees the calls that have no stand-ins.
---@param primitive tycho.Primitive
---@param call any[]
---@return any ...
function M.apply(primitive, call)
  local level = dispatch.level
  level = level and (M.innermost(primitive, call) or level.recorder)
  if level then
    return level:apply(primitive, call)
  end
  return M.run(primitive, call)
end

--- Raises the error for a call that would write a stand-in or send it outside.
---@param primitive tycho.Primitive
---@param what string What is being done to the stand-in.
function M.refuse(primitive, what)
  if primitive.effect == "writes" then
    local advice = "compute a new tensor instead, with ty.where, ty.scatter or ty.stack"
    errors.raise("assign: a value that is being %s cannot be written in place; %s", what, advice)
  end
  errors.raise("%s: cannot take a value that is being %s", primitive.name, what)
end

function dispatch.intercept(name, a, b, c3, d, e, f, g, h, i)
  return M.apply(primitives[name], { a, b, c3, d, e, f, g, h, i })
end

local FIELDS = { shape = true, dtype = true, ndim = true, size = true, _slot = true }

local metamethods = {}
for name, method in pairs(syntax) do
  metamethods[name] = method
end

function metamethods.__index(x, key)
  if FIELDS[key] then
    return M.concrete(x)[key]
  end
  return (syntax.__index(x, key))
end

function metamethods.__tostring(x)
  local known, value = pcall(M.detach, x)
  if not known then
    return "escaped tensor"
  elseif istype(Traced, value) then
    return ("traced %s %s"):format(x.dtype, errors.shape(x.shape))
  end
  return tostring(value)
end

ffi.metatype(Traced, metamethods)

return M
