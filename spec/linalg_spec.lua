local support = require("spec.support")
local ty = require("tycho")

local linalg, flat, assert_fails = ty.linalg, support.flat, support.assert_fails
local rng = ty.random.new(1)

local NAN, INF = 0 / 0, 1 / 0
-- Some thousands of roundings, on values near 1.
local TOLERANCE = { float32 = 2e-4, float64 = 1e-12 }

local function assert_close(expected, actual, dtype)
  expected = ty.tensor(expected)
  assert.same(expected.shape, actual.shape)
  local distance = actual.size == 0 and 0 or (actual - expected):abs():max():item()
  assert.is_true(distance <= TOLERANCE[dtype or actual.dtype], "off by " .. distance)
end

local function identities(batch, n)
  return ty.eye(n):broadcast_to({ batch, n, n })
end

local function gram(x)
  return ty.gemm(x, x, { transpose_a = true })
end

-- Calls `check` with well-conditioned batches on both sides of the size where LAPACK takes over.
local function each_square(check)
  for dtype in pairs(TOLERANCE) do
    for _, n in ipairs({ 0, 1, 2, 3, 4, 5, 16, 17, 130 }) do
      local batch = n > 100 and 1 or 3
      local x = rng:normal({ batch, n, n }, { std = 0.2 / math.sqrt(n + 1), dtype = dtype })
      check(x + ty.eye(n, dtype)[{ { nil, nil, -1 } }], batch, n)
    end
  end
end

local function each_rectangle(check)
  for dtype in pairs(TOLERANCE) do
    for _, size in ipairs({ { 1, 1 }, { 7, 3 }, { 3, 7 }, { 150, 40 }, { 3, 0 }, { 0, 3 } }) do
      local m, n = size[1], size[2]
      check(rng:normal({ 2, m, n }, { std = 0.1, dtype = dtype }), m, n, math.min(m, n))
    end
  end
end

describe("solve and inv", function()
  it("undo a product, in every layout", function()
    each_square(function(a, batch, n)
      local x = rng:normal({ batch, n, 11 }, { dtype = a.dtype })
      for _, arranged in pairs(support.layouts(a)) do
        assert_close(x, linalg.solve(arranged, a:matmul(x)))
      end
      assert_close(identities(batch, n), linalg.inv(a):matmul(a))
    end)
  end)

  it("broadcast either side", function()
    local a, b = rng:normal({ 2, 3, 3 }) + 5 * ty.eye(3), rng:normal({ 4, 1, 3, 2 })
    assert_close(b:broadcast_to({ 4, 2, 3, 2 }), a:matmul(linalg.solve(a, b)))
    assert_close(b, a[1]:matmul(linalg.solve(a[1], b)))
    assert_close(linalg.inv(a):matmul({ 1, 2, 3 }), linalg.solve(a, { 1, 2, 3 }))
  end)

  it("refuse a singular matrix, also where rounding hides it", function()
    assert_fails("solve: the matrix is singular", linalg.solve, { { 1, 2 }, { 2, 4 } }, { 1, 1 })
    assert_fails("inv: the matrix is singular", linalg.inv, ty.arange(1, 10):reshape({ 3, 3 }))
    assert_fails("inv: the matrix is singular", linalg.inv, ty.arange(1, 10):reshape({ 3, 3 }) / 10)
    assert_fails("inv: the matrix is singular", linalg.inv, ty.ones({ 40, 40 }, "float32"))
    local batch = identities(9000, 2):copy()
    batch[7000], batch[8999] = 0, 0
    assert_fails("inv: matrix 7000 of 9000 is singular", linalg.inv, batch)
  end)

  it("refuse a dependent row or column at any size", function()
    for n = 3, 60 do
      local a = rng:integers({ n, n }, { high = 9 }):astype(n % 2 == 0 and "float64" or "float32")
      a[n] = a[1] + a[2]
      assert_fails("is singular", linalg.inv, a)
      assert_fails("is singular", linalg.inv, a:transpose())
    end
  end)

  it("accept a matrix that is only badly scaled or badly conditioned", function()
    local hilbert = 1 / (ty.arange(10):reshape({ 10, 1 }) + ty.arange(1, 11))
    support.assert_values({ 100 }, { linalg.inv(hilbert)[{ 1, 1 }] }, 1e-3)
    support.assert_values({ 1, 1 }, flat(linalg.solve({ { 1, 1 }, { 0, 1e-200 } }, { 2, 1e-200 })))
  end)
end)

