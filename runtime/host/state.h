/* The inside of a state. */
#ifndef TY_HOST_STATE_H
#define TY_HOST_STATE_H

#include "binding.h"
#include "watch.h"

/* What lua/tycho/state.lua's set_up returns, in its order, then two functions of state.c. */
typedef enum {
    TY_KEPT_GLOBALS,
    TY_KEPT_LOAD_STRING,
    TY_KEPT_LOAD_FILE,
    TY_KEPT_ADOPT,
    TY_KEPT_BOX_INTEGER,
    TY_KEPT_INSPECT,
    TY_KEPT_COLLECT,
    TY_KEPT_COLLECT_THOROUGHLY,
    TY_KEPT_ADD_TRACEBACK,
    TY_KEPT_RUN_BODY,
    TY_KEPT_COUNT
} ty_kept;

/* Gives the number of results that it left on top of the stack, or raises an error. */
typedef int (*ty_body)(ty_state *state, lua_State *lua, const void *data);

/* Where the host's calls run: on the main stack, or on that of the host function in progress. The
 * last call's results or message lie above `base`. */
typedef struct {
    lua_State *lua;
    int base;
} ty_level;

struct ty_state {
    lua_State *lua;
    ty_binding *binding;
    ty_context *context;
    ty_state_options options;
    ty_watch watch;
    int kept[TY_KEPT_COUNT]; /* places in the registry */
    ty_level level;
    int depth; /* of calls in progress */
    ty_body body;
    const void *body_data;
    const char *error;
    int32_t result_count;
    ty_lua_value results[TY_MAX_LUA_VALUES];
};

static inline void ty_push_kept(const ty_state *state, lua_State *lua, ty_kept which)
{
    lua_rawgeti(lua, LUA_REGISTRYINDEX, state->kept[which]);
}

/* Runs `body` under the state's limits, and records its results or its error. */
ty_status ty_enter(ty_state *state, ty_body body, const void *data);

/* Fails with a constant message. */
ty_status ty_refuse(ty_state *state, const char *message);

/* These two may raise errors. */
void ty_push_value(const ty_state *state, lua_State *lua, const ty_lua_value *value);
ty_lua_value ty_read_value(const ty_state *state, lua_State *lua, int index);

#endif
