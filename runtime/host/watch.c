#include "watch.h"

#include <lauxlib.h>
#include <math.h>
#include <stdlib.h>

#include "runtime/core/clock.h"
#include "state.h"

enum {
    IDLE,
    RUNNING,
    BEING_CANCELLED,
    CANCELLED
};

enum {
    /* Instructions between looks. Each look ends the recording of a trace, so fewer would keep
     * Tycho's own code from being compiled. */
    INTERVAL = 1000,
    /* Instructions of Tycho's own code to wait through for one of the script's. */
    PATIENCE = 100000,
    /* Lua's heap is counted in steps of this many bytes. */
    MEMORY_STEP = 16 << 10,
    /* What a state whose live data are past the limit may still take, to be able to drop them. */
    HEADROOM = 128 << 10,
    /* LuaJIT does not bound recursion through C, such as gsub's callbacks or nested coroutines. */
    C_STACK_BYTES = 1 << 20
};

static void look(lua_State *lua, lua_Debug *frame);

static void look_after(const ty_state *state, int instructions)
{
    lua_sethook(state->lua, look, LUA_MASKCOUNT, instructions);
}

static int64_t used_bytes(const ty_state *state)
{
    return state->watch.lua_bytes + ty_get(state->context, TY_LIVE_BYTES);
}

/* Leaves tensors what Lua does not take. */
static void share_memory(ty_state *state)
{
    ty_watch *watch = &state->watch;
    const int64_t limit = state->options.memory_limit;
    const int64_t used = used_bytes(state);
    watch->reported_bytes = watch->lua_bytes;
    const int64_t share = limit > watch->lua_bytes ? limit - watch->lua_bytes : 1;
    ty_set(state->context, TY_MEMORY_LIMIT, watch->in_script ? share : 0);
    if (used <= limit)
        watch->tolerated_bytes = limit;
    watch->over_limit = used > watch->tolerated_bytes;
}

void ty_watch_hand_over(ty_state *state, bool to_script)
{
    state->watch.in_script = to_script;
    if (state->options.memory_limit)
        share_memory(state);
}

/* An allocator cannot collect garbage, so it lets Lua pass the limit and calls for a look. It
 * refuses only what cannot be garbage's fault. */
static void *allocate(void *data, void *block, size_t old_size, size_t size)
{
    ty_state *state = data;
    ty_watch *watch = &state->watch;
    const int64_t limit = state->options.memory_limit;
    const int64_t growth = (int64_t)size - (int64_t)old_size;
    if (limit && growth > 0 && watch->in_script &&
        (growth > limit || used_bytes(state) + growth > 2 * limit))
        return NULL;
    void *result = watch->allocate(watch->allocator, block, old_size, size);
    if (!result && size > 0)
        return NULL;
    watch->lua_bytes += growth;
    if (limit && llabs(watch->lua_bytes - watch->reported_bytes) >= MEMORY_STEP) {
        share_memory(state);
        if (watch->over_limit && growth > 0)
            look_after(state, 1);
    }
    if (growth >= 16L * MEMORY_STEP) /* filling so much takes longer than many instructions */
        look_after(state, 1);
    return result;
}

static void stop(ty_watch *watch, ty_status status, const char *reason)
{
    if (watch->stop != TY_OK)
        return;
    watch->stop = status;
    watch->reason = reason;
}

static void collect(ty_state *state, lua_State *lua, ty_kept collector)
{
    ty_push_kept(state, lua, collector);
    if (lua_pcall(lua, 0, 0, 0) != 0)
        lua_pop(lua, 1);
    share_memory(state);
}

void ty_watch_reclaim(ty_state *state, ty_status outcome)
{
    const int64_t limit = state->options.memory_limit;
    if (limit && (outcome == TY_OUT_OF_MEMORY || state->watch.tolerated_bytes > limit))
        collect(state, state->lua, TY_KEPT_COLLECT_THOROUGHLY);
}

