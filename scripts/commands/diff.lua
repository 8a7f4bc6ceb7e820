--- tycho diff: how far the tensors or columns of two files are apart, value by value where their
--- shapes agree, and as distributions in any case.
local Categories = require("tycho.command.categories")
local Distribution = require("tycho.command.distribution")
local Extent = require("tycho.command.extent")
local Input = require("tycho.command.input")
local Selection = require("tycho.command.selection")
local command = require("tycho.command")
local lockstep = require("tycho.command.lockstep")
local options = require("tycho.command.options")
local output = require("tycho.command.output")
local sheet = require("tycho.command.sheet")
local spell = require("tycho.command.spell")
local ty = require("tycho")

local ALIKE, DIFFERENT, TROUBLE = 0, 1, 2

--- |a - b| in float64. Integers of 64 bits are subtracted first, since float64 would round them.
local function distance(a, b)
  if a.dtype == b.dtype and a.dtype:find("int64") then
    return (ty.maximum(a, b) - ty.minimum(a, b)):astype("uint64"):astype("float64")
  end
  return (a:astype("float64") - b:astype("float64")):abs()
end

--- Where values are unequal. The second test sees what the first rounds away.
local function are_unequal(a, b)
  local integers = a.dtype:find("int64") and a or b.dtype:find("int64") and b
  if integers and a.dtype ~= b.dtype then
    return a:ne(b):logical_or(a:astype(integers.dtype):ne(b:astype(integers.dtype)))
  end
  return a:ne(b)
end

local Numbers = {}
Numbers.__index = Numbers

function Numbers.new(record, side_by_side, opts)
  local self = { record = record, opts = opts, errors = ty.Moments(), unequal = 0 }
  self.a = Distribution.new(side_by_side, record.size)
  self.b = Distribution.new(side_by_side, record.size)
  return setmetatable(self, Numbers)
end

function Numbers:update(a, b)
  for side, x in pairs({ a = a, b = b }) do
    self[side]:update(x)
  end
  if not (a and b) then
    return
  end
  self.errors:update(distance(a, b))
  local unequal, close = are_unequal(a, b):sum():item(), 0
  if unequal > 0 then
    unequal = unequal - a:isnan():logical_and(b:isnan()):sum():item()
  end
  local atol, rtol = self.opts.atol or 0, self.opts.rtol or 0
  if unequal > 0 and atol + rtol > 0 then
    local is_close = distance(a, b):le(atol + rtol * a:astype("float64"):abs())
    close = is_close:logical_and(are_unequal(a, b)):logical_and(a:isfinite()):sum():item()
  end
  self.unequal, self.record.differing =
    self.unequal + unequal, self.record.differing + unequal - close
end

--- Bins hide differences, so of the equal and the logarithmic ones, those that show more count.
local function drift(a, b)
  local best
  for i, counter in ipairs(a:counted()) do
    local found = ty.histogram_distances(counter, b:counted()[i])
    best = best and found.ks <= best.ks and best or found
  end
  return best
end

function Numbers:finish()
  local record = self.record
  for _, side in ipairs({ "a", "b" }) do
    local moments = self[side].moments
    local outside = moments:outside()
    record[side].mean, record[side].std = moments:mean(), moments:std()
    record[side].nan, record[side].infinite = outside.nan, outside.under + outside.over
  end
  if record.differing then
    record.status = record.differing > 0 and "differs" or self.unequal > 0 and "close" or "same"
    record.max_error, record.rmse = self.errors:max(), Extent.rms(self.errors)
    record.relative_error = record.rmse == 0 and 0 or record.rmse / Extent.rms(self.a.moments)
  end
  record.drift = record.status == "same" and { ks = 0, psi = 0, kl = 0, wasserstein = 0 }
    or drift(self.a, self.b)
  self.a:free()
  self.b:free()
end

local Texts = {}
Texts.__index = Texts

function Texts.new(record, side_by_side)
  local a, b = Categories.new(side_by_side), Categories.new(side_by_side)
  return setmetatable({ record = record, a = a, b = b }, Texts)
end

function Texts:update(a, b)
  for side, cells in pairs({ a = a, b = b }) do
    self[side]:update(cells)
  end
  for i = 1, a and b and #a or 0 do
    self.record.differing = self.record.differing + (a[i] == b[i] and 0 or 1)
  end
end

