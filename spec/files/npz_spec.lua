local files = require("spec.files.support")
local support = require("spec.support")
local ty = require("tycho")

local fixture, pattern, assert_same = files.fixture, files.pattern, files.assert_same

describe(".npz", function()
  local path = files.scratch(before_each, after_each)

  local function check(loaded)
    assert.same({ "z", "layer/é", "a" }, ty.names(loaded))
    assert_same(pattern({ 2, 3 }, "float32"), loaded.z)
    assert_same(pattern({ 3, 4 }, "int16"), loaded["layer/é"])
    assert_same(pattern({}, "bool"), loaded.a)
  end

  it("reads what NumPy stores and deflates, and writes it again", function()
    for _, name in ipairs({ "stored.npz", "deflated.npz" }) do
      check(ty.load(fixture(name)))
      ty.save(path(name), ty.load(fixture(name)), { compress = name == "deflated.npz" })
      check(ty.load(path(name)))
    end
  end)

  it("stores members as NumPy's .npy files, unless told to compress", function()
    ty.save(
      path("x.npz"),
      { x = pattern({ 2, 3 }, "int32"), zeros = ty.zeros(1e4), none = ty.zeros(0) }
    )
    local stored = support.read_file(path("x.npz"))
    assert.truthy(stored:find(support.read_file(fixture("int32.npy")), 1, true))
    ty.save(path("x.npz"), ty.load(path("x.npz")), { compress = true })
    assert.is_true(#support.read_file(path("x.npz")) < #stored / 50)
    ty.save(path("x.npz"), {})
    assert.same({}, ty.load(path("x.npz")))
  end)

  it("reads the arrays beside one of strings", function()
    support.assert_fails("'labels' holds strings", ty.load, fixture("mixed.npz"))
    assert_same(pattern({ 2, 3 }, "float32"), ty.load(fixture("mixed.npz"), { names = { "z" } }).z)
  end)

  it("notices a changed byte, a missing end, and another kind of archive", function()
    local whole = support.read_file(fixture("stored.npz"))
    local changed = path("x.npz", (whole:gsub("\224\64", "\225\64", 1)))
    support.assert_fails("x.npz, member z.npy: it is damaged: CRC error", ty.load, changed)
    support.assert_fails("cut short", ty.load, path("x.npz", whole:sub(1, -30)))
    support.assert_fails("without .npy files", ty.load, path("x", (whole:gsub("%.npy", ".xml"))))
    support.assert_fails("named 'z'", ty.load, path("x", (whole:gsub("a%.npy", "z.npy"))))
  end)

  it("refuses a name that would come back as another", function()
    for _, name in ipairs({ "é\1", "\233" }) do
      support.assert_fails("must be printable UTF-8", ty.save, path("x.npz"), { [name] = 1 })
    end
  end)
end)
