--- An observer's bins. In each row, bin i is the cell `firsts[row] + i` of a grid that is anchored at
--- zero and whose cells are `2^exponents[row]` wide. The exponent follows from the row's range alone
--- and never falls as that grows, so a coarser grid only ever joins whole cells.
local channels = require("tycho.stats.channels")
local edges = require("tycho.binning.edges")
local native = require("tycho.native")
local ty = require("tycho")

local floor, huge, ldexp, max, min = math.floor, math.huge, math.ldexp, math.max, math.min

local M = {}

---@class tycho.Grid
---@field bins integer
---@field exponents integer[]
---@field firsts integer[]

local LEAST_EXPONENT = -1074

--- Cells are numbered below 2^40, which keeps all arithmetic on their numbers exact.
local CELL_BITS = 40

--- The number of the cell that holds a value.
---@param value number
---@param exponent integer
---@return integer
function M.cell(value, exponent)
  local cell = floor(ldexp(value, -exponent))
  return value < 0 and min(cell, -1) or cell -- the quotient may have vanished
end
local cell = M.cell

--- The finest grid on which a range needs at most `bins` cells.
---@param low number
---@param high number
---@param bins integer
---@return integer exponent
function M.exponent_for(low, high, bins)
  if low > high or low == 0 and high == 0 then
    return LEAST_EXPONENT
  end
  local _, size = math.frexp(max(-low, high))
  local exponent = max(size - CELL_BITS, LEAST_EXPONENT)
  local rough = (high / 4 - low / 4) / bins
  if rough > 0 then
    exponent = max(exponent, select(2, math.frexp(rough)))
  end
  while cell(high, exponent) - cell(low, exponent) >= bins do
    exponent = exponent + 1
  end
  return exponent
end

--- The grid for the rows' ranges. Each row starts at its least value, or if `centred` leaves as
--- much room below as above.
---@param lows number[]
---@param highs number[]
---@param bins integer
---@param centred boolean?
---@return tycho.Grid
function M.fit(lows, highs, bins, centred)
  local grid = { bins = bins, exponents = {}, firsts = {} }
  for row, low in ipairs(lows) do
    local exponent, first = M.exponent_for(low, highs[row], bins), 0
    if low <= highs[row] then
      first = cell(low, exponent)
      local spare = bins - 1 - (cell(highs[row], exponent) - first)
      first = first - (centred and floor(spare / 2) or 0)
    end
    grid.exponents[row], grid.firsts[row] = exponent, first
  end
  return grid
end

--- Whether a row can stay as it is for a range that is not empty.
---@param grid tycho.Grid
---@param row integer
---@param low number
---@param high number
---@return boolean
function M.holds(grid, row, low, high)
  local exponent, first = grid.exponents[row], grid.firsts[row]
  return M.exponent_for(low, high, grid.bins) == exponent
    and cell(low, exponent) >= first
    and cell(high, exponent) < first + grid.bins
end

--- Two factors whose product is 2^exponent, which itself may be out of range.
local function factors(exponent)
  local half = floor(exponent / 2)
  return ldexp(1, half), ldexp(1, exponent - half)
end

--- A row's `bins + 1` edges. Only -inf is under the first, and only +inf reaches the last.
---@param grid tycho.Grid
---@param row integer
---@return tycho.Tensor
function M.edges(grid, row)
  local first, half, rest = grid.firsts[row], factors(grid.exponents[row])
  return edges.written(grid.bins + 1, function(values)
    for i = 0, grid.bins do
      values[i] = max((first + i) * half * rest, -edges.LARGEST)
    end
  end)
end

local function per_row(values, axis, ndim, dtype)
  return channels.along(ty.tensor(values, dtype or "float64"), axis, ndim)
end

local function slots_of(cells, grid, axis)
  return cells - (per_row(grid.firsts, axis, cells.ndim, cells.dtype) - 1)
end

--- Adds a table on one grid to a table on another that is no finer and holds all its counts.
---@param target tycho.Tensor
---@param grid tycho.Grid
---@param source tycho.Tensor
---@param old tycho.Grid
function M.pour(target, grid, source, old)
  local slots = ty.arange(-1, grid.bins + 2):astype("float64")
  slots[1], slots[-2], slots[-1] = -huge, huge, 0 / 0
  local shrink = {}
  for row, exponent in ipairs(grid.exponents) do
    shrink[row] = ldexp(1, max(old.exponents[row] - exponent, -2 * CELL_BITS))
  end
  local cells = ((slots + per_row(old.firsts, 1, 2)) * per_row(shrink, 1, 2)):floor()
  native.tally(target, slots_of(cells, grid, 1), source, nil, 0, 2)
end

--- The same values as floats that lie in the same cells. Beyond 2^53, cells are wider than 2^11.
---@param x tycho.Tensor
---@return tycho.Tensor
function M.as_floats(x)
  if x.dtype ~= "int64" and x.dtype ~= "uint64" then
    return x
  end
  local rounded = x:astype("float64")
  return ty.where(rounded:abs():lt(2 ^ 53), rounded, (x - x % 2048):astype("float64"))
end

local IS_IN_FLOAT32 = { float16 = true, bfloat16 = true, float32 = true }

--- Each value's cell number, in float32 where that is exact.
local function cells_of(x, grid, axis)
  local exponents, widest, narrowest, furthest = {}, -huge, huge, 0
  for row, exponent in ipairs(grid.exponents) do
    -- A row on the finest grid that is given a narrower dtype can only have zeros.
    exponents[row] = exponent == LEAST_EXPONENT and x.dtype ~= "float64" and 0 or exponent
    widest, narrowest = max(widest, exponents[row]), min(narrowest, exponents[row])
    furthest = max(furthest, math.abs(grid.firsts[row]) + grid.bins)
  end
  local is_narrow = IS_IN_FLOAT32[x.dtype]
    and widest <= 0
    and narrowest > -127
    and furthest < 2 ^ 24
  local is_extreme = narrowest < -1023
  local scales, rests = {}, {}
  for row, exponent in ipairs(exponents) do
    scales[row], rests[row] = factors(-exponent)
    scales[row] = is_extreme and scales[row] or scales[row] * rests[row]
  end
  local scaled = x * per_row(scales, axis, x.ndim, is_narrow and "float32" or nil)
  local cells = (is_extreme and scaled * per_row(rests, axis, x.ndim) or scaled):floor()
  if widest > (x.dtype == "float64" and 0 or 900) then
    return ty.where(x:lt(0), ty.minimum(cells, -1), cells) -- the quotient may have vanished
  end
  return cells
end

--- Counts each channel on its own row's grid.
---@param tallies tycho.Tensor
---@param grid tycho.Grid
---@param x tycho.Tensor From `as_floats`.
---@param axis integer
---@param mask integer The other axes.
function M.count_channels(tallies, grid, x, axis, mask)
  local slots = slots_of(cells_of(x, grid, axis), grid, axis)
  if axis == x.ndim then
    slots:eval() -- counting reads across the rows, which is slow for an expression
  end
  native.tally(tallies, slots, nil, nil, 0, mask)
end

return M
