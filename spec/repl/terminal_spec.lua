local Terminal = require("spec.repl.terminal")
local support = require("spec.support")

local CONTROL_C, CONTROL_D, CONTROL_R, UP, LEFT = "\3", "\4", "\18", "\27[A", "\27[D"

local function start(command)
  local terminal = Terminal.start(finally, command or "tycho")
  terminal:expect("tycho> ")
  return terminal
end

local function interrupt(terminal, code)
  terminal:type("print('run' .. 'ning') " .. code .. "\r"):expect("running\n")
  return terminal:type(CONTROL_C):expect("tycho> ")
end

describe("the REPL on a terminal", function()
  it("edits lines, also of wide characters, and leaves with Ctrl-D", function()
    local terminal = start("LC_ALL=C tycho")
    assert.equal("123", (terminal:enter("13" .. LEFT .. "2")))
    assert.equal('"é日"', (terminal:enter("'é日本\127'")))
    terminal:type(CONTROL_D):expect("ended 0.")
  end)

  it("asks for more lines, and drops them at Ctrl-C", function()
    local terminal = start()
    assert.same({ "", "  ...> " }, { terminal:enter("for i = 1, 2 do") })
    assert.same({ "1\n2", "tycho> " }, { terminal:enter("print(i) end") })
    terminal:enter("x = {")
    terminal:type("1," .. CONTROL_C):expect("tycho> ")
    assert.equal("nil", (terminal:enter("x")))
  end)

  it("runs a marked paste as one input", function()
    local script = "local x = ty.arange(4)\r\t:sum()\r\n-- note\rx:item()\r"
    assert.equal("6", (start():enter("\27[200~" .. script .. "\27[201~")))
  end)

  it("keeps the tabs of a paste that is not marked", function()
    local terminal = start()
    terminal:type("do\r\tpri\t= 'a\tb'\rend\rpri\r"):expect('"a\\tb"\n')
  end)

  it("stops loops and kernels at Ctrl-C, and keeps the variables", function()
    local terminal = start()
    terminal:enter("local x, n = ty.arange(4), 0")
    for _, code in ipairs({
      "while true do n = n + 1 end",
      "while true do pcall(function() while true do end end) end",
      "while true do local _ = (x + x):sum():item() end",
      "ty.ones({ 1 }):broadcast_to({ 2 ^ 44 }):sum()",
    }) do
      assert.matches("error:.* interrupted\n  at input %d:1  print", interrupt(terminal, code))
      assert.equal("6", (terminal:enter("x:sum():item()")))
    end
    assert.matches("interrupted", interrupt(terminal, "local made = 7 while true do end"))
    assert.equal("7", (terminal:enter("made")))
  end)

  it("goes on after a script that was interrupted", function()
    local terminal =
      Terminal.start(finally, "tycho -i -e 'local a = 5 print(a .. 0) while true do end'")
    terminal:expect("50\n")
    assert.matches("interrupted", terminal:type(CONTROL_C):expect("tycho> "))
    assert.equal("5", (terminal:enter("a")))
  end)

  it("recalls and searches a history that is saved privately, whatever ends it", function()
    local terminal = start("tycho; tycho")
    terminal:enter("40 + 2")
    terminal:enter("1 +")
    terminal:enter("2")
    terminal:type("os.exit(3)\r"):expect("tycho> ")
    assert.equal("3", (terminal:enter(UP .. UP)))
    assert.equal("42", (terminal:enter(CONTROL_R .. "40")))
    local _, mode = support.shell("stat -c %a " .. terminal.folder .. "/.tycho_history")
    assert.equal("600\n", mode)
  end)

  it("completes names, methods and paths", function()
    local terminal = start("mkdir data; echo 5 >'data/my file.txt'; tycho")
    terminal:type("local values = ty.ara\t"):expect("nge")
    terminal:enter("(3)")
    terminal:type("val\t"):expect("ues")
    terminal:type(":totab\t"):expect("le")
    assert.equal("{ 0, 1, 2 }", (terminal:enter("()")))
    terminal:type("ty.linalg.sv\t"):expect("d")
    terminal:type("\t"):expect("svd      svdvals\n")
    terminal:type(CONTROL_C):expect("^C")
    terminal:prompt()
    terminal:type("io.open('da\t"):expect("ta/")
    terminal:type("\t"):expect("my file.txt'")
    assert.equal('"5"', (terminal:enter("):read()")))
  end)

  it("fits plots to the terminal, in colour unless NO_COLOR is set", function()
    local plot = "ty.plot.line({ 1, 2 })"
    local terminal = start("tycho; NO_COLOR=1 tycho")
    assert.matches("\27[0;38;5;", terminal:enter(plot), 1, true)
    terminal:type("exit\r"):expect("tycho> ")
    local plain = terminal:enter(plot)
    assert.not_matches("\27", plain)
    assert.equal(59, require("tycho.terminal").width(plain:match("[^\n]*└[^\n]*")))
  end)
end)
