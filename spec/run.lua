-- Runs busted inside the tycho executable: build/bin/tycho spec/run.lua [busted's arguments]

-- Debian installs busted for Lua 5.1, whose C modules LuaJIT does not look for on every release.
package.cpath = package.cpath
  .. ";/usr/lib/"
  .. (jit.arch == "x64" and "x86_64" or "aarch64")
  .. "-linux-gnu/lua/5.1/?.so"

-- Busted replaces the FFI's declaring functions with memoised ones, so the binding loads first.
require("tycho.native")
require("spec.support").executable = arg[-1]

-- Embedded, busted reports failures by raising nil.
local passed, problem = pcall(require("busted.runner"), { standalone = false })
if not passed then
  error(problem or "some specs failed", 0)
end
