--- The rule of the matrix product.
local native = require("tycho.native")
local ty = require("tycho")

--- Turns vectors into a row on the left and a column on the right, and the gradient to match.
local function as_matrices(grad, a, b, transpose_a, transpose_b)
  if b.ndim == 1 then
    grad, b, transpose_b = ty.expand_dims(grad, -1), ty.expand_dims(b, -1), false
  end
  if a.ndim == 1 then
    grad, a, transpose_a = ty.expand_dims(grad, -2), ty.expand_dims(a, 1), false
  end
  return grad, a, b, transpose_a, transpose_b
end

local function rows_of(x)
  local columns = x.shape[x.ndim]
  return (native.reshape(x, 2, { x.size / columns, columns }))
end

return {
  matmul = {
    function(grad, _, a, b, transpose_a, transpose_b)
      if a.ndim == 1 and b.ndim <= 2 then
        return b.ndim == 1 and ty.chain(grad, b) or native.matmul(b, grad, transpose_b, false)
      end
      local g, _, right, is_transposed, flag = as_matrices(grad, a, b, transpose_a, transpose_b)
      if is_transposed then
        return (native.matmul(right, g, flag, true))
      end
      return (native.matmul(g, right, false, not flag))
    end,
    function(grad, _, a, b, transpose_a, transpose_b)
      if b.ndim == 1 and a.ndim <= 2 then
        return a.ndim == 1 and ty.chain(grad, a) or native.matmul(a, grad, not transpose_a, false)
      end
      local g, left, _, flag, is_transposed = as_matrices(grad, a, b, transpose_a, transpose_b)
      if b.ndim <= 2 and left.ndim > 2 and not flag and left.size > 0 and g.size > 0 then
        -- One tall product sums over the batch without storing a gradient for each of its members.
        g, left = rows_of(g), rows_of(left)
      end
      if b.ndim == 1 or is_transposed then
        return (native.matmul(g, left, true, flag))
      end
      return (native.matmul(left, g, not flag, false))
    end,
  },
}
