--- Matrix products and contractions.
local args = require("tycho.args")
local errors = require("tycho.errors")
local native = require("tycho.native")
local ty = require("tycho")
local views = require("tycho.views")

---@class tycho
local M = {}

local MATMUL_OPTIONS = args.allow("out")

--- The matrix product over the last two axes; the others are a batch, and broadcast. A vector is a
--- row on the left and a column on the right.
---
---     ty.matmul({ { 1, 2 }, { 3, 4 } }, { 1, 1 })
---@param a tycho.Value
---@param b tycho.Value
---@param opts { out: tycho.Tensor? }?
---@return tycho.Tensor
function M.matmul(a, b, opts)
  local out = args.options("matmul", opts, MATMUL_OPTIONS).out
  local result = native.matmul(args.tensor("matmul", a), args.tensor("matmul", b), false, false)
  return (args.deliver("matmul", out, result))
end

---@class tycho.GemmOptions
---@field transpose_a boolean?
---@field transpose_b boolean?
---@field alpha number|tycho.Tensor? 1 by default.
---@field c tycho.Value? Broadcasts against the product.
---@field beta number|tycho.Tensor? 1 by default. With 0, the values of `c` are not read.
---@field out tycho.Tensor? May be `c`.

local GEMM_OPTIONS = args.allow("transpose_a", "transpose_b", "alpha", "beta", "c", "out")

local function scaled(x, factor)
  if type(factor) == "nil" or rawequal(factor, 1) then
    return x
  end
  return x * args.operand("gemm", factor)
end

--- `alpha * matmul(a, b) + beta * c`, where either factor may first have its last two axes swapped.
---
---     ty.gemm(ty.eye(2), { { 1, 2 }, { 3, 4 } }, { transpose_b = true, alpha = 2, c = { 1, 1 } })
---@param a tycho.Value
---@param b tycho.Value
---@param opts tycho.GemmOptions?
---@return tycho.Tensor
function M.gemm(a, b, opts)
  opts = args.options("gemm", opts, GEMM_OPTIONS)
  local result = native.matmul(
    args.tensor("gemm", a),
    args.tensor("gemm", b),
    args.boolean("gemm", "transpose_a", opts.transpose_a),
    args.boolean("gemm", "transpose_b", opts.transpose_b)
  )
  result = scaled(result, opts.alpha)
  if opts.beta and not rawequal(opts.beta, 0) and not opts.c then
    errors.raise("gemm: beta needs the option c")
  elseif opts.c and not rawequal(opts.beta, 0) then
    result = result + scaled(args.operand("gemm", opts.c), opts.beta)
  end
  return (args.deliver("gemm", opts.out, result))
end

local function refuse_sizes(name, a, b, a_size, b_size)
  errors.raise(
    "%s: shapes %s and %s have inner sizes %d and %d",
    name,
    errors.shape(a.shape),
    errors.shape(b.shape),
    a_size,
    b_size
  )
end

