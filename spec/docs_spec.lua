local support = require("spec.support")

-- Every ```lua block runs, in order, as one script per page, in a directory that holds only the
-- sample measurements.csv. A comment `--> text` states a line of the output.
local _, pages = support.shell("ls README.md docs/*.md")

describe("the examples in", function()
  for page in pages:gmatch("[^\n]+") do
    local blocks = {}
    for block in support.read_file(page):gmatch("```lua\n(.-)```") do
      table.insert(blocks, block)
    end
    if #blocks > 0 then
      it(page, function()
        local directory, script = support.scratch_directory(finally), table.concat(blocks, "\n")
        support.write_file(directory .. "/page.lua", 'local ty = require("tycho") ' .. script)
        support.shell("cp scripts/examples/measurements.csv " .. support.quote(directory))
        local status, output, complaint =
          support.shell("cd " .. support.quote(directory) .. " && tycho page.lua")
        assert.equal(0, status, complaint)
        local rest = "\n" .. output:gsub("[ \t]+", " "):gsub("\n ", "\n")
        for line in script:gmatch("%-%-> +([^\n]*)") do
          local _, stop = rest:find("\n" .. line:gsub("[ \t]+", " ") .. "\n", 1, true)
          assert.truthy(stop, ("no line %q in:%s"):format(line, rest))
          rest = rest:sub(stop)
        end
      end)
    end
  end
end)
