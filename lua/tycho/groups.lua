--- Reductions by group, and counts of small integers.
local args = require("tycho.args")
local c = require("tycho.c")
local dtypes = require("tycho.dtypes")
local errors = require("tycho.errors")
local native = require("tycho.native")
local precision = require("tycho.precision")
local ty = require("tycho")
local views = require("tycho.views")

local C = c.enums

---@class tycho
local M = {}

---@class tycho.GroupOptions
---@field count integer? The number of groups; the greatest group number if left out.

--- For each NAME of this type:
---
---     ty.NAME({ 10, 20, 30, 40 }, { 1, 2, 1, 2 })
---@alias tycho.GroupReduction fun(x: tycho.Value, groups: tycho.Value, opts: tycho.GroupOptions?): tycho.Tensor

--- Whole numbers of any dtype, as integers.
local function integers(name, what, value)
  local x = args.tensor(name, value)
  if dtypes.kind[x.dtype] ~= "float" then
    return x.dtype == "bool" and x:astype("uint8") or x
  end
  local whole = x:astype("int64")
  local wrong = whole:ne(x)
  if wrong:any():item() then
    errors.raise("%s: %s must be whole numbers, got %s", name, what, x[wrong][1])
  end
  return whole
end

local function greatest(x)
  return x.size > 0 and tonumber(x:max():item()) or -1
end

local GROUP_OPTIONS = args.allow("count")

--- The flat C reduction, for groups whose members may be whole slices of `x`.
local function reduce_slices(name, reduction, x, groups, count)
  if x.ndim == groups.ndim then
    return native.group_reduce(name, reduction, x, groups, count, 1)
  end
  local shape, width = { count }, 1
  for axis = groups.ndim + 1, x.ndim do
    shape[#shape + 1], width = x.shape[axis], width * x.shape[axis]
  end
  -- Counting first reports a group that is out of range by its own number.
  native.group_reduce(name, C.TY_SUM, true, groups, count, 1)
  local starts = (groups:astype("int64"):reshape({ groups.size, 1 }) - 1) * width
  local slots, rows = starts + ty.arange(width):astype("int64"), x:reshape({ groups.size, width })
  return native.group_reduce(name, reduction, rows, slots, count * width, 0):reshape(shape)
end

---@param finish fun(totals: tycho.Tensor, dtype: tycho.Dtype, groups: tycho.Tensor): tycho.Tensor
---@return tycho.GroupReduction
local function by_group(name, reduction, finish)
  return function(x, groups, opts)
    x, opts = args.tensor(name, x), args.options(name, opts, GROUP_OPTIONS)
    groups = integers(name, "groups", groups)
    local shape = x.shape
    for axis, size in ipairs(groups.shape) do
      if shape[axis] ~= size then
        local given = errors.shape(groups.shape)
        errors.raise(
          "%s: groups %s do not match the start of shape %s",
          name,
          given,
          errors.shape(shape)
        )
      end
    end
    local count = type(opts.count) == "nil" and math.max(greatest(groups), 0)
      or args.integer(name, "count", opts.count, nil, 0)
    local dtype = x.dtype
    if name == "group_mean" and dtypes.bytes[dtype] == 8 then
      x = precision.as(x, "float64") -- since the sum could wrap
    end
    return (finish(reduce_slices(name, reduction, x, groups, count), dtype, groups))
  end
end

local function as_they_are(totals)
  return totals
end

--- The sum of each group. `groups` gives each element of `x`, or each slice along its first axes, a
--- number from 1. An empty group sums to 0.
---
---     ty.tensor({ 10, 20, 30 }):group_sum({ 2, 1, 2 })
M.group_sum = by_group("group_sum", C.TY_SUM, function(sums, dtype)
  return dtypes.kind[dtype] == "float" and precision.as(sums, dtype) or sums
end)

--- The mean of each group, as for `group_sum`. An empty group gives NaN.
M.group_mean = by_group("group_mean", C.TY_SUM, function(sums, dtype, groups)
  local shape = sums.shape
  for axis = 2, #shape do
    shape[axis] = 1
  end
  local sizes = native.group_reduce("group_mean", C.TY_SUM, true, groups, shape[1], 1)
  return precision.as(sums / sizes:reshape(shape), precision.floating(dtype))
end)

--- The least element of each group, as for `group_sum`. NaN wins, and an empty group gives the
--- dtype's greatest value.
M.group_min = by_group("group_min", C.TY_MIN, as_they_are)

--- The greatest element of each group, as for `group_sum`. NaN wins, and an empty group gives the
--- dtype's least value.
M.group_max = by_group("group_max", C.TY_MAX, as_they_are)

local BINCOUNT_OPTIONS = args.allow("weights", "minlength")

--- How often each whole number from 0 up occurs; the first count is of 0. With `weights`, their
--- float64 sums instead.
---
---     ty.tensor({ 0, 2, 2 }):bincount({ minlength = 4 })
---@param x tycho.Value
---@param opts { weights: tycho.Value?, minlength: integer? }?
---@return tycho.Tensor
function M.bincount(x, opts)
  x, opts = integers("bincount", "values", x), args.options("bincount", opts, BINCOUNT_OPTIONS)
  local count =
    math.max(greatest(x) + 1, args.integer("bincount", "minlength", opts.minlength, 0, 0))
  if count > 2 ^ 47 then
    errors.raise("bincount: %.0f counts are more than a tensor holds", count)
  end
  local weights = true ---@type any
  if type(opts.weights) ~= "nil" then
    weights = precision.as(args.tensor("bincount", opts.weights), "float64")
    if not views.same_shape(weights.shape, x.shape) then
      local given, wanted = errors.shape(weights.shape), errors.shape(x.shape)
      errors.raise("bincount: weights are %s, but the values are %s", given, wanted)
    end
  end
  return (native.group_reduce("bincount", C.TY_SUM, weights, x, count, 0))
end

return M
