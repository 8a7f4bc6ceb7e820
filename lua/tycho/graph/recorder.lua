--- Tracing. A recorder runs a function on stand-ins that carry example values, and notes each call on
--- them as a node. Calls without stand-ins just run, which folds constants; the recorder then guards
--- what they read, so that a write to it ends the graph's validity.
local dispatch = require("tycho.dispatch")
local errors = require("tycho.errors")
local handles = require("tycho.handles")
local levels = require("tycho.graph.levels")
local shapes = require("tycho.graph.shapes")

local is_tensor, is_traced = handles.is_tensor, dispatch.is_traced

--- A tensor in a graph: an input, a constant, or a result of a node.
---@class tycho.GraphValue
---@field id integer
---@field shape integer[]
---@field dtype tycho.Dtype
---@field place tycho.Place? Where an input comes from.
---@field constant tycho.Tensor? Read anew by each run.
---@field node tycho.GraphNode?
local Value = {}

---@class tycho.GraphNode
---@field primitive tycho.Primitive
---@field call any[] With values in place of tensors.
---@field results tycho.GraphValue[]

---@class tycho.Recorder: tycho.Level
---@field name string
---@field nodes tycho.GraphNode[]
---@field values tycho.GraphValue[]
---@field examples table<any, tycho.Tensor> By stand-in, and no longer than it lives.
---@field constants table<tycho.Tensor, tycho.GraphValue>
---@field revisions table<tycho.Tensor, number> Of the constants, when first used.
---@field made table<tycho.Tensor, boolean> The real tensors that the function made; true once read.
---@field captured table<tycho.Tensor, number> The others that it read, with their revisions.
---@field is_repeatable boolean Whether running the nodes does all that the function did.
local Recorder = {}
Recorder.__index = Recorder

---@param value any
---@return boolean
function Recorder.is_value(value)
  return type(value) == "table" and getmetatable(value) == Value
end

---@param name string
---@return tycho.Recorder
function Recorder.new(name)
  local self = setmetatable({
    name = name,
    nodes = {},
    values = {},
    examples = setmetatable({}, { __mode = "k" }),
    constants = {},
    revisions = {},
    made = setmetatable({}, { __mode = "k" }),
    captured = {},
    is_repeatable = true,
  }, Recorder)
  self.recorder = self
  return self
end

local function new_value(self, example)
  local value = { id = #self.values + 1, shape = example.shape, dtype = example.dtype }
  self.values[value.id] = setmetatable(value, Value)
  return value
end

---@return any
local function stand_in(self, value, example)
  local x = dispatch.Traced(self.serial, value.id)
  self.examples[x] = example
  return x
end

--- A stand-in for the tensor at a place in the arguments.
---@param place tycho.Place
---@return tycho.Tensor
function Recorder:input(place)
  local value = new_value(self, place.value)
  value.place = place
  return stand_in(self, value, place.value)
end

function Recorder:unwrap(x)
  return self.examples[x]
end

--- The graph's value for a stand-in or a real tensor. Anything else stays as it is.
---@return any
function Recorder:value_of(x)
  if is_traced(x) then
    return x._level == self.serial and self.values[x._index] or dispatch.refuse_escaped()
  elseif not is_tensor(x) then
    return x
  elseif not self.constants[x] then
    self.constants[x], self.revisions[x] = new_value(self, x), levels.revision(x)
    self.constants[x].constant = x
    handles.keep(x)
  end
  return self.constants[x]
end

local function note_read(self, x)
  if is_tensor(x) and self.made[x] ~= nil then
    self.made[x] = true
  elseif is_tensor(x) and not self.captured[x] then
    self.captured[x] = levels.revision(x)
  end
  return x
end

local function note_made(self, ...)
  for i = 1, select("#", ...) do
    local x = select(i, ...)
    if x then
      self.made[x] = false
    end
  end
  return ...
end

--- Runs a call that has no stand-ins.
local function observe(self, primitive, call)
  local name, effect, first = primitive.name, primitive.effect, call[primitive.operands[1]]
  local is_foreign = first and self.made[first] == nil
  if effect == "outside" or effect == "writes" and is_foreign then
    self.is_repeatable = false
  elseif name ~= "view" and effect ~= "inert" then
    levels.convert(primitive, call, note_read, self)
  end
  if is_foreign and (name == "view" or name == "reshape") then
    return levels.run(primitive, call) -- as foreign as the storage that it may share
  end
  return note_made(self, levels.run(primitive, call))
end

local function has_unknown_shape(name, call)
  local keys = name == "gather" and call[5]
  return name == "nonzero" or keys and is_traced(keys[1]) and keys[1].dtype == "bool"
end

local function check_traceable(self, primitive, call)
  if primitive.effect == "reads" then
    errors.raise(
      "%s: cannot read or branch on a traced value, which differs from call to call; "
        .. "choose with ty.where, or return the value",
      self.name
    )
  elseif primitive.effect ~= "pure" then
    levels.refuse(primitive, "traced")
  elseif has_unknown_shape(primitive.name, call) then
    local problem =
      "%s: selecting by a traced mask gives a shape that depends on values; use ty.where"
    errors.raise(problem, self.name)
  end
end

local function example_of(self, x)
  return is_traced(x) and self.examples[x] or x
end

function Recorder:apply(primitive, call)
  if primitive.parameters and not levels.innermost(primitive, call) then
    return observe(self, primitive, call)
  end
  check_traceable(self, primitive, call)
  if primitive.name == "view" then
    shapes.keep_view(call)
  end
  local examples = { unpack(call, 1, 7) }
  levels.convert(primitive, examples, example_of, self)
  local results = { levels.run(primitive, examples) }
  if primitive.name == "reshape" then
    call[3] = results[1].shape
  end
  levels.convert(primitive, call, self.value_of, self)
  local node = { primitive = primitive, call = call, results = {} }
  self.nodes[#self.nodes + 1] = node
  for i, example in ipairs(results) do
    local value = new_value(self, example)
    value.node, node.results[i], results[i] = node, value, stand_in(self, value, example)
  end
  return unpack(results)
end

--- Ends the recording. Gives the tensors whose values are folded into constants, each with the
--- revision that it must keep, in a table that holds only the captured ones alive.
---@return { tensors: tycho.Tensor[], revisions: number[], captured: table }
function Recorder:guards()
  for x, revision in pairs(self.revisions) do
    if levels.revision(x) ~= revision then
      local problem = "%s: a tensor of shape %s was changed after the graph had used it; use a copy"
      errors.raise(problem, self.name, errors.shape(self.constants[x].shape))
    end
  end
  local tensors, revisions = setmetatable({}, { __mode = "v" }), {}
  local function guard(x, revision)
    self.is_repeatable = self.is_repeatable and revision >= 0
    revisions[#revisions + 1] = revision
    tensors[#revisions] = x
    handles.keep(x)
  end
  for x, revision in pairs(self.captured) do
    guard(x, revision)
  end
  -- The function may have left one of its own where others can write to it.
  for x, was_read in pairs(self.made) do
    if was_read then
      guard(x, levels.revision(x))
    end
  end
  return { tensors = tensors, revisions = revisions, captured = self.captured }
end

return Recorder
