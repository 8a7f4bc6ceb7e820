--- Tycho in a LuaJIT that is already there: luajit module.lua, nvim -c "luafile module.lua", ...
local ffi = require("ffi")
local ty = require("tycho")

local n = 1000000
local latencies = ffi.new("float[?]", n)
for i = 0, n - 1 do
  latencies[i] = i % 100
end

local x = ty.wrap(latencies)
local counts = ty.histogram(x, { bins = 4, range = { 0, 100 } })
local report = ("mean %g, %d in the first quarter"):format(x:mean():item(), counts[1])
print(report)
return report
