--- Solving and factoring. The last two axes of an argument are a matrix, and the others a batch.
local args = require("tycho.args")
local c = require("tycho.c")
local dispatch = require("tycho.dispatch")
local errors = require("tycho.errors")
local matrices = require("tycho.linalg.matrices")
local native = require("tycho.native")
local precision = require("tycho.precision")
local ty = require("tycho")

local C = c.enums

---@class tycho.linalg
local linalg = {}

--- `x` with a last axis of size 1 added.
local function as_column(x)
  return (native.reshape(x, 2, { x.size, 1 }))
end

--- `x` without its last axis, which has size 1.
local function from_column(x)
  return (native.reshape(x, x.ndim - 1, x.shape))
end

local function refuse_right_side(name, a, b)
  local message = "%s: shape %s does not fit right-hand side %s"
  errors.raise(message, name, errors.shape(a.shape), errors.shape(b.shape))
end

--- The x for which `matmul(a, x)` is `b`. `b` is one vector, or matrices of right-hand sides. A
--- singular matrix is an error.
---
---     ty.linalg.solve({ { 3, 1 }, { 1, 2 } }, { 9, 8 })
---@param a tycho.Value
---@param b tycho.Value
---@return tycho.Tensor
function linalg.solve(a, b)
  a, b = args.tensor("solve", a), args.tensor("solve", b)
  if b.ndim == 1 then
    if a.ndim >= 2 and a.shape[a.ndim - 1] ~= b.size then
      refuse_right_side("solve", a, b)
    end
    return (from_column((native.factor(C.TY_SOLVE, a, as_column(b)))))
  elseif a.ndim == 2 and b.ndim > 2 and b.size > 0 and b.shape[b.ndim - 1] == a.shape[1] then
    -- One factorisation serves the whole batch.
    local rows = b:moveaxis(-2, 1)
    local x = native.factor(C.TY_SOLVE, a, rows:reshape({ a.shape[1], -1 }))
    return (x:reshape(rows.shape):moveaxis(1, -2))
  end
  return (native.factor(C.TY_SOLVE, a, b))
end

--- The inverse. A singular matrix is an error.
---
---     ty.linalg.inv({ { 2, 1 }, { 1, 1 } })
---@param a tycho.Value
---@return tycho.Tensor
function linalg.inv(a)
  return (native.factor(C.TY_INVERSE, args.tensor("inv", a)))
end

--- The determinant.
---
---     ty.linalg.det({ { 2, 1 }, { 1, 3 } })
---@param a tycho.Value
---@return tycho.Tensor
function linalg.det(a)
  return (native.factor(C.TY_DET, args.tensor("det", a)))
end

--- The determinant's sign and the logarithm of its magnitude, which does not overflow.
---
---     local sign, logarithm = ty.linalg.slogdet({ { 1, 2 }, { 3, 4 } })
---@param a tycho.Value
---@return tycho.Tensor sign
---@return tycho.Tensor logarithm
function linalg.slogdet(a)
  local sign, logarithm = native.factor(C.TY_SLOGDET, args.tensor("slogdet", a))
  return sign, logarithm
end

local CHOLESKY_OPTIONS = args.allow("upper")

--- The lower triangular l for which `a` is l times its transpose, or that transpose with `upper`.
--- Only the matching triangle of `a` is read.
---
---     ty.linalg.cholesky({ { 4, 2 }, { 2, 2 } })
---@param a tycho.Value Symmetric and positive definite.
---@param opts { upper: boolean? }?
---@return tycho.Tensor
function linalg.cholesky(a, opts)
  opts = args.options("cholesky", opts, CHOLESKY_OPTIONS)
  if args.boolean("cholesky", "upper", opts.upper) then
    a = matrices.check("cholesky", a):matrix_transpose()
    return (native.factor(C.TY_CHOLESKY, a):matrix_transpose())
  end
  return (native.factor(C.TY_CHOLESKY, args.tensor("cholesky", a)))
end

local QR_OPTIONS, QR_MODES = args.allow("mode"), { "reduced", "complete", "r" }

--- Orthonormal columns q and an upper triangular r whose product is `a`. The mode "complete" makes q
--- square, and "r" gives r alone.
---
---     local q, r = ty.linalg.qr({ { 3, 1 }, { 4, 2 } })
---@param a tycho.Value
---@param opts { mode: "reduced"|"complete"|"r"? }?
---@return tycho.Tensor q
---@return tycho.Tensor? r
function linalg.qr(a, opts)
  a, opts = args.tensor("qr", a), args.options("qr", opts, QR_OPTIONS)
  local mode = args.choice("qr", "mode", opts.mode, QR_MODES)
  if mode == "r" then
    return (native.factor(C.TY_QR_R, a))
  end
  local q, r = native.factor(mode == "reduced" and C.TY_QR or C.TY_QR_COMPLETE, a)
  return q, r
