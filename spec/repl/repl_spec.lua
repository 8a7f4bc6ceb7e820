local support = require("spec.support")

local quote = support.quote

-- Gives the output and the errors of the REPL on these lines.
local function session(input, words)
  local command = "printf '%%s\\n' %s | tycho -i %s"
  local code, output, complaint = support.shell(command:format(quote(input), words or ""))
  assert.equal(0, code, complaint)
  return output, complaint
end

local function assert_shows(expected, input, words)
  assert.same({ expected .. "\n", "" }, { session(input, words) })
end

local function assert_complains(expected, input, words)
  assert.equal(expected .. "\n", (select(2, session(input, words))))
end

describe("the REPL", function()
  it("shows expressions, and keeps the last in _", function()
    assert_shows("2\n6\nnil\n6\n1, true", "1 + 1\n_ * 3\nnothing\n_\n1, not nil")
    assert_shows("0.30000000000000004\n0.1\n1e+100\ninf\nnan", "0.1 + 0.2\n0.1\n1e100\n1/0\n0/0")
    assert_shows('"a\\n\\x1b"', [["a\n\27"]])
    assert_shows("3", "math.abs(1); math.abs(2);\nx = 3; x")
  end)

  it("shows tables, within bounds", function()
    assert_shows('{ 1, a = { b = "c" }, ["end"] = 2 }', "{ 1, a = { b = 'c' }, ['end'] = 2 }")
    assert_shows("{ t = {…} }", "t = {} t.t = t\nt")
    assert_shows("{ w = float32 [90, 90] }", "{ w = ty.zeros({ 90, 90 }, 'float32') }")
    assert_shows(
      "{ a = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, … 5 more } }",
      "{ a = ty.arange(15):totable() }"
    )
    assert.matches("99, … 99900 more,\n}", (session("ty.arange(1e5):totable()")))
  end)

  it("waits for the rest of an input", function()
    assert_shows(
      '3\n"a\\nb"\n{ 1 }\n5',
      "1 +\n2\n[[a\nb]]\n{\n1 -- }\n}\nif true then\nreturn 5 end"
    )
  end)

  it("keeps locals as one script would", function()
    assert_shows(
      "2\n10, 3\nnil",
      "local n = 0\nlocal function up() n = n + 1 return n end\nup();\nup()\n"
        .. "local n = 10\nn, up()\n_G.n"
    )
    assert_shows("nil, nil, 1", "do local a = 1 end for b = 1, 2 do end local c, d = 1\na, b, c")
    assert_shows("2", "local x = 1 ::again:: x = x + 1 if x < 2 then goto again end\nx")
    assert_shows(
      "1, 2",
      "local s = 'local t' local a = 0x1p-0 --[[ local ]] local b = 20e-1\na, b"
    )
  end)

  it("keeps the locals that were made before an error", function()
    assert.equal("1, 2\n", (session("local b = 2\nlocal a = 1 local b = error()\na, b")))
  end)

  it("keeps more locals than one function can have", function()
    local lines = {}
    for i = 1, 300 do
      lines[i] = ("local v%d = %d"):format(i, i)
    end
    assert_shows("301", table.concat(lines, "\n") .. "\nv1 + v300")
  end)

  it("survives the loss of a standard name", function()
    assert_shows(
      "{ 1, 2 }\n5",
      "table, type, ipairs = 5, 6, 7\nty.tensor({ 1, 2 }):totable()\ntable"
    )
  end)

  it("shows errors with the user's lines alone", function()
    assert_complains(
      "error: mean: expected a tensor, got 'q'\n"
        .. "  at input 1:2  return ty.mean(s) + 1\n  at input 2:1  f('q')",
      "function f(s)\n  return ty.mean(s) + 1\nend\nf('q')"
    )
    assert_complains("error: unexpected symbol near '='\n  at input 1:1  x = = 1", "x = = 1")
    assert_complains("error: '=' expected near 'x'\n  at input 1:1  prnit x", "prnit x")
    assert_complains("error: \\x1b\n  at input 1:1  error('\\27')", "error('\\27')")
    assert_complains("error: { 1 }\n  at input 1:1  error({ 1 })", "error({ 1 })")
    assert.matches("'end' expected", (select(2, session("do"))))
    assert.matches("stack overflow", (select(2, session("function f() return 1 + f() end f()"))))
  end)

  it("goes on after a script, with its variables, also after a failure", function()
    local path = support.scratch_directory(finally) .. "/script.lua"
    local script =
      "#!/bin/tycho\nlocal a = ...\nb = 2\nfunction f() return a .. b .. c end\nerror('no')"
    support.write_file(path, script)
    local output, complaint = session("a\na, b = 'y', 3\nf()\nc = 4\nf()", path .. " x")
    assert.equal('"x"\n"y34"\n', output)
    assert.matches("script.lua:5: no\n", complaint, 1, true)
    assert.matches("script.lua:4  function f()", complaint, 1, true)
  end)

  it("gives each input the limits afresh, and can be restricted", function()
    local output, complaint = session("local a = 1\nwhile true do end\na", "--time-limit 0.3")
    assert.equal("1\n", output)
    assert.matches("time limit", complaint)
    assert_shows("nil, nil, 3", "local x = ty.arange(3)\nio, debug, #x", "--restricted")
  end)

  it("leaves libedit alone in a script", function()
    local code = [[print(io.open("/proc/self/maps"):read("*a"):find("libedit") ~= nil)]]
    assert.same({ 0, "false\n", "" }, { support.shell("tycho -e " .. quote(code)) })
    assert_shows("true", code)
  end)
end)

describe("completion", function()
  local ty = require("tycho")
  local globals = {
    ty = ty,
    x = ty.zeros({ 2 }),
    rng = ty.random.new(1),
    data = { ["layer.0"] = { weight = 1 }, ["it's\n"] = 2, size = 3 },
    fail = error,
  }

  for text, expected in pairs({
    ["ty.hist"] = "ogram",
    ["1 + ty.linalg.chol"] = "esky",
    ["x.sh"] = "ape",
    ["x:logsu"] = "mexp",
    ["x:linsp"] = "",
    ["x:abs():sum({ keepd"] = "ims",
    ["(x + 1):argso"] = "rt",
    ["rng:nor"] = "mal",
    ["ty.plot.line(x):ren"] = "der",
    ["ty.plot.line(x, { ysc"] = "ale",
    ["ty.Moments():reset():kur"] = "tosis",
    ["data."] = "size",
    ['data["l'] = 'ayer.0"',
    ["data['i"] = "t\\'s\\n'",
    ['data["layer.0"].w'] = "eight",
    ['help("linalg.chol'] = 'esky"',
    ["?histog"] = "ram",
    ["ty.load('CMakeL"] = "ists.txt'",
    ["fail().a"] = "",
    ["nothing.a.b"] = "",
    ["repe"] = "at",
    ["do\n  "] = "  ",
  }) do
    it(("of %q"):format(text), function()
      assert.equal(expected, (require("tycho.repl.complete").complete(text, globals)))
    end)
  end
end)
