--- Reverse-mode differentiation. A tape notes each call on its stand-ins while the function runs on
--- real values, and afterwards applies the rules from last to first. Rules are ordinary operations,
--- so outer levels see them as they saw the function.
local dispatch = require("tycho.dispatch")
local errors = require("tycho.errors")
local handles = require("tycho.handles")
local levels = require("tycho.graph.levels")
local native = require("tycho.native")
local new_table = require("table.new")
local rules = require("tycho.graph.rules")
local shapes = require("tycho.graph.shapes")

local is_floating = shapes.is_floating
local Traced, is_traced, is_tensor = dispatch.Traced, dispatch.is_traced, handles.is_tensor

--- A value that depends on the inputs. Its list part holds three entries for each operand that does
--- too: that operand's node number, its position in the call, and its index in a list or false.
---@class tycho.TapeNode
---@field value any The result, or the list of them. Each of several also has a node of its own.
---@field part integer? Which of several results it is.
---@field call any[]|false
---@field rule tycho.Rule|false
---@field pins any[]|false The tensors that the rule reads, each followed by its revision.

---@class tycho.Tape: tycho.Level
---@field name string The transformation, for messages.
---@field nodes tycho.TapeNode[]
---@field barriers table<integer, string>|false The nodes that went into a binning operation.
---@field has_custom_rules boolean
---@field was_read boolean Whether values have been handed to Lua.
local Tape = {}
Tape.__index = Tape

--- How often any tape's values have been handed to Lua.
Tape.reads = 0

---@param name string
---@return tycho.Tape
function Tape.new(name)
  return setmetatable({
    name = name,
    nodes = new_table(32, 0),
    barriers = false,
    has_custom_rules = false,
    was_read = false,
    serial = 0,
    outer = false,
    recorder = false,
  }, Tape)
end

function Tape:unwrap(x)
  return self.nodes[x._index].value
end

--- The node number of one of this tape's stand-ins, or nil for any other value.
---@return integer?
function Tape:number_of(x)
  return is_traced(x) and x._level == self.serial and x._index or nil
end

---@return any
local function add(self, node)
  local number = #self.nodes + 1
  self.nodes[number] = node
  return (Traced(self.serial, number))
end

