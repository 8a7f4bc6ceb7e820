local commands = require("spec.commands.support")
local support = require("spec.support")

-- In a ```console block, each line that starts with "$ " runs, and the rest is what they print.
describe("the commands in", function()
  local folder = commands.folder(before_each, after_each)

  for _, page in ipairs({ "README.md", "docs/commands.md", "docs/tutorial.md" }) do
    it(page .. " print what it shows", function()
      folder.save("measurements.csv", support.read_file("scripts/examples/measurements.csv"))
      folder.output("mkdir -p scripts/examples && cp measurements.csv scripts/examples")
      local blocks = 0
      for block in support.read_file(page):gmatch("```console(\n.-)```") do
        local session = "\n"
        for line in block:gmatch("\n%$ ([^\n]*)") do
          local _, printed, complained = folder.shell((line:gsub("^scripts/run", "tycho")))
          session = session .. "$ " .. line .. "\n" .. printed .. complained
        end
        assert.equal(block, session)
        blocks = blocks + 1
      end
      assert.is_true(blocks > 0)
    end)
  end
end)
