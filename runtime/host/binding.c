#include "binding.h"

#include <lauxlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "anchors.h"
#include "embedded.h"
#include "runtime/core/clock.h"

static const char registry_key[] = "tycho.host";

void ty_set_finaliser(lua_State *lua)
{
    lua_createtable(lua, 0, 1);
    lua_insert(lua, -2);
    lua_setfield(lua, -2, "__gc");
    lua_setmetatable(lua, -2);
}

static int close_binding(lua_State *lua)
{
    ty_binding *binding = lua_touserdata(lua, lua_upvalueindex(1));
    for (int32_t slot = 0; slot < binding->capacity; slot++)
        ty_empty_slot(binding, slot);
    ty_context_free(binding->context);
    *binding = (ty_binding){0};
    return 0;
}

/* Other finalisers may still use tensors. A closing state runs this new one after all of them. */
static int close_binding_last(lua_State *lua)
{
    lua_newuserdata(lua, 0);
    lua_pushvalue(lua, 1);
    lua_pushcclosure(lua, close_binding, 1);
    ty_set_finaliser(lua);
    luaL_ref(lua, LUA_REGISTRYINDEX); /* or a collection in one of those would run it early */
    return 0;
}

static void push_binding(lua_State *lua)
{
    ty_binding *binding = lua_newuserdata(lua, sizeof *binding);
    *binding = (ty_binding){0};
    lua_pushcfunction(lua, close_binding_last);
    ty_set_finaliser(lua);
    if (ty_context_new(&binding->context) != TY_OK)
        luaL_error(lua, "%s", ty_error(binding->context));
}

static void push_address(lua_State *lua, void (*function)(void))
{
    void *address;
    memcpy(&address, &function, sizeof address);
    lua_pushlightuserdata(lua, address);
}

/* find_function(name) gives the address, result type and parameters of ty_NAME, and whether
 * restricted states may call it. */
static int find_function(lua_State *lua)
{
    const char *name = luaL_checkstring(lua, 1);
    for (const ty_embedded_function *entry = ty_embedded_functions; entry->name; entry++) {
        if (strcmp(entry->name, name) == 0) {
            push_address(lua, entry->address);
            lua_pushstring(lua, entry->result);
            lua_pushstring(lua, entry->parameters);
            lua_pushboolean(lua, entry->is_confined);
            return 4;
        }
    }
    return 0;
}

/* Gives the end of the list if the name is not in it. */
static const ty_embedded_text *find_entry(const ty_embedded_text *list, const char *name)
{
    while (list->name && strcmp(list->name, name) != 0)
        list++;
    return list;
}

/* With a name, gives its text in the list or nil; without, gives all the names. */
static int look_up(lua_State *lua)
{
    const ty_embedded_text *list = lua_touserdata(lua, lua_upvalueindex(1));
    if (!lua_isnoneornil(lua, 1)) {
        lua_pushstring(lua, find_entry(list, luaL_checkstring(lua, 1))->text);
        return 1;
    }
    lua_newtable(lua);
    for (int i = 0; list[i].name; i++) {
        lua_pushstring(lua, list[i].name);
        lua_rawseti(lua, -2, i + 1);
    }
    return 1;
}

static void set_look_up(lua_State *lua, const char *field, const ty_embedded_text *list)
{
    lua_pushlightuserdata(lua, (void *)list);
    lua_pushcclosure(lua, look_up, 1);
    lua_setfield(lua, -2, field);
}

/* Bytecode loads several times sooner, but a LuaJIT built in another way refuses it. */
static int compile_module(lua_State *lua, const ty_embedded_text *module)
{
    const ty_embedded_bytes *bytecode = &ty_embedded_bytecode[module - ty_embedded_modules];
    const char *label = lua_pushfstring(lua, "=[%s]", module->name);
    if (luaL_loadbuffer(lua, bytecode->bytes, bytecode->length, label) == 0)
        return 0;
    return luaL_loadbuffer(lua, module->text, strlen(module->text), label);
}

static int load_module(lua_State *lua)
{
    const char *name = luaL_checkstring(lua, 1);
    const ty_embedded_text *module = find_entry(ty_embedded_modules, name);
    if (!module->name)
        return luaL_error(lua, "no module '%s' is compiled in", name);
    if (compile_module(lua, module) == 0 && lua_pcall(lua, 0, 1, 0) == 0)
        return 1;
    /* A module that a limit cut short can be loaded again, once `require` has lost its mark. */
    lua_getfield(lua, LUA_REGISTRYINDEX, "_LOADED");
    lua_pushnil(lua);
    lua_setfield(lua, -2, name);
    lua_pop(lua, 1);
    return lua_error(lua);
}

