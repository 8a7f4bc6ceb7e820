--- Reduces a layer's data to what a grid of pixels can show, so that the cost of drawing and the
--- size of a file do not grow with the data. Pixels count from 0, rightwards and downwards.
local Axis = require("tycho.plot.axis")
local c = require("tycho.c")
local ffi = require("ffi")
local native = require("tycho.native")

local floor, max, min = math.floor, math.max, math.min

---@class tycho.plot.Layer
---@field kind "line"|"scatter"|"stairs"|"heatmap"
---@field x tycho.Tensor? Positions, or a histogram's edges. Without it, they are 1, 2, ...
---@field y tycho.Tensor Values, counts, or a heat map's matrix.
---@field label string?
---@field omitted integer How many values were left out before the layer was made.

---@class tycho.plot.View
---@field x tycho.plot.Axis
---@field y tycho.plot.Axis
---@field width integer
---@field height integer

local M = {}

local CHUNK = 16384

local function read(buffer, flat, first, last)
  local part = flat[{ { first, last } }]
  native.read(buffer, c.enums.TY_FLOAT64, part)
  part:free()
end

--- Calls `visit(xs, ys, count)` with each run of values. A histogram has one more `x` than that.
local function each_chunk(layer, visit)
  local xs, ys = ffi.new("double[?]", CHUNK + 1), ffi.new("double[?]", CHUNK)
  local flat = layer.y:reshape({ -1 })
  for first = 1, flat.size, CHUNK do
    local count = min(CHUNK, flat.size - first + 1)
    read(ys, flat, first, first + count - 1)
    if layer.x then
      read(xs, layer.x, first, min(first + count, layer.x.size))
    else
      for i = 0, count - 1 do
        xs[i] = first + i
      end
    end
    visit(xs, ys, count)
  end
end

---@class tycho.plot.Extent
---@field left number
---@field right number
---@field bottom number
---@field top number
---@field omitted integer How many values have no place on the axes.

--- Grows `extent` to hold what can be shown of a layer.
---@param extent tycho.plot.Extent
---@param layer tycho.plot.Layer
---@param x_log boolean
---@param y_log boolean
function M.include(extent, layer, x_log, y_log)
  local holds, is_bar = Axis.holds, layer.kind == "stairs"
  extent.omitted = extent.omitted + layer.omitted
  each_chunk(layer, function(xs, ys, count)
    local left, right, bottom, top = extent.left, extent.right, extent.bottom, extent.top
    local omitted = 0
    for i = 0, count - 1 do
      local x, x_end, y = xs[i], xs[is_bar and i + 1 or i], ys[i]
      if holds(x, x_log) and holds(x_end, x_log) and holds(y, y_log) then
        left, right, bottom, top = min(left, x), max(right, x_end), min(bottom, y), max(top, y)
      elseif not is_bar then
        omitted = omitted + 1
      elseif y ~= 0 then
        omitted = omitted + (y >= 1 and y < 2 ^ 53 and floor(y) or 1)
      end
    end
    extent.left, extent.right, extent.bottom, extent.top = left, right, bottom, top
    extent.omitted = extent.omitted + omitted
  end)
end

--- Beyond this many pixels, a position is only a direction.
local FAR = 1e12

local function near(position)
  return position ~= position and position or max(-FAR, min(position, FAR))
end

--- Calls `visit(x, y)` with each point, in pixels. NaN marks one that has no place.
---@param layer tycho.plot.Layer
---@param view tycho.plot.View
---@param visit fun(x: number, y: number)
function M.points(layer, view, visit)
  local x_axis, y_axis, width, height = view.x, view.y, view.width, view.height
  each_chunk(layer, function(xs, ys, count)
    for i = 0, count - 1 do
      visit(near(x_axis:place(xs[i]) * width), near((1 - y_axis:place(ys[i])) * height))
    end
  end)
end

--- Narrows the part of a segment, from 0 to 1, to where one coordinate is from 0 to `size`.
local function within(enter, leave, start, change, size)
  if change == 0 then
    return enter, start >= 0 and start <= size and leave or -1
  end
  local a, b = -start / change, (size - start) / change
  return max(enter, min(a, b)), min(leave, max(a, b))
end

