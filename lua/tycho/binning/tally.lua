--- The steps that histograms and accumulators share. Counts live in a table whose last axis has two
--- entries more than there are edges: under the first edge, the bins, over, and NaN.
local c = require("tycho.c")
local dtypes = require("tycho.dtypes")
local element = require("tycho.element")
local ffi = require("ffi")
local native = require("tycho.native")

local C = c.enums

local M = {}

--- The axis mask for one histogram of everything.
M.ALL_AXES = 0xffffffff

local range = ffi.new("double[4]") ---@type any
local smallest = ffi.new("double[1]") ---@type any
local FIRST_AXIS, FIRST_BIN = ffi.new("int64_t[1]", 0), ffi.new("int64_t[1]", 1)

--- Bounds on the values of `x`, rounded outward; `low > high` if none is finite.
---@param x tycho.Tensor
---@return number low The least finite value.
---@return number high The greatest finite value.
---@return number least The least value, which may be infinite.
---@return number greatest
function M.finite_range(x)
  native.finite_range(range, nil, x)
  return range[0], range[1], range[2], range[3]
end

--- The finite range, and the least magnitude other than 0.
---@param x tycho.Tensor
---@return number low
---@return number high
---@return number smallest
function M.magnitudes(x)
  native.finite_range(range, smallest, x)
  return range[0], range[1], smallest[0]
end

--- A table of zeros for `native.tally`: float64 for floating weights, otherwise int64.
---@param bins integer
---@param weights tycho.Tensor?
---@param slices integer[]? The sizes of the axes that are not counted along.
---@return tycho.Tensor
function M.new_table(bins, weights, slices)
  local dtype = weights and dtypes.kind[weights.dtype] == "float" and C.TY_FLOAT64 or C.TY_INT64
  if not slices then
    return (native.new(dtype, 1, { bins + 3 }, nil))
  end
  local shape = { unpack(slices) }
  shape[#shape + 1] = bins + 3
  return (native.new(dtype, #shape, shape, nil))
end

local function entry(tallies, slot)
  return (element.get(tallies, { slot }))
end

--- What fell in no bin: numbers, or with `axis` tensors that have an element per slice.
---@class tycho.Outside
---@field under any
---@field over any
---@field nan any

local function split_slices(tallies)
  local index = {}
  for axis = 1, tallies.ndim do
    index[axis] = {}
  end
  local function along_slots(slots)
    index[#index] = slots
    return tallies[index]
  end
  return along_slots({ 2, -3 }),
    { under = along_slots(1), over = along_slots(-2), nan = along_slots(-1) }
end

--- What fell in no bin of a 1-D table.
---@param tallies tycho.Tensor
---@return tycho.Outside
function M.outside(tallies)
  local size = tallies.size
  return {
    under = entry(tallies, 0),
    over = entry(tallies, size - 2),
    nan = entry(tallies, size - 1),
  }
end

--- A view of `count` entries of a 1-D table, from its first bin on.
---@param tallies tycho.Tensor
---@param count integer
---@return tycho.Tensor
function M.bins(tallies, count)
  return (native.view(tallies, 1, { count }, FIRST_AXIS, nil, FIRST_BIN))
end

--- A view of a 1-D table without its last entry.
---@param tallies tycho.Tensor
---@return tycho.Tensor
function M.without_nan(tallies)
  return (native.view(tallies, 1, { tallies.size - 1 }, FIRST_AXIS, nil, nil))
end

--- Splits a table into a view of its bins, and the rest.
---@param tallies tycho.Tensor
---@return tycho.Tensor counts
---@return tycho.Outside outside
function M.split(tallies)
  if tallies.ndim > 1 then
    return split_slices(tallies)
  end
  return M.bins(tallies, tallies.size - 3), M.outside(tallies)
end

return M
