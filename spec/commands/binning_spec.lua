local commands = require("spec.commands.support")
local files = require("spec.files.support")
local support = require("spec.support")
local ty = require("tycho")

local assert_has = commands.assert_has

describe("tycho hist", function()
  local folder = commands.folder(before_each, after_each)

  it("counts across chunks as a plain loop does", function()
    local x = ty.random.new(2):normal({ 2 ^ 19 + 77 }, { dtype = "float32" })
    folder.save("x.npy", x)
    local record, counts = folder.json("tycho hist x.npy --bins 7")[1], { 0, 0, 0, 0, 0, 0, 0 }
    assert.same({ x:min():item(), x:max():item() }, { record.edges[1], record.edges[8] })
    for _, value in ipairs(x:totable()) do
      local bin = 7
      while value < record.edges[bin] do
        bin = bin - 1
      end
      counts[bin] = counts[bin] + 1
    end
    assert.same(counts, record.counts)
  end)

  it("has round edges, and whole ones for whole numbers", function()
    folder.save("t.csv", "x,n,same\n0.3,1,2.5\n0.1,3,2.5\n2.1,3,2.5\n0.7,NA,2.5\n")
    local records = folder.json("tycho hist t.csv")
    assert.same({ 0.1, 0.2, 0.3, 0.4 }, { unpack(records.x.edges, 1, 4) })
    assert.same({ 1, 0, 1, 0, 0, 0, 1 }, { unpack(records.x.counts, 1, 7) })
    assert.same(
      { { 1, 2, 3, 4 }, { 1, 0, 2 }, 1 },
      { records.n.edges, records.n.counts, records.n.nan }
    )
    assert.same({ 4 }, records.same.counts)
    assert.matches(
      "\n3 to 4 +2 +50.0%% +█.*\n +NaN +1 +25.0%%\n",
      folder.output("tycho hist t.csv --only n")
    )
  end)

  it("loses no value, whatever the range", function()
    local data = {
      huge = ty.tensor({ -1.7e308, 0, 1.7e308 }),
      tiny = ty.tensor({ 0, 5e-324, 1e-323 }),
      close = ty.tensor({ 1, 1 + 2 ^ -52, 1 }),
      keys = ty.tensor({ 9007199254740993LL, 9007199254740995LL, 9007199254740997LL }),
      flags = ty.tensor({ true, false, true }),
    }
    folder.save("odd.npz", data)
    for _, flags in ipairs({ "", "--bins 5" }) do
      for _, record in ipairs(folder.json("tycho hist odd.npz " .. flags)) do
        assert.equal(3, ty.sum(record.counts):item(), record.name)
      end
      folder.output("tycho hist odd.npz " .. flags)
    end
  end)

  it("takes a range, edges or a logarithmic scale, and counts what is outside", function()
    folder.save("x.npy", ty.tensor({ -1, 0, 1, 5, 50, 100, math.huge }))
    local function counted(flags)
      local record = folder.json("tycho hist x.npy " .. flags)[1]
      return { record.under, record.counts, record.over }
    end
    assert.same({ 0, { 3, 1 }, 3 }, counted("--range -1,5 --bins 2"))
    assert.same({ 1, { 1, 3 }, 2 }, counted("--edges 0,1,50"))
    assert.same({ 2, { 2, 2 }, 1 }, counted("--log --bins 2"))
  end)

  it("merges tensors, and counts text", function()
    folder.save("t.csv", "a,b,t\n0,1,x\n1,2,y\n1,2,x\n0,0,\n0,0,z\n")
    assert.same({ 5, 3, 2 }, folder.json("tycho hist t.csv --merge")[1].counts)
    local text = folder.json("tycho hist t.csv --only t --bins 1").t
    assert.same({ { { value = "x", count = 2 } }, 2, 1 }, { text.common, text.others, text.empty })
  end)

  it("draws a picture", function()
    folder.save("t.csv", "a,b,t\n0,1,x\n1,2,y\n")
    folder.output("tycho hist t.csv --only a,b --log-counts -o h.png")
    assert.equal("\137PNG", support.read_file(folder.path("h.png")):sub(1, 4))
    folder.assert_refused("tycho hist t.csv --only t -o h.svg", 1, "1 to 8 histograms of numbers")
  end)
end)

describe("tycho bucketize", function()
  local folder = commands.folder(before_each, after_each)

  before_each(function()
    folder.save("t.csv", "=x,t,y\n-5,a,3\n0,b,3\n3,c,8\nNA,d,8\n12,e,1\n")
  end)

  it("counts each bucket, with NaN apart", function()
    local x = folder.json("tycho bucketize t.csv --boundaries 0,3,8,11")["=x"]
    assert.same({ { 1, 1, 1, 0, 1 }, 1 }, { x.counts, x.nan })
    assert.same(
      { 2, 1, 1 },
      folder.json("tycho bucketize t.csv --boundaries 0,3 --side left")["=x"].counts
    )
    local shown = folder.output("tycho bucketize t.csv --boundaries 0,3")
    assert.matches("\n 1  0 ≤ x < 3 +1 +20.0%%", shown)
    assert_has("Left out: t (text).", shown)
  end)

  it("prints ids as CSV", function()
    local _, printed, warning = folder.shell("tycho bucketize t.csv --boundaries 0,3,8,11 --ids")
    assert.equal("tycho bucketize: Left out: t (text).\n", warning)
    assert.equal("'=x,y\n0,2\n1,2\n2,3\n-1,3\n4,1\n", printed)
  end)

  it("cuts at quantiles, across chunks", function()
    local x = ty.random.new(3):normal({ 1100, 1000 })
    folder.save("x.npy", x)
    local record = folder.json("cat x.npy | tycho bucketize --quantiles 200 -o ids.npy")[1]
    assert.is_true(record.approximate)
    assert.is_true(ty.abs(ty.tensor(record.counts) / 5500 - 1):max():item() < 0.05)
    local ids = ty.load(folder.path("ids.npy"))
    assert.equal("int16", ids.dtype)
    assert.is_true(ids:eq(x:bucketize(record.boundaries)):all():item())
    local y = folder.json("tycho bucketize t.csv --quantiles 2").y
    assert.same({ { 3 }, { 1, 4 }, false }, { y.boundaries, y.counts, y.approximate })
  end)

  it("saves ids in the shape of a Fortran array, and by name", function()
    local path = files.fixture("fortran.npy")
    assert.equal(
      0,
      (
        support.shell(
          ("tycho bucketize %s --boundaries 3,7 -o %s"):format(path, folder.path("ids.npy"))
        )
      )
    )
    files.assert_same(
      ty.load(path):bucketize({ 3, 7 }):astype("int8"),
      ty.load(folder.path("ids.npy"))
    )
    folder.output("tycho bucketize t.csv --boundaries 3 -o ids.npz")
    assert.same({ 1, 1, 1, 1, 0 }, ty.load(folder.path("ids.npz")).y:totable())
  end)

  it("does not replace its input", function()
    folder.output("ln -s t.csv link.csv")
    folder.assert_refused("tycho bucketize t.csv --boundaries 3 -o link.csv", 1, "would replace")
    folder.assert_refused("tycho bucketize --boundaries 3 -o t.csv < t.csv", 1, "would replace")
    assert.equal(12, ty.load(folder.path("t.csv"))["=x"][5])
  end)
end)
