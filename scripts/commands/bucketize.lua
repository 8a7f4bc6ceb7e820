--- tycho bucketize: the bucket of each value, between given boundaries or quantiles.
local Distribution = require("tycho.command.distribution")
local Input = require("tycho.command.input")
local command = require("tycho.command")
local is_same_file = require("tycho.command.paths").is_same_file
local options = require("tycho.command.options")
local output = require("tycho.command.output")
local progress = require("tycho.command.progress")
local sheet = require("tycho.command.sheet")
local spell = require("tycho.command.spell")
local ty = require("tycho")

local NO_BUCKET = -1

--- The boundaries of each entry that give buckets of about equal counts.
local function quantile_boundaries(input, entries, buckets)
  local levels = {}
  for i = 1, buckets - 1 do
    levels[i] = i / buckets
  end
  return input:scan(entries, function(entry)
    return Distribution.new(input.side_by_side, entry.size)
  end, function(distribution)
    local found = { boundaries = {}, approximate = false }
    if distribution.moments:count() > 0 then
      local values, are_approximate = distribution:quantiles(levels)
      for i, value in ipairs(values) do
        found.boundaries[i], found.approximate = value, found.approximate or are_approximate[i]
      end
    end
    distribution:free()
    return found
  end)
end

--- Takes the ids of each chunk and prints them as CSV. The columns of a table come in turns.
local function printer(input, entries)
  if input.format ~= "csv" and #entries > 1 then
    command.fail(
      "%s: --ids takes one tensor, but there are %d; see --only and --output",
      input.label,
      #entries
    )
  elseif entries[1].order == "F" and #entries[1].shape > 1 then
    command.fail("%s: --ids cannot list a Fortran array by rows; see --output", input.label)
  end
  local header, names, columns = {}, {}, {}
  for i, entry in ipairs(entries) do
    header[entry.name], names[i] = ty.zeros(0, "int8"), entry.name
  end
  if input.format == "csv" then
    ty.save("-", header, { format = "csv", names = names })
  end
  return function(ids)
    table.insert(columns, ty.keep(ids))
    if #columns == #entries then
      progress.clear()
      if ids.size > 0 then
        ty.save("-", ty.stack(columns, { axis = 2 }), { format = "csv" })
      end
      for i = #columns, 1, -1 do
        table.remove(columns, i):free()
      end
    end
  end
end

--- Takes the ids of each chunk and stores them, in the narrowest dtype that holds them.
local function keeper(stored, most)
  local dtype = most < 2 ^ 7 and "int8" or most < 2 ^ 15 and "int16" or "int32"
  return function(ids, entry, offset)
    stored[entry] = stored[entry] or ty.keep(ty.zeros(entry.size, dtype))
    if ids.size > 0 then
      stored[entry][{ { offset + 1, offset + ids.size } }] = ids:astype(dtype)
    end
  end
end

local function save(path, entries, stored)
  local named, names = {}, {}
  for i, entry in ipairs(entries) do
    names[i] = entry.name == "" and "ids" or entry.name
    named[names[i]] = Input.shaped(stored[entry] or ty.zeros(0, "int8"), entry)
  end
  local ending = path:lower():gsub("%.gz$", ""):match("[^.]*$")
  if #entries == 1 and (ending == "npy" or entries[1].name == "" and ending:find("^[ct]sv$")) then
    ty.save(path, named[names[1]])
  else
    ty.save(path, named, { names = names })
  end
end

local function sorter(entry, record, take)
  local bucketize = ty.Bucketizer(ty.tensor(record.boundaries, "float64"), { side = record.side })
  local slots = #record.boundaries + 2
  local totals = ty.keep(ty.zeros(slots, "int64"))
  return {
    update = function(_, x, chunk)
      x = Input.flat(x, entry)
      local ids = ty.where(x:isnan(), NO_BUCKET, bucketize(x))
      totals:add((ids - NO_BUCKET):bincount({ minlength = slots }), { out = totals })
      if take then
        take(ids, entry, chunk.offset)
      end
    end,
    record = function()
      record.counts = totals:totable()
      record.nan = table.remove(record.counts, 1)
      return command.record(entry, record)
    end,
  }
