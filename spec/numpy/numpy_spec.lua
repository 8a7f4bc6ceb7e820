-- The differential test against NumPy. TYCHO_AREA=NAME runs cases/NAME.py alone.
local host = require("tycho.host")
local replay = require("spec.numpy.replay")
local support = require("spec.support")
local ty = require("tycho")

local only = os.getenv("TYCHO_AREA")
local _, paths = support.shell("ls spec/numpy/cases/" .. (only or "*") .. ".py")
assert(paths ~= "", "no case file matches")

local covered = {}

for path in paths:gmatch("[^\n]+") do
  describe("NumPy agrees on " .. path:match("([^/]+)%.py$") .. ":", function()
    local recording = replay.generate(path)
    for _, case in ipairs(recording.cases) do
      it(case.lua, function()
        replay.run(case, recording.elements)
      end)
      for name in case.lua:gmatch(":([%w_]+)") do
        covered[name] = true
      end
      for name in case.lua:gmatch('%f[%w]ty[.[]"?([%w_.]+)') do
        covered[name] = true
      end
    end
    for _, name in ipairs(recording.unmatched) do
      covered[name] = true
    end
  end)
end

-- Whether a name's module, or a folder above it, is listed as having no counterpart.
local function in_listed_module(name)
  local module = host.exporter(name)
  while module and not covered[module] do
    module = module:match("^(tycho%..*)%.")
  end
  return module ~= nil
end

-- Namespaces such as ty.linalg count member by member, unless they are listed whole.
local function uncovered_names()
  local missing = {}
  for _, name in ipairs(host.exporter()) do
    local value = not in_listed_module(name) and ty[name]
    if type(value) == "table" and name:find("^%l") then
      for member in pairs(value) do
        local full = name .. "." .. member
        missing[#missing + 1] = not (covered[full] or covered[name .. ".*"]) and full or nil
      end
    elseif value and not covered[name] then
      missing[#missing + 1] = name
    end
  end
  table.sort(missing)
  return table.concat(missing, " ")
end

if not only then
  it("every public function has a NumPy case or is listed with no_counterpart", function()
    assert.equal("", uncovered_names())
  end)
end
