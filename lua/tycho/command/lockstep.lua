--- Reads two files together, so that each value of a tensor or column meets its counterpart however
--- the files order and cut their contents.
local Input = require("tycho.command.input")
local Queue = require("tycho.command.queue")
local ty = require("tycho")

local M = {}

--- `a` and `b` are entries of the two files. With `aligned`, they have the same shape and kind.
---@class tycho.Pair
---@field a tycho.Entry
---@field b tycho.Entry
---@field aligned boolean

--- What takes a pair's chunks. Unless the pair is aligned, one of the two arguments is nil.
---@class tycho.PairReader
---@field update fun(self: any, a: any, b: any)
---@field finish fun(self: any)

--- Splits pairs into groups that one pass over both files can serve without setting much aside.
local function passes(a, b, matches)
  if a.format == "csv" and b.format == "csv" then
    return { matches }
  end
  local position, groups = {}, {}
  for i, entry in ipairs(b.entries) do
    position[entry] = i
  end
  for _, pair in ipairs(matches) do
    local i = (a.format == "csv" or b.format == "csv") and #groups + 1 or 1
    while groups[i] and position[groups[i][#groups[i]].b] > position[pair.b] do
      i = i + 1
    end
    groups[i] = groups[i] or {}
    table.insert(groups[i], pair)
  end
  return groups
end

local function flat(values, entry)
  return entry.dtype == "text" and values or Input.flat(values, entry)
end

local function read_pass(a, b, matches, start)
  local ours, theirs, track_of = {}, {}, {}
  for i, pair in ipairs(matches) do
    local queue = Queue.new(pair.b)
    local track = { pair = pair, queue = queue, left = pair.a.size + pair.b.size }
    ours[i], theirs[i], track_of[pair.a], track_of[pair.b] = pair.a, pair.b, track, track
  end
  local next_ours, next_theirs = a:stream(ours), b:stream(theirs)

  local function deliver(track, x, y)
    track.reader = track.reader or start(track.pair)
    track.reader:update(x, y)
    track.left = track.left - (x and #x or 0) - (y and #y or 0)
    if track.left == 0 then
      track.reader:finish()
      track.reader = nil
    end
  end

  local function step_theirs()
    local values, entry = next_theirs()
    if values and entry.size > 0 and track_of[entry].pair.aligned then
      track_of[entry].queue:push(flat(values, entry))
    elseif values and entry.size > 0 then
      deliver(track_of[entry], nil, flat(values, entry))
    end
    return values and true
  end

  local function counterparts(track, count)
    local queue, pair = track.queue, track.pair
    local is_crossed = pair.a.order ~= pair.b.order and #pair.a.shape > 1 and not track.reader
    while queue.size < (is_crossed and pair.b.size or count) do
      assert(ty.scope(step_theirs), "a file has changed while it was read")
    end
    if is_crossed then -- one is a Fortran array, so the other has to be rearranged as a whole
      queue:push(Input.flat(Input.shaped(queue:take_all(), pair.b), pair.a))
    end
    return queue:take(count)
  end

  local function step_ours()
    local values, entry = next_ours()
    if values and entry.size > 0 then
      local track, x = track_of[entry], flat(values, entry)
      deliver(track, x, track.pair.aligned and counterparts(track, #x) or nil)
    end
    return values and true
  end

  for _, step in ipairs({ step_ours, step_theirs }) do
    repeat
    until not ty.scope(step)
  end
end

--- Gives each pair's values to the reader that `start(pair)` makes, in flat chunks. A pair without
--- values gets no reader. Both files must be open for reading more than once.
---@param a tycho.Input
---@param b tycho.Input
---@param matches tycho.Pair[] In the order of the first file.
---@param start fun(pair: tycho.Pair): tycho.PairReader
function M.read(a, b, matches, start)
  for _, group in ipairs(passes(a, b, matches)) do
    read_pass(a, b, group, start)
  end
end

return M