end

local function study(input, opts)
  local entries, stored, records = input:readable(true), {}, {}
  if #entries == 0 and (opts.ids or opts.output) then
    command.fail("%s: there are no numbers to put in buckets", input.label)
  elseif opts.output and is_same_file(input.path, opts.output) then
    command.fail("%s: --output would replace the values with their ids", input.label)
  end
  local chosen = opts.quantiles and quantile_boundaries(input, entries, opts.quantiles) or {}
  local take = opts.ids and printer(input, entries)
    or opts.output and keeper(stored, opts.quantiles and opts.quantiles - 1 or #opts.boundaries)
  local found = input:scan(entries, function(entry)
    local record = chosen[entry] or { boundaries = opts.boundaries, approximate = false }
    record.side = opts.side or "right"
    return sorter(entry, record, take)
  end, function(reader)
    return reader.record()
  end)
  if opts.output then
    save(opts.output, entries, stored)
  end
  for i, entry in ipairs(entries) do
    records[i] = found[entry]
  end
  return records
end

local function rows_of(record)
  local texts, rows = spell.edges(record.boundaries), {}
  local below, above = unpack(record.side == "right" and { " ≤ ", " < " } or { " < ", " ≤ " })
  local widest = 0
  for _, text in ipairs(texts) do
    widest = math.max(widest, #text)
  end
  for i, count in ipairs(record.counts) do
    local lower = texts[i - 1] and (" "):rep(widest - #texts[i - 1]) .. texts[i - 1] .. below
    local values = (lower or (" "):rep(widest + 3)) .. "x" .. (texts[i] and above .. texts[i] or "")
    rows[i] = { id = i - 1, values = values, count = count }
  end
  if record.nan > 0 then
    table.insert(rows, { id = NO_BUCKET, values = "NaN", count = record.nan, is_aside = true })
  end
  return rows
end

local function column(key, left)
  local function cell(row)
    return tostring(row[key])
  end
  return { key, cell, left = left }
end

local function show(records, input, opts)
  local labels = { column("id"), column("values", true) }
  for _, record in ipairs(records) do
    output.heading(input:title(record.name), { spell.counted(#record.counts, "bucket") })
    local note = "The boundaries estimate the quantiles. The counts between them are exact."
    sheet.print_counts(opts, labels, rows_of(record), { record.approximate and note or nil })
  end
  output.notes(select(2, input:readable(true)))
end

command.run({
  name = "bucketize",
  usage = "--boundaries LIST | --quantiles N [OPTIONS] FILE...",
  about = [[
Puts each value in a bucket, and counts the buckets. A value's id is the number
of boundaries that are less than or equal to it. NaN gets -1.
]],
  options = {
    { "boundaries", "LIST", "such as 0,18,65", read = options.numbers() },
    { "quantiles", "N", "N buckets of about equal counts", read = options.number(2, 10000, true) },
    {
      "side",
      "right|left",
      "left puts a value on a boundary in the lower bucket",
      read = options.choice("right", "left"),
    },
    { "ids", false, "print the ids as CSV instead of their counts" },
    { "output", "FILE", "also save the ids, which are held in memory" },
  },
  examples = {
    "tycho bucketize people.csv --only age --boundaries 18,65 --ids",
    "tycho bucketize scores.npy --quantiles 10 --output deciles.npy",
  },
  main = function(opts, paths)
    if (opts.boundaries == nil) == (opts.quantiles == nil) then
      command.misuse("give either --boundaries or --quantiles")
    elseif opts.ids and (opts.json or opts.output) then
      command.misuse("--ids does not go with --json or --output")
    elseif (opts.ids or opts.output) and #paths > 1 then
      command.misuse("--ids and --output take one file")
    elseif opts.output == "-" then
      command.misuse("--output needs a file; --ids prints the ids")
    end
    opts.rereads = opts.quantiles or opts.output
    command.each_file(opts, paths, function(input)
      return study(input, opts)
    end, function(records, input)
      if opts.ids then
        command.warn(select(2, input:readable(true)))
      else
        show(records, input, opts)
      end
    end)
  end,
}, ...)
