/* Holds a state to its time and memory limits, and lets others cancel it.
 *
 * All of it happens on the state's own thread: a count hook looks at the clock, the memory and the
 * cancellation flag, and kernels look at the context's deadline. A script that must stop gets an
 * error at each of its instructions, so it cannot catch it. */
#ifndef TY_HOST_WATCH_H
#define TY_HOST_WATCH_H

#include <lua.h>
#include <stdatomic.h>

#include "tycho/host.h"

typedef struct {
    atomic_int activity;
    int64_t deadline;
    uintptr_t stack_top;
    ty_status stop; /* why the script is being stopped, or TY_OK */
    const char *reason;
    int waited; /* instructions since there was a reason to break in */

    lua_Alloc allocate; /* LuaJIT's own allocator */
    void *allocator;
    int64_t lua_bytes, reported_bytes;
    int64_t tolerated_bytes; /* the limit, or more while live data are known to be above it */
    bool over_limit;
    bool in_script;
} ty_watch;

void ty_watch_install(ty_state *state);
void ty_watch_remove(ty_state *state);

/* Bracket the outermost call. */
void ty_watch_begin(ty_state *state);
void ty_watch_end(ty_state *state);

/* The memory limit refuses nothing to the host's own code, which cannot collect a script's garbage.
 */
void ty_watch_hand_over(ty_state *state, bool to_script);

/* After the outermost call: frees what it left of memory past the limit. */
void ty_watch_reclaim(ty_state *state, ty_status outcome);

/* The limit that the call in progress has met, or TY_OK. */
ty_status ty_watch_verdict(ty_state *state);

#endif
