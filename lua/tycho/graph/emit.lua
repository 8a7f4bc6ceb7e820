--- Writes a graph as straight-line Lua that calls C directly. Intermediates never become Lua objects:
--- they live in registers, an array that the code owns, and each is released
--- at its last use. If a run is abandoned, collecting the code releases what they hold.
local Code = require("tycho.graph.code")
local Recorder = require("tycho.graph.recorder")
local c = require("tycho.c")
local dtypes = require("tycho.dtypes")
local errors = require("tycho.errors")
local ffi = require("ffi")
local handles = require("tycho.handles")
local levels = require("tycho.graph.levels")
local native = require("tycho.native")
local simplify = require("tycho.graph.simplify")
local views = require("tycho.views")

local is_value, support = Recorder.is_value, native.support

-- A few nodes can share the trace of their caller.
local FEW_NODES, NODES_IN_A_TRACE = 8, 32

local Emitter = {}
Emitter.__index = Emitter

local function share(handle)
  c.functions.retain(handle)
  return (handles.adopt(handle))
end

function Emitter:take_register()
  if #self.free > 0 then
    return table.remove(self.free)
  end
  self.register_count = self.register_count + 1
  return self.register_count - 1
end

function Emitter:release(slot)
  self.free[#self.free + 1] = slot
  return (" s = g[%d] g[%d] = nil release(s)"):format(slot, slot)
end

--- An expression for the C tensor of a value or a weak scalar.
function Emitter:handle(x)
  if type(x) == "nil" then
    return "nil"
  elseif not is_value(x) then
    local handle = support.scalar(x)
    if handle == nil then
      errors.raise("compile: out of memory")
    end
    local scalar = share(handle)
    handles.keep(scalar)
    self.owners[scalar] = true
    return ("h[%d]"):format(scalar._slot)
  elseif x.place then
    return ("h[v[%d]._slot]"):format(self.inputs[x.place])
  elseif x.constant then
    self.owners[x.constant] = true
    return ("h[%d]"):format(x.constant._slot)
  end
  return ("g[%d]"):format(self.slots[x])
end

function Emitter:array(kind, list)
  if not list then
    return "nil"
  elseif kind == "integers" then
    return self.code:literal(ffi.new("int64_t[?]", #list + 1, list))
  end
  local array = self.code:literal(ffi.new("ty_tensor *[?]", #list))
  for i, x in ipairs(list) do
    self.code:add("%s[%d] = %s", array, i - 1, self:handle(x))
  end
  return array
end

--- Writes a call of C, which is repeated if collecting garbage may help.
function Emitter:call(name, arguments)
  local code = self.code
  local label = #code.statements
  code.scope["ty_" .. name] = c.functions[name]
  local statement = "::n%d:: s = ty_%s(%s) if s ~= 0 then recover(g, s, %d) goto n%d end"
  code:add(statement, label, name, arguments, label, label)
end

--- Writes a node, and gives the registers of its results.
function Emitter:native_node(node)
  local arguments, slots, position = {}, {}, 0
  for i, kind in ipairs(node.primitive.parameters) do
    if kind == "context" then
      arguments[i] = "context"
    elseif kind == "result" then
      slots[#slots + 1] = self:take_register()
      arguments[i] = "g + " .. slots[#slots]
    else
      position = position + 1
      local argument = node.call[position]
      arguments[i] = kind == "tensor" and self:handle(argument)
        or kind == "plain" and self.code:literal(argument)
        or self:array(kind, argument)
    end
  end
  self:call(node.primitive.name, table.concat(arguments, ", "))
  return slots
end

--- Runs a tag or a custom_op on `tensors`, and leaves its results in registers.
local function run_in_lua(node, tensors, registers, slots)
  node = simplify.copy(node)
  local call, taken = node.call, 0
  simplify.each_operand(node, function()
    taken = taken + 1
    return tensors[taken]
  end)
  local results = { levels.run(node.primitive, call) }
  for i, value in ipairs(node.results) do
    local result = results[i]
    if
      not result
      or result.dtype ~= value.dtype
      or not views.same_shape(result.shape, value.shape)
    then
      local problem = "%s: result %d was %s %s when it was traced, and must stay so"
      errors.raise(problem, call[1].name, i, value.dtype, errors.shape(value.shape))
    end
    c.functions.retain(handles.of(result))
    registers[slots[i]] = handles.of(result)
  end
  for _, list_of_own in ipairs({ tensors, results }) do
    for _, x in ipairs(list_of_own) do
      handles.free(x)
    end
  end
end

function Emitter:lua_node(node)
  local code, tensors, slots = self.code, {}, {}
  simplify.each_operand(node, function(_, value)
    tensors[#tensors + 1] = ("share(%s)"):format(self:handle(value))
  end)
  for i = 1, #node.results do
    slots[i] = self:take_register()
  end
  local statement = "run_in_lua(%s, { %s }, g, %s) h = binding.handles"
  code:add(statement, code:literal(node), table.concat(tensors, ", "), code:literal(slots))
  return slots
end

--- The value whose storage a node's result has: itself, or what it reshapes. A view has none.
function Emitter:storage_of(node, value)
  local name = node.primitive.name
  if name == "reshape" then
    return self.storages[node.call[1]]
  end
  return name ~= "view" and value or nil
end

--- Gives a register for each output, with storage that nothing else can reach.
function Emitter:outputs(outputs)
  local slots, taken = {}, {}
  for i, value in ipairs(outputs) do
    local storage = self.storages[value]
    if storage and not taken[storage] then
      slots[i], taken[storage] = self.slots[value], true
    else
      slots[i] = self:take_register()
      local arguments = ("context, g + %d, %s, %d"):format(
        slots[i],
        self:handle(value),
        dtypes.code[value.dtype]
      )
      self:call("cast", arguments)
    end
  end
  local is_handed_out = {}
  for _, slot in ipairs(slots) do
    is_handed_out[slot] = true
  end
  for _, value in ipairs(outputs) do
    local slot = self.slots[value]
    if slot and not is_handed_out[slot] then
      is_handed_out[slot] = true
      self.code:add("%s", self:release(slot))
    end
  end
  return slots
end

--- Builds the results in `v` after the arguments, and gives the expressions for them.
function Emitter:results(places, slots, first)
  local code, names, roots, taken = self.code, {}, {}, 0
  for i, place in ipairs(places) do
    local name, value = ("v[%d]"):format(first + i), place.value
    names[place] = name
    if is_value(value) then
      taken = taken + 1
      local statement = "s = g[%d] g[%d] = nil %s = adopt(s)"
      code:add(statement, slots[taken], slots[taken], name)
    elseif place.count then
      local metatable = code:literal(place.metatable)
      code:add(
        "%s = setmetatable(new(%d, %d), %s)",
        name,
        place.length,
        math.max(place.count - place.length, 0),
        metatable
      )
    else
      code:add("%s = %s", name, code:literal(value))
    end
    if place.parent then
      code:add("rawset(%s, %s, %s)", names[place.parent], code:literal(place.key), name)
    else
      roots[#roots + 1] = name
    end
  end
  return roots
end

local function note_use(uses, value)
  uses[value] = (uses[value] or 0) + 1
end

local function release_if_spent(self, value)
  self.uses[value] = (self.uses[value] or 1) - 1
  if self.uses[value] == 0 and self.slots[value] then
    local statements = self.code.statements
    statements[#statements] = statements[#statements] .. self:release(self.slots[value])
  end
end

local function release_registers(registers)
  for i = 0, ffi.sizeof(registers) / ffi.sizeof("ty_tensor *") - 1 do
    c.functions.release(registers[i])
    registers[i] = nil
  end
end

local function recovery()
  local last, failures = nil, 0
  return function(registers, status, label)
    failures, last = label == last and failures % 3 + 1 or 1, label
    local recovered, problem = pcall(support.recover, status, failures)
    if not recovered then
      release_registers(registers)
      error(problem, 0)
    end
  end
end

--- A function that runs the nodes on the arguments in `v`, and returns the results. `v[0]` is set
--- while it runs and after it has failed, and then it must not be entered.
---@param nodes tycho.GraphNode[]
---@param outputs tycho.GraphValue[] One for each value among the `results`.
---@param arguments tycho.Place[]
---@param results tycho.Place[]
---@param v table
---@return function
return function(nodes, outputs, arguments, results, v)
  local owners = {}
  local code = Code.new({
    v = v,
    context = c.context,
    release = c.functions.release,
    adopt = handles.adopt,
    recover = recovery(),
    share = share,
    run_in_lua = run_in_lua,
    new = require("table.new"),
    clear = require("table.clear"),
  })
  local self = setmetatable(
    { code = code, owners = owners, free = {}, slots = {}, uses = {}, inputs = {}, storages = {} },
    Emitter
  )
  self.register_count = 0
  for i, place in ipairs(arguments) do
    self.inputs[place] = i
  end
  for _, node in ipairs(nodes) do
    simplify.each_operand(node, note_use, self.uses)
  end
  for _, value in ipairs(outputs) do
    note_use(self.uses, value)
  end

  for number, node in ipairs(nodes) do
    if number % NODES_IN_A_TRACE == FEW_NODES then
      code:split_trace()
    end
    local slots = node.primitive.parameters and self:native_node(node) or self:lua_node(node)
    simplify.each_operand(node, release_if_spent, self)
    for i, slot in ipairs(slots) do
      local value = node.results[i] or {}
      self.slots[value], self.storages[value] = slot, self:storage_of(node, value)
      if not self.uses[value] then
        release_if_spent(self, value)
      end
    end
  end
  local roots = self:results(results, self:outputs(outputs), #arguments)
  code.scope.g = ffi.gc(ffi.new("ty_tensor *[?]", self.register_count), release_registers)
  local locals = {}
  for i = 1, #roots do
    locals[i] = "r" .. i
  end
  local names = table.concat(locals, ", ")
  local keep = #roots > 0 and ("local %s = %s"):format(names, table.concat(roots, ", ")) or ""
  -- Naming the constants' owners keeps them alive with the code.
  return code:finish("", "v[0] = " .. code:literal(owners), keep .. " clear(v) return " .. names)
end
