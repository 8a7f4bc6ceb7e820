--- Writes the test of whether a graph applies to a call: the same tables and keys, tensors of the
--- same shapes and dtypes, equal other values, and no change to anything that was folded or
--- captured.
local Code = require("tycho.graph.code")
local c = require("tycho.c")
local dtypes = require("tycho.dtypes")
local ffi = require("ffi")
local handles = require("tycho.handles")

local M = {}

--- Whether two values that are neither tensors nor tables are interchangeable.
---@return boolean
function M.same(a, b)
  if type(a) == "number" and type(b) == "number" then
    return a == b and 1 / a == 1 / b or a ~= a and b ~= b
  end
  return rawequal(a, b)
    or (
        ffi.istype("int64_t", a) and ffi.istype("int64_t", b)
        or ffi.istype("uint64_t", a) and ffi.istype("uint64_t", b)
      )
      and a == b
end

--- Raw equality is quicker, and enough but for zeros, NaN and 64-bit integers.
local function test_value(code, expression, value, outcome)
  local is_special = rawequal(value, 0) or type(value) == "number" and value ~= value
  is_special = is_special or type(value) == "cdata" and not handles.is_tensor(value)
  local test = "if not %s(%s, %s) then return %s end"
  code:add(test, is_special and "same" or "rawequal", expression, code:literal(value), outcome)
end

local function test_tensor(code, name, x)
  local sizes = {}
  for axis, size in ipairs(x.shape) do
    sizes[axis] = (" or shape(s)[%d] ~= %d"):format(axis - 1, size)
  end
  code:add(
    "if not istype(Tensor, %s) then return false end s = h[%s._slot] "
      .. "if s == nil or dtype(s) ~= %d or ndim(s) ~= %d%s then return false end",
    name,
    name,
    dtypes.code[x.dtype],
    x.ndim,
    table.concat(sizes)
  )
end

local function count_keys(value)
  local count = 0
  for _ in next, value do
    count = count + 1
  end
  return count
end

--- Each key is tested on its own, so it is enough that there are no more.
local function test_count(code, name, count, outcome)
  if count > 16 then
    code:add("if count_keys(%s) > %d then return %s end", name, count, outcome)
  else -- a loop would end the caller's trace
    local steps = ("s = next(%s, s) "):format(name):rep(count)
    code:add("s = nil %s if next(%s, s) ~= nil then return %s end", steps, name, outcome)
  end
end

local function test_table(code, name, place)
  local test = "if type(%s) ~= 'table' or not rawequal(getmetatable(%s), %s) then return false end"
  code:add(test, name, name, code:literal(getmetatable(place.value)))
  test_count(code, name, place.count, "false")
end

--- What the function changed itself, such as a count of its calls, is left out.
local function test_capture(code, capture)
  local owner, read, value = capture.owner, capture.read, capture.value
  if read then
    if M.same(read(), value) then
      test_value(code, code:literal(read) .. "()", value, "'stale'")
    end
  elseif capture.count then
    if count_keys(owner) == capture.count then
      test_count(code, code:literal(owner), capture.count, "'stale'")
    end
  elseif M.same(rawget(owner, capture.key), value) then
    local entry = ("rawget(%s, %s)"):format(code:literal(owner), code:literal(capture.key))
    test_value(code, entry, value, "'stale'")
  end
end

--- For any table `v`, the result makes a function of a call's arguments. That gives true if the
--- graph applies, having left the value at places[i] in v[i]; "stale" if the graph is to be dropped;
--- and otherwise false.
---@param places tycho.Place[] Of the traced call's arguments.
---@param count integer How many arguments it had.
---@param guards table From Recorder:guards.
---@param captures tycho.Capture[] As they were before the call.
---@return fun(v: table): function
function M.prepare(places, count, guards, captures)
  local f = c.functions
  local code = Code.new({
    guarded = guards.tensors,
    istype = ffi.istype,
    Tensor = handles.Tensor,
    dtype = f.dtype_of,
    ndim = f.ndim,
    shape = f.shape,
    revision = f.revision,
    same = M.same,
    count_keys = count_keys,
  })
  local names, roots = {}, {}
  for i, place in ipairs(places) do
    local name, value = ("v[%d]"):format(i), place.value
    names[place] = name
    if place.parent then
      code:add("%s = rawget(%s, %s)", name, names[place.parent], code:literal(place.key))
    else
      roots[#roots + 1] = name
    end
    if handles.is_tensor(value) then
      test_tensor(code, name, value)
    elseif place.count then
      test_table(code, name, place)
    else
      test_value(code, name, value, "false")
    end
  end
  for _, capture in ipairs(captures) do
    test_capture(code, capture)
  end
  for i, revision in ipairs(guards.revisions) do
    local test = "s = guarded[%d] if s and revision(h[s._slot]) ~= %d then return 'stale' end"
    code:add(test, i, revision)
  end
  local first = ("if select('#', ...) ~= %d then return false end"):format(count)
  first = count > 0 and ("%s %s = ..."):format(first, table.concat(roots, ", ")) or first
  return function(v)
    code.scope.v = v
    return code:finish("...", first, "return true")
  end
end

return M
