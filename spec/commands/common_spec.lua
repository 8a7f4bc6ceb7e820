local commands = require("spec.commands.support")
local support = require("spec.support")
local terminal = require("tycho.terminal")
local ty = require("tycho")

local assert_has = commands.assert_has

local LINES = { "describe", "hist", "bucketize --quantiles 2", "calibrate", "diff --all t.csv" }

describe("every command", function()
  local folder = commands.folder(before_each, after_each)

  before_each(function()
    folder.save("t.csv", "a,b.1,b.2,note\n1,0.5,7,x\n2,1.5,9,y\n4,2.5,8,x\n")
  end)

  local function names(line)
    local list = {}
    for i, record in ipairs(folder.json(line)) do
      list[i] = record.name
    end
    return list
  end

  it("is in the help and the manuals, with each of its options", function()
    local usage, manual = folder.output("tycho --help"), support.read_file("docs/commands.md")
    for _, name in ipairs(require("tycho.host").command_source()) do
      assert_has("\n  " .. name .. " ", usage)
      assert_has("\n.BI " .. name .. " ", support.read_file("packaging/tycho.1"))
      local help = folder.output("tycho " .. name .. " --help")
      assert.matches("^Usage: tycho " .. name, help)
      for option in help:gmatch("\n  (%-%-[%w-]+)") do
        assert_has("`" .. option, manual)
      end
    end
  end)

  it("also runs as the script that it is", function()
    local _, printed =
      support.shell("tycho scripts/commands/describe.lua - < " .. folder.path("t.csv"))
    assert.equal(folder.output("tycho describe < t.csv"), printed)
  end)

  it("gives the same from a file, a pipe, a named pipe and gzip", function()
    folder.output("gzip -k t.csv && mkfifo fifo")
    for _, line in ipairs(LINES) do
      local function records(before, path)
        local found = folder.json(("%s tycho %s %s --exclude b.2"):format(before, line, path))
        for _, record in ipairs(found) do
          record.file = nil
        end
        return found
      end
      local expected = records("", "t.csv")
      assert.is_table(expected["b.1"])
      assert.same(expected, records("cat t.csv |", "-"))
      assert.same(expected, records("", "t.csv.gz"))
      assert.same(expected, records("(cat t.csv > fifo &);", "fifo"))
    end
  end)

  it("gives numbers in JSON no more digits than they need", function()
    folder.save("x.npy", { 0.1, 2 ^ 70 })
    local printed = folder.output("tycho describe x.npy --json")
    assert_has('"min": 0.1,', printed)
    assert_has('"max": 1.1805916207174113e+21,', printed)
  end)

  it("takes a table without rows", function()
    folder.save("t.csv", "a,b\n")
    for _, line in ipairs(LINES) do
      assert.same({ "a", "b" }, names("tycho " .. line .. " t.csv"))
      assert_has("t.csv", folder.output("tycho " .. line .. " t.csv"))
    end
  end)

  it("selects by name and by pattern", function()
    assert.same({ "a", "note" }, names("tycho describe t.csv --only 'note, a'"))
    assert.same({ "a", "b.1" }, names("tycho describe t.csv --only a --only='b.*' --exclude '*2'"))
    folder.save("odd.csv", '"x,y",w[0],w0\n1,2,3\n')
    assert.same({ "x,y", "w[0]" }, names("tycho describe odd.csv --only x,y --only 'w[0]'"))
    assert.same({ "w0" }, names("tycho describe t.csv odd.csv --only w0"))
    local message = "no name matches 'c'; the names are 'a', 'b.1', 'b.2', 'note'"
    folder.assert_refused("tycho describe t.csv --only a,c", 1, message)
  end)

  it("names the option that settles an ambiguous file", function()
    folder.save("doubt.csv", "a;b\n1.234;5\n")
    folder.assert_refused("tycho describe doubt.csv", 1, "tycho describe: doubt.csv: line 2")
    folder.assert_refused("tycho hist < doubt.csv", 1, "tycho hist: standard input: line 2")
    folder.assert_refused("tycho describe doubt.csv", 1, 'the option --decimal "')
    assert.equal(1234, folder.json("tycho describe doubt.csv --decimal ,").a.mean)
    assert.same({ "b" }, names("tycho describe doubt.csv --only b"))
    assert.equal("text", folder.json("tycho describe doubt.csv --dtypes a=text --only a").a.dtype)
  end)

  it("goes on after a file that fails, and ends with 1", function()
    local code, printed, complained = folder.shell("tycho describe absent.npy t.csv")
    assert.equal(1, code)
    assert.matches("^tycho describe: absent.npy: [^\n]*No such file[^\n]*\n$", complained)
    assert_has("t.csv: 4 columns, 3 rows", printed)
    folder.assert_refused("tycho describe t.csv > /dev/full", 1, "No space left")
  end)

  it("ends with 2 for a wrong command line", function()
    for line, message in pairs({
      ["describe --bins 3"] = "unknown option '--bins' (see tycho describe --help)",
      ["describe --percentiles 50,101"] = "each item a number from 0 to 100, got '50,101'",
      ["describe --json=1"] = "--json takes no value",
      ["hist --bins"] = "--bins needs a value",
      ["hist --bins 2.5"] = "--bins needs a whole number",
      ["hist --range 1"] = "--range needs two different numbers",
      ["hist --log --range 0,1"] = "--range must be positive",
      ["hist -o x.jpg"] = "ends in .png, .svg or .pdf",
      ["bucketize"] = "give either --boundaries or --quantiles",
      ["bucketize --boundaries 3,1"] = "rising order",
      ["bucketize --boundaries nan"] = "each item a number",
      ["bucketize --boundaries 9007199254740993"] = "that float64 holds exactly",
      ["calibrate --method best"] = "minmax, percentile, l2 or kl",
      ["diff"] = "give two files",
    }) do
      folder.assert_refused("tycho " .. line:gsub("^%a+", "%0 t.csv"), 2, message)
    end
    folder.assert_refused("tycho --restricted describe t.csv", 2, "--restricted forbids")
  end)

  it("is quiet when the reader of its output has gone", function()
    folder.save("x.npy", ty.arange(300000))
    for _, line in ipairs({ "hist --bins 50000", "bucketize --boundaries 5 --ids" }) do
      for _, signals in ipairs({ "", "trap '' PIPE;" }) do
        local run = "%s (tycho %s x.npy; echo $? > status) | head -c 1 > /dev/null; cat status"
        assert.equal("141\n", folder.output(run:format(signals, line)))
      end
    end
  end)

  it("keeps names and cells as text, in tables and in JSON", function()
    local name = 'a\27[2J"\\\n\194\155é'
    folder.save("t.csv", '"a\27[2J""\\\n\194\155é",\255,t\n1,2,\27]0;x\7\n3,4,y\n')
    for _, line in ipairs(LINES) do
      local printed = folder.output("tycho " .. line .. " t.csv")
      assert.not_matches("[\7\27\255]", printed)
      assert_has('a\\x1b[2J"\\\\x0a\\xc2\\x9bé', printed)
      assert.same({ name, "\\xff" }, { unpack(names("tycho " .. line .. " t.csv"), 1, 2) })
      assert.not_matches("[^\n -~]", folder.output("tycho " .. line .. " t.csv --json"))
    end
  end)

  it("has colour only on a terminal, and not with NO_COLOR", function()
    assert_has("\27[1mt.csv\27[0m", folder.on_terminal(100, "tycho describe t.csv"))
    assert.equal(
      folder.output("tycho describe t.csv"),
      folder.on_terminal(100, "NO_COLOR=1 tycho describe t.csv")
    )
  end)

  it("fits a narrow terminal without cutting a name, and says what it hides", function()
    local long = "encoder.layer.11.attention.output.dense.weight"
    folder.save("m.npz", { [long] = ty.linspace(-1, 1, 50), ["重み"] = ty.zeros({ 2, 2 }) })
    local shown = folder.on_terminal(60, "NO_COLOR=1 tycho describe m.npz")
    for line in shown:gmatch("[^\n]+") do
      assert.is_true(terminal.width(line) <= 60, line)
    end
    assert_has(long, shown)
    assert_has("No room for 25%, median, 75%", shown)
    assert_has("75%  ", folder.on_terminal(60, "NO_COLOR=1 tycho describe m.npz --wide"))
  end)

  it("shows progress only on a terminal, and takes it away", function()
    folder.save("x.npy", ty.zeros({ 2 ^ 20 }, "int8"))
    local slow = "(head -c 200000 x.npy; sleep 0.7; tail -c +200001 x.npy) | tycho describe"
    assert.matches(
      "%d%%  standard input\27%[K\r\27%[K\27%[1mstandard input",
      folder.on_terminal(80, slow)
    )
    assert.not_matches("[\r\27]", folder.output(slow))
  end)

  it("reads a table of a thousand columns as it reads one of them", function()
    local random, columns = ty.random.new(6), {}
    for i = 1, 1000 do
      columns["c" .. i] = random:integers({ 2200 }, { low = 0, high = 100 })
    end
    folder.save("wide.csv", columns)
    local x = columns.c777
    local described = folder.json("tycho --memory-limit 80 describe < wide.csv").c777
    assert.near(x:mean():item(), described.mean, 1e-12)
    assert.same({ 2200, x:median():item() }, { described.size, described.quantiles[2].value })
    folder.output("tycho bucketize wide.csv --boundaries 50 --ids > ids.csv")
    assert.same(x:bucketize({ 50 }):totable(), ty.load(folder.path("ids.csv")).c777:totable())
    x[-1] = -1
    folder.save("other.csv", columns)
    assert.matches(
      "1 different, 999 same\n.*\nc777 +differs +1 ",
      folder.output("tycho diff wide.csv other.csv", 1)
    )
  end)

  it("streams a file that is larger than its memory", function()
    folder.save("x.npy", ty.ones({ 1 }):broadcast_to({ 2 ^ 24 })) -- 128 MiB
    for _, line in ipairs({
      "describe",
      "hist",
      "bucketize --quantiles 4",
      "calibrate",
      "diff x.npy",
    }) do
      assert.equal(1, #folder.json("tycho --memory-limit 64 " .. line .. " x.npy"))
    end
  end)
end)
