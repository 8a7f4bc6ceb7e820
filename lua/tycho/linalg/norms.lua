--- Norms of vectors and matrices, as part of ty.linalg.
local args = require("tycho.args")
local dispatch = require("tycho.dispatch")
local errors = require("tycho.errors")
local matrices = require("tycho.linalg.matrices")
local native = require("tycho.native")
local precision = require("tycho.precision")
local ty = require("tycho")

---@class tycho.linalg
local linalg = {}

--- The largest of values that are not negative, or 0 of none.
local function largest(x, over)
  return x.size == 0 and x:sum(over) or x:max(over)
end

--- An inner product is quickest, but stores its operand, so it is kept to sizes that fit a cache.
local CACHED, FLAT = 2 ^ 18, { -1 }

local function sum_of_powers(x, ord, over)
  if ord ~= 2 then
    return (x:abs() ^ ord):sum(over)
  elseif not over and x.size <= CACHED then
    local flat = x.ndim == 1 and x or native.reshape(x, 1, FLAT)
    return (native.matmul(flat, flat, false, false))
  end
  return x:square():sum(over)
end

local function root(x, ord)
  return ord == 2 and x:sqrt() or x ^ (1 / ord)
end

--- Whether sums of powers neither overflowed nor lost digits to underflow.
local function in_range(sums)
  local floor = sums.dtype == "float64" and 2 ^ -900 or 2 ^ -50
  if sums.ndim == 0 then
    local sum = sums:item()
    return sum > floor and sum < math.huge
  end
  return sums.size == 0 or sums:min():item() > floor and sums:max():item() < math.huge
end

--- Sums of squares that are 0 only for a vector of zeros. Other elements move away from 0 by the
--- root of the least normal number, which is too little to show in a sum that is in range.
local function squares_without_underflow(x, over)
  local facts = ty.finfo(x)
  local nudge = math.sqrt(facts.smallest_normal)
  return ((x * (nudge / facts.smallest_subnormal)):clip(-nudge, nudge) + x):square():sum(over)
end

--- The usual sum of powers is tried first. Where it is out of range, and for a derivative or a
--- graph, which cannot look at it, each vector is divided by its largest magnitude.
local function power_norm(x, ord, over)
  if ord < 0 or x.size == 0 then
    return root(sum_of_powers(x, ord, over), ord)
  elseif over and ord == 2 and x.dtype == "float32" and not dispatch.is_traced(x) then
    return (x:astype("float64"):square():sum(over):sqrt()) -- which has room for every square
  elseif not dispatch.is_traced(x) then
    -- A distance between points is often 0, and a second look at a large `x` would store it.
    local many = over and ord == 2 and x.size > CACHED
    local sums = many and squares_without_underflow(x, over) or sum_of_powers(x, ord, over)
    if in_range(many and ty.where(sums:eq(0), 1, sums) or sums) then
      return (root(sums, ord))
    end
  end
  local most = x:abs():max({ axis = over and over.axis, keepdims = true })
  local scale = ty.where(most:gt(0):logical_and(most:lt(math.huge)), most, 1)
  local sums = sum_of_powers(x / scale, ord, over)
  -- The root is kept away from 0, so that the derivative there is 0 and not NaN.
  local zero = sums:eq(0)
  return ty.where(zero, 0, root(ty.where(zero, 1, sums), ord) * scale:reshape(sums.shape))
end

local function vector_norm(name, given, ord, axis, keepdims)
  local x, dtype = matrices.widened(given)
  ord = args.number(name, "ord", ord, 2)
  local over = (axis or keepdims) and { axis = args.axes(name, axis, x.ndim), keepdims = keepdims }
    or nil
  local result
  if ord ~= ord then
    errors.raise("%s: ord must not be NaN", name)
  elseif ord == math.huge then
    result = largest(x:abs(), over)
  elseif ord == -math.huge then
    result = x:abs():min(over)
  elseif ord == 0 or ord == 1 then
    result = (ord == 0 and x:ne(0) or x:abs()):sum(over)
  else
    result = power_norm(x, ord, over)
  end
  return (precision.as(result, dtype))
end

local LAST = { axis = -1 }

