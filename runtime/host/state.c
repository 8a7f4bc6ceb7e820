#include "state.h"

#include <lauxlib.h>
#include <lualib.h>
#include <stdlib.h>

enum {
    LEAST_MEMORY_LIMIT = 1 << 20
};

static ty_state *own_state(lua_State *lua)
{
    return lua_touserdata(lua, lua_upvalueindex(1));
}

static void push_method(ty_state *state, lua_CFunction method)
{
    lua_pushlightuserdata(state->lua, state);
    lua_pushcclosure(state->lua, method, 1);
}

static int add_traceback(lua_State *lua)
{
    if (!lua_isstring(lua, 1) && !(luaL_callmeta(lua, 1, "__tostring") && lua_isstring(lua, -1)))
        lua_pushfstring(lua, "the script raised a %s value", luaL_typename(lua, 1));
    luaL_traceback(lua, lua, lua_tostring(lua, -1), 1);
    return 1;
}

static int run_body(lua_State *lua)
{
    ty_state *state = own_state(lua);
    const int count = state->body(state, lua, state->body_data);
    if (ty_watch_verdict(state) != TY_OK) /* the script's last act was to catch the error */
        return luaL_error(lua, "%s", state->watch.reason);
    if (count > TY_MAX_LUA_VALUES)
        return luaL_error(lua, "the script returned %d values, but the limit is %d", count,
                          TY_MAX_LUA_VALUES);
    const int first = lua_gettop(lua) - count + 1;
    for (int i = 0; i < count; i++)
        state->results[i] = ty_read_value(state, lua, first + i);
    return count;
}

static ty_status record_failure(ty_state *state, lua_State *lua, int outcome)
{
    state->error = lua_type(lua, -1) == LUA_TSTRING ? lua_tostring(lua, -1) : "unknown error";
    const ty_status verdict = ty_watch_verdict(state);
    if (verdict != TY_OK)
        return verdict;
    return outcome == LUA_ERRMEM || strstr(state->error, "out of memory: ") ? TY_OUT_OF_MEMORY
                                                                            : TY_SCRIPT_ERROR;
}

ty_status ty_enter(ty_state *state, ty_body body, const void *data)
{
    if (!state || !state->level.lua)
        return TY_BAD_ARGUMENT;
    /* The last results may be this call's arguments, so they stay until it has ended. */
    const ty_level level = state->level;
    lua_State *lua = level.lua;
    const int handler = lua_gettop(lua) + 1;
    ty_push_kept(state, lua, TY_KEPT_ADD_TRACEBACK);
    ty_push_kept(state, lua, TY_KEPT_RUN_BODY);
    state->body = body;
    state->body_data = data;
    if (state->depth == 0)
        ty_watch_begin(state);
    state->depth++;
    ty_watch_hand_over(state, true);
    const int outcome = lua_pcall(lua, 0, LUA_MULTRET, handler);
    ty_watch_hand_over(state, false);
    state->error = "";
    const ty_status status = outcome == 0 ? TY_OK : record_failure(state, lua, outcome);
    if (--state->depth == 0)
        ty_watch_end(state);

    const int count = lua_gettop(lua) - handler;
    for (int i = 1; i <= count; i++)
        lua_copy(lua, handler + i, level.base + i);
    lua_settop(lua, level.base + count);
    state->result_count = status == TY_OK ? count : 0;
    if (state->depth == 0)
        ty_watch_reclaim(state, status);
    return status;
}

ty_status ty_refuse(ty_state *state, const char *message)
{
    if (state) {
        state->error = message;
        state->result_count = 0;
    }
    return TY_BAD_ARGUMENT;
}

static int write_text(lua_State *lua)
{
    const ty_state_options *options = &own_state(lua)->options;
    size_t length;
    const char *text = luaL_checklstring(lua, 1, &length);
    options->print(options->print_data, text, length);
    return 0;
}

static int stop_reason(lua_State *lua)
{
    ty_state *state = own_state(lua);
    lua_pushstring(lua, ty_watch_verdict(state) != TY_OK ? state->watch.reason : NULL);
    return 1;
}

static int restart(lua_State *lua)
{
    ty_watch_end(own_state(lua));
    ty_watch_begin(own_state(lua));
    return 0;
}

static int stop_watching(lua_State *lua)
{
    ty_watch_remove(own_state(lua));
    return 0;
}

