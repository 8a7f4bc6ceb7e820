--- Checks and converts users' arguments. `name` is always the operation, for messages.
local dispatch = require("tycho.dispatch")
local dtypes = require("tycho.dtypes")
local errors = require("tycho.errors")
local ffi = require("ffi")
local handles = require("tycho.handles")
local ty = require("tycho")

local raise, show = errors.raise, errors.show
local int64, uint64 = ffi.typeof("int64_t"), ffi.typeof("uint64_t")

local M = {}

--- Whether a value is a number, a boolean or a 64-bit integer cdata.
---@param value any
---@return boolean
function M.is_scalar(value)
  local kind = type(value)
  return kind == "number"
    or kind == "boolean"
    or (kind == "cdata" and (ffi.istype(int64, value) or ffi.istype(uint64, value)))
end

--- A tensor or its stand-in. Scalars and nested lists are converted as by `ty.tensor`.
---@param name string
---@param value any
---@return tycho.Tensor
function M.tensor(name, value)
  if handles.is_tensor(value) then
    if handles.of(value) == nil then
      raise("%s: the tensor was freed", name)
    end
    return value
  elseif dispatch.is_traced(value) then
    return value
  elseif type(value) ~= "table" and not M.is_scalar(value) then
    raise("%s: expected a tensor, got %s", name, show(value))
  end
  return require("tycho.nested").to_tensor(name, value)
end

--- The same, for what needs the values themselves and so cannot take a stand-in.
---@param name string
---@param value any
---@param done string What is done with it, such as "saved".
---@return tycho.Tensor
function M.concrete(name, value, done)
  local x = M.tensor(name, value)
  if not handles.is_tensor(x) then
    raise("%s: a value that is being traced or differentiated cannot be %s", name, done)
  end
  return x
end

--- As `tensor`, but a scalar is left as it is, to be passed as a weak one.
---@param name string
---@param value any
---@return any
function M.operand(name, value)
  if type(value) == "number" or (not handles.is_tensor(value) and M.is_scalar(value)) then
    return value
  end
  return (M.tensor(name, value))
end

--- An operand that is to be written as `dtype`, in which nested lists are read.
---@param name string
---@param value any
---@param dtype tycho.Dtype
---@return any
function M.values(name, value, dtype)
  if type(value) == "table" and not dispatch.is_traced(value) then
    return require("tycho.nested").to_tensor(name, value, dtype)
  end
  return (M.operand(name, value))
end

--- A new list of tensors.
---@param name string
---@param list any
---@return tycho.Tensor[]
function M.tensors(name, list)
  if type(list) ~= "table" or dispatch.is_traced(list) then
    raise("%s: expected a list of tensors, got %s", name, show(list))
  end
  if #list == 2 then
    return { M.tensor(name, list[1]), (M.tensor(name, list[2])) }
  end
  local tensors = {}
  for i = 1, #list do
    tensors[i] = M.tensor(name, list[i])
  end
  return tensors
end

--- The options that NumPy also takes by position, where their value is a number.
local POSITIONAL = { axis = 1, axes = 1, bins = 1, decimals = 1, k = 1, n = 1, offset = 1, ord = 1 }

--- For a set of options, the one that a bare number stands for.
local numbered = setmetatable({}, { __mode = "k" })

--- The set of option names for `options`. If the first is `axis` or another that NumPy takes by
--- position, a number may stand for a table of it alone. So may a string for `dtype`.
---@param ... string
---@return table<string, true>
function M.allow(...)
  local allowed = {}
  for _, key in ipairs({ ... }) do
    allowed[key] = true
  end
  numbered[allowed] = POSITIONAL[...] and ... or nil
  return allowed
end

local function refuse_option(name, key, allowed)
  local names = {}
  for option in pairs(allowed) do
    table.insert(names, option)
  end
  table.sort(names)
  raise("%s: unknown option %s (the options are %s)", name, show(key), table.concat(names, ", "))
end

local function next_option(name, opts, allowed, previous)
  local key = next(opts, previous)
  if type(key) ~= "nil" and not allowed[key] then
    refuse_option(name, key, allowed)
  end
  return key
