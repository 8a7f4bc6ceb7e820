--- Tables keyed by name. Their order and metadata are kept aside, so that they stay plain tables.
local errors = require("tycho.errors")
local handles = require("tycho.handles")

---@class tycho
local M = {}

local origins = setmetatable({}, { __mode = "k" })

local function origin(name, named)
  if type(named) ~= "table" or handles.is_tensor(named) then
    errors.raise("%s: expected a table, got %s", name, errors.show(named))
  end
  origins[named] = origins[named] or { names = {}, metadata = {} }
  return origins[named]
end

--- The keys of a table in the order of the file that it was loaded from, then any others sorted.
--- `ty.save` writes them in this order. Given `order`, the table keeps that from now on.
---
---     ty.names({ b = ty.zeros(2), a = ty.ones(2) })
---@param named table<string, any>
---@param order string[]?
---@return string[]
function M.names(named, order)
  local known, names, others, seen = origin("names", named), {}, {}, {}
  if type(order) == "table" then
    known.names = table.move(order, 1, #order, 1, {})
  elseif type(order) ~= "nil" then
    errors.raise("names: the order must be a list of names, got %s", errors.show(order))
  end
  for _, key in ipairs(known.names) do
    if type(named[key]) ~= "nil" and not seen[key] then
      names[#names + 1], seen[key] = key, true
    end
  end
  for key in pairs(named) do
    if type(key) ~= "string" then
      errors.raise("names: each key must be a string, got %s", errors.show(key))
    end
    others[#others + 1] = not seen[key] and key or nil
  end
  table.sort(others)
  return table.move(others, 1, #others, #names + 1, names)
end

--- The metadata of the safetensors file that a table was loaded from: strings by key, possibly
--- none. Saving the table as safetensors writes it again, with any changes.
---
---     ty.save("model.safetensors", { w = ty.eye(2) }, { metadata = { step = "100" } })
---     ty.metadata(ty.load("model.safetensors")).step
---@param named table<string, any>
---@return table<string, string>
function M.metadata(named)
  return origin("metadata", named).metadata
end

return M
