--- The option `channel_axis`. A state has a row per channel, or one row without that option. The
--- first update fixes the number of channels; until then there are no rows.
local args = require("tycho.args")
local errors = require("tycho.errors")
local tally = require("tycho.binning.tally")
local ty = require("tycho")

local M = {}

--- Checks the option.
---@param name string
---@param value any
---@return integer?
function M.option(name, value)
  if type(value) == "nil" then
    return nil
  end
  local axis = args.integer(name, "channel_axis", value)
  if axis == 0 or math.abs(axis) > 32 then
    errors.raise("%s: channel_axis must be an axis, counted from 1 or -1, got %d", name, axis)
  end
  return axis
end

--- Refuses a number of channels other than the one so far, unless either is still 0.
---@param name string
---@param so_far integer
---@param given integer
function M.check(name, so_far, given)
  if so_far ~= given and so_far > 0 and given > 0 then
    errors.raise("%s: expected %d channels as before, got %d", name, so_far, given)
  end
end

--- How a batch splits into channels.
---@param name string
---@param x tycho.Tensor
---@param channel_axis integer?
---@param so_far integer
---@return integer mask The axes that are consumed, for the C API.
---@return integer count
---@return integer? axis Counted from 1.
function M.split(name, x, channel_axis, so_far)
  if not channel_axis then
    return tally.ALL_AXES, 1, nil
  end
  local axis = args.axis(name, channel_axis, x.ndim)
  local count = x.shape[axis]
  M.check(name, so_far, count)
  return 2 ^ x.ndim - 1 - 2 ^ (axis - 1), count, axis
end

--- A value per channel, shaped to broadcast against a tensor of rank `ndim`.
---@param values tycho.Tensor
---@param axis integer
---@param ndim integer
---@return tycho.Tensor
function M.along(values, axis, ndim)
  local shape = {}
  for each = 1, ndim do
    shape[each] = each == axis and values.size or 1
  end
  return values:reshape(shape)
end

--- What users get for a list with a number per row: a tensor, or without channels the number.
---@param self tycho.Accumulator
---@param values number[]
---@param dtype tycho.Dtype?
---@return any
function M.result(self, values, dtype)
  return self.settings.channel_axis and ty.tensor(values, dtype or "float64") or values[1]
end

return M
