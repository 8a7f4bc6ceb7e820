--- Diagonals and triangles of matrices. Diagonal `k` lies `k` places above the main one.
local args = require("tycho.args")
local dtypes = require("tycho.dtypes")
local errors = require("tycho.errors")
local native = require("tycho.native")
local ty = require("tycho")
local views = require("tycho.views")

---@class tycho
local M = {}

local K_OPTIONS = args.allow("k")

local function k_option(name, opts)
  return args.integer(name, "k", args.options(name, opts, K_OPTIONS).k, 0)
end

--- The rows and columns of a diagonal, counted from 0.
local function diagonal_keys(rows, columns, k)
  local top, left = math.max(-k, 0), math.max(k, 0)
  local steps = native.count(dtypes.code.int64, math.max(0, math.min(rows - top, columns - left)))
  return { top > 0 and steps + top or steps, left > 0 and steps + left or steps }
end

local function diagonal(x, k, row_axis, column_axis)
  local shape = x.shape
  local keys = diagonal_keys(shape[row_axis], shape[column_axis], k)
  local matrices = #shape == 2 and row_axis == 1 and x
    or ty.moveaxis(x, { row_axis, column_axis }, { -2, -1 })
  return (native.gather("diagonal", matrices, #shape - 2, 2, keys, 0))
end

local DIAGONAL_OPTIONS = args.allow("offset", "axis1", "axis2")

--- A copy of the diagonal `offset` places above the main one, in the matrices that lie along `axis1`
--- and `axis2` (the first two by default). It becomes the last axis.
---
---     ty.diagonal({ { 1, 2 }, { 3, 4 } })
---@param x tycho.Value
---@param opts { offset: integer?, axis1: integer?, axis2: integer? }|integer?
---@return tycho.Tensor
function M.diagonal(x, opts)
  x, opts = args.tensor("diagonal", x), args.options("diagonal", opts, DIAGONAL_OPTIONS)
  local first = args.axis("diagonal", opts.axis1, x.ndim, 1)
  local second = args.axis("diagonal", opts.axis2, x.ndim, 2)
  if first == second then
    errors.raise("diagonal: axis %d is repeated", first)
  end
  return (diagonal(x, args.integer("diagonal", "offset", opts.offset, 0), first, second))
end

--- The diagonal of a matrix; or, from a vector, the matrix with that diagonal and zeros elsewhere.
---
---     ty.diag({ 1, 2 }, { k = 1 })
---@param x tycho.Value
---@param opts { k: integer? }|integer?
---@return tycho.Tensor
function M.diag(x, opts)
  x = args.tensor("diag", x)
  local k = k_option("diag", opts)
  if x.ndim == 2 then
    return (diagonal(x, k, 1, 2))
  elseif x.ndim ~= 1 then
    errors.raise("diag: expected a vector or a matrix, got shape %s", errors.shape(x.shape))
  end
  local n = x.size + math.abs(k)
  local zeros = views.filled(native.new(dtypes.code[x.dtype], 0, nil, nil), { n, n })
  return (native.scatter("diag", zeros, 0, 2, diagonal_keys(n, n, k), 0, x))
end

local function triangle(name, x, opts, lower)
  x = args.tensor(name, x)
  local k, shape = k_option(name, opts), x.shape
  local rows, columns = shape[#shape - 1], shape[#shape]
  if not rows then
    errors.raise("%s: expected matrices, got shape %s", name, errors.shape(shape))
  end
  -- A flag for each diagonal. A step down the matrix is a step back through them.
  local offsets = ty.arange(-rows, columns)
  local flags = lower and offsets:le(k) or offsets:ge(k)
  local kept = native.view(flags, 2, { rows, columns }, { 0, 0 }, { -1, 1 }, { rows })
  return (ty.where(kept, x, false))
end

--- A copy with zeros above diagonal `k`, in each matrix along the last two axes.
---
---     ty.tril(ty.ones({ 3, 3 }))
---@param x tycho.Value
---@param opts { k: integer? }|integer?
---@return tycho.Tensor
function M.tril(x, opts)
  return (triangle("tril", x, opts, true))
end

--- A copy with zeros below diagonal `k`, in each matrix along the last two axes.
---
---     ty.triu(ty.ones({ 3, 3 }))
---@param x tycho.Value
---@param opts { k: integer? }|integer?
---@return tycho.Tensor
function M.triu(x, opts)
  return (triangle("triu", x, opts, false))
end

return M
