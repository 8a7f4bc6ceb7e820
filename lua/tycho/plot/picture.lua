--- Draws a plot with cairo, for SVG, PNG and PDF alike.
local cairo = require("tycho.plot.cairo")
local colors = require("tycho.plot.colors")
local ffi = require("ffi")
local layout_of = require("tycho.plot.layout").arrange
local marks = require("tycho.plot.marks")

local M = {}

local DENSITY = cairo.DENSITY
local SPACE, TICK = 7, 4
local BUTT, ROUND = 0, 1

--- A layer with more points or segments than this becomes an image.
local MOST_POINTS, MOST_SEGMENTS = 4000, 12000

local FONTS = {
  title = { size = 15, weight = 1, gray = 0.1 },
  label = { size = 12, weight = 0, gray = 0.15 },
  tick = { size = 12, weight = 0, gray = 0.35 },
  note = { size = 10, weight = 0, gray = 0.45 },
}

local function use_gray(pen, gray)
  pen:set_source_rgba(gray, gray, gray, 1)
end

local function use_series(pen, i, opacity)
  local red, green, blue = colors.series(i)
  pen:set_source_rgba(red / 255, green / 255, blue / 255, opacity)
end

local extents = ffi.new("double[6]")

--- Selects the font of a role, and gives the width of the text in it.
local function measure(pen, text, role)
  local font = FONTS[role or "label"]
  pen:select_font_face("sans-serif", 0, font.weight)
  pen:set_font_size(font.size)
  pen:text_extents(text, extents)
  return extents[4]
end

local function write(pen, text)
  local font = FONTS[text.role]
  pen:save()
  local width = measure(pen, text.text, text.role)
  pen:translate(text.x, text.y)
  if text.is_turned then
    pen:rotate(-math.pi / 2)
    pen:translate(-width / 2, font.size / 2)
  end
  use_gray(pen, font.gray)
  pen:move_to(0, 0.36 * font.size)
  pen:show_text(text.text)
  pen:restore()
end

local function rule(pen, x0, y0, x1, y1)
  pen:move_to(x0, y0)
  pen:line_to(x1, y1)
end

--- Paints a layer as an image, darker where more of it falls on the pixels around.
local function paint_density(pen, layer, i, view)
  local counts, width, height = marks.coverage(layer, view), view.width, view.height
  local near, most = ffi.new("double[?]", width * height), 2
  for pixel = width + 1, width * (height - 1) - 2 do
    local above, below = pixel - width, pixel + width
    near[pixel] = (counts[above - 1] + counts[above] + counts[above + 1])
      + (counts[pixel - 1] + counts[pixel] + counts[pixel + 1])
      + (counts[below - 1] + counts[below] + counts[below + 1])
    most = math.max(most, near[pixel])
  end
  local red, green, blue = colors.series(i)
  pen:image(width, height, function(x, y)
    local count = near[y * width + x]
    -- Few levels make a small file.
    local level = math.floor(8 * math.log(math.max(count, 1)) / math.log(most) + 0.5) / 8
    local shade = 1 - 0.5 * level * level
    return count > 0 and red * shade, green * shade, blue * shade, 0.55 + 0.45 * level
  end)
end

local painters = {}

function painters.scatter(pen, layer, i, view)
  if layer.y.size > MOST_POINTS then
    return paint_density(pen, layer, i, view)
  end
  local is_sparse = layer.y.size <= 300
  use_series(pen, i, is_sparse and 0.85 or 0.55)
  pen:set_line_width(DENSITY * (is_sparse and 6 or 4))
  marks.points(layer, view, function(x, y)
    if x >= 0 and x <= view.width and y >= 0 and y <= view.height then
      rule(pen, x, y, x, y)
      pen:stroke()
    end
  end)
end

