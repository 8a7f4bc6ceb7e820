--- Makes Lua functions of the rows of kernels/elementwise.def.
local args = require("tycho.args")
local c = require("tycho.c")
local native = require("tycho.native")

local operand = args.operand

local M = {}

--- For each NAME of this type:
---
---     ty.NAME({ -0.5, 0.25, 1 })
---@alias tycho.Unary fun(x: tycho.Value, opts: { out: tycho.Tensor? }?): tycho.Tensor

--- For each NAME of this type:
---
---     ty.NAME({ { 7, 2 }, { -3, 4 } }, { 2, 3 })
---@alias tycho.Binary fun(a: tycho.Value, b: tycho.Value, opts: { out: tycho.Tensor? }?): tycho.Tensor

local istype, Tensor = require("ffi").istype, require("tycho.handles").Tensor

local OPTIONS = args.allow("out")

--- Runs the primitive `op` on checked operands, into the option `out` if there is one.
---@param name string
---@param op integer
---@param opts table?
---@return tycho.Tensor
local function apply(name, op, opts, a, b, third)
  local out = args.options(name, opts, OPTIONS).out
  if type(out) == "nil" then
    return (native.map(op, a, b, third))
  end
  native.map_into(args.out(name, out), op, a, b, third)
  return out
end

---@param name string
---@return tycho.Unary
function M.unary(name)
  local op = c.enums["TY_" .. name:upper()]
  return function(x, opts)
    if type(opts) == "nil" and istype(Tensor, x) then
      return (native.map(op, x))
    end
    return (apply(name, op, opts, operand(name, x)))
  end
end

---@param name string
---@return tycho.Binary
function M.binary(name)
  local op = c.enums["TY_" .. name:upper()]
  return function(a, b, opts)
    if
      type(opts) == "nil"
      and (istype(Tensor, a) or type(a) == "number")
      and (istype(Tensor, b) or type(b) == "number")
    then
      return (native.map(op, a, b))
    end
    return (apply(name, op, opts, operand(name, a), operand(name, b)))
  end
end

M.apply = apply

return M