--- Calls `visit` with the segments of a line that are in view; a point between two gaps is one of
--- no length. Of the points that follow each other in one column, four say all that can be seen:
--- the first, the lowest, the highest and the last.
---@param layer tycho.plot.Layer
---@param view tycho.plot.View
---@param visit fun(x0: number, y0: number, x1: number, y1: number)
function M.segments(layer, view, visit)
  local pen_x, pen_y, is_alone ---@type number?, number, boolean
  local function draw_to(x, y)
    local dx, dy = x - pen_x, y - pen_y
    local enter, leave = within(0, 1, pen_x, dx, view.width)
    enter, leave = within(enter, leave, pen_y, dy, view.height)
    if enter <= leave then
      visit(pen_x + enter * dx, pen_y + enter * dy, x - (1 - leave) * dx, y - (1 - leave) * dy)
    end
    pen_x, pen_y, is_alone = x, y, false
  end

  local column, last_x, last_y, low, high = 0 / 0, 0, 0, 0, 0
  local function end_column()
    if low < min(pen_y, last_y) then
      draw_to(last_x, low)
    end
    if high > max(pen_y, last_y) then
      draw_to(last_x, high)
    end
    if last_x ~= pen_x or last_y ~= pen_y then
      draw_to(last_x, last_y)
    end
  end
  local function lift_pen()
    if pen_x then
      end_column()
      if is_alone then
        draw_to(pen_x, pen_y)
      end
    end
    pen_x, column = nil, 0 / 0
  end

  M.points(layer, view, function(x, y)
    if x ~= x or y ~= y then
      return lift_pen()
    elseif floor(x) == column then
      low, high = min(low, y), max(high, y)
    else
      if pen_x then
        end_column()
        draw_to(x, y)
      else
        pen_x, pen_y, is_alone = x, y, true
      end
      column, low, high = floor(x), y, y
    end
    last_x, last_y = x, y
  end)
  lift_pen()
end

--- How many of a scatter's points, or of a line's segments, fall on each pixel, row by row.
---@param layer tycho.plot.Layer
---@param view tycho.plot.View
---@return ffi.cdata*
function M.coverage(layer, view)
  local width, height = view.width, view.height
  local counts = ffi.new("uint32_t[?]", width * height)
  local function count(x, y)
    if x >= 0 and x <= width and y >= 0 and y <= height then
      local pixel = min(floor(y), height - 1) * width + min(floor(x), width - 1)
      counts[pixel] = counts[pixel] + 1
    end
  end
  if layer.kind == "scatter" then
    M.points(layer, view, count)
    return counts
  end
  M.segments(layer, view, function(x0, y0, x1, y1)
    local steps = floor(max(math.abs(x1 - x0), math.abs(y1 - y0))) + 1
    local dx, dy = (x1 - x0) / steps, (y1 - y0) / steps
    for step = 0, steps do
      count(x0 + step * dx, y0 + step * dy)
    end
  end)
  return counts
end

--- The bars in view that are not empty. Those that share a column become the tallest of them.
---@param layer tycho.plot.Layer
---@param view tycho.plot.View
---@return { left: number, right: number, top: number }[] bars
---@return number base Where all of them start.
function M.bars(layer, view)
  local function height_of(value)
    return (1 - max(0, min(view.y:place(value), 1))) * view.height
  end
  local bars, base = {}, view.y.is_log and view.height or height_of(0)
  each_chunk(layer, function(edges, counts, count)
    for i = 0, count - 1 do
      local left, right = view.x:place(edges[i]), view.x:place(edges[i + 1])
      local top = Axis.holds(counts[i], view.y.is_log) and height_of(counts[i]) or base
      if left < 1 and right > 0 and top ~= base then
        left, right = max(left, 0) * view.width, min(right, 1) * view.width
        local last = bars[#bars]
        if last and right <= floor(last.left) + 1 then
          last.right = right
          last.top = math.abs(top - base) > math.abs(last.top - base) and top or last.top
        else
          bars[#bars + 1] = { left = left, right = right, top = top }
        end
      end
    end
  end)
  return bars, base
end

--- A heat map at the size of the view: for each pixel, the mean place on the scale of the elements
--- that it covers, or NaN if none has one.
---@param layer tycho.plot.Layer
---@param view tycho.plot.View
---@param scale tycho.plot.Axis
---@return fun(x: integer, y: integer): number
function M.heat(layer, view, scale)
  local rows, columns = unpack(layer.y.shape)
  local height, width = min(rows, view.height), min(columns, view.width)
  local sums = ffi.new("double[?]", width * height + 1)
  local counts = ffi.new("double[?]", width * height + 1)
  each_chunk(layer, function(positions, values, count)
    for i = 0, count - 1 do
      local place, row = scale:place(values[i]), floor((positions[i] - 1) / columns)
      if place == place then
        local column = positions[i] - 1 - row * columns
        local cell = floor(row * height / rows) * width + floor(column * width / columns)
        sums[cell], counts[cell] = sums[cell] + max(0, min(place, 1)), counts[cell] + 1
      end
    end
  end)
  return function(x, y)
    local row, column = (y + 0.5) / view.height * height, (x + 0.5) / view.width * width
    local cell = width * height > 0 and floor(row) * width + floor(column) or 0
    return sums[cell] / counts[cell]
  end
end

return M
