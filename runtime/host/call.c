/* Calls between the host and its scripts, and the values that cross. */
#include <lauxlib.h>

#include "state.h"

enum {
    LUA_TCDATA = 10, /* LuaJIT's headers do not name it */
    /* What state.lua's `inspect` gives for cdata that is no tensor. */
    IS_INTEGER = -1,
    IS_OTHER = -2
};

/* Hands a reference to Lua. */
static void push_tensor(const ty_state *state, lua_State *lua, ty_tensor *x)
{
    ty_push_kept(state, lua, TY_KEPT_ADOPT);
    lua_pushlightuserdata(lua, x);
    lua_call(lua, 1, 1);
}

/* Storing a tensor also checks that it belongs to this context and was not revoked. */
static const char *tensor_problem(const ty_state *state, ty_tensor *x)
{
    if (!x)
        return "the host passed a NULL tensor";
    return ty_eval(state->context, x) == TY_OK ? NULL : ty_error(state->context);
}

void ty_push_value(const ty_state *state, lua_State *lua, const ty_lua_value *value)
{
    switch (value->type) {
    case TY_LUA_NIL:
        lua_pushnil(lua);
        return;
    case TY_LUA_BOOLEAN:
        lua_pushboolean(lua, value->boolean);
        return;
    case TY_LUA_NUMBER:
        lua_pushnumber(lua, value->number);
        return;
    case TY_LUA_INTEGER:
        ty_push_kept(state, lua, TY_KEPT_BOX_INTEGER);
        lua_pushlightuserdata(lua, (void *)&value->integer);
        lua_call(lua, 1, 1);
        return;
    case TY_LUA_STRING:
        if (!value->string)
            luaL_error(lua, "the host passed a NULL string");
        lua_pushlstring(lua, value->string, value->length);
        return;
    case TY_LUA_TENSOR: {
        const char *problem = tensor_problem(state, value->tensor);
        if (problem)
            luaL_error(lua, "%s", problem);
        ty_retain(value->tensor);
        push_tensor(state, lua, value->tensor);
        return;
    }
    default:
        luaL_error(lua, "the host passed a value of type %d, which cannot cross", value->type);
    }
}

static ty_lua_value read_cdata(const ty_state *state, lua_State *lua, int index)
{
    ty_push_kept(state, lua, TY_KEPT_INSPECT);
    lua_pushvalue(lua, index);
    lua_call(lua, 1, 1);
    const lua_Integer slot = lua_tointeger(lua, -1);
    lua_pop(lua, 1);
    if (slot == IS_OTHER)
        return (ty_lua_value){.type = TY_LUA_OTHER};
    if (slot == IS_INTEGER)
        return ty_lua_integer(*(const int64_t *)lua_topointer(lua, index));
    if (!state->binding->handles[slot])
        luaL_error(lua, "a tensor that was freed cannot go to the host");
    return ty_lua_tensor(state->binding->handles[slot]);
}

ty_lua_value ty_read_value(const ty_state *state, lua_State *lua, int index)
{
    ty_lua_value value = {.type = TY_LUA_OTHER};
    switch (lua_type(lua, index)) {
    case LUA_TNIL:
        return (ty_lua_value){.type = TY_LUA_NIL};
    case LUA_TBOOLEAN:
        return ty_lua_boolean(lua_toboolean(lua, index));
    case LUA_TNUMBER:
        return ty_lua_number(lua_tonumber(lua, index));
    case LUA_TSTRING:
        value.type = TY_LUA_STRING;
        value.string = lua_tolstring(lua, index, &value.length);
        return value;
    case LUA_TCDATA:
        return read_cdata(state, lua, index);
    default:
        return value;
    }
}

typedef struct {
    ty_kept loader;
    const char *source, *name;
} chunk;

static int run_chunk(ty_state *state, lua_State *lua, const void *data)
{
    const chunk *code = data;
    ty_push_kept(state, lua, code->loader);
    lua_pushstring(lua, code->source);
    lua_pushstring(lua, code->name);
    lua_call(lua, 2, 2);
    if (lua_isnil(lua, 1))
        return lua_error(lua);
    lua_settop(lua, 1);
    lua_call(lua, 0, LUA_MULTRET);
    return lua_gettop(lua);
}

