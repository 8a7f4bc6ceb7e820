--- Plots, for the terminal and for picture files.
local args = require("tycho.args")
local characters = require("tycho.plot.characters")
local errors = require("tycho.errors")
local layers = require("tycho.plot.layers")
local native = require("tycho.native")
local terminal = require("tycho.terminal")
local ty = require("tycho")

local raise, show = errors.raise, errors.show

---@class tycho.PlotOptions
---@field title string?
---@field xlabel string?
---@field ylabel string?
---@field label string? Names these values in the legend.
---@field xscale "linear"|"log"?
---@field yscale "linear"|"log"?
---@field xlim number[]? `{ low, high }`; by default all the data.
---@field ylim number[]? The same for y.

---@class tycho.HistogramPlotOptions: tycho.PlotOptions
---@field bins tycho.Value? A number of bins, or their edges; by default chosen from the size.
---@field range number[]? `{ low, high }` for a number of bins.
---@field weights tycho.Value? Summed in place of counts.
---@field density boolean? Scales the area to 1.

---@class tycho.HeatmapOptions
---@field title string?
---@field xlabel string?
---@field ylabel string?
---@field scale "linear"|"log"? Of the colours.
---@field range number[]? `{ low, high }` for the ends of the colours.

local COMMON = { "title", "xlabel", "ylabel", "label", "xscale", "yscale", "xlim", "ylim" }
local OPTIONS = args.allow(unpack(COMMON))
local HISTOGRAM_OPTIONS = args.allow("bins", "range", "weights", "density", unpack(COMMON))
local HEATMAP_OPTIONS = args.allow("title", "xlabel", "ylabel", "scale", "range")
local RENDER_OPTIONS = args.allow("width", "height", "color")
local SAVE_OPTIONS = args.allow("width", "height", "format")

local LONGEST_TEXT = 1000 -- bytes; more than any page has room for

local function text(name, what, value)
  if type(value) ~= "string" and type(value) ~= "number" then
    raise("%s: %s must be a string, got %s", name, what, show(value))
  end
  return terminal.clean(tostring(value):sub(1, LONGEST_TEXT))
end

local function scale(name, what, value)
  return args.choice(name, what, value, { "linear", "log" })
end

local function limits(name, what, value)
  local pair = ty.is_tensor(value) and value:totable() or value
  if type(pair) ~= "table" or #pair ~= 2 then
    raise("%s: %s must be { low, high }, got %s", name, what, show(value))
  end
  local low, high = args.number(name, what, pair[1]), args.number(name, what, pair[2])
  if not (-math.huge < low and low < high and high < math.huge) then
    raise("%s: %s must be finite and in order, got { %s, %s }", name, what, low, high)
  end
  return { low, high }
end

local CHECKS = { title = text, xlabel = text, ylabel = text, label = text, density = args.boolean }
CHECKS.xscale, CHECKS.yscale, CHECKS.scale = scale, scale, scale
CHECKS.xlim, CHECKS.ylim, CHECKS.range = limits, limits, limits

--- A plot shows itself when printed, and its methods add to it.
---@class tycho.Plot
local Plot = {}
Plot.__index = Plot

---@class tycho.plot.Figure
---@field layers tycho.plot.Layer[]
---@field settings table

--- What each plot is drawn from, out of scripts' reach: the drawing code trusts it.
---@type table<tycho.Plot, tycho.plot.Figure>
local figures = setmetatable({}, { __mode = "k" })

local function new_plot()
  local self = setmetatable({}, Plot)
  figures[self] = { layers = {}, settings = {} }
  return self
end

local function figure_of(name, self)
  return figures[self] or raise("%s: expected a plot; call it as plot:%s(...)", name, name)
end

