--- Effects that happen in Lua, where a recorder cannot see them.
local dispatch = require("tycho.dispatch")

local M = {}

--- Makes a function that is being traced run uncompiled, so that each call has the effect again.
function M.note()
  local recorder = dispatch.level and dispatch.level.recorder
  if recorder then
    recorder.is_repeatable = false
  end
end

return M