end

local SVD_OPTIONS = args.allow("full_matrices")

--- The singular value decomposition: `a` is u times the diagonal matrix of s times vt. Both u and vt
--- are square unless `full_matrices` is false, which is what a tall or wide matrix usually wants.
---
---     local u, s, vt = ty.linalg.svd(ty.ones({ 5, 2 }), { full_matrices = false })
---@param a tycho.Value
---@param opts { full_matrices: boolean? }?
---@return tycho.Tensor u
---@return tycho.Tensor s In falling order.
---@return tycho.Tensor vt
function linalg.svd(a, opts)
  a, opts = args.tensor("svd", a), args.options("svd", opts, SVD_OPTIONS)
  local full = args.boolean("svd", "full_matrices", opts.full_matrices, true)
  local u, s, vt = native.factor(full and C.TY_SVD_FULL or C.TY_SVD, a)
  return u, s, vt
end

--- The singular values, in falling order.
---
---     ty.linalg.svdvals({ { 3, 0 }, { 4, 5 } })
---@param a tycho.Value
---@return tycho.Tensor
function linalg.svdvals(a)
  return (native.factor(C.TY_SVDVALS, args.tensor("svdvals", a)))
end

local EIGH_OPTIONS, TRIANGLES = args.allow("UPLO"), { "L", "U" }

local function lower_triangle(name, a, opts)
  if args.choice(name, "UPLO", args.options(name, opts, EIGH_OPTIONS).UPLO, TRIANGLES) == "U" then
    return matrices.check(name, a):matrix_transpose()
  end
  return (args.tensor(name, a))
end

--- The eigenvalues and eigenvectors of a symmetric matrix. Only its lower triangle is read, or the
--- upper with `UPLO = "U"`.
---
---     local values, vectors = ty.linalg.eigh({ { 2, 1 }, { 1, 2 } })
---@param a tycho.Value
---@param opts { UPLO: "L"|"U"? }?
---@return tycho.Tensor values In rising order.
---@return tycho.Tensor vectors One column for each value.
function linalg.eigh(a, opts)
  local values, vectors = native.factor(C.TY_EIGH, lower_triangle("eigh", a, opts))
  return values, vectors
end

--- The eigenvalues alone, as for `eigh`.
---
---     ty.linalg.eigvalsh({ { 2, 1 }, { 1, 2 } })
---@param a tycho.Value
---@param opts { UPLO: "L"|"U"? }?
---@return tycho.Tensor
function linalg.eigvalsh(a, opts)
  return (native.factor(C.TY_EIGVALSH, lower_triangle("eigvalsh", a, opts)))
end