/* lua/tycho/state.lua describes these. */
static void push_settings(ty_state *state)
{
    lua_State *lua = state->lua;
    lua_newtable(lua);
    lua_pushinteger(lua, state->options.threads);
    lua_setfield(lua, -2, "threads");
    lua_pushboolean(lua, state->options.restricted);
    lua_setfield(lua, -2, "restricted");
    lua_pushboolean(lua, state->options.compile_scripts);
    lua_setfield(lua, -2, "compile_scripts");
    push_method(state, stop_reason);
    lua_setfield(lua, -2, "stop_reason");
    push_method(state, restart);
    lua_setfield(lua, -2, "restart");
    push_method(state, stop_watching);
    lua_setfield(lua, -2, "stop_watching");
    if (state->options.print) {
        push_method(state, write_text);
        lua_setfield(lua, -2, "write");
    }
}

static int set_up(lua_State *lua)
{
    ty_state *state = lua_touserdata(lua, 1);
    lua_gc(lua, LUA_GCSTOP, 0); /* nearly all that is made here stays */
    luaL_openlibs(lua);
    lua_pushcfunction(lua, luaopen_tycho);
    lua_call(lua, 0, 0);
    state->binding = ty_binding_of(lua);
    state->context = state->binding->context;
    if (state->options.threads &&
        ty_set(state->context, TY_THREADS, state->options.threads) != TY_OK)
        return luaL_error(lua, "%s", ty_error(state->context));

    ty_require(lua, "tycho.state");
    lua_getfield(lua, -1, "set_up");
    push_settings(state);
    lua_call(lua, 1, TY_KEPT_ADD_TRACEBACK);
    lua_pushcfunction(lua, add_traceback);
    push_method(state, run_body);
    for (int which = TY_KEPT_COUNT - 1; which >= 0; which--)
        state->kept[which] = luaL_ref(lua, LUA_REGISTRYINDEX);
    lua_gc(lua, LUA_GCRESTART, -1);
    return 0;
}

static ty_status check_limits(ty_state *state, double seconds, int64_t bytes)
{
    if (!(seconds >= 0))
        return ty_refuse(state, "the time limit must be a positive number, or 0 for none");
    if (bytes != 0 && (bytes < LEAST_MEMORY_LIMIT || bytes > (int64_t)1 << 47))
        return ty_refuse(state, "the memory limit must be from 2^20 to 2^47 bytes, or 0 for none");
    if (state->options.compile_scripts && (seconds > 0 || bytes > 0))
        return ty_refuse(state, "a state with compile_scripts cannot have limits");
    return TY_OK;
}

ty_status ty_state_new(ty_state **created, const ty_state_options *options)
{
    if (!created)
        return TY_BAD_ARGUMENT;
    ty_state *state = *created = calloc(1, sizeof *state);
    if (!state)
        return TY_OUT_OF_MEMORY;
    if (options)
        state->options = *options;
    if (check_limits(state, state->options.time_limit, state->options.memory_limit) != TY_OK)
        return TY_BAD_ARGUMENT;
    state->lua = luaL_newstate();
    const int outcome = state->lua ? lua_cpcall(state->lua, set_up, state) : LUA_ERRMEM;
    if (outcome != 0) {
        state->error = outcome == LUA_ERRMEM ? "out of memory" : lua_tostring(state->lua, -1);
        return outcome == LUA_ERRMEM ? TY_OUT_OF_MEMORY : TY_BAD_ARGUMENT;
    }
    state->error = "";
    state->level = (ty_level){state->lua, 0};
    if (!state->options.compile_scripts)
        ty_watch_install(state);
    return TY_OK;
}

void ty_state_free(ty_state *state)
{
    if (state && state->lua) {
        ty_watch_remove(state);
        lua_close(state->lua);
    }
    free(state);
}

ty_context *ty_state_context(const ty_state *state)
{
    return state ? state->context : NULL;
}

const char *ty_state_error(const ty_state *state)
{
    return state ? state->error : "out of memory";
}

ty_status ty_state_set_time_limit(ty_state *state, double seconds)
{
    if (!state || check_limits(state, seconds, 0) != TY_OK)
        return TY_BAD_ARGUMENT;
    state->options.time_limit = seconds;
    return TY_OK;
}
