--- tycho describe: a row of statistics for each tensor or column.
local Categories = require("tycho.command.categories")
local Distribution = require("tycho.command.distribution")
local command = require("tycho.command")
local options = require("tycho.command.options")
local output = require("tycho.command.output")
local sheet = require("tycho.command.sheet")
local spell = require("tycho.command.spell")
local ty = require("tycho")

local HISTOGRAM_BINS, MOST_COMMON = 12, 5
local MOST_DECIMALS, MOST_DIGITS = 6, 10

local Numbers = {}
Numbers.__index = Numbers

function Numbers.new(input, entry)
  local distribution = Distribution.new(input.side_by_side, entry.size)
  return setmetatable({ distribution = distribution, zeros = 0 }, Numbers)
end

function Numbers:update(x)
  self.distribution:update(x)
  self.zeros = self.zeros + x.size - x:count_nonzero():item()
  if x.size > 0 and x.dtype:find("int64") then -- the moments' range is rounded to float64
    local least, greatest = x:min():item(), x:max():item()
    self.least = self.least and self.least < least and self.least or least
    self.greatest = self.greatest and self.greatest > greatest and self.greatest or greatest
  end
end

function Numbers:record(entry, percentiles)
  local distribution, levels, quantiles = self.distribution, {}, {}
  for i, percent in ipairs(percentiles) do
    levels[i] = percent / 100
  end
  local values, are_approximate = distribution:quantiles(levels)
  for i, percent in ipairs(percentiles) do
    quantiles[i] = { percent = percent, value = values[i], approximate = are_approximate[i] }
  end
  local moments, is_int64 = distribution.moments, entry.dtype:find("int64")
  local outside, histogram = moments:outside(), distribution:histogram(HISTOGRAM_BINS)
  distribution:free()
  return {
    size = entry.size,
    finite = moments:count(),
    zeros = self.zeros,
    nan = outside.nan,
    infinite = outside.under + outside.over,
    mean = moments:mean(),
    std = moments:std(),
    min = is_int64 and self.least or moments:min(),
    max = is_int64 and self.greatest or moments:max(),
    quantiles = quantiles,
    histogram = histogram,
  }
end

local function text_record(categories)
  return {
    size = categories.size,
    empty = categories.empty,
    distinct = categories.distinct,
    approximate = categories.approximate,
    common = categories:common(MOST_COMMON),
    strays = categories:strays(),
    min = categories.least,
    max = categories.greatest,
  }
end

local function study(input, percentiles)
  local found = input:scan(input:readable(), function(entry)
    return entry.dtype == "text" and Categories.new(input.side_by_side) or Numbers.new(input, entry)
  end, function(reader, entry)
    return entry.dtype == "text" and text_record(reader) or reader:record(entry, percentiles)
  end)
  local records = {}
  for i, entry in ipairs(input.entries) do
    records[i] = command.record(entry, found[entry])
  end
  return records
end

