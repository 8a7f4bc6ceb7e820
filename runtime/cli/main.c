/* The tycho executable. The command line itself is handled in lua/tycho/cli.lua. */
#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>

#include "host/binding.h"

typedef struct {
    int count;
    char **words;
    int exit_code;
} command_line;

static int run(lua_State *state)
{
    command_line *command = lua_touserdata(state, 1);
    luaL_openlibs(state);
    lua_pushcfunction(state, luaopen_tycho);
    lua_call(state, 0, 0);
    lua_getglobal(state, "require");
    lua_pushliteral(state, "tycho.cli");
    lua_call(state, 1, 1);
    lua_getfield(state, -1, "main");
    lua_createtable(state, command->count, 0);
    for (int i = 0; i < command->count; i++) {
        lua_pushstring(state, command->words[i]);
        lua_rawseti(state, -2, i);
    }
    lua_call(state, 1, 1);
    command->exit_code = (int)lua_tointeger(state, -1);
    return 0;
}

int main(int argc, char **argv)
{
    command_line command = {argc, argv, 1};
    lua_State *state = luaL_newstate();
    if (!state) {
        (void)fputs("tycho: out of memory\n", stderr);
        return 1;
    }
    if (lua_cpcall(state, run, &command) != 0)
        (void)fprintf(stderr, "tycho: %s\n", lua_tostring(state, -1));
    lua_close(state);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        perror("tycho: cannot write the output");
        return 1;
    }
    return command.exit_code;
}
