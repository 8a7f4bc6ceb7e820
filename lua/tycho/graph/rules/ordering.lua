--- The rules of sorting and selection. Equal elements keep their order, as in a stable sort.
local c = require("tycho.c")
local native = require("tycho.native")
local shapes = require("tycho.graph.shapes")
local ty = require("tycho")

local C = c.enums

local rules = {}

local function placed(x, axis, positions, grad)
  local zeros, flags = shapes.zeros(x.shape, grad.dtype), C.TY_ALONG + C.TY_ACCUMULATE
  return (native.scatter("grad", zeros, axis, 1, { positions }, flags, grad))
end

local function taken(x, positions)
  return (native.gather("grad", x, x.ndim - 1, 1, { positions }, C.TY_ALONG))
end

rules.sort = {
  function(grad, _, x, axis, order)
    return (placed(x, axis, native.argsort(x, axis, order, x.shape[axis + 1], 0), grad))
  end,
}

--- Gives the gradient and the ranks with an entry for each rank in each row, and the positions in
--- `x` of the neighbours below and above each rank.
local function neighbours(grad, x, ranks)
  local n = x.shape[x.ndim]
  grad = grad.ndim < x.ndim and ty.expand_dims(grad, -1) or grad
  ranks = ty.astype(ranks, "float64"):broadcast_to(grad.shape)
  local order = native.argsort(x, x.ndim - 1, C.TY_ASCENDING, n, 0)
  local below = ranks:floor()
  return grad, ranks - below, taken(order, below), taken(order, (below + 1):minimum(n - 1))
end

rules.order_statistics = {
  function(upstream, _, x, ranks, interpolate)
    local grad, fraction, below, above = neighbours(upstream, x, ranks)
    if not interpolate then
      return (placed(x, x.ndim - 1, below, grad))
    end
    return placed(x, x.ndim - 1, below, grad * (1 - fraction))
      + placed(x, x.ndim - 1, above, grad * fraction)
  end,
  function(upstream, _, x, ranks, interpolate)
    local grad, _, below, above = neighbours(upstream, x, ranks)
    return interpolate and ty.chain(grad, taken(x, above):astype("float64") - taken(x, below))
  end,
}

return rules