ty_status ty_run_string(ty_state *state, const char *code, const char *name)
{
    if (!code)
        return ty_refuse(state, "run_string: the code is NULL");
    return ty_enter(state, run_chunk, &(chunk){TY_KEPT_LOAD_STRING, code, name ? name : "script"});
}

ty_status ty_run_file(ty_state *state, const char *path)
{
    if (!path)
        return ty_refuse(state, "run_file: the path is NULL");
    return ty_enter(state, run_chunk, &(chunk){TY_KEPT_LOAD_FILE, path, NULL});
}

typedef struct {
    const char *name;
    int32_t count;
    const ty_lua_value *arguments;
} call;

static int call_global(ty_state *state, lua_State *lua, const void *data)
{
    const call *wanted = data;
    ty_push_kept(state, lua, TY_KEPT_GLOBALS);
    lua_getfield(lua, 1, wanted->name);
    if (lua_isnil(lua, 2))
        return luaL_error(lua, "call: the script has no global function '%s'", wanted->name);
    for (int i = 0; i < wanted->count; i++)
        ty_push_value(state, lua, &wanted->arguments[i]);
    lua_call(lua, wanted->count, LUA_MULTRET);
    return lua_gettop(lua) - 1;
}

ty_status ty_call(ty_state *state, const char *function, int32_t count,
                  const ty_lua_value *arguments)
{
    if (!function || (count > 0 && !arguments))
        return ty_refuse(state, "call: the name or the list of arguments is NULL");
    if (count < 0 || count > TY_MAX_LUA_VALUES)
        return ty_refuse(state, "call: the number of arguments must be from 0 to 32");
    return ty_enter(state, call_global, &(call){function, count, arguments});
}

int32_t ty_result_count(const ty_state *state)
{
    return state ? state->result_count : 0;
}

ty_lua_value ty_result(const ty_state *state, int32_t index)
{
    if (index < 0 || index >= ty_result_count(state))
        return (ty_lua_value){.type = TY_LUA_NIL};
    return state->results[index];
}

typedef struct {
    ty_state *state;
    ty_host_function function;
    void *data;
    const char *name;
} registration;

static int call_host(lua_State *lua)
{
    const registration *host = lua_touserdata(lua, lua_upvalueindex(1));
    ty_state *state = host->state;
    const int count = lua_gettop(lua);
    if (count > TY_MAX_LUA_VALUES)
        return luaL_error(lua, "%s: %d arguments, but the limit is %d", host->name, count,
                          TY_MAX_LUA_VALUES);
    ty_lua_value arguments[TY_MAX_LUA_VALUES];
    for (int i = 0; i < count; i++)
        arguments[i] = ty_read_value(state, lua, i + 1);

    /* A script that the host calls meanwhile may free the tensors. */
    for (int i = 0; i < count; i++)
        ty_retain(arguments[i].tensor);
    const ty_level outer = state->level;
    state->level = (ty_level){lua, count};
    ty_lua_value result = {.type = TY_LUA_NIL};
    ty_watch_hand_over(state, false);
    const char *problem = host->function(state, host->data, count, arguments, &result);
    ty_watch_hand_over(state, true);
    state->level = outer;
    state->result_count = 0;
    state->error = "";
    for (int i = 0; i < count; i++)
        ty_release(arguments[i].tensor);

    if (!problem && result.type == TY_LUA_TENSOR)
        problem = tensor_problem(state, result.tensor);
    if (problem) {
        ty_release(result.tensor);
        return luaL_error(lua, "%s: %s", host->name, problem);
    }
    if (result.type == TY_LUA_TENSOR)
        push_tensor(state, lua, result.tensor);
    else
        ty_push_value(state, lua, &result);
    return 1;
}

static int add_global(ty_state *state, lua_State *lua, const void *data)
{
    const registration *wanted = data;
    ty_push_kept(state, lua, TY_KEPT_GLOBALS);
    lua_pushstring(lua, wanted->name);
    registration *kept = lua_newuserdata(lua, sizeof *kept);
    *kept = *wanted;
    kept->name = lua_tostring(lua, 2);
    lua_pushvalue(lua, 2);
    lua_pushcclosure(lua, call_host, 2);
    lua_rawset(lua, 1);
    return 0;
}

ty_status ty_register(ty_state *state, const char *name, ty_host_function function, void *data)
{
    if (!name || !function)
        return ty_refuse(state, "register: the name or the function is NULL");
    return ty_enter(state, add_global, &(registration){state, function, data, name});
}
