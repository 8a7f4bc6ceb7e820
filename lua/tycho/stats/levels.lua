--- The integer levels of a quantisation, and checks of its parameters.
local args = require("tycho.args")
local errors = require("tycho.errors")
local ty = require("tycho")

local M = {}

---@class tycho.Levels
---@field least integer
---@field most integer
---@field symmetric boolean
---@field dtype tycho.Dtype The narrowest that holds them.

--- From the options `bits` and `symmetric`.
---@param name string
---@param opts table
---@return tycho.Levels
function M.of(name, opts)
  local bits = args.integer(name, "bits", opts.bits, 8)
  if bits < 2 or bits > 16 then
    errors.raise("%s: bits must be from 2 to 16, got %d", name, bits)
  end
  local symmetric = args.boolean(name, "symmetric", opts.symmetric)
  local least = symmetric and -2 ^ (bits - 1) or 0
  local dtype = (symmetric and "int" or "uint") .. (bits > 8 and 16 or 8)
  return { least = least, most = least + 2 ^ bits - 1, symmetric = symmetric, dtype = dtype }
end

--- What a number becomes when it is quantised and restored.
---@param value number
---@param levels tycho.Levels
---@param scale number
---@param zero_point integer
---@return number
function M.nearest(value, levels, scale, zero_point)
  local level = math.floor(value / scale + 0.5)
  return math.min(math.max(level, levels.least - zero_point), levels.most - zero_point) * scale
end

local function one_per_channel(name, what, value, count)
  if type(value) == "nil" then
    errors.raise("%s: %s is missing", name, what)
  end
  local values = args.tensor(name, value):astype("float64")
  if values.ndim > 1 or values.size ~= 1 and values.size ~= count then
    local wanted = count and ("a number or %d of them"):format(count)
      or "a number, or come with channel_axis"
    errors.raise("%s: %s must be %s, got shape %s", name, what, wanted, errors.shape(values.shape))
  end
  return values:reshape({ -1 }):broadcast_to({ count or 1 })
end

local function refuse_unless(fits, values, problem)
  if not fits:all():item() then
    errors.raise("%s, got %s", problem, values[ty.logical_not(fits)][1])
  end
end

--- A scale and a zero point as float64 vectors.
---@param name string
---@param scale any
---@param zero_point any
---@param count integer? The number of channels, if there are any.
---@param levels tycho.Levels? Those that the zero point must be among.
---@return tycho.Tensor scale
---@return tycho.Tensor zero_point
function M.parameters(name, scale, zero_point, count, levels)
  scale = one_per_channel(name, "scale", scale, count)
  zero_point = one_per_channel(name, "zero_point", zero_point, count)
  refuse_unless(
    scale:gt(0) * scale:isfinite(),
    scale,
    name .. ": scale must be finite and positive"
  )
  refuse_unless((zero_point % 1):eq(0), zero_point, name .. ": zero_point must be an integer")
  if levels then
    local problem = ("%s: zero_point must be from %d to %d"):format(name, levels.least, levels.most)
    refuse_unless(zero_point:ge(levels.least) * zero_point:le(levels.most), zero_point, problem)
  end
  return scale, zero_point
end

return M
