--- The rules of reductions and running totals. The natives' axes count from 0.
local c = require("tycho.c")
local native = require("tycho.native")
local shapes = require("tycho.graph.shapes")
local ty = require("tycho")
local views = require("tycho.views")

local C, chain, spread, slice = c.enums, ty.chain, shapes.spread, views.slice

local rules = {}

local function count_of(x, result)
  return x.size / math.max(result.size, 1)
end

local function flipped(x, axis)
  local n = x.shape[axis]
  return (slice(x, axis, n - 1, n, -1))
end

--- `x` moved `by` places along an axis, forward if that is positive, with `fill` in the gap.
local function shifted(x, axis, by, fill)
  local shape = x.shape
  local rest = slice(x, axis, math.max(-by, 0), shape[axis] - math.abs(by))
  shape[axis] = math.abs(by)
  local gap = ty.full(shape, fill, x.dtype)
  return (native.concatenate(2, by > 0 and { gap, rest } or { rest, gap }, axis - 1))
end

local function product_before(x, axis)
  return (native.scan(C.TY_PROD, shifted(x, axis, 1, 1), axis - 1))
end

--- For each element, the product of the others in its reduction. Dividing would fail at zeros.
local function product_of_others(x, axes, count)
  local order, back = {}, {}
  for _, wanted in ipairs({ false, true }) do
    for k = 1, x.ndim do
      if shapes.has_axis(axes, k - 1) == wanted then
        order[#order + 1] = k
        back[k] = #order
      end
    end
  end
  local arranged = views.arrange(x, order)
  local rows = arranged:reshape({ x.size / count, count })
  local others = product_before(rows, 2) * flipped(product_before(flipped(rows, 2), 2), 2)
  return (views.arrange(others:reshape(arranged.shape), back))
end

local function deviations(x, axes)
  return x - native.reduce(C.TY_MEAN, x, axes, true, 0)
end

local function matches(x, result)
  return x:eq(result):logical_or(x:isnan():logical_and(result:isnan()))
end

-- Equal extremes share the gradient evenly.
local function extreme(grad, result, _, x, axes, keepdims)
  local shape = x.shape
  local chosen = matches(x, spread(result, shape, axes))
  local ties = native.reduce(C.TY_SUM, chosen, axes, keepdims, 0)
  return (ty.where(chosen, spread((grad / ties):astype(grad.dtype), shape, axes), 0))
end

--- `grad / divisor`, where the divisor may be past the range of float16.
local function divided(grad, divisor)
  if grad.dtype == "float16" then
    return (grad:astype("float32") / divisor):astype("float16")
  end
  return grad / divisor
end

local function freedom(x, result, ddof)
  return math.max(count_of(x, result) - ddof, 0)
end

local REDUCTIONS = {
  [C.TY_SUM] = {
    reads = {},
    [2] = function(grad, _, _, x, axes)
      return (spread(grad, x.shape, axes))
    end,
  },
  [C.TY_MEAN] = {
    reads = {},
    [2] = function(grad, result, _, x, axes)
      return (spread(divided(grad, count_of(x, result)), x.shape, axes))
    end,
  },
  [C.TY_PROD] = {
    [2] = function(grad, result, _, x, axes)
      return x.size > 0
        and chain(spread(grad, x.shape, axes), product_of_others(x, axes, count_of(x, result)))
    end,
  },
  [C.TY_VAR] = {
    [2] = function(grad, result, _, x, axes, _, ddof)
      local scale = divided(grad, freedom(x, result, ddof) / 2)
      return (chain(spread(scale, x.shape, axes), deviations(x, axes)))
    end,
  },
  -- Equal elements have the gradient 0.
  [C.TY_STD] = {
    [2] = function(grad, result, _, x, axes, _, ddof)
      local scale = divided(chain(grad, result:reciprocal()), freedom(x, result, ddof))
      return (chain(spread(scale, x.shape, axes), deviations(x, axes)))
    end,
  },
  [C.TY_MIN] = { [2] = extreme },
  [C.TY_MAX] = { [2] = extreme },
  [C.TY_NANMIN] = { [2] = extreme },
  [C.TY_NANMAX] = { [2] = extreme },
  [C.TY_ANY] = false,
  [C.TY_ALL] = false,
}

function rules.reduce(reduction)
  return REDUCTIONS[reduction]
end

local SCANS = {
  [C.TY_SUM] = {
    reads = {},
    [2] = function(grad, _, _, _, axis)
      return (flipped(native.scan(C.TY_SUM, flipped(grad, axis + 1), axis), axis + 1))
    end,
  },
  -- Solves later[i] = grad[i] + x[i + 1] * later[i + 1] by doubling, which needs no division.
  [C.TY_PROD] = {
    [2] = function(grad, _, _, x, axis)
      if x.size == 0 then
        return nil
      end
      axis = axis + 1
      local later, factors, reach = grad, shifted(x, axis, -1, 0), 1
      while reach < x.shape[axis] do
        later = later + chain(shifted(later, axis, -reach, 0), factors)
        factors, reach = chain(factors, shifted(factors, axis, -reach, 0)), 2 * reach
      end
      return (chain(later, product_before(x, axis)))
    end,
  },
}

function rules.scan(reduction)
  return SCANS[reduction]
end

local function total(x, axis)
  return (native.reduce(C.TY_SUM, x, 2 ^ axis, true, 0))
end

rules.softmax = {
  [2] = function(grad, result, kind, x, axis)
    if kind == C.TY_SOFTMAX then
      return (chain(grad - total(chain(grad, result), axis), result))
    elseif kind == C.TY_LOG_SOFTMAX then
      return grad - chain(total(grad, axis), result:exp())
    end
    return (chain(spread(grad, x.shape, 2 ^ axis), native.softmax(C.TY_SOFTMAX, x, axis)))
  end,
}

rules.group_reduce = {
  [3] = function(grad, result, name, reduction, x, groups, count, origin)
    local function by_element(per_group)
      return (native.gather(name, per_group, 0, 1, { groups }, origin == 1 and C.TY_FROM_ONE or 0))
    end
    if reduction == C.TY_SUM then
      return (by_element(grad))
    end
    local chosen = matches(x, by_element(result))
    local ties = native.group_reduce(name, C.TY_SUM, chosen, groups, count, origin)
    return (ty.where(chosen, by_element(grad / ties:maximum(1)), 0))
  end,
}

return rules
