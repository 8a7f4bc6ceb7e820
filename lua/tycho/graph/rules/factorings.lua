--- The rules of ty_factor, and of the pseudoinverse. Each is the derivative of what is computed:
--- where that reads only the lower triangle, the upper one has the gradient 0.
local c = require("tycho.c")
local errors = require("tycho.errors")
local native = require("tycho.native")
local ty = require("tycho")
local views = require("tycho.views")

local C, matmul, T = c.enums, ty.matmul, ty.matrix_transpose

local function solve(a, b)
  return (native.factor(C.TY_SOLVE, a, b))
end

--- x such that x a' = b.
local function solve_right(b, a)
  return T(solve(a, T(b)))
end

local function inverse(a)
  return (native.factor(C.TY_INVERSE, a))
end

local function as_row(x)
  return ty.expand_dims(x, -2)
end

local function as_column(x)
  return ty.expand_dims(x, -1)
end

local function sizes(a)
  local shape = a.shape
  return shape[#shape - 1], shape[#shape]
end

local function identity(n, like)
  return ty.eye(n):astype(like.dtype)
end

--- The sum of those that are not nil.
local function plus(a, b)
  return a and b and a + b or a or b
end

--- The gradient of a lower triangle, given that of the symmetric matrix that it stands for.
local function of_lower_triangle(grad)
  return ty.tril(grad + T(grad)) - grad * identity(sizes(grad), grad)
end

--- 1 / (values[j] - values[i]) off the diagonal, and 0 on it. Repeated values give infinities, as
--- their vectors have no derivative.
local function inverse_gaps(values)
  local eye = identity(values.shape[values.ndim], values)
  return (1 - eye) / (as_row(values) - as_column(values) + eye)
end

local function cofactors(a, det)
  local is_regular, inverted = pcall(inverse, a)
  if is_regular then
    return T(inverted) * as_column(as_column(det))
  end
  local u, s, vt = native.factor(C.TY_SVD, a)
  local others = ty.where(identity(sizes(a), a), 1, as_row(s)):prod({ axis = -1 })
  local sign = native.factor(C.TY_DET, u) * native.factor(C.TY_DET, vt)
  return matmul(u * as_row(others * as_column(sign)), vt)
end

local function cholesky(grad, l)
  local inner = ty.tril(matmul(T(l), grad))
  inner = inner - inner * identity(sizes(l), l) / 2
  return of_lower_triangle(solve_right(solve(T(l), inner), T(l)))
end

local function eigh(grad_values, grad_vectors, values, vectors)
  local inner = plus(
    grad_values and as_row(grad_values) * identity(sizes(vectors), vectors),
    grad_vectors and inverse_gaps(values) * matmul(T(vectors), grad_vectors)
  )
  return of_lower_triangle(matmul(matmul(vectors, inner), T(vectors)))
end

local function columns(x, skipped, count)
  return views.slice(x, x.ndim, skipped, count)
end

local function qr(grad_q, grad_r, q, r, a)
  grad_q, grad_r = grad_q or ty.zeros_like(q), grad_r or ty.zeros_like(r)
  local m, n = sizes(a)
  if m < n then
    -- The first m columns decide q, and the rest of r is q' times the rest of a.
    local grad_rest = columns(grad_r, m, n - m)
    grad_q = grad_q + matmul(columns(a, m, n - m), T(grad_rest))
    local first = qr(grad_q, columns(grad_r, 0, m), q, columns(r, 0, m), columns(a, 0, m))
    return ty.concatenate({ first, matmul(q, grad_rest) }, { axis = -1 })
  end
  local inner = ty.tril(matmul(r, T(grad_r)) - matmul(T(grad_q), q))
  return solve_right(grad_q + matmul(q, inner + T(inner) - inner * identity(n, r)), r)
end

--- The part of an SVD's gradient that comes from the vectors `u`, whose partners are `v`.
local function singular_vectors(grad_u, u, s, v)
  local along = matmul(T(u), grad_u)
  local inner = matmul(u, inverse_gaps(s * s) * (along - T(along)) * as_row(s))
  local m, k = sizes(u)
  return matmul(m > k and inner + (grad_u - matmul(u, along)) / as_row(s) or inner, T(v))
end

local function svd(grads, u, s, vt)
  local from_u = grads[1] and singular_vectors(grads[1], u, s, T(vt))
  local from_v = grads[3] and T(singular_vectors(T(grads[3]), T(vt), s, u))
  return plus(plus(from_u, from_v), grads[2] and matmul(u * as_row(grads[2]), vt))
end

local function refuse_basis(name, option)
  local problem = "%s: the vectors that complete the basis have no derivative; use %s"
  errors.raise(problem, name, option)
end

--- By factoring, functions of (gradients, results, a).
local OF_MATRIX = {
  [C.TY_SOLVE] = function(grads, results, a)
    return -matmul(solve(T(a), grads[1]), T(results[1]))
  end,
  [C.TY_INVERSE] = function(grads, results)
    return -matmul(matmul(T(results[1]), grads[1]), T(results[1]))
  end,
  [C.TY_DET] = function(grads, results, a)
    return ty.chain(as_column(as_column(grads[1])), cofactors(a, results[1]))
  end,
  [C.TY_SLOGDET] = function(grads, _, a)
    return grads[2] and as_column(as_column(grads[2])) * T(inverse(a))
  end,
  [C.TY_CHOLESKY] = function(grads, results)
    return cholesky(grads[1], results[1])
  end,
  [C.TY_EIGH] = function(grads, results)
    return eigh(grads[1], grads[2], results[1], results[2])
  end,
  [C.TY_EIGVALSH] = function(grads, _, a)
    return eigh(grads[1], nil, native.factor(C.TY_EIGH, a))
  end,
  [C.TY_QR] = function(grads, results, a)
    return qr(grads[1], grads[2], results[1], results[2], a)
  end,
  [C.TY_QR_COMPLETE] = function(grads, results, a)
    local m, n = sizes(a)
    if m > n then
      refuse_basis("qr", 'mode = "reduced"')
    end
    return qr(grads[1], grads[2], results[1], results[2], a)
  end,
  [C.TY_QR_R] = function(grads, _, a)
    local q, r = native.factor(C.TY_QR, a)
    return qr(nil, grads[1], q, r, a)
  end,
  [C.TY_SVD] = function(grads, results)
    return svd(grads, unpack(results))
  end,
  [C.TY_SVD_FULL] = function(grads, results, a)
    local m, n = sizes(a)
    if m > n and grads[1] or m < n and grads[3] then
      refuse_basis("svd", "full_matrices = false")
    elseif m == n then
      return svd(grads, unpack(results))
    end
    -- The reduced factors can be differentiated again. They may come with other signs.
    local u, s, vt = native.factor(C.TY_SVD, a)
    local signs = (u * columns(results[1], 0, math.min(m, n))):sum({ axis = -2 }):sign()
    signs = ty.where(signs:eq(0), 1, signs)
    return svd(grads, u * as_row(signs), s, vt * as_column(signs))
  end,
  [C.TY_SVDVALS] = function(grads, _, a)
    local u, s, vt = native.factor(C.TY_SVD, a)
    return svd({ nil, grads[1] }, u, s, vt)
  end,
}

local rules = {}

rules.factor = {
  has_many_results = true,
  [2] = function(grads, results, factoring, a)
    return a.size > 0 and OF_MATRIX[factoring](grads, results, a)
  end,
  [3] = function(grads, _, _, a)
    return solve(T(a), grads[1])
  end,
}

--- Gives `p`, the pseudoinverse of `a`, its derivative at constant rank. The way through the SVD
--- would fail wherever singular values repeat.
rules.pseudoinverse = ty.custom_op({
  name = "pinv",
  forward = function(_, p)
    return p
  end,
  backward = function(grad, p, a)
    local outside_columns = T(grad) - matmul(a, matmul(p, T(grad)))
    local outside_rows = T(grad) - matmul(matmul(T(grad), p), a)
    return matmul(outside_columns, matmul(p, T(p)))
      + matmul(matmul(T(p), p), outside_rows)
      - matmul(matmul(T(p), grad), T(p))
  end,
})

return rules
