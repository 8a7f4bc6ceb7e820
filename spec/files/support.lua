-- What the specs of file formats share.
local assert = require("luassert")
local support = require("spec.support")

local M = {}

function M.fixture(name)
  return "spec/files/fixtures/" .. name
end

-- The array that generate.py writes.
function M.pattern(shape, dtype)
  return support
    .generate(shape, "int64", function(i)
      return 7 * (i - 1) % 11
    end)
    :astype(dtype)
end

function M.assert_same(expected, actual, context)
  assert.equal(expected.dtype, actual.dtype, context)
  assert.same(expected.shape, actual.shape, context)
  support.assert_values(support.flat(expected), support.flat(actual), nil, context)
end

-- Gives each spec of the enclosing block a fresh folder. The result turns a name into its path,
-- and first writes `contents` there if given.
function M.scratch(before_each, after_each)
  local folder, remove
  before_each(function()
    folder = support.scratch_directory(function(fn)
      remove = fn
    end)
  end)
  after_each(function()
    remove()
  end)
  return function(name, contents)
    local path = folder .. "/" .. name
    return contents and support.write_file(path, contents) or path
  end
end

-- Runs Lua code in a new process, after the start of a shell command such as "cat x |".
function M.run(prefix, code)
  return support.shell(prefix .. " tycho -e " .. support.quote('ty = require("tycho") ' .. code))
end

return M
