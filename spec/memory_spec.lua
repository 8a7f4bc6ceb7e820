local support = require("spec.support")
local ty = require("tycho")

local MIB = 2 ^ 20

-- The most memory that the system gave a new process which ran `code`.
local function peak_footprint(code)
  local status, output, complaint = support.shell("tycho -e " .. support.quote([[
    local most = 0
    local function note()
      local memory = ty.memory()
      most = math.max(most, memory.live + memory.cached + memory.lua)
    end
  ]] .. code .. " print(math.max(most, ty.memory().peak))"))
  assert.equal(0, status, complaint)
  return tonumber(output)
end

describe("memory", function()
  it("stays within twice the live data plus 64 MiB when results are dropped", function()
    for size, steps in pairs({ [16] = 300000, [65536] = 2000, [4 * MIB] = 30 }) do
      local loop = "local x = ty.ones(%d) for _ = 1, %d do ty.eval(x + 1) note() end"
      assert.is_true(peak_footprint(loop:format(size, steps)) < 2 * 8 * size + 64 * MIB, size)
    end
  end)

  it("lets finalisers compute and free in the middle of other work", function()
    for _, mode in ipairs({ "", "interpreted" }) do
      assert.same({ 0, "0\ttrue\n", "" }, { support.shell("tycho spec/finalisers.lua " .. mode) })
    end
  end)

  it("lets finalisers make enough tensors for a collection while the state closes", function()
    local script = [[
      local ty, ffi, total = require("tycho"), require("ffi"), 0
      local function finalise()
        total = total + ty.ones(2000):sum():item()
        if total == 2000 * 5000 then print("all") end
      end
      finalise()
      kept = {}
      for i = 2, 5000 do kept[i] = ffi.gc(ffi.new("int[1]"), finalise) end]]
    assert.same({ 0, "all\n", "" }, { support.shell("tycho -e " .. support.quote(script)) })
  end)

  it("stays bounded when sizes keep changing", function()
    local loop = "for i = 1, 150 do ty.ones(i * 7000) note() end"
    assert.is_true(peak_footprint(loop) < 2 * 8 * 150 * 7000 + 64 * MIB)
  end)

  it("stays bounded when a sum takes in one new tensor after another", function()
    local loop = "local sum = 0 for i = 1, 60 do sum = ty.full(1e6, i) + sum note() end"
    assert.is_true(peak_footprint(loop) < 2 * 16e6 + 64 * MIB)
  end)

  it("collects garbage before it reports that memory ran out", function()
    support.with_setting("TY_MEMORY_LIMIT", ty.memory({ collect = true }).live + 3 * MIB, function()
      for _ = 1, 50 do
        assert.equal(1, ty.ones(100000):mean():item())
      end
      support.assert_fails("out of memory", ty.ones, 1e6)
    end)
  end)

  it("refuses absurd sizes at once", function()
    support.assert_fails("more than 2^47 elements", ty.zeros, { 2 ^ 40, 2 ^ 40 })
    support.assert_fails("out of memory", ty.zeros, 2 ^ 46)
  end)
end)

describe("free", function()
  it("releases at once, and makes later use an error", function()
    local x = ty.ones(1e5)
    local before = ty.memory().live
    x:free()
    x:free()
    assert.is_true(before - ty.memory().live >= 8e5)
    support.assert_fails("add: the tensor was freed", ty.add, x, 1)
    assert.equal("freed tensor", tostring(x))
  end)

  it("leaves views and pending results valid", function()
    local x = ty.ones({ 100, 100 })
    local view, doubled = x[1], x * 2
    x:free()
    assert.same({ 100, 20000 }, { view:sum():item(), doubled:sum():item() })
  end)
end)

describe("scope", function()
  it("frees what was made inside, except what is returned or kept", function()
    local outer, leaked, kept = ty.ones(3), nil, nil
    local direct, nothing, nested = ty.scope(function(n)
      leaked, kept = outer * n, ty.keep(outer * 3)
      return leaked + 1, nil, { deep = { leaked + 2 } }
    end, 2)
    assert.is_nil(nothing)
    assert.same({ 1, 3, 3, 4 }, { outer[1], kept[1], direct[1], nested.deep[1][1] })
    support.assert_fails("was freed", ty.sum, leaked)
  end)

  it("nests, and survives sweeps", function()
    local inner
    local result = ty.scope(function()
      inner = ty.scope(function()
        local x = ty.zeros(2)
        for _ = 1, 50000 do
          x = x + 1
        end
        return x
      end)
      return inner * 2
    end)
    assert.equal(100000, result[1])
    support.assert_fails("was freed", ty.sum, inner)
  end)

  it("frees and passes the error on when the function fails", function()
    local leaked
    support.assert_fails("broken", ty.scope, function()
      leaked = ty.ones(3)
      error("broken")
    end)
    support.assert_fails("was freed", ty.sum, leaked)
  end)
end)
