--- A graph as text and as DOT, after repeated and dead nodes have been removed.
local Recorder = require("tycho.graph.recorder")
local c = require("tycho.c")
local errors = require("tycho.errors")
local ffi = require("ffi")
local simplify = require("tycho.graph.simplify")
local tree = require("tycho.graph.tree")

local is_value = Recorder.is_value

local M = {}

--- The functions whose first argument chooses among these operations.
local VARIANTS = {
  reduce = "sum prod mean var std min max nanmin nanmax any all",
  scan = "sum prod",
  softmax = "softmax log_softmax logsumexp",
  factor = "solve inverse det slogdet cholesky eigh eigvalsh qr qr_complete qr_r svd svd_full svdvals",
}

local function operation_of(node)
  local name, call = node.primitive.name, node.call
  if name == "map" then
    return ffi.string(c.functions.op_name(call[1]))
  elseif name == "custom" then
    return call[1].name
  elseif name == "arg_reduce" then
    return call[1] == c.enums.TY_MIN and "argmin" or "argmax"
  end
  for variant in (VARIANTS[name] or ""):gmatch("%S+") do
    if c.enums["TY_" .. variant:upper()] == call[1] then
      return (name == "scan" and "cum" or "") .. variant
    end
  end
  return name == "cast" and "astype" or name
end

--- The tensors and scalars that a node works on.
local function operands_of(node)
  local operands, list = {}, node.call[node.primitive.list]
  for _, position in ipairs(node.primitive.operands) do
    operands[#operands + 1] = node.call[position]
  end
  for i = 1, list and (list.n or #list) or 0 do
    operands[#operands + 1] = list[i]
  end
  return operands
end

local function type_of(value)
  return value.dtype .. " " .. errors.shape(value.shape)
end

local function always()
  return true
end

--- One row for each input, constant, operation and output: its `operation`, `operands`, and the
--- `results` that it defines. Also gives each value's number and the names of its tags.
local function rows_of(plan)
  local nodes, outputs = simplify.run(plan.recorded, plan.outputs, always)
  local rows, numbers, names, count = {}, {}, {}, 0
  local function add(operation, operands, results)
    for _, value in ipairs(operands) do
      if is_value(value) and not numbers[value] then
        add(value.place and tree.path(value.place) or "constant", {}, { value })
      end
    end
    for _, value in ipairs(results) do
      count = count + 1
      numbers[value] = count
    end
    rows[#rows + 1] = operation
      and { operation = operation, operands = operands, results = results }
  end
  for _, node in ipairs(nodes) do
    if node.primitive.name == "tag" then
      local value, name, kind = unpack(node.call, 1, 3)
      add(nil, { value }, {})
      names[value] = names[value] or {}
      table.insert(names[value], (kind == "gradient" and "gradient of " or "") .. name)
    else
      add(operation_of(node), operands_of(node), node.results)
    end
  end
  local taken = 0
  for _, place in ipairs(plan.results) do
    if is_value(place.value) then
      taken = taken + 1
      add(tree.path(place), { outputs[taken] }, {})
    end
  end
  return rows, numbers, names
end

local function joined(list, spell)
  local parts = {}
  for i, entry in ipairs(list) do
    parts[i] = spell(entry)
  end
  return table.concat(parts, ", ")
end

local function names_of(row, names)
  return names[row.results[1]] and errors.printable(table.concat(names[row.results[1]], ", "))
end

---@param plan tycho.Plan
---@return string
function M.text(plan)
  local rows, numbers, names = rows_of(plan)
  local function spell(x)
    return is_value(x) and "v" .. numbers[x] or errors.show(x)
  end
  local lines = {}
  for i, row in ipairs(rows) do
    local operands, named = joined(row.operands, spell), names_of(row, names)
    if #row.results == 0 then
      lines[i] = ("%s = %s"):format(row.operation, operands)
    else
      lines[i] = ("%s: %s = %s%s%s"):format(
        joined(row.results, spell),
        joined(row.results, type_of),
        row.operation,
        #row.operands > 0 and "(" .. operands .. ")" or "",
        named and "  -- " .. named or ""
      )
    end
  end
  return table.concat(lines, "\n")
end

--- Graphviz reads backslash escapes and HTML entities inside a quoted label.
local function escaped(text)
  return (text:gsub('[\\"&]', { ["\\"] = "\\\\", ['"'] = '\\"', ["&"] = "&amp;" }))
end

---@param plan tycho.Plan
---@return string
function M.dot(plan)
  local rows, _, names = rows_of(plan)
  local lines, makers = { "digraph {", "  node [shape=box];" }, {}
  for i, row in ipairs(rows) do
    local label, edges = { row.operation }, {}
    for _, x in ipairs(row.operands) do
      if is_value(x) then
        edges[#edges + 1] = ("  n%d -> n%d;"):format(makers[x], i)
      else
        label[1] = label[1] .. " " .. errors.show(x)
      end
    end
    for _, value in ipairs(row.results) do
      makers[value], label[#label + 1] = i, type_of(value)
    end
    label[#label + 1] = names_of(row, names)
    for k, line in ipairs(label) do
      label[k] = escaped(line)
    end
    local shape = (#row.results == 0 or #row.operands == 0) and ", shape=ellipse" or ""
    lines[#lines + 1] = ('  n%d [label="%s"%s];'):format(i, table.concat(label, "\\n"), shape)
    table.move(edges, 1, #edges, #lines + 1, lines)
  end
  return table.concat(lines, "\n") .. "\n}\n"
end

return M
