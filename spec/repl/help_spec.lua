local annotations = require("tycho.repl.annotations")
local help = require("tycho.repl.help").text
local host = require("tycho.host")
local support = require("spec.support")
local ty = require("tycho")

local function assert_has(text, ...)
  for _, part in ipairs({ ... }) do
    assert.matches(part, text, 1, true)
  end
end

local function names_without(part)
  local names = {}
  for _, doc in ipairs(annotations.all) do
    names[#names + 1] = not doc.members and (doc[part] or "") == "" and doc.name or nil
  end
  return table.concat(names, " ")
end

describe("help", function()
  it("shows a function's signature, text, options and example", function()
    assert_has(help(ty.mean), "ty.mean(x, opts)", "The mean", ".keepdims: boolean?", "Example:")
    assert.equal(help(ty.mean), help("mean"))
    assert.equal(help(ty.mean), help("ty.mean"))
  end)

  it("leaves out a parameter that only refuses an argument, and lists a record's fields", function()
    assert_has(help(ty.tile), "ty.tile(x, counts)\n")
    assert_has(help(ty.gradcheck), ".failures: integer")
  end)

  it("finds members of namespaces, methods and objects", function()
    assert_has(help(ty.linalg.solve), "ty.linalg.solve(a, b)")
    assert.equal(help(ty.linalg.solve), help("solve"))
    assert_has(help(ty.linalg), "ty.linalg.cholesky(")
    local rng = ty.random.new(1)
    assert_has(help(rng.normal), "Generator:normal(shape, opts)")
    assert_has(help(rng), "Generator:uniform(")
    assert_has(help(ty.Moments()), "Moments:kurtosis()", ":merge(other)")
    assert_has(help(ty.zeros({ 1 })), "shape")
  end)

  it("searches for other words, and explains what it does not know", function()
    assert_has(help("Gaussian"), "Generator:normal")
    assert_has(help("zzz%"), "Nothing mentions 'zzz%'")
    assert_has(help(nil), "no help for nil")
    assert_has(help(assert_has), "function (text, ...), defined at")
  end)

  it("lists every name of ty", function()
    local overview = help():gsub("%s+", " ") .. " "
    for _, name in ipairs(host.exporter()) do
      assert_has(overview, " " .. name .. " ")
    end
  end)
end)

describe("every public function", function()
  it("is found in the annotations", function()
    for _, name in ipairs(host.exporter()) do
      assert.truthy(annotations.named[name], name)
      for member in pairs(name:find("^%l") and type(ty[name]) == "table" and ty[name] or {}) do
        assert.truthy(annotations.named[name .. "." .. member], name .. "." .. member)
      end
    end
  end)

  it("has text, a signature and an example", function()
    assert.equal("", names_without("text"))
    assert.equal("", names_without("parameters"))
    assert.equal("", names_without("example"))
  end)

  it("has examples that run", function()
    local code = [[
      local scope, show = require("tycho.repl.scope"), require("tycho.repl.display").values
      for _, doc in ipairs(require("tycho.repl.annotations").all) do
        scope.locals = {}
        local globals = setmetatable({}, { __index = _G })
        local chunk, problem = scope.compile(doc.example or "", doc.name, globals, show)
        local succeeded, message = pcall(chunk or error, problem)
        io.stderr:write(succeeded and "" or doc.name .. ": " .. message .. "\n")
      end]]
    local folder = support.scratch_directory(finally)
    local status, _, complaint =
      support.shell("cd " .. folder .. " && tycho -e " .. support.quote(code))
    assert.same({ 0, "" }, { status, complaint })
  end)

  it("is in docs/api.md as it is now", function()
    local status, changes = support.shell("tycho scripts/write_api.lua | diff docs/api.md -")
    assert(status == 0, "run: tycho scripts/write_api.lua > docs/api.md\n" .. changes:sub(1, 1000))
  end)
end)
