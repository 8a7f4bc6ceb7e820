-- Runs the Tycho column of the tables in docs/migrating.md against known values.
local support = require("spec.support")
local ty = require("tycho")

local function variables()
  return {
    ty = ty,
    a = ty.tensor({ -1, 2, 4 }),
    b = ty.tensor({ 4, 2, -8 }),
    i = ty.tensor({ -7, 6, 12 }, "int32"),
    j = ty.tensor({ 2, 3, 10 }, "int32"),
    p = ty.tensor({ true, true, false, false }),
    q = ty.tensor({ true, false, true, false }),
    x = ty.tensor({ 0.25, 0.64 }),
    m = ty.tensor({ { 1, -2, 2 }, { 3, 0, -4 } }),
    c = ty.eye(2),
    idx = ty.tensor({ 3, 1 }, "int64"),
    eps = 3,
    batch = ty.arange(8):reshape(2, 2, 2),
    images = ty.arange(1, 13):reshape(1, 2, 2, 3),
    columns = ty.arange(1, 9):reshape(1, 4, 1, 2),
    scale = { 2, -1 },
    bias = { 0, 10 },
    rng = ty.random.new(1),
    n = 10000,
  }
end

-- Each member's results in row-major order, one after another. The unary values are Python's.
local KNOWN = {
  Add = { 3, 4, -4 },
  Sub = { -5, 0, 12 },
  Mul = { -4, 4, -32 },
  Div = { -0.25, 1, -0.5 },
  ["Div of integers"] = { -3, 2, 1 },
  Min = { -1, 2, -8 },
  Max = { 4, 2, 4 },
  ["Min with a scalar"] = { -1, 2, 2 },
  ["Max with a scalar"] = { 2, 2, 4 },
  EQ = { false, true, false },
  NE = { true, false, true },
  LT = { true, false, false },
  LE = { true, true, false },
  GT = { false, false, true },
  GE = { false, true, true },
  And = { true, false, false, false },
  Or = { true, true, true, false },
  Xor = { false, true, true, false },
  Not = { false, false, true, true },
  BitwiseAnd = { 0, 2, 8 },
  BitwiseOr = { -5, 7, 14 },
  BitwiseXor = { -5, 5, 6 },
  Exp = { 1.2840254166877414, 1.8964808793049515 },
  Log = { -1.3862943611198906, -0.4462871026284195 },
  Log1p = { 0.22314355131420976, 0.49469624183610705 },
  Sin = { 0.24740395925452294, 0.5971954413623921 },
  Cos = { 0.9689124217106447, 0.8020957578842927 },
  Tan = { 0.25534192122103627, 0.7445438222209639 },
  Asin = { 0.25268025514207865, 0.694498265626556 },
  Acos = { 1.318116071652818, 0.8762980611683406 },
  Atan = { 0.24497866312686414, 0.5693131911006619 },
  Sinh = { 0.2526123168081683, 0.6845942276309513 },
  Cosh = { 1.0314130998795732, 1.211886651674 },
  Tanh = { 0.24491866240370913, 0.564899552846225 },
  Erf = { 0.2763263901682369, 0.6345858291221413 },
  CdfNorm = { 0.5987063256829237, 0.7389137003071384 },
  Cbrt = { 0.6299605249474366, 0.8617738760127535 },
  Sqrt = { 0.5, 0.8 },
  Rsqrt = { 2, 1.25 },
  Sqr = { 0.0625, 0.4096 },
  Cube = { 0.015625, 0.262144 },
  Inv = { 4, 1.5625 },
  Abs = { 1, 2, 4 },
  Neg = { 1, -2, -4 },
  Sign = { -1, 1, 1 },
  Powx = { 0.125, 0.512 },
  Set = { 7, 7, 7 },
  Scale = { -2, 4, 8 },
  Axpy = { 2, 6, 0 },
  Axpby = { 10, 10, -16 },
  Dot = { -32 },
  Sum = { 5 },
  SumSqr = { 21 },
  Select = { 2, 3 },
  CopyMatrix = { 1, 2, 3, -4 },
  ReduceMin = { 1, -2, -4 },
  ReduceMax = { 3 },
  ReduceSum = { 1, -1 },
  ReduceMean = { 2, -1, -1 },
  ReduceL1 = { 5, 7 },
  ReduceL2 = { 3, 5 },
  Moments = { 2, -1, -1, 1, 1, 9 },
  InvStd = { 0.5, 0.5, 12 ^ -0.5 },
  RowwiseMax = { 2, 3 },
  ColwiseMax = { 3, 0, 2 },
  Gemm = { 21, -10, -10, 53 },
  GemmBatched = { 2, 3, 6, 11, 46, 55, 66, 79 },
  Gemv = { 3, -19 },
  Broadcast = { -1, 2, 4, -1, 2, 4 },
  Transpose = { 1, 3, -2, 0, 2, -4 },
  NCHW2NHWC = { 1, 7, 2, 8, 3, 9, 4, 10, 5, 11, 6, 12 },
  NHWC2NCHW = { 1, 4, 7, 10, 2, 5, 8, 11, 3, 6, 9, 12 },
  AffineChannel = { 2, 4, 6, 8, 10, 12, 3, 2, 1, 0, -1, -2 },
  Im2Col = { 0, 0, 0, 0, 0, 5, 5, 0, 0, 0, 0, 0, 0, 11, 11, 0 },
  Col2Im = { 1, 5, 4, 5, 13, 8 },
  Bucketize = { 0, 1, 2 },
  Histogram = { 1, 2, -5, 0, 5 },
  SelfBinningHistogram = { -1, 1.50025, 4.0005, 1, 2, 0 },
  CubeGradient = { 12, 24, -384 },
}

-- The mean and the standard deviation of a draw, and how many distinct values it has.
local DRAWN = {
  RandUniform = { 3.5, 0.75 ^ 0.5, 10000 },
  ["RandUniform of integers"] = { 3.5, 1.25 ^ 0.5, 4 },
  RandGaussian = { 2, 5, 10000 },
  RandUniformUnique = { 9999.5, 20000 / 12 ^ 0.5, 10000 },
}

local spellings = {}
for row in support.read_file("docs/migrating.md"):gmatch("[^\n]+") do
  local member, code = row:match("^| ([%w ]+) | `([^`]+)` |.*|.*|.*|.*|.*|$")
  if member then
    spellings[member] = code
  end
end

local function run(member)
  return assert(load("return " .. assert(spellings[member], "no row"), member, "t", variables()))()
end

describe("the migration table", function()
  for member, expected in pairs(KNOWN) do
    it("spells " .. member, function()
      local values = {}
      for _, result in ipairs({ run(member) }) do
        for _, value in ipairs(ty.is_tensor(result) and support.flat(result) or {}) do
          table.insert(values, value)
        end
      end
      support.assert_values(expected, values, 1e-14)
    end)
  end

  for member, expected in pairs(DRAWN) do
    it("spells " .. member, function()
      local x, mean, std, distinct = run(member), unpack(expected)
      -- Four standard errors of 10,000 values.
      assert.near(mean, x:mean():item(), 0.04 * std)
      assert.near(std, x:std():item(), 0.03 * std)
      assert.equal(distinct, x:unique().size)
    end)
  end

  it("has no row without a known value", function()
    for member in pairs(spellings) do
      assert.truthy(KNOWN[member] or DRAWN[member], member)
    end
  end)
end)
