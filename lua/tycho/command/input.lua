--- A file that a command reads: its chosen tensors or columns, a chunk at a time.
local Queue = require("tycho.command.queue")
local handles = require("tycho.handles")
local options = require("tycho.command.options")
local paths = require("tycho.command.paths")
local progress = require("tycho.command.progress")
local source = require("tycho.files.source")
local spell = require("tycho.command.spell")
local ty = require("tycho")

---@class tycho.Input
---@field path string As the user gave it.
---@field label string For headings and messages.
---@field format string
---@field entries tycho.Entry[] The chosen ones. `scan` completes those of a piped CSV file.
---@field listed integer How many there are to choose from.
---@field side_by_side integer How many entries are being read at any one time.
---@field package source string Where the bytes are.
---@field package reading table
---@field package close_copy function?
---@field package opened function? A stream that nothing has been taken from yet.
---@field package opened_count integer How many entries that has.
local Input = {}
Input.__index = Input

--- Spent accumulators would otherwise pile up in proportion to the results so far. Each collection
--- walks those results, so there are only so many.
local ENTRIES_PER_COLLECTION, MOST_COLLECTIONS = 250, 40

--- From this many columns on, chunks are joined until all of them hold this many cells.
local MANY_COLUMNS, JOINED_CELLS = 128, 2 ^ 20

--- Advice on options, such as `decimal = ","`, as the command line spells them.
local function as_flags(advice)
  for _, option in ipairs(options.READING) do
    advice = advice:gsub('%f[%w"]' .. option[1] .. "%f[%W]", "--%0")
  end
  return (advice:gsub("^names", "--exclude"):gsub(" = ", " "))
end