static void enforce_memory_limit(ty_state *state, lua_State *lua)
{
    ty_watch *watch = &state->watch;
    collect(state, lua, TY_KEPT_COLLECT);
    if (watch->over_limit)
        collect(state, lua, TY_KEPT_COLLECT_THOROUGHLY);
    if (watch->over_limit) {
        stop(watch, TY_OUT_OF_MEMORY, "out of memory: the script passed its memory limit");
        watch->tolerated_bytes = used_bytes(state) + HEADROOM;
        watch->over_limit = false;
    }
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_script(lua_State *lua, lua_Debug *frame)
{
    lua_getinfo(lua, "Sl", frame);
    return frame->currentline > 0 && !starts_with(frame->source, "=[tycho");
}

/* Whether code is running that an error or a sweep would leave with a lost or stale C tensor. */
static bool holds_raw_handles(lua_State *lua)
{
    lua_Debug frame;
    for (int level = 0; level < 4 && lua_getstack(lua, level, &frame); level++) {
        lua_getinfo(lua, "S", &frame);
        if (starts_with(frame.source, "=[tycho.handles]") ||
            (level == 0 && (starts_with(frame.source, "=[tycho.native") ||
                            starts_with(frame.source, "=[tycho.tensor]"))))
            return true;
    }
    return false;
}

ty_status ty_watch_verdict(ty_state *state)
{
    ty_watch *watch = &state->watch;
    if (atomic_load_explicit(&watch->activity, memory_order_relaxed) > RUNNING)
        stop(watch, TY_CANCELLED, "interrupted");
    else if (watch->deadline && ty_nanoseconds() >= watch->deadline)
        stop(watch, TY_CANCELLED, "the time limit has passed");
    return watch->stop;
}

/* Tycho's own code gets time to finish or to clean up, and is broken into only in a long loop. */
static bool may_break_in(ty_watch *watch, lua_State *lua, lua_Debug *frame)
{
    if (!is_script(lua, frame) && (++watch->waited < PATIENCE || holds_raw_handles(lua)))
        return false;
    watch->waited = 0;
    return true;
}

static void look(lua_State *lua, lua_Debug *frame)
{
    void *data;
    lua_getallocf(lua, &data);
    ty_state *state = data;
    ty_watch *watch = &state->watch;
    if (state->depth == 0)
        return;
    if (watch->stack_top > (uintptr_t)__builtin_frame_address(0) + C_STACK_BYTES)
        stop(watch, TY_SCRIPT_ERROR, "C stack overflow");
    const bool due = ty_watch_verdict(state) != TY_OK || watch->over_limit;
    const bool acts = due && may_break_in(watch, lua, frame);
    if (acts && watch->stop == TY_OK)
        enforce_memory_limit(state, lua);
    const int interval = watch->stop != TY_OK || watch->over_limit ? 1 : INTERVAL;
    if (lua_gethookcount(lua) != interval)
        look_after(state, interval);
    if (!acts || watch->stop == TY_OK)
        return;
    if (is_script(lua, frame))
        lua_pushfstring(lua, "%s:%d: %s", frame->short_src, frame->currentline, watch->reason);
    else
        lua_pushstring(lua, watch->reason);
    lua_error(lua);
}

void ty_watch_install(ty_state *state)
{
    ty_watch *watch = &state->watch;
    watch->allocate = lua_getallocf(state->lua, &watch->allocator);
    watch->lua_bytes =
        1024L * lua_gc(state->lua, LUA_GCCOUNT, 0) + lua_gc(state->lua, LUA_GCCOUNTB, 0);
    lua_setallocf(state->lua, allocate, state);
    watch->tolerated_bytes = state->options.memory_limit;
    look_after(state, INTERVAL);
}

/* LuaJIT frees its arena only if it finds its own allocator in place. */
void ty_watch_remove(ty_state *state)
{
    if (!state->watch.allocate)
        return;
    lua_sethook(state->lua, NULL, 0, 0);
    lua_setallocf(state->lua, state->watch.allocate, state->watch.allocator);
}

void ty_watch_begin(ty_state *state)
{
    ty_watch *watch = &state->watch;
    if (state->options.time_limit > 0) {
        watch->deadline = ty_nanoseconds() + (int64_t)(1e9 * fmin(state->options.time_limit, 1e9));
        ty_set(state->context, TY_DEADLINE, watch->deadline);
    }
    if (state->depth == 0)
        watch->stack_top = (uintptr_t)__builtin_frame_address(0);
    atomic_store_explicit(&watch->activity, RUNNING, memory_order_release);
}

void ty_watch_end(ty_state *state)
{
    ty_watch *watch = &state->watch;
    int activity = RUNNING;
    if (!atomic_compare_exchange_strong(&watch->activity, &activity, IDLE)) {
        while (activity == BEING_CANCELLED)
            activity = atomic_load(&watch->activity);
        ty_cancel(state->context, false);
        atomic_store(&watch->activity, IDLE);
    }
    if (watch->deadline)
        ty_set(state->context, TY_DEADLINE, 0);
    watch->deadline = 0;
    watch->stop = TY_OK;
    watch->waited = 0;
}

bool ty_state_cancel(ty_state *state)
{
    int activity = RUNNING;
    if (!state)
        return false;
    if (!atomic_compare_exchange_strong(&state->watch.activity, &activity, BEING_CANCELLED))
        return activity != IDLE;
    ty_cancel(state->context, true);
    atomic_store(&state->watch.activity, CANCELLED);
    return true;
}