--- The decimals that show three digits of a row's spread. An outlier inflates the standard
--- deviation, so the distance between the outer quantiles counts if it is less.
local function decimals_of(record)
  local quantiles = record.quantiles
  local between = quantiles[#quantiles].value - quantiles[1].value
  local spread = between > 0 and math.min(between, record.std) or record.std
  return spread > 0 and math.max(2 - math.floor(math.log10(spread)), spread < 1000 and 1 or 0)
    or nil
end

--- All the figures of a row have the same decimals, unless that makes them long.
local function figure(record, value, is_extreme)
  local size, decimals = math.abs(tonumber(value) --[[@as number]]), decimals_of(record)
  if
    not record.dtype:find("float") and (type(value) == "cdata" or size < 2 ^ 53 and size % 1 == 0)
  then
    return spell.number(value, 16)
  elseif not decimals then
    return spell.number(value, 6)
  end
  local is_short = decimals <= MOST_DECIMALS and size < 10 ^ (MOST_DIGITS - decimals)
  local would_vanish = is_extreme and size > 0 and size < 10 ^ -decimals
  if is_short and not would_vanish then
    return (("%." .. decimals .. "f"):format(value):gsub("^%-([0.]+)$", "%1"))
  end
  return spell.number(value, spell.digits(size, record.std / 100))
end

local function statistic(key)
  local function cell(record)
    return record.finite and figure(record, record[key], key == "min" or key == "max")
  end
  return { key, cell }
end

local function quantile(i, percent)
  local function cell(record)
    local found = record.quantiles and record.quantiles[i]
    return found and (found.approximate and "~" or "") .. figure(record, found.value)
  end
  return percent == 50 and { "median", cell, spare = 3 } or { percent .. "%", cell, spare = 5 }
end

local function tally(title, key, style, spare)
  local function cell(record)
    return spell.if_any(record[key]), style
  end
  return { title, cell, spare = spare }
end

--- Bins differ a little in width, so the bars show density.
local function sparkline(record)
  if record.histogram then
    local edges, heights = record.histogram.edges, {}
    for i, count in ipairs(record.histogram.counts) do
      local share = (edges[i + 1] / 2 - edges[i] / 2) / (edges[#edges] / 2 - edges[1] / 2)
      heights[i] = share > 0 and count / share or count
    end
    return ty.plot.sparkline(heights), "bar"
  end
end

local function most_common(record)
  local parts, mark = {}, record.approximate and "at least " or ""
  for i = 1, math.min(#record.common, record.distinct > 4 and 3 or 4) do
    local found = record.common[i]
    local count = found.count > 1 and (" (%s%s)"):format(mark, spell.count(found.count))
    parts[i] = spell.text(found.value, 20) .. (count or "")
  end
  parts[1] = parts[1] or record.min and spell.text(record.min, 20)
  parts[#parts + 1] = #parts < record.distinct and "…" or nil
  return table.concat(parts, ", ")
end

--- Only dates that start with the year sort as text does.
local YEAR_FIRST = "^%d%d%d%d[-/]%d%d%f[%D]"

--- What stands in place of the figures of a column that has none.
local function remark(record)
  if not record.size then
    return "no tensor can hold this type"
  elseif record.dtype ~= "text" then
    return nil
  elseif record.strays then
    local strays = spell.text(table.concat(record.strays, "', '"), 50)
    return ("numbers, apart from '%s'; see --missing"):format(strays)
  end
  local counts = (record.approximate and "at least " or "")
    .. spell.count(record.distinct)
    .. " distinct"
  counts = counts .. (record.empty > 0 and ", " .. spell.count(record.empty) .. " empty" or "")
  if
    record.distinct > MOST_COMMON
    and record.min:find(YEAR_FIRST)
    and record.max:find(YEAR_FIRST)
  then
    return ("%s: %s to %s"):format(counts, spell.text(record.min, 26), spell.text(record.max, 26))
  end
  return counts .. (record.distinct > 0 and ": " or "") .. most_common(record)
end

local function note_on(records)
  local note
  for _, record in ipairs(records) do
    if record.finite and record.finite < record.size then
      return "The figures leave out NaN (which includes missing cells) and infinities."
    end
    note = record.finite and "No NaN and no infinities." or note
  end
  return note
end

local function show(records, input, opts)
  local facts, shared_dtype = input:facts(), records[1] and records[1].dtype
  for _, record in ipairs(records) do
    shared_dtype = record.dtype == shared_dtype and shared_dtype or nil
  end
  facts[#facts + 1] = shared_dtype and spell.text(shared_dtype)
  output.heading(input.label, facts)

  local function shape(record)
    return input.format ~= "csv" and spell.shape(record.shape) or nil
  end
  local function dtype(record)
    return not shared_dtype and spell.text(record.dtype) or nil, "faint"
  end
  local columns = {
    sheet.NAME,
    { "dtype", dtype, left = true, spare = 2 },
    { "shape", shape, left = true, spare = 1 },
    statistic("mean"),
    statistic("std"),
    statistic("min"),
  }
  for i, percent in ipairs(opts.percentiles) do
    table.insert(columns, quantile(i, percent))
  end
  table.insert(columns, statistic("max"))
  table.insert(columns, tally("zeros", "zeros", nil, 4))
  table.insert(columns, tally("NaN", "nan", "notable"))
  table.insert(columns, tally("inf", "infinite", "bad"))
  table.insert(columns, { "histogram", sparkline, left = true })
  sheet.print(opts, columns, records, { note_on(records) }, remark)
end

command.run({
  name = "describe",
  usage = "[OPTIONS] FILE...",
  about = [[
Summarises each tensor or column: its type and shape, the mean, spread and
quantiles of its finite values, its zeros, NaN and infinities, and a histogram
from its least value to its greatest. Text gets its most common values.
]],
  options = {
    { "percentiles", "LIST", "the quantiles to show (25,50,75)", read = options.numbers(0, 100) },
  },
  examples = {
    "tycho describe measurements.csv",
    "tycho describe model.safetensors --only '*.weight' --percentiles 1,50,99",
  },
  main = function(opts, paths)
    opts.percentiles = opts.percentiles or { 25, 50, 75 }
    command.each_file(opts, paths, function(input)
      return study(input, opts.percentiles)
    end, function(records, input)
      show(records, input, opts)
    end)
  end,
}, ...)
