--- `x[key]` and `x[key] = value`, by positions and inclusive ranges.
local args = require("tycho.args")
local element = require("tycho.element")
local errors = require("tycho.errors")
local native = require("tycho.native")

local M = {}

--- A position counted from 0.
local function position(value, size, axis)
  value = args.integer("index", "a position", value)
  if value == 0 or math.abs(value) > size then
    errors.raise("index: position %d is out of range for axis %d of size %d", value, axis, size)
  end
  return value < 0 and size + value or value - 1
end

local function parse(x, key)
  key = type(key) == "table" and key or { key }
  local sizes, shape, axes, steps, starts = x.shape, {}, {}, {}, {}
  if #key > #sizes then
    errors.raise("index: %d positions for shape %s", #key, errors.shape(sizes))
  end
  for axis, size in ipairs(sizes) do
    local entry = key[axis] or {}
    if type(entry) == "table" then
      local step = args.integer("index", "a step", entry[3], 1)
      local first = entry[1] and position(entry[1], size, axis) or step > 0 and 0 or size - 1
      local last = entry[2] and position(entry[2], size, axis) or step > 0 and size - 1 or 0
      local k = #shape + 1
      shape[k], axes[k], steps[k] =
        math.max(0, math.floor((last - first) / step) + 1), axis - 1, step
      starts[axis] = first
    else
      starts[axis] = position(entry, size, axis)
    end
  end
  return shape, axes, steps, starts
end

---@param x tycho.Tensor
---@param key any
---@return any
function M.get(x, key)
  local shape, axes, steps, starts = parse(x, key)
  if #shape == 0 then
    return element.get(x, starts)
  end
  return native.view(x, #shape, shape, axes, steps, starts)
end

---@param x tycho.Tensor
---@param key any
---@param value tycho.Value
function M.set(x, key, value)
  local shape, axes, steps, starts = parse(x, key)
  native.view(x, #shape, shape, axes, steps, starts):assign(value)
end

return M
