--- The C API for tensors that Lua owns: `native.map(op, a, b)` calls `ty_map`. Each wrapper is
--- written from the function's prototype on first use:
---
--- - the context is supplied, and a failed status raises its message at the user's line;
--- - each `ty_tensor **` becomes a return value, nil if it was set to NULL;
--- - a `ty_tensor *` takes a tensor, nil, or a scalar, which is passed as a weak one;
--- - a `ty_tensor *const *` takes a list of tensors;
--- - a `const int64_t *` takes an FFI array, nil, or a list of at most TY_MAX_DIMS integers;
--- - if memory runs out, garbage is collected and the call is tried again.
---
--- Any allocation can run a finaliser, whose own calls reuse the weak scalars and arrays that
--- arguments are put in. So a call prepares its arguments again if another has come between.
local c = require("tycho.c")
local dispatch = require("tycho.dispatch")
local errors = require("tycho.errors")
local ffi = require("ffi")
local handles = require("tycho.handles")
local host = require("tycho.host")
require("tycho.tensor")

local C, context = c.enums, c.context
local handle_of, weak_number = handles.of, c.functions.number

local support = {
  ffi = ffi,
  context = context,
  binding = c.binding,
  Tensor = handles.Tensor,
  own = handles.own,
  result = ffi.cast("ty_tensor **", c.binding.result),
  claim = ffi.cast("int32_t (*)(ty_binding *, ty_status)", host.claim_result),
  unclaimed = ffi.cast("ty_tensor *(*)(ty_binding *)", host.take_unclaimed),
  dispatch = dispatch,
}

---@param handle ffi.cdata*
---@return tycho.Tensor?
function support.take(handle)
  return handle ~= nil and handles.adopt(handle) or nil
end

local scalar = ffi.new("int64_t[1]")

---@param value any
---@return ffi.cdata*?
function support.scalar(value)
  if type(value) == "number" then
    return (weak_number(context, value))
  elseif type(value) == "nil" then
    return nil
  elseif dispatch.is_traced(value) then
    dispatch.refuse_escaped()
  end
  scalar[0] = value
  local dtype = type(value) == "boolean" and C.TY_BOOL
    or ffi.istype("uint64_t", value) and C.TY_UINT64
    or C.TY_INT64
  return c.functions.scalar(context, dtype, scalar)
end

