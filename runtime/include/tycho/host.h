/* The host library: Lua states with Tycho in them, for programs that run their users' scripts.
 *
 * - A state, its context and their tensors are used by one thread at a time. Only ty_state_cancel
 *   may be called meanwhile. Separate states share nothing.
 * - A function that fails leaves a message for ty_state_error, and the state stays usable. */
#ifndef TYCHO_HOST_H
#define TYCHO_HOST_H

#include <stddef.h>
#include <string.h>

#include "tycho/tycho.h"

typedef struct ty_state ty_state;
struct lua_State;

/* Zero is the default for every field. */
typedef struct {
    int32_t threads;      /* the most that an operation uses; 1 starts none */
    double time_limit;    /* seconds for each run or call */
    int64_t memory_limit; /* bytes of Lua data and tensors together; at least 1 MiB */
    bool restricted;      /* no ffi, debug, bytecode, files, processes or pointers */
    /* Lets LuaJIT compile the scripts' own code. A compiled loop cannot be stopped, so the state
     * takes no limits, and cancelling it stops only tensor operations. */
    bool compile_scripts;
    /* Receives what `print` and `io.write` would send to standard output. It must not use the
     * state. */
    void (*print)(void *print_data, const char *text, size_t length);
    void *print_data;
} ty_state_options;

/* `options` may be NULL. After a failure, give *created to ty_state_error and ty_state_free. */
TY_API ty_status ty_state_new(ty_state **created, const ty_state_options *options);

/* Not from inside a host function. Tensors that the host holds may still be released. */
TY_API void ty_state_free(ty_state *state);

/* The context of the state's tensors. The state frees it, and manages its memory limit, deadline
 * and cancellation. */
TY_API ty_context *ty_state_context(const ty_state *state);

/* Why the last run or call failed, with a traceback if a script was running. */
TY_API const char *ty_state_error(const ty_state *state);

/* Changes the time limit of later runs and calls; 0 removes it. */
TY_API ty_status ty_state_set_time_limit(ty_state *state, double seconds);

/* Stops the run or call in progress with TY_CANCELLED. Gives false, and does nothing, if there is
 * none. Safe from any thread and from signal handlers. */
TY_API bool ty_state_cancel(ty_state *state);

typedef int32_t ty_lua_type;
enum {
    TY_LUA_NIL,
    TY_LUA_BOOLEAN,
    TY_LUA_NUMBER,
    TY_LUA_INTEGER, /* an int64_t cdata; `number` holds it too, rounded */
    TY_LUA_STRING,
    TY_LUA_TENSOR,
    TY_LUA_OTHER /* a table, a function or the like, which cannot cross */
};

enum {
    TY_MAX_LUA_VALUES = 32 /* arguments or results of one call */
};

/* The fields that do not apply are zero. */
typedef struct {
    ty_lua_type type;
    bool boolean;
    double number;
    int64_t integer;
    const char *string; /* a string from Lua has a NUL after its `length` bytes */
    size_t length;
    ty_tensor *tensor;
} ty_lua_value;

static inline ty_lua_value ty_lua_boolean(bool boolean)
{
    const ty_lua_value value = {TY_LUA_BOOLEAN, boolean, 0, 0, NULL, 0, NULL};
    return value;
}

static inline ty_lua_value ty_lua_number(double number)
{
    const ty_lua_value value = {TY_LUA_NUMBER, false, number, 0, NULL, 0, NULL};
    return value;
}

static inline ty_lua_value ty_lua_integer(int64_t integer)
{
    const ty_lua_value value = {TY_LUA_INTEGER, false, (double)integer, integer, NULL, 0, NULL};
    return value;
}

static inline ty_lua_value ty_lua_string(const char *text)
{
    const ty_lua_value value = {TY_LUA_STRING, false, 0, 0, text, text ? strlen(text) : 0, NULL};
    return value;
}

static inline ty_lua_value ty_lua_tensor(ty_tensor *tensor)
{
    const ty_lua_value value = {TY_LUA_TENSOR, false, 0, 0, NULL, 0, tensor};
    return value;
}

/* These three give TY_SCRIPT_ERROR if the script fails, TY_CANCELLED if it is cancelled or passes
 * the time limit, and TY_OUT_OF_MEMORY. `name`, which may be NULL, labels the code in messages. */
TY_API ty_status ty_run_string(ty_state *state, const char *code, const char *name);
TY_API ty_status ty_run_file(ty_state *state, const char *path);

/* Calls a global function. The script takes its own references to tensors, and may keep them. */
TY_API ty_status ty_call(ty_state *state, const char *function, int32_t count,
                         const ty_lua_value *arguments);

/* What the last run or call returned, counted from 0; nil past the end. Strings and tensors last
 * until the next run, call or ty_register has ended. Use ty_retain to keep a tensor longer. */
TY_API int32_t ty_result_count(const ty_state *state);
TY_API ty_lua_value ty_result(const ty_state *state, int32_t index);

/* Returns NULL, or the message of an error to raise in the script. It borrows the arguments, and
 * may run and call scripts. The state copies a string in *result, and takes over the reference to
 * a tensor there. */
typedef const char *(*ty_host_function)(ty_state *state, void *data, int32_t count,
                                        const ty_lua_value *arguments, ty_lua_value *result);

/* Makes `function` a global of the scripts. */
TY_API ty_status ty_register(ty_state *state, const char *name, ty_host_function function,
                             void *data);

/* Opens Tycho in a LuaJIT state of the host's own, as require("tycho") does, and returns `ty`. */
TY_API int luaopen_tycho(struct lua_State *state);

#endif
