--- How far two histograms are apart.
local args = require("tycho.args")
local bars_of = require("tycho.stats.bars")
local errors = require("tycho.errors")
local ty = require("tycho")

local abs, huge, log, max, min = math.abs, math.huge, math.log, math.max, math.min

---@class tycho
local M = {}

local NAME = "histogram_distances"

--- Adds the edges of `bars` to a set, except those that would split a wider occupied bin of `other`.
local function add_edges(set, bars, other)
  local edges, theirs, bin = bars.edges, other.edges, 0
  for i, edge in ipairs(edges) do
    while theirs[bin + 1] and theirs[bin + 1] <= edge do
      bin = bin + 1
    end
    local own = 0
    for beside = i - 1, i do
      own = (bars.counts[beside] or 0) > 0 and max(own, edges[beside + 1] - edges[beside]) or own
    end
    local splits = (other.counts[bin] or 0) > 0 and theirs[bin] < edge
    if not splits or theirs[bin + 1] - theirs[bin] < 1.5 * own then
      set[edge] = true
    end
  end
end

local function common_edges(a, b)
  local set, edges = {}, {}
  add_edges(set, a, b)
  add_edges(set, b, a)
  for edge in pairs(set) do
    edges[#edges + 1] = edge
  end
  return ty.tensor(edges, "float64"):sort():totable()
end

--- The share of the values before the first edge, between each two, and from the last one on. Also
--- gives the share that half a value would have.
local function shares(bars, edges)
  local list, own, bin = { bars.under }, bars.edges, 1
  local total, least = bars.under + bars.over, 1
  for i = 2, #edges + 1 do
    local from, to, count = edges[i - 1], edges[i] or huge, 0
    while bars.counts[bin] and own[bin] < to do
      local width = own[bin + 1] - own[bin]
      local overlap = min(own[bin + 1], to) - max(own[bin], from)
      count = count + bars.counts[bin] * (overlap < width and overlap / width or 1)
      if own[bin + 1] > to then
        break
      end
      total, least =
        total + bars.counts[bin], bars.counts[bin] > 0 and min(least, bars.counts[bin]) or least
      bin = bin + 1
    end
    list[i] = count
  end
  list[#edges + 2] = bars.over
  for i, count in ipairs(list) do
    list[i] = count / total
  end
  return list, least / 2 / total
end

--- Joins neighbours into about `groups` groups with equal shares of both histograms together.
local function grouped(p, q, groups)
  local joined_p, joined_q, so_far, last = {}, {}, 0, nil
  for i = 1, #p do
    local share = (p[i] + q[i]) / 2
    local group = math.floor((so_far + share / 2) * groups)
    if group ~= last then
      joined_p[#joined_p + 1], joined_q[#joined_q + 1], last = 0, 0, group
    end
    local at = #joined_p
    joined_p[at], joined_q[at], so_far = joined_p[at] + p[i], joined_q[at] + q[i], so_far + share
  end
  return joined_p, joined_q
end

local function relative_entropy(p, q, if_empty)
  local sum = 0
  for i, share in ipairs(p) do
    if share > 0 then
      sum = sum + share * log(share / (q[i] > 0 and q[i] or min(if_empty, share)))
    end
  end
  return max(sum, 0)
end

--- The greatest gap between the distribution functions, and the area between them.
local function gaps(p, q, edges)
  local gap = p[1] - q[1]
  local greatest, area = abs(gap), 0
  for i = 2, #p do
    local before = gap
    gap = gap + (p[i] - q[i])
    greatest = max(greatest, abs(gap))
    if edges[i] then
      local reach = abs(before) + abs(gap)
      local twice_mean = before * gap < 0 and (before ^ 2 + gap ^ 2) / reach or reach
      area = area + twice_mean * (edges[i] / 2 - edges[i - 1] / 2)
    end
  end
  return min(greatest, 1), area
end

local function distances(a, b, groups)
  local edges = common_edges(a, b)
  local p, half_in_a = shares(a, edges)
  local q, half_in_b = shares(b, edges)
  if half_in_a == huge or half_in_b == huge then
    return { kl = 0 / 0, psi = 0 / 0, ks = 0 / 0, wasserstein = 0 / 0 }
  end
  local ks, wasserstein = gaps(p, q, edges)
  if groups > 0 then
    p, q = grouped(p, q, groups)
  end
  local kl = relative_entropy(p, q, half_in_b)
  return {
    kl = kl,
    psi = kl + relative_entropy(q, p, half_in_a),
    ks = ks,
    wasserstein = wasserstein,
  }
end

--- Each is a number, or a tensor with an element per channel; NaN if a histogram is empty.
---@class tycho.Distances
---@field kl any The Kullback-Leibler divergence of the first from the second, in nats.
---@field psi any The population stability index.
---@field ks any The Kolmogorov-Smirnov statistic.
---@field wasserstein any The earth mover's distance, in the unit of the values.

local OPTIONS = args.allow("groups")
local CHOOSES_ITS_BINS = { HistogramObserver = true, QuantileSketch = true }

--- Four measures of drift between two histograms, whose edges may differ. For `kl` and `psi`, bins
--- are first joined into `groups` of equal frequency: 10 for observers and sketches, otherwise 0,
--- which joins none. A group that only one histogram occupies has half a value in the other.
---
---     ty.histogram_distances({ { 3, 1 }, { 0, 1, 2 } }, { { 2, 2 }, { 0, 1, 2 } }).ks
---@param a tycho.Histogrammed
---@param b tycho.Histogrammed
---@param opts { groups: integer? }?
---@return tycho.Distances
function M.histogram_distances(a, b, opts)
  opts = args.options(NAME, opts, OPTIONS)
  local ours, has_channels = bars_of.of(NAME, a)
  local theirs, other_has_channels = bars_of.of(NAME, b)
  local default = (CHOOSES_ITS_BINS[a.kind] or CHOOSES_ITS_BINS[b.kind]) and 10 or 0
  local groups = args.integer(NAME, "groups", opts.groups, default, 0)
  if #ours ~= #theirs then
    errors.raise("%s: the histograms have %d and %d channels", NAME, #ours, #theirs)
  elseif not (has_channels or other_has_channels) then
    return distances(ours[1], theirs[1], groups)
  end
  local lists = { kl = {}, psi = {}, ks = {}, wasserstein = {} }
  for row = 1, #ours do
    for key, value in pairs(distances(ours[row], theirs[row], groups)) do
      lists[key][row] = value
    end
  end
  for key, list in pairs(lists) do
    lists[key] = ty.tensor(list, "float64")
  end
  return lists
end

return M
