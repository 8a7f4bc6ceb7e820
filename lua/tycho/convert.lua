--- Copies, casts, and the way out to Lua values.
local args = require("tycho.args")
local dispatch = require("tycho.dispatch")
local element = require("tycho.element")
local errors = require("tycho.errors")
local ffi = require("ffi")
local handles = require("tycho.handles")
local native = require("tycho.native")

---@class tycho
local M = {}

--- Whether a value is a tensor.
---
---     ty.is_tensor(ty.zeros({ 2 })), ty.is_tensor({ 0, 0 })
---@param value any
---@return boolean
function M.is_tensor(value)
  return handles.is_tensor(value) or dispatch.is_traced(value)
end

--- A copy in another dtype. Integers wrap; floats truncate to integers and saturate, and NaN gives 0.
---
---     ty.tensor({ 1.5, -2.5 }):astype("int32")
---@param x tycho.Value
---@param dtype tycho.Dtype
---@return tycho.Tensor
function M.astype(x, dtype)
  return (native.cast(args.tensor("astype", x), args.dtype("astype", dtype)))
end

--- A contiguous copy, in row-major order.
---
---     ty.eye(2):transpose():copy()
---@param x tycho.Value
---@return tycho.Tensor
function M.copy(x)
  return (native.copy(args.tensor("copy", x)))
end

--- Writes `source`, broadcast and converted, to `x`, and returns `x`. They may overlap.
---
---     ty.zeros({ 2, 3 }):assign({ 1, 2, 3 })
---@param x tycho.Tensor
---@param source tycho.Value
---@return tycho.Tensor
function M.assign(x, source)
  native.assign(args.out("assign", x, "the target"), args.values("assign", source, x.dtype))
  return x
end

local function store(x)
  if handles.is_tensor(x) then
    native.eval(args.tensor("eval", x))
  end
end

--- Computes and stores deferred tensors now, and returns its arguments. Only timings need it.
---
---     ty.eval(ty.arange(1000) * 2)
---@generic T
---@param x T
---@param ... any
---@return T
---@return any ...
function M.eval(x, ...)
  store(x)
  if select("#", ...) == 0 then
    return x
  end
  for _, other in pairs({ ... }) do
    store(other)
  end
  return x, ...
end

local ORIGIN = ffi.new("int64_t[TY_MAX_DIMS]")

--- The only element of a tensor: a boolean, a number, or a 64-bit cdata where no number holds it.
---
---     ty.arange(5):sum():item()
---@param x tycho.Value
---@return any
function M.item(x)
  x = args.tensor("item", x)
  if x.size ~= 1 then
    errors.raise("item: needs one element, but the shape is %s", errors.shape(x.shape))
  end
  return (element.get(x, ORIGIN))
end

--- The elements as nested Lua lists; for rank 0, the element itself.
---
---     ty.eye(2):totable()
---@param x tycho.Value
---@return any
function M.totable(x)
  return require("tycho.nested").from_tensor(args.tensor("totable", x))
end

return M
