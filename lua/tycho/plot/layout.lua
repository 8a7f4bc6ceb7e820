--- Decides where everything in a plot goes. All outputs share this, and differ only in their units.
local Axis = require("tycho.plot.axis")
local marks = require("tycho.plot.marks")
local terminal = require("tycho.terminal")

---@class tycho.plot.Page
---@field width number
---@field height number
---@field measure fun(text: string, role: string?): number
---@field line number The height of a line of text.
---@field space number The width of a gap between words.
---@field margin number
---@field tick number What a tick adds to the frame.
---@field row_spacing number The least distance between ticks on an upright axis.
---@field turns_text boolean Whether text can run upwards.

---@class tycho.plot.Text
---@field text string
---@field role "title"|"label"|"tick"|"note"
---@field x number Its left end, or its left side if it is turned.
---@field y number Its middle.
---@field is_turned boolean?

---@class tycho.plot.Layout
---@field area { left: number, top: number, width: number, height: number } Of the data.
---@field x tycho.plot.Axis
---@field y tycho.plot.Axis
---@field x_ticks tycho.plot.Tick[]
---@field y_ticks tycho.plot.Tick[]
---@field texts tycho.plot.Text[]
---@field keys { x: number, y: number, layer: integer }[] The legend's samples, three spaces wide.
---@field scale tycho.plot.Axis? A heat map's colours.
---@field scale_left number? Of its colour bar, which is two spaces wide.

local M = {}

local PADDING = 0.04

local function padded(low, high, is_log, before, after)
  local axis = Axis.new(low, high, is_log)
  low = before > 0 and axis:value(-before) or axis.low
  return Axis.new(low, after > 0 and axis:value(1 + after) or axis.high, is_log)
end

local function limited(limits, is_log)
  return limits and Axis.new(limits[1], limits[2], is_log)
end

local function counting_axis(count)
  local axis = Axis.new(0.5, math.max(count, 1) + 0.5, false)
  axis.is_whole = true
  return axis
end

--- Sets the axes, and gives the number of values that have no place on them.
local function choose_axes(layout, figure)
  local settings, huge = figure.settings, math.huge
  local x_log, y_log = settings.xscale == "log", settings.yscale == "log"
  local extent = { left = huge, right = -huge, bottom = huge, top = -huge, omitted = 0 }
  local first = figure.layers[1]
  if first.kind == "heatmap" then
    local is_log = settings.scale == "log"
    marks.include(extent, first, false, is_log)
    layout.scale = limited(settings.range, is_log) or Axis.new(extent.bottom, extent.top, is_log)
    layout.x, layout.y = counting_axis(first.y.shape[2]), counting_axis(first.y.shape[1])
    layout.y.start, layout.y.span = layout.y.start + layout.y.span, -layout.y.span -- row 1 on top
    return extent.omitted
  end
  local has = {}
  for _, layer in ipairs(figure.layers) do
    marks.include(extent, layer, x_log, y_log)
    has[layer.kind] = true
  end
  local bottom, top, beside = extent.bottom, extent.top, has.scatter and PADDING or 0
  if has.stairs then
    bottom = y_log and bottom / 2 or math.min(bottom, 0)
    top = y_log and top or bottom == 0 and top <= 0 and 1 or math.max(top, 0)
  end
  local below = has.stairs and bottom >= 0 and 0 or PADDING
  layout.x = limited(settings.xlim, x_log)
    or padded(extent.left, extent.right, x_log, beside, beside)
  layout.y = limited(settings.ylim, y_log) or padded(bottom, top, y_log, below, PADDING)
  layout.y.is_whole = has.stairs and #figure.layers == 1 and first.y.dtype == "int64"
  return extent.omitted
end

