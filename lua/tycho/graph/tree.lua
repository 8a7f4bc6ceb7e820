--- Nested tables of values, as functions take and return them. Anything but a table is a leaf.
local errors = require("tycho.errors")

local M = {}

local MAX_DEPTH = 100

local function check_depth(name, depth)
  if depth > MAX_DEPTH then
    errors.raise("%s: a table holds itself, or is nested more than %d deep", name, MAX_DEPTH)
  end
end

local function map(name, fn, state, value, depth)
  if type(value) ~= "table" then
    return (fn(state, value))
  end
  check_depth(name, depth)
  local copy = {}
  for key, part in next, value do
    copy[key] = map(name, fn, state, part, depth + 1)
  end
  return (setmetatable(copy, debug.getmetatable(value)))
end

--- The same structure, metatables included, with `fn(state, leaf)` for each leaf.
---@param name string The operation, for messages.
---@param value any
---@param fn fun(state: any, leaf: any): any
---@return any
function M.map(name, value, fn, state)
  return (map(name, fn, state, value, 1))
end

local function precedes(a, b)
  if type(a) ~= type(b) then
    return type(a) < type(b)
  end
  return (type(a) == "number" or type(a) == "string") and a < b
end

--- The keys of a table: numbers in order, then strings in order.
---@param value table
---@return any[]
function M.keys(value)
  local keys, sorted = {}, true
  for key in next, value do
    keys[#keys + 1] = key
    sorted = sorted and key == #keys
  end
  if not sorted then
    table.sort(keys, precedes)
  end
  return keys
end

---@class tycho.Place
---@field value any
---@field parent tycho.Place?
---@field key any Its key in the parent; for a root, what messages call it.
---@field count integer? For a table, how many keys it has.
---@field length integer? With `metatable`, what remains of a table whose `value` was dropped.
---@field metatable table?

local function add_places(name, places, place, depth)
  places[#places + 1] = place
  local value = place.value
  if type(value) == "table" then
    check_depth(name, depth)
    local keys = M.keys(value)
    place.count = #keys
    for _, key in ipairs(keys) do
      add_places(name, places, { value = rawget(value, key), parent = place, key = key }, depth + 1)
    end
  end
end

--- Appends to `places` every table and leaf of `value`, parents first and keys in order.
---@param name string
---@param value any
---@param root string What messages call the value.
---@param places tycho.Place[]?
---@return tycho.Place[]
function M.places(name, value, root, places)
  places = places or {}
  add_places(name, places, { value = value, key = root }, 1)
  return places
end

--- How messages spell a place, such as "argument 1.layers[2].weights".
---@param place tycho.Place
---@return string
function M.path(place)
  local key = place.key
  if not place.parent then
    return key
  end
  local is_name = type(key) == "string" and key:find("^[%a_][%w_]*$")
  return M.path(place.parent) .. (is_name and "." .. key or "[" .. errors.show(key) .. "]")
end

--- What another tree holds at a place, or nil.
---@param other any
---@param place tycho.Place
---@return any
function M.at(other, place)
  if not place.parent then
    return other
  end
  local parent = M.at(other, place.parent)
  if type(parent) == "table" then
    return rawget(parent, place.key)
  end
end

return M
