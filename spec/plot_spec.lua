local Axis = require("tycho.plot.axis")
local support = require("spec.support")
local terminal = require("tycho.terminal")
local ty = require("tycho")

local plot, assert_fails = ty.plot, support.assert_fails
local NAN, INFINITY = 0 / 0, math.huge

local function drawn(figure, width, height)
  return figure:render({ width = width or 60, height = height or 12, color = false })
end

local function lines(...)
  return table.concat({ ... }, "\n")
end

local function labels(low, high, is_log)
  local list = {}
  local ticks = Axis.new(low, high, is_log):ticks(60, function()
    return 8
  end)
  for i, tick in ipairs(ticks) do
    list[i] = tick.label
  end
  return table.concat(list, " ")
end

describe("ticks", function()
  it("are round", function()
    assert.equal("0.0 0.2 0.4 0.6 0.8 1.0", labels(0, 1, false))
    assert.equal("-20 0 20 40 60", labels(-33, 71, false))
    assert.equal("0 5e8 1e9 1.5e9 2e9", labels(0, 2e9, false))
    assert.equal("1000000 1000001 1000002 1000003 1000004", labels(1e6, 1e6 + 4, false))
    assert.equal("0.01 0.1 1 10 100", labels(0.004, 300, true))
    assert.equal("2 5 10 20", labels(1.5, 30, true))
    assert.equal("1e-30 1e-20 1e-10 1e0 1e10 1e20 1e30", labels(1e-30, 1e30, true))
  end)

  it("keep long labels apart", function()
    for width = 40, 100 do
      local last_line = drawn(plot.line({ 1.7e9, 1.7e9 + 10 }, { 0, 1 }), width):match("[^\n]*$")
      assert.is_nil(last_line:find(("%d"):rep(11)), last_line)
    end
  end)

  it("lie where their labels say, on any range", function()
    math.randomseed(1)
    for trial = 1, 500 do
      local is_log, low = trial % 2 == 0, 10 ^ (math.random() * 560 - 280)
      local high = low * (1 + 10 ^ (math.random() * 30 - 9))
      local axis = Axis.new(trial % 4 == 1 and -low or low, high, is_log)
      local ticks = axis:ticks(100, function()
        return 10
      end)
      assert.is_true(#ticks >= 2, low .. " " .. high)
      for _, tick in ipairs(ticks) do
        assert.near(tick.at, axis:place(tonumber(tick.label)), 1e-3)
        assert.near(0.5, tick.at, 0.501)
      end
    end
  end)
end)

describe("a plot in the terminal", function()
  it("draws bars to an eighth of a cell", function()
    local figure = plot.stairs({ 6, 0, 2.5 }, { 0, 1, 2, 3 }, { ylim = { 0, 6 }, title = "Bars" })
    local expected = lines(
      "   Bars",
      "6 ┤██████",
      "  │██████",
      "4 ┤██████",
      "  │██████      ▄▄▄▄▄▄",
      "2 ┤██████      ██████",
      "0 ┤██████      ██████",
      "  └┬─────┬─────┬────┬",
      "   0     1     2    3"
    )
    assert.equal(expected, drawn(figure, 22, 9))
  end)

  it("puts points in their corners, also on logarithmic axes", function()
    local opts = { xscale = "log", yscale = "log", xlim = { 1, 100 }, ylim = { 1, 100 } }
    local text = drawn(plot.scatter({ 1, 10.1, 100 }, { 1, 10.1, 100 }, opts), 26, 8)
    assert.matches("^100 ┤" .. (" "):rep(19) .. "⠈\n", text)
    assert.matches("│" .. (" "):rep(10) .. "⡀\n 10 ┤", text)
    assert.matches("\n  1 ┤⡀\n", text)
  end)

  it("loses no spike among a million points", function()
    local y = ty.zeros({ 1e6 }, "float32")
    y[654321] = 1
    assert.matches("^1%.0 ┤ +\226[\160-\163].\n", drawn(plot.line(y)))
  end)

  it("leaves a gap at NaN, and shows a point between two gaps", function()
    local row = drawn(plot.line({ 1, 1, NAN, 1, NAN, 1, 1 })):match("\226[\160-\163][^\n]*")
    assert.equal(2, select(2, row:gsub(" +", "")))
  end)

  it("counts what it cannot show", function()
    local values = { 1, NAN, INFINITY, -INFINITY, 0, -1, 2 }
    assert.matches("3 values not shown", drawn(plot.line(values)))
    assert.matches("5 values not shown", drawn(plot.scatter(values, { yscale = "log" })))
    assert.matches("3 values not shown", drawn(plot.histogram(values)))
    assert.matches("3 values not shown", drawn(plot.histogram(values, { weights = 0.25 })))
    assert.matches("5 values not shown", drawn(plot.histogram(values, { xscale = "log" })))
    assert.matches("3 values not shown", drawn(plot.heatmap({ values })))
    assert.not_matches("not shown", drawn(plot.histogram({ 1, 9 }, { yscale = "log" })))
  end)

  it("shows a heat map with its first row on top", function()
    local text = drawn(plot.heatmap({ { 0, 1 }, { 0.5, NAN } }), 30, 8)
    assert.matches("^  │" .. ("·"):rep(10) .. ("█"):rep(10), text)
    assert.matches("2 ┤" .. ("▒"):rep(10) .. (" "):rep(10), text)
  end)

  it("tells series apart by colour, or else by symbol", function()
    local figure = plot.line({ 1, 2 }, { label = "up" }):line({ 2, 1 }, { label = "down" })
    assert.matches("••• up  +++ down", drawn(figure), 1, true)
    assert.matches("38;5;25m───.*38;5;178m───", figure:render({ color = true }))
  end)

  it("has no colour in a pipe, and fits $COLUMNS", function()
    local _, text = support.shell("COLUMNS=33 tycho --restricted -e 'print(ty.plot.line({1, 2}))'")
    assert.not_matches("\27", text)
    assert.equal(32, terminal.width(text:match("[^\n]*└[^\n]*")))
  end)

  it("keeps users' text as text", function()
    local text = drawn(plot.line({ 1 }, { title = "a\27[2J\n\255\194\155é" }))
    assert.matches("a\\x1b[2J\\x0a\\xff\\xc2\\x9bé\n", text, 1, true)
  end)

  it("keeps its own copy of the data, also past a scope", function()
    local y, figure = ty.tensor({ 1, 3, 2 }), nil
    ty.scope(function()
      figure = plot.line(y * 1):scatter(y):histogram(y)
    end)
    local before = drawn(figure)
    y[1] = 100
    assert.equal(before, drawn(figure))
  end)
end)

describe("awkward data", function()
  local LONG = ("日本語 text "):rep(200)
  for name, values in pairs({
    empty = {},
    constant = { 5, 5 },
    zero = { 0 },
    ["constant and huge"] = { 1e300, 1e300 },
    missing = { NAN, INFINITY },
    widest = { -1.7976931348623157e308, 1.7976931348623157e308 },
    denormal = { 5e-324, 2e-323 },
    ["one step apart"] = { 1, 1 + 2 ^ -52 },
    bool = ty.tensor({ true, false }),
    half = ty.tensor({ 0.1, 6e4 }, "float16"),
    int64 = ty.tensor({ 2 ^ 62, -2 ^ 62 }, "int64"),
  }) do
    it("fits any page: " .. name, function()
      local path = support.scratch_directory(finally) .. "/plot.svg"
      for _, scale in ipairs({ "linear", "log" }) do
        local opts = { xscale = scale, yscale = scale, label = LONG, title = LONG, ylabel = LONG }
        local all = plot.histogram(values, opts):line(values, opts):scatter(values, values, opts)
        local heat = plot.heatmap(ty.reshape(values, { 1, -1 }), { scale = scale, xlabel = LONG })
        for _, figure in ipairs({ all, heat, plot.histogram(values, { density = true }) }) do
          for _, size in ipairs({ { 20, 8 }, { 81, 20 } }) do
            local text = drawn(figure, size[1], size[2])
            assert.not_matches("nan", text)
            assert.not_matches("inf", text)
            assert.equal(size[2] - 1, select(2, text:gsub("\n", "")))
            for line in text:gmatch("[^\n]+") do
              assert.is_true(terminal.width(line) <= size[1], text)
            end
          end
          figure:save(path, { width = 200, height = 150 })
        end
      end
    end)
  end
end)

describe("a saved plot", function()
  local function saved(figure, name, opts)
    local path = support.scratch_directory(finally) .. "/" .. name
    figure:save(path, opts)
    return support.read_file(path)
  end

  it("is a PNG of twice the size", function()
    local png = saved(plot.line({ 1, 2 }), "a.PNG", { width = 256, height = 200 })
    assert.equal("\137PNG\r\n\26\n\0\0\0\rIHDR\0\0\2\0\0\0\1\144", png:sub(1, 24))
  end)

  it("is a PDF if asked", function()
    assert.matches("^%%PDF.*%%%%EOF\n$", saved(plot.line({ 1, 2 }), "a", { format = "pdf" }))
  end)

  it("is an SVG without users' markup, with its line in the first colour", function()
    local svg = saved(plot.line({ 1, 2 }, { title = "<script>\0\255" }), "a.svg")
    assert.not_matches("script", svg)
    assert.matches("rgb%(0%%, ?44%.7%d*%%, ?69%.8%d*%%%)", svg)
  end)

  it("stays small for a million points", function()
    local rng = ty.random.new(1)
    local x, y = rng:normal({ 1e6 }), rng:normal({ 1e6 })
    local figure = plot.line(y):scatter(x * 1e5, y):stairs(y, ty.arange(1e6 + 1))
    assert.is_true(#saved(figure, "a.svg") < 500e3)
  end)

  it("names a path that cannot be written", function()
    local figure = plot.line({ 1 })
    assert_fails("save: no/such/a.png: cannot write", figure.save, figure, "no/such/a.png")
    assert_fails("must be one of png, svg, pdf, got 'jpg'", figure.save, figure, "a.jpg")
  end)
end)

describe("a sparkline", function()
  it("is blank only for a count of 0", function()
    assert.equal("▁ ▄█", plot.sparkline({ 1, 0, 500, 1000 }))
    assert.equal("  ", plot.sparkline(ty.zeros({ 2 }, "int64")))
    assert.equal("", plot.sparkline({}))
    assert_fails("count 2 must be finite", plot.sparkline, { 1, NAN })
  end)
end)

describe("wrong arguments to a plot", function()
  it("are named", function()
    assert_fails("plot.line: x has 2 values, but y has 1", plot.line, { 1, 2 }, { 1 })
    assert_fails("y must have one axis, got shape [2, 2]", plot.scatter, ty.eye(2))
    assert_fails("unknown option 'titel'", plot.line, { 1 }, { titel = "" })
    assert_fails("2 counts need 3 edges, got 2", plot.stairs, { 1, 2 }, { 1, 2 })
    assert_fails("edges must be in order", plot.stairs, { 1 }, { 2, 1 })
    assert_fails("expected a matrix, got shape [1]", plot.heatmap, { 1 })
    assert_fails("xlim must be finite and in order", plot.line, { 1 }, { xlim = { 2, 1 } })
    assert_fails("ylim must be positive", plot.line, { 1 }, { ylim = { 0, 1 }, yscale = "log" })
    assert_fails("bins must be at most", plot.histogram, { 1 }, { bins = 1e9, xscale = "log" })
    assert_fails("call it as plot:save(...)", plot.line({ 1 }).save, "a.png")
  end)

  it("leave the plot as it was", function()
    local figure = plot.line({ 1, 2 })
    local before = drawn(figure)
    assert_fails("x has", figure.line, figure, { 1 }, { 1, 2 }, { title = "new" })
    assert.equal(before, drawn(figure))
  end)
end)
