--- Writing files.
local args = require("tycho.args")
local errors = require("tycho.errors")
local ffi = require("ffi")
local native = require("tycho.native")
local options = require("tycho.files.options")
local source = require("tycho.files.source")
local ty = require("tycho")

local raise, show = errors.raise, errors.show

---@class tycho
local M = {}

local in_use = {} -- holds what C is reading, which compiled code would drop early

local function is_list(value)
  for key in pairs(value) do
    if type(key) ~= "number" then
      return false
    end
  end
  return #value > 0
end

--- Adds the entries of `more` to the metadata.
local function merge(metadata, more)
  if type(more) ~= "table" then
    raise("save: metadata must be a table of strings, got %s", show(more))
  end
  for key, value in pairs(more) do
    options.text("save", "each key of metadata", key)
    metadata[key] = options.text("save", "the metadata " .. show(key), value)
  end
end

local function set_notes(settings, metadata)
  local notes = {}
  for i, key in ipairs(ty.names(metadata)) do
    notes[i] = { key, metadata[key] }
  end
  in_use.metadata, in_use.notes = metadata, ffi.new("ty_note[?]", #notes, notes)
  settings.notes, settings.note_count = in_use.notes, #notes
end

--- Names the values of a table in `settings`, and lists them as tensors.
local function list_named(settings, named, names)
  in_use.list, in_use.names = names, options.texts("save", "names", names)
  in_use.is_text = ffi.new("bool[?]", #names)
  settings.names, settings.is_text = in_use.names, in_use.is_text
  local tensors = {}
  for i, name in ipairs(names) do
    local value = named[name]
    if type(value) == "table" and type(value[1]) == "string" then
      in_use.is_text[i - 1] = true
      tensors[i] = require("tycho.files.text").pack("save", name, value)
    elseif type(value) == "table" and type(value.to_saved) == "function" then
      raise("save: %s is an accumulator, which needs a file of its own", show(name))
    else
      tensors[i] = args.concrete("save: " .. show(name), value, "saved")
    end
  end
  return tensors
end

---@class tycho.SaveOptions
---@field format "npy"|"npz"|"safetensors"|"csv"? By default, told from the name.
---@field names string[]? The keys to save, in order; by default `ty.names(value)`.
---@field metadata table<string, string>? safetensors: strings to keep beside the tensors.
---@field compress boolean? npz: deflate each tensor.
---@field separator string? CSV: a comma by default, or a tab in a .tsv file.
---@field decimal "."|","? CSV: the decimal mark.

local OPTIONS = args.allow("format", "names", "metadata", "compress", "separator", "decimal")

--- Writes a tensor as .npy or CSV, a table keyed by name as .npz, safetensors or CSV, or an
--- accumulator as safetensors. A name that ends in ".gz" is gzipped, and "-" is standard output.
--- The file replaces the old one in one step, and a failure leaves that whole.
---
---     ty.save("model.safetensors", { weights = ty.eye(3), bias = ty.zeros({ 3 }) })
---@param path string
---@param value any
---@param opts tycho.SaveOptions?
function M.save(path, value, opts)
  options.text("save", "the path", path)
  opts = args.options("save", opts, OPTIONS)
  local settings = ffi.new("ty_save_options") --[[@as any]]
  local metadata = {}
  settings.format = options.format("save", opts)
  settings.compress = args.boolean("save", "compress", opts.compress)
  settings.separator, settings.decimal = options.marks("save", opts)

  local is_table = type(value) == "table" and not ty.is_tensor(value)
  local is_object = is_table and type(value.to_saved) == "function"
  local is_named = is_object or is_table and not is_list(value)
  local lower = path:lower():gsub("%.gz$", "")
  if is_named and not is_object and (opts.format or lower:match("[^.]*$")) == "safetensors" then
    merge(metadata, ty.metadata(value))
  end
  merge(metadata, type(opts.metadata) == "nil" and {} or opts.metadata)
  if is_object then
    local kind, own
    kind, value, own = value:to_saved()
    merge(metadata, own)
    metadata[source.KIND] = kind
    if not opts.format and not lower:find("%.np[yz]$") and not lower:find("%.[ct]sv$") then
      settings.format = options.format("save", { format = "safetensors" })
    end
  end
  set_notes(settings, metadata)

  local tensors = is_named and list_named(settings, value, opts.names or ty.names(value))
    or { args.concrete("save", value, "saved") }
  if opts.names and not is_named then
    raise("save: names selects the keys of a table, but the value is a tensor")
  elseif path == "-" then
    io.stdout:flush()
  end
  native.save(path, #tensors, tensors, settings)
  in_use = {}
end

return M
