/* A host with its own LuaJIT may load the module, close the state, and do it all again. */
#include <lauxlib.h>
#include <lualib.h>

#include "check.h"

static const char script[] =
    "package.cpath = ... "
    "local names = {} for name in pairs(_G) do names[name] = true end "
    "local print, exit, xpcall = print, os.exit, xpcall "
    "local x = require('tycho').ones({ 2^22 }) "
    "require('tycho').set_threads(2) "
    "assert(x:sum():item() == 2^22) "
    "package.loaded.tycho = nil "
    "assert(require('tycho').sum(x):item() == 2^22) "
    "for name in pairs(_G) do assert(names[name], name) end "
    "assert(print == _G.print and exit == os.exit and xpcall == _G.xpcall and not debug.gethook())";

int main(void)
{
    for (int round = 0; round < 5; round++) {
        lua_State *lua = luaL_newstate();
        luaL_openlibs(lua);
        CHECK(luaL_loadstring(lua, script) == 0);
        lua_pushstring(lua, MODULE_PATH);
        const bool passed = lua_pcall(lua, 1, 0, 0) == 0;
        check(passed, __FILE__, __LINE__, lua_tostring(lua, -1));
        lua_close(lua);
    }
    return 0;
}
