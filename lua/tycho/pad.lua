--- Borders around a tensor.
local args = require("tycho.args")
local dtypes = require("tycho.dtypes")
local errors = require("tycho.errors")
local handles = require("tycho.handles")
local native = require("tycho.native")
local ty = require("tycho")
local views = require("tycho.views")

---@class tycho
local M = {}

local MODES = { "constant", "edge", "reflect", "symmetric", "wrap" }

--- The elements from `skipped` on (before the axis, if negative) of the axis continued without end.
local function continuation(x, axis, skipped, length, mode)
  local size, before = x.shape[axis], skipped < 0
  local mirror = mode == "reflect" and 1 or 0 -- how many elements at an end are not reflected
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
    return (views.filled(value, shape))
  elseif x.shape[axis] == 0 then
    errors.raise("pad: axis %d is empty, so mode '%s' has nothing to repeat", axis, mode)
  end
  return (continuation(x, axis, skipped, length, mode))
end

--- A rank-0 tensor in the dtype of `x`.
local function fill_value(value, x)
  if not value then
    return (native.new(dtypes.code[x.dtype], 0, nil, nil))
  end
  value = ty.is_tensor(value) and value:astype(x.dtype)
    or require("tycho.nested").to_tensor("pad", value, x.dtype)
  if value.ndim > 0 then
    errors.raise("pad: constant_values must be one value, got shape %s", errors.shape(value.shape))
  end
  return value
end

--- The widths before and after each axis, and how many axes have any.
local function read_widths(widths, shape)
  local per_axis = type(widths) == "table" and type(widths[1]) == "table"
  if per_axis and #widths ~= #shape and #widths ~= 1 then
    errors.raise("pad: %d pairs of widths for shape %s", #widths, errors.shape(shape))
  end
  local befores, afters, padded_axes = { 0, 0 }, { 0, 0 }, 0
  for axis = 1, #shape do
    local pair =
      args.integers("pad", "a width", per_axis and (widths[axis] or widths[1]) or widths, 0)
    if #pair ~= 1 and #pair ~= 2 then
      errors.raise("pad: expected { before, after }, got %s", errors.shape(pair))
    end
    befores[axis], afters[axis] = pair[1], pair[#pair]
    padded_axes = padded_axes + math.min(pair[1] + pair[#pair], 1)
  end
  return befores, afters, padded_axes
end

--- `x` written into a filled tensor, which saves a copy for each further axis. A write has no
--- derivative, so this is not for stand-ins.
local function framed(x, befores, afters, value)
  local sizes, axes = views.identity(x)
  local shape = x.shape
  for axis = 1, #shape do
    shape[axis] = befores[axis] + shape[axis] + afters[axis]
  end
  local frame = native.copy(views.filled(value, shape))
  native.assign(native.view(frame, #sizes, sizes, axes, nil, befores), x)
  return frame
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
  value = fill_value(value, x)
  local befores, afters, padded_axes = read_widths(widths, x.shape)
  if
    mode == "constant"
    and padded_axes ~= 1
    and handles.is_tensor(x)
    and handles.is_tensor(value)
  then
    return (framed(x, befores, afters, value))
  end
  for axis, size in ipairs(x.shape) do
    if befores[axis] + afters[axis] > 0 then
      local head = border(x, axis, -befores[axis], befores[axis], mode, value)
      local tail = border(x, axis, size, afters[axis], mode, value)
      x = native.concatenate(3, { head, x, tail }, axis - 1)
    end
  end
  return padded_axes == 0 and native.copy(x) or x
end

return M
