--- Compares a function's derivatives with finite differences.
local Pullback = require("tycho.graph.pullback")
local Report = require("tycho.graph.report")
local args = require("tycho.args")
local differences = require("tycho.graph.differences")
local dtypes = require("tycho.dtypes")
local errors = require("tycho.errors")
local ffi = require("ffi")
local functions = require("tycho.graph.functions")
local native = require("tycho.native")
local tree = require("tycho.graph.tree")
local ty = require("tycho")

---@class tycho
local M = {}

local FLOAT64, doubles = dtypes.code.float64, ffi.typeof("double[?]")
local MOST_ENTRIES = 2 ^ 26

local function is_floating(value)
  return ty.is_tensor(value) and dtypes.kind[value.dtype] == "float"
end

--- A function from a list of float64 tensors to a list of tensors, at a point. `labels` say what
--- the entries of each list are, and `sizes` how many elements the results have.
---@class tycho.Problem
---@field f fun(inputs: tycho.Tensor[]): tycho.Tensor[]
---@field inputs tycho.Tensor[]
---@field input_labels string[]
---@field output_labels string[]

local function problem_of(f, inputs)
  local arguments = type(inputs) == "table" and inputs or { inputs }
  local count, list, labels, numbers = table.maxn(arguments), {}, {}, {}
  local marked = {}
  for i = 1, count do
    marked[i] = tree.map("gradcheck", arguments[i], function(_, value)
      local is_input = type(value) == "number" or is_floating(value)
      return is_input and ty.tensor(value, "float64") or value
    end)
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
    local given = {}
    for i = 1, count do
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

local function pullback_of(problem, inputs)
  return Pullback.new("gradcheck", problem.f, { 1 }, { n = 1, inputs })
end

local function weights_like(rng, list)
  local weights = {}
  for i, x in ipairs(list) do
    -- Away from 0, so that every element counts.
    weights[i] = (rng:uniform(x.shape) + 0.5):copysign(rng:uniform(x.shape) - 0.5)
  end
  return weights
end

