--- Lua values, tensors and accumulators in a form that can travel between ranks.
local accumulator = require("tycho.stats.accumulator")
local args = require("tycho.args")
local buffer = require("string.buffer")
local dtypes = require("tycho.dtypes")
local errors = require("tycho.errors")
local ffi = require("ffi")
local ty = require("tycho")

local M = {}

local DEEPEST = 32

--- An outline is a scalar or a string as it is, or a table with one of the keys `tensor` (a number
--- in the list of tensors), `kind` (an accumulator) and `entries` (a table's keys and values).
---@class tycho.Parcel
---@field outline any
---@field tensors tycho.Tensor[] Contiguous copies.

local function outline_of(name, value, tensors, depth)
  if ty.is_tensor(value) then
    tensors[#tensors + 1] = args.concrete(name, value, "sent"):copy()
    return { tensor = #tensors }
  elseif args.is_scalar(value) or type(value) == "string" or type(value) == "nil" then
    return value
  elseif accumulator.is_accumulator(value) then
    local kind, named, metadata = value:to_saved()
    return { kind = kind, named = outline_of(name, named, tensors, 0), metadata = metadata }
  elseif type(value) ~= "table" or getmetatable(value) then
    errors.raise(
      "%s: cannot send %s",
      name,
      type(value) == "table" and "an object" or errors.show(value)
    )
  elseif depth == DEEPEST then
    errors.raise("%s: tables are nested more than %d deep, or hold themselves", name, DEEPEST)
  end
  local entries = {}
  for key, entry in pairs(value) do
    if type(key) ~= "string" and type(key) ~= "number" then
      errors.raise("%s: keys must be strings or numbers, got %s", name, errors.show(key))
    end
    entries[key] = outline_of(name, entry, tensors, depth + 1)
  end
  return { entries = entries }
end

---@param name string
---@param value any
---@return tycho.Parcel
function M.pack(name, value)
  local tensors = {}
  return { outline = outline_of(name, value, tensors, 0), tensors = tensors }
end

local function value_of(name, outline, tensors)
  if type(outline) ~= "table" then
    return outline
  elseif outline.tensor then
    return tensors[outline.tensor]:copy() -- memory whose address was given out is slower to use
  elseif outline.kind then
    return ty[outline.kind].from_saved(
      value_of(name, outline.named, tensors),
      outline.metadata,
      name
    )
  end
  local value = {}
  for key, entry in pairs(outline.entries) do
    value[key] = value_of(name, entry, tensors)
  end
  return value
end

---@param name string
---@param parcel tycho.Parcel
---@return any
function M.unpack(name, parcel)
  return value_of(name, parcel.outline, parcel.tensors)
end

local function move_tensors(link, tensors)
  for _, x in ipairs(tensors) do
    if x.size > 0 then
      link(x:pointer(), x.size * dtypes.bytes[x.dtype])
    end
  end
end

---@param link tycho.Link
---@param parcel tycho.Parcel
function M.send(link, parcel)
  local layouts = {}
  for i, x in ipairs(parcel.tensors) do
    layouts[i] = { x.shape, x.dtype }
  end
  local header = buffer.encode({ outline = parcel.outline, layouts = layouts })
  link(ffi.new("double[1]", #header), 8)
  link(header, #header)
  move_tensors(link, parcel.tensors)
end

---@param link tycho.Link
---@return tycho.Parcel
function M.receive(link)
  local length = ffi.new("double[1]") ---@type any
  link(length, 8)
  local bytes = ffi.new("char[?]", length[0])
  link(bytes, length[0])
  local header, tensors = buffer.decode(ffi.string(bytes, length[0])), {} ---@type any, any
  for i, layout in ipairs(header.layouts) do
    tensors[i] = ty.zeros(layout[1], layout[2])
  end
  move_tensors(link, tensors)
  return { outline = header.outline, tensors = tensors }
end

return M
