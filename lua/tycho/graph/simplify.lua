--- Removes repeated, idle and dead nodes from a recording. Results keep their bits.
local Recorder = require("tycho.graph.recorder")
local c = require("tycho.c")
local views = require("tycho.views")

local C, is_value = c.enums, Recorder.is_value

local M = {}

--- Calls `fn(state, value)` for each value among a node's operands, and replaces it by any result.
---@param node tycho.GraphNode
---@param fn fun(state: any, value: tycho.GraphValue): tycho.GraphValue?
function M.each_operand(node, fn, state)
  local call = node.call
  for _, position in ipairs(node.primitive.operands) do
    if is_value(call[position]) then
      call[position] = fn(state, call[position]) or call[position]
    end
  end
  local list = call[node.primitive.list]
  for i = 1, list and (list.n or #list) or 0 do
    if is_value(list[i]) then
      list[i] = fn(state, list[i]) or list[i]
    end
  end
end

--- A node whose operands can be replaced without changing the original's.
---@param original tycho.GraphNode
---@return tycho.GraphNode
function M.copy(original)
  local primitive, call = original.primitive, { unpack(original.call, 1, 7) }
  local list = call[primitive.list]
  if list then
    call[primitive.list] = table.move(list, 1, list.n or #list, 1, { n = list.n })
  end
  return { primitive = primitive, call = call, results = original.results }
end

local function spell(argument)
  if is_value(argument) then
    return "#" .. argument.id
  elseif type(argument) == "table" then
    local parts = {}
    for i, part in ipairs(argument) do
      parts[i] = spell(part)
    end
    return "{" .. table.concat(parts, " ") .. "}"
  end
  return type(argument) == "number" and ("%a"):format(argument) or tostring(argument)
end

--- Equal for nodes that give equal results.
local function key_of(node)
  local parts = { node.primitive.name }
  for position = 1, 7 do
    parts[position + 1] = spell(node.call[position])
  end
  return table.concat(parts, " ")
end

local function is_identity_view(call)
  local same = true
  for k, size in ipairs(call[3]) do
    same = same and (size == 1 or call[4][k] == k - 1 and (not call[5] or call[5][k] == 1))
  end
  return same
end

--- The operand that a node's result merely repeats, if there is one.
local function repeated_operand(node)
  local name, call, result = node.primitive.name, node.call, node.results[1]
  ---@type any
  local x = (name == "cast" or name == "reshape" or name == "view" and is_identity_view(call))
      and call[1]
    or name == "map" and call[1] == C.TY_MUL and rawequal(call[3], 1) and call[2]
  return is_value(x) and x.dtype == result.dtype and views.same_shape(x.shape, result.shape) and x
end

local function replacement(replacements, value)
  return replacements[value]
end

local function mark(live, value)
  live[value.node or false] = true
end

--- Gives the nodes that the outputs and the watched tags need, as new nodes in their old order, and
--- the values that stand for the outputs among them. A value's `node` is still the recorded one.
---@param recorded tycho.GraphNode[]
---@param outputs tycho.GraphValue[]
---@param is_watched fun(tag: tycho.GraphNode): boolean
---@return tycho.GraphNode[] nodes
---@return tycho.GraphValue[] outputs
function M.run(recorded, outputs, is_watched)
  local replacements, seen, kept, live = {}, {}, {}, {}
  for _, original in ipairs(recorded) do
    local node, primitive, results = M.copy(original), original.primitive, original.results
    M.each_operand(node, replacement, replacements)
    local key = primitive.parameters and key_of(node) or false ---@type any
    local same = seen[key] or { repeated_operand(node) or nil }
    if primitive.name == "tag" then
      same, live[original] = { node.call[1] }, is_watched(node)
    end
    for i, value in ipairs(same) do
      replacements[results[i]] = value
    end
    if #same == 0 or live[original] then
      kept[#kept + 1] = node
      seen[key] = key and results or nil
    end
  end

  local ends, nodes = {}, {}
  for i, value in ipairs(outputs) do
    ends[i] = replacements[value] or value
    mark(live, ends[i])
  end
  for i = #kept, 1, -1 do
    if live[kept[i].results[1].node] then
      M.each_operand(kept[i], mark, live)
    end
  end
  for _, node in ipairs(kept) do
    nodes[#nodes + 1] = live[node.results[1].node] and node or nil
  end
  return nodes, ends
end

return M