--- Adds the layer that `make(name, options)` gives. A failure leaves the plot as it was.
local function add(self, name, opts, allowed, make)
  local figure = figure_of(name, self)
  name = "plot." .. name
  if figure.layers[1] and figure.layers[1].kind == "heatmap" then
    raise("%s: nothing can be added to a heat map", name)
  end
  local options = setmetatable({}, { __index = figure.settings })
  for key, value in pairs(args.options(name, opts, allowed)) do
    options[key] = CHECKS[key] and CHECKS[key](name, key, value) or value
  end
  local range_scale = allowed.scale and options.scale or options.xscale
  for key, kind in pairs({ xlim = options.xscale, ylim = options.yscale, range = range_scale }) do
    if kind == "log" and options[key] and options[key][1] <= 0 then
      raise("%s: %s must be positive on a log scale, got %s", name, key, options[key][1])
    end
  end
  local layer = make(name, options)
  layer.label, options.label = options.label, nil
  for key, value in pairs(options) do
    figure.settings[key] = (OPTIONS[key] or allowed.scale) and value or nil
  end
  table.insert(figure.layers, layer)
  return self
end

local function add_points(self, kind, x, y, opts)
  local is_options = type(y) == "table" and type(y[1]) == "nil" and type(next(y)) == "string"
  if type(opts) == "nil" and (type(y) == "nil" or is_options and not ty.is_tensor(y)) then
    x, y, opts = nil, x, y
  end
  return add(self, kind, opts, OPTIONS, function(name)
    return layers.points(name, kind, x, y)
  end)
end

--- Adds a line, as `ty.plot.line` draws it.
---
---     ty.plot.line({ 1, 4, 9 }, { label = "squares" }):line({ 1, 8, 27 }, { label = "cubes" })
---@param x tycho.Value
---@param y tycho.Value|tycho.PlotOptions|nil
---@param opts tycho.PlotOptions?
---@return tycho.Plot
function Plot:line(x, y, opts)
  return add_points(self, "line", x, y, opts)
end

--- Adds points, as `ty.plot.scatter` draws them.
---
---     ty.plot.line({ 0, 3 }, { 0, 6 }):scatter({ 1, 2 }, { 2.2, 3.9 })
---@param x tycho.Value
---@param y tycho.Value|tycho.PlotOptions|nil
---@param opts tycho.PlotOptions?
---@return tycho.Plot
function Plot:scatter(x, y, opts)
  return add_points(self, "scatter", x, y, opts)
end

--- Adds a histogram, as `ty.plot.histogram` draws it.
---
---     ty.plot.histogram({ 1, 2, 2 }, { label = "a" }):histogram({ 3, 3, 4 }, { label = "b" })
---@param x tycho.Value
---@param opts tycho.HistogramPlotOptions?
---@return tycho.Plot
function Plot:histogram(x, opts)
  return add(self, "histogram", opts, HISTOGRAM_OPTIONS, function(name, options)
    return layers.histogram(name, x, options, options.xscale == "log")
  end)
end

--- Adds counted bins, as `ty.plot.stairs` draws them.
---
---     ty.plot.line({ 0, 2 }, { 4, 1 }):stairs({ 3, 1 }, { 0, 1, 2 })
---@param counts tycho.Value
---@param edges tycho.Value
---@param opts tycho.PlotOptions?
---@return tycho.Plot
function Plot:stairs(counts, edges, opts)
  return add(self, "stairs", opts, OPTIONS, function(name)
    return layers.stairs(name, counts, edges)
  end)
end

local function size(name, what, value, default, least, most)
  local number = args.integer(name, what, value, math.max(default, least), least)
  return number <= most and number
    or raise("%s: %s must be at most %d, got %d", name, what, most, number)
end

--- The plot as text, which is what `print` shows. By default it suits standard output: it fits the
--- terminal, and has colour only there and without NO_COLOR.
---
---     ty.plot.line({ 1, 4, 9 }):render({ width = 40, height = 10, color = false })
---@param opts { width: integer?, height: integer?, color: boolean? }? In columns and lines.
---@return string
function Plot:render(opts)
  local figure = figure_of("render", self)
  opts = args.options("render", opts, RENDER_OPTIONS)
  local columns, rows = terminal.size()
  return characters.draw(
    figure,
    size("render", "width", opts.width, math.min(columns, 110), 20, 1000),
    size("render", "height", opts.height, math.min(rows - 3, 22), 8, 1000),
    args.boolean("render", "color", opts.color, terminal.has_color())
  )
end

function Plot:__tostring()
  return self:render()
end