--- Which singular values `s` of `a` exceed `rtol` times the largest.
local function significant(name, a, s, rtol)
  local shape = a.shape
  if type(rtol) == "nil" then
    -- Rounding errors stop growing with the side long before they could swamp a float32.
    local side = math.max(shape[#shape], shape[#shape - 1])
    rtol = s.dtype == "float64" and side * 2 ^ -52 or math.min(side, 256) * 2 ^ -23
  elseif type(rtol) == "number" then
    args.tolerance(name, "the tolerance", rtol)
  else
    rtol = args.tensor(name, rtol):expand_dims({ axis = -1 })
  end
  return s:gt(s.size == 0 and s or s:max({ axis = -1, keepdims = true }) * rtol)
end

local function count(flags)
  return flags:sum({ axis = -1 })
end

--- The pseudo-inverse of `a`, times `b` if there is one; the values; and which of those counted.
local function svd_solve(name, a, b, rtol)
  local u, s, vt = native.factor(C.TY_SVD, a)
  local kept = significant(name, a, s, rtol)
  local inverses = (kept / ty.where(kept, s, 1)):expand_dims({ axis = -1 })
  local projected = b and native.matmul(u, b, true, false) or u:matrix_transpose()
  return native.matmul(vt, inverses * projected, true, false), s, kept
end

--- The same, with a derivative that holds where singular values repeat.
local function pseudo_solve(name, a, b, rtol)
  if not dispatch.is_traced(a) then
    return svd_solve(name, a, b, rtol)
  end
  local inverse, s, kept = svd_solve(name, a, nil, rtol)
  inverse = require("tycho.graph.rules.factorings").pseudoinverse(a, ty.stop_gradient(inverse))
  return b and native.matmul(inverse, b, false, false) or inverse, s, kept
end

local RTOL_OPTIONS = args.allow("rtol")

--- The Moore-Penrose pseudo-inverse. Singular values up to `rtol` times the largest count as 0; by
--- default that is the dtype's epsilon times the longer side, taken as at most 256 for float32.
---
---     ty.linalg.pinv({ { 1, 2 }, { 2, 4 } })
---@param a tycho.Value
---@param opts { rtol: tycho.Value? }?
---@return tycho.Tensor
function linalg.pinv(a, opts)
  local wide, dtype = matrices.widened(matrices.check_finite("pinv", a))
  local rtol = args.options("pinv", opts, RTOL_OPTIONS).rtol
  return (precision.as(pseudo_solve("pinv", wide, nil, rtol), dtype))
end

--- How many singular values exceed `rtol` times the largest, with the default of `pinv`.
---
---     ty.linalg.matrix_rank({ { 1, 2 }, { 2, 4 } })
---@param a tycho.Value
---@param opts { rtol: tycho.Value? }?
---@return tycho.Tensor
function linalg.matrix_rank(a, opts)
  a = matrices.widened(matrices.check_finite("matrix_rank", a))
  local rtol = args.options("matrix_rank", opts, RTOL_OPTIONS).rtol
  return (count(significant("matrix_rank", a, native.factor(C.TY_SVDVALS, a), rtol)))
end

--- The triangle of a QR factorisation, up to the signs of its rows. A tall matrix is first reduced
--- in blocks of rows, which fit a cache and share threads.
local function triangle(x)
  local m, n = x.shape[1], x.shape[2]
  local rows = math.max(256, 16 * n)
  local blocks = math.floor((m - 1) / rows)
  if blocks < 2 then
    return (native.factor(C.TY_QR_R, x))
  end
  local reduced = native.factor(C.TY_QR_R, x[{ { 1, blocks * rows } }]:reshape({ blocks, rows, n }))
  return triangle(ty.concatenate({ reduced:reshape({ -1, n }), x[{ { blocks * rows + 1, m } }] }))
end

--- The same problem with as many equations as unknowns. The triangle of `a` and `b` side by side
--- holds both, so the orthogonal factor is never formed.
local function triangular_problem(a, b)
  local n = a.shape[2]
  local r = triangle(ty.concatenate({ a, b }, { axis = 2 }))
  return r[{ { 1, n }, { 1, n } }], r[{ { 1, n }, { n + 1, -1 } }]
end

local function least_squares(a, b, rtol)
  local m, n = a.shape[a.ndim - 1], a.shape[a.ndim]
  -- The shortcut branches on values, and an exact fit leaves its triangle without a derivative.
  local plain = not dispatch.is_traced(a) and not dispatch.is_traced(b)
  local tall = a.ndim == 2 and b.ndim == 2 and m >= n and b.size > 0 and b.shape[2] <= n
  if plain and tall and b:isfinite():all():item() then
    local r, target = triangular_problem(a, b)
    local s = native.factor(C.TY_SVDVALS, r)
    local kept = significant("lstsq", a, s, rtol)
    if kept:all():item() then
      return native.factor(C.TY_SOLVE, r, target), s, kept
    end
  end
  return pseudo_solve("lstsq", a, b, rtol)
end

local LSTSQ_OPTIONS = args.allow("rcond")

--- The shortest x that brings `matmul(a, x)` nearest to `b`. `rcond` is `pinv`'s `rtol`.
---
---     local x = ty.linalg.lstsq({ { 1, 0 }, { 1, 1 }, { 1, 2 } }, { 1, 3, 5.5 })
---@param a tycho.Value
---@param b tycho.Value One vector, or matrices of right-hand sides.
---@param opts { rcond: number? }?
---@return tycho.Tensor x
---@return tycho.Tensor residuals The squared distance for each right-hand side.
---@return tycho.Tensor rank
---@return tycho.Tensor s The singular values of `a`.
function linalg.lstsq(a, b, opts)
  local left, given = matrices.check_finite("lstsq", a), args.tensor("lstsq", b)
  local right = given.ndim == 1 and as_column(given) or given
  if right.shape[right.ndim - 1] ~= left.shape[left.ndim - 1] then
    refuse_right_side("lstsq", left, given)
  end
  local dtype = left.dtype == right.dtype and left.dtype or ty.result_type(left, right)
  left, dtype = matrices.widened(precision.as(left, dtype))
  right = precision.as(right, left.dtype)
  local x, s, kept = least_squares(left, right, args.options("lstsq", opts, LSTSQ_OPTIONS).rcond)
  local residuals = (left:matmul(x) - right):square():sum({ axis = -2 })
  x = given.ndim == 1 and from_column(x) or x
  return precision.as(x, dtype), precision.as(residuals, dtype), count(kept), precision.as(s, dtype)
end

--- A square matrix multiplied by itself, by repeated squaring. A negative power inverts it first.
---
---     ty.linalg.matrix_power({ { 1, 1 }, { 1, 0 } }, 10)
---@param a tycho.Value
---@param power integer
---@return tycho.Tensor
function linalg.matrix_power(a, power)
  a, power = matrices.check("matrix_power", a), args.integer("matrix_power", "the power", power)
  local n = a.shape[a.ndim]
  if a.shape[a.ndim - 1] ~= n then
    errors.raise("matrix_power: shape %s is not square", errors.shape(a.shape))
  elseif power == 0 or power == 1 then
    return (power == 1 and a or ty.eye(n, a.dtype):broadcast_to(a.shape)):copy()
  end
  local square, result = power < 0 and linalg.inv(a) or a, nil
  power = math.abs(power)
  while power > 0 do
    if power % 2 == 1 then
      result = result and result:matmul(square) or square
    end
    power = math.floor(power / 2)
    square = power > 0 and square:matmul(square) or square
  end
  return result --[[@as tycho.Tensor]]
end

local DIAGONAL_OPTIONS, TRACE_OPTIONS = args.allow("offset"), args.allow("offset", "dtype")

local function diagonal(name, a, offset)
  offset = args.integer(name, "offset", offset, 0)
  return matrices.check(name, a):diagonal({ offset = offset, axis1 = -2, axis2 = -1 })
end

--- Each matrix's diagonal, or the one `offset` places above it.
---
---     ty.linalg.diagonal({ { 1, 2 }, { 3, 4 } }, { offset = 1 })
---@param a tycho.Value
---@param opts { offset: integer? }|integer?
---@return tycho.Tensor
function linalg.diagonal(a, opts)
  return (diagonal("diagonal", a, args.options("diagonal", opts, DIAGONAL_OPTIONS).offset))
end

--- The sum of each matrix's diagonal, or of the one `offset` places above it.
---
---     ty.linalg.trace({ { 1, 2 }, { 3, 4 } })
---@param a tycho.Value
---@param opts { offset: integer?, dtype: tycho.Dtype? }|integer?
---@return tycho.Tensor
function linalg.trace(a, opts)
  opts = args.options("trace", opts, TRACE_OPTIONS)
  return (diagonal("trace", a, opts.offset):sum({ axis = -1, dtype = opts.dtype }))
end

local CROSS_OPTIONS = args.allow("axis")

local function components(x, axis)
  if x.shape[args.axis("cross", axis, x.ndim)] ~= 3 then
    errors.raise("cross: axis %d of shape %s does not have size 3", axis, errors.shape(x.shape))
  end
  return unpack(ty.unstack(x, { axis = axis }))
end

--- The cross product of vectors of 3 that lie along `axis`, the last by default.
---
---     ty.linalg.cross({ 1, 0, 0 }, { 0, 1, 0 })
---@param a tycho.Value
---@param b tycho.Value
---@param opts { axis: integer? }|integer?
---@return tycho.Tensor
function linalg.cross(a, b, opts)
  local axis = args.integer("cross", "axis", args.options("cross", opts, CROSS_OPTIONS).axis, -1)
  local a1, a2, a3 = components(args.tensor("cross", a), axis)
  local b1, b2, b3 = components(args.tensor("cross", b), axis)
  return (ty.stack({ a2 * b3 - a3 * b2, a3 * b1 - a1 * b3, a1 * b2 - a2 * b1 }, { axis = axis }))
end

local norms = require("tycho.linalg.norms")
linalg.norm, linalg.vector_norm = norms.norm, norms.vector_norm
linalg.matrix_norm, linalg.cond = norms.matrix_norm, norms.cond

---@class tycho
local M = {}

--- Linear algebra: `solve`, `inv`, `det`, `qr`, `svd`, `eigh`, `norm` and the rest.
M.linalg = linalg

return M
