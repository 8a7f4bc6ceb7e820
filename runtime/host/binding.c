#include "binding.h"

#include <lauxlib.h>
#include <string.h>

#include "embedded.h"

static const char registry_key[] = "tycho.host";

/* Lives until the state closes. lua/tycho/handles.lua declares the same struct and fills in the
 * array, which it keeps alive. */
typedef struct {
    ty_context *context;
    ty_tensor **handles;
    int32_t capacity;
} ty_binding;

static int close_binding(lua_State *state)
{
    ty_binding *binding = lua_touserdata(state, 1);
    for (int32_t slot = 0; slot < binding->capacity; slot++) {
        ty_release(binding->handles[slot]);
        binding->handles[slot] = NULL;
    }
    ty_context_free(binding->context);
    *binding = (ty_binding){0};
    return 0;
}

static void push_binding(lua_State *state)
{
    ty_binding *binding = lua_newuserdata(state, sizeof *binding);
    *binding = (ty_binding){0};
    lua_createtable(state, 0, 1);
    lua_pushcfunction(state, close_binding);
    lua_setfield(state, -2, "__gc");
    lua_setmetatable(state, -2);
    if (ty_context_new(&binding->context) != TY_OK)
        luaL_error(state, "%s", ty_error(binding->context));
}

/* find_function(name) gives the address, result type and parameters of ty_NAME. */
static int find_function(lua_State *state)
{
    const char *name = luaL_checkstring(state, 1);
    for (const ty_embedded_function *entry = ty_embedded_functions; entry->name; entry++) {
        if (strcmp(entry->name, name) == 0) {
            void *address;
            memcpy(&address, &entry->address, sizeof address);
            lua_pushlightuserdata(state, address);
            lua_pushstring(state, entry->result);
            lua_pushstring(state, entry->parameters);
            return 3;
        }
    }
    return 0;
}

static const char *find_text(const ty_embedded_text *list, const char *name)
{
    while (list->name && strcmp(list->name, name) != 0)
        list++;
    return list->text;
}

/* With a name, gives its text in the list or nil; without, gives all the names. */
static int look_up(lua_State *state)
{
    const ty_embedded_text *list = lua_touserdata(state, lua_upvalueindex(1));
    if (!lua_isnoneornil(state, 1)) {
        lua_pushstring(state, find_text(list, luaL_checkstring(state, 1)));
        return 1;
    }
    lua_newtable(state);
    for (int i = 0; list[i].name; i++) {
        lua_pushstring(state, list[i].name);
        lua_rawseti(state, -2, i + 1);
    }
    return 1;
}

static void set_look_up(lua_State *state, const char *field, const ty_embedded_text *list)
{
    lua_pushlightuserdata(state, (void *)list);
    lua_pushcclosure(state, look_up, 1);
    lua_setfield(state, -2, field);
}

static int load_module(lua_State *state)
{
    const char *name = luaL_checkstring(state, 1);
    const char *source = find_text(ty_embedded_modules, name);
    if (!source)
        return luaL_error(state, "no module '%s' is compiled in", name);
    if (luaL_loadbuffer(state, source, strlen(source), lua_pushfstring(state, "=[%s]", name)) != 0)
        return lua_error(state);
    lua_call(state, 0, 1);
    return 1;
}

/* The module tycho.host; lua/tycho/meta.lua describes it. */
static void push_host(lua_State *state)
{
    lua_newtable(state);
    push_binding(state);
    lua_setfield(state, -2, "binding");
    lua_pushstring(state, ty_embedded_types);
    lua_setfield(state, -2, "types");
    lua_pushcfunction(state, find_function);
    lua_setfield(state, -2, "find_function");
    set_look_up(state, "module_source", ty_embedded_modules);
    set_look_up(state, "exporter", ty_embedded_exports);
}

static void require(lua_State *state, const char *name)
{
    lua_getglobal(state, "require");
    lua_pushstring(state, name);
    lua_call(state, 1, 1);
}

int luaopen_tycho(lua_State *state)
{
    /* The registry keeps one copy for the life of the state, even if package.loaded is cleared. */
    lua_getfield(state, LUA_REGISTRYINDEX, registry_key);
    if (lua_istable(state, -1)) {
        lua_getfield(state, -1, "ty");
        return 1;
    }
    require(state, "package");
    const int package = lua_gettop(state);
    lua_getfield(state, package, "preload");
    lua_pushcfunction(state, load_module);
    for (const ty_embedded_text *module = ty_embedded_modules; module->name; module++) {
        lua_pushvalue(state, -1);
        lua_setfield(state, -3, module->name);
    }
    lua_pushcfunction(state, luaopen_tycho);
    lua_setfield(state, -3, "tycho");

    lua_getfield(state, package, "loaded");
    push_host(state);
    const int host = lua_gettop(state);
    require(state, "ffi"); /* LuaJIT crashes if this module is collected */
    lua_setfield(state, host, "ffi");
    lua_pushvalue(state, host);
    lua_setfield(state, host - 1, registry_key);

    lua_pushcfunction(state, load_module);
    lua_pushliteral(state, "tycho");
    lua_call(state, 1, 1);
    lua_pushvalue(state, -1);
    lua_setfield(state, host, "ty");
    lua_pushvalue(state, -1);
    lua_setfield(state, host - 1, "tycho");
    lua_pushvalue(state, host);
    lua_setfield(state, LUA_REGISTRYINDEX, registry_key);
    return 1;
}
