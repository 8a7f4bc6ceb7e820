local files = require("spec.files.support")
local support = require("spec.support")
local ty = require("tycho")

local fixture, pattern, assert_same = files.fixture, files.pattern, files.assert_same

local function npy(dictionary, data)
  return "\147NUMPY\1\0" .. string.char(#dictionary, 0) .. dictionary .. (data or "")
end

local function header(descr, shape)
  return ("{'descr': '%s', 'fortran_order': False, 'shape': %s}"):format(descr, shape)
end

describe(".npy", function()
  local path = files.scratch(before_each, after_each)

  it("reads each dtype from NumPy, and writes the same bytes", function()
    for _, dtype in ipairs(support.DTYPES) do
      if dtype ~= "bfloat16" then
        assert_same(pattern({ 2, 3 }, dtype), ty.load(fixture(dtype .. ".npy")), dtype)
        for layout, x in pairs(support.layouts(pattern({ 2, 3 }, dtype))) do
          ty.save(path("x.npy"), x)
          local wanted = support.read_file(fixture(dtype .. ".npy"))
          assert.equal(wanted, support.read_file(path("x.npy")), dtype .. " " .. layout)
        end
      end
    end
  end)

  it("reads every version, byte order and layout", function()
    for name, expected in pairs({
      big_endian_int16 = pattern({ 2, 3 }, "int16"),
      big_endian_float32 = pattern({ 2, 3 }, "float32"),
      big_endian_uint64 = pattern({ 2, 3 }, "uint64"),
      version_2 = pattern({ 2, 3 }, "int32"),
      version_3 = pattern({ 2, 3 }, "int32"),
      fortran = pattern({ 2, 3, 4 }, "float32"),
      scalar = pattern({}, "float64"),
      empty = pattern({ 2, 0 }, "float32"),
    }) do
      assert_same(expected, ty.load(fixture(name .. ".npy")), name)
      ty.save(path("x.npy"), expected)
      assert_same(expected, ty.load(path("x.npy")), name)
    end
  end)

  it("reads headers from other writers", function()
    local dictionary = '{ "shape":(2L,1L,),"fortran_order":False,"descr":"u1" }\n'
    assert.same({ { 1 }, { 2 } }, ty.load(path("x", npy(dictionary, "\1\2"))):totable())
  end)

  it("makes each bool 0 or 1", function()
    local x = ty.load(path("x.npy", npy(header("|b1", "(4,)"), "\0\1\2\255")))
    assert.same({ 0, 1, 1, 1 }, x:astype("uint8"):totable())
    assert.equal(3, x:sum():item())
  end)

  it("reads and swaps large files on several threads", function()
    local x = ty.arange(3000001):astype("int32")
    ty.save(path("x.npy"), x)
    assert.is_true(ty.load(path("x.npy")):eq(x):all():item())
    local swapped = npy(header(">u2", "(300001,)"), ("\1\2"):rep(300001))
    assert.is_true(ty.load(path("y.npy", swapped)):eq(258):all():item())
  end)

  it("saves bfloat16 as float32, which holds every value", function()
    local x = ty.tensor({ 1e38, 1e-38, -1.5, 0 / 0 }, "bfloat16")
    ty.save(path("x.npy"), x)
    assert_same(x:astype("float32"), ty.load(path("x.npy")))
  end)

  it("names the file and the cause of any damage", function()
    for _, case in ipairs({
      { "it is empty", "" },
      { "it does not start as a .npy file does", "<html>Not found</html>" },
      { "its .npy version is 4.0", "\147NUMPY\4\0\0\0" },
      { "its header claims 4294967295 bytes", "\147NUMPY\2\0\255\255\255\255" },
      { "its header is damaged: it is no dictionary", npy("[]") },
      { "its header is damaged: it lacks", npy("{'descr': '<f4'}") },
      { "its header is damaged: shape", npy(header("<f4", "(-1,)")) },
      { "its header is damaged: shape", npy(header("<f4", "(1 2)")) },
      { "its array: 33 axes", npy(header("<f4", "(" .. ("1,"):rep(33) .. ")")) },
      {
        "its array: shape [4294967296, 4294967296]",
        npy(header("<f4", "(4294967296,4294967296)")),
      },
      { "it is cut short: float64 [1099511627776] needs", npy(header("<f8", "(1099511627776,)")) },
      { "more bytes follow", npy(header("|u1", "(1,)"), "12") },
      { "it holds elements of an unknown type", npy(header("<V2", "(1,)"), "12") },
      { "it holds complex numbers", support.read_file(fixture("complex.npy")) },
      { "it holds pickled Python objects", support.read_file(fixture("objects.npy")) },
      { "it holds structured records", support.read_file(fixture("records.npy")) },
    }) do
      support.assert_fails(
        "load: " .. path("x.npy") .. ": " .. case[1],
        ty.load,
        path("x.npy", case[2])
      )
    end
    local whole = support.read_file(fixture("int16.npy"))
    for length = 1, #whole - 1 do
      support.assert_fails("it is cut short", ty.load, path("x.npy", whole:sub(1, length)))
    end
    support.assert_fails("absent.npy: cannot open: No such file", ty.load, path("absent.npy"))
    support.assert_fails("cannot read: Is a directory", ty.load, path(""))
    support.assert_fails("the path holds a zero byte", ty.load, path("x.npy") .. "\0")
  end)
end)
