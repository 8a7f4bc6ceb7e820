--- Tensors to and from nested Lua lists.
local args = require("tycho.args")
local c = require("tycho.c")
local dispatch = require("tycho.dispatch")
local dtypes = require("tycho.dtypes")
local element = require("tycho.element")
local errors = require("tycho.errors")
local handles = require("tycho.handles")
local native = require("tycho.native")
local new_table = require("table.new")

local raise, show = errors.raise, errors.show

local M = {}

--- Where an axis is empty, the empty lists count as the elements.
local function check_size(name, shape)
  local size = 1
  for _, length in ipairs(shape) do
    size = size * length
    if size >= 2 ^ 27 then
      raise("%s: shape %s has too many elements for Lua lists", name, errors.shape(shape))
    end
  end
end

---@param x tycho.Tensor
---@return any
function M.from_tensor(x)
  local shape, via = x.shape, element.carrier(x.dtype)
  check_size("totable", shape)
  local array, to_lua, read = via.array(x.size), via.to_lua, 0
  native.read(array, via.code, x)
  -- As an upvalue, the array would become a constant of a trace, and stay alive with it.
  local function list_along(axis, values)
    local length = shape[axis]
    local list = new_table(length, 0)
    if axis < #shape then
      for i = 1, length do
        list[i] = list_along(axis + 1, values)
      end
    else
      for i = 1, length do
        list[i] = to_lua(values, read + i - 1)
      end
      read = read + length
    end
    return list
  end
  if #shape == 0 then
    return to_lua(array, 0)
  end
  return list_along(1, array)
end

local function unwrap(name, value)
  if handles.is_tensor(value) then
    return M.from_tensor(args.tensor(name, value))
  end
  return value
end

--- The shape, size and first element, judging by the first entry at each depth.
local function measure(name, value)
  local shape, size = {}, 1
  value = unwrap(name, value)
  while type(value) == "table" do
    if #shape == c.enums.TY_MAX_DIMS then
      raise("%s: the lists are nested more than %d deep", name, #shape)
    elseif #value == 0 and next(value) then
      raise("%s: expected a list, got a table with the key %s", name, show((next(value))))
    end
    shape[#shape + 1], size = #value, size * #value
    value = unwrap(name, value[1])
  end
  check_size(name, shape)
  return shape, size, value
end

--- The open interval of numbers that truncate to a value of an integer dtype.
local function bounds(dtype)
  local kind, span = dtypes.kind[dtype], 2 ^ (8 * dtypes.bytes[dtype])
  if kind == "int" then
    return -span / 2 - math.max(1, span * 2 ^ -53), span / 2
  elseif kind == "uint" then
    return -1, span
  end
end

--- Without a dtype: bool if all the elements are booleans, a 64-bit cdata's own dtype if there is
--- one among whole numbers, and otherwise float64.
---@param name string
---@param value any A scalar or nested lists, in which tensors may stand for lists or scalars.
---@param dtype tycho.Dtype?
---@return tycho.Tensor
function M.to_tensor(name, value, dtype)
  local stacked = dispatch.level and require("tycho.graph.lists").stack(name, value, dtype)
  if stacked then
    return stacked
  end
  local shape, size, first = measure(name, value)
  local via = element.carrier(dtype or "float64")
  local values, written, booleans = via.array(size), 0, 0
  local low, high = bounds(dtype or "float64")
  local wide_dtype

  local function checked(entry)
    entry = unwrap(name, entry)
    if type(entry) == "boolean" then
      booleans = booleans + 1
      return entry and 1 or 0
    elseif not args.is_scalar(entry) then
      local problem = type(entry) == "table" and "the lists are ragged" or "got " .. show(entry)
      raise("%s: expected a number as element %d, but %s", name, written + 1, problem)
    elseif type(entry) == "cdata" then
      local own_dtype = dtypes.name[element.carrier_of(entry).code]
      wide_dtype = wide_dtype or own_dtype
      if
        own_dtype == dtype
        or (dtype == "int64" and entry / 2 < 2 ^ 62)
        or (dtype == "uint64" and entry >= 0)
      then
        return entry
      end
    end
    local number = tonumber(entry)
    if low and not (number > low and number < high) then
      raise("%s: %s does not fit in %s", name, tostring(entry), dtype)
    end
    return number
  end

  local function fill(list, axis)
    list = unwrap(name, list)
    if type(list) ~= "table" or #list ~= shape[axis] then
      local found = type(list) == "table" and #list .. " entries" or show(list)
      raise(
        "%s: the lists are ragged: expected %d entries along axis %d, got %s",
        name,
        shape[axis],
        axis,
        found
      )
    end
    for i = 1, #list do
      local entry = list[i]
      if axis < #shape then
        fill(entry, axis + 1)
      else
        local plain = type(entry) == "number" and (not low or (entry > low and entry < high))
        values[written] = plain and entry or checked(entry)
        written = written + 1
      end
    end
  end

  if #shape == 0 then
    values[0] = checked(first)
  else
    fill(value, 1)
  end
  for i = 0, wide_dtype and not dtype and size - 1 or -1 do
    wide_dtype = values[i] % 1 == 0 and wide_dtype or nil
  end
  if wide_dtype and not dtype then
    return M.to_tensor(name, value, wide_dtype)
  end
  local x = native.new(via.code, #shape, shape, values)
  local code = dtypes.code[dtype or (size > 0 and booleans == size and "bool" or "float64")]
  if code ~= via.code then
    x = native.cast(x, code)
    native.eval(x)
  end
  return x
end

return M
