--- Reading whole files.
local args = require("tycho.args")
local c = require("tycho.c")
local errors = require("tycho.errors")
local ffi = require("ffi")
local options = require("tycho.files.options")
local source = require("tycho.files.source")
local ty = require("tycho")

---@class tycho
local M = {}

local function read_all(file)
  if file.format == c.enums.TY_NPY then
    local x = source.next(file)
    source.next(file) -- checks how the file ends
    return x
  end
  local named, order = {}, {}
  for values, entry in source.next, file do
    order[#order + 1] = ffi.string(entry.name)
    named[order[#order]] = values
  end
  ty.names(named, order)
  source.metadata(file, ty.metadata(named))
  return named
end

local function restore(path, named)
  local metadata = ty.metadata(named)
  local kind = metadata[source.KIND]
  if not kind then
    return named
  end
  local class, where = ty[kind], "load: " .. errors.printable(path)
  if type(class) ~= "table" or type(class.from_saved) ~= "function" then
    local problem = "which this version does not know; the option raw gives its tensors"
    errors.raise("%s: it holds a %s, %s", where, errors.show(kind), problem)
  end
  return class.from_saved(named, metadata, where)
end

---@class tycho.LoadOptions: tycho.ReadOptions
---@field map boolean? Map the file, where its bytes can be used as they lie, instead of reading it.
---@field raw boolean? Give a saved accumulator's tensors instead of the accumulator.

local OPTIONS = options.allow("map", "raw")

--- Reads a .npy file as a tensor, and a .npz, safetensors or CSV file as a table keyed by name,
--- whose order `ty.names` gives. The file may be gzipped, and "-" is standard input.
---
---     ty.save("table.csv", { height = { 1.8, 1.6 }, name = { "a", "b" } })
---     ty.load("table.csv").height:mean()
---@param path string
---@param opts tycho.LoadOptions?
---@return any
function M.load(path, opts)
  opts = args.options("load", opts, OPTIONS)
  local raw = args.boolean("load", "raw", opts.raw) or opts.names
  local loaded = source.use(source.open("load", path, opts, 0), read_all)
  if raw or type(loaded) ~= "table" then
    return loaded
  end
  return restore(path, loaded)
end

return M
