--- tycho hist: an exact histogram of each tensor or column. Unless the bins are given, one pass finds
--- the range and a second counts.
local Categories = require("tycho.command.categories")
local Extent = require("tycho.command.extent")
local command = require("tycho.command")
local options = require("tycho.command.options")
local output = require("tycho.command.output")
local sheet = require("tycho.command.sheet")
local spacing = require("tycho.binning.edges")
local spell = require("tycho.command.spell")
local ty = require("tycho")

local ABOUT_BINS, MOST_PLOTTED = 20, 8

--- At most about ABOUT_BINS bins whose edges are round numbers, if float64 has such for the range.
local function round_edges(low, high, is_whole)
  local rough = math.max((high - low) / ABOUT_BINS, is_whole and 1 or 0)
  if not (rough > 1e-300 and rough < 1e300 and rough > math.max(-low, high) * 1e-14) then
    return nil
  end
  local exponent = math.floor(math.log10(rough))
  local lead = rough / 10 ^ exponent
  lead = lead <= 1 and 1 or lead <= 2 and 2 or lead <= 5 and 5 or 10
  local function edge(i) -- read from its digits, so that 0.3 is the 0.3 of a CSV file
    return tonumber(("%.0fe%d"):format(i * lead, exponent))
  end
  local first = math.floor(low / edge(1)) + 1
  while edge(first) > low do
    first = first - 1
  end
  local edges = { edge(first) }
  while edges[#edges] < high or is_whole and edges[#edges] == high do
    table.insert(edges, edge(first + #edges))
  end
  return edges
end

local function spaced_edges(low, high, opts)
  local make = opts.log and spacing.geometric or spacing.linear
  return make(low, high, opts.bins or ABOUT_BINS):totable()
end

local function edges_for(extent, opts)
  local low, high = extent:range()
  if low > high then
    return spaced_edges(
      opts.log and 1 or 0,
      opts.log and 10 or 1,
      { bins = opts.bins or 1, log = opts.log }
    )
  end
  local round = not (opts.bins or opts.log) and round_edges(low, high, extent:is_countable())
  if not round and low == high then
    return opts.bins and not opts.log and spaced_edges(low - 0.5, high + 0.5, opts) or { low, high }
  end
  return round or spaced_edges(low, high, opts)
end

local function counter(edges)
  local record = { edges = edges, under = 0, over = 0, nan = 0 }
  local bins, totals = ty.keep(ty.tensor(edges, "float64")), ty.keep(ty.zeros(#edges - 1, "int64"))
  return {
    update = function(_, x)
      local counts, _, outside = x:histogram({ bins = bins })
      totals:add(counts, { out = totals })
      for key, count in pairs(outside) do
        record[key] = record[key] + count
      end
    end,
    record = function()
      record.counts = totals:totable()
      return record
    end,
  }
end

local function text_record(categories, opts)
  local common = categories:common(opts.bins or ABOUT_BINS)
  local others = categories.size - categories.empty
  for _, found in ipairs(common) do
    others = others - found.count
  end
  return {
    common = common,
    others = others,
    empty = categories.empty,
    approximate = categories.approximate,
  }
end

--- Measures the values that bins can hold, which on a logarithmic scale are the positive ones.
local function survey(extent, opts)
  return {
    extent = extent,
    update = function(_, x)
      extent:update(opts.log and x[x:gt(0)] or x)
    end,
  }
end

local function study(input, opts)
  local numbers, edges = input:readable(true), {}
  local shared = opts.edges or opts.range and spaced_edges(opts.range[1], opts.range[2], opts)
  if not shared then
    local all = (opts.merge or opts.output) and Extent.new()
    edges = input:scan(numbers, function()
      return survey(all or Extent.new(), opts)
    end, function(seen)
      return all or edges_for(seen.extent, opts)
    end)
    shared = all and edges_for(all, opts)
  end
  if opts.merge then
    local all = counter(shared)
    input:scan(numbers, function()
      return all
    end)
    local record = all.record()
    record.name, record.merged = "", #numbers
    return { record }
  end

  local entries, records = opts.output and numbers or input:readable(), {}
  local found = input:scan(entries, function(entry)
    return entry.dtype == "text" and Categories.new(input.side_by_side)
      or counter(shared or edges[entry])
  end, function(reader, entry)
    return entry.dtype == "text" and text_record(reader, opts) or reader.record()
  end)
  for i, entry in ipairs(entries) do
    records[i] = command.record(entry, found[entry])
  end
  return records
end

local function aside(rows, place, label, count)
  if count > 0 then
    table.insert(rows, place or #rows + 1, { label = label, count = count, is_aside = true })
  end
end

local function number_rows(record)
  local edges, rows = record.edges, {}
  local texts, widest = spell.edges(edges), 0
  for _, text in ipairs(texts) do
    widest = math.max(widest, #text)
  end
  for i, count in ipairs(record.counts) do
    local label = ("%s to %s"):format(texts[i], (" "):rep(widest - #texts[i + 1]) .. texts[i + 1])
    rows[i] = { label = label, count = count }
  end
  aside(rows, 1, "below", record.under)
  aside(rows, nil, "above", record.over)
  aside(rows, nil, "NaN", record.nan)
  return rows
end

local function text_rows(record)
  local rows = {}
  for i, found in ipairs(record.common) do
    rows[i] =
      { label = spell.text(found.value, 30), count = found.count, approximate = record.approximate }
  end
  aside(rows, nil, "(others)", record.others)
  if record.others > 0 then
    rows[#rows].approximate = record.approximate
  end
  aside(rows, nil, "(empty)", record.empty)
  return rows
end

local function label(row)
  return row.label
end

local function show(records, input, opts)
  for _, record in ipairs(records) do
    local rows, total = record.common and text_rows(record) or number_rows(record), 0
    for _, row in ipairs(rows) do
      total = total + row.count
    end
    local facts = { spell.counted(total, "value"), record.dtype or input:facts()[1] }
    output.heading(input:title(record.name), facts)
    sheet.print_counts(opts, { { "value", label, left = record.common and true } }, rows)
  end
  output.notes(select(2, input:readable(opts.merge or opts.output)))
end

local function save_picture(records, opts, has_many_files)
  if #records == 0 or #records > MOST_PLOTTED then
    local problem =
      "a picture takes 1 to %d histograms of numbers, but there are %d; see --only and --merge"
    command.fail(problem, MOST_PLOTTED, #records)
  end
  local plot
  for _, record in ipairs(records) do
    local name = record.name == "" and record.file
      or has_many_files and record.name .. " in " .. record.file
      or record.name
    local settings = {
      label = #records > 1 and name or nil,
      xlabel = #records == 1 and name or nil,
      ylabel = "count",
      xscale = opts.log and "log" or nil,
      yscale = opts.log_counts and "log" or nil,
    }
    plot = plot and plot:stairs(record.counts, record.edges, settings)
      or ty.plot.stairs(record.counts, record.edges, settings)
  end
  plot:save(opts.output)
end

local function check(opts)
  local range = opts.range
  if range and (#range ~= 2 or range[1] == range[2]) then
    command.misuse("--range needs two different numbers, LOW,HIGH")
  elseif range and opts.log and range[1] <= 0 then
    command.misuse("--range must be positive with --log")
  elseif opts.edges and (#opts.edges < 2 or range or opts.bins) then
    command.misuse("--edges needs two numbers or more, and replaces --bins and --range")
  elseif
    opts.output and not ({ png = 1, svg = 1, pdf = 1 })[opts.output:lower():match("%.(%a+)$")]
  then
    command.misuse("--output needs a name that ends in .png, .svg or .pdf")
  end
end

command.run({
  name = "hist",
  usage = "[OPTIONS] FILE...",
  about = [[
Counts the values of each tensor or column in bins, exactly. A bin holds its
lower edge, and the last one its upper edge too. By default there are up to
about 20, with round edges. Text gets its most common values.
]],
  options = {
    {
      "bins",
      "N",
      "N equal bins from the least value to the greatest",
      read = options.number(1, 100000, true),
    },
    { "range", "LOW,HIGH", "the range of the bins", read = options.numbers() },
    { "edges", "LIST", "the edges of the bins, such as 0,1,10,100", read = options.numbers() },
    { "log", false, "bins in a constant ratio, over the positive values" },
    { "log-counts", false, "bars on a logarithmic scale, which shows the tails" },
    { "merge", false, "one histogram of all the chosen values of a file" },
    { "output", "FILE", "draw a .png, .svg or .pdf picture instead of tables" },
  },
  examples = {
    "tycho hist measurements.csv --only temperature",
    "tycho hist model.safetensors --merge --bins 200 --log-counts --output all.png",
  },
  main = function(opts, paths)
    check(opts)
    opts.rereads = not (opts.range or opts.edges)
    local records = command.each_file(opts, paths, function(input)
      return study(input, opts)
    end, function(found, input)
      if opts.output then
        command.warn(select(2, input:readable(true)))
      else
        show(found, input, opts)
      end
    end)
    if opts.output and not command.has_failed() then
      save_picture(records, opts, #paths > 1)
    end
  end,
}, ...)
