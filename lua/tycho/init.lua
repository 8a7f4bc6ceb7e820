--- The table `ty`. Its fields come from the modules that annotate their own table as part of the
--- class `tycho`; the build lists them, and each module loads when one of its fields is first used.
local host = require("tycho.host")

-- On Arm, LuaJIT from before its flag "fma" compiles a * b + c with one rounding. Edges computed in
-- Lua would then differ between machines, and between a loop's first rounds and its later ones.
if jit.arch == "arm64" and not pcall(jit.opt.start, "-fma") then
  jit.opt.start("-fuse")
end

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
