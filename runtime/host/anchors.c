#include "anchors.h"

#include <lauxlib.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "binding.h"

/* The release callback may come on any thread, even after the state has closed, so it cannot touch
 * Lua. It only drops its share of the anchor, which the state notices later. */
typedef struct anchor {
    atomic_int shares;
    int value; /* in the registry */
    struct anchor *next;
} anchor;

typedef struct {
    anchor *first;
    double count;
    double debt; /* a search for released anchors is due when this reaches their count */
} anchor_list;

static void drop_share(void *owner)
{
    anchor *dropped = owner;
    if (atomic_fetch_sub(&dropped->shares, 1) == 1)
        free(dropped);
}

static void remove_anchors(lua_State *lua, anchor_list *list, int most_shares)
{
    for (anchor **place = &list->first; *place;) {
        anchor *next = *place;
        if (atomic_load(&next->shares) > most_shares) {
            place = &next->next;
            continue;
        }
        luaL_unref(lua, LUA_REGISTRYINDEX, next->value);
        *place = next->next;
        list->count--;
        drop_share(next);
    }
    list->debt = 0;
}

static int close_list(lua_State *lua)
{
    remove_anchors(lua, lua_touserdata(lua, 1), 2);
    return 0;
}

static int add_anchor(lua_State *lua)
{
    anchor_list *list = lua_touserdata(lua, lua_upvalueindex(1));
    list->debt += 2 + luaL_checknumber(lua, 2) / 4096;
    if (list->debt >= list->count)
        remove_anchors(lua, list, 1);
    lua_settop(lua, 1);
    const int value = luaL_ref(lua, LUA_REGISTRYINDEX);
    anchor *added = malloc(sizeof *added);
    if (!added) {
        luaL_unref(lua, LUA_REGISTRYINDEX, value);
        return luaL_error(lua, "out of memory");
    }
    *added = (anchor){2, value, list->first};
    list->first = added;
    list->count++;

    void (*const release)(void *) = drop_share;
    void *address;
    memcpy(&address, &release, sizeof address);
    lua_pushlightuserdata(lua, address);
    lua_pushlightuserdata(lua, added);
    return 2;
}

void ty_push_anchor(lua_State *lua)
{
    *(anchor_list *)lua_newuserdata(lua, sizeof(anchor_list)) = (anchor_list){0};
    lua_pushcfunction(lua, close_list);
    ty_set_finaliser(lua);
    lua_pushcclosure(lua, add_anchor, 1);
}