describe("det", function()
  it("has known values and signs", function()
    assert_close(-2, linalg.det({ { 1, 2 }, { 3, 4 } }))
    assert.equal(0, linalg.det({ { 1, 2 }, { 2, 4 } }):item())
    assert.equal(1, linalg.det(ty.zeros({ 0, 0 })):item())
    assert.equal(-1, linalg.det(ty.eye(22)[{ { nil, nil, -1 } }]):item())
    local sign, logarithm = linalg.slogdet({ { { 0, 0 }, { 0, 0 } }, { { 0, 1 }, { 1, 0 } } })
    assert.same({ { 0, -1 }, { -INF, 0 } }, { sign:totable(), logarithm:totable() })
  end)

  it("overflows only in the result", function()
    assert_close(1, linalg.det(ty.eye(4) * { 1e200, 1e200, 1e-200, 1e-200 }))
    assert_close(400 * math.log(10), (select(2, linalg.slogdet(ty.eye(40) * 1e10))))
  end)
end)

describe("factorisations", function()
  it("cholesky and eigh rebuild a symmetric matrix from one triangle", function()
    each_square(function(x, batch, n)
      local a = gram(x)
      local lower = a + ty.full({ n, n }, NAN, a.dtype):triu({ k = 1 })
      local l = linalg.cholesky(lower)
      assert_close(a, gram(l:matrix_transpose()))
      assert_close(l:tril(), l)
      assert_close(a, gram(linalg.cholesky(lower:matrix_transpose(), { upper = true })))
      local values, vectors = linalg.eigh(lower)
      assert_close(identities(batch, n), gram(vectors))
      assert_close(a:matmul(vectors), vectors * values:reshape({ batch, 1, n }))
      assert_close(values, linalg.eigvalsh(lower:matrix_transpose(), { UPLO = "U" }))
    end)
  end)

  it("qr gives an orthonormal basis and a triangle", function()
    each_rectangle(function(a, m, _, k)
      for mode, columns in pairs({ reduced = k, complete = m }) do
        local q, r = linalg.qr(a, { mode = mode })
        assert_close(a, q:matmul(r))
        assert_close(identities(2, columns), gram(q))
        assert_close(r:triu(), r)
      end
      assert_close(select(2, linalg.qr(a)), linalg.qr(a, { mode = "r" }))
    end)
  end)

  it("svd rebuilds the matrix", function()
    each_rectangle(function(a, m, n, k)
      local u, s, vt = linalg.svd(a, { full_matrices = false })
      assert_close(a, (u * s:reshape({ 2, 1, k })):matmul(vt))
      assert_close(s, linalg.svdvals(a))
      u, s, vt = linalg.svd(a)
      assert_close(s, linalg.svdvals(a))
      assert_close(identities(2, m), gram(u))
      assert_close(identities(2, n), gram(vt))
    end)
  end)

  it("give the same bits for a batch on any number of threads", function()
    local a = rng:normal({ 4, 150, 150 })
    local function invert()
      return linalg.inv(a)
    end
    local one = support.with_setting("TY_THREADS", 1, invert)
    assert.is_true(support.with_setting("TY_THREADS", 3, invert):eq(one):all():item())
  end)

  it("keep half precision, and give float64 for integers", function()
    for dtype, result in pairs({ float16 = "float16", bfloat16 = "bfloat16", int8 = "float64" }) do
      for _, name in ipairs({ "inv", "det", "cholesky", "svdvals", "pinv", "norm" }) do
        assert.equal(result, linalg[name](ty.eye(2, dtype)).dtype)
      end
    end
  end)

  it("refuse NaN, infinity and wrong shapes", function()
    for _, n in ipairs({ 2, 20 }) do
      for _, value in ipairs({ NAN, -INF }) do
        local a = ty.eye(n, n == 2 and "float64" or "float32")
        a[{ n, 1 }] = value
        for _, name in ipairs({ "inv", "cholesky", "eigh", "qr", "svd", "svdvals" }) do
          assert_fails(name .. ": the matrix holds NaN or infinity", linalg[name], a)
        end
        assert.is_true(linalg.det(a):isnan():item())
      end
      assert_fails("cholesky: the matrix is not positive definite", linalg.cholesky, -ty.eye(n))
    end
    assert_fails("inv: shape [2, 3] is not square", linalg.inv, ty.ones({ 2, 3 }))
    assert_fails("svd: shape [2] is not a matrix", linalg.svd, { 1, 2 })
    assert_fails("solve: shape [2, 2] does not fit", linalg.solve, ty.eye(2), { 1, 2, 3 })
    assert_fails("too large for LAPACK", linalg.svd, ty.ones({ 50000, 1 }))
  end)
end)

