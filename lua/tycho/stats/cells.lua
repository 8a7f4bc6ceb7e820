--- What the cells of a `ty.Histogram` hold, and how things are pooled into cells. Samples and the
--- cells of another histogram are pooled in the same way.
local c = require("tycho.c")
local native = require("tycho.native")
local tally = require("tycho.binning.tally")
local ty = require("tycho")

local M = {}

--- Flat tensors with an element per cell; for things to be pooled, anything that broadcasts to them.
---@class tycho.Cells
---@field sums tycho.Tensor? Of weights. Things without any weigh 1.
---@field squares tycho.Tensor? Of weights; absent while all weights are 1.
---@field means tycho.Tensor? In a profile; 0 in an empty cell.
---@field deviations tycho.Tensor? The weighted sum of squared distances from the mean.

--- Where things go: `x` on `edges`, or without edges the cell numbers `x`.
---@class tycho.Placement
---@field x tycho.Tensor
---@field edges tycho.Tensor?
---@field size integer The number of cells.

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

local function total(placement, weights)
  local sums = tally.new_table(placement.size - 3, weights)
  native.tally(sums, placement.x, weights, placement.edges, 0, tally.ALL_AXES)
  return sums
end

local function weighted(weights, values)
  return weights and ty.where(weights:eq(0), 0, values * weights) or values
end

local function per_weight(totals, sums)
  return ty.where(sums:eq(0), 0, totals / sums)
end

--- Pools things into cells. A profile needs cell numbers for its placement.
---@param placement tycho.Placement
---@param things tycho.Cells
---@return tycho.Cells
function M.pool(placement, things)
  local cells = { sums = total(placement, things.sums) }
  cells.squares = things.squares and total(placement, things.squares)
  if things.means then
    -- A second pass, over distances from a rough mean, keeps the digits of a small spread.
    local rough = per_weight(total(placement, weighted(things.sums, things.means)), cells.sums)
    rough = ty.where(rough:isfinite(), rough, 0)
    local distances = (things.means - rough:take(placement.x + 1)):eval()
    local shift = per_weight(total(placement, weighted(things.sums, distances)), cells.sums)
    local squares = weighted(things.sums, distances * distances) + (things.deviations or 0)
    cells.means = (rough + shift):eval()
    cells.deviations = (total(placement, squares) - cells.sums * shift * shift):maximum(0):eval()
  end
  return cells
end

--- The sums of squared weights.
---@param cells tycho.Cells
---@return tycho.Tensor
function M.squares(cells)
  return cells.squares or cells.sums:astype("float64")
end

--- Adds two histograms' cells.
---@param a tycho.Cells
---@param b tycho.Cells
---@return tycho.Cells
function M.add(a, b)
  local cells = { sums = (a.sums + b.sums):eval() }
  cells.squares = (a.squares or b.squares) and (M.squares(a) + M.squares(b)):eval()
  if a.means then
    local gap = ty.where(a.sums:eq(0):logical_or(b.sums:eq(0)), 0, b.means - a.means)
    local share = per_weight(b.sums, cells.sums)
    local blend = ty.where(gap:isfinite(), a.means + gap * share, a.means + b.means)
    cells.means = ty.where(a.sums:eq(0), b.means, blend):eval()
    cells.deviations = (a.deviations + b.deviations + gap * gap * a.sums * share):eval()
  end
  return cells
end

return M
