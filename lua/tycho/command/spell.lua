--- Numbers, shapes and names as people read them in a table.
local terminal = require("tycho.terminal")

local M = {}

--- A value with so many significant digits, or "-" for NaN. Below a million, no digit before the
--- point is dropped; a 64-bit cdata keeps them all.
---@param value any
---@param digits integer? 4 by default.
---@return string
function M.number(value, digits)
  if type(value) == "cdata" then
    return (tostring(value):match("-?%d+"))
  elseif value ~= value then
    return "-"
  end
  digits = digits or 4
  local size = math.abs(value)
  if size >= 10 ^ digits - 0.5 and size < 1e6 then
    return ("%.0f"):format(value)
  end
  local is_tiny = size > 0 and size < 1e-3 and digits <= 4
  local text = (is_tiny and "%.2e" or "%." .. digits .. "g"):format(value == 0 and 0 or value)
  return (text:gsub("%.?0*e", "e"):gsub("e%+?(%-?)0*", "e%1"))
end

--- With the fewest digits that read back as the same number.
---@param value number
---@return string
function M.exact(value)
  for digits = 15, 16 do
    local text = ("%." .. digits .. "g"):format(value)
    if tonumber(text) == value then
      return text
    end
  end
  return ("%.17g"):format(value)
end

--- How many significant digits tell apart values of a size that lie `gap` apart.
---@param size number
---@param gap number
---@return integer
function M.digits(size, gap)
  local needed = gap > 0
    and size > 0
    and math.floor(math.log10(size)) - math.floor(math.log10(gap)) + 1
  return math.min(math.max(needed or 0, 4), 17)
end

--- Rising numbers, each in full if that is short, or else with enough digits to tell it from its
--- neighbours.
---@param edges number[]
---@return string[]
function M.edges(edges)
  local texts = {}
  for i, edge in ipairs(edges) do
    local gap = math.min(edge - (edges[i - 1] or -math.huge), (edges[i + 1] or math.huge) - edge)
    local short = M.number(edge, edge % 1 == 0 and 16 or 10)
    texts[i] = tonumber(short) == edge and short
      or M.number(edge, M.digits(math.abs(edge), gap / 10))
  end
  return texts
end

--- A count, with commas between thousands.
---@param count number
---@return string
function M.count(count)
  return (("%.0f"):format(count):reverse():gsub("(%d%d%d)", "%1,"):gsub(",$", ""):reverse())
end

--- A count, or nothing for 0.
---@param count number?
---@return string?
function M.if_any(count)
  return count and count > 0 and M.count(count) or nil
end

--- "1 row" or "1,200 rows".
---@param count number
---@param noun string
---@return string
function M.counted(count, noun)
  return M.count(count) .. " " .. noun .. (count == 1 and "" or "s")
end

--- A percentage that is 0 or 100 only if it is so exactly.
---@param part number
---@param whole number
---@return string
function M.share(part, whole)
  local percent = part > 0 and 100 * part / whole or 0
  if percent > 0 and percent < 0.1 then
    return "<0.1%"
  end
  return percent > 99.9 and part < whole and ">99.9%" or ("%.1f%%"):format(percent)
end

---@param shape integer[]
---@return string
function M.shape(shape)
  return #shape > 0 and table.concat(shape, "×") or "scalar"
end

--- A user's text, safe for a terminal and never blank.
---@param text string
---@param room integer? The most columns that it may take.
---@return string
function M.text(text, room)
  if room then
    return terminal.fit(M.text(text:sub(1, 8 * room)), room)
  end
  return text:find("^ *$") and '"' .. text .. '"' or terminal.clean(text)
end

return M
