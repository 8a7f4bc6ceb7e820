local files = require("spec.files.support")
local support = require("spec.support")
local ty = require("tycho")

describe("save", function()
  local path = files.scratch(before_each, after_each)

  local function shell(command)
    local code, printed, complained = support.shell("cd " .. path("") .. " && " .. command)
    assert.equal(0, code, complained)
    return printed
  end

  it("keeps the permissions of the file that it replaces", function()
    shell("echo old > x.npy && chmod 640 x.npy")
    ty.save(path("x.npy"), { 1, 2 })
    assert.equal("640 x.npy\n", shell("stat -c '%a %n' $(ls -A)"))
    assert.same({ 1, 2 }, ty.load(path("x.npy")):totable())
  end)

  it("gives a new file the permissions that the umask allows", function()
    files.run("umask 027;", ("ty.save(%q, 1)"):format(path("x.npy")))
    assert.equal("640\n", shell("stat -c %a x.npy"))
  end)

  it("writes through symbolic links, also to a file that is not there yet", function()
    shell("mkdir a && ln -s a/next x.npy && ln -s real a/next && ln -s loop.npy loop.npy")
    for value = 1, 2 do
      ty.save(path("x.npy"), value)
      assert.equal(value, ty.load(path("a/real")):item())
    end
    assert.equal("a/next\nreal\n", shell("readlink x.npy a/next"))
    support.assert_fails("Too many levels of symbolic links", ty.save, path("loop.npy"), 1)
  end)

  it("leaves the old file and no litter when it passes a limit on file size", function()
    for _, name in ipairs({ "x.npy", "x.npy.gz", "x.npz", "x.safetensors", "x.csv" }) do
      local value = name:find("npy") and "ty.arange(1e5)" or "{ x = ty.arange(1e5) }"
      local save = ("ty.save(%q, %s)"):format(path(name, "old"), value)
      local code, _, message = files.run("ulimit -f 8;", save)
      assert.equal(1, code)
      assert.matches(name .. ": cannot write: File too large", message, 1, true)
      assert.equal("old" .. name .. "\n", shell("cat " .. name .. " && ls -A && rm " .. name))
    end
  end)

  it("leaves the old file and no litter when it is cancelled", function()
    local c = require("tycho.c")
    local x = ty.eval(ty.zeros(10))
    c.functions.cancel(c.context, true)
    local saved, message = pcall(ty.save, path("x.npy", "old"), x)
    c.functions.cancel(c.context, false)
    assert.is_false(saved)
    assert.matches("interrupted", message)
    assert.equal("oldx.npy\n", shell("cat x.npy && ls -A"))
  end)

  it("reports a full disk and a missing folder", function()
    support.assert_fails("No space left on device", ty.save, "/dev/full", 1, { format = "npy" })
    support.assert_fails("a/x.npy: cannot write: No such file", ty.save, path("a/x.npy"), 1)
  end)

  it("writes to standard output, and gzip that gzip reads", function()
    files.run("exec >" .. path("x.npy") .. ";", 'ty.save("-", ty.arange(1e5), { format = "npy" })')
    ty.save(path("y.npy.gz"), ty.arange(1e5))
    shell("gzip -dc y.npy.gz | cmp - x.npy")
    assert.equal(99999, ty.load(path("y.npy.gz")):max():item())
  end)

  it("refuses what the format cannot hold", function()
    local x = ty.zeros(2)
    support.assert_fails("the name must end in .npy", ty.save, path("x"), x)
    support.assert_fails("holds one tensor", ty.save, path("x.npy"), { a = x })
    support.assert_fails("needs a name", ty.save, path("x.safetensors"), x)
    support.assert_fails("can hold text", ty.save, path("x.safetensors"), { a = { "b" } })
    support.assert_fails("can hold metadata", ty.save, path("x.npy"), x, { metadata = { a = "b" } })
    support.assert_fails("expected a tensor, got nil", ty.save, path("x.npy"))
    support.assert_fails("each key must be a string", ty.save, path("x.safetensors"), { [2] = x })
    support.assert_fails("each key must be a string", ty.save, path("x.safetensors"), { x, a = x })
    assert.equal("", shell("ls -A"))
  end)
end)
