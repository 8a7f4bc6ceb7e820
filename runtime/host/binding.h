/* Makes Tycho available in a LuaJIT state. */
#ifndef TY_HOST_BINDING_H
#define TY_HOST_BINDING_H

#include <lua.h>

#include "tycho/tycho.h"

/* Creates the state's context, registers the modules in package.preload, and returns `ty`. */
TY_API int luaopen_tycho(lua_State *state);

#endif
