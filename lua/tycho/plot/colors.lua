--- The colours of plots, as red, green and blue from 0 to 255.
local M = {}

--- After Okabe and Ito's set, which stays distinct with the common kinds of colour blindness.
local SERIES = {
  { 0, 114, 178 },
  { 230, 159, 0 },
  { 0, 158, 115 },
  { 204, 121, 167 },
  { 213, 94, 0 },
  { 86, 180, 233 },
  { 120, 120, 120 },
}

--- Evenly spaced samples of viridis.
local HEAT = {
  { 68, 1, 84 },
  { 71, 45, 123 },
  { 59, 82, 139 },
  { 44, 114, 142 },
  { 33, 145, 140 },
  { 40, 174, 128 },
  { 94, 201, 98 },
  { 173, 220, 48 },
  { 253, 231, 37 },
}

---@param layer integer
---@return number red
---@return number green
---@return number blue
function M.series(layer)
  local color = SERIES[(layer - 1) % #SERIES + 1]
  return color[1], color[2], color[3]
end

---@param place number From 0 to 1.
---@return number red
---@return number green
---@return number blue
function M.heat(place)
  local position = place * (#HEAT - 1)
  local i = math.min(math.floor(position), #HEAT - 2)
  local a, b, t = HEAT[i + 1], HEAT[i + 2], position - i
  return a[1] + t * (b[1] - a[1]), a[2] + t * (b[2] - a[2]), a[3] + t * (b[3] - a[3])
end

return M