end

local NO_OPTIONS = {}

--- The options table, or an empty one that must not be changed. An unknown option is an error.
---@param name string
---@param opts any
---@param allowed table<string, true>
---@return table
function M.options(name, opts, allowed)
  if type(opts) == "nil" then
    return NO_OPTIONS
  elseif type(opts) == "number" and numbered[allowed] then
    return { [numbered[allowed]] = opts }
  elseif type(opts) == "string" and allowed.dtype then
    return { dtype = opts }
  elseif type(opts) ~= "table" or dispatch.is_traced(opts) then
    raise("%s: expected a table of options, got %s", name, show(opts))
  end
  -- A loop would split the caller's trace, so the usual one or two options are checked before it.
  local key = next_option(name, opts, allowed)
  key = key and next_option(name, opts, allowed, key)
  key = key and next_option(name, opts, allowed, key)
  while key do
    key = next_option(name, opts, allowed, key)
  end
  return opts
end

local AXIS_OPTIONS = M.allow("axis")

--- The option `axis` of a function that has no other.
---@param name string
---@param opts any
---@return any
function M.axis_option(name, opts)
  return M.options(name, opts, AXIS_OPTIONS).axis
end

--- A Lua number, also from a 64-bit cdata or a rank-0 tensor.
---@param name string
---@param what string
---@param value any
---@param default number? What nil means; without one, nil is an error.
---@return number
function M.number(name, what, value, default)
  if type(value) == "number" then
    return value
  elseif type(value) == "nil" and default then
    return default
  elseif ty.is_tensor(value) and value.ndim == 0 then
    if dispatch.is_traced(value) and dtypes.kind[value.dtype] == "float" then
      raise("%s: %s cannot be a value that is being differentiated or traced", name, what)
    end
    value = value:item()
  end
  return M.is_scalar(value) and tonumber(value)
    or raise("%s: %s must be a number, got %s", name, what, show(value))
end

--- A number that is neither NaN nor infinite.
---@param name string
---@param what string
---@param value any
---@param default number?
---@return number
function M.finite(name, what, value, default)
  value = M.number(name, what, value, default)
  if value - value ~= 0 then
    raise("%s: %s must be finite, got %s", name, what, value)
  end
  return value
end

--- A number that is neither NaN nor negative.
---@param name string
---@param what string
---@param value any
---@param default number?
---@return number
function M.tolerance(name, what, value, default)
  value = M.number(name, what, value, default)
  if value < 0 or value ~= value then
    raise("%s: %s must be at least 0, got %s", name, what, value)
  end
  return value
end

--- Refuses an argument after the last, where other libraries give that place a meaning.
---@param name string
---@param surplus any
function M.no_more(name, surplus)
  if type(surplus) ~= "nil" then
    raise("%s: %s is one argument too many", name, show(surplus))
  end
end

--- A whole number of at most 2^53 in magnitude.
---@param name string
---@param what string
---@param value any
---@param default integer?
---@param least integer?
---@return integer
function M.integer(name, what, value, default, least)
  local number = M.number(name, what, value, default)
  if number ~= math.floor(number) or math.abs(number) > 2 ^ 53 then
    raise("%s: %s must be an integer, got %s", name, what, show(number))
  elseif least and number < least then
    raise("%s: %s must be at least %d, got %d", name, what, least, number)
  end
  return number
end

---@param name string
---@param what string
---@param value any
---@param default boolean? What nil means; false unless given.
---@return boolean
function M.boolean(name, what, value, default)
  if type(value) == "nil" then
    return default or false
  elseif type(value) ~= "boolean" then
    raise("%s: %s must be true or false, got %s", name, what, show(value))
  end
  return value
end

--- One of `choices`; nil means the first.
---@param name string
---@param what string
---@param value any
---@param choices string[]
---@return string
function M.choice(name, what, value, choices)
  if type(value) == "nil" then
    return choices[1]
  end
  for i = 1, #choices do
    if rawequal(value, choices[i]) then
      return value
    end
  end
  return raise(
    "%s: %s must be one of %s, got %s",
    name,
    what,
    table.concat(choices, ", "),
    show(value)
  )
