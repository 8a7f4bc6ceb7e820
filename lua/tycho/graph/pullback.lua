--- One run of a function on a tape, with the structures of its arguments and its result.
local Tape = require("tycho.graph.tape")
local args = require("tycho.args")
local dispatch = require("tycho.dispatch")
local dtypes = require("tycho.dtypes")
local errors = require("tycho.errors")
local ffi = require("ffi")
local levels = require("tycho.graph.levels")
local native = require("tycho.native")
local new_table = require("table.new")
local shapes = require("tycho.graph.shapes")
local tree = require("tycho.graph.tree")
local ty = require("tycho")
local views = require("tycho.views")

local is_floating = shapes.is_floating
local is_tensor = ty.is_tensor

---@class tycho.Pullback
---@field name string
---@field tape tycho.Tape Its first nodes are the inputs.
---@field input_count integer
---@field argnums integer[]
---@field wrapped any[] The differentiated arguments, with stand-ins for their inputs.
---@field result any
---@field extra any The function's second result.
---@field found tycho.Output[]?
local Pullback = {}
Pullback.__index = Pullback

---@class tycho.Output: tycho.Place
---@field number integer? Its node, unless it is a constant.

local function wrap(self, value)
  if type(value) == "number" then
    value = ty.tensor(value)
  elseif not is_tensor(value) then
    return value
  elseif not is_floating(args.tensor(self.name, value)) then
    local problem = "%s: cannot differentiate by a tensor of dtype %s; convert it with astype"
    errors.raise(problem, self.name, value.dtype)
  end
  return (self.tape:input(value))
end

local function unchanged(_, value)
  return value
end

local function run(self, f, arguments)
  for k, position in ipairs(self.argnums) do
    local value = arguments[position]
    if type(value) ~= "number" and type(value) ~= "table" and not is_tensor(value) then
      local problem = "%s: argument %d must be a tensor, a number or a table of them, got %s"
      errors.raise(problem, self.name, position, errors.show(value))
    end
    self.wrapped[k] = tree.map(self.name, value, wrap, self)
    -- The function may change its tables, so it gets its own.
    arguments[position] = tree.map(self.name, self.wrapped[k], unchanged)
  end
  self.input_count = #self.tape.nodes
  self.result, self.extra = f(unpack(arguments, 1, arguments.n))
end

local function refuse_barred(self)
  local outputs = {}
  for _, output in ipairs(self:outputs()) do
    outputs[output.number or 0] = true
  end
  local number, barrier = self.tape:find_barred(self.input_count, outputs)
  for k, position in ipairs(number and self.argnums or {}) do
    for _, place in ipairs(tree.places(self.name, self.wrapped[k], "argument " .. position)) do
      if self.tape:number_of(place.value) == number then
        local problem = "%s: the gradient for %s could only come through %s, which has no gradient"
        errors.raise(problem, self.name, tree.path(place), barrier)
      end
    end
  end
end

--- Calls `f`, and notes how its result depends on the arguments at `argnums`.
---@param name string
---@param f function
---@param argnums integer[]
---@param arguments { n: integer } A list, which it changes.
---@return tycho.Pullback
function Pullback.new(name, f, argnums, arguments)
  local tape = Tape.new(name)
  local self = setmetatable({
    name = name,
    tape = tape,
    argnums = argnums,
    wrapped = {},
    input_count = 0,
    result = false,
    extra = false,
  }, Pullback)
  levels.within(tape, run, self, f, arguments)
  tape:check_inputs(self.input_count)
  local result = self.result
  if type(result) == "number" then
    if tape.was_read and result ~= 0 then
      errors.raise("%s: the function gave a Lua number; item() drops the derivative", name)
    end
    self.result = ty.tensor(result)
  elseif is_tensor(result) then
    args.tensor(name, result)
  elseif type(result) ~= "table" then
    errors.raise("%s: the function must give a tensor, but gave %s", name, errors.show(result))
  end
  if tape.barriers then
    refuse_barred(self)
  end
  return self
end

local function unwrap(self, value)
  return self.tape:number_of(value) and self.tape:unwrap(value) or value
end

local function unwrap_copy(self, value)
  value = unwrap(self, value)
  return is_tensor(value) and value:astype(value.dtype) or value
end

--- A value or table that the function made, without this tape's stand-ins.
---@param value any
---@return any
function Pullback:constant(value)
  return (tree.map(self.name, value, unwrap, self))
end

--- The function's result.
---@param as_copy boolean? So that it can be changed before the pullback is used.
---@return any
function Pullback:value(as_copy)
  return (tree.map(self.name, self.result, as_copy and unwrap_copy or unwrap, self))
end

--- The value of an input.
---@param number integer
---@return tycho.Tensor
function Pullback:input(number)
  return self.tape.nodes[number].value
end

