--- The gradient of a tensor, from the gradients of views that cover parts of it.
local c = require("tycho.c")
local levels = require("tycho.graph.levels")
local native = require("tycho.native")
local shapes = require("tycho.graph.shapes")
local ty = require("tycho")
local views = require("tycho.views")

--- A view's gradient, and the arguments of `native.view` that made it.
---@alias tycho.Patch { grad: tycho.Tensor?, shape: integer[], axes: integer[], steps: integer[]?, starts: integer[]? }

local M = {}

local function view_of(x, patch)
  return (native.view(x, #patch.shape, patch.shape, patch.axes, patch.steps, patch.starts))
end

--- One scatter places all the patches, so a loop over the elements of `x` takes linear time.
local function scattered(patches, grads, x)
  local shape, size, places = x.shape, x.size, {}
  local numbered = ty.arange(size):reshape(shape)
  for i, patch in ipairs(patches) do
    places[i] = view_of(numbered, patch)
    if #patches > 1 then
      places[i], grads[i] = views.flat(places[i]), views.flat(grads[i])
    end
  end
  local place = #patches > 1 and native.concatenate(#places, places, 0) or places[1]
  local grad = #patches > 1 and native.concatenate(#grads, grads, 0) or grads[1]
  local zeros = shapes.zeros({ size }, x.dtype)
  return (
    native.scatter("grad", zeros, 0, 1, { place }, c.enums.TY_ACCUMULATE, grad):reshape(shape)
  )
end

--- An axis of the view along which elements may coincide, counted from 1, or nil. Of two that run
--- along the same axis of the tensor, it is the shorter.
local function overlapping_axis(shape, patch)
  local along = {}
  for k, size in ipairs(shape) do
    local axis = patch.axes[k]
    if size > 1 and (axis < 0 or patch.steps and patch.steps[k] == 0) then
      return k
    elseif size > 1 and along[axis] then
      return size < shape[along[axis]] and k or along[axis]
    end
    along[axis] = size > 1 and k or along[axis]
  end
end

--- Adds `grad` to the part of `total` that a patch covers, in slices that do not overlap themselves.
local function add_patch(total, patch, grad)
  local shape = grad.shape
  local k = overlapping_axis(shape, patch)
  if not k then
    local target = view_of(
      total,
      { shape = shape, axes = patch.axes, steps = patch.steps, starts = patch.starts }
    )
    native.map_into(target, c.enums.TY_ADD, target, grad)
    return
  end
  local axis, step, starts = patch.axes[k] + 1, patch.steps and patch.steps[k] or 1, {}
  for i = 1, total.ndim do
    starts[i] = patch.starts and patch.starts[i] or 0
  end
  local slice = { axes = patch.axes, steps = patch.steps, starts = starts }
  if axis == 0 or step == 0 then
    add_patch(total, slice, grad:sum({ axis = k, keepdims = true }))
    return
  end
  for skipped = 0, shape[k] - 1 do
    add_patch(total, slice, views.slice(grad, k, skipped, 1))
    starts[axis] = starts[axis] + step
  end
end

local function add_all(whole, grads)
  local total = ty.zeros(whole.shape, whole.dtype)
  for i, patch in ipairs(whole.patches) do
    add_patch(total, patch, grads[i])
  end
  return total
end

--- Adds patches in place, which levels see as one pure operation. A call is a description of the
--- whole tensor, and the list of gradients.
local ASSEMBLE = {
  name = "assemble",
  effect = "pure",
  operands = {},
  list = 2,
  run = function(whole, grads)
    return (levels.within(false, add_all, whole, grads))
  end,
  rule = {
    reads = {},
    [2] = function(grad, _, whole)
      local parts = {}
      for i, patch in ipairs(whole.patches) do
        parts[i] = view_of(grad, patch)
      end
      return parts
    end,
  },
}

-- Adding in place is several times faster for each element, but slower for each patch.
local FEW_PATCHES, MANY_ELEMENTS = 64, 4096

---@param patches tycho.Patch[]
---@param x tycho.Tensor
---@return tycho.Tensor
function M.assemble(patches, x)
  local grads = {}
  for i, patch in ipairs(patches) do
    grads[i], patch.grad = patch.grad, nil
  end
  if #patches > FEW_PATCHES or x.size < MANY_ELEMENTS then
    return (scattered(patches, grads, x))
  end
  local whole = { name = ASSEMBLE.name, shape = x.shape, dtype = x.dtype, patches = patches }
  return (levels.apply(ASSEMBLE, { whole, grads }))
end

return M
