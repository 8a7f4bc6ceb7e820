--- The moments of a tensor or column, and what else a choice of bins depends on.
local dtypes = require("tycho.dtypes")
local ty = require("tycho")

---@class tycho.Extent
---@field moments tycho.Moments
---@field is_whole boolean Whether every finite value is a whole number.
---@field package has_integers boolean?
local Extent = {}
Extent.__index = Extent

---@return tycho.Extent
function Extent.new()
  return setmetatable({ moments = ty.Moments(), is_whole = true }, Extent)
end

---@param x tycho.Tensor
function Extent:update(x)
  self.moments:update(x)
  if dtypes.kind[x.dtype] ~= "float" then
    self.has_integers = true
  elseif self.is_whole then
    self.is_whole = not x:gt(x:floor()):any():item()
  end
end

--- Bounds on the finite values; `low > high` if there are none.
---@return number low
---@return number high
function Extent:range()
  if self.moments:count() == 0 then
    return math.huge, -math.huge
  end
  local function outward(value, sign) -- an integer this large may have been rounded inward
    local is_doubtful = self.has_integers and math.abs(value) >= 2 ^ 53
    return is_doubtful and value + sign * math.abs(value) * 2 ^ -52 or value
  end
  return outward(self.moments:min(), -1), outward(self.moments:max(), 1)
end

--- Whether the values are whole, and small enough for float64 to count in halves.
---@return boolean
function Extent:is_countable()
  return self.is_whole and math.max(-self.moments:min(), self.moments:max()) < 2 ^ 50
end

--- The root of the mean square of what a `ty.Moments` has seen.
---@param moments tycho.Moments
---@return number
function Extent.rms(moments)
  local mean, std = math.abs(moments:mean()), moments:std()
  local unit = math.max(mean, std)
  return unit > 0 and unit * math.sqrt((mean / unit) ^ 2 + (std / unit) ^ 2) or mean
end

return Extent
