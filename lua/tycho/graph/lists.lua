--- Nested lists that hold stand-ins, which become a tensor by stacking instead of by reading.
local c = require("tycho.c")
local dispatch = require("tycho.dispatch")
local ty = require("tycho")

local M = {}

local function first_stand_in(value, depth)
  if dispatch.is_traced(value) then
    return value
  end
  for i = 1, type(value) == "table" and #value or 0 do
    if depth > c.enums.TY_MAX_DIMS then
      return false
    end
    local found = first_stand_in(value[i], depth + 1)
    if type(found) ~= "nil" then
      return found
    end
  end
end

--- The tensor that `value` spells, or nil if it holds no stand-in.
---@param name string
---@param value any
---@param dtype tycho.Dtype?
---@return tycho.Tensor?
function M.stack(name, value, dtype)
  local first = first_stand_in(value, 0)
  if not first then
    return nil
  end
  dtype = dtype or first.dtype == "bool" and "bool" or "float64"
  if dispatch.is_traced(value) then
    return value:astype(dtype)
  end
  local parts = {}
  for i = 1, #value do
    parts[i] = require("tycho.nested").to_tensor(name, value[i], dtype)
  end
  return ty.stack(parts)
end

return M