end

--- A dtype's code in the C API.
---@param name string
---@param dtype any
---@param default tycho.Dtype? What nil means; without one, nil is an error.
---@return integer
function M.dtype(name, dtype, default)
  return dtypes.code[type(dtype) == "nil" and default or dtype]
    or raise(
      "%s: unknown dtype %s (the dtypes are %s)",
      name,
      show(dtype),
      table.concat(dtypes.name, ", ", 0)
    )
end

--- A new list of integers, from a list or a single one.
---@param name string
---@param what string What one entry is.
---@param value any
---@param least integer?
---@return integer[]
function M.integers(name, what, value, least)
  if type(value) ~= "table" or dispatch.is_traced(value) then
    return { M.integer(name, what, value, nil, least) }
  elseif #value == 0 and next(value) then
    raise("%s: expected a list, got a table with the key %s", name, show((next(value))))
  end
  if #value == 1 then
    return { M.integer(name, what, value[1], nil, least) }
  elseif #value == 2 then -- without a loop, the caller's trace goes on
    return {
      M.integer(name, what, value[1], nil, least),
      (M.integer(name, what, value[2], nil, least)),
    }
  end
  local list = {}
  for i = 1, #value do
    list[i] = M.integer(name, what, value[i], nil, least)
  end
  return list
end

---@param name string
---@param shape any
---@return integer[]
function M.shape(name, shape)
  return M.integers(name, "a size", shape, 0)
end

--- An axis from 1 to ndim; a negative one counts from the end.
---@param name string
---@param axis any
---@param ndim integer
---@param default integer?
---@return integer
function M.axis(name, axis, ndim, default)
  axis = M.integer(name, "axis", axis, default)
  if axis == 0 or math.abs(axis) > ndim then
    local hint = axis == 0 and " (axes start at 1)" or ""
    raise("%s: axis %d is out of range for a tensor of rank %d%s", name, axis, ndim, hint)
  end
  return axis < 0 and ndim + 1 + axis or axis
end

--- A list of distinct axes, from one axis or a list; nil means all.
---@param name string
---@param axes any
---@param ndim integer
---@return integer[]
function M.axes(name, axes, ndim)
  local list, seen = type(axes) == "nil" and {} or M.integers(name, "axis", axes), {}
  for i = 1, type(axes) == "nil" and ndim or #list do
    list[i] = M.axis(name, list[i] or i, ndim)
    if seen[list[i]] then
      raise("%s: axis %d is repeated", name, list[i])
    end
    seen[list[i]] = true
  end
  return list
end

--- The same as the C API's bit mask.
---@param name string
---@param axes any
---@param ndim integer
---@return integer
function M.axis_mask(name, axes, ndim)
  if type(axes) == "nil" then
    return 0xffffffff
  elseif type(axes) == "number" then
    return 2 ^ (M.axis(name, axes, ndim) - 1)
  end
  local mask = 0
  for _, axis in ipairs(M.axes(name, axes, ndim)) do
    mask = mask + 2 ^ (axis - 1)
  end
  return mask
end

--- A tensor that is to be written: the option `out`, unless `what` names another argument.
---@param name string
---@param out any
---@param what string?
---@return tycho.Tensor
function M.out(name, out, what)
  if not ty.is_tensor(out) then
    raise("%s: %s must be a tensor, got %s", name, what or "out", show(out))
  end
  return M.tensor(name, out)
end

--- Writes a finished result to the option `out`, which has its shape, and returns that.
--- Without the option it returns the result.
---@param name string
---@param out any
---@param result tycho.Tensor
---@return tycho.Tensor
function M.deliver(name, out, result)
  if type(out) == "nil" then
    return result
  end
  local wanted, given = errors.shape(result.shape), errors.shape(M.out(name, out).shape)
  if wanted ~= given then
    raise("%s: output is %s, the result is %s", name, given, wanted)
  elseif dtypes.kind[result.dtype] == "float" and dtypes.kind[out.dtype] ~= "float" then
    raise("%s: the result is %s, which out (%s) cannot hold", name, result.dtype, out.dtype)
  end
  return ty.assign(out, result)
end

return M
