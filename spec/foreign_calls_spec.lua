-- What every function of `ty` does with others' memory, and in restricted mode.
local support = require("spec.support")

-- These describe or change the process, or give addresses.
local SKIPPED = { info = true, memory = true, pointer = true, set_threads = true, to_dlpack = true }

local function calls(options, memory)
  local names = {}
  for _, name in ipairs(support.function_names()) do
    names[#names + 1] = not SKIPPED[name] and name or nil
  end
  local status, output, complaint = support.shell(
    ("tycho %s spec/call_everything.lua %s %s"):format(options, memory, table.concat(names, " "))
  )
  assert.equal(0, status, complaint)
  local lines = {}
  for line in output:gmatch("@ ([^\n]*)") do
    table.insert(lines, line)
  end
  assert.is_true(#lines > 30 * #names)
  return lines
end

describe("every function", function()
  local expected
  setup(function()
    expected = calls("", "own")
  end)

  local function assert_as_expected(lines)
    local differences = {}
    for i, line in ipairs(lines) do
      if line ~= expected[i] then
        table.insert(differences, line .. "\n  instead of " .. expected[i])
      end
    end
    assert.equal("", table.concat(differences, "\n"))
  end

  it("treats wrapped memory as its own, and any nonzero byte as true", function()
    assert_as_expected(calls("", "wrapped"))
  end)

  it("survives revoked memory", function()
    assert.matches("sum%(b%) 6 [^\n]*revoked", table.concat(calls("", "revoked"), "\n"))
  end)

  it("works in restricted mode under limits, and gives no raw cdata", function()
    local lines = calls("--restricted --time-limit 600 --memory-limit 512", "own")
    assert_as_expected(lines)
    assert.is_nil(table.concat(lines, "\n"):match("[^\n]*RAW [^\n]*"))
  end)
end)