function painters.line(pen, layer, i, view)
  local segments = {}
  marks.segments(layer, view, function(x0, y0, x1, y1)
    if #segments <= MOST_SEGMENTS then
      segments[#segments + 1] = { x0, y0, x1, y1 }
    end
  end)
  if #segments > MOST_SEGMENTS then
    return paint_density(pen, layer, i, view)
  end
  use_series(pen, i, 1)
  pen:set_line_width(DENSITY * (#segments > 2000 and 1 or 1.75))
  local x, y
  for n, segment in ipairs(segments) do
    -- The cost of a stroke grows with the square of its crossings, so each is kept short.
    if n % 32 == 0 or segment[1] ~= x or segment[2] ~= y then
      pen:stroke()
      pen:move_to(segment[1], segment[2])
    end
    x, y = segment[3], segment[4]
    pen:line_to(x, y)
  end
  pen:stroke()
end

local function outline_bars(pen, layer, view)
  local bars, base = marks.bars(layer, view)
  for n, bar in ipairs(bars) do
    if n == 1 or bars[n - 1].right ~= bar.left then
      pen:move_to(bar.left, base)
    end
    pen:line_to(bar.left, bar.top)
    pen:line_to(bar.right, bar.top)
    if n == #bars or bars[n + 1].left ~= bar.right then
      pen:line_to(bar.right, base)
    end
  end
end

--- Histograms are filled before any layer is drawn, so that no fill tints a line.
local function fill_bars(pen, layer, i, view, is_alone)
  outline_bars(pen, layer, view)
  use_series(pen, i, is_alone and 0.4 or 0.16)
  pen:fill()
end

function painters.stairs(pen, layer, i, view)
  outline_bars(pen, layer, view)
  use_series(pen, i, 1)
  pen:set_line_width(DENSITY * 1.5)
  pen:stroke()
end

local function paint_heat(pen, width, height, heat)
  pen:image(width, height, function(x, y)
    local place = heat(x, y)
    if place == place then
      local red, green, blue = colors.heat(math.floor(255 * place + 0.5) / 255)
      return red, green, blue, 1
    end
  end)
end

function painters.heatmap(pen, layer, _, view, layout)
  paint_heat(pen, view.width, view.height, marks.heat(layer, view, layout.scale))
  pen:translate(DENSITY * (layout.scale_left - layout.area.left), 0)
  paint_heat(pen, DENSITY * 2 * SPACE, view.height, function(_, y)
    return 1 - (y + 0.5) / view.height
  end)
end

--- Adds a rule at each tick, from `outside` the area to `across` or `down` of it within.
local function rule_ticks(pen, layout, outside, across, down)
  local area = layout.area
  local bottom = area.top + area.height
  for _, tick in ipairs(layout.x_ticks) do
    rule(pen, tick.position, bottom + outside, tick.position, bottom - down)
  end
  for _, tick in ipairs(layout.y_ticks) do
    rule(pen, area.left - outside, tick.position, area.left + across, tick.position)
  end
end

local function draw_key(pen, key, kind)
  local middle = key.x + 1.5 * SPACE
  local reach = kind == "scatter" and 0 or 1.5 * SPACE
  use_series(pen, key.layer, kind == "stairs" and 0.8 or 1)
  pen:set_line_cap(kind == "scatter" and ROUND or BUTT)
  pen:set_line_width(({ line = 2, scatter = 7, stairs = 10 })[kind])
  rule(pen, middle - reach, key.y, middle + reach, key.y)
  pen:stroke()
end

local function draw_layers(pen, layers, layout)
  local area = layout.area
  local view =
    { x = layout.x, y = layout.y, width = DENSITY * area.width, height = DENSITY * area.height }
  pen:save()
  pen:translate(area.left, area.top)
  pen:scale(1 / DENSITY, 1 / DENSITY)
  pen:set_line_cap(ROUND)
  pen:set_line_join(ROUND)
  for i, layer in ipairs(layers) do
    if layer.kind == "stairs" then
      fill_bars(pen, layer, i, view, #layers == 1)
    end
  end
  for i, layer in ipairs(layers) do
    painters[layer.kind](pen, layer, i, view, layout)
  end
  pen:restore()
end

local function draw(pen, figure, layout)
  local area = layout.area
  use_gray(pen, 1)
  pen:paint()
  pen:set_line_width(1)
  if not layout.scale then
    use_gray(pen, 0.92)
    rule_ticks(pen, layout, 0, area.width, area.height)
    pen:stroke()
  end
  draw_layers(pen, figure.layers, layout)
  use_gray(pen, 0.45)
  rule_ticks(pen, layout, TICK, 0, 0)
  rule(pen, area.left, area.top, area.left, area.top + area.height)
  pen:line_to(area.left + area.width, area.top + area.height)
  pen:stroke()
  for _, key in ipairs(layout.keys) do
    draw_key(pen, key, figure.layers[key.layer].kind)
  end
  for _, text in ipairs(layout.texts) do
    write(pen, text)
  end
end

--- The bytes of a picture file.
---@param figure tycho.plot.Figure
---@param format "png"|"svg"|"pdf"
---@param width integer
---@param height integer
---@return string
function M.draw(figure, format, width, height)
  return cairo.render(format, width, height, function(pen)
    local layout = layout_of(figure, {
      width = width,
      height = height,
      measure = function(text, role)
        return measure(pen, text, role)
      end,
      line = 20,
      space = SPACE,
      margin = 12,
      tick = TICK,
      row_spacing = 32,
      turns_text = true,
    })
    draw(pen, figure, layout)
  end)
end

return M
