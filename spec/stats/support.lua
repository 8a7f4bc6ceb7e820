-- What the accumulators' specs share.
local support = require("spec.support")
local ty = require("tycho")

local M = {}

local function from_1_to(random, n)
  return math.floor(random:uniform({}):item() * n) + 1
end

local function batch(random, rows)
  local x, kind = random:normal({ rows, 3 }), from_1_to(random, 8)
  local scale = 10 ^ (from_1_to(random, 31) - 16)
  if kind == 1 then
    return (x * 100):astype("int32")
  elseif kind == 2 then
    x = ty.where(x:gt(1), 0 / 0, ty.where(x:abs():lt(0.2), x:sign() * math.huge, x))
  elseif kind == 3 then
    x = x:relu()
  elseif kind == 4 then
    x, scale = (x * 4):round(), 2 ^ math.floor(math.log(scale, 2)) -- on the edges of bins
  elseif kind == 5 then
    x = ty.ones_like(x)
  end
  return (x * scale):astype(from_1_to(random, 2) == 1 and "float64" or "float32")
end

-- Matrices of three columns, with NaN, infinities, constants and sizes 30 orders of magnitude apart.
function M.batches(seed)
  local random, batches = ty.random.new(seed), {}
  for i, rows in ipairs({ 1, 40, 0, 7, 400, 90 }) do
    batches[i] = batch(random, rows)
  end
  return batches
end

function M.whole(batches)
  local wide = {}
  for i, x in ipairs(batches) do
    wide[i] = x:astype("float64")
  end
  return ty.concatenate(wide)
end

local function reloaded(accumulator)
  local kind, tensors, metadata = accumulator:to_saved()
  return ty[kind].from_saved(tensors, metadata, "test")
end

-- Accumulators that have all seen `batches`: at once, in order, shuffled, and merged in a random tree.
function M.every_way(make, batches, seed, update)
  local random, at_once, in_order, shuffled, parts = ty.random.new(seed), make(), make(), make(), {}
  update = update or at_once.update
  update(at_once, M.whole(batches))
  for i, other in ipairs(random:permutation(#batches):totable()) do
    update(in_order, batches[i])
    update(shuffled, batches[other])
    shuffled = i == 3 and reloaded(shuffled) or shuffled
    parts[i] = make()
    update(parts[i], batches[other])
  end
  table.insert(parts, make())
  while #parts > 1 do
    local taken = table.remove(parts, from_1_to(random, #parts))
    parts[from_1_to(random, #parts)]:merge(taken)
  end
  return { at_once, in_order, shuffled, parts[1], reloaded(parts[1]), in_order:copy() }
end

-- A value's place among under, the half-open bins, over and NaN, from 1.
function M.slot(value, edges)
  if value ~= value then
    return #edges + 2
  end
  local low, high = 0, #edges
  while low < high do
    local middle = math.ceil((low + high) / 2)
    if edges[middle] <= value then
      low = middle
    else
      high = middle - 1
    end
  end
  return low + 1
end

local function count_in_one_pass(x, edges)
  local counts = ty.zeros({ #edges + 2 }):totable()
  for _, value in ipairs(support.flat(x)) do
    local slot = M.slot(value, edges)
    counts[slot] = counts[slot] + 1
  end
  return counts
end

-- The results of `histogram()` as lists: under, the bins, over and NaN; and the edges.
function M.slots(counts, edges, outside)
  local slots = counts:totable()
  table.insert(slots, 1, outside.under)
  table.insert(slots, outside.over)
  table.insert(slots, outside.nan)
  return slots, edges:totable()
end

-- Asserts that all the accumulators have one histogram, which is that of one pass over `x`.
function M.assert_exact(accumulators, x, context)
  local _, edges = M.slots(accumulators[1]:histogram())
  local expected = count_in_one_pass(x, edges)
  for way, accumulator in ipairs(accumulators) do
    local counts, own_edges = M.slots(accumulator:histogram())
    support.assert_values(edges, own_edges, nil, ("%s, way %d, edges"):format(context, way))
    support.assert_values(expected, counts, nil, ("%s, way %d, counts"):format(context, way))
  end
end

local LARGEST = 0x1.fffffffffffffp1023

-- Lists of batches at the limits of float64.
M.EXTREMES = {
  { { 0 }, { -0.0, 2 ^ -1074 }, { -2 ^ -1074, 3 * 2 ^ -1074, -2 ^ -1073 } },
  { { -2 ^ -1074 }, { LARGEST }, { -LARGEST, math.huge, -math.huge } },
  { { LARGEST }, { LARGEST } },
  { { -LARGEST }, { -math.huge } },
  { { -1e-300, 1e-300 }, { 1e300 }, { -1e-320 } },
  { { 1e15 + 0.125 }, { 1e15 + 0.25, 1e15 } },
  { { 0 / 0 }, { math.huge } },
}

return M
