--- Joining tensors, and cutting them apart.
local args = require("tycho.args")
local errors = require("tycho.errors")
local native = require("tycho.native")
local ty = require("tycho")
local views = require("tycho.views")

---@class tycho
local M = {}

local function parts_of(name, list)
  local parts = args.tensors(name, list)
  if #parts == 0 then
    errors.raise("%s: needs at least one tensor", name)
  end
  return parts
end

--- Joins tensors along an axis that they have (the first by default), in their promoted dtype.
---
---     ty.concatenate({ ty.zeros({ 2, 3 }), ty.ones({ 2, 1 }) }, { axis = 2 })
---@param list tycho.Value[]
---@param opts { axis: integer? }|integer?
---@return tycho.Tensor
function M.concatenate(list, opts)
  local parts = parts_of("concatenate", list)
  local axis = args.axis("concatenate", args.axis_option("concatenate", opts), parts[1].ndim, 1)
  return (native.concatenate(#parts, parts, axis - 1))
end

--- Joins tensors of one shape along a new axis (the first by default).
---
---     ty.stack({ ty.zeros(3), ty.ones(3) }, { axis = -1 })
---@param list tycho.Value[]
---@param opts { axis: integer? }|integer?
---@return tycho.Tensor
function M.stack(list, opts)
  local parts = parts_of("stack", list)
  local sizes, shape = parts[1].shape, parts[1].shape
  local axis = args.axis("stack", args.axis_option("stack", opts), #sizes + 1, 1)
  for i = 2, #parts do
    if not views.same_shape(parts[i].shape, sizes) then
      local one, other = errors.shape(sizes), errors.shape(parts[i].shape)
      errors.raise("stack: tensor 1 is %s, but tensor %d is %s", one, i, other)
    end
  end
  -- In row-major order, stacking before an axis is joining along it.
  if axis <= #sizes then
    table.insert(shape, axis, #parts)
    return (native.reshape(native.concatenate(#parts, parts, axis - 1), #shape, shape))
  end
  shape[axis] = 1
  for i = 1, #parts do
    parts[i] = native.reshape(parts[i], axis, shape)
  end
  return (native.concatenate(#parts, parts, axis - 1))
end

--- Joins along an axis, after `promote` has given each tensor enough of them.
local function join_promoted(name, list, axis, promote)
  local parts = parts_of(name, list)
  for i, part in ipairs(parts) do
    parts[i] = part.ndim < 2 and part:reshape(promote(part.size)) or part
  end
  return (native.concatenate(#parts, parts, math.min(axis, parts[1].ndim) - 1))
end

--- Joins along the first axis. A vector counts as a row.
---
---     ty.vstack({ { 1, 2 }, { 3, 4 } })
---@param list tycho.Value[]
---@return tycho.Tensor
function M.vstack(list)
  return (join_promoted("vstack", list, 1, function(size)
    return { 1, size }
  end))
end

--- Joins along the second axis, or vectors end to end.
---
---     ty.hstack({ { 1, 2 }, { 3 } })
---@param list tycho.Value[]
---@return tycho.Tensor
function M.hstack(list)
  return (join_promoted("hstack", list, 2, function(size)
    return { size }
  end))
end

--- Joins along the second axis. A vector counts as a column.
---
---     ty.column_stack({ { 1, 2 }, { 3, 4 } })
---@param list tycho.Value[]
---@return tycho.Tensor
function M.column_stack(list)
  return (join_promoted("column_stack", list, 2, function(size)
    return { size, 1 }
  end))
end

local function check_part_count(name, count)
  if count > 2 ^ 24 then
    errors.raise("%s: %d parts, but the limit is 2^24", name, count)
  end
end

--- A list of the views at each position along an axis (the first by default): the inverse of `stack`.
---
---     ty.unstack(ty.eye(2))
---@param x tycho.Value
---@param opts { axis: integer? }|integer?
---@return tycho.Tensor[]
function M.unstack(x, opts)
  x = args.tensor("unstack", x)
  local axis = args.axis("unstack", args.axis_option("unstack", opts), x.ndim, 1)
  local shape, axes, _, starts = views.identity(x)
  local parts = {}
  check_part_count("unstack", shape[axis])
  table.remove(axes, axis)
  for i = 1, table.remove(shape, axis) do
    starts[axis] = i - 1
    parts[i] = native.view(x, #shape, shape, axes, nil, { unpack(starts) })
  end
  return parts
end

--- Where each part but the last ends, given as a count of parts or as those ends themselves.
local function ends_of(name, sections, size, uneven)
  local ends = {}
  if type(sections) == "table" or (ty.is_tensor(sections) and sections.ndim > 0) then
    ends =
      args.integers(name, "a position", ty.is_tensor(sections) and sections:totable() or sections)
    for i, given in ipairs(ends) do
      ends[i] = given < 0 and size + given or given
      if ends[i] < 0 or ends[i] > size then
        errors.raise("%s: position %d is out of range for an axis of size %d", name, given, size)
      elseif ends[i] < (ends[i - 1] or 0) then
        errors.raise("%s: position %d lies before the one that precedes it", name, given)
      end
    end
    return ends
  end
  local count = args.integer(name, "the number of parts", sections, nil, 1)
  check_part_count(name, count)
  if size % count ~= 0 and not uneven then
    errors.raise(
      "%s: size %d does not divide into %d equal parts; see array_split",
      name,
      size,
      count
    )
  end
  for i = 1, count - 1 do
    ends[i] = i * math.floor(size / count) + math.min(i, size % count)
  end
  return ends
end

local function split(name, x, sections, opts, uneven)
  x = args.tensor(name, x)
  local axis = args.axis(name, args.axis_option(name, opts), x.ndim, 1)
  local size, parts = x.shape[axis], {}
  local ends = ends_of(name, sections, size, uneven)
  for i = 1, #ends + 1 do
    local skipped = ends[i - 1] or 0
    parts[i] = views.slice(x, axis, skipped, (ends[i] or size) - skipped)
  end
  return parts
end

--- A list of views that cut an axis (the first by default) into a number of equal parts, or after
--- each count of elements in a list. A negative count leaves that many after the cut.
---
---     ty.arange(6):split(3)
---     ty.arange(6):split({ 1, 4 }) -- 1, 3 and 2 elements
---@param x tycho.Value
---@param sections integer|integer[]|tycho.Tensor
---@param opts { axis: integer? }|integer?
---@return tycho.Tensor[]
function M.split(x, sections, opts)
  return (split("split", x, sections, opts, false))
end

--- The same, but where the parts cannot be equal, the first ones are longer by one.
---
---     ty.array_split(ty.arange(7), 3)
---@param x tycho.Value
---@param sections integer|integer[]|tycho.Tensor
---@param opts { axis: integer? }|integer?
---@return tycho.Tensor[]
function M.array_split(x, sections, opts)
  return (split("array_split", x, sections, opts, true))
end

return M
