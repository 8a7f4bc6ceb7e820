local files = require("spec.files.support")
local support = require("spec.support")
local ty = require("tycho")

describe("CSV", function()
  local path = files.scratch(before_each, after_each)

  -- A table as text: "name dtype cell cell | name dtype cell cell".
  local function show(columns)
    local shown = {}
    for i, name in ipairs(ty.names(columns)) do
      local column = columns[name]
      local words = { name, column.dtype or "text" }
      for _, cell in ipairs(column.dtype and column:totable() or column) do
        table.insert(words, column.dtype and tostring(cell) or "<" .. cell .. ">")
      end
      shown[i] = table.concat(words, " ")
    end
    return table.concat(shown, " | ")
  end

  local function reads(expected, text, opts)
    assert.equal(expected, show(ty.load(path("x.csv", text), opts)), text)
  end

  local function refuses(message, text, opts)
    support.assert_fails("x.csv: " .. message, ty.load, path("x.csv", text), opts)
  end

  it("reads the same table however it was saved", function()
    for _, text in ipairs({
      "n,x,s\n1,2.5,a\n-3,4,b\n",
      "n,x,s\n1,2.5,a\n-3,4,b",
      "\239\187\191n,x,s\r\n1,2.5,a\r\n-3,4,b\r\n",
      "n,x,s\r1,2.5,a\r-3,4,b\r",
      "n,x,s\r\r\n1,2.5,a\r\r\n-3,4,b\r\r\n",
      "n;x;s\n1;2,5;a\n-3;4;b\n",
      "n;x;s\n1;2.5;a\n-3;4;b\n",
      "sep=;\nn;x;s\n1;2,5;a\n-3;4;b\n",
      "n\tx\ts\n1\t2,5\ta\n-3\t4\tb\n",
      "n|x|s\n1|2.5|a\n-3|4|b\n",
      "  n    x  s\n  1  2.5  a \n -3 \t 4  b\n",
      "n, x, s\n+1, 25e-1, a\n\226\136\1463 , 4., b\n",
      '"n","x","s"\n"1","2,5","a"\n"-3","4","b"\n',
      "\n\nn,x,s\n,,\n1,2.5,a\n \n-3,4,b\n,,\n\n",
      "n,x,s,\n1,2.5,a,\n-3,4,b,\n",
      "n,x,s\n1,2.5,a,\n-3,4,b,\n",
      "Results of the run\nn,x,s\n1,2.5,a\n-3,4,b\n",
      "Results, final\nBy;me\n\nn,x,s\n1,2.5,a\n-3,4,b\n",
      "Results,,\nExported,2024-01-31,\n,,\nn,x,s\n1,2.5,a\n-3,4,b\n",
      '# a "comment\n#another\nn,x,s\n1,2.5,a\n# one, two, three\n-3,4,b\n#end\n',
      "# n x s\n1 2.5 a\n-3 4 b\n",
    }) do
      reads("n int64 1 -3 | x float64 2.5 4 | s text <a> <b>", text)
    end
  end)

  it("tells a header from data, and asks where it cannot", function()
    reads("column_1 int64 1 3 | column_2 int64 2 4", "1,2\n3,4\n")
    reads("column_1 float64 1.5 3.5 | column_2 float64 2.5 4.5", "1,5 2,5\n3,5 4,5\n")
    reads("column_1 text <a> <b> | column_2 int64 2 4", "a,2\nb,4\n")
    reads("column_1 text <2024-01-30> <2024-01-31>", "2024-01-30\n2024-01-31\n")
    reads("column_1 int64 0 | a int64 1 | a_3 int64 2", ",a,a\n0,1,2\n")
    reads("# int64 1 | c text <#f00>", "#,c\n1,#f00\n")
    reads("c text <#f00> | n int64 1", "c,n\n#f00,1\n")
    reads("room text <Hall 1> <Hall 2>", "room\nHall 1\nHall 2\n")
    reads("a float64 | b float64", "a,b\n")
    refuses("line 1 could be names or data", "land,2023,2024\nx,1,2\n")
    refuses("line 1 could be names or data", "0,1\n0.5,1.5\n")
    refuses("line 1 could be names or data", "about 1.5,2,3\n4,5,6\n")
    reads("id int64 4 | 1 int64 5 | 2 int64 6", "id,1,2\n4,5,6\n")
    reads("id int64 4 | 2023 int64 5", "id,2023\n4,5\n")
    reads("column_1 int64 1 3 | column_2 int64 2 4", "My report;\n;\n1;2\n3;4\n")
    reads("land text <x> | 2023 int64 1", "land,2023\nx,1\n", { header = true })
    reads("column_1 text <a> <b>", "a\nb\n", { header = false })
    reads("b text <c>", "a\nb\nc\n", { skip = 1 })
    refuses("line 2 could be two columns or one", "price\n1,5\n2,25\n")
    reads("price float64 1.5 2.25", "price\n1,5\n2,25\n", { decimal = "," })
    refuses("it holds no table", "# nothing\n\n")
    refuses("line 1 holds a zero byte", "\255\254a\0,\0b\0")
  end)

  it("asks about rows of units and totals", function()
    refuses("line 2 could be a row of units", "t,v\ns,m/s\n1,2\n")
    refuses("line 2 could be a row of units", "t,v\n,[kg]\n1,2\n")
    refuses("line 2 could be a row of units", "t,v\n-,-\n1,2\n")
    reads("t int64 1 | v int64 2", "t,v\ns,m/s\n1,2\n", { units = true })
    reads("t text <s> <1> | v text <m> <2>", "t,v\ns,m\n1,2\n", { units = false })
    local summed = "k,v\na,1\nb,2\nTotal,3\n\n"
    refuses("line 4: this could be a row of totals", summed)
    reads("k text <a> <b> | v int64 1 2", summed, { totals = true })
    reads("v int64 1 2 3", summed, { totals = false, names = { "v" } })
  end)

  it("takes no rows of data for a title", function()
    reads("k text <a> <k> <b> | v text <1> <v> <2>", "k,v\na,1\n\nk,v\nb,2\n")
    refuses("line 4 has 3 cells", "a,b\n1,2\n\n3,4,5\n6,7,8\n9,9,9\n")
  end)

  it("finds a single column below a title", function()
    for _, top in ipairs({ "sep=;\n", "My report\n\n", 'My report\n""\n' }) do
      reads("v int64 1 2", top .. "v\n1\n2\n")
    end
  end)

  it("reads quotes, missing cells, bools and dates", function()
    reads(
      's text <a,"b"\nc> <5" disk> <"Hi" you> <> <NA>',
      's\n"a,""b""\nc"\n5" disk\n"Hi" you\n""\nNA\n'
    )
    reads(
      "a float64 1 nan nan nan -inf | b int64 1 2 3 4 5",
      "a,b\n1,1\n,2\nNA,3\n#N/A,4\n-inf,5\n"
    )
    reads("a float64 1 nan nan", "a\n1\n-999\nlost\n", { missing = { "-999", "lost" } })
    reads("a float64 1 nan nan | b text <-> <?> <->", "a,b\n1,-\n-,?\n#DIV/0!,-\n")
    reads(
      "a bool true false | d text <01/02/2024> <2024-01-02>",
      "a,d\nTRUE,01/02/2024\nfalse,2024-01-02\n"
    )
    reads("ip text <192.168.100.200>", "ip\n192.168.100.200\n")
  end)

  it("finds the decimal mark, and asks where it cannot", function()
    reads("a float64 1.234 | b int64 1", "a,b\n1.234,1\n")
    reads("a float64 1.234 | b int64 1", "a;b\n1,234;1\n")
    reads("a int64 1234 | b float64 1234.5", "a;b\n1.234;1.234,5\n")
    reads("a int64 1234 | b float64 1234567.5", 'a,b\n"1,234","1,234,567.5"\n')
    refuses("line 3, column 'a': '1.234' could be a fraction", "a;b\n5;1\n1.234;1\n")
    refuses("line 2, column 'a': '1,234' could be a fraction", "a\tb\n1,234\t1\n")
    reads("a int64 1234 | b int64 1", "a;b\n1.234;1\n", { decimal = "," })
    reads("a float64 1.234 | b int64 1", "a;b\n1.234;1\n", { decimal = "." })
    refuses("line 3, column 'a': '2,5' does not fit the decimal mark", "a;b\n1.5;1\n2,5;1\n")
  end)

  it("takes a first row for dates only if it has the pattern of those below", function()
    reads("column_1 text <2024-01-30> <2024-01-31>", "2024-01-30\n2024-01-31\n")
    reads("1st of 2 text <10 Elm 4> <x>", "1st of 2\n10 Elm 4\nx\n")
    ty.save(path("x.csv"), { ["2024-01-30"] = { "2024-01-31" } })
    assert.same({ ["2024-01-30"] = { "2024-01-31" } }, ty.load(path("x.csv")))
  end)

  it("rounds no integer silently", function()
    reads(
      "a int64 9007199254740993LL -9223372036854775808LL",
      "a\n9007199254740993\n-9223372036854775808\n"
    )
    reads("a uint64 1 18446744073709551615ULL", "a\n1\n18446744073709551615\n")
    reads("a float64 1e+20 0.5", "a\n100000000000000000000\n0.5\n")
    for _, rest in ipairs({
      "9007199254740993\n0.5",
      "9007199254740993\nNA",
      "18446744073709551615\n-1",
      "18446744073709551617",
    }) do
      refuses(
        ("line 2, column 'a': '%s' would be rounded"):format(rest:match("%d+")),
        "a\n" .. rest
      )
    end
    reads("a text <9007199254740993> <0.5>", "a\n9007199254740993\n0.5", { dtypes = "text" })
  end)

  it("parses each double to the nearest", function()
    local texts = { "2.2250738585072011e-308", "9007199254740993.0", "4.9e-324", "0.1", "1e23" }
    math.randomseed(1)
    for i = #texts + 1, 5000 do
      texts[i] = ("%%.%de")
        :format(i % 25)
        :format((math.random() - 0.5) * 10 ^ math.random(-300, 300))
    end
    for i = #texts + 1, 15000 do -- up to eight digits on each side are read another way
      texts[i] = ("%%.%df"):format(1 + i % 10):format((math.random() - 0.5) * 10 ^ (i % 11))
    end
    local loaded = ty.load(path("x.csv", "x\n" .. table.concat(texts, "\n"))).x:totable()
    for i, text in ipairs(texts) do
      assert.equal(tonumber(text), loaded[i], text)
    end
  end)

  it("gives columns the types that are asked for", function()
    local text = "zip,n,x\n007,255,0.5\n"
    reads(
      "zip text <007> | n uint8 255 | x float32 0.5",
      text,
      { dtypes = { zip = "text", n = "uint8", x = "float32" } }
    )
    reads("x float64 0.5", text, { names = { "x" } })
    refuses("line 2, column 'n': '255' does not fit", text, { dtypes = { n = "int8" } })
    refuses("line 2, column 'x': '0.5' does not fit", text, { dtypes = "int64" })
    refuses("line 2, column 'a': 'x' is no number", "a\nx\n", { dtypes = "float64" })
    refuses("nothing is named 'y'", text, { dtypes = { y = "text" } })
  end)

  it("names the line of a ragged row or a bad quote", function()
    local ragged = 'a,b\n"1\n",2\n3\n4,5\n'
    refuses("line 4 has 1 cell, but the table has 2; see the options ragged", ragged)
    refuses("line 2 has 3 cells, but the table has 2", "a,b\n1,2,3\n4,5,6\n")
    refuses("line 2 has 2 cells, but the table has 3", "a,b,c\n1,2\n4,5\n")
    reads("b float64 2 nan 5", ragged, { ragged = "fill", names = { "b" } })
    reads("b int64 2 5", ragged, { ragged = "skip", names = { "b" } })
    refuses("line 3: a quote is never closed", 'a,b\n1,2\n3,"x\n5,6\n')
    refuses("line 3: text follows a closing quote", 'a,b\n1,2\n3,"x\n5,"y"\n')
  end)

  it("gives the same table on any number of threads, whatever comes late", function()
    local lines, notes = { "i,x,late,note" }, {}
    math.randomseed(2)
    for i = 1, 30000 do
      notes[i] = math.random(3) == 1 and ('1,2,3,"\n'):rep(i == 9000 and 2e4 or math.random(3))
        or "t" .. i
      local note = '"' .. notes[i]:gsub('"', '""') .. '"'
      local last = i == 30000
      lines[i + 1] = ("%d,%s,%s,%s%s"):format(
        i,
        last and 0.5 or i,
        last and "end" or "0" .. i,
        note,
        i % 7 == 0 and "\n" or ""
      )
    end
    local file = path("x.csv", table.concat(lines, "\n"))
    for threads = 1, 3 do
      local t = support.with_setting("TY_THREADS", threads, function()
        return ty.load(file)
      end)
      files.assert_same(ty.arange(1, 30001), t.i)
      assert.same({ 29999, 0.5, "01", "end" }, { t.x[-2], t.x[-1], t.late[1], t.late[30000] })
      assert.same(notes, t.note)
    end
  end)

  describe("written", function()
    local function written(value, opts)
      ty.save(path("x.csv"), value, opts)
      return support.read_file(path("x.csv"))
    end

    it("is plain", function()
      local value = {
        b = ty.tensor({ true, false }),
        n = ty.tensor({ 1, -2 }, "int8"),
        s = { "a b", 'c,"' },
        x = { 0.1, 2 },
      }
      assert.equal('b,n,s,x\ntrue,1,a b,0.1\nfalse,-2,"c,""",2.0\n', written(value))
      assert.equal("x;n\n0,1;1\n2,0;-2\n", written(value, { decimal = ",", names = { "x", "n" } }))
      assert.equal("0,1\n2,3\n", written(ty.arange(4):reshape({ 2, 2 })))
      support.assert_fails("'b' has 1 rows", written, { a = { 1, 2 }, b = { 1 } })
      support.assert_fails("has the shape [1, 1]", written, { a = { { 1 } } })
    end)

    it("gives numbers of every length the digits that printf does", function()
      local columns, lines = { n = {}, x = {} }, { "n,x" }
      math.randomseed(2)
      for i = 1, 3000 do
        local n = math.floor((math.random() - 0.5) * 10 ^ (i % 17))
        local x = ("%%.%df"):format(1 + i % 6):format((math.random() - 0.5) * 10 ^ (i % 7 + 3))
        x = x:gsub("(%.%d-%d)0*$", "%1")
        columns.n[i], columns.x[i], lines[i + 1] = n, tonumber(x), ("%d,%s"):format(n, x)
      end
      columns.n = ty.tensor(columns.n, "int64")
      assert.equal(table.concat(lines, "\n") .. "\n", written(columns))
      local extremes = ty.tensor({ -2 ^ 63, 1e16, 0 }, "int64")
      assert.equal("-9223372036854775808\n10000000000000000\n0\n", written(extremes))
    end)

    it("keeps its order when threads print it, in runs that end within rows", function()
      local rows = 100003
      local columns, lines = { a = ty.arange(rows), b = {}, c = {} }, { "a,b,c" }
      for i = 1, rows do
        columns.b[i], columns.c[i] = "x" .. i, ('"'):rep(i % 40)
        lines[i + 1] = ('%d,x%d,"%s"'):format(i - 1, i, ('""'):rep(i % 40))
      end
      assert.is_true(table.concat(lines, "\n") .. "\n" == written(columns))
      local matrix = ty.arange(300009):reshape({ 3, -1 })
      written(matrix)
      local loaded = ty.load(path("x.csv"))
      assert.same({ 8192, 108195, 208198 }, loaded.column_8193:totable())
    end)

    it("holds no formula", function()
      assert.equal(
        "'=a\n'=1+2\n'+x\n'-x\n'@x\n\"'\t=x\"\n",
        written({ ["=a"] = { "=1+2", "+x", "-x", "@x", "\t=x" } })
      )
    end)

    it("does not start as another format does", function()
      for _, name in ipairs({ "\31\139", "\147NUMPY", "PK\3\4" }) do
        ty.save(path("x.csv"), { [name] = { "a" } })
        assert.same({ [name] = { "a" } }, ty.load(path("x.csv")))
      end
    end)

    it("reads back as it was", function()
      -- stylua: ignore
      local bits = { "", "'", "=", "-", "1", "007", ".", ",", ";", "|", " ", "\t", '"', "\n", "\r", "#", "a", "NA", "true", "é", "Total", "(", "sep=" }
      local numbers = { 0, -0.5, 1.234, 1e22, 2 ^ 63, 5e-324, 1 / 3, 0 / 0, -1 / 0, 2024, 1 }
      local dialects = { {}, { separator = ";" }, { decimal = "," }, { separator = "\t" } }
      local function pick(list)
        return list[math.random(#list)]
      end
      math.randomseed(3)
      for _ = 1, 1500 do
        local value, rows = {}, math.random(3)
        for _ = 1, math.random(3) do
          local column, kind = {}, math.random(4)
          for i = 1, rows do
            column[i] = kind > 2 and pick(bits) .. pick({ "", pick(bits) .. pick(bits) })
              or kind == 1 and pick(numbers)
              or math.random(-3, 3)
          end
          local name = pick(bits) .. pick(bits)
          value[name == "" and "a" or name] = kind > 2 and column
            or ty.tensor(column, kind == 1 and "float64" or "int64")
        end
        local opts = pick(dialects)
        local text = written(value, opts)
        os.remove(path("x.csv"))
        reads(show(value), text)
        os.remove(path("x.csv"))
      end
    end)
  end)
end)
