--- Single elements as Lua values.
local c = require("tycho.c")
local dispatch = require("tycho.dispatch")
local ffi = require("ffi")
local native = require("tycho.native")

local C = c.enums

local M = {}

--- A Lua number where one holds the 64-bit integer exactly, otherwise the cdata.
---@return number|ffi.cdata*
local function narrow(array, i)
  local integer = array[i]
  local number = tonumber(integer) --[[@as number]]
  return math.abs(number) < 2 ^ 53 and number or integer
end

local words = ffi.typeof("const uint32_t *")

--- LuaJIT keeps its other types in the payloads of negative NaNs, and the FFI loads doubles
--- unchecked, so such a NaN is found by its upper word and never loaded.
local function as_number(array, i)
  return ffi.cast(words, array)[2 * i + 1] > 0xfff80000 and 0 / 0 or array[i]
end

local function is_nonzero(array, i)
  return array[i] ~= 0
end

--- How the elements of a dtype travel between C and Lua.
---@class tycho.Carrier
---@field code integer The dtype that they are converted to.
---@field array ffi.ctype* A variable-length array of that.
---@field to_lua fun(array: any, i: integer): tycho.Scalar The element at an offset.
---@field one any Room for one.

local function carrier(code, ctype, to_lua)
  local array = ffi.typeof(ctype .. "[?]")
  return { code = code, array = array, to_lua = to_lua, one = array(1) }
end

local as_double = carrier(C.TY_FLOAT64, "double", as_number)
local carriers = {
  bool = carrier(C.TY_FLOAT64, "double", is_nonzero),
  int64 = carrier(C.TY_INT64, "int64_t", narrow),
  uint64 = carrier(C.TY_UINT64, "uint64_t", narrow),
}

---@param dtype tycho.Dtype
---@return tycho.Carrier
function M.carrier(dtype)
  return carriers[dtype] or as_double
end

---@param x tycho.Tensor
---@param position integer[]|ffi.cdata* Counted from 0.
---@return any
function M.get(x, position)
  local via = M.carrier(x.dtype)
  native.get_element(via.one, via.code, x, position)
  dispatch.undisturbed = true
  local value = via.to_lua(via.one, 0)
  if dispatch.was_undisturbed() then
    return value
  end
  return (M.get(x, position))
end

--- The carrier that holds a scalar exactly.
---@param value tycho.Scalar
---@return tycho.Carrier
function M.carrier_of(value)
  if type(value) ~= "cdata" then
    return as_double
  end
  return ffi.istype("uint64_t", value) and carriers.uint64 or carriers.int64
end

---@param x tycho.Tensor
---@param position integer[]|ffi.cdata* Counted from 0.
---@param value tycho.Scalar
function M.set(x, position, value)
  local via = M.carrier_of(value)
  via.one[0] = value
  native.set_element(x, position, via.code, via.one)
end

return M