local function pin(self, node, x)
  local real = levels.concrete(x)
  if not is_tensor(real) then
    return x
  end
  local revision = levels.revision(real)
  if revision < 0 then
    -- Nothing reports a write to shared memory, so the tape reads a copy. A recorder reads it anew
    -- in each run, and the values under other tapes are copies already.
    return (self.recorder or is_traced(x)) and x or native.direct.copy(x)
  end
  local pins = node.pins
  if pins then
    pins[#pins + 1], pins[#pins + 2] = real, revision
  else
    pins = new_table(6, 0)
    pins[1], pins[2], node.pins = real, revision, pins
  end
  return x
end

local function check_pins(self, pins)
  for i = 1, #pins, 2 do
    if levels.revision(pins[i]) ~= pins[i + 1] then
      local problem = handles.of(pins[i]) == nil and "a tensor was freed"
        or ("a tensor of shape %s was changed"):format(errors.shape(pins[i].shape))
      errors.raise("%s: %s while the derivative still needed it; use a copy", self.name, problem)
    end
  end
end

--- A stand-in for a value to differentiate by.
---@param x tycho.Tensor
---@return tycho.Tensor
function Tape:input(x)
  local node = { value = x, call = false, rule = false, pins = false }
  node.value = pin(self, node, x)
  return (add(self, node))
end

--- Refuses inputs that have been changed, through other names for them, since `input`.
---@param count integer How many there are.
function Tape:check_inputs(count)
  for number = 1, count do
    local pins = self.nodes[number].pins
    if pins then
      check_pins(self, pins)
    end
  end
end

local building ---@type any the node whose operands `link` is visiting

local function link(self, x, position, index)
  local node, rule = building, building.rule
  if is_traced(x) and x._level == self.serial then
    if rule[position] then
      local n = #node
      node[n + 1], node[n + 2], node[n + 3] = x._index, position, index or false
    end
    x = self.nodes[x._index].value
  end
  if rule.reads and not rule.reads[position] then
    return x
  end
  return (pin(self, node, x))
end

local function detach(_, x)
  return (levels.detach(x))
end

--- Gives each floating result of a call with several a node that hands its gradient to the call's.
local function add_results(self, node, results)
  node.value = results
  local number, wrapped = add(self, node)._index, {}
  for i, result in ipairs(results) do
    pin(self, node, result)
    wrapped[i] = is_floating(result)
        and add(
          self,
          { number, value = result, call = false, rule = false, pins = false, part = i }
        )
      or result
  end
  return unpack(wrapped)
end

local function apply_without_gradient(self, primitive, call)
  local name, effect = primitive.name, primitive.effect
  local barrier = rules.BARRIERS[name]
  if barrier then
    if name == "tally" and not rawequal(levels.detach(call[3]), call[3]) then
      errors.raise("histogram: the weights have no gradient; use ty.bincount or ty.stop_gradient")
    end
    self.barriers = self.barriers or {}
    levels.convert(primitive, call, function(_, x)
      self.barriers[self:number_of(x) or 0] = barrier
      return x
    end)
  elseif effect == "reads" then
    self.was_read, Tape.reads = true, Tape.reads + 1
  elseif effect ~= "pure" and effect ~= "inert" then
    levels.refuse(primitive, "differentiated")
  end
  levels.convert(primitive, call, detach)
  return levels.apply(primitive, call)
end

--- Carries out a call whose list the tape keeps.
local function pass_on(self, primitive, call)
  if not self.outer then
    return levels.run(primitive, call)
  end
  return levels.apply(primitive, { call[1], call[2], call[3], call[4], call[5], call[6], call[7] })
end

function Tape:apply(primitive, call)
  local rule = rules.of(primitive, call)
  if not rule then
    return apply_without_gradient(self, primitive, call)
  end
  local node = new_table(6, 4) -- growing a table costs more than a small operation
  node.value, node.call, node.rule, node.pins = false, call, rule, false
  building = node
  levels.convert(primitive, call, link, self)
  building = nil
  if rule.keep then
    rule.keep(call)
  end
  if rule.has_many_results then
    self.has_custom_rules = self.has_custom_rules or not primitive.parameters
    return add_results(self, node, { pass_on(self, primitive, call) })
  end
  local result = pass_on(self, primitive, call)
  if #node == 0 or not is_floating(result) then
    return result
  end
  node.value = result
  if not rule.reads then
    pin(self, node, result)
  end
  return (add(self, node))
end

--- The first of `count` inputs that reaches none of the `outputs` except through a barrier, and
--- the name of that barrier.
---@param count integer
---@param outputs table<integer, any> By node number.
---@return integer?, string?
function Tape:find_barred(count, outputs)
  local reached, barred = {}, self.barriers or {}
  for number = #self.nodes, 1, -1 do
    local node = self.nodes[number]
    reached[number] = reached[number] or outputs[number]
    for i = 1, #node, 3 do
      local parent = node[i]
      reached[parent], barred[parent] =
        reached[parent] or reached[number], barred[parent] or barred[number]
    end
  end
  for number = 1, count do
    if barred[number] and not reached[number] then
      return number, barred[number]
    end
  end
end

local IS_HALF = { float16 = true, bfloat16 = true }

--- Half-precision terms would stop counting after a few hundred, so their sum is float32 until it is
--- complete. `gradients[-number]` marks that.
local function accumulate(gradients, number, grad)
  local sum = gradients[number]
  if sum and IS_HALF[sum.dtype] then
    sum, gradients[-number] = sum:astype("float32"), true
  end
  gradients[number] = sum and sum + grad or grad
end

local function propagate(self, node, grad, gradients, patches)
  local call, rule, list = node.call, node.rule, nil
  if node.pins then
    check_pins(self, node.pins)
  end
  for i = 1, #node, 3 do
    local parent, position, index = node[i], node[i + 1], node[i + 2]
    local part, is_patch = index and list, false
    if not part then
      part, is_patch = rule[position](
        grad,
        node.value,
        call[1],
        call[2],
        call[3],
        call[4],
        call[5],
        call[6],
        call[7]
      )
    end
    if index then
      list, part = part, part[index]
    end
    if is_patch then
      patches[parent] = patches[parent] or {}
      table.insert(patches[parent], part)
    elseif part then
      accumulate(gradients, parent, shapes.fit(part, self.nodes[parent].value))
    end
  end
end

--- Turns gradients of outputs into gradients of inputs. Both are keyed by node number, and an input
--- that nothing reaches gets none.
---@param gradients table<integer, any>
function Tape:backward(gradients)
  local nodes, patches = self.nodes, {}
  for number = #nodes, 1, -1 do
    local node = nodes[number]
    if patches[number] then
      accumulate(
        gradients,
        number,
        require("tycho.graph.patches").assemble(patches[number], node.value)
      )
      patches[number] = nil
    end
    local grad = gradients[number]
    grad = gradients[-number] and shapes.fit(grad, node.value) or grad
    if grad and node.rule then
      gradients[number] = false
      propagate(self, node, grad, gradients, patches)
    elseif grad and node[1] then
      gradients[node[1]] = gradients[node[1]] or {}
      gradients[node[1]][node.part] = grad
    end
  end
end

return Tape
