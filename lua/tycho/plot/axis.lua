--- An axis: its range, where a value lies along it, and its round ticks.
local ceil, floor, log10 = math.ceil, math.floor, math.log10

local LARGEST, SMALLEST = 1.7976931348623157e308, 5e-324

---@class tycho.plot.Tick
---@field at number From 0 to 1 along the axis.
---@field label string
---@field position number? On the page, once it is laid out.

---@class tycho.plot.Axis
---@field low number
---@field high number
---@field is_log boolean
---@field is_whole boolean? Has ticks at whole numbers only.
---@field start number Half of `low`, or of its logarithm. Halves cannot overflow when subtracted.
---@field span number Half of the distance to `high`.
local Axis = {}
Axis.__index = Axis

local function halved(value, is_log)
  return (is_log and log10(value) or value) / 2
end

--- Whether a value has a place on a linear or a logarithmic axis.
---@param value number
---@param is_log boolean
---@return boolean
function Axis.holds(value, is_log)
  return value < math.huge and value > (is_log and 0 or -math.huge)
end

--- A range that ticks can divide, also from an empty one (`low > high`) or a single value.
---@param low number
---@param high number
---@param is_log boolean
---@return number low
---@return number high
function Axis.widen(low, high, is_log)
  if low > high then
    low, high = is_log and 1 or 0, is_log and 10 or 1
  elseif high - low <= math.max(math.abs(high) * 1e-13, is_log and 0 or 1e-300) then
    local reach = math.abs(high) < 1e-290 and 1 or math.abs(high) / 10
    low, high = is_log and low / 2 or low - reach, is_log and high * 2 or high + reach
  end
  return math.max(low, is_log and SMALLEST or -LARGEST), math.min(high, LARGEST)
end

---@param low number
---@param high number
---@param is_log boolean
---@return tycho.plot.Axis
function Axis.new(low, high, is_log)
  low, high = Axis.widen(low, high, is_log)
  local start = halved(low, is_log)
  local span = halved(high, is_log) - start
  return setmetatable({ low = low, high = high, is_log = is_log, start = start, span = span }, Axis)
end

--- 0 at `low` and 1 at `high`; NaN for a value that has no place.
---@param value number
---@return number
function Axis:place(value)
  if not Axis.holds(value, self.is_log) then
    return 0 / 0
  end
  return (halved(value, self.is_log) - self.start) / self.span
end

--- The value at a place, kept finite.
---@param place number
---@return number
function Axis:value(place)
  local value = 2 * (self.start + place * self.span)
  value = self.is_log and math.max(10 ^ value, SMALLEST) or value
  return math.max(-LARGEST, math.min(value, LARGEST))
end

local function scientific(value, decimals)
  local digits, exponent = ("%." .. decimals .. "e"):format(value):match("(.*)e(.*)")
  return value == 0 and "0" or digits:gsub("%.?0*$", "") .. "e" .. tonumber(exponent)
end

--- Multiples of 1, 2 or 5 times a power of ten: the finest that make at most `most` intervals.
local function linear_ticks(axis, most)
  local rough = math.min((axis.high / 2 - axis.low / 2) / most * 2, 1e308)
  rough = math.max(rough, axis.is_whole and 1 or 1e-307)
  local exponent = floor(log10(rough))
  local needed = rough / 10 ^ exponent * (1 - 1e-9)
  local digit = needed <= 1 and 1 or needed <= 2 and 2 or needed <= 5 and 5 or 10
  if digit == 10 then
    digit, exponent = 1, exponent + 1
  end
  local step = digit * 10 ^ exponent
  local magnitude = floor(log10(math.max(-axis.low, axis.high)))
  local is_plain = magnitude >= -4 and (magnitude < 6 or exponent < magnitude - 4)
  local ticks = {}
  for i = ceil(axis.low / step - 1e-9), floor(axis.high / step + 1e-9) do
    local value = i == 0 and 0 or i * step
    local label = is_plain and ("%." .. math.max(-exponent, 0) .. "f"):format(value)
      or scientific(value, math.max(magnitude - exponent, 0))
    ticks[#ticks + 1] = Axis.holds(value, axis.is_log) and { at = axis:place(value), label = label }
      or nil
  end
  return ticks
end

local function decade_ticks(axis, digits, stride)
  local ticks, is_plain = {}, axis.low > 1e-5 and axis.high < 1e6
  for exponent = floor(log10(axis.low) / stride) * stride, log10(axis.high) + 1e-9, stride do
    for _, digit in ipairs(digits) do
      local value = digit * 10 ^ exponent
      local at = axis:place(value)
      if at > -1e-9 and at < 1 + 1e-9 then
        local label = is_plain and ("%g"):format(value) or digit .. "e" .. exponent
        table.insert(ticks, { at = at, label = label })
      end
    end
  end
  return ticks
end

--- Decades from one tick to the next.
local STRIDES = { 1, 2, 3, 5, 10, 20, 50, 100, 200 }

local function log_ticks(axis, most)
  local decades = 2 * axis.span
  local stride = 1
  while STRIDES[stride + 1] and STRIDES[stride] * most < decades do
    stride = stride + 1
  end
  local ticks = decade_ticks(axis, { 1 }, STRIDES[stride])
  if #ticks < 3 and 3 * decades <= most then
    ticks = decade_ticks(axis, { 1, 2, 5 }, 1)
  end
  return #ticks < 3 and decades < 1 and linear_ticks(axis, most) or ticks
end

--- Round ticks, as many as keep clear of each other.
---@param length number Of the axis.
---@param room fun(label: string): number What a label needs of that length.
---@return tycho.plot.Tick[]
function Axis:ticks(length, room)
  local ticks = {}
  for most = 10, 1, -1 do
    local candidates, is_clear = (self.is_log and log_ticks or linear_ticks)(self, most), true
    ticks = #candidates > 0 and candidates or { ticks[1] }
    for i = 2, #ticks do
      local needed = (room(ticks[i - 1].label) + room(ticks[i].label)) / 2
      is_clear = is_clear and (ticks[i].at - ticks[i - 1].at) * length >= needed
    end
    if is_clear then
      return ticks
    end
  end
  return { ticks[1] }
end

return Axis
