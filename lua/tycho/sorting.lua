--- Sorting, and the positions of extremes. Positions are int64 and start at 1.
local args = require("tycho.args")
local c = require("tycho.c")
local errors = require("tycho.errors")
local native = require("tycho.native")
local ty = require("tycho")

local C = c.enums

---@class tycho
local M = {}

---@class tycho.SortOptions
---@field axis integer? The last if left out.
---@field descending boolean?
---@field stable boolean? Has no effect, since every sort is stable.

local SORT_OPTIONS = args.allow("axis", "descending", "stable")

---@return tycho.Tensor x
---@return integer axis
---@return integer order
local function sort_arguments(name, x, opts)
  x, opts = args.tensor(name, x), args.options(name, opts, SORT_OPTIONS)
  args.boolean(name, "stable", opts.stable)
  local descending = args.boolean(name, "descending", opts.descending)
  return x, args.axis(name, opts.axis, x.ndim, -1), descending and C.TY_DESCENDING or C.TY_ASCENDING
end

--- A copy that is sorted along an axis. NaN goes last in either direction.
---
---     ty.tensor({ 3, 1, 2 }):sort({ descending = true })
---@param x tycho.Value
---@param opts tycho.SortOptions|integer?
---@return tycho.Tensor
function M.sort(x, opts)
  local values, axis, order = sort_arguments("sort", x, opts)
  return (native.sort(values, axis - 1, order))
end

--- The positions that sort `x` along an axis. Equal elements keep their order, and NaN goes last.
---
---     ty.argsort({ 30, 10, 20 })
---@param x tycho.Value
---@param opts tycho.SortOptions|integer?
---@return tycho.Tensor
function M.argsort(x, opts)
  local values, axis, order = sort_arguments("argsort", x, opts)
  return (native.argsort(values, axis - 1, order, values.shape[axis], 1))
end

local LEXSORT_OPTIONS = args.allow("axis")

--- The positions that sort by several keys of one shape. As in NumPy, the last key decides first.
---
---     ty.lexsort({ ty.tensor({ 2, 1, 0 }), ty.tensor({ 7, 7, 9 }) })
---@param keys tycho.Value[]|tycho.Tensor A list, or the slices of a tensor.
---@param opts { axis: integer? }|integer?
---@return tycho.Tensor
function M.lexsort(keys, opts)
  opts = args.options("lexsort", opts, LEXSORT_OPTIONS)
  if not (type(keys) == "table" or ty.is_tensor(keys)) then
    errors.raise("lexsort: expected a list of keys, got %s", errors.show(keys))
  end
  local count = ty.is_tensor(keys) and (keys.shape[1] or 0) or #keys
  if count == 0 then
    errors.raise("lexsort: there are no keys")
  end
  local first = args.tensor("lexsort", keys[1])
  local along = { axis = args.axis("lexsort", opts.axis, first.ndim, -1) }
  local order, shape = M.argsort(first, along), errors.shape(first.shape)
  for i = 2, ty.is_tensor(keys) and keys.size == 0 and 1 or count do
    local key = args.tensor("lexsort", keys[i])
    if errors.shape(key.shape) ~= shape then
      errors.raise("lexsort: key %d is %s, but key 1 is %s", i, errors.shape(key.shape), shape)
    end
    order = order:take_along_axis(M.argsort(key:take_along_axis(order, along), along), along)
  end
  return order
end

local TOPK_OPTIONS = args.allow("axis", "largest")

--- The `k` largest elements along an axis (the last), largest first, and their positions. NaN counts
--- as larger than any number, as in `max`. Of equal elements the earlier comes first.
---
---     local values, positions = ty.tensor({ 5, 1, 9, 7 }):topk(2)
---@param x tycho.Value
---@param k integer
---@param opts { axis: integer?, largest: boolean? }|integer? `largest = false` gives the smallest.
---@return tycho.Tensor values
---@return tycho.Tensor positions
function M.topk(x, k, opts)
  x, opts = args.tensor("topk", x), args.options("topk", opts, TOPK_OPTIONS)
  k = args.integer("topk", "k", k, nil, 0)
  local axis = args.axis("topk", opts.axis, x.ndim, -1)
  if k > x.shape[axis] then
    errors.raise("topk: k is %d, but axis %d has %d elements", k, axis, x.shape[axis])
  end
  local largest = args.boolean("topk", "largest", opts.largest, true)
  local order = largest and C.TY_DESCENDING_NAN_FIRST or C.TY_ASCENDING
  local positions = native.argsort(x, axis - 1, order, k, 1)
  return native.gather("topk", x, axis - 1, 1, { positions }, C.TY_FROM_ONE + C.TY_ALONG), positions
end

---@class tycho.ArgOptions
---@field axis integer? If left out, the position is among all elements in row-major order.
---@field keepdims boolean?

--- For each NAME of this type:
---
---     ty.NAME({ { 3, 1, 2 }, { 4, 6, 5 } }, { axis = 2 })
---@alias tycho.ArgReduction fun(x: tycho.Value, opts: tycho.ArgOptions|integer?): tycho.Tensor

local ARG_OPTIONS = args.allow("axis", "keepdims")

---@return tycho.ArgReduction
local function arg_reduction(name, reduction)
  return function(x, opts)
    x, opts = args.tensor(name, x), args.options(name, opts, ARG_OPTIONS)
    local axis = type(opts.axis) == "nil" and 0 or args.axis(name, opts.axis, x.ndim)
    local keepdims = args.boolean(name, "keepdims", opts.keepdims)
    return (native.arg_reduce(reduction, x, axis - 1, keepdims, 1))
  end
end

--- The position of the first least element, or of the first NaN.
M.argmin = arg_reduction("argmin", C.TY_MIN)

--- The position of the first greatest element, or of the first NaN.
---
---     ty.tensor({ { 1, 9 }, { 7, 3 } }):argmax({ axis = 2 })
M.argmax = arg_reduction("argmax", C.TY_MAX)

return M
