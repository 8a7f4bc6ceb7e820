--- Requiring this module gives luassert `assert.has_correct_gradient(f, inputs, opts)`, which takes
--- the arguments of `ty.gradcheck` and fails with its report.
local luassert = require("luassert")
local ty = require("tycho")

local function has_correct_gradient(state, arguments)
  local ok, report = ty.gradcheck(arguments[1], arguments[2], arguments[3])
  state.failure_message = tostring(report)
  return ok
end

luassert:register("assertion", "correct_gradient", has_correct_gradient)

return luassert
