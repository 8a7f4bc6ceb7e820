local support = require("spec.support")
local ty = require("tycho")

-- These change the process or take addresses.
local SKIPPED = { set_threads = true, wrap = true, from_dlpack = true }

-- The modules outside the array library have specs for their own errors.
local function is_array_function(name)
  local folder = require("tycho.host").exporter(name:match("^[^.]+")):match("^tycho%.(%w+)%.")
  return not SKIPPED[name] and (not folder or folder == "binning") and not name:find("^plot")
end

describe("a function of the array library", function()
  it("answers, or refuses under its own name, whatever it is given", function()
    local names = {}
    for _, method in ipairs({ "uniform", "normal", "integers", "permutation", "choice" }) do
      table.insert(names, "Generator." .. method)
    end
    for _, name in ipairs(support.function_names()) do
      names[#names + 1] = is_array_function(name) and name or nil
    end
    local status, output, complaint = support.shell(
      "tycho --memory-limit 64 --time-limit 600 spec/misuse.lua 50 " .. table.concat(names, " ")
    )
    assert.equal(0, status, complaint)
    local succeeded, refused = output:match("^(%d+) calls succeeded and (%d+) were refused\n$")
    assert.is_true(tonumber(succeeded or 0) > 2000 and tonumber(refused) > 20000, output)
  end)

  it("names itself when one of its steps fails", function()
    local a, b = ty.ones({ 2, 3 }), ty.ones({ 4, 3 })
    support.assert_fails("vecdot: shapes [2] and [4] do not broadcast", ty.vecdot, a, b)
    support.assert_fails("gemm: shapes [2, 3] and [4, 3]", ty.gemm, a, b)
    support.assert_fails("gemm: shapes [2, 2] and [4, 3]", ty.gemm, a, a.T, { c = b })
    support.assert_fails("right-hand side [3]", ty.linalg.solve, ty.eye(2), ty.ones(3))
  end)

  it("refuses NaN for an option that steers it", function()
    local x = ty.eye(2)
    support.assert_fails("cov: ddof must be finite", ty.cov, x, { ddof = 0 / 0 })
    support.assert_fails("nanvar: ddof must be finite", ty.nanvar, x, { ddof = 0 / 0 })
    support.assert_fails("norm: ord must not be NaN", ty.linalg.norm, x[1], { ord = 0 / 0 })
    support.assert_fails("pinv: the tolerance must be", ty.linalg.pinv, x, { rtol = 0 / 0 })
  end)

  it("refuses a further argument that would mean something elsewhere", function()
    local x = ty.eye(2)
    support.assert_fails("sum: true is one argument too many", ty.sum, x, 1, true)
    support.assert_fails("flatten: 2 is one argument too many", ty.flatten, x, 2)
    support.assert_fails("tile: 3 is one argument too many", ty.tile, x, 2, 3)
    support.assert_fails("dot: a table is one argument too many", ty.dot, x, x, { out = x })
  end)

  it("keeps integers when diff extends them by a whole number", function()
    local steps = ty.tensor({ 9007199254740993LL }):diff({ prepend = 0 })
    assert.equal("int64", steps.dtype)
    assert.is_true(steps[1] == 9007199254740993LL)
  end)

  it("refuses to list the rows of a huge empty tensor", function()
    local x = ty.zeros({ 2 ^ 40, 0 })
    support.assert_fails("totable: shape [1099511627776, 0]", ty.totable, x)
    support.assert_fails("unstack: 1099511627776 parts", ty.unstack, x)
    assert.same({ 0 }, ty.lexsort(x).shape)
  end)

  it("takes a bare number for the option that NumPy takes by position", function()
    local x = ty.tensor({ { 1, 4 }, { 9, 2.25 } })
    assert.same({ 10, 6.25 }, x:sum(1):totable())
    assert.same({ 2, 1 }, x:argmax(2):totable())
    assert.same({ { 1, 2.25 }, { 9, 4 } }, x:sort(1):totable())
    assert.same({ { 1, 4 }, { 9, 2.2 } }, x:round(1):totable())
    assert.same({ 2 }, ty.diff({ 1, 4, 9 }, 2):totable())
    assert.same({ 3, 1 }, x:histogram(2):totable())
    assert.equal(7, ty.linalg.norm({ 3, -4 }, 1):item())
    support.assert_fails("clip: expected a table of options, got 1", ty.clip, x, 0, 1, 1)
  end)

  it("takes a bare dtype, and sizes one by one", function()
    assert.equal("float32", ty.random.new(1):normal(2, "float32").dtype)
    assert.equal("int16", ty.ones(2):sum("int16").dtype)
    assert.same({ 3, 1 }, ty.ones(3):reshape(-1, 1).shape)
    assert.same({ { 4, 3, 2 }, { 2, 4, 3 } }, {
      ty.ones({ 2, 3, 4 }).T.shape,
      ty.ones({ 2, 3, 4 }).mT.shape,
    })
  end)
end)
