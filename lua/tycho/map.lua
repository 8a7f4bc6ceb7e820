--- A plain Lua function applied to each element.
local args = require("tycho.args")
local dispatch = require("tycho.dispatch")
local dtypes = require("tycho.dtypes")
local element = require("tycho.element")
local errors = require("tycho.errors")
local funcinfo = require("jit.util").funcinfo
local native = require("tycho.native")
local nested = require("tycho.nested")
local precision = require("tycho.precision")
local ty = require("tycho")
local views = require("tycho.views")

---@class tycho
local M = {}

local CHUNK = 8192

-- Fills `results` from `elements`, and counts the booleans among them.
local LOOP = [[
local type, to_lua = ...
return function(fn, elements, results, n, limit, low, high, checked)
  local booleans = 0
  for i = 0, n - 1 do
    local result = fn((to_lua(elements, i)))
    if type(result) == "boolean" then
      booleans = booleans + 1
    elseif type(result) ~= "number" or (limit and not (result >= low and result <= high)) then
      result = checked(result, i)
    end
    results[i] = result
  end
  return booleans
end]]

local loops = setmetatable({}, { __mode = "k" })

--- LuaJIT compiles a loop for the function that it first meets there, and others then run on side
--- exits or in the interpreter. So each function gets a copy of the loop. Closures of one definition
--- share theirs, until there are enough elements to pay for compiling another.
local function loop_for(fn, size, from, to)
  local owner = size < 2 ^ 16 and type(fn) == "function" and funcinfo(fn).proto or fn
  loops[owner] = loops[owner] or {}
  local own, dtype_pair = loops[owner], 16 * dtypes.code[from] + dtypes.code[to]
  own[dtype_pair] = own[dtype_pair]
    or assert(load(LOOP, "=[tycho.map]"))(type, element.carrier(from).to_lua)
  return own[dtype_pair]
end

--- Whether results need a range check, and the range in which they surely pass it.
local function safe_range(dtype)
  local kind, bits = dtypes.kind[dtype], math.min(8 * dtypes.bytes[dtype], 53)
  if kind == "int" then
    return true, -2 ^ (bits - 1), 2 ^ (bits - 1) - 1
  end
  return kind == "uint", 0, 2 ^ bits - 1
end

local OPTIONS = args.allow("dtype")

--- Calls `fn` with each element, in row-major order, and gives the results in the shape of `x`. They
--- are bool if `fn` gives only booleans, and otherwise of the floating dtype of `x`, or float64. `fn`
--- sees the elements as they were when the call began.
---
---     ty.arange(4):map(function(n) return n % 2 == 0 and n / 2 or 3 * n + 1 end, { dtype = "int64" })
---@param x tycho.Value
---@param fn fun(element: any): tycho.Scalar
---@param opts { dtype: tycho.Dtype? }|tycho.Dtype?
---@return tycho.Tensor
function M.map(x, fn, opts)
  x = args.tensor("map", x)
  local chosen = args.options("map", opts, OPTIONS).dtype
  if dispatch.is_traced(x) then
    errors.raise("map: a plain Lua function cannot be differentiated or traced; see ty.custom_op")
  elseif type(fn) ~= "function" and not (type(fn) == "table" and getmetatable(fn)) then
    errors.raise("map: expected a function, got %s", errors.show(fn))
  end
  local shape, size, from = x.shape, x.size, x.dtype
  local to = dtypes.name[args.dtype("map", chosen, precision.floating(from))]
  local loop, limit, low, high = loop_for(fn, size, from, to), safe_range(to)
  local inward, outward = element.carrier(from), element.carrier(to)
  local elements, results =
    inward.array(math.min(size, CHUNK)), outward.array(math.min(size, CHUNK))
  local done, booleans = 0, 0

  local function checked(result, i)
    if not args.is_scalar(result) and not (ty.is_tensor(result) and result.ndim == 0) then
      local problem = "map: expected a number or a boolean for element %d, but the function gave %s"
      errors.raise(problem, done + i + 1, errors.show(result))
    end
    return nested.to_tensor("map", result, to):item()
  end

  local mapped
  if size <= CHUNK then
    native.read(elements, inward.code, x)
    booleans = loop(fn, elements, results, size, limit, low, high, checked)
    mapped = native.new(outward.code, #shape, shape, results)
  else
    -- `fn` cannot reach this copy. Its results replace the elements where they have the same dtype.
    local source = views.flat(native.copy(x))
    local target = from == to and source or ty.zeros(size, to)
    while done < size do
      local n = math.min(CHUNK, size - done)
      native.read(elements, inward.code, views.slice(source, 1, done, n))
      booleans = booleans + loop(fn, elements, results, n, limit, low, high, checked)
      local chunk = native.new(outward.code, 1, { n }, results)
      native.assign(views.slice(target, 1, done, n), chunk)
      chunk:free()
      done = done + n
    end
    mapped = target:reshape(shape)
  end
  local dtype = not chosen and size > 0 and booleans == size and "bool" or to
  return (precision.as(mapped, dtype))
end

return M
