--- Checks one order of one problem. Elements are numbered from 0, and those of the results run on
--- from one result to the next.
local Report = require("tycho.graph.gradcheck.report")
local differences = require("tycho.graph.gradcheck.differences")
local dtypes = require("tycho.dtypes")
local errors = require("tycho.errors")
local ffi = require("ffi")
local native = require("tycho.native")
local problems = require("tycho.graph.gradcheck.problems")
local ty = require("tycho")

local FLOAT64, doubles = dtypes.code.float64, ffi.typeof("double[?]")

local MOST_ENTRIES = 2 ^ 26

-- Not 1, which would hide a rule that ignores or squares the upstream gradient.
local UPSTREAM = -2

-- Rounding that is this small beside the tolerance for an input's largest entry needs no other step.
local NEGLIGIBLE = 1e-4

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
  local pullback = problems.pullback(problem, problem.inputs)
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
  local is_single = #outputs == 1
  if (is_single and outputs[1].size or total_size(outputs)) ~= self.size then
    errors.raise("gradcheck: the size of the result changes with %s", self.problem.input_labels[i])
  end
  array = array or doubles(self.size)
  if is_single then -- without a loop, this compiles into its caller
    native.read(array, FLOAT64, outputs[1])
    return array
  end
  return (read_all(outputs, array))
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

--- Samples at every step. One may leave the function's domain, and some functions then raise errors.
local function ladder(move, element, magnitude)
  local samples, problem = {}, nil
  for _, step in ipairs(differences.steps(magnitude)) do
    local has_above, above = pcall(move, element, step)
    local has_below, below = pcall(move, element, -step)
    if has_above and has_below then
      samples[#samples + 1] = { step = step, above = above, below = below }
    else
      problem = has_above and below or above
    end
  end
  return #samples > 0 and samples or error(problem, 0)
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

--- The Jacobian by the rules: for each input, an array with a row for each result.
function Check:analytic_jacobian()
  local blocks, weights = {}, doubles(self.size)
  for i, x in ipairs(self.problem.inputs) do
    blocks[i] = doubles(self.size * x.size)
  end
  for j = 0, self.size - 1 do
    weights[j] = UPSTREAM
    for i, grad in ipairs(self:pull(weights)) do
      native.read(blocks[i] + j * grad.size, FLOAT64, grad)
    end
    weights[j] = 0
  end
  return blocks
end

local function largest_finite(array, size)
  local largest = 0
  for k = 0, size - 1 do
    local magnitude = math.abs(array[k])
    largest = math.max(largest, magnitude < math.huge and magnitude or 0)
  end
  return largest
end

--- Compares the block of input i, column by column.
function Check:compare_block(i, block)
  local rows, columns, rtol, atol = self.size, self.problem.inputs[i].size, self.rtol, self.atol
  local above, below, values, move = doubles(rows), doubles(rows), self:mover(i)
  local negligible = NEGLIGIBLE * rtol * largest_finite(block, rows * columns)
  for element = 0, columns - 1 do
    local magnitude, samples = math.abs(values[element]), nil
    local step = differences.first_step(magnitude)
    local is_inside = pcall(move, element, step, above) and pcall(move, element, -step, below)
    for j = 0, rows - 1 do
      local analytic = block[j * columns + element] / UPSTREAM + 0
      local is_confirmed = is_inside
        and (
          analytic == 0 and above[j] == below[j]
          or differences.confirms(analytic, above[j], below[j], step, rtol, atol, negligible)
        )
      if not is_confirmed then
        samples = samples or ladder(move, element, magnitude)
        self:settle(i, element, j, analytic, samples)
      end
    end
  end
end

function Check:whole_jacobian()
  local rows, columns = self.size, total_size(self.problem.inputs)
  if rows * columns > MOST_ENTRIES then
    errors.raise("gradcheck: the Jacobian is %d x %d; use fast = true", rows, columns)
  end
  for i, block in ipairs(self:analytic_jacobian()) do
    self:compare_block(i, block)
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
  local weights = read_all(problems.weights_like(rng, self.outputs), doubles(self.size))
  local gradients, directions = self:pull(weights), problems.weights_like(rng, self.problem.inputs)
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

return Check