--- The library's message, with the file and the options as the command line has them.
local function reworded(self, problem)
  local _, stop = problem:find("chunks: " .. self.source .. ": ", 1, true)
  problem = stop and problem:sub(stop + 1) or problem:gsub("^.-chunks: ", "")
  local start, advice = problem:match("^(.*the options? )(.*)$")
  if advice == "names" and self.source == "-" then
    problem = start .. "--exclude, and name the file instead of piping it"
  elseif advice then
    problem = start .. as_flags(advice)
  end
  local prefix = self.label .. ": "
  return problem:sub(1, #prefix) == prefix and problem or prefix .. problem
end

local function checked(self, succeeded, first, second)
  if not succeeded then
    error(type(first) == "string" and reworded(self, first) or first, 0)
  end
  return first, second
end

--- Gives an iterator as `ty.chunks` does, and the file that it reads.
local function start_reading(self, more)
  for name, value in pairs(self.reading) do
    more[name] = more[name] or value
  end
  local file = checked(self, pcall(source.open, "chunks", self.source, more, source.CHUNK_SIZE))
  return source.iterator(file, source.next_chunk), file
end

--- Opens a file and lists it. With `opts.rereads`, standard input too can be read more than once.
---@param path string
---@param opts table
---@param selection tycho.Selection
---@return tycho.Input
function Input.open(path, opts, selection)
  local self = setmetatable({ path = path, source = path, reading = {} }, Input)
  self.label = path == "-" and "standard input" or spell.text(path)
  for _, option in ipairs(options.READING) do
    self.reading[option[1]] = opts[option[1]]
  end
  local file = path ~= "-" and io.open(path, "rb")
  if file and not file:seek("cur") or path == "-" and opts.rereads then
    self.source, self.close_copy = paths.copy_of_pipe(file or io.stdin, self.label)
  end
  if file then
    file:close()
  end

  -- Listing CSV columns as text keeps one that is not chosen from raising a doubt.
  local chooses = self.source ~= "-" and (opts.only or opts.exclude)
  local stream, opened = start_reading(self, { dtypes = chooses and "text" or nil })
  local contents = source.list(opened)
  self.format, self.listed, self.entries = contents.format, #contents, selection:filter(contents)
  if chooses and self.format == "csv" and #self.entries > 0 then
    local names = {}
    for i, entry in ipairs(self.entries) do
      names[i] = entry.name
    end
    stream, opened = start_reading(self, { names = names })
    contents = source.list(opened)
    self.entries = contents
  end
  self.opened, self.opened_count = stream, #contents
  self.side_by_side = self.format == "csv" and #self.entries or 1
  return self
end

function Input:close()
  if self.close_copy then
    self.close_copy()
  end
end

--- Joins the chunks of a wide table, which come with too few rows to be worth a kernel's call.
local function joined(stream, entries)
  local queues, firsts, flushed = {}, {}, 0
  local function take(entry)
    local values, chunk = queues[entry]:take_all(), firsts[entry]
    chunk.dtype, queues[entry], firsts[entry] = values.dtype or "text", nil, nil
    return values, entry, chunk
  end
  return function()
    for values, entry, chunk in stream do
      queues[entry], firsts[entry] = queues[entry] or Queue.new(chunk), firsts[entry] or chunk
      queues[entry]:push(values)
      if queues[entry].size * #entries >= JOINED_CELLS then
        return take(entry)
      end
    end
    while flushed < #entries do
      flushed = flushed + 1
      if queues[entries[flushed]] then
        return take(entries[flushed])
      end
    end
    return nil
  end
end

--- An iterator over the chunks of some entries, in the file's order: values, entry and chunk.
---@param entries tycho.Entry[]
---@return fun(): any, any, any
function Input:stream(entries)
  local by_name, names, total, done, begun = {}, {}, 0, 0, 0
  for i, entry in ipairs(entries) do
    by_name[entry.name], names[i], total = entry, entry.name, total + (entry.size or 0)
  end
  local stream = (#entries == self.opened_count or self.source == "-") and self.opened
    or #entries > 0 and start_reading(self, { names = self.format ~= "npy" and names or nil })
  self.opened = stream ~= self.opened and self.opened or nil
  local function next_chunk()
    while stream do
      local values, chunk = checked(self, pcall(stream))
      if not values then
        break
      elseif by_name[chunk.name] then
        done = done + (chunk.dtype == "text" and #values or values.size)
        begun = begun + (chunk.offset == 0 and 1 or 0)
        if begun >= math.max(ENTRIES_PER_COLLECTION, #entries / MOST_COLLECTIONS) then
          begun = 0
          handles.collect()
        end
        progress.show(self.label, done, total)
        return values, by_name[chunk.name], chunk
      elseif chunk.dtype ~= "text" then
        values:free()
      end
    end
    return nil
  end
  return self.format == "csv" and #entries >= MANY_COLUMNS and joined(next_chunk, entries)
    or next_chunk
end

--- The entries that can be read, and with `numbers` only those that are not text.
---@param numbers boolean?
---@return tycho.Entry[]
---@return string[] notes On the others, if there are any.
function Input:readable(numbers)
  local entries, others = {}, {}
  for _, entry in ipairs(self.entries) do
    if entry.dtype and not (numbers and entry.dtype == "text") then
      table.insert(entries, entry)
    else
      table.insert(
        others,
        ("%s (%s)"):format(spell.text(entry.name, 40), spell.text(entry.stored_type or "text"))
      )
    end
  end
  local more = #others > 5 and (" and %d more"):format(#others - 5) or ""
  local list = table.concat(others, ", ", 1, math.min(#others, 5))
  return entries, { #others > 0 and "Left out: " .. list .. more .. "." or nil }
end

--- Reads entries once. `start(entry)` gives something whose method `update` takes each chunk, and
--- `finish(that, entry)` the result. Tensors made meanwhile are freed, unless given to `ty.keep`.
---@param entries tycho.Entry[]
---@param start fun(entry: tycho.Entry): any
---@param finish (fun(reader: any, entry: tycho.Entry): any)? By default, the result is the reader.
---@return table<tycho.Entry, any> results
function Input:scan(entries, start, finish)
  local next_chunk, readers, results = self:stream(entries), {}, {}
  local function conclude(entry)
    local reader = readers[entry] or start(entry)
    results[entry], readers[entry] = finish and finish(reader, entry) or reader, nil
  end
  local function step()
    local values, entry, chunk = next_chunk()
    if not values then
      return false
    end
    local size = chunk.offset + (chunk.dtype == "text" and #values or values.size)
    if not chunk.shape then -- a piped column shows its length and its type only as it comes
      local has_changed = chunk.offset > 0 and chunk.dtype ~= entry.dtype
      entry.dtype = has_changed and "float64" or chunk.dtype
      entry.shape, entry.size = { size }, size
    end
    readers[entry] = readers[entry] or start(entry)
    readers[entry]:update(values, chunk)
    if size == chunk.size then
      conclude(entry)
    end
    return true
  end
  repeat
  until not ty.scope(step)
  for _, entry in ipairs(entries) do
    if not results[entry] then
      entry.shape, entry.size = entry.shape or { 0 }, entry.size or 0
      ty.scope(conclude, entry)
    end
  end
  return results
end

--- What a heading says of the file: "3 columns" and "20 rows", or tensors and values.
---@return string[]
function Input:facts()
  local is_table, values = self.format == "csv", 0
  for _, entry in ipairs(self.entries) do
    values = is_table and entry.size or values + (entry.size or 0)
  end
  local chosen = #self.entries < self.listed and spell.count(#self.entries) .. " of " or ""
  return {
    chosen .. spell.counted(self.listed, is_table and "column" or "tensor"),
    spell.counted(values, is_table and "row" or "value"),
  }
end

--- What a heading calls an entry.
---@param name string
---@return string
function Input:title(name)
  return name == "" and self.label or spell.text(name) .. " in " .. self.label
end

--- A chunk's values in one axis, in the file's order.
---@param values tycho.Tensor
---@param entry tycho.Entry
---@return tycho.Tensor
function Input.flat(values, entry)
  return (entry.order == "F" and values:transpose() or values):reshape({ -1 })
end

--- The inverse, for all of an entry's values.
---@param flat tycho.Tensor
---@param entry tycho.Entry
---@return tycho.Tensor
function Input.shaped(flat, entry)
  local shape = {}
  for axis, size in ipairs(entry.shape) do
    shape[entry.order == "F" and #entry.shape + 1 - axis or axis] = size
  end
  return entry.order == "F" and flat:reshape(shape):transpose() or flat:reshape(shape)
end

return Input
