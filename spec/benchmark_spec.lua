-- Listing the benchmark's cases fails if a function or a command has none.
local support = require("spec.support")

describe("the benchmark #host_python", function()
  it("has a case for every public function", function()
    local python = support.quote(os.getenv("TYCHO_PYTHON") or "python3")
    local code, cases, problem = support.shell(python .. " -B scripts/benchmarks/main.py --list")
    assert.same({ 0, "" }, { code, problem })
    assert.matches("every function, small: nanstd", cases, 1, true)
  end)
end)
