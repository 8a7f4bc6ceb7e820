/* Saved accumulators. accumulators.lua does the work; this tells libFuzzer which lines it ran. */
#include <lauxlib.h>
#include <luajit.h>
#include <lualib.h>

#include "fuzz.h"
#include "tycho/host.h"

__attribute__((section("__libfuzzer_extra_counters"), used)) static uint8_t lines_run[1 << 16];

static void count_line(lua_State *lua, lua_Debug *place)
{
    lua_getinfo(lua, "S", place);
    if (strstr(place->source, "stats.")) {
        const size_t module = (uintptr_t)place->source / 8 * 331;
        lines_run[(module + (size_t)place->currentline) % sizeof lines_run] = 1;
    }
}

static void check_lua(lua_State *lua, int status)
{
    check(status == 0, __FILE__, __LINE__, status ? lua_tostring(lua, -1) : "");
}

/* The context's cache links its blocks through poisoned memory. */
const char *__lsan_default_options(void);
__attribute__((visibility("default"))) const char *__lsan_default_options(void)
{
    return "use_poisoned=1";
}

/* LeakSanitizer cannot see into LuaJIT's own heap. */
static void *reallocate(void *data, void *block, size_t old_size, size_t size)
{
    (void)data, (void)old_size;
    if (size > 0)
        return realloc(block, size);
    free(block);
    return NULL;
}

/* Leaves the script's function on the stack. */
static lua_State *start(void)
{
    lua_State *lua = lua_newstate(reallocate, NULL);
    luaL_openlibs(lua);
    check_lua(lua, lua_cpcall(lua, luaopen_tycho, NULL));
    check_lua(lua, luaL_dofile(lua, FOLDER "/accumulators.lua"));
#ifdef WITH_LIBFUZZER
    luaJIT_setmode(lua, 0, LUAJIT_MODE_ENGINE | LUAJIT_MODE_OFF);
    lua_sethook(lua, count_line, LUA_MASKLINE, 0);
#else
    (void)count_line;
#endif
    return lua;
}

static lua_State *running;

/* LuaJIT's compiler points outside its buffer, which LeakSanitizer would take for a leak. */
static void stop(void)
{
    lua_close(running);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    if (!running) {
        running = start();
        CHECK(atexit(stop) == 0);
    }
    lua_State *lua = running;
    lua_pushvalue(lua, -1);
    lua_pushlstring(lua, (const char *)bytes, length);
    check_lua(lua, lua_pcall(lua, 1, 0, 0));
    return 0;
}
