/* Keeps Lua values alive while tensors use their memory. */
#ifndef TY_HOST_ANCHORS_H
#define TY_HOST_ANCHORS_H

#include <lua.h>

/* Pushes the function anchor(value, bytes), which gives a release callback and its owner for
 * ty_wrap. The value is kept until some time after that callback is called. */
void ty_push_anchor(lua_State *lua);

#endif
