--- An open file, as `load`, `chunks` and `contents` read it.
local c = require("tycho.c")
local dtypes = require("tycho.dtypes")
local ffi = require("ffi")
local native = require("tycho.native")
local options = require("tycho.files.options")

local C = c.enums

local M = {}

--- The metadata key whose value names the class that a saved object belongs to.
M.KIND = "tycho.kind"

--- The most elements in a chunk, by default.
M.CHUNK_SIZE = 2 ^ 19

local opened = ffi.new("ty_file *[1]")

--- A `ty_file *`. Give it to `close`, or leave it to the collector.
---@param name string
---@param path any
---@param opts table
---@param chunk integer
---@return any
function M.open(name, path, opts, chunk)
  local settings, kept = options.for_open(name, opts)
  M.in_use = kept -- compiled code would drop a local while C reads it
  settings.chunk, settings.survey = chunk, name == "contents"
  native.open(opened, options.text(name, "the path", path), settings)
  M.in_use = nil
  return ffi.gc(opened[0], c.functions.close)
end

---@param file any
function M.close(file)
  c.functions.close(ffi.gc(file, nil))
end

local function close_after(file, succeeded, result)
  M.close(file)
  if not succeeded then
    error(result, 0)
  end
  return result
end

--- Gives `fn(file)`, and closes the file whatever happens.
---@param file any
---@param fn fun(file: any): any
---@return any
function M.use(file, fn)
  return close_after(file, pcall(fn, file))
end

--- The next tensor or list of strings, and its `ty_entry`; nothing after the last.
---@param file any
---@return any
---@return any
function M.next(file)
  local values = native.next(file)
  if file.entry < 0 then
    return nil, nil
  end
  local entry = file.entries[file.entry]
  if entry.dtype == C.TY_TEXT then
    return require("tycho.files.text").unpack(values, tonumber(file.count) --[[@as integer]]), entry
  end
  return values, entry
end

---@class tycho.Entry
---@field name string Empty in a .npy file.
---@field dtype tycho.Dtype|"text"|nil Nil if no tensor can hold it.
---@field stored_type string? What it holds instead.
---@field shape integer[]? Of the whole; nil for a CSV column that comes through a pipe.
---@field size integer? Of the whole.
---@field order "C"|"F" "F" if the first axis is the fastest in the file.

--- `entry` is a `ty_entry`.
local function describe(entry, index, offset)
  local shape, size = {}, 1
  for axis = 1, entry.ndim do
    shape[axis] = tonumber(entry.shape[axis - 1])
    size = size * shape[axis]
  end
  return {
    name = ffi.string(entry.name),
    dtype = entry.dtype == C.TY_TEXT and "text" or dtypes.name[entry.dtype],
    stored_type = entry.stored_type ~= nil and ffi.string(entry.stored_type) or nil,
    shape = size >= 0 and shape or nil,
    size = size >= 0 and size or nil,
    order = entry.column_major and "F" or "C",
    index = index,
    offset = offset,
  }
end

--- Copies a file's metadata into a table, and returns that.
---@param file any
---@param metadata table<string, string>
---@return table<string, string>
function M.metadata(file, metadata)
  for i = 0, tonumber(file.note_count) - 1 do
    metadata[ffi.string(file.notes[i].key)] = ffi.string(file.notes[i].value)
  end
  return metadata
end

---@class tycho.Contents: tycho.Entry[]
---@field format string
---@field metadata table<string, string>

---@param file any
---@return tycho.Contents
function M.list(file)
  local contents = { format = options.FORMATS[file.format], metadata = M.metadata(file, {}) }
  for i = 1, tonumber(file.entry_count) do
    contents[i] = describe(file.entries[i - 1])
  end
  return contents
end

---@class tycho.Chunk: tycho.Entry
---@field index integer The position of the tensor or column among those that are read.
---@field offset integer How many of its elements precede this chunk in the file.

--- As `next`, with a description in place of the entry.
---@param file any
---@return any
---@return tycho.Chunk?
function M.next_chunk(file)
  local values, entry = M.next(file)
  return values, values and describe(entry, tonumber(file.entry) + 1, tonumber(file.offset))
end

--- An iterator that gives `step(file)`, and closes the file after the last values.
---@param file any
---@param step fun(file: any): any, any
---@return fun(): any, any
function M.iterator(file, step)
  return function()
    local values, chunk
    if file then
      values, chunk = step(file)
      if not values then
        M.close(file)
        file = nil
      end
    end
    return values, chunk
  end
end

return M
