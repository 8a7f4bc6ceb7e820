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

---@param entry any A `ty_entry`.
---@return tycho.Entry
function M.describe(entry)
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

return M
