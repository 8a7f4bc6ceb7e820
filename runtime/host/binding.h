/* What luaopen_tycho leaves in a LuaJIT state. */
#ifndef TY_HOST_BINDING_H
#define TY_HOST_BINDING_H

#include <lua.h>

#include "slots.h"

ty_binding *ty_binding_of(lua_State *lua);

/* Pops a function, and makes it the finaliser of the userdata below. */
void ty_set_finaliser(lua_State *lua);

/* Pushes a module. */
void ty_require(lua_State *lua, const char *name);

#endif
