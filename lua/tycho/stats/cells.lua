--- What the cells of a `ty.Histogram` hold. Sums of floating weights, and all that a profile knows, are
--- in a matrix of the kind that `ty_profile` adds to; see tycho/binning.h for its columns.
local c = require("tycho.c")
local dtypes = require("tycho.dtypes")
local native = require("tycho.native")
local tally = require("tycho.binning.tally")
local ty = require("tycho")

local C = c.enums

local M = {}

--- At least one field is set.
---@class tycho.Cells
---@field integers tycho.Tensor? Counts or exact sums of integer weights. A profile has none.
---@field matrix tycho.Tensor? Absent until there are weights or values.
---@field is_weighted boolean?

--- The same by name, as it is shown and saved. Each has an element per cell.
---@class tycho.CellColumns
---@field sums tycho.Tensor
---@field squares tycho.Tensor? Absent while there have been no weights.
---@field means tycho.Tensor? In a profile; 0 in an empty cell.
---@field deviations tycho.Tensor? The weighted sum of squared distances from the mean.

--- The cell of each point, with the first axis slowest.
---@param axes tycho.HistogramAxis[]
---@param coordinates tycho.Tensor[] One per axis; they broadcast together.
---@return tycho.Tensor
function M.locate(axes, coordinates)
  local cell
  for number, axis in ipairs(axes) do
    local slot = native.bucketize(coordinates[number], axis.edges, c.enums.TY_BINS_NAN_APART)
    cell = cell and cell * (axis.edges.size + 2) + slot or slot
  end
  return cell
end

local function column(matrix, number)
  return matrix[{ {}, number + 1 }]
end

--- New tensors, which share nothing with the cells.
---@param cells tycho.Cells
---@param profile boolean
---@return tycho.CellColumns
function M.columns(cells, profile)
  local matrix = cells.matrix
  if not matrix then
    return { sums = cells.integers:copy() }
  end
  local weights, columns = column(matrix, C.TY_PROFILE_WEIGHTS), {}
  columns.sums = (cells.integers or weights):astype(
    (cells.integers or not cells.is_weighted) and "int64" or "float64"
  )
  columns.squares = cells.is_weighted and column(matrix, C.TY_PROFILE_SQUARES):copy() or nil
  if profile then
    local distances = column(matrix, C.TY_PROFILE_DISTANCES)
    local shift = ty.where(weights:eq(0), 0, distances / weights)
    columns.means = column(matrix, C.TY_PROFILE_ORIGIN) + shift
    columns.deviations = (column(matrix, C.TY_PROFILE_DEVIATIONS) - distances * shift):maximum(0)
  end
  return columns
end

local function matrix_of(columns)
  local matrix = ty.zeros({ columns.sums.size, C.TY_PROFILE_COLUMNS })
  column(matrix, C.TY_PROFILE_WEIGHTS):assign(columns.sums)
  column(matrix, C.TY_PROFILE_SQUARES):assign(columns.squares or columns.sums)
  column(matrix, C.TY_PROFILE_DEVIATIONS):assign(columns.deviations or 0)
  column(matrix, C.TY_PROFILE_ORIGIN):assign(columns.means or 0)
  return matrix
end

--- The cells take over the columns' tensors.
---@param columns tycho.CellColumns
---@return tycho.Cells
function M.from_columns(columns)
  return {
    integers = not columns.means and columns.sums.dtype == "int64" and columns.sums or nil,
    matrix = (columns.squares or columns.means) and matrix_of(columns),
    is_weighted = columns.squares and true,
  }
end

--- Adds points at `x` on `edges`, or without edges in the cells numbered `x`. Plain counts are added
--- in place; otherwise the result is new.
---@param cells tycho.Cells
---@param x tycho.Tensor
---@param edges tycho.Tensor?
---@param weights tycho.Tensor?
---@param values tycho.Tensor?
---@return tycho.Cells
function M.add_points(cells, x, edges, weights, values)
  if not (weights or cells.matrix) then
    native.tally(cells.integers, x, nil, edges, 0, tally.ALL_AXES)
    return cells
  end
  local earlier = cells.matrix or matrix_of({ sums = cells.integers })
  local added = {
    matrix = native.profile(earlier, x, edges, weights or not values and 1 or nil, values),
    is_weighted = cells.is_weighted or weights and true,
  }
  if cells.integers and not (weights and dtypes.kind[weights.dtype] == "float") then
    added.integers = cells.integers:copy()
    native.tally(added.integers, x, weights, edges, 0, tally.ALL_AXES)
  end
  return added
end

local function total(targets, size, weights)
  local sums = tally.new_table(size - 3, weights)
  native.tally(sums, targets, weights, nil, 0, tally.ALL_AXES)
  return sums
end

--- Pools cells into `size` new ones.
---@param columns tycho.CellColumns
---@param targets tycho.Tensor Each old cell's new number, as int32.
---@param size integer
---@return tycho.Cells
function M.pool(columns, targets, size)
  local pooled = { sums = total(targets, size, columns.sums) }
  pooled.squares = columns.squares and total(targets, size, columns.squares)
  if columns.means then
    local empty = ty.zeros({ size, C.TY_PROFILE_COLUMNS })
    local matrix = native.profile(empty, targets, nil, columns.sums, columns.means)
    local between = M.columns({ matrix = matrix }, true)
    pooled.means = between.means
    pooled.deviations = between.deviations + total(targets, size, columns.deviations)
  end
  return M.from_columns(pooled)
end

--- Adds two histograms' cells.
---@param a tycho.CellColumns
---@param b tycho.CellColumns
---@return tycho.Cells
function M.add(a, b)
  local sum = { sums = (a.sums + b.sums):eval() }
  if a.squares or b.squares then
    sum.squares = (a.squares or a.sums) + (b.squares or b.sums)
  end
  if a.means then
    local gap, share = b.means - a.means, ty.where(b.sums:eq(0), 0, b.sums / sum.sums)
    sum.means = a.means + gap * share
    sum.deviations = a.deviations + b.deviations + (gap * share) * (gap * a.sums)
  end
  return M.from_columns(sum)
end

return M