--- Writes the plot as PNG, SVG or PDF, told from the name or by `format`. The size is 720 by 420
--- unless given, at 96 to the inch; a PNG has twice as many pixels each way. The file replaces the
--- old one in one step.
---
---     ty.plot.line({ 1, 4, 9 }):save("squares.svg")
---@param path string
---@param opts { width: integer?, height: integer?, format: "png"|"svg"|"pdf"|nil }?
function Plot:save(path, opts)
  local figure = figure_of("save", self)
  require("tycho.files.options").text("save", "the path", path)
  opts = args.options("save", opts, SAVE_OPTIONS)
  local what = opts.format and "format" or "the ending of the name"
  local named = opts.format or path:lower():match("%.([^./]*)$") or ""
  local bytes = require("tycho.plot.picture").draw(
    figure,
    args.choice("save", what, named, { "png", "svg", "pdf" }),
    size("save", "width", opts.width, 720, 200, 4000),
    size("save", "height", opts.height, 420, 150, 4000)
  )
  io.stdout:flush() -- the path may be "-"
  native.save_bytes(path, bytes, #bytes)
end

---@class tycho.plot
local plot = {}

--- A line through the points `x`, `y`, in their order. With one list of values, x is 1, 2, ...
--- NaN and infinities leave gaps.
---
---     local t = ty.linspace(0, 10, 200)
---     ty.plot.line(t, t:sin(), { title = "A sine", xlabel = "t" })
---@param x tycho.Value
---@param y tycho.Value|tycho.PlotOptions|nil
---@param opts tycho.PlotOptions?
---@return tycho.Plot
function plot.line(x, y, opts)
  return new_plot():line(x, y, opts)
end

--- A point at each `x`, `y`. In a picture, many thousands are shaded by their density.
---
---     ty.plot.scatter({ 1, 2, 3 }, { 10, 300, 2000 }, { yscale = "log" })
---@param x tycho.Value
---@param y tycho.Value|tycho.PlotOptions|nil
---@param opts tycho.PlotOptions?
---@return tycho.Plot
function plot.scatter(x, y, opts)
  return new_plot():scatter(x, y, opts)
end

--- A histogram of all the elements. On a logarithmic x axis the bins are geometric.
---
---     ty.plot.histogram(ty.random.new(1):normal({ 10000 }), { bins = 40 })
---@param x tycho.Value
---@param opts tycho.HistogramPlotOptions?
---@return tycho.Plot
function plot.histogram(x, opts)
  return new_plot():histogram(x, opts)
end

--- A histogram that is already counted. There is one more edge than there are counts.
---
---     ty.plot.stairs({ 3, 5, 1 }, { 0, 1, 2, 4 })
---@param counts tycho.Value
---@param edges tycho.Value
---@param opts tycho.PlotOptions?
---@return tycho.Plot
function plot.stairs(counts, edges, opts)
  return new_plot():stairs(counts, edges, opts)
end

--- A matrix as colours, with its first row on top. Elements that share a pixel are averaged, and
--- NaN is left blank.
---
---     ty.plot.heatmap(ty.outer(ty.arange(8), ty.arange(12)), { title = "Products" })
---@param matrix tycho.Value
---@param opts tycho.HeatmapOptions?
---@return tycho.Plot
function plot.heatmap(matrix, opts)
  return add(new_plot(), "heatmap", opts, HEATMAP_OPTIONS, function(name)
    return layers.heatmap(name, matrix)
  end)
end

--- Counts as one line of text, a character for each. Only a count of 0 is blank.
---
---     ty.plot.sparkline({ 1, 4, 8, 3, 0, 1 })
---@param counts tycho.Value
---@return string
function plot.sparkline(counts)
  local list, most = args.tensor("plot.sparkline", counts):astype("float64"):flatten():totable(), 0
  for i, count in ipairs(list) do
    if not (count >= 0 and count < math.huge) then
      raise("plot.sparkline: count %d must be finite and not negative, got %s", i, count)
    end
    most = math.max(most, count)
  end
  for i, count in ipairs(list) do
    list[i] = count == 0 and " " or characters.EIGHTHS[math.max(math.ceil(count / most * 8), 1)]
  end
  return table.concat(list)
end

---@class tycho
local M = {}

--- Histograms, lines, points and heat maps. A plot shows itself when printed, and `save` writes it
--- as a picture.
M.plot = plot

return M