--- `x` as a matrix with one column per position along the `summed` axes. Appends the sizes of the
--- other axes to `kept`.
local function as_rows(x, summed, kept)
  local shape, is_summed, order, rows, columns = x.shape, {}, {}, 1, 1
  for _, axis in ipairs(summed) do
    is_summed[axis], columns = true, columns * shape[axis]
  end
  for axis, size in ipairs(shape) do
    if not is_summed[axis] then
      order[#order + 1], kept[#kept + 1], rows = axis, size, rows * size
    end
  end
  for _, axis in ipairs(summed) do
    order[#order + 1] = axis
  end
  return x:transpose(order):reshape({ rows, columns })
end

local function contract(name, a, b, a_axes, b_axes)
  if #a_axes ~= #b_axes then
    errors.raise("%s: cannot pair %d axes with %d", name, #a_axes, #b_axes)
  end
  for i = 1, #a_axes do
    if a.shape[a_axes[i]] ~= b.shape[b_axes[i]] then
      refuse_sizes(name, a, b, a.shape[a_axes[i]], b.shape[b_axes[i]])
    end
  end
  local shape = {}
  local left = as_rows(a, a_axes, shape)
  return native.matmul(left, as_rows(b, b_axes, shape), false, true):reshape(shape)
end

--- NumPy's dot: the inner product of vectors and the product of matrices. In general it sums over
--- the last axis of `a` and the last but one of `b`; with a scalar it multiplies.
---
---     ty.dot({ 1, 2, 3 }, { 4, 5, 6 })
---@param a tycho.Value
---@param b tycho.Value
---@param surplus nil A further argument is an error.
---@return tycho.Tensor
function M.dot(a, b, surplus)
  args.no_more("dot", surplus)
  a, b = args.operand("dot", a), args.operand("dot", b)
  if not (ty.is_tensor(a) and ty.is_tensor(b)) or a.ndim == 0 or b.ndim == 0 then
    return (ty.mul(a, b))
  elseif b.ndim <= 2 and a.shape[a.ndim] == b.shape[1] then
    return (native.matmul(a, b, false, false))
  end
  return (contract("dot", a, b, { a.ndim }, { math.max(b.ndim - 1, 1) }))
end

local TENSORDOT_OPTIONS = args.allow("axes")

--- Sums products over pairs of axes. `axes` is a count n (2 by default) for the last n of `a` and
--- the first n of `b`, or a pair of axes or of lists.
---
---     ty.tensordot(ty.ones({ 2, 3, 4 }), ty.ones({ 3, 2 }), { axes = { { 1, 2 }, { 2, 1 } } })
---@param a tycho.Value
---@param b tycho.Value
---@param opts { axes: integer|tycho.Axes[]? }|integer?
---@return tycho.Tensor
function M.tensordot(a, b, opts)
  local name = "tensordot"
  a, b = args.tensor(name, a), args.tensor(name, b)
  local axes = args.options(name, opts, TENSORDOT_OPTIONS).axes
  if type(axes) ~= "table" then
    local count = args.integer(name, "axes", axes, 2, 0)
    if count > math.min(a.ndim, b.ndim) then
      errors.raise("%s: cannot sum over %d axes with ranks %d and %d", name, count, a.ndim, b.ndim)
    end
    axes = { {}, {} }
    for i = 1, count do
      axes[1][i], axes[2][i] = a.ndim - count + i, i
    end
  elseif #axes ~= 2 then
    errors.raise("%s: axes must be a count or a pair, got a list of %d", name, #axes)
  end
  return (contract(name, a, b, args.axes(name, axes[1], a.ndim), args.axes(name, axes[2], b.ndim)))
end

--- A view of `x` as a batch of one-row matrices that run along `axis`.
local function vectors_along(x, axis)
  local shape, sources = {}, {}
  for k, size in ipairs(x.shape) do
    if k ~= axis then
      shape[#shape + 1], sources[#sources + 1] = size, k - 1
    end
  end
  local n = #shape
  shape[n + 1], sources[n + 1], shape[n + 2], sources[n + 2] = 1, -1, x.shape[axis], axis - 1
  return native.view(x, n + 2, shape, sources)
end

local VECDOT_OPTIONS = args.allow("axis")

--- Inner products along one axis, the last by default. The other axes broadcast.
---
---     ty.vecdot({ { 1, 2 }, { 3, 4 } }, { 1, 1 })
---@param a tycho.Value
---@param b tycho.Value
---@param opts { axis: integer? }|integer?
---@return tycho.Tensor
function M.vecdot(a, b, opts)
  a, b = args.tensor("vecdot", a), args.tensor("vecdot", b)
  local axis = args.options("vecdot", opts, VECDOT_OPTIONS).axis
  local a_axis = args.axis("vecdot", axis, a.ndim, -1)
  local b_axis = args.axis("vecdot", axis, b.ndim, -1)
  if a.shape[a_axis] ~= b.shape[b_axis] then
    refuse_sizes("vecdot", a, b, a.shape[a_axis], b.shape[b_axis])
  elseif b.ndim == 1 and a_axis == a.ndim then
    return (native.matmul(a, b, false, false))
  end
  local a_rest, b_rest = a.shape, b.shape
  table.remove(a_rest, a_axis)
  table.remove(b_rest, b_axis)
  local shape = views.same_shape(a_rest, b_rest) and a_rest or ty.broadcast_shapes(a_rest, b_rest)
  local result = native.matmul(vectors_along(a, a_axis), vectors_along(b, b_axis), false, true)
  return (result:reshape(shape))
end

--- Every element of `a` times every element of `b`, as a matrix. Both are flattened.
---
---     ty.outer({ 1, 2 }, { 1, 10, 100 })
---@param a tycho.Value
---@param b tycho.Value
---@return tycho.Tensor
function M.outer(a, b)
  a, b = args.tensor("outer", a), args.tensor("outer", b)
  return native.reshape(a, 2, { a.size, 1 }) * (b.ndim == 1 and b or b:reshape({ b.size }))
end

return M