--- The norm over the last two axes.
local function matrix_norm(name, given, ord)
  if type(ord) == "nil" or rawequal(ord, "fro") then
    return vector_norm(name, given, 2, { -2, -1 }, false)
  end
  local x, dtype = matrices.widened(given)
  local size = type(ord) == "number" and math.abs(ord)
  local candidates
  if rawequal(ord, "nuc") then
    return precision.as(ty.linalg.svdvals(x):sum(LAST), dtype)
  elseif size == 2 then
    candidates = ty.linalg.svdvals(x)
  elseif size == 1 or size == math.huge then
    candidates = x:abs():sum({ axis = size == 1 and -2 or -1 })
  else
    local orders = "'fro', 'nuc', 1, 2, math.huge or their negatives"
    errors.raise("%s: ord for a matrix must be %s, got %s", name, orders, errors.show(ord))
  end
  return precision.as(ord > 0 and largest(candidates, LAST) or candidates:min(LAST), dtype)
end

local function with_axes_kept(result, x, axes)
  local shape = { unpack(x.shape) }
  shape[axes[1]], shape[axes[2]] = 1, 1
  return result:reshape(shape)
end

local NORM_OPTIONS = args.allow("ord", "axis", "keepdims")

--- The norm of all elements, or of the vectors along `axis`. `ord` is any number: 2 by default,
--- `math.huge` for the largest magnitude, and 0 for the count of nonzero elements.
---
---     ty.linalg.vector_norm({ 3, 4 })
---@param x tycho.Value
---@param opts { ord: number?, axis: tycho.Axes?, keepdims: boolean? }|integer?
---@return tycho.Tensor
function linalg.vector_norm(x, opts)
  local name = "vector_norm"
  x, opts = args.tensor(name, x), args.options(name, opts, NORM_OPTIONS)
  return (vector_norm(name, x, opts.ord, opts.axis, args.boolean(name, "keepdims", opts.keepdims)))
end

local MATRIX_NORM_OPTIONS = args.allow("ord", "keepdims")

--- The norm of each matrix. `ord` is "fro" (the default), "nuc", or 1, 2 or `math.huge` for the
--- largest column sum, singular value or row sum; their negatives give the smallest.
---
---     ty.linalg.matrix_norm({ { 1, 2 }, { 2, 4 } })
---@param x tycho.Value
---@param opts { ord: number|"fro"|"nuc"?, keepdims: boolean? }|integer?
---@return tycho.Tensor
function linalg.matrix_norm(x, opts)
  local name = "matrix_norm"
  x, opts = matrices.check(name, x), args.options(name, opts, MATRIX_NORM_OPTIONS)
  local keepdims = args.boolean(name, "keepdims", opts.keepdims)
  local result = matrix_norm(name, x, opts.ord)
  return keepdims and with_axes_kept(result, x, { x.ndim - 1, x.ndim }) or result
end

--- NumPy's norm: `vector_norm` over one axis, and `matrix_norm` over two. Without `ord`, it is the
--- root of the sum of squares.
---
---     ty.linalg.norm({ { 3, 4 }, { 5, 12 } }, { axis = 2 })
---@param x tycho.Value
---@param opts { ord: number|"fro"|"nuc"?, axis: tycho.Axes?, keepdims: boolean? }|integer?
---@return tycho.Tensor
function linalg.norm(x, opts)
  x, opts = args.tensor("norm", x), args.options("norm", opts, NORM_OPTIONS)
  local keepdims = args.boolean("norm", "keepdims", opts.keepdims)
  local axes = opts.ord and args.axes("norm", opts.axis, x.ndim)
  if not axes or #axes == 1 then
    return (vector_norm("norm", x, opts.ord, opts.axis, keepdims))
  elseif #axes ~= 2 then
    errors.raise("norm: with ord, it takes one axis or two, not %d", #axes)
  end
  local result = matrix_norm("norm", x:moveaxis(axes, { -2, -1 }), opts.ord)
  return keepdims and with_axes_kept(result, x, axes) or result
end

--- The condition number: the largest singular value over the smallest, or infinity if that is 0.
---
---     ty.linalg.cond({ { 1, 0 }, { 0, 100 } })
---@param a tycho.Value
---@return tycho.Tensor
function linalg.cond(a)
  local s = ty.linalg.svdvals(matrices.check_finite("cond", a))
  local least = s:min(LAST)
  return (ty.where(least:eq(0), math.huge, s:max(LAST) / least))
end

return linalg
