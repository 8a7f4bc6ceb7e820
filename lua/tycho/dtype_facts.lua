--- Questions about dtypes. Where a function takes a dtype, a tensor stands for its own.
local args = require("tycho.args")
local dtypes = require("tycho.dtypes")
local errors = require("tycho.errors")
local ffi = require("ffi")
local ty = require("tycho")

---@class tycho
local M = {}

---@return tycho.Dtype
local function dtype_of(name, value)
  return ty.is_tensor(value) and value.dtype or dtypes.name[args.dtype(name, value)]
end

local promotions = {}

--- The dtype of a sum, as the core decides it.
---@param a tycho.Dtype
---@param b tycho.Dtype|number A dtype, or a weak scalar.
---@return tycho.Dtype
local function promote(a, b)
  promotions[a] = promotions[a] or {}
  local known = promotions[a]
  if not known[b] then
    local operand = type(b) == "number" and b or ty.zeros({}, b --[[@as tycho.Dtype]])
    known[b] = (ty.zeros({}, a) + operand).dtype
  end
  return known[b]
end

--- The dtype that the arguments are promoted to in arithmetic. Lua scalars are weak: they raise only
--- the kind.
---
---     ty.result_type("int8", "uint8") -- "int16"
---     ty.result_type("float32", 0.5) -- "float32"
---@param ... tycho.Dtype|tycho.Tensor|tycho.Scalar
---@return tycho.Dtype
function M.result_type(...)
  local values, count = { ... }, select("#", ...)
  if count == 0 then
    errors.raise("result_type: needs at least one argument")
  end
  -- Floats go first, since int8 and uint8 each fit float16 but their own promotion does not.
  local result, weak = "bool", nil
  for i = 1, count do
    if not args.is_scalar(values[i]) then
      local dtype = dtype_of("result_type", values[i])
      values[i], result = dtype, dtypes.kind[dtype] == "float" and promote(result, dtype) or result
    end
  end
  for i = 1, count do
    local value = values[i]
    if type(value) == "string" then
      result = promote(result, value)
    elseif type(value) ~= "boolean" then
      local is_whole = type(value) == "cdata"
        or value % 1 == 0 and value >= -2 ^ 63 and value < 2 ^ 63
      weak = math.max(weak or 0, is_whole and 0 or 0.5)
    end
  end
  return weak and promote(result, weak) or result
end

local CAST_OPTIONS = args.allow("casting")
local KIND_RANK = { bool = 1, uint = 2, int = 3, float = 4 }

--- Whether promotion would turn `from` into `to`. With `casting = "same_kind"`, narrowing within a
--- kind counts too; "no" allows only the same dtype, and "unsafe" any.
---
---     ty.can_cast("int32", "float32"), ty.can_cast("int32", "float64")
---@param from tycho.Dtype|tycho.Tensor
---@param to tycho.Dtype|tycho.Tensor
---@param opts { casting: "safe"|"same_kind"|"no"|"unsafe"? }?
---@return boolean
function M.can_cast(from, to, opts)
  from, to = dtype_of("can_cast", from), dtype_of("can_cast", to)
  local casting = args.options("can_cast", opts, CAST_OPTIONS).casting
  casting = args.choice("can_cast", "casting", casting, { "safe", "same_kind", "no", "unsafe" })
  if casting == "safe" then
    return promote(from, to) == to
  elseif casting == "same_kind" then
    return KIND_RANK[dtypes.kind[from]] <= KIND_RANK[dtypes.kind[to]]
  end
  return casting == "unsafe" or from == to
end

local FRACTION_BITS = { float16 = 10, bfloat16 = 7, float32 = 23, float64 = 52 }

--- The limits of a floating dtype. `eps` is the distance from 1 to the next value.
---
---     ty.finfo("float16").eps
---@param dtype tycho.Dtype|tycho.Tensor
---@return { dtype: tycho.Dtype, bits: integer, eps: number, max: number, min: number, smallest_normal: number, smallest_subnormal: number }
function M.finfo(dtype)
  dtype = dtype_of("finfo", dtype)
  local fraction = FRACTION_BITS[dtype] or errors.raise("finfo: %s is not a floating dtype", dtype)
  local bits = 8 * dtypes.bytes[dtype]
  local top_exponent, eps = 2 ^ (bits - fraction - 2) - 1, math.ldexp(1, -fraction)
  local max = math.ldexp(2 - eps, top_exponent)
  return {
    dtype = dtype,
    bits = bits,
    eps = eps,
    max = max,
    min = -max,
    smallest_normal = math.ldexp(1, 1 - top_exponent),
    smallest_subnormal = math.ldexp(eps, 1 - top_exponent),
  }
end

--- The limits of an integer dtype. Those that a Lua number cannot hold are 64-bit cdata.
---
---     ty.iinfo("int8").max
---@param dtype tycho.Dtype|tycho.Tensor
---@return { dtype: tycho.Dtype, bits: integer, min: any, max: any }
function M.iinfo(dtype)
  dtype = dtype_of("iinfo", dtype)
  local kind, bits = dtypes.kind[dtype], 8 * dtypes.bytes[dtype]
  if kind ~= "int" and kind ~= "uint" then
    errors.raise("iinfo: %s is not an integer dtype", dtype)
  end
  local two = bits == 64 and ffi.cast(dtype .. "_t", 2) or 2 ---@type any
  local min = kind == "int" and -two ^ (bits - 1) or 0
  return {
    dtype = dtype,
    bits = bits,
    min = min,
    max = kind == "int" and -(min + 1) or two ^ bits - 1,
  }
end

local KINDS = {
  ["signed integer"] = { int = true },
  ["unsigned integer"] = { uint = true },
  ["integral"] = { int = true, uint = true },
  ["real floating"] = { float = true },
  ["complex floating"] = {},
  ["numeric"] = { int = true, uint = true, float = true },
}

--- Whether a dtype is of a kind, or of any in a list. A kind is a dtype, "signed integer",
--- "unsigned integer", "integral", "real floating" or "numeric".
---
---     ty.isdtype("uint8", "integral")
---@param dtype tycho.Dtype|tycho.Tensor
---@param kinds string|string[]
---@return boolean
function M.isdtype(dtype, kinds)
  dtype = dtype_of("isdtype", dtype)
  local found = false
  for _, kind in ipairs(type(kinds) == "table" and kinds or { kinds or false }) do
    if not KINDS[kind] and not dtypes.code[kind] then
      errors.raise("isdtype: unknown kind %s", errors.show(kind or nil))
    end
    found = found or kind == dtype or (KINDS[kind] or {})[dtypes.kind[dtype]] == true
  end
  return found
end

return M
