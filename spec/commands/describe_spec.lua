local commands = require("spec.commands.support")
local support = require("spec.support")
local ty = require("tycho")

local assert_has = commands.assert_has

describe("tycho describe", function()
  local folder = commands.folder(before_each, after_each)

  local function quantiles(record)
    local values = {}
    for i, found in ipairs(record.quantiles) do
      values[i] = found.value
    end
    return values
  end

  it("gives exact figures of the finite values, and counts the rest", function()
    folder.save(
      "x.npy",
      ty.tensor({ 0, 2, 2, 2, 3, 3, 5, 7, 0 / 0, math.huge, -math.huge, 0 / 0 }, "float16")
        :reshape({ 3, 4 })
    )
    local x = folder.json("tycho describe x.npy")[1]
    assert.same({ "x.npy", "float16", { 3, 4 } }, { x.file, x.dtype, x.shape })
    assert.same({ 12, 8, 1, 2, 2 }, { x.size, x.finite, x.zeros, x.nan, x.infinite })
    assert.same({ 3, 2, 0, 7 }, { x.mean, x.std, x.min, x.max })
    assert.same({ 2, 2.5, 3.5 }, quantiles(x))
    assert.same({ 1, 0, 3, 2, 0, 1, 0, 1 }, x.histogram.counts)
  end)

  it("ships the sample that its script writes", function()
    local _, written = support.shell("tycho scripts/examples/make_measurements.lua")
    assert.equal(support.read_file("scripts/examples/measurements.csv"), written)
  end)

  it("keeps estimates of large tensors within their bounds, and marks them", function()
    local random, size = ty.random.new(1), 2 ^ 20 + 1001
    local normal = random:normal({ size })
    local data = {
      centred = normal:astype("float32"),
      narrow = normal + 1e9,
      skewed = (normal * 4):exp(),
      outlier = ty.concatenate({ normal, ty.tensor({ 1e30, 0 / 0 }) }),
      rectified = normal:maximum(0),
      whole = random:integers({ size }, { low = -50, high = 50 }),
    }
    folder.save("large.npz", data)
    local records = folder.json("tycho describe large.npz --percentiles 0,1,30,75,100")
    for name, x in pairs(data) do
      local record, finite = records[name], x[x:isfinite()]:astype("float64")
      for i, want in ipairs(finite:quantile({ 0, 0.01, 0.3, 0.75, 1 }):totable()) do
        local found = record.quantiles[i]
        local bound = math.min(math.abs(want) / 128, (record.max - record.min) / 1000)
        assert.near(want, found.value, found.approximate and bound or 0, name .. i)
        local is_certain = i == 1 or i == 5 or name == "whole" or want == 0
        assert.equal(not is_certain, found.approximate, name .. i)
      end
      local counts = finite:histogram({ bins = record.histogram.edges })
      assert.same(counts:totable(), record.histogram.counts, name)
    end
    assert_has("~ marks an estimate", folder.output("tycho describe large.npz --only centred"))
  end)

  it("takes every dtype, scalars, and tensors without finite values", function()
    local data =
      { scalar = ty.tensor(2.5), empty = ty.zeros({ 0, 3 }), nan = ty.full({ 2 }, 0 / 0) }
    data.huge, data.tiny = ty.tensor({ -1.7e308, 1.7e308 }), ty.tensor({ 0, 5e-324 })
    for _, dtype in ipairs(support.DTYPES) do
      data[dtype] = ty.tensor({ 0, 1, 1, 1 }):astype(dtype)
    end
    folder.save("all.safetensors", data)
    local records = folder.json("tycho describe all.safetensors")
    for _, dtype in ipairs(support.DTYPES) do
      assert.same(
        { dtype, 0.75, 1 },
        { records[dtype].dtype, records[dtype].mean, records[dtype].zeros }
      )
    end
    assert.same({ {}, 2.5, 0 }, { records.scalar.shape, records.scalar.max, records.scalar.std })
    assert.same({ 0, 2 }, { records.empty.size, records.nan.nan })
    assert.is_nil(records.nan.mean)
    assert.same({ 1.7e308, 0 }, { records.huge.std, quantiles(records.huge)[2] })
    assert.matches(
      "\nempty +float64 +0×3 +%- +%-",
      folder.output("tycho describe all.safetensors")
    )
  end)

  it("keeps every digit of 64-bit extremes, and the spread of large values", function()
    folder.save(
      "t.csv",
      "id,big,time\n9007199254740993,1,1700000000.25\n9007199254740997,18446744073709551615,1700000000.75\n"
    )
    local shown = folder.output("tycho describe t.csv")
    assert.matches("9007199254740993 .* 9007199254740997 ", shown)
    assert.matches("1700000000.25 .* 1700000000.75 ", shown)
    local json = folder.output("tycho describe t.csv --json")
    assert_has('"min": 9007199254740993,', json)
    assert_has('"max": "18446744073709551615",', json)
    assert.equal(2, ty.sum(folder.json("tycho describe t.csv").id.histogram.counts):item())
  end)

  it("counts the values of text", function()
    folder.save("t.csv", "fruit,n\npear,1\nfig,2\n,3\npear,4\n")
    local fruit = folder.json("tycho describe t.csv").fruit
    assert.same({ { value = "pear", count = 2 }, { value = "fig", count = 1 } }, fruit.common)
    assert.same({ 2, 1, "fig", "pear" }, { fruit.distinct, fruit.empty, fruit.min, fruit.max })
    assert_has("2 distinct, 1 empty: pear (2), fig\n", folder.output("tycho describe t.csv"))
  end)

  it(
    "names what keeps a column from being numbers, and gives a range only of dates that sort",
    function()
      local rows = { "x,iso,local" }
      for day = 1, 9 do
        rows[day + 1] = ("%s,2024-0%d-01,0%d/0%d/2024"):format(
          day == 4 and "ca. 4" or day,
          day,
          10 - day,
          day
        )
      end
      folder.save("t.csv", table.concat(rows, "\n"))
      local shown = folder.output("tycho describe t.csv")
      assert_has("numbers, apart from 'ca. 4'; see --missing", shown)
      assert_has("9 distinct: 2024-01-01 to 2024-09-01", shown)
      assert.matches("9 distinct: [%d/]+, [%d/]+, [%d/]+, …", shown)
      assert.equal(1, folder.json("tycho describe t.csv --missing 'ca. 4'").x.nan)
    end
  )

  it("finds a common text that comes after more distinct ones than it can hold", function()
    local make =
      [[awk 'BEGIN { print "key,n"; for (i = 0; i < 200000; i++) print (i < 150000 ? "k" i : "late") "," i }' | ]]
    local records = folder.json(make .. "tycho describe")
    assert.is_true(records.key.approximate)
    assert.same({ { value = "late", count = 50000 } }, records.key.common)
    assert.same({ "k0", "late" }, { records.key.min, records.key.max })
    assert.same({ { 200000 }, 99999.5 }, { records.n.shape, records.n.mean })
  end)

  it("follows a piped column whose first fraction comes late", function()
    local make = [[awk 'BEGIN { print "x"; for (i = 0; i < 700000; i++) print 10; print 10.5 }' | ]]
    local x = folder.json(make .. "tycho describe -").x
    assert.same({ "float64", 700001, 10, 10.5 }, { x.dtype, x.size, x.min, x.max })
  end)

  it("lists a type that it cannot read, beside the rest", function()
    local header =
      '{"a":{"dtype":"F8_E4M3","shape":[1],"data_offsets":[0,1]},"b":{"dtype":"U8","shape":[1],"data_offsets":[1,2]}}'
    folder.save("f8.safetensors", string.char(#header, 0, 0, 0, 0, 0, 0, 0) .. header .. "\1\7")
    local records = folder.json("tycho describe f8.safetensors")
    assert.same({ "F8_E4M3", 7 }, { records.a.dtype, records.b.mean })
    assert_has("no tensor can hold this type", folder.output("tycho describe f8.safetensors"))
  end)

  it("draws evenly spread whole numbers level, whatever their range", function()
    assert_has("  " .. ("█"):rep(12) .. "\n", folder.output("seq 100 | tycho describe"))
    assert_has("  " .. ("█"):rep(5) .. "\n", folder.output("seq 5 | tycho describe"))
  end)

  it("lists a checkpoint's layers by number", function()
    local names = { "h.10", "h.9", "h.1" }
    folder.save(
      "m.safetensors",
      { ["h.10"] = { 1 }, ["h.9"] = { 1 }, ["h.1"] = { 1 } },
      { names = names }
    )
    assert.matches("\nh%.1 .*\nh%.9 .*\nh%.10 ", folder.output("tycho describe m.safetensors"))
  end)
end)
