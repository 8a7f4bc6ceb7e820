--- `x[key]` and `x[key] = value`. Single elements, rows and lone tensors take short cuts; every other
--- key, and every mistake, goes through tycho.key.
local args = require("tycho.args")
local c = require("tycho.c")
local dispatch = require("tycho.dispatch")
local dtypes = require("tycho.dtypes")
local element = require("tycho.element")
local ffi = require("ffi")
local handles = require("tycho.handles")
local native = require("tycho.native")
local ty = require("tycho")

local FROM_ONE, context = c.enums.TY_FROM_ONE, c.context
local ndim_of, shape_of, dtype_of = c.functions.ndim, c.functions.shape, c.functions.dtype_of
local get_element, set_element = c.functions.get_element, c.functions.set_element
local is_tensor, floor = handles.is_tensor, math.floor

local M = {}

local position = ffi.new("int64_t[TY_MAX_DIMS]") ---@type any

local carriers = {}
for code, name in pairs(dtypes.name) do
  carriers[code] = element.carrier(name)
end

--- Notes one entry of an element's position, if it is a whole number. C checks the range.
local function note(handle, axis, entry)
  if type(entry) ~= "number" or floor(entry) ~= entry or math.abs(entry) > 2 ^ 53 then
    return false
  end
  position[axis] = entry < 0 and tonumber(shape_of(handle)[axis]) + entry or entry - 1
  return true
end

--- Notes the position, if the key names one element of a live tensor of rank 1 to 5. Without a loop
--- or `#key`, compiled code never has to make the key's table.
local function note_element(handle, key)
  local ndim = ndim_of(handle)
  if type(key) == "number" then
    return ndim == 1 and note(handle, 0, key)
  end
  return type(key) == "table"
    and ndim >= 1
    and note(handle, 0, key[1])
    and (ndim == 1 and type(key[2]) == "nil" or ndim > 1 and note(handle, 1, key[2]))
    and (ndim <= 2 and type(key[3]) == "nil" or ndim > 2 and note(handle, 2, key[3]))
    and (ndim <= 3 and type(key[4]) == "nil" or ndim > 3 and note(handle, 3, key[4]))
    and (ndim <= 4 and type(key[5]) == "nil" or ndim == 5 and note(handle, 4, key[5]))
    and type(key[6]) == "nil"
end

local LATER_AXES = ffi.new("int64_t[TY_MAX_DIMS]") ---@type any
for k = 1, c.enums.TY_MAX_DIMS do
  LATER_AXES[k - 1] = k
end

--- The view `x[i]`, or nil if `i` is not a row of a tensor of rank 2 to 4.
local function row(x, i)
  local handle = handles.of(x)
  local ndim, sizes = ndim_of(handle), shape_of(handle)
  local rows = ndim >= 2 and ndim <= 4 and tonumber(sizes[0]) or 0
  local start = i < 0 and rows + i or i - 1
  if start >= 0 and start < rows and floor(i) == i then
    return (native.view(x, ndim - 1, sizes + 1, LATER_AXES, nil, { start }))
  end
end

local general ---@module "tycho.key"

local function parse(x, key)
  general = general or require("tycho.key")
  local view, tensors, axis = general.parse(x, key)
  return view, tensors, axis
end

--- An element comes out as a Lua value, unless that would cut it off from a derivative or a trace.
local function unwrap(selected)
  if is_tensor(selected) and selected.ndim == 0 then
    return (element.get(selected, position))
  end
  return selected
end

---@param x tycho.Tensor
---@param key any
---@return any
function M.get(x, key)
  if is_tensor(x) and not dispatch.level then
    local handle = handles.of(x)
    dispatch.undisturbed = true
    if note_element(handle, key) then
      local via = carriers[dtype_of(handle)]
      if get_element(context, via.one, via.code, handle, position) == 0 then
        local value = via.to_lua(via.one, 0)
        if dispatch.was_undisturbed() then
          return value
        end
      end
    end
    local view = type(key) == "number" and row(x, key)
    if view then
      return view
    end
  end
  if is_tensor(key) then
    return (unwrap(native.gather("index", x, 0, 1, { key }, FROM_ONE)))
  end
  local view, tensors, axis = parse(x, key)
  return (
    unwrap(tensors and native.gather("index", view, axis, #tensors, tensors, FROM_ONE) or view)
  )
end

---@param x tycho.Tensor
---@param key any
---@param value tycho.Value
function M.set(x, key, value)
  local handle = is_tensor(x) and not dispatch.level and handles.of(x)
  dispatch.undisturbed = true
  if
    handle
    and args.is_scalar(value)
    and note_element(handle, key)
    and dispatch.was_undisturbed()
  then
    local via = element.carrier_of(value --[[@as tycho.Scalar]])
    via.one[0] = value
    if set_element(context, handle, position, via.code, via.one) == 0 then
      return
    end
  end
  local view, tensors, axis
  if is_tensor(key) then
    view, tensors, axis = x, { key }, 0
  else
    view, tensors, axis = parse(x, key)
  end
  if tensors then
    value = args.values("assign", value, view.dtype)
    native.scatter_into("assign", view, axis, #tensors, tensors, FROM_ONE, value)
  else
    ty.assign(view, value)
  end
end

return M
