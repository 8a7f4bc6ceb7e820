local commands = require("spec.commands.support")
local files = require("spec.files.support")
local support = require("spec.support")
local ty = require("tycho")

local assert_has = commands.assert_has

describe("tycho diff", function()
  local folder = commands.folder(before_each, after_each)

  local function compare(a, b, flags, status)
    folder.save("a.npy", a)
    folder.save("b.npy", b)
    return folder.json("tycho diff a.npy b.npy " .. flags, status)[1]
  end

  it("gives errors, and ends as diff does", function()
    local a, b = ty.tensor({ 1, 1, 7, 7 }), ty.tensor({ 1, 4, 3, 7 }, "int8")
    local found = compare(a, b, "", 1)
    assert.same({ "differs", 2, 4 }, { found.status, found.differing, found.max_error })
    support.assert_values({ 2.5, 0.5 }, { found.rmse, found.relative_error }, 1e-15)
    assert.equal(1, compare(a, b, "--atol 3", 1).differing)
    assert.equal("close", compare(a, b, "--atol 2.5 --rtol 0.5", 0).status)
    assert.equal("same", compare(a, a:astype("float16"), "", 0).status)
    assert_has("float64 → float16", folder.output("tycho diff a.npy b.npy"))
    folder.assert_refused("tycho diff a.npy absent.npy", 2, "absent.npy")
  end)

  it("takes NaN for equal to NaN, and nothing else for close to it or to an infinity", function()
    local nan, inf = 0 / 0, math.huge
    local a = ty.tensor({ nan, inf, 1, inf, inf, 2, nan })
    assert.equal("same", compare(a, a, "", 0).status)
    local found = compare(a, ty.tensor({ nan, inf, nan, -inf, 1, inf, 1 }), "--rtol 9 --atol 9", 1)
    assert.equal(5, found.differing)
  end)

  it("sees the last digit of 64-bit integers", function()
    local found =
      compare(ty.tensor({ 9007199254740993LL }), ty.tensor({ 9007199254740992LL }), "", 1)
    assert.same({ 1, 1 }, { found.differing, found.max_error })
    assert.equal(
      1,
      compare(ty.tensor({ 9007199254740993LL }), ty.tensor({ 2 ^ 53 }), "", 1).differing
    )
  end)

  it("gives the drift between samples of different sizes, also beside an outlier", function()
    local random = ty.random.new(5)
    local a, b = random:normal({ 200000 }), random:normal({ 100000 }) + 0.5
    local found = compare(a, b, "", 1)
    assert.equal("shapes_differ", found.status)
    assert.near(0.1974, found.drift.ks, 0.01) -- 2 Phi(1/4) - 1
    assert.near(0.5, found.drift.wasserstein, 0.02)
    a[1], b[1] = 1e12, 1e12
    assert.near(0.1974, compare(a, b, "", 1).drift.ks, 0.01)
  end)

  it("pairs by name, in any order and across formats", function()
    local data = { p = ty.arange(600000), q = ty.arange(600000) * 2, r = ty.ones(600000) }
    folder.save("a.npz", data, { names = { "p", "q", "r" } })
    data.q[-1] = 0
    for _, name in ipairs({ "b.npz", "b.csv" }) do
      folder.save(name, data, { names = { "r", "q", "p" } })
      for _, paths in ipairs({ "a.npz " .. name, name .. " a.npz" }) do
        local found = folder.json("tycho diff " .. paths, 1)
        assert.same({ "same", "same" }, { found.p.status, found.r.status })
        assert.same({ 1, 1199998 }, { found.q.differing, found.q.max_error })
      end
    end
  end)

  it("keeps rows together when two tables are cut at different places", function()
    local rows =
      [[awk 'BEGIN { print "n,t,pad"; for (i = 0; i < 250000; i++) print i ",k" (i == %d ? "" : i %% 7) ",%s" }' > %s]]
    folder.output(
      rows:format(-1, "x", "a.csv") .. "; " .. rows:format(240000, ("x"):rep(30), "b.csv")
    )
    local found = folder.json("tycho diff a.csv b.csv", 1)
    assert.same({ 0, 1, 250000 }, { found.n.differing, found.t.differing, found.pad.differing })
  end)

  it("compares a Fortran array by position", function()
    local path = files.fixture("fortran.npy")
    folder.save("c.npy", ty.load(path):copy())
    for _, paths in ipairs({
      path .. " " .. folder.path("c.npy"),
      folder.path("c.npy") .. " " .. path,
    }) do
      assert.equal(0, (support.shell("tycho diff " .. paths)))
    end
  end)

  it("lists what only one file has, and what has changed its kind", function()
    folder.save("a.csv", "old,kind,t,same\n1,2,x,1\n1,2,x,2\n1,2,x,3\n1,2,y,4\n")
    folder.save("b.csv", "kind,t,new,same\nq,x,1,1\nq,y,1,2\nq,y,1,3\nq,y,1,4\n")
    local found = folder.json("tycho diff a.csv b.csv", 1)
    assert.same(
      { "only_a", "types_differ", "only_b" },
      { found.old.status, found.kind.status, found.new.status }
    )
    assert.near(math.log(3), found.t.drift.psi, 1e-12)
    local shown = folder.output("tycho diff a.csv b.csv", 1)
    assert.matches(
      "^a.csv %(A%) and b.csv %(B%): 4 different, 1 same\n.*\nkind +int64 → text\n",
      shown
    )
    assert.not_matches("\nsame", shown)
  end)
end)