--- The legend's entries in rows no wider than `room`, at most `most` of them.
local function legend_rows(figure, page, room, most)
  local rows, x = {}, math.huge
  for i, layer in ipairs(figure.layers) do
    if layer.label then
      local text = terminal.fit(layer.label, room - 4 * page.space, page.measure)
      local width = 4 * page.space + page.measure(text)
      if x + width > room and #rows == most then
        table.insert(rows[most], { x = x - 2 * page.space, text = "…" })
        break
      elseif x + width > room then
        rows[#rows + 1], x = {}, 0
      end
      table.insert(rows[#rows], { x = x, text = text, layer = i })
      x = x + width + 2 * page.space
    end
  end
  return rows
end

local function widest(page, ticks)
  local width = 0
  for _, tick in ipairs(ticks) do
    width = math.max(width, page.measure(tick.label))
  end
  return width
end

--- The ticks of an upright axis, which may run downwards.
local function upright_ticks(axis, page, height)
  return axis:ticks(axis.span < 0 and -height or height, function()
    return page.row_spacing
  end)
end

---@param figure tycho.plot.Figure
---@param page tycho.plot.Page
---@return tycho.plot.Layout
function M.arrange(figure, page)
  local settings, line, space, margin = figure.settings, page.line, page.space, page.margin
  local layout = { texts = {}, keys = {} } ---@type any
  local omitted = choose_axes(layout, figure)

  --- `anchor` is 0, 0.5 or 1 for the left end, the middle or the right end at `x`.
  local function put(role, text, x, y, anchor)
    local function measure(part)
      return page.measure(part, role)
    end
    text = terminal.fit(text, page.width - margin, measure)
    x = math.min(x - anchor * measure(text), page.width - margin / 2 - measure(text))
    table.insert(layout.texts, { role = role, text = text, x = math.max(x, margin / 2), y = y })
  end

  local is_turned = settings.ylabel and page.turns_text
  local most_rows = math.max(math.floor(page.height / line / 5), 1)
  local legend = legend_rows(figure, page, page.width - 2 * margin - 12 * space, most_rows)
  local title_height = settings.title and line + margin / 2 or 0
  local heading = #legend + (settings.ylabel and not is_turned and 1 or 0)
  local footing = 1 + (settings.xlabel and 1 or 0) + (omitted > 0 and 1 or 0)
  local top = margin + title_height + heading * line + (heading > 0 and margin / 4 or 0)
  local height = math.max(page.height - top - page.tick - footing * line - margin, line)

  layout.y_ticks = upright_ticks(layout.y, page, height)
  local scale_ticks = layout.scale and upright_ticks(layout.scale, page, height) or {}
  local left = margin + (is_turned and line + space or 0) + widest(page, layout.y_ticks)
  left = math.ceil(left + space + page.tick)
  local beside = layout.scale and 4 * space + widest(page, scale_ticks) or space
  local width = math.max(math.floor(page.width - left - beside - margin), space)
  layout.area = { left = left, top = top, width = width, height = height }
  layout.x_ticks = layout.x:ticks(width, function(label)
    -- At the edge of the page, a label moves towards its neighbour by up to half its width.
    return math.max(page.measure(label) + 4 * space, 1.5 * page.measure(label) + 2 * space)
  end)

  if settings.title then
    put("title", settings.title, left, margin + line / 2, 0)
  end
  for row, entries in ipairs(legend) do
    local y = margin + title_height + (row - 0.5) * line
    for _, entry in ipairs(entries) do
      local x = math.min(left, margin + 11 * space) + entry.x
      table.insert(layout.keys, entry.layer and { x = x, y = y, layer = entry.layer })
      put("label", entry.text, entry.layer and x + 4 * space or x, y, 0)
    end
  end
  if is_turned then
    local text = terminal.fit(settings.ylabel, height, page.measure)
    local label =
      { role = "label", text = text, x = margin, y = top + height / 2, is_turned = true }
    table.insert(layout.texts, label)
  elseif settings.ylabel then
    put("label", settings.ylabel, margin, top - line / 2, 0)
  end

  -- A hair inside the area, so that on a terminal the ends fall on its first and last cells.
  local function inside(tick)
    return math.max(1e-9, math.min(tick.at, 1 - 1e-9))
  end
  for _, tick in ipairs(layout.y_ticks) do
    tick.position = top + (1 - inside(tick)) * height
    put("tick", tick.label, left - page.tick - space, tick.position, 1)
  end
  local below = top + height + page.tick + line / 2
  for _, tick in ipairs(layout.x_ticks) do
    tick.position = left + inside(tick) * width
    put("tick", tick.label, tick.position, below, 0.5)
  end
  layout.scale_left = left + width + space
  for _, tick in ipairs(scale_ticks) do
    put("tick", tick.label, layout.scale_left + 3 * space, top + (1 - inside(tick)) * height, 0)
  end
  if settings.xlabel then
    put("label", settings.xlabel, left + width / 2, below + line, 0.5)
  end
  if omitted > 0 then
    local note = ("%.0f %s not shown"):format(omitted, omitted == 1 and "value" or "values")
    put("note", note, left + width, below + (footing - 1) * line, 1)
  end
  return layout
end

return M
