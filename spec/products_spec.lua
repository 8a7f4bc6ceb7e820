local support = require("spec.support")
local ty = require("tycho")

local flat, assert_fails = support.flat, support.assert_fails

-- Small whole numbers, so that every order of summation gives the same answer.
local function whole(shape, dtype, seed)
  return support.generate(shape, dtype, function(i)
    return (i * i * 31 + i * (seed or 7)) % 101 % 7 - 3
  end)
end

local function plain_product(a, b)
  local m, k, n = a.shape[1], a.shape[2], b.shape[2]
  local x, y, result = flat(a), flat(b), {}
  for i = 0, m - 1 do
    for j = 1, n do
      local sum = 0
      for step = 1, k do
        sum = sum + x[i * k + step] * y[(step - 1) * n + j]
      end
      result[i * n + j] = sum
    end
  end
  return result
end

local function check_layouts(m, k, n, dtype)
  local a, b = whole({ m, k }, dtype), whole({ k, n }, dtype, 11)
  local expected = ty.tensor(plain_product(a, b), dtype):reshape({ m, n })
  local b_layouts = support.layouts(b)
  for a_name, left in pairs(support.layouts(a)) do
    for b_name, right in pairs(b_layouts) do
      if not ty.matmul(left, right):eq(expected):all():item() then
        error(("%s %dx%dx%d, %s by %s"):format(dtype, m, k, n, a_name, b_name))
      end
    end
  end
end

describe("matmul", function()
  it("matches a plain loop for every kernel set, layout and edge of a patch", function()
    for isa = 0, #ty.info().isas - 1 do
      support.with_setting("TY_KERNEL_SET", isa, function()
        for _, dtype in ipairs({ "float32", "float64", "int32", "int64" }) do
          for i, n in ipairs({ 1, 2, 3, 5, 8, 9, 16, 17, 31, 33, 48, 49, 64, 65, 130 }) do
            check_layouts(i, 1 + i * 5 % 19, n, dtype)
          end
          check_layouts(1, 70, 300, dtype)
          check_layouts(70, 131, 1, dtype)
          check_layouts(1, 77, 1, dtype)
          check_layouts(29, 530, 7, dtype)
        end
      end)
    end
  end)

  it("matches a plain loop where it cuts tiles and slices, and on OpenBLAS", function()
    check_layouts(210, 40, 150, "float32")
    check_layouts(3, 9001, 2, "float64")
    check_layouts(1, 20000, 1, "int32")
    check_layouts(1500, 90, 1, "float32")
    -- The baseline kernels hand over to OpenBLAS soonest.
    support.with_setting("TY_KERNEL_SET", 0, function()
      check_layouts(201, 50, 170, "float32")
      check_layouts(170, 50, 201, "float64")
      check_layouts(33, 8200, 34, "float32")
    end)
  end)

  it("gives the same bits on any number of threads", function()
    for _, sizes in ipairs({ { 600, 500, 500 }, { 200, 100, 200 }, { 4, 50000, 3 } }) do
      local a = (ty.arange(sizes[1] * sizes[2]) % 97 / 7):reshape({ sizes[1], -1 })
      local b = (ty.arange(sizes[2] * sizes[3]) % 89 / 3):reshape({ sizes[2], -1 })
      local function product()
        return ty.matmul(a, b)
      end
      local one = support.with_setting("TY_THREADS", 1, product)
      assert.is_true(support.with_setting("TY_THREADS", 3, product):eq(one):all():item())
    end
  end)

  it("broadcasts batches", function()
    local a, b = whole({ 2, 1, 3, 4 }, "float64"), whole({ 5, 4, 2 }, "float64", 3)
    local result, stacked = ty.matmul(a, b), ty.matmul(a, b[2])
    assert.same({ 2, 5, 3, 2 }, result.shape)
    for i = 1, 2 do
      for j = 1, 5 do
        assert.same(plain_product(a[i][1], b[j]), flat(result[i][j]))
      end
      assert.same(flat(result[i][2]), flat(stacked[i]))
    end
    local row, wide = whole({ 1, 9 }, "float64"), whole({ 3, 9, 300 }, "float64")
    assert.same(plain_product(row, wide[3]), flat(ty.matmul(row[1], wide)[3]))
  end)

  it("multiplies long batches of tiny matrices", function()
    for _, dtype in ipairs({ "float32", "float64", "int32", "int64" }) do
      for size = 0, 15 do
        local m, k, n = size % 5 + 1, size % 4 + 1, math.floor(size / 4) + 1
        local a, b = whole({ 3, 1, m, k }, dtype), whole({ 301, k, n }, dtype, 5)
        local terms = a:reshape({ 3, 1, m, k, 1 }) * b:reshape({ 301, 1, k, n })
        for _, right in pairs(support.layouts(b)) do
          assert.is_true(ty.matmul(a, right):eq(terms:sum({ axis = 4 })):all():item())
        end
      end
    end
  end)

  it("drops the axis of a vector", function()
    local a = ty.tensor({ { 1, 2 }, { 3, 4 } })
    assert.same({ 3, 7 }, a:matmul({ 1, 1 }):totable())
    assert.same({ 4, 6 }, ty.matmul({ 1, 1 }, a):totable())
    assert.same({}, ty.matmul({ 1, 2 }, { 3, 4 }).shape)
  end)

  it("gives zeros for an empty inner axis", function()
    assert.same({ { 0, 0 } }, ty.matmul(ty.ones({ 1, 0 }), ty.ones({ 0, 2 })):totable())
    assert.same({ 0, 2, 4 }, ty.matmul(ty.ones({ 0, 2, 3 }), ty.ones({ 3, 4 })).shape)
  end)

  it("keeps the dtype: integers wrap, bools are or of and, halves sum in float32", function()
    local function inner(a, b, dtype)
      local result = ty.matmul(ty.tensor(a, dtype), ty.tensor(b, dtype))
      assert.equal(dtype, result.dtype)
      return result:item()
    end
    assert.equal(44, inner({ 100, 100 }, { 1, 2 }, "int8"))
    assert.equal(2 ^ 32 - 2, inner({ 2 ^ 32 - 1 }, { 2 }, "uint32"))
    assert.is_true(inner({ 2 ^ 31, 1 }, { 2 ^ 31, 1 }, "int64") == 4611686018427387905LL)
    assert.is_true(inner({ true, true }, { false, true }, "bool"))
    assert.is_false(inner({ true, false }, { false, true }, "bool"))
    assert.equal(2050, inner({ 2048, 1, 1 }, { 1, 1, 1 }, "float16"))
    assert.equal("float64", ty.matmul(ty.ones(2, "int32"), ty.ones(2, "float32")).dtype)
  end)

  it("spreads NaN only to its own row and column", function()
    local result = ty.matmul({ { 0 / 0, 1 }, { 1, 1 } }, { { 1, 0, 1 / 0 }, { 1, 1, 1 } })
    support.assert_values({ 0 / 0, 0 / 0, 0 / 0, 2, 1, 1 / 0 }, flat(result))
  end)

  it("may write over an operand", function()
    local a = ty.tensor({ { 1, 2 }, { 3, 4 } })
    assert.same({ 7, 10, 15, 22 }, flat(ty.matmul(a, a, { out = a })))
  end)

  it("names shapes that do not fit", function()
    local a = ty.ones({ 2, 3 })
    assert_fails("matmul: shapes [2, 3] and [2, 3] have inner sizes 3 and 2", ty.matmul, a, a)
    assert_fails("do not broadcast", ty.matmul, ty.ones({ 2, 1, 1 }), ty.ones({ 3, 1, 1 }))
    assert_fails("include a scalar", ty.matmul, a, 2)
  end)
end)

