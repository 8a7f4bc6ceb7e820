--- The functions that gradcheck differentiates, in one flat form.
local Pullback = require("tycho.graph.pullback")
local args = require("tycho.args")
local errors = require("tycho.errors")
local shapes = require("tycho.graph.shapes")
local tree = require("tycho.graph.tree")
local ty = require("tycho")

local is_floating = shapes.is_floating

local M = {}

--- A function from a list of float64 tensors to a list of tensors, at a point. The labels say what
--- the entries of each list are.
---@class tycho.Problem
---@field f fun(inputs: tycho.Tensor[]): tycho.Tensor[]
---@field inputs tycho.Tensor[]
---@field input_labels string[]
---@field output_labels string[]

--- The problem for a user's function and list of arguments.
---@return tycho.Problem
function M.new(f, inputs)
  local arguments = type(inputs) == "table" and inputs or { inputs }
  local count, list, labels, numbers = table.maxn(arguments), {}, {}, {}
  local marked, is_flat = {}, true
  for i = 1, count do
    marked[i] = tree.map("gradcheck", arguments[i], function(_, value)
      value = ty.is_tensor(value) and args.tensor("gradcheck", value) or value
      local is_input = type(value) == "number" or is_floating(value)
      return is_input and ty.tensor(value, "float64") or value
    end)
    is_flat = is_flat and is_floating(marked[i])
    for _, place in ipairs(tree.places("gradcheck", marked[i], "input " .. i)) do
      if is_floating(place.value) then
        list[#list + 1], labels[#list + 1], numbers[place.value] =
          place.value, tree.path(place), #list + 1
      end
    end
  end
  if #list == 0 then
    errors.raise(
      "gradcheck: expected a list of inputs with a floating tensor or a number among them"
    )
  end
  local problem = { inputs = list, input_labels = labels }
  local function substitute(values, value)
    return numbers[value] and values[numbers[value]] or value
  end
  function problem.f(values)
    local given = is_flat and values or {}
    for i = 1, is_flat and 0 or count do
      given[i] = tree.map("gradcheck", marked[i], substitute, values)
    end
    local results = { f(unpack(given, 1, count)) }
    if #results == 1 and problem.output_labels and is_floating(results[1]) then
      return results
    end
    local outputs, names = {}, {}
    for i, result in ipairs(results) do
      for _, place in ipairs(tree.places("gradcheck", result, "output " .. i)) do
        local value = type(place.value) == "number" and ty.tensor(place.value) or place.value
        if is_floating(value) then
          outputs[#outputs + 1], names[#names + 1] = value, tree.path(place)
        end
      end
    end
    if #outputs == 0 then
      errors.raise("gradcheck: the function gave no floating tensor")
    end
    problem.output_labels = names
    return outputs
  end
  return problem
end

---@return tycho.Pullback
function M.pullback(problem, inputs)
  return Pullback.new("gradcheck", problem.f, { 1 }, { n = 1, inputs })
end

--- Random tensors in the shapes of a list's.
---@return tycho.Tensor[]
function M.weights_like(rng, list)
  local weights = {}
  for i, x in ipairs(list) do
    -- Away from 0, so that every element counts.
    weights[i] = (rng:uniform(x.shape) + 0.5):copysign(rng:uniform(x.shape) - 0.5)
  end
  return weights
end

--- The gradients of a problem, as a function of its inputs and of its upstream gradients.
---@return tycho.Problem
function M.next_order(problem, rng)
  local count = #problem.inputs
  local derived = {
    inputs = table.move(problem.inputs, 1, count, 1, {}),
    input_labels = table.move(problem.input_labels, 1, count, 1, {}),
    output_labels = {},
  }
  for i, weight in ipairs(M.weights_like(rng, problem.f(problem.inputs))) do
    derived.inputs[count + i] = weight
    derived.input_labels[count + i] = "the upstream gradient of " .. problem.output_labels[i]
  end
  for i = 1, count do
    derived.output_labels[i] = "the gradient for " .. problem.input_labels[i]
  end
  function derived.f(values)
    return M.pullback(problem, table.move(values, 1, count, 1, {}))
      :pull(table.move(values, count + 1, #values, 1, {}))[1]
  end
  return derived
end

return M
