--- The distinct elements or slices of a tensor.
local args = require("tycho.args")
local c = require("tycho.c")
local dtypes = require("tycho.dtypes")
local native = require("tycho.native")
local ty = require("tycho")
local views = require("tycho.views")

---@class tycho
local M = {}

---@class tycho.UniqueOptions
---@field return_index boolean? Adds the position of each value's first occurrence.
---@field return_inverse boolean? Adds each element's position among the values.
---@field return_counts boolean? Adds how often each value occurs.
---@field equal_nan boolean? False keeps every NaN as a value of its own.
---@field axis integer? Compares whole slices along this axis.

local OPTIONS = args.allow("return_index", "return_inverse", "return_counts", "equal_nan", "axis")

--- Whether each of the sorted elements, or rows, differs from the one before it.
local function run_starts(sorted, equal_nan)
  local n = sorted.shape[1]
  if n < 2 then
    return ty.ones({ n }, "bool")
  end
  local before, after = views.slice(sorted, 1, 0, n - 1), views.slice(sorted, 1, 1, n - 1)
  local differs = after:ne(before)
  if equal_nan and dtypes.kind[sorted.dtype] == "float" then
    differs = differs:logical_and(before:eq(before):logical_or(after:eq(after)))
  end
  return ty.concatenate({
    ty.ones({ 1 }, "bool"),
    sorted.ndim == 1 and differs or differs:any({ axis = 2 }),
  })
end

--- The slices along an axis as the rows of a matrix, and the order that sorts them.
local function sort_slices(x, axis)
  local n = x.shape[axis]
  local rows = x:moveaxis(axis, 1):reshape({ n, x.size / math.max(n, 1) })
  if x.size == 0 then
    return rows, ty.arange(1, n + 1):astype("int64")
  end
  local order = ty.lexsort(rows:transpose():flip({ axis = 1 }))
  return rows:take(order, { axis = 1 }), order
end

--- The distinct values in ascending order, followed by whichever of index, inverse and counts are
--- asked for. The inverse has the shape of `x`, and serves as the groups of `group_sum`.
---
---     local values, counts = ty.tensor({ 3, 1, 3 }):unique({ return_counts = true })
---@param x tycho.Value
---@param opts tycho.UniqueOptions?
---@return tycho.Tensor values
---@return tycho.Tensor ...
function M.unique(x, opts)
  x, opts = args.tensor("unique", x), args.options("unique", opts, OPTIONS)
  local index = args.boolean("unique", "return_index", opts.return_index)
  local inverse = args.boolean("unique", "return_inverse", opts.return_inverse)
  local counts = args.boolean("unique", "return_counts", opts.return_counts)
  local equal_nan = args.boolean("unique", "equal_nan", opts.equal_nan, true)
  local axis = type(opts.axis) ~= "nil" and args.axis("unique", opts.axis, x.ndim)

  local sorted, order
  if axis then
    sorted, order = sort_slices(x, axis)
  elseif index or inverse then
    local elements = views.flat(x)
    order = elements:argsort()
    sorted = elements:take(order)
  else
    sorted = views.flat(x):sort()
  end
  local n, starts = sorted.shape[1], run_starts(sorted, equal_nan)
  local results = { axis and x:take(order[starts], { axis = axis }) or sorted[starts] }
  if index then
    table.insert(results, order[starts])
  end
  if inverse then
    local numbers = native.group_reduce("unique", c.enums.TY_SUM, starts:cumsum(), order, n, 1)
    table.insert(results, axis and numbers or numbers:reshape(x.shape))
  end
  if counts then
    table.insert(results, starts:nonzero()[1]:diff({ append = ty.tensor(n + 1, "int64") }))
  end
  return unpack(results)
end

return M
