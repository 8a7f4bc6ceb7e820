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
  return source.use(source.open("contents", path, opts, source.CHUNK_SIZE), source.list)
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
---
---     ty.save("values.npy", ty.arange(10))
---     for values in ty.chunks("values.npy") do print(values:sum()) end
---@param path string
---@param opts tycho.ChunksOptions?
---@return fun(): any, tycho.Chunk
function M.chunks(path, opts)
  opts = args.options("chunks", opts, CHUNKS_OPTIONS)
  local size = args.integer("chunks", "size", opts.size, source.CHUNK_SIZE, 1)
  local together = args.boolean("chunks", "together", opts.together)
  local file = source.open("chunks", path, opts, size)
  if together and file.format ~= c.enums.TY_CSV then
    source.close(file)
    errors.raise("chunks: %s: together is for CSV files", errors.printable(path))
  end
  return source.iterator(file, together and next_rows or source.next_chunk)
end

return M