describe("least squares", function()
  it("fits a line", function()
    local x, residuals, rank = linalg.lstsq({ { 1, 0 }, { 1, 1 }, { 1, 2 } }, { 0, 2, 1 })
    assert_close({ 0.5, 0.5 }, x)
    assert_close({ 1.5 }, residuals)
    assert.equal(2, rank:item())
  end)

  it("leaves a residual that is orthogonal to a tall matrix", function()
    local a, b = rng:normal({ 30001, 3 }, { std = 0.01 }), rng:normal({ 30001, 2 })
    local x = linalg.lstsq(a, b)
    assert_close(ty.zeros({ 3, 2 }), ty.gemm(a, a:matmul(x) - b, { transpose_a = true }))
  end)

  it("keeps full rank for many rows of float32", function()
    local a = rng:normal({ 200000, 2 }, { dtype = "float32" }) * ty.tensor({ 1, 0.01 }, "float32")
    assert_close({ 1, 2 }, (linalg.lstsq(a, a:matmul(ty.tensor({ 1, 2 }, "float32")))))
    local dependent = ty.concatenate({ a, a:sum({ axis = 2, keepdims = true }) }, { axis = 2 })
    assert.equal(2, linalg.matrix_rank(dependent):item())
  end)

  it("names itself when a matrix is not finite", function()
    local a = ty.tensor({ { 1, 0 }, { 0, NAN } })
    assert_fails("lstsq: the matrix holds NaN or infinity", linalg.lstsq, a, { 1, 2 })
    assert_fails("pinv: the matrix holds NaN or infinity", linalg.pinv, a)
  end)

  it("picks the shortest answer when there are many", function()
    local x, _, rank = linalg.lstsq({ { 1, 1 }, { 1, 1 }, { 1, 1 } }, { 1, 2, 3 })
    assert_close({ 1, 1 }, x)
    assert.equal(1, rank:item())
    assert_close({ 1, 2 }, (linalg.lstsq({ { 1, 2 } }, { 5 })))
  end)

  it("pinv meets Penrose's condition, and agrees with lstsq on a batch", function()
    each_rectangle(function(a, m, _, k)
      assert_close(a, a:matmul(linalg.pinv(a)):matmul(a))
      assert.same({ k, k }, linalg.matrix_rank(a):totable())
      local b = rng:normal({ m, 2 }, { dtype = a.dtype })
      assert_close(linalg.pinv(a):matmul(b), (linalg.lstsq(a, b)))
      assert_close(linalg.pinv(a[1]):matmul(b), (linalg.lstsq(a[1], b)))
    end)
    local a = ty.eye(2) * { 1, 0.01 }
    assert.same({ 2, 1 }, linalg.matrix_rank({ a, a }, { rtol = { 0.001, 0.1 } }):totable())
  end)
end)

describe("norms", function()
  it("neither overflow nor underflow on the way", function()
    local x = ty.tensor({ { 3e200, 4e200 }, { 3e-200, 4e-200 }, { 0, 0 }, { INF, 1 }, { NAN, 1 } })
    support.assert_values({ 5e200, 5e-200, 0, INF, NAN }, flat(linalg.norm(x, { axis = 2 })), 1e-15)
    support.assert_values({ 5e30 }, flat(linalg.norm(ty.tensor({ 3e30, 4e30 }, "float32"))), 1e-6)
    assert.equal(5000, linalg.norm(ty.tensor({ 3000, 4000 }, "float16")):item())
  end)

  it("name an order that a matrix lacks", function()
    assert_fails("norm: ord for a matrix must be", linalg.norm, ty.eye(2), { ord = 3 })
  end)
end)

describe("OpenBLAS", function()
  local function run(prefix, code)
    return support.shell(
      prefix .. " tycho -e " .. support.quote("local ty = require('tycho') " .. code)
    )
  end

  it("is loaded only when it is needed, and then reported", function()
    local _, printed = run(
      "",
      "ty.linalg.inv(ty.eye(9):matmul(ty.eye(9))) print(ty.info().blas)"
        .. " ty.linalg.svd(ty.eye(2)) print(ty.info().blas)"
    )
    assert.matches("^nil\nOpenBLAS %d", printed)
  end)

  it("is named when it is missing, or is some other library", function()
    for _, path in ipairs({ "/missing.so", "libm.so.6" }) do
      local code, _, message = run("TYCHO_BLAS=" .. path, "ty.linalg.svd(ty.eye(2))")
      assert.equal(1, code)
      assert.matches("svd: cannot load OpenBLAS", message, 1, true)
    end
  end)
end)

describe("the norms of many vectors", function()
  it("tell zeros from values whose squares vanish", function()
    for dtype, tiny in pairs({ float32 = 2 ^ -100, float64 = 2 ^ -700 }) do
      local x = ty.zeros({ 150000, 2 }, dtype)
      x[2] = { 3, 4 }
      assert.same({ 0, 5, 0 }, ty.linalg.norm(x, { axis = 2 })[{ { 1, 3 } }]:totable())
      x[3] = { 3 * tiny, 4 * tiny }
      assert.same({ 0, 5, 5 * tiny }, ty.linalg.norm(x, { axis = 2 })[{ { 1, 3 } }]:totable())
    end
  end)

  it("do not store the differences between all pairs of points", function()
    local _, output = support.shell([[TYCHO_DEFER=1 tycho -e '
      local x = ty.random.new(1):normal({ 200, 100 })
      local distances = ty.linalg.norm(x:expand_dims(2) - x, { axis = 3 })
      print(distances:diagonal():max(), ty.memory().peak < 4e6)']])
    assert.equal("0\ttrue\n", output)
  end)
end)
