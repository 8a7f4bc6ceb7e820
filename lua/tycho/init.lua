--- The table `ty`. Its fields come from the modules that annotate their own table as part of the
--- class `tycho`; the build lists them, and each module loads when one of its fields is first used.
local host = require("tycho.host")

---@class tycho
local ty = {}

return setmetatable(ty, {
  __index = function(_, name)
    local module = type(name) == "string" and host.exporter(name)
    if not module then
      return nil
    end
    local value = require(module)[name]
    ty[name] = value
    return value
  end,
})