--- The gradients of a problem, as a function of its inputs and of its upstream gradients.
local function next_order(problem, rng)
  local count = #problem.inputs
  local derived = {
    inputs = { unpack(problem.inputs) },
    input_labels = { unpack(problem.input_labels) },
    output_labels = {},
  }
  for i, weight in ipairs(weights_like(rng, problem.f(problem.inputs))) do
    derived.inputs[count + i] = weight
    derived.input_labels[count + i] = "the upstream gradient of " .. problem.output_labels[i]
  end
  for i = 1, count do
    derived.output_labels[i] = "the gradient for " .. problem.input_labels[i]
  end
  function derived.f(values)
    return pullback_of(problem, table.move(values, 1, count, 1, {})):pull(
      table.move(values, count + 1, #values, 1, {})
    )[1]
  end
  return derived
end

--- One order of one problem. Elements are numbered from 0, and results run on from one to the next.
local Check = {}
Check.__index = Check

local function total_size(list)
  local size = 0
  for _, x in ipairs(list) do
    size = size + x.size
  end
  return size
end

local function read_all(list, array)
  local offset = 0
  for i = 1, #list do
    native.read(array + offset, FLOAT64, list[i])
    offset = offset + list[i].size
  end
  return array
end

function Check.new(problem, report, rtol, atol)
  local pullback = pullback_of(problem, problem.inputs)
  local self = { problem = problem, report = report, rtol = rtol, atol = atol, pullback = pullback }
  self.outputs, self.point = pullback:value(), table.move(problem.inputs, 1, #problem.inputs, 1, {})
  self.size = total_size(self.outputs)
  self.centre = read_all(self.outputs, doubles(self.size))
  return setmetatable(self, Check)
end

--- All the results, with `x` for input i.
function Check:evaluate(i, x, array)
  self.point[i] = x
  local outputs = self.problem.f(self.point)
  self.point[i] = self.problem.inputs[i]
  if total_size(outputs) ~= self.size then
    errors.raise("gradcheck: the size of the result changes with %s", self.problem.input_labels[i])
  end
  return (read_all(outputs, array or doubles(self.size)))
end

--- Input i as an array, and a function that evaluates with one element of that moved.
function Check:mover(i)
  local x = self.problem.inputs[i]
  local values, shape = read_all({ x }, doubles(x.size)), x.shape
  return values,
    function(element, by, array)
      local original = values[element]
      values[element] = original + by
      local moved = native.new(FLOAT64, #shape, shape, values)
      values[element] = original
      return (self:evaluate(i, moved, array))
    end
end

local function ladder(move, element, magnitude)
  local samples = {}
  for k, step in ipairs(differences.steps(magnitude)) do
    -- A step may leave the function's domain, and some functions then raise an error.
    local has_above, above = pcall(move, element, step)
    local has_below, below = pcall(move, element, -step)
    if has_above and has_below then
      samples[#samples + 1] = { step = step, above = above, below = below }
    elseif k > 8 and #samples == 0 and step < magnitude * 2 ^ -40 then
      error(has_above and below or above, 0)
    end
  end
  return samples
end

--- Settles one entry of the Jacobian that the first step did not confirm.
function Check:settle(i, element, j, analytic, samples)
  local verdict, numeric =
    differences.judge(analytic, samples, j, self.centre[j], self.rtol, self.atol)
  local o = 1
  while j >= self.outputs[o].size do
    o, j = o + 1, j - self.outputs[o].size
  end
  local problem = self.problem
  self.report:note(verdict, {
    input = problem.input_labels[i],
    element = Report.position(element, problem.inputs[i].shape),
    value = problem.inputs[i]:take(element + 1):item(),
    output = problem.output_labels[o],
    output_element = Report.position(j, self.outputs[o].shape),
    analytic = analytic,
    numeric = numeric,
  })
  return verdict
end

--- The gradients of all inputs for weights on all results.
function Check:pull(weights)
  local grads, offset = {}, 0
  for o, output in ipairs(self.outputs) do
    grads[o], offset =
      native.new(FLOAT64, output.ndim, output.shape, weights + offset), offset + output.size
  end
  return self.pullback:pull(grads)[1]
end

function Check:whole_jacobian()
  local rows, columns = self.size, total_size(self.problem.inputs)
  if rows * columns > MOST_ENTRIES then
    errors.raise("gradcheck: the Jacobian is %d x %d; use fast = true", rows, columns)
  end
  local jacobian, weights = doubles(rows * columns), doubles(rows)
  for j = 0, rows - 1 do
    -- Not 1, which would hide a rule that ignores or squares the upstream gradient.
    weights[j] = -2
    read_all(self:pull(weights), jacobian + j * columns)
    weights[j] = 0
  end
  local above, below, column = doubles(rows), doubles(rows), 0
  for i, x in ipairs(self.problem.inputs) do
    local values, move = self:mover(i)
    for element = 0, x.size - 1 do
      local magnitude, samples = math.abs(values[element]), nil
      local step = differences.first_step(magnitude)
      local is_inside = pcall(move, element, step, above) and pcall(move, element, -step, below)
      for j = 0, rows - 1 do
        local analytic = jacobian[j * columns + column] / -2 + 0
        if
          not (
            is_inside
            and differences.confirms(analytic, above[j], below[j], step, self.rtol, self.atol)
          )
        then
          samples = samples or ladder(move, element, magnitude)
          self:settle(i, element, j, analytic, samples)
        end
      end
      column = column + 1
    end
  end
  self.report.checked = self.report.checked + rows * columns
end

--- Whether a weighted sum of the differences between two sets of results confirms `analytic`.
function Check:confirms_sum(analytic, weights, above, below, step)
  local sum, scale, noise = 0, 0, 0
  for j = 0, self.size - 1 do
    if weights[j] ~= 0 then
      local term = weights[j] * (above[j] - below[j]) / (2 * step)
      sum, scale = sum + term, scale + term * term
      noise = noise + (term ~= 0 and (above[j] / step) ^ 2 or 0)
    end
  end
  local allowed = self.atol + self.rtol * math.max(math.sqrt(scale), math.abs(sum))
  return math.abs(analytic - sum) + 2 ^ -51 * math.sqrt(noise) <= allowed
end

--- Halves the results from `first` up to `stop` until the entries that disagree are found.
function Check:narrow_results(i, element, samples, weights, first, stop)
  local part = doubles(self.size)
  ffi.copy(part + first, weights + first, 8 * (stop - first))
  local analytic = self:pull(part)[i]:take(element + 1):item()
  if stop - first == 1 then
    return self:settle(i, element, first, analytic / weights[first], samples) == "differs"
  end
  for _, sample in ipairs(samples) do
    local is_telling = analytic ~= 0 or sample.step >= samples[math.min(6, #samples)].step
    if
      is_telling and self:confirms_sum(analytic, part, sample.above, sample.below, sample.step)
    then
      return false
    end
  end
  local middle = math.floor((first + stop) / 2)
  return self:narrow_results(i, element, samples, weights, first, middle)
    or self:narrow_results(i, element, samples, weights, middle, stop)
end

--- Checks a random direction among the elements from `first` up to `stop`, and if that disagrees,
--- each half of them. Gives whether it found a wrong entry.
function Check:narrow_elements(i, probe, first, stop)
  local x, direction = self.problem.inputs[i], probe.direction
  if stop - first == 1 then
    local values, move = self:mover(i)
    return self:narrow_results(
      i,
      first,
      ladder(move, first, math.abs(values[first])),
      probe.weights,
      0,
      self.size
    )
  elseif stop - first < x.size then
    direction = ty.where(probe.numbers:ge(first):logical_and(probe.numbers:lt(stop)), direction, 0)
  end
  local analytic = ty.chain(direction, probe.gradient):sum():item()
  for _, step in ipairs({ 2 ^ -17, 2 ^ -23, 2 ^ -11 }) do
    local has_above, above = pcall(self.evaluate, self, i, x + direction * step)
    local has_below, below = pcall(self.evaluate, self, i, x - direction * step)
    if
      has_above
      and has_below
      and self:confirms_sum(analytic, probe.weights, above, below, step)
    then
      return false
    end
  end
  local middle = math.floor((first + stop) / 2)
  return self:narrow_elements(i, probe, first, middle)
    or self:narrow_elements(i, probe, middle, stop)
end

function Check:random_projections(rng)
  local weights = read_all(weights_like(rng, self.outputs), doubles(self.size))
  local gradients, directions = self:pull(weights), weights_like(rng, self.problem.inputs)
  for i, x in ipairs(self.problem.inputs) do
    if x.size > 0 and self.size > 0 then
      self:narrow_elements(i, {
        weights = weights,
        gradient = gradients[i],
        direction = directions[i] * x:abs():maximum(1),
        numbers = ty.arange(x.size):reshape(x.shape),
      }, 0, x.size)
      self.report.checked = self.report.checked + 1
    end
  end
end

local OPTIONS = args.allow("order", "fast", "rtol", "atol", "seed")

---@class tycho.GradcheckOptions
---@field order integer? Checks derivatives up to this order; 1 by default.
---@field fast boolean? Checks one random projection for each input, not the whole Jacobian.
---@field rtol number? 1e-5 by default.
---@field atol number? 1e-12 by default. The error of the differences is allowed for besides.
---@field seed integer? For projections and higher orders.

local function tolerance(what, value, default)
  value = args.number("gradcheck", what, value, default)
  return value >= 0 and value
    or errors.raise("gradcheck: %s must be at least 0, got %s", what, value)
end

--- Checks the derivatives of `f` against finite differences, on float64 copies of the floating
--- tensors and numbers in `inputs`, its list of arguments. At a kink, any slope between the two sides'
--- passes. The report prints the worst input and element, and both values.
---
---     local ok, report = ty.gradcheck(ty.cube, { ty.tensor({ 1, 2, 3 }) }, { order = 2 })
---@param f function
---@param inputs any[]
---@param opts tycho.GradcheckOptions?
---@return boolean ok
---@return tycho.GradcheckReport report
function M.gradcheck(f, inputs, opts)
  local name = "gradcheck"
  opts = args.options(name, opts, OPTIONS)
  local orders = args.integer(name, "order", opts.order, 1, 1)
  local fast = args.boolean(name, "fast", opts.fast)
  local rtol, atol = tolerance("rtol", opts.rtol, 1e-5), tolerance("atol", opts.atol, 1e-12)
  local seed = args.integer(name, "seed", opts.seed, 0)
  local rng = (fast or orders > 1) and ty.random.new(seed)
  local problem, report = problem_of(functions.check(name, f), inputs), Report.new(fast)
  for order = 1, orders do
    problem, report.order = order > 1 and next_order(problem, rng) or problem, order
    local check = Check.new(problem, report, rtol, atol)
    if fast then
      check:random_projections(rng)
    else
      check:whole_jacobian()
    end
    if not report.ok then
      break
    end
  end
  return report.ok, report
end

return M
