local support = require("spec.support")

local quote, shell = support.quote, support.shell

local function assert_prints(expected, command)
  assert.same({ 0, expected, "" }, { shell(command) })
end

local function assert_exits(code, text, command)
  local got, _, complaint = shell(command)
  assert.equal(code, got, complaint)
  assert.matches(text, complaint, 1, true)
end

describe("the command line", function()
  it("runs a file with its arguments in `...` and `arg`", function()
    local path = support.scratch_directory(finally) .. "/a script.lua"
    support.write_file(path, "#!/usr/bin/env tycho\nprint(arg[0], arg[-1], #arg, ...)")
    assert_prints(
      path .. "\t1\t3\t--threads\t\tb c\n",
      "tycho --threads 1 " .. quote(path) .. " --threads '' 'b c'"
    )
  end)

  it("runs a file with a byte order mark and Windows line ends", function()
    local path = support.scratch_directory(finally) .. "/saved.lua"
    support.write_file(path, "\239\187\191print(1)\r\nerror('here')\r\n")
    assert_exits(1, "saved.lua:2: here", "tycho " .. path)
  end)

  it("runs -e with `ty` loaded", function()
    assert_prints("6\tx\n", "tycho -e 'print(ty.arange(4):sum():item(), ...)' x")
  end)

  it("runs standard input", function()
    assert_prints("a\tb\n", "echo 'print(...)' | tycho - a b")
    assert_prints("2\n", "echo 'print(1 + 1)' | tycho")
  end)

  it("leaves standard input to a script", function()
    assert_prints("data\n", "echo data | tycho -e 'print(io.read())'")
  end)

  it("prints its help and version", function()
    local code, help = shell("tycho --help")
    assert.equal(0, code)
    for _, option in ipairs({ "--threads", "--time-limit", "--memory-limit", "--restricted" }) do
      assert.matches(option, help, 1, true)
    end
    assert.matches("^tycho %d+%.%d+%.%d+ %(LuaJIT", (select(2, shell("tycho --version"))))
  end)

  it("exits with 1 when the script fails", function()
    assert_exits(1, "tycho: (command line):1: boom", "tycho -e 'error(\"boom\")'")
    assert_exits(1, "unexpected symbol", "tycho -e 'x = = 1'")
    assert_exits(1, "cannot open missing.lua", "tycho missing.lua")
    assert_exits(1, "cannot write the output", "tycho -e 'print(1)' >/dev/full")
    assert_exits(1, "TYCHO_ISA", "TYCHO_ISA=z80 tycho -e ''")
  end)

  it("exits with the script's own code", function()
    assert.same({ 7, "said", "" }, { shell("tycho -e 'io.write(\"said\") os.exit(7)'") })
  end)

  it("exits with 2 when it is wrong", function()
    for words, text in pairs({
      ["--frobnicate"] = "unknown option '--frobnicate'",
      ["-e"] = "-e needs code",
      ["--threads"] = "--threads needs a count",
      ["--threads 0 -e ''"] = "got '0'",
      ["--threads 1.5 -e ''"] = "got '1.5'",
      ["--time-limit 2s -e ''"] = "--time-limit needs a positive number",
      ["--time-limit nan -e ''"] = "--time-limit needs a positive number",
      ["--memory-limit -5 -e ''"] = "--memory-limit needs a number of MiB",
    }) do
      assert_exits(2, text, "tycho " .. words)
    end
  end)

  it("sets the thread count", function()
    assert_prints("3\n", "tycho --threads 3 -e 'print(ty.info().threads)'")
  end)

  it("stops a loop or a kernel at the time limit", function()
    local run = "tycho --time-limit 0.05 -e "
    assert_exits(1, "limit has passed", run .. "'return pcall(function() repeat until false end)'")
    assert_exits(1, ":1: the time limit has passed", run .. "'while true do pcall(error) end'")
    assert_exits(1, "the time limit has passed", run .. "'ty.ones({1}):broadcast_to({2^36}):sum()'")
  end)

  it("stops a loop in a module that the script requires", function()
    local folder = support.scratch_directory(finally)
    support.write_file(folder .. "/spin.lua", "while true do end")
    local command = "cd " .. folder .. " && tycho --time-limit 0.05 -e 'require(\"spin\")'"
    assert_exits(1, "the time limit has passed", command)
  end)

  it("stops a script at the memory limit, but not for its garbage", function()
    local run = "tycho --memory-limit 16 -e "
    assert_exits(1, "out of memory", run .. "'ty.zeros({ 2^22 })'")
    assert_exits(1, "out of memory", run .. "'local t while true do t = { t } end'")
    assert_prints("", run .. "'for _ = 1, 100 do ty.zeros({ 2^20 }) end'")
  end)
end)
