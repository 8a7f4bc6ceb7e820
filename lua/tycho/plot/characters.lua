--- Draws a plot with characters, for a terminal.
local bit = require("bit")
local colors = require("tycho.plot.colors")
local layout_of = require("tycho.plot.layout").arrange
local marks = require("tycho.plot.marks")
local terminal = require("tycho.terminal")

local floor, max, min = math.floor, math.max, math.min

local M = {}

--- Blocks from one to eight eighths of a cell high.
M.EIGHTHS = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" }

-- Without colour, these tell layers and levels apart.
local SYMBOLS = { "•", "+", "x", "o", "*", "#", "=" }
local FILLS = { "█", "░", "▓", "▒" }
local SHADES = { "·", "░", "▒", "▓", "█" }

local STYLES = { title = "1", frame = "2", note = "2" }

--- The bit of each dot of a braille cell, row by row.
local DOTS = { [0] = 1, 8, 2, 16, 4, 32, 64, 128 }

local function cycle(list, i)
  return list[(i - 1) % #list + 1]
end

--- The nearest colour in the 6x6x6 cube that 256-colour terminals have.
local function cube(...)
  local code = 0
  for _, level in ipairs({ ... }) do
    code = 6 * code + (level < 48 and 0 or max(floor((level - 35) / 40), 1))
  end
  return "5;" .. 16 + code
end

local Canvas = {}
Canvas.__index = Canvas

--- Text is kept whole in its first cell, and the others that it covers are empty.
function Canvas:put(x, y, text, style)
  local row = self.rows[floor(y)]
  x = floor(x)
  for i = 0, row and max(terminal.width(text), 1) - 1 or -1 do
    row[x + i] = { text = i == 0 and text or "", style = self.has_color and style or nil }
  end
end

function Canvas:tostring()
  local lines = {}
  for y = 0, #self.rows do
    local row, parts, style = self.rows[y], {}, nil
    for x = 0, min(table.maxn(row), self.width - 1) do
      local cell = row[x] or { text = " " }
      if cell.style ~= style then
        style = cell.style
        table.insert(parts, "\27[0" .. (style and ";" .. style or "") .. "m")
      end
      table.insert(parts, cell.text)
    end
    lines[y + 1] = table.concat(parts) .. (style and "\27[0m" or "")
  end
  return table.concat(lines, "\n")
end

--- The data's area with so many pixels to a cell.
function Canvas:view(across, down)
  local layout = self.layout
  local width, height = across * layout.area.width, down * layout.area.height
  return { x = layout.x, y = layout.y, width = width, height = height }
end

--- Fills the data's area with what `cell(x, y)` gives: a character and its style, or nothing.
function Canvas:fill(cell)
  local area = self.layout.area
  for y = 0, area.height - 1 do
    for x = 0, area.width - 1 do
      local text, style = cell(x, y)
      if text then
        self:put(area.left + x, area.top + y, text, style)
      end
    end
  end
end

local function series_style(i)
  return "38;" .. cube(colors.series(i))
end

function Canvas:dots(layer, i)
  local view = self:view(2, 4)
  local counts = marks.coverage(layer, view)
  self:fill(function(x, y)
    local dots = 0
    for dot = 0, 7 do
      local pixel = (4 * y + floor(dot / 2)) * view.width + 2 * x + dot % 2
      dots = counts[pixel] > 0 and bit.bor(dots, DOTS[dot]) or dots
    end
    local braille = string.char(0xE2, 0xA0 + floor(dots / 64), 0x80 + dots % 64)
    return dots > 0 and (self.uses_symbols and cycle(SYMBOLS, i) or braille), series_style(i)
  end)
end

--- Where histograms overlap, the shorter is in front, so that both can be seen.
function Canvas:bars(layer, i)
  local bars, base = marks.bars(layer, self:view(1, 1))
  local tops = {}
  for _, bar in ipairs(bars) do
    local first, last = floor(bar.left + 0.5), floor(bar.right + 0.5) - 1
    local middle = floor((bar.left + bar.right) / 2)
    for x = min(first, middle), max(last, middle) do
      tops[x] = math.abs(bar.top - base) > math.abs((tops[x] or base) - base) and bar.top or tops[x]
    end
  end
  self:fill(function(x, y)
    local top, cell = tops[x] or base, y * self.width + x
    local length, behind = math.abs(top - base), self.bar_lengths[cell]
    local covered = min(y + 1, max(top, base)) - max(y, min(top, base))
    if covered <= 0 or behind and (behind < length or covered < 0.5) then
      return nil
    end
    local is_tip = top < base and top > y and not behind and not self.uses_symbols
    self.bar_lengths[cell] = covered >= 0.5 and length or nil
    local tip = is_tip and M.EIGHTHS[max(floor(8 * (y + 1 - top) + 0.5), 1)]
    return tip or cycle(FILLS, self.uses_symbols and i or 1), series_style(i)
  end)
end

--- A cell that shows two places on the colour scale, one above the other. NaN is left blank.
function Canvas:heat_cell(upper, lower)
  local has_upper, has_lower = upper == upper, lower == lower
  if not self.has_color then
    local place = ((has_upper and upper or lower) + (has_lower and lower or upper)) / 2
    return place == place and SHADES[min(floor(place * #SHADES) + 1, #SHADES)]
  elseif has_upper then
    local behind = has_lower and ";48;" .. cube(colors.heat(lower)) or ""
    return "▀", "38;" .. cube(colors.heat(upper)) .. behind
  end
  return has_lower and "▄", has_lower and "38;" .. cube(colors.heat(lower))
end

function Canvas:heatmap(layer)
  local layout, area = self.layout, self.layout.area
  local heat = marks.heat(layer, self:view(1, 2), layout.scale)
  self:fill(function(x, y)
    return self:heat_cell(heat(x, 2 * y), heat(x, 2 * y + 1))
  end)
  for y = 0, area.height - 1 do
    local text, style = self:heat_cell(1 - (y + 0.25) / area.height, 1 - (y + 0.75) / area.height)
    self:put(layout.scale_left, area.top + y, text .. text, style)
  end
end

function Canvas:frame()
  local area = self.layout.area
  local left, bottom = area.left - 1, area.top + area.height
  for y = area.top, bottom do
    self:put(left, y, y == bottom and "└" or "│", STYLES.frame)
  end
  for x = 1, area.width do
    self:put(left + x, bottom, "─", STYLES.frame)
  end
  for _, tick in ipairs(self.layout.y_ticks) do
    self:put(left, tick.position, "┤", STYLES.frame)
  end
  for _, tick in ipairs(self.layout.x_ticks) do
    self:put(tick.position, bottom, "┬", STYLES.frame)
  end
end

function Canvas:key(key, kind)
  local i = self.uses_symbols and key.layer
  local sample = kind == "stairs" and cycle(FILLS, i or 1)
    or i and cycle(SYMBOLS, i)
    or kind == "line" and "─"
    or "⠶"
  self:put(key.x, key.y, sample:rep(3), series_style(key.layer))
end

local PAINTERS =
  { line = Canvas.dots, scatter = Canvas.dots, stairs = Canvas.bars, heatmap = Canvas.heatmap }

---@param figure tycho.plot.Figure
---@param width integer
---@param height integer
---@param has_color boolean
---@return string
function M.draw(figure, width, height, has_color)
  local layout = layout_of(figure, {
    width = width,
    height = height,
    measure = terminal.width,
    line = 1,
    space = 1,
    margin = 0,
    tick = 1,
    row_spacing = 2,
    turns_text = false,
  })
  local canvas = setmetatable({
    layout = layout,
    width = width,
    rows = {},
    bar_lengths = {},
    has_color = has_color,
    uses_symbols = not has_color and #figure.layers > 1,
  }, Canvas)
  for y = 0, height - 1 do
    canvas.rows[y] = {}
  end
  canvas:frame()
  for i, layer in ipairs(figure.layers) do
    PAINTERS[layer.kind](canvas, layer, i)
  end
  for _, key in ipairs(layout.keys) do
    canvas:key(key, figure.layers[key.layer].kind)
  end
  for _, text in ipairs(layout.texts) do
    canvas:put(text.x + 0.5, text.y, text.text, STYLES[text.role])
  end
  return canvas:tostring()
end

return M
