--- What Lua's syntax does with a tensor: fields, methods, indexing and operators.
local c = require("tycho.c")
local dtypes = require("tycho.dtypes")
local errors = require("tycho.errors")
local ffi = require("ffi")
local handles = require("tycho.handles")
local ty = require("tycho")

local dtype_of, ndim_of = c.functions.dtype_of, c.functions.ndim
local size_of, shape_of = c.functions.size, c.functions.shape

local index ---@module "tycho.index"

local function live(x)
  local handle = handles.of(x)
  if handle == nil then
    errors.raise("the tensor was freed")
  end
  return handle
end

local fields = {}

function fields.dtype(x)
  return dtypes.name[dtype_of(live(x))]
end

function fields.ndim(x)
  return (ndim_of(live(x)))
end

function fields.size(x)
  return (tonumber(size_of(live(x))))
end

function fields.shape(x)
  local ndim, sizes = ndim_of(live(x)), shape_of(live(x))
  -- Compiled code can do without the list altogether if no loop fills it.
  if ndim == 1 then
    return { tonumber(sizes[0]) }
  elseif ndim == 2 then
    return { tonumber(sizes[0]), tonumber(sizes[1]) }
  end
  local shape = {}
  for axis = 1, ndim do
    shape[axis] = tonumber(sizes[axis - 1])
  end
  return shape
end

function fields.T(x)
  return (ty.transpose(x))
end

function fields.mT(x)
  return (ty.matrix_transpose(x))
end

--- The metamethods. Stand-ins for tensors share the operators.
local M = {}

function M.__index(x, key)
  if type(key) ~= "string" then
    index = index or require("tycho.index")
    return (index.get(x, key))
  elseif fields[key] then
    return (fields[key](x))
  end
  return ty[key] or errors.raise("a tensor has no field or method %s", errors.show(key))
end

function M.__newindex(x, key, value)
  if type(key) == "string" then
    errors.raise("a tensor's field %s cannot be set", errors.show(key))
  end
  index = index or require("tycho.index")
  index.set(x, key, value)
end

function M.__len(x)
  return x.shape[1] or errors.raise("#: a rank-0 tensor has no length")
end

local function next_row(x, i)
  if i < #x then
    return i + 1, x[i + 1]
  end
end

function M.__ipairs(x)
  return next_row, x, 0
end

function M.__tostring(x)
  return handles.of(x) == nil and "freed tensor" or ty.tostring(x)
end

function M.__concat(a, b)
  return tostring(a) .. tostring(b)
end

function M.__add(a, b)
  return (ty.add(a, b))
end

function M.__sub(a, b)
  return (ty.sub(a, b))
end

function M.__mul(a, b)
  return (ty.mul(a, b))
end

function M.__div(a, b)
  return (ty.div(a, b))
end

function M.__mod(a, b)
  return (ty.remainder(a, b))
end

function M.__pow(a, b)
  return (ty.pow(a, b))
end

function M.__unm(x)
  return (ty.neg(x))
end

local function is_single(value)
  if ty.is_tensor(value) then
    return value.size == 1
  end
  return require("tycho.args").is_scalar(value)
end

--- Lua turns the result of a comparison into a boolean, so it cannot be elementwise.
local function ordering(name, symbol, mirrored)
  return function(a, b)
    if not (is_single(a) and is_single(b)) then
      local advice = "%s: Lua's comparisons need one element on each side; use x:%s(y) or x:%s(y)"
      errors.raise(advice, symbol, name, mirrored)
    end
    return ty[name](a, b):item()
  end
end

M.__lt = ordering("lt", "<", "gt")
M.__le = ordering("le", "<=", "ge")

function M.__eq(a, b)
  if type(a) ~= "nil" and type(b) ~= "nil" and is_single(a) and is_single(b) then
    return ty.eq(a, b):item()
  end
  return rawequal(a, b)
end

ffi.metatype(handles.Tensor, M)

return M