--- The floating tensors of the result.
---@return tycho.Output[]
function Pullback:outputs()
  if not self.found then
    self.found = {}
    for _, place in ipairs(tree.places(self.name, self.result, "the result")) do
      ---@cast place tycho.Output
      place.number, place.value = self.tape:number_of(place.value), unwrap(self, place.value)
      self.found[#self.found + 1] = is_floating(place.value) and place or nil
    end
  end
  return self.found
end

--- The structure of the result, with `fn(i)` in place of output i.
---@param fn fun(i: integer): any
---@return any
function Pullback:like_result(fn)
  local copies = {}
  local function copy_of(place)
    if not copies[place] then
      copies[place] = {}
      if place.parent then
        copy_of(place.parent)[place.key] = copies[place]
      else
        copies.root = copies[place]
      end
    end
    return copies[place]
  end
  for i, output in ipairs(self:outputs()) do
    if not output.parent then
      return fn(i)
    end
    copy_of(output.parent)[output.key] = fn(i)
  end
  if type(self.result) ~= "table" then
    errors.raise("%s: a result of dtype %s has no derivative", self.name, self.result.dtype)
  end
  return copies.root or {}
end

local function by_number(list, value)
  return dispatch.is_traced(value) and list[value._index] or nil
end

--- The structure of the k-th differentiated argument, with `list[i]` in place of input i.
---@param k integer
---@param list any[]
---@return any
function Pullback:like_argument(k, list)
  return (tree.map(self.name, self.wrapped[k], by_number, list))
end

--- Runs the tape backward. Each input gets a tensor of its own, which can be written.
local function finish(self, gradients)
  self.tape:backward(gradients)
  for number = 1, self.input_count do
    local grad, input = gradients[number], self:input(number)
    gradients[number] = grad and native.cast(grad, dtypes.code[input.dtype]) or ty.zeros_like(input)
  end
  return gradients
end

local function by_argument(self, gradients)
  local results = {}
  for k = 1, #self.argnums do
    results[k] = self:like_argument(k, gradients)
  end
  return results
end

--- The gradients of the inputs, by number, for a gradient of one output.
---@param output tycho.Output
---@param grad tycho.Tensor
---@return tycho.Tensor[]
function Pullback:pull_output(output, grad)
  return (finish(self, { [output.number or 0] = grad:astype(output.value.dtype) }))
end

local ONE = ffi.new("double[1]", 1)

--- The gradient of a one-element result, for each differentiated argument.
---@return any[]
function Pullback:pull_scalar()
  local value = unwrap(self, self.result)
  if type(value) == "table" then
    errors.raise("%s: the function must give a tensor, but gave a table; see ty.vjp", self.name)
  elseif value.size ~= 1 then
    local problem = "%s: the result must have one element, but its shape is %s; see ty.jacobian"
    errors.raise(problem, self.name, errors.shape(value.shape))
  end
  local gradients, number = new_table(#self.tape.nodes, 0), self.tape:number_of(self.result)
  if number then
    local one = native.new(dtypes.code.float64, value.ndim, value.shape, ONE)
    gradients[number] = shapes.fit(one, value)
  elseif not is_floating(value) then
    errors.raise("%s: a result of dtype %s has no gradient", self.name, value.dtype)
  end
  return (by_argument(self, finish(self, gradients)))
end

--- The gradients of the inputs, by number, for a gradient of each output.
local function pull_outputs(self, grads)
  local gradients = {}
  for i, output in ipairs(self:outputs()) do
    local number = output.number
    if number then
      gradients[number] = gradients[number] and gradients[number] + grads[i] or grads[i]
    end
  end
  return (finish(self, gradients))
end

--- The gradient for each differentiated argument, given one in the structure of the result.
---@param given any
---@param what string? What messages call that.
---@return any[]
function Pullback:pull(given, what)
  local grads = {}
  for i, output in ipairs(self:outputs()) do
    local grad, wanted = tree.at(given, output), output.value
    grad = type(grad) ~= "nil" and args.tensor(self.name, grad)
    if grad and views.same_shape(grad.shape, wanted.shape) then
      grads[i] = grad.dtype == wanted.dtype and grad or grad:astype(wanted.dtype)
    else
      local path = tree.path(output):gsub("^the result", what or "the gradient")
      local shape, found = errors.shape(wanted.shape), grad and errors.shape(grad.shape) or "nil"
      errors.raise("%s: %s must have shape %s, got %s", self.name, path, shape, found)
    end
  end
  return (by_argument(self, pull_outputs(self, grads)))
end

--- The pullback of this pullback. That is linear, so its own pullback maps tangents of the arguments
--- to a tangent of the result, and forward mode needs no rules of its own.
---@param is_flat boolean? Makes its inputs the list of outputs, and its result the list of inputs.
---@return tycho.Pullback
function Pullback:transposed(is_flat)
  local zeros = {}
  for i, output in ipairs(self:outputs()) do
    zeros[i] = shapes.zeros(output.value.shape, output.value.dtype)
  end
  local function flat(grads)
    return table.move(pull_outputs(self, grads), 1, self.input_count, 1, {})
  end
  local function nested(grad)
    return self:pull(grad)
  end
  local argument = is_flat and zeros or self:like_result(function(i)
    return zeros[i]
  end)
  return Pullback.new(self.name, is_flat and flat or nested, { 1 }, { n = 1, argument })
end

return Pullback
