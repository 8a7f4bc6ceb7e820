--- Borders around a tensor.
local args = require("tycho.args")
local errors = require("tycho.errors")
local native = require("tycho.native")
local nested = require("tycho.nested")
local ty = require("tycho")
local views = require("tycho.views")

---@class tycho
local M = {}

local MODES = { "constant", "edge", "reflect", "symmetric", "wrap" }

--- The elements from `skipped` on (before the axis, if negative) of the axis continued without end.
--- The mode says how; `mirror` is how many of the end's elements its reflection leaves out.
local function continuation(x, axis, skipped, length, mode)
  local size, before = x.shape[axis], skipped < 0
  local mirror = mode == "reflect" and 1 or 0
  if mode == "edge" or size == 1 then
    return views.slice(x, axis, before and 0 or size - 1, length, 0)
  elseif length <= size - mirror and mode == "wrap" then
    return views.slice(x, axis, before and size - length or 0, length)
  elseif length <= size - mirror then
    return views.slice(x, axis, before and length - 1 + mirror or size - 1 - mirror, length, -1)
  end
  local period = mode == "wrap" and size or 2 * (size - mirror)
  local phase = ty.arange(skipped, skipped + length) % period
  return ty.take(x, ty.where(phase:lt(size), phase, period - 1 + mirror - phase) + 1, axis)
end

--- The border of one side, as a view where it can be.
local function border(x, axis, skipped, length, mode, value)
  if mode == "constant" then
    local shape = x.shape
    shape[axis] = length
    return (ty.broadcast_to(value, shape))
  elseif x.shape[axis] == 0 then
    errors.raise("pad: axis %d is empty, so mode '%s' has nothing to repeat", axis, mode)
  end
  return (continuation(x, axis, skipped, length, mode))
end

local OPTIONS = args.allow("mode", "constant_values")

--- Adds borders. `widths` is one width for every side, `{ before, after }` for every axis, or a list
--- with such a pair for each axis. The mode is "constant" (`constant_values`, or 0), "edge",
--- "reflect" (about the last element), "symmetric" (which repeats that element) or "wrap".
---
---     ty.arange(3):pad({ 2, 1 }, { mode = "reflect" }) -- 2, 1, 0, 1, 2, 1
---@param x tycho.Value
---@param widths integer|integer[]|integer[][]
---@param opts { mode: string?, constant_values: tycho.Value? }?
---@return tycho.Tensor
function M.pad(x, widths, opts)
  x, opts = args.tensor("pad", x), args.options("pad", opts, OPTIONS)
  local mode, value = args.choice("pad", "mode", opts.mode, MODES), opts.constant_values
  if type(value) ~= "nil" and mode ~= "constant" then
    errors.raise("pad: constant_values has no meaning in mode '%s'", mode)
  end
  value = ty.is_tensor(value) and value:astype(x.dtype)
    or nested.to_tensor("pad", value or 0, x.dtype)
  if value.ndim > 0 then
    errors.raise("pad: constant_values must be one value, got shape %s", errors.shape(value.shape))
  end
  local per_axis = type(widths) == "table" and type(widths[1]) == "table"
  if per_axis and #widths ~= x.ndim and #widths ~= 1 then
    errors.raise("pad: %d pairs of widths for shape %s", #widths, errors.shape(x.shape))
  end
  local padded = x
  for axis, size in ipairs(x.shape) do
    local pair =
      args.integers("pad", "a width", per_axis and (widths[axis] or widths[1]) or widths, 0)
    if #pair ~= 1 and #pair ~= 2 then
      errors.raise("pad: expected { before, after }, got %s", errors.shape(pair))
    end
    local before, after, parts = pair[1], pair[#pair], { padded }
    if before > 0 then
      table.insert(parts, 1, border(padded, axis, -before, before, mode, value))
    end
    if after > 0 then
      table.insert(parts, border(padded, axis, size, after, mode, value))
    end
    padded = #parts > 1 and native.concatenate(#parts, parts, axis - 1) or padded
  end
  return rawequal(padded, x) and native.copy(x) or padded
end

return M
