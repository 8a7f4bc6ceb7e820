--- Codes for categories.
local args = require("tycho.args")
local c = require("tycho.c")
local errors = require("tycho.errors")
local ffi = require("ffi")
local native = require("tycho.native")
local ty = require("tycho")

---@class tycho
local M = {}

local NAN = {}

--- What stands for a value as a key: NaN cannot be one, and equal cdata are different ones.
local function key_of(value, boxes)
  local kind = type(value)
  if kind == "string" or kind == "boolean" then
    return value
  elseif kind == "number" then
    return value ~= value and NAN or value
  elseif not args.is_scalar(value) then
    errors.raise("factorize: expected strings, numbers or booleans, got %s", errors.show(value))
  end
  local digits = tostring(value):match("-?%d+")
  boxes[digits] = boxes[digits] or value
  return boxes[digits]
end

local OPTIONS = args.allow("levels")

--- Numbers the distinct values of a list or tensor in order of first appearance. Gives int64 codes
--- and the list of levels, so that `levels[codes[i]]` is `values[i]`. The option `levels`
--- gives those that come first: the ones from the previous chunk, say.
---
---     local codes, levels = ty.factorize({ "b", "a", "b" })
---@param values any[]|tycho.Tensor
---@param opts { levels: any[]? }?
---@return tycho.Tensor
---@return any[]
function M.factorize(values, opts)
  local known = args.options("factorize", opts, OPTIONS).levels or {}
  local shape
  if ty.is_tensor(values) then
    shape, values = values.shape, ty.totable(ty.reshape(values, { -1 }))
  elseif type(values) ~= "table" or (#values == 0 and next(values)) then
    errors.raise("factorize: expected a list or a tensor, got %s", errors.show(values))
  end
  if type(known) ~= "table" then
    errors.raise("factorize: levels must be a list, got %s", errors.show(known))
  end
  local levels, code_of, boxes = {}, {}, {}
  local function encode(value)
    local key = key_of(value, boxes)
    if not code_of[key] then
      levels[#levels + 1] = value
      code_of[key] = #levels
    end
    return code_of[key]
  end
  for i = 1, #known do
    if encode(known[i]) ~= i then
      errors.raise("factorize: the level %s is repeated", errors.show(known[i]))
    end
  end
  local codes = ffi.new("int64_t[?]", #values)
  for i = 1, #values do
    codes[i - 1] = code_of[values[i]] or encode(values[i])
  end
  shape = shape or { #values }
  return native.new(c.enums.TY_INT64, #shape, shape, codes), levels
end

return M