describe("gemm", function()
  local a, b = ty.tensor({ { 1, 2 }, { 3, 4 } }), ty.tensor({ { 0, 1 }, { 2, 0 } })

  it("transposes either factor", function()
    assert.same({ 6, 1, 8, 2 }, flat(ty.gemm(a, b, { transpose_a = true })))
    assert.same({ 2, 2, 4, 6 }, flat(ty.gemm(a, b, { transpose_b = true })))
    assert.same({ 3, 2, 4, 4 }, flat(ty.gemm(a, b, { transpose_a = true, transpose_b = true })))
  end)

  it("scales and accumulates, and ignores c when beta is 0", function()
    local c = ty.ones({ 2, 2 })
    ty.gemm(a, b, { alpha = 2, beta = 3, c = c, out = c })
    assert.same({ 11, 5, 19, 9 }, flat(c))
    assert.same({ 4, 1, 8, 3 }, flat(ty.gemm(a, b, { beta = 0, c = 0 / 0 })))
    assert_fails("beta needs the option c", ty.gemm, a, b, { beta = 2 })
  end)
end)

describe("contractions", function()
  local x = ty.arange(24):reshape({ 2, 3, 4 })

  it("dot follows NumPy at every rank", function()
    assert.equal(32, ty.dot({ 1, 2, 3 }, { 4, 5, 6 }):item())
    assert_fails("dot: shapes [2] and [3] have inner sizes", ty.dot, { 1, 2 }, { 1, 2, 3 })
    assert.same({ 2, 4 }, ty.dot(2, { 1, 2 }):totable())
    assert.same(
      { { { 12, 15, 18, 21 }, { 48, 51, 54, 57 } } },
      ty.dot({ { 1, 1, 1 } }, x):totable()
    )
  end)

  it("tensordot pairs axes", function()
    assert.same({ 66, 210 }, ty.tensordot(x, ty.ones({ 3, 4 })):totable())
    local pairs_of_axes = { axes = { { 2, 1 }, { 1, 2 } } }
    assert.same({ 60, 66, 72, 78 }, ty.tensordot(x, ty.ones({ 3, 2 }), pairs_of_axes):totable())
    assert.same({ 2, 3, 4, 2 }, ty.tensordot(x, { 1, 2 }, { axes = 0 }).shape)
    assert_fails("tensordot: shapes [2, 3, 4] and [2, 3, 4] have inner sizes", ty.tensordot, x, x)
  end)

  it("vecdot and outer broadcast", function()
    assert.same(flat((x * x):sum({ axis = 2 })), flat(ty.vecdot(x, x, { axis = 2 })))
    assert.same({ 5, 11 }, ty.vecdot({ 1, 2 }, { { 1, 2 }, { 3, 4 } }):totable())
    assert.same({ { 3, 4 }, { 6, 8 } }, ty.outer({ 1, 2 }, { 3, 4 }):totable())
  end)
end)
