--- The rules of functions that only move elements. Axes count from 0.
local c = require("tycho.c")
local native = require("tycho.native")
local shapes = require("tycho.graph.shapes")
local ty = require("tycho")
local views = require("tycho.views")

local ACCUMULATE = c.enums.TY_ACCUMULATE

local rules = {}

rules.copy = {
  reads = {},
  function(grad)
    return grad
  end,
}
rules.cast = rules.copy

rules.reshape = {
  reads = {},
  function(grad, _, x)
    return (native.reshape(grad, x.ndim, x.shape))
  end,
}

--- If a view only reorders, reverses and repeats the axes of `sizes`, gives the mask of its axes
--- that repeat, and the axes, steps and starts of the view that leads back.
local function invert(sizes, shape, axes, steps)
  local repeated, back, back_steps, back_starts = 0, {}, {}, {}
  for k = 1, #shape do
    local axis, step = axes[k] + 1, steps and steps[k] or 1
    back_starts[k] = 0
    if shape[k] > 1 and (axis == 0 or step == 0) then
      repeated = repeated + 2 ^ (k - 1)
    elseif shape[k] > 1 then
      if back[axis] or shape[k] ~= sizes[axis] then
        return nil
      end
      back[axis], back_steps[axis], back_starts[k] = k - 1, step, step < 0 and shape[k] - 1 or 0
    end
  end
  for axis = 1, #sizes do
    if not back[axis] and sizes[axis] > 1 then
      return nil
    end
    back[axis], back_steps[axis] = back[axis] or -1, back_steps[axis] or 1
  end
  return repeated, back, back_steps, back_starts
end

rules.view = {
  reads = {},
  keep = shapes.keep_view,
  function(grad, _, x, _, shape, axes, steps, starts)
    if grad.size == 0 then
      return nil
    end
    local sizes = x.shape
    local repeated, back, back_steps, back_starts = invert(sizes, shape, axes, steps)
    if not repeated then
      return { grad = grad, shape = shape, axes = axes, steps = steps, starts = starts }, true
    elseif repeated > 0 then
      grad = native.reduce(c.enums.TY_SUM, grad, repeated, true, 0)
    end
    return (native.view(grad, #sizes, sizes, back, back_steps, back_starts))
  end,
}

rules.concatenate = {
  reads = {},
  [2] = function(grad, _, _, parts, axis)
    local grads, skipped = {}, 0
    for i, part in ipairs(parts) do
      local length = part.shape[axis + 1]
      grads[i], skipped = views.slice(grad, axis + 1, skipped, length), skipped + length
    end
    return grads
  end,
}

rules.gather = {
  reads = { [5] = true },
  [2] = function(grad, _, name, x, axis, count, keys, flags)
    local zeros = shapes.zeros(x.shape, grad.dtype)
    return (native.scatter(name, zeros, axis, count, keys, bit.bor(flags, ACCUMULATE), grad))
  end,
}

rules.scatter = {
  reads = { [5] = true },
  [2] = function(grad, _, name, _, axis, count, keys, flags)
    local is_sum = bit.band(flags, ACCUMULATE) ~= 0
    return is_sum and grad or native.scatter(name, grad, axis, count, keys, flags, 0)
  end,
  [7] = function(grad, _, name, x, axis, count, keys, flags)
    local selected = native.gather(name, grad, axis, count, keys, flags)
    if bit.band(flags, ACCUMULATE) ~= 0 or keys[1].dtype == "bool" then
      return selected
    end
    -- Of the values written to one element, only the last remains.
    local numbers = ty.arange(selected.size):reshape(selected.shape)
    local last =
      native.scatter(name, shapes.zeros(x.shape, "int64"), axis, count, keys, flags, numbers)
    return (ty.where(native.gather(name, last, axis, count, keys, flags):eq(numbers), selected, 0))
  end,
}

return rules