function Texts:finish()
  local record, a, b = self.record, self.a, self.b
  record.status = record.differing and (record.differing > 0 and "differs" or "same")
    or record.status
  if not (a.approximate or b.approximate) then
    local texts, ours, theirs = ty.names(a.counts), { a.empty }, { b.empty }
    for _, text in ipairs(ty.names(b.counts)) do
      texts[#texts + 1] = not a.counts[text] and text or nil
    end
    for i, text in ipairs(texts) do
      ours[i + 1], theirs[i + 1] = a.counts[text] or 0, b.counts[text] or 0
    end
    local edges = ty.arange(#ours + 1)
    local found = ty.histogram_distances({ ours, edges }, { theirs, edges })
    record.drift = { psi = found.psi, kl = found.kl } -- texts have no order for the other measures
  end
end

local function side_of(entry)
  return entry and { dtype = entry.dtype or entry.stored_type, shape = entry.shape }
end

--- A record for each name in either file, and the pairs of entries that have to be read.
local function match(a, b)
  local unmatched, records, matches = {}, {}, {}
  for _, entry in ipairs(b.entries) do
    unmatched[entry.name] = entry
  end
  local is_unnamed = #a.entries == 1
    and #b.entries == 1
    and (a.format == "npy" or b.format == "npy")
  for i, ours in ipairs(a.entries) do
    local theirs = is_unnamed and b.entries[1] or unmatched[ours.name]
    local name = ours.name == "" and theirs and theirs.name or ours.name
    local record = { name = name, a = side_of(ours), b = side_of(theirs), status = "only_a" }
    records[i] = record
    if theirs then
      unmatched[theirs.name] = nil
      if not (ours.dtype and theirs.dtype) then
        record.status = "unreadable"
      elseif (ours.dtype == "text") ~= (theirs.dtype == "text") then
        record.status = "types_differ"
      else
        local aligned = spell.shape(ours.shape) == spell.shape(theirs.shape)
        record.status, record.differing =
          aligned and "same" or "shapes_differ", aligned and 0 or nil
        record.size = aligned and ours.size or nil
        table.insert(matches, { a = ours, b = theirs, aligned = aligned, record = record })
      end
    end
  end
  for _, entry in ipairs(b.entries) do
    records[#records + 1] = unmatched[entry.name]
      and { name = entry.name, b = side_of(entry), status = "only_b" }
  end
  return records, matches
end

local function figure(title, spare, find)
  local function cell(record)
    local value = record.status ~= "same" and find(record)
    return value and spell.number(value, 3) or nil
  end
  return { title, cell, spare = spare }
end

local function estimate(title, spare, key)
  local function cell(record)
    local value = record.status ~= "same" and record.drift and record.drift[key]
    return value and value == value and ("~%.3f"):format(value) or nil
  end
  return { title, cell, spare = spare }
end

local function changed(record, key, spell_value)
  local before, after = spell_value(record.a[key]), spell_value(record.b[key])
  return before ~= after and before .. " → " .. after or nil
end

local WORDS = { only_a = "only in A", only_b = "only in B", unreadable = "cannot be read" }

local function status(record)
  local word = WORDS[record.status]
    or record.status == "types_differ" and changed(record, "dtype", spell.text)
    or record.status == "shapes_differ" and changed(record, "shape", spell.shape)
    or record.status
  return word, record.status ~= "same" and record.status ~= "close" and "notable" or nil
end

local function change_of(title, key, spell_value, spare)
  local function cell(record)
    local is_known = record.a and record.b and record.a[key] and record.b[key]
    return is_known and record.status ~= "types_differ" and changed(record, key, spell_value) or nil
  end
  return { title, cell, spare = spare, left = true }
end

local function differing(record)
  return (record.differing or 0) > 0 and spell.count(record.differing) or nil
end

local function share(record)
  return differing(record) and spell.share(record.differing, record.size)
end

-- stylua: ignore
local COLUMNS = {
  sheet.NAME,
  { "result", status, left = true },
  { "values", differing, spare = 2 },
  { "share", share },
  figure("max error", nil, function(record) return record.max_error end),
  figure("RMS error", 5, function(record) return record.rmse end),
  figure("relative", nil, function(record) return record.relative_error end),
  figure("mean shift", 4, function(record) return record.a and record.a.mean and record.b.mean - record.a.mean end),
  estimate("KS", 1, "ks"),
  estimate("PSI", 3, "psi"),
  change_of("NaN", "nan", spell.count),
  change_of("inf", "infinite", spell.count),
  change_of("dtype", "dtype", spell.text, 6),
}

local function show(records, a, b, tallies, opts)
  local shown, facts = {}, {}
  for _, record in ipairs(records) do
    if opts.all or record.status ~= "same" or record.a.dtype ~= record.b.dtype then
      table.insert(shown, record)
    end
  end
  for _, kind in ipairs({ "different", "close", "same", "unreadable" }) do
    facts[#facts + 1] = tallies[kind] and spell.count(tallies[kind]) .. " " .. kind
  end
  output.heading(
    ("%s (A) and %s (B)"):format(a.label, b.label),
    #facts > 0 and facts or { "nothing to compare" }
  )
  sheet.print(opts, COLUMNS, shown)
end

local function main(opts, paths)
  if #paths ~= 2 or paths[1] == "-" and paths[2] == "-" then
    command.misuse("give two files, of which one may be -")
  end
  opts.rereads = true
  local selection = Selection.new(opts)
  local a, b = Input.open(paths[1], opts, selection), Input.open(paths[2], opts, selection)
  selection:check()
  local records, matches = match(a, b)
  lockstep.read(a, b, matches, function(pair)
    local class = pair.a.dtype == "text" and Texts or Numbers
    return class.new(pair --[[@as any]].record, a.side_by_side + b.side_by_side, opts)
  end)

  command.sort(records, a)
  local tallies = {}
  for _, record in ipairs(records) do
    local kind = ({ same = "same", close = "close", unreadable = "unreadable" })[record.status]
      or "different"
    tallies[kind] = (tallies[kind] or 0) + 1
  end
  if opts.json then
    output.json(records)
  else
    show(records, a, b, tallies, opts)
  end
  return tallies.unreadable and TROUBLE or tallies.different and DIFFERENT or ALIKE
end

command.run({
  name = "diff",
  usage = "[OPTIONS] A B",
  about = [[
Compares the tensors or columns of two files by name. Where the shapes agree, it
gives the errors of B against A, and NaN equals NaN. In any case it gives the
drift between the distributions: the Kolmogorov-Smirnov statistic (KS) and the
population stability index (PSI).

The exit code is 0 if all is the same or close, 1 if not, and 2 for trouble.
]],
  options = {
    { "atol", "X", "values are close if |a - b| <= atol + rtol * |a|", read = options.number(0) },
    { "rtol", "X", "both are 0 by default", read = options.number(0) },
    { "all", false, "list what is the same too" },
  },
  examples = {
    "tycho diff reference.npy result.npy --rtol 1e-5",
    "tycho diff january.csv february.csv --only price,region",
  },
  failure = TROUBLE,
  main = main,
}, ...)