---@param pair ffi.cdata* Room for two.
---@param list tycho.Tensor[]
---@return ffi.cdata*
function support.tensors(pair, list)
  if list[1] and not list[3] then
    pair[0], pair[1] = handle_of(list[1]), handle_of(list[2] or list[1])
    return pair
  end
  local array = ffi.new("ty_tensor *[?]", #list)
  for i = 1, #list do
    array[i - 1] = handle_of(list[i])
  end
  return array
end

---@param array ffi.cdata* Room for TY_MAX_DIMS.
---@param list integer[]|ffi.cdata*|nil
---@return ffi.cdata*?
function support.integers(array, list)
  if type(list) ~= "table" then
    return list
  end
  -- A loop would end the caller's trace, so the usual few entries do without one.
  array[0], array[1], array[2], array[3] = list[1] or 0, list[2] or 0, list[3] or 0, list[4] or 0
  if list[5] then
    -- C refuses a longer list by its stated length.
    for i = 5, math.min(#list, C.TY_MAX_DIMS) do
      array[i - 1] = list[i]
    end
  end
  return array
end

--- Returns if the call is worth another try.
---@param status integer
---@param failures integer
function support.recover(status, failures)
  if failures > 2 or status ~= C.TY_OUT_OF_MEMORY then
    errors.raise("%s", errors.printable(ffi.string(c.functions.error(context))))
  end
  if failures == 1 then
    handles.collect()
  else
    handles.collect_thoroughly()
  end
end

-- The retry also keeps the arguments alive until C has returned. Here and on other hot paths,
-- parentheses prevent a tail call: LuaJIT gives up on a trace that makes more than a few.
local WRAPPER = [[
local call, s = ...
local context, binding, scalar, integers = s.context, s.binding, s.scalar, s.integers
local take, own, claim, result = s.take, s.own, s.claim, s.result
local dispatch, istype, Tensor = s.dispatch, s.ffi.istype, s.Tensor
$arrays
local function wrapper($parameters)
  $interception
  $places
  dispatch.undisturbed = true
  local $prepared = $arguments
  if not dispatch.undisturbed then return wrapper($parameters) end
  dispatch.undisturbed = false
  $call
end
return wrapper]]

local CALL = [[
local status = call($prepared)
if status ~= 0 then
  for failures = 1, 3 do
    s.recover(status, failures)
    status = call($arguments)
    if status == 0 then break end
  end
end
return $results]]

-- Most calls have one result, which C puts in a slot.
local CALL_WITH_RESULT = [[
local slot = claim(binding, call($prepared))
if slot >= 0 then return (own(slot)) end
for failures = 1, 3 do
  if slot >= -1 then break end
  s.recover(-1 - slot, failures)
  slot = claim(binding, call($arguments))
end
return slot >= 0 and own(slot) or take(s.unclaimed(binding))]]

local INTERCEPTION = "if dispatch.level then return dispatch.intercept(%s) end"

--- What a wrapper does with a parameter of a prototype.
---@param parameter string
---@return "context"|"result"|"tensors"|"tensor"|"integers"|"plain"
local function kind_of(parameter)
  return parameter:find("ty_context") and "context"
    or parameter:find("ty_tensor %*%*") and "result"
    or parameter:find("ty_tensor %*const %*") and "tensors"
    or parameter:find("ty_tensor %*") and "tensor"
    or parameter:find("const int64_t %*") and "integers"
    or "plain"
end

---@param name string
---@param intercepted boolean
---@return string
local function write_wrapper(name, intercepted)
  local _, _, prototype = host.find_function(name)
  local arrays, places, parameters, arguments, prepared, results = {}, {}, {}, {}, {}, {}
  local has_one_result = select(2, prototype:gsub("ty_tensor %*%*", "")) == 1
  for parameter in prototype:gmatch("[^,]+") do
    local v = "v" .. #arguments
    local argument, kind = v, kind_of(parameter)
    if kind == "context" then
      argument = "context"
    elseif kind == "result" then
      argument = has_one_result and "result" or v
      table.insert(places, ("local %s = s.ffi.new('ty_tensor *[1]')"):format(v))
      table.insert(results, ("take(%s[0])"):format(v))
    else
      table.insert(parameters, v)
      if kind == "tensors" then
        table.insert(arrays, ("local %s_pair = s.ffi.new('ty_tensor *[2]')"):format(v))
        argument = ("s.tensors(%s_pair, %s)"):format(v, v)
      elseif kind == "tensor" then
        argument = ("istype(Tensor, @) and binding.handles[@._slot] or scalar(@)"):gsub("@", v)
      elseif kind == "integers" then
        table.insert(arrays, ("local %s_array = s.ffi.new('int64_t[%d]')"):format(v, C.TY_MAX_DIMS))
        argument = ("integers(%s_array, %s)"):format(v, v)
      end
    end
    table.insert(arguments, argument)
    table.insert(prepared, "prepared_" .. v)
  end
  local forwarded = table.concat({ ("%q"):format(name), unpack(parameters) }, ", ")
  local template = WRAPPER:gsub("%$call", has_one_result and CALL_WITH_RESULT or CALL)
  return (
    template:gsub("%$(%a+)", {
      arrays = table.concat(arrays, "\n"),
      parameters = table.concat(parameters, ", "),
      interception = intercepted and INTERCEPTION:format(forwarded) or "",
      places = has_one_result and "" or table.concat(places, "\n"),
      prepared = table.concat(prepared, ", "),
      arguments = table.concat(arguments, ", "),
      results = table.concat(results, ", "),
    })
  )
end

---@param intercepted boolean
---@return table<string, any>
local function wrappers(intercepted)
  return setmetatable({}, {
    __index = function(made, name)
      local call, source = c.functions[name], write_wrapper(name, intercepted)
      made[name] = assert(load(source, "=[tycho.native." .. name .. "]"))(call, support)
      return made[name]
    end,
  })
end

local native = wrappers(true)

--- The same functions for the interceptor itself: they always reach C.
native.direct = wrappers(false)

native.kind_of, native.support = kind_of, support

return native
