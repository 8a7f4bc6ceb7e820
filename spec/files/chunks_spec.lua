local files = require("spec.files.support")
local support = require("spec.support")
local ty = require("tycho")

local pattern, assert_same = files.pattern, files.assert_same

local SUMS = [[
  for values, chunk in ty.chunks("-", { size = 1000 }) do
    _G[chunk.name] = (_G[chunk.name] or 0) + values:sum():item()
  end
  print(_G[""] or a, _G[""] or b)]]

describe("chunks", function()
  local path = files.scratch(before_each, after_each)

  local function list(file, opts)
    local parts = {}
    for values, chunk in ty.chunks(file, opts) do
      table.insert(parts, { chunk.name, chunk.offset, values.shape, support.flat(values) })
    end
    return parts
  end

  it("gives whole slices where they fit, and flat runs where they do not", function()
    for _, name in ipairs({ "x.npz", "x.safetensors", "x.safetensors.gz" }) do
      local a, b = ty.arange(6):reshape({ 3, 2 }), ty.arange(6):reshape({ 1, 6 })
      ty.save(path(name), { a = a, b = b, c = ty.zeros({ 0, 2 }), d = 7, skipped = a })
      assert.same({
        { "a", 0, { 2, 2 }, { 0, 1, 2, 3 } },
        { "a", 4, { 1, 2 }, { 4, 5 } },
        { "b", 0, { 5 }, { 0, 1, 2, 3, 4 } },
        { "b", 5, { 1 }, { 5 } },
        { "c", 0, { 0, 2 }, {} },
        { "d", 0, {}, { 7 } },
      }, list(path(name), { size = 5, names = { "a", "b", "c", "d" } }))
    end
  end)

  it("cuts a Fortran array along its last axis", function()
    local whole, count = pattern({ 2, 3, 4 }, "float32"), 0
    for values, chunk in ty.chunks(files.fixture("fortran.npy"), { size = 13 }) do
      assert.same({ "F", { 2, 3, 4 }, 12 * count }, { chunk.order, chunk.shape, chunk.offset })
      assert_same(whole[{ {}, {}, { 2 * count + 1, 2 * count + 2 } }], values)
      count = count + 1
    end
    assert.equal(2, count)
  end)

  it("gives the columns of CSV in turn, or together", function()
    local file = path("x.csv", "a,b\n1,x\n2,y\n3,z\n")
    assert.same(
      { { "a", 0, { 2 }, { 1, 2 } }, { "a", 2, { 1 }, { 3 } } },
      list(file, { size = 2, names = { "a" } })
    )
    assert.same({ { "a", 0, { 0 }, {} } }, list(path("y.csv", "a\n")))
    local parts = {}
    for rows, chunk in ty.chunks(file, { size = 2, together = true }) do
      table.insert(parts, { chunk.offset, rows.a:totable(), rows.b })
    end
    assert.same({ { 0, { 1, 2 }, { "x", "y" } }, { 2, { 3 }, { "z" } } }, parts)
  end)

  it("reads every format from a pipe, plain and gzipped", function()
    local x = ty.arange(200000)
    for _, name in ipairs({ "x.npy", "x.npz", "x.safetensors", "x.csv" }) do
      ty.save(path(name), name == "x.npy" and x or { a = x, b = x })
      for _, feed in ipairs({ "cat %s |", "gzip -1 <%s |", "exec <%s;" }) do
        local _, printed, complained = files.run(feed:format(path(name)), SUMS)
        assert.equal("19999900000\t19999900000\n", printed, name .. feed .. complained)
      end
    end
  end)

  it("notices damaged gzip, and a pipe that ends early", function()
    ty.save(path("x.npy.gz"), ty.arange(1000))
    local whole = support.read_file(path("x.npy.gz"))
    support.assert_fails("gzip data is cut short", list, path("y", whole:sub(1, -3)))
    support.assert_fails("gzip data is damaged", ty.load, path("y", whole:sub(1, -9) .. "12345678"))
    local _, _, message = files.run(("gzip -dc %s | head -c 999 |"):format(path("x.npy.gz")), SUMS)
    assert.matches("standard input: it is cut short", message)
  end)

  it("knows a CSV file's types and length from the first chunk on", function()
    local text = "a,b,c\n" .. ('1,2,"x\ny"\n'):rep(250000) .. "0.5,late,z\n"
    local rows = 0
    for values, chunk in ty.chunks(path("x.csv", text)) do
      assert.same(
        { chunk.name == "a" and "float64" or "text", { 250001 } },
        { chunk.dtype, chunk.shape }
      )
      if chunk.name == "c" then
        assert.same({ rows, "x\ny" }, { chunk.offset, values[1] })
        rows = rows + #values
      end
    end
    assert.equal(250001, rows)
    local pipe = ("cat %s |"):format(path("x.csv"))
    local _, printed = files.run(pipe, SUMS:gsub("size = 1000", 'names = { "a" }'))
    assert.equal("250000.5\tnil\n", printed)
    local _, _, message = files.run(pipe, 'for _ in ty.chunks("-") do end')
    assert.matches("line 500002, column 'b': 'late' is text, but earlier", message, 1, true)
    assert.equal("250001\n", select(2, files.run(pipe, 'print(ty.contents("-")[2].size)')))
  end)

  it("keeps little in memory", function()
    local count = [[
      local n = 0
      for values in ty.chunks("-") do n = n + values.size end
      print(n, ty.memory().peak < 64 * 2 ^ 20)]]
    assert.equal("20000000\ttrue\n", select(2, files.run("yes 1,2.5 | head -n 10000000 |", count)))
  end)

  it("keeps little in memory for wide rows, long quotes and rows that are filled", function()
    local count = [[
      local n = 0
      for _, chunk in ty.chunks("-", { ragged = "fill" }) do n = chunk.size end
      print(n, ty.memory().peak < 48 * 2 ^ 20)]]
    local row = ("1,"):rep(999) .. "1\n"
    for rows, text in pairs({
      [3] = (("1.5,"):rep(2 ^ 16 - 1) .. "1\n"):rep(3),
      [202] = ("1,2\n"):rep(200) .. '1,"' .. ("1\n"):rep(2e6) .. '"\n1,2\n',
      [10200] = row:rep(200) .. ("1\n"):rep(10000),
    }) do
      local _, printed, complained = files.run(("exec <%s;"):format(path("x.csv", text)), count)
      assert.equal(rows .. "\ttrue\n", printed, complained)
    end
  end)

  it("fills the rows of a wide table as ty.load does", function()
    local file = path("x.csv", (("1,"):rep(999) .. "1\n"):rep(200) .. ("2\n"):rep(3000) .. "3,x\n")
    local opts, first, second = { ragged = "fill", names = { "column_1", "column_2" } }, 0, nil
    for values, chunk in ty.chunks(file, opts) do
      first = first + (chunk.index == 1 and values:sum():item() or 0)
      second = chunk.index == 2 and values[#values]
    end
    assert.same({ 6203, "x" }, { first, second })
  end)

  it("refuses what it could not stream in bounded memory", function()
    local wide = path("wide.csv", ("1,"):rep(2 ^ 16) .. "1\n")
    support.assert_fails("65537 tensors or columns, but at most 65536", ty.chunks, wide)
    local open = path("open.csv", 'a,b\n1,2\n1,"2\n' .. ("1,2\n"):rep(2 ^ 21))
    support.assert_fails("line 3: a row passes the limit of 4 MiB", ty.chunks, open)
  end)

  it("lists a file without reading its data", function()
    local contents = ty.contents(files.fixture("deflated.npz"))
    assert.same({ "npz", 3 }, { contents.format, #contents })
    assert.same(
      { name = "layer/é", dtype = "int16", shape = { 3, 4 }, size = 12, order = "F" },
      contents[2]
    )
  end)
end)

describe("mapping", function()
  local path = files.scratch(before_each, after_each)

  it("uses the file's pages, and never writes to them", function()
    ty.save(path("x.safetensors"), { a = ty.arange(1e5), b = ty.arange(1e5):astype("float32") })
    local mapped = ty.load(path("x.safetensors"), { map = true })
    assert.truthy(support.read_file("/proc/self/maps"):find(path("x.safetensors"), 1, true))
    mapped.a[1] = 5
    assert.equal(0, ty.load(path("x.safetensors")).a[1])
    ty.save(path("x.safetensors"), { a = 1 })
    assert.same({ 4999950005, 99999 }, { mapped.a:sum():item(), mapped.b:max():item() })
    mapped.a:free()
    mapped.b:free()
    assert.is_nil(support.read_file("/proc/self/maps"):find(path("x.safetensors"), 1, true))
  end)
end)
