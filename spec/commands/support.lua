-- What the specs of the commands share.
local assert = require("luassert")
local dkjson = require("dkjson")
local files = require("spec.files.support")
local support = require("spec.support")
local ty = require("tycho")

local M = {}

-- Gives each spec of the enclosing block a fresh folder, and these functions that work in it.
function M.folder(before_each, after_each)
  local path, folder = files.scratch(before_each, after_each), {}
  folder.path = path

  -- Saves text as it is, and anything else with ty.save.
  function folder.save(name, value, opts)
    if type(value) == "string" then
      return path(name, value)
    end
    ty.save(path(name), value, opts)
  end

  -- The exit code, standard output and standard error of a command line.
  function folder.shell(line)
    return support.shell("cd " .. support.quote(path("")) .. " && " .. line)
  end

  -- The output of a command line, which has to end with `status` (0) and without a message.
  function folder.output(line, status)
    local code, printed, complained = folder.shell(line)
    assert.equal("", complained)
    assert.equal(status or 0, code)
    return printed
  end

  -- The records that it prints with --json, by position and by name.
  function folder.json(line, status)
    local printed = folder.output(line .. " --json", status)
    local records, stop, problem = dkjson.decode(printed)
    assert.is_nil(problem)
    assert.equal("\n", printed:sub(stop))
    for _, record in ipairs(records) do
      records[record.name] = record
    end
    return records
  end

  function folder.assert_refused(line, status, message)
    local code, _, complained = folder.shell(line)
    assert.matches(message, complained, 1, true)
    assert.equal(status, code)
  end

  -- What a terminal of that width gets.
  function folder.on_terminal(columns, line)
    local session = ("stty cols %d rows 24; export TERM=xterm; unset NO_COLOR; %s"):format(
      columns,
      line
    )
    local _, shown = folder.shell("script -qec " .. support.quote(session) .. " /dev/null")
    return (shown:gsub("\r\n", "\n"))
  end

  return folder
end

function M.assert_has(text, output)
  assert.matches(text, output, 1, true)
end

return M
