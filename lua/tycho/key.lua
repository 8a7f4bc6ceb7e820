--- Reads the key of `x[key]`, as a view of `x` and the masks or positions that then select from it.
local args = require("tycho.args")
local c = require("tycho.c")
local errors = require("tycho.errors")
local ffi = require("ffi")
local handles = require("tycho.handles")
local native = require("tycho.native")
local ty = require("tycho")

local raise, show = errors.raise, errors.show
local ndim_of, shape_of = c.functions.ndim, c.functions.shape

local M = {}

local function refuse_position(position, size, axis)
  local hint = position == 0 and " (positions start at 1)" or ""
  raise("index: position %d is out of range for axis %d of size %d%s", position, axis, size, hint)
end

--- A position counted from 0, if from `low` to `high` when counted from 1.
local function offset(value, size, axis, low, high)
  if type(value) == "boolean" then
    raise("index: a position must be a number, got %s", show(value))
  end
  local position = args.integer("index", "a position", value)
  local place = position < 0 and size + 1 + position or position
  if place < low or place > high then
    refuse_position(position, size, axis)
  end
  return place - 1
end

--- The key after `key`, if that is one of a range's three; otherwise `key` itself.
local function skip_field(entry, key)
  if key == 1 or key == 2 or key == 3 then
    return (next(entry, key))
  end
  return key
end

--- The start, length and step of `{ first, last, step }`. An end may lie one place outside the axis
--- on the side that makes the range empty, as in `{ 1, 0 }`.
local function range(entry, size, axis)
  if type(skip_field(entry, skip_field(entry, skip_field(entry, (next(entry)))))) ~= "nil" then
    raise("index: a range is { first, last, step }; for a list of positions, use a tensor")
  end
  local step = args.integer("index", "a step", entry[3], 1)
  if step == 0 then
    raise("index: the step along axis %d must not be 0", axis)
  end
  local lower, upper = entry[step > 0 and 1 or 2], entry[step > 0 and 2 or 1]
  local low = type(lower) == "nil" and 0 or offset(lower, size, axis, 1, size + 1)
  local high = type(upper) == "nil" and size - 1 or offset(upper, size, axis, 0, size)
  return step > 0 and low or high, math.max(0, math.floor((high - low) / math.abs(step)) + 1), step
end

local function new_plain()
  local function four()
    return ffi.new("int64_t[4]")
  end
  return { shape = four(), axes = four(), steps = four(), starts = four() }
end

-- Taken while in use, so that a finaliser that indexes meanwhile makes its own.
local spare = { plain = new_plain() } ---@type { plain: any }

--- Adds the entry for one axis to `plain`, which has `rank` axes so far. Gives the new rank, or false
--- if the entry is not plain.
local function add_plain(plain, rank, x, key, axis)
  local entry, handle = key[axis], handles.of(x)
  if not rank or axis > ndim_of(handle) then
    return type(entry) == "nil" and rank
  end
  local size = tonumber(shape_of(handle)[axis - 1])
  local start, length, step = 0, size, 1
  if type(entry) == "number" then
    plain.starts[axis - 1] = offset(entry, size, axis, 1, size)
    return rank
  elseif type(entry) == "table" and not getmetatable(entry) then
    start, length, step = range(entry, size, axis)
  elseif type(entry) ~= "nil" or type(key[axis + 1]) ~= "nil" then
    return false
  end
  plain.starts[axis - 1], plain.axes[rank] = start, axis - 1
  plain.shape[rank], plain.steps[rank] = length, step
  return rank + 1
end

--- The view for a key of numbers and ranges, on a tensor of rank 1 to 4; otherwise nil. It has no
--- loops and makes no tables, so it compiles into its caller.
local function plain_view(x, key)
  local ndim = handles.is_tensor(x) and ndim_of(handles.of(x)) or 0
  if ndim < 1 or ndim > 4 or type(key[1]) == "nil" or type(key[5]) ~= "nil" then
    return nil
  end
  local plain = spare.plain or new_plain()
  spare.plain = false
  local rank = add_plain(plain, add_plain(plain, 0, x, key, 1), x, key, 2)
  rank = add_plain(plain, add_plain(plain, rank, x, key, 3), x, key, 4)
  local view = rank and native.view(x, rank, plain.shape, plain.axes, plain.steps, plain.starts)
  spare.plain = plain
  return view or nil
end

