-- From the root of a checkout: luarocks --lua-version 5.1 make packaging/tycho-dev-1.rockspec
rockspec_format = "3.0"
package = "tycho"
version = "dev-1"
source = { url = "git+file://." }
description = { summary = "A numeric runtime in C, scripted from LuaJIT" }
supported_platforms = { "linux" }
-- The module needs LuaJIT, which LuaRocks knows as Lua 5.1.
dependencies = { "lua == 5.1" }
build = {
  type = "command",
  build_command = "cmake -S . -B build-rock -DTYCHO_TESTS=OFF"
    .. " && cmake --build build-rock --parallel `nproc` --target tycho tycho_module",
  install = {
    lib = { tycho = "build-rock/lib/lua/5.1/tycho.so" },
    bin = { tycho = "build-rock/bin/tycho" },
  },
}
