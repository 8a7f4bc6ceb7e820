--- Operations with a user's own derivative rule.
local Tape = require("tycho.graph.tape")
local args = require("tycho.args")
local dispatch = require("tycho.dispatch")
local dtypes = require("tycho.dtypes")
local errors = require("tycho.errors")
local functions = require("tycho.graph.functions")
local handles = require("tycho.handles")
local levels = require("tycho.graph.levels")
local native = require("tycho.native")
local shapes = require("tycho.graph.shapes")
local tree = require("tycho.graph.tree")

local is_floating = shapes.is_floating

---@class tycho
local M = {}

local function pack(...)
  return { n = select("#", ...), ... }
end

local function revision_of(value)
  return handles.is_tensor(value) and levels.revision(value)
end

--- Calls `op.forward` on real tensors, out of sight of every level. The results are copies, since
--- it may give an input, or a buffer that it uses again.
local function run_forward(op, inputs)
  local revisions = {}
  for i = 1, inputs.n do
    revisions[i] = revision_of(inputs[i])
  end
  local results = pack(levels.within(false, op.forward, unpack(inputs, 1, inputs.n)))
  for i = 1, inputs.n do
    if revision_of(inputs[i]) ~= revisions[i] then
      errors.raise("%s: changed or freed its argument %d; work on a copy", op.name, i)
    end
  end
  for i = 1, math.max(results.n, 1) do
    local result = args.tensor(op.name, results[i])
    results[i] = native.direct.cast(result, dtypes.code[result.dtype])
  end
  return unpack(results, 1, results.n)
end

--- A call is the operation and the list of its inputs, of which only some are tensors.
local CUSTOM = { name = "custom", effect = "pure", run = run_forward, operands = {}, list = 2 }

local function broadcasts_to(shape, larger)
  local fits = #shape <= #larger
  for back = 0, fits and #shape - 1 or -1 do
    local size = shape[#shape - back]
    fits = fits and (size == 1 or size == larger[#larger - back])
  end
  return fits
end

--- The user's rule as a function of gradients, results and inputs in one row. It gives a tensor for
--- each floating input.
local function flat_backward(op, count)
  return function(...)
    local all = pack(...)
    local grads, results = {}, { unpack(all, count + 1, 2 * count) }
    for i = 1, count do
      grads[i] = all[i]:astype(all[i].dtype) -- the rule may write to it
    end
    local given = pack(
      op.backward(
        count > 1 and grads or grads[1],
        count > 1 and results or results[1],
        unpack(all, 2 * count + 1, all.n)
      )
    )
    if given.n == 0 then
      errors.raise("%s: backward returned nothing", op.name)
    end
    local checked = {}
    for i = 1, all.n - 2 * count do
      local input = all[2 * count + i]
      if is_floating(input) then
        local grad = given[i] and args.tensor(op.name, given[i])
          or shapes.zeros(input.shape, input.dtype)
        if not broadcasts_to(input.shape, grad.shape) then
          local problem = "%s: backward gave shape %s for argument %d, whose shape is %s"
          errors.raise(problem, op.name, errors.shape(grad.shape), i, errors.shape(input.shape))
        end
        checked[#checked + 1] = grad
      end
    end
    return unpack(checked)
  end
end

local function run_backward(grads, results, op, inputs)
  if not op.backward then
    errors.raise("%s: has no gradient, since its custom_op has no backward", op.name)
  end
  local count = #results
  local all = { n = 2 * count + inputs.n }
  for i, result in ipairs(results) do
    all[i], all[count + i] = grads[i] or shapes.zeros(result.shape, result.dtype), result
  end
  table.move(inputs, 1, inputs.n, 2 * count + 1, all)
  local call = { { name = op.name .. "'", forward = flat_backward(op, count) }, all }
  local level, reads = levels.innermost(CUSTOM, call), Tape.reads
  local given
  if level and level ~= level.recorder then
    given = { call[1].forward(unpack(all, 1, all.n)) }
    if Tape.reads ~= reads then
      errors.raise("%s: backward reads elements, so it cannot be differentiated in turn", op.name)
    end
  else
    given = { levels.apply(CUSTOM, call) }
  end
  local by_input, taken = {}, 0
  for i = 1, inputs.n do
    if is_floating(inputs[i]) then
      taken = taken + 1
      by_input[i] = given[taken]
    end
  end
  return by_input
end

CUSTOM.rule = { has_many_results = true, [2] = run_backward }

local function copy_leaf(op, value)
  if dispatch.is_traced(value) then
    local problem = "%s: a value that is being differentiated or traced must be an argument of its "
    errors.raise(problem .. "own, not part of a table", op.name)
  end
  return handles.is_tensor(value) and value:astype(value.dtype) or value
end

--- The rule and compiled code read the inputs later, when the caller may have changed its tables.
local function inputs_to_keep(op, inputs)
  for i = 1, inputs.n do
    if type(inputs[i]) == "table" and not getmetatable(inputs[i]) then
      inputs[i] = tree.map(op.name, inputs[i], copy_leaf, op)
    end
  end
  return inputs
end

local FIELDS = args.allow("name", "forward", "backward")

---@class tycho.CustomOp
---@field name string?
---@field forward function Gets real tensors, so it may be any Lua, and gives one or more tensors.
---@field backward function? Of `(grad, result, ...)`; gives a gradient, or nil, for each argument.

--- A function with its own derivative rule. If `forward` has several results, `backward` gets a list
--- of gradients and a list of results. A rule made of tensor operations works to any order.
---
---     local softsign = ty.custom_op({
---       name = "softsign",
---       forward = function(x) return x / (1 + x:abs()) end,
---       backward = function(grad, _, x) return grad / (1 + x:abs()) ^ 2 end,
---     })
---@param definition tycho.CustomOp
---@return function
function M.custom_op(definition)
  definition = args.options("custom_op", definition, FIELDS)
  local name = definition.name or "custom_op"
  if type(name) ~= "string" then
    errors.raise("custom_op: name must be a string, got %s", errors.show(name))
  end
  local op = {
    name = errors.printable(name),
    forward = functions.check("custom_op: forward", definition.forward),
    backward = definition.backward and functions.check("custom_op: backward", definition.backward),
  }
  return function(...)
    if not dispatch.level then
      return op.forward(...)
    end
    return levels.apply(CUSTOM, { op, inputs_to_keep(op, pack(...)) })
  end
end

return M
