--- Reading files that need not fit in memory.
local args = require("tycho.args")
local c = require("tycho.c")
local errors = require("tycho.errors")
local ffi = require("ffi")
local options = require("tycho.files.options")
local source = require("tycho.files.source")
local ty = require("tycho")

---@class tycho
local M = {}

local DEFAULT_SIZE = 2 ^ 19

---@class tycho.Contents: tycho.Entry[]
---@field format string
---@field metadata table<string, string>

local function list(file)
  local contents = { format = options.FORMATS[file.format], metadata = source.metadata(file, {}) }
  for i = 1, tonumber(file.entry_count) do
    contents[i] = source.describe(file.entries[i - 1])
  end
  return contents
end

local CONTENTS_OPTIONS = options.allow()

--- Lists a file's tensors or columns, each with its `name`, `dtype` and `shape`, and gives its
--- `format` and `metadata`. It reads only headers, except in CSV, which has to be scanned.
---
---     ty.save("model.npz", { weights = ty.eye(3) })
---     ty.contents("model.npz")
---@param path string
---@param opts tycho.ReadOptions?
---@return tycho.Contents
function M.contents(path, opts)
  opts = args.options("contents", opts, CONTENTS_OPTIONS)
  return source.use(source.open("contents", path, opts, DEFAULT_SIZE), list)
end

---@class tycho.Chunk: tycho.Entry
---@field index integer The position of the tensor or column among those that are read.
---@field offset integer How many of its elements precede this chunk in the file.

local function next_chunk(file)
  local values, entry = source.next(file)
  if not values then
    return nil
  end
  local chunk = source.describe(entry) --[[@as tycho.Chunk]]
  chunk.index, chunk.offset = tonumber(file.entry) + 1, tonumber(file.offset) --[[@as integer]]
  return values, chunk
end

local function next_rows(file)
  local rows, order = {}, {}
  for i = 1, tonumber(file.entry_count) do
    local values, entry = source.next(file)
    if not values then
      return nil
    end
    order[i] = ffi.string(entry.name)
    rows[order[i]] = values
  end
  ty.names(rows, order)
  return #order > 0 and rows or nil, { offset = tonumber(file.offset) }
end

---@class tycho.ChunksOptions: tycho.ReadOptions
---@field size integer? The most elements in a chunk; 2^19 by default.
---@field together boolean? CSV: give all the columns of some rows at once, keyed by name.

local CHUNKS_OPTIONS = options.allow("size", "together")

--- Reads any file that `ty.load` can, a part at a time: `for values, chunk in ty.chunks(path)`.
--- `chunk` tells the `name` and whole `shape` of the tensor or column, and the `offset` within it.
--- The second result lists the file, as `ty.contents` does.
---
---     ty.save("values.npy", ty.arange(10))
---     for values in ty.chunks("values.npy") do print(values:sum()) end
---@param path string
---@param opts tycho.ChunksOptions?
---@return fun(): any, tycho.Chunk
---@return tycho.Contents
function M.chunks(path, opts)
  opts = args.options("chunks", opts, CHUNKS_OPTIONS)
  local size = args.integer("chunks", "size", opts.size, DEFAULT_SIZE, 1)
  local step = args.boolean("chunks", "together", opts.together) and next_rows or next_chunk
  local file = source.open("chunks", path, opts, size)
  if step == next_rows and file.format ~= c.enums.TY_CSV then
    source.close(file)
    errors.raise("chunks: %s: together is for CSV files", errors.printable(path))
  end
  local function iterate()
    local values, chunk
    if file then
      values, chunk = step(file)
      if not values then
        source.close(file)
        file = nil
      end
    end
    return values, chunk
  end
  return iterate, list(file)
end

return M