local function is_ellipsis(entry)
  return type(entry) == "string" and entry == "..."
end

--- How many axes an entry stands for, apart from "...".
local function span(entry)
  return ty.is_tensor(entry) and args.tensor("index", entry).dtype == "bool" and entry.ndim or 1
end

--- The number of entries, and of the axes that they leave to "..." or to the end.
local function measure(key, sizes)
  local count, used, ellipses = 0, 0, 0
  for _ in pairs(key) do
    count = count + 1
    if type(key[count]) == "nil" then
      raise("index: entry %d of the key is nil; write {} for a whole axis", count)
    elseif is_ellipsis(key[count]) then
      ellipses = ellipses + 1
    else
      used = used + span(key[count])
    end
  end
  if ellipses > 1 then
    raise("index: a key can have only one '...'")
  elseif used > #sizes then
    raise("index: the key covers %d axes, but the shape is %s", used, errors.shape(sizes))
  end
  return count, #sizes - used
end

--- Several tensors select together, so each mask among them becomes its positions.
local function without_masks(tensors, shape, places)
  local positions = {}
  for _, tensor in ipairs(tensors) do
    if tensor.dtype == "bool" then
      local covered = {}
      for k = 1, tensor.ndim do
        covered[k] = shape[places[#positions + k]]
      end
      local given, wanted = errors.shape(tensor.shape), errors.shape(covered)
      if tensor.ndim == 0 then
        raise("index: a rank-0 mask cannot be combined with other tensors")
      elseif given ~= wanted then
        raise("index: the mask is %s, but its axes are %s", given, wanted)
      end
      for _, row in ipairs(ty.nonzero(tensor)) do
        table.insert(positions, row)
      end
    else
      table.insert(positions, tensor)
    end
  end
  return positions
end

local function move_to_front(list, places)
  for k, place in ipairs(places) do
    table.insert(list, k, table.remove(list, place))
  end
end

local function parse(x, key)
  local sizes, shape, axes, steps, starts = x.shape, {}, {}, {}, {}
  local count, unnamed = measure(key, sizes)
  local function keep(start, length, step)
    local k = #shape + 1
    shape[k], axes[k], steps[k] = length, #starts, step
    starts[#starts + 1] = start
  end
  local function keep_whole(n)
    for _ = 1, n do
      keep(0, sizes[#starts + 1], 1)
    end
  end

  local tensors, places, first = {}, {}, nil -- places are the view's axes that tensors cover
  local groups, in_group = 0, false -- runs of entries that are not ranges
  for i = 1, count do
    local entry, axis, picks = key[i], #starts + 1, true
    if ty.is_tensor(entry) then
      tensors[#tensors + 1], first = entry, first or #shape
      for _ = 1, span(entry) do
        keep_whole(1)
        places[#places + 1] = #shape
      end
    elseif type(entry) == "table" then
      keep(range(entry, sizes[axis], axis))
      picks = false
    elseif is_ellipsis(entry) then
      keep_whole(unnamed)
      picks = false
    else
      starts[axis] = offset(entry, sizes[axis], axis, 1, sizes[axis])
    end
    groups, in_group = picks and not in_group and groups + 1 or groups, picks
  end
  keep_whole(#sizes - #starts)

  if #tensors > 1 then
    tensors = without_masks(tensors, shape, places)
  end
  -- NumPy's rule: when a range lies between positions, the axes of the positions come first.
  if first and groups > 1 then
    move_to_front(shape, places)
    move_to_front(axes, places)
    move_to_front(steps, places)
    first = 0
  end
  return native.view(x, #shape, shape, axes, steps, starts), first and tensors, first
end

local function is_positions(entry)
  return handles.is_tensor(entry) and entry.dtype ~= "bool"
end

---@param x tycho.Tensor
---@param key any
---@return tycho.Tensor view
---@return tycho.Tensor[]? tensors The keys for `native.gather`, if any.
---@return integer? axis Its axis.
function M.parse(x, key)
  x = args.tensor("index", x)
  if type(key) == "nil" then
    args.number("index", "a position", key)
  elseif type(key) ~= "table" or ty.is_tensor(key) then
    key = { key }
  end
  if is_positions(key[1]) and is_positions(key[2]) and type(key[3]) == "nil" then
    return x, { key[1], key[2] }, 0
  end
  local view = plain_view(x, key)
  if view then
    return view
  end
  return parse(x, key)
end

return M
