--- Boundaries and edges as tensors: from what users give, or spaced over a range.
local args = require("tycho.args")
local c = require("tycho.c")
local errors = require("tycho.errors")
local ffi = require("ffi")
local handles = require("tycho.handles")
local native = require("tycho.native")
local ty = require("tycho")

local C = c.enums
local min, max = math.min, math.max

local M = {}

--- The greatest finite float64.
M.LARGEST = 0x1.fffffffffffffp1023

local Numbers = ffi.typeof("double[?]")
local MOST_REUSED = 2 ^ 17
local reused, reused_count = nil, -1

--- An array that stays the caller's until it goes to `tensor_of`, whatever a finaliser does meanwhile.
---@return any
local function room_for(count)
  local spare = count <= reused_count and reused
  reused, reused_count = nil, -1
  return spare or Numbers(count)
end

local function tensor_of(values, count)
  local x = native.new(C.TY_FLOAT64, 1, { count }, values)
  if count <= MOST_REUSED then
    reused, reused_count = values, count
  end
  return x
end

--- A float64 tensor of the `count` numbers that `fill` writes to an array, from index 0.
---@param count integer
---@param fill fun(values: any)
---@return tycho.Tensor
function M.written(count, fill)
  local values = room_for(count)
  fill(values)
  return (tensor_of(values, count))
end

--- Whether a number or a 64-bit cdata is exactly a float64.
local function fits_float64(value)
  if handles.is_tensor(value) and value.size == 1 then
    value = value:item()
  end
  if type(value) ~= "cdata" or not args.is_scalar(value) then
    return true
  end
  while value ~= 0 and value % 2 == 0 do
    value = value / 2
  end
  return math.abs(tonumber(value) --[[@as number]]) < 2 ^ 53
end

local function refuse_rounding(name, list)
  for i = 1, #list do
    if not fits_float64(list[i]) then
      errors.raise("%s: float64 cannot hold %s, at position %d", name, tostring(list[i]), i)
    end
  end
end

--- A tensor as it is, or a list as a tensor of the very same values.
---@param name string
---@param given any
---@return tycho.Tensor
function M.given(name, given)
  if type(given) ~= "table" or getmetatable(given) or #given == 0 then
    return (args.tensor(name, given))
  end
  local values = room_for(#given)
  for i = 1, #given do
    if type(given[i]) ~= "number" then
      local tensor = args.tensor(name, given)
      if tensor.dtype == "float64" then
        refuse_rounding(name, given)
      end
      return tensor
    end
    values[i - 1] = given[i]
  end
  return (tensor_of(values, #given))
end

--- The same as a new float64 tensor. Integers that would have to be rounded are refused.
---@param name string
---@param given any
---@return tycho.Tensor
function M.given_as_float64(name, given)
  local tensor = M.given(name, given)
  if tensor.ndim ~= 1 or tensor.size < 2 then
    errors.raise("%s: expected a list of 2 or more edges, got %s", name, errors.shape(tensor.shape))
  end
  M.bin_count(name, "the number of bins", tensor.size - 1)
  if tensor.dtype == "int64" or tensor.dtype == "uint64" then
    refuse_rounding(name, tensor:totable())
  end
  return (native.cast(tensor, C.TY_FLOAT64))
end

--- Checks a number of bins.
---@param name string
---@param what string
---@param value any
---@param default integer?
---@return integer
function M.bin_count(name, what, value, default)
  local bins = args.integer(name, what, value, default, 1)
  if bins >= C.TY_MAX_BOUNDARIES then
    errors.raise("%s: %s must be at most %d, got %d", name, what, C.TY_MAX_BOUNDARIES - 1, bins)
  end
  return bins
end

--- Checks the option `range`.
---@param name string
---@param range any
---@return number low
---@return number high
function M.range(name, range)
  if ty.is_tensor(range) then
    range = range:totable()
  end
  if type(range) ~= "table" or #range ~= 2 then
    errors.raise("%s: range must be { low, high }, got %s", name, errors.show(range))
  end
  local low, high = args.number(name, "range", range[1]), args.number(name, "range", range[2])
  if not (low <= high and low > -math.huge and high < math.huge) then
    errors.raise("%s: range must be finite and in order, got { %s, %s }", name, low, high)
  end
  return low == 0 and 0 or low, high == 0 and 0 or high -- never -0, as in a range that is found
end

--- Makes a spacing from a loop that writes edges 1 to bins - 1, given a finite range.
---@param fill fun(values: any, low: number, high: number, bins: integer)
---@return fun(low: number, high: number, bins: integer): tycho.Tensor
local function spacing(fill)
  return function(low, high, bins)
    local values = room_for(bins + 1)
    values[0], values[bins] = low, high
    fill(values, low, min(high, M.LARGEST), bins)
    return (tensor_of(values, bins + 1))
  end
end

--- Halving keeps the width of a range finite.
local function scale_for(low, high)
  return high - low == math.huge and 2 or 1
end

--- `bins + 1` edges from `low` to `high`, rounded as NumPy's linspace rounds them.
M.linear = spacing(function(values, low, high, bins)
  local scale = scale_for(low, high)
  local start, step = low / scale, (high / scale - low / scale) / bins
  for i = 1, bins - 1 do
    values[i] = min((i * step + start) * scale, high)
  end
end)

--- The same, rounded as `low + (i / bins) * (high - low)`.
M.proportional = spacing(function(values, low, high, bins)
  local scale = scale_for(low, high)
  local start, width = low / scale, high / scale - low / scale
  for i = 1, bins - 1 do
    values[i] = min((start + i / bins * width) * scale, high)
  end
end)

--- `bins + 1` edges in a constant ratio, from a positive `low` to `high`.
M.geometric = spacing(function(values, low, high, bins)
  local ratio = high / low
  local span = ratio < math.huge and math.log(ratio) or math.log(high) - math.log(low)
  local previous = low
  for i = 1, bins - 1 do
    -- The whole factor can overflow where the edge does not.
    local root = math.exp(i / bins * span / 4)
    previous = min(max(low * root * root * root * root, previous), high)
    values[i] = previous
  end
end)

return M
