local support = require("spec.support")

local function run(code, folder)
  local command = "tycho --restricted -e " .. support.quote(code)
  return support.shell(folder and "cd " .. folder .. " && " .. command or command)
end

local function assert_refused(code, folder)
  local status, _, complaint = run(code, folder)
  assert.equal(1, status, code)
  assert.matches("not available in restricted mode", complaint, 1, true)
end

local function assert_prints(expected, code)
  assert.same({ 0, expected .. "\n", "" }, { run(code) })
end

describe("restricted mode", function()
  it("has only the harmless globals", function()
    assert_prints(
      "_G _VERSION arg assert bit coroutine error getmetatable ipairs load loadstring math next os "
        .. "pairs pcall print rawequal rawget rawset require select setmetatable string table "
        .. "tonumber tostring ty type unpack xpcall\nclock date difftime time",
      [[for _, t in ipairs({ _G, os }) do
          local names = {}
          for name in pairs(t) do table.insert(names, name) end
          table.sort(names)
          print(table.concat(names, " "))
        end]]
    )
  end)

  it("has no modules that lead further", function()
    for name in ("ffi debug io jit package string.buffer tycho.native tycho.c"):gmatch("%S+") do
      assert_refused(("require(%q)"):format(name))
    end
    assert_prints("true", "print(require('tycho') == ty)")
  end)

  it("neither makes nor loads bytecode", function()
    assert_prints("nil\tnil", "print(string.dump, ('').dump)")
    local bytecode = string.dump(function() end)
    assert_prints("nil", ("print((load(%q, 'x', 'b')))"):format(bytecode))
    local path = support.write_file(support.scratch_directory(finally) .. "/x.lua", bytecode)
    assert.equal(1, (support.shell("tycho --restricted " .. path)))
  end)

  it("loads text with the script's own globals", function()
    assert_prints("nil\t3", "x = 3 print(load('return io, x')())")
  end)

  it("keeps Tycho working when a script changes its libraries", function()
    assert_prints("1.5", "math.floor, string.format, table.concat = nil print(ty.mean({ 1, 2 }))")
  end)

  it("reads and writes no files", function()
    local folder = support.scratch_directory(finally)
    require("tycho").save(folder .. "/x.npy", { 1, 2 })
    assert_refused("ty.load('x.npy')", folder)
    assert_refused("ty.ones({ 1 }).load('x.npy')", folder)
    assert_refused("for _ in ty.chunks('x.npy') do end", folder)
    assert_refused("ty.save('y.npy', ty.ones({ 2 }))", folder)
    assert.equal("x.npy\n", (select(2, support.shell("ls -A " .. folder))))
  end)

  it("gives no pointers, through functions or methods", function()
    assert_refused("ty.pointer(ty.ones({ 2 }))")
    assert_refused("ty.ones({ 2 }):pointer()")
    assert_refused("ty.ones({ 2 }):to_dlpack()")
  end)
end)