static int seconds(lua_State *lua)
{
    lua_pushnumber(lua, (double)ty_nanoseconds() * 1e-9);
    return 1;
}

static int terminal_size(lua_State *lua)
{
    struct winsize size;
    if (ioctl(luaL_checkint(lua, 1), TIOCGWINSZ, &size) != 0)
        return 0;
    lua_pushinteger(lua, size.ws_col);
    lua_pushinteger(lua, size.ws_row);
    return 2;
}

/* The module tycho.host; lua/tycho/meta.lua describes it. */
static void push_host(lua_State *lua)
{
    lua_newtable(lua);
    push_binding(lua);
    lua_setfield(lua, -2, "binding");
    push_address(lua, (void (*)(void))ty_claim_slot);
    lua_setfield(lua, -2, "claim_slot");
    push_address(lua, (void (*)(void))ty_claim_result);
    lua_setfield(lua, -2, "claim_result");
    push_address(lua, (void (*)(void))ty_empty_slot);
    lua_setfield(lua, -2, "empty_slot");
    push_address(lua, (void (*)(void))ty_take_unclaimed);
    lua_setfield(lua, -2, "take_unclaimed");
    lua_pushstring(lua, ty_embedded_types);
    lua_setfield(lua, -2, "types");
    lua_pushcfunction(lua, find_function);
    lua_setfield(lua, -2, "find_function");
    ty_push_anchor(lua);
    lua_setfield(lua, -2, "anchor");
    set_look_up(lua, "module_source", ty_embedded_modules);
    set_look_up(lua, "command_source", ty_embedded_commands);
    set_look_up(lua, "exporter", ty_embedded_exports);
    lua_pushcfunction(lua, seconds);
    lua_setfield(lua, -2, "seconds");
    lua_pushcfunction(lua, terminal_size);
    lua_setfield(lua, -2, "terminal_size");
}

void ty_require(lua_State *lua, const char *name)
{
    lua_getglobal(lua, "require");
    lua_pushstring(lua, name);
    lua_call(lua, 1, 1);
}

ty_binding *ty_binding_of(lua_State *lua)
{
    lua_getfield(lua, LUA_REGISTRYINDEX, registry_key);
    lua_getfield(lua, -1, "binding");
    ty_binding *binding = lua_touserdata(lua, -1);
    lua_pop(lua, 2);
    return binding;
}

int luaopen_tycho(lua_State *lua)
{
    /* The registry keeps one copy for the life of the state, even if package.loaded is cleared. */
    lua_getfield(lua, LUA_REGISTRYINDEX, registry_key);
    if (lua_istable(lua, -1)) {
        lua_getfield(lua, -1, "ty");
        return 1;
    }
    lua_getfield(lua, LUA_REGISTRYINDEX, "_LOADED");
    lua_getfield(lua, -1, "jit");
    if (!lua_istable(lua, -1))
        return luaL_error(lua, "tycho needs LuaJIT 2.1, with its standard libraries open");
    ty_require(lua, "package");
    const int package = lua_gettop(lua);
    lua_getfield(lua, package, "preload");
    lua_pushcfunction(lua, load_module);
    for (const ty_embedded_text *module = ty_embedded_modules; module->name; module++) {
        lua_pushvalue(lua, -1);
        lua_setfield(lua, -3, module->name);
    }
    lua_pushcfunction(lua, luaopen_tycho);
    lua_setfield(lua, -3, "tycho");

    lua_getfield(lua, package, "loaded");
    push_host(lua);
    const int host = lua_gettop(lua);
    ty_require(lua, "ffi"); /* LuaJIT crashes if this module is collected */
    lua_setfield(lua, host, "ffi");
    lua_pushvalue(lua, host);
    lua_setfield(lua, host - 1, registry_key);

    lua_pushcfunction(lua, load_module);
    lua_pushliteral(lua, "tycho");
    lua_call(lua, 1, 1);
    lua_pushvalue(lua, -1);
    lua_setfield(lua, host, "ty");
    lua_pushvalue(lua, -1);
    lua_setfield(lua, host - 1, "tycho");
    lua_pushvalue(lua, host);
    lua_setfield(lua, LUA_REGISTRYINDEX, registry_key);
    return 1;
}
