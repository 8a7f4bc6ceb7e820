--- Named values, and the taps that watch them.
local errors = require("tycho.errors")
local levels = require("tycho.graph.levels")

--- A graph's listeners: lists of functions by name.
---@alias tycho.Taps { value: table<string, function[]>, gradient: table<string, function[]> }

local M = {}

--- The taps of the graph whose function is running.
---@type tycho.Taps|false
local current = false

local function notify(x, name, kind, taps)
  for _, listener in ipairs(taps[kind][name] or {}) do
    -- A copy, so that no listener can change what the graph computes.
    levels.within(false, function()
      listener(x:astype(x.dtype), name)
    end)
  end
  return x
end

--- A call is a tensor, its name, "value" or "gradient", and the taps.
local TAG = { name = "tag", effect = "pure", run = notify, operands = { 1 } }

TAG.rule = {
  reads = {},
  function(grad, _, _, name, kind, taps)
    return kind == "value" and levels.apply(TAG, { grad, name, "gradient", taps }) or grad
  end,
}

---@param x tycho.Tensor
---@param name any
---@return tycho.Tensor
function M.tag(x, name)
  if type(name) ~= "string" then
    errors.raise("tag: the name must be a string, got %s", errors.show(name))
  end
  return current and levels.apply(TAG, { x, name, "value", current }) or x
end

--- Whether compiled code must keep a tag. Another graph's taps can be added to at any time.
---@param node tycho.GraphNode
---@param own tycho.Taps|false
---@return boolean
function M.is_watched(node, own)
  local name, kind, taps = unpack(node.call, 2, 4)
  return taps ~= own or taps[kind][name] ~= nil
end

--- Whether a graph's function is running, so that even compiled functions must report their tags.
---@return boolean
function M.are_live()
  return current ~= false
end

local function restore(outer, succeeded, ...)
  current = outer
  if not succeeded then
    error((...), 0)
  end
  return ...
end

--- `f`, with its tags reporting to `taps`.
---@param f function
---@param taps tycho.Taps
---@return function
function M.reporting(f, taps)
  return function(...)
    local outer = current
    current = taps
    return restore(outer, pcall(f, ...))
  end
end

return M
