/* The host library: calls in and out, limits, and good manners. */
#include <dirent.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"
#include "tycho/host.h"

#define RUN(state, code) \
    check_run(state, ty_run_string(state, "local ty = require('tycho') " code, NULL), __LINE__)
#define RUN_FAILS(state, code, status, text)                                             \
    (CHECK(ty_run_string(state, "local ty = require('tycho') " code, NULL) == (status)), \
     check(strstr(ty_state_error(state), text) != NULL, __FILE__, __LINE__,              \
           ty_state_error(state)))

/* Takes many seconds, in one call of a kernel. */
#define ENDLESS_KERNEL "ty.ones({1}):broadcast_to({2^36}):sum()"

static void check_run(const ty_state *state, ty_status status, int line)
{
    check(status == TY_OK, __FILE__, line, ty_state_error(state));
}

static ty_state *new_state(ty_state_options options)
{
    ty_state *state;
    const ty_status status = ty_state_new(&state, &options);
    check_run(state, status, __LINE__);
    return state;
}

static void check_usable(ty_state *state)
{
    RUN(state, "return (ty.arange(1000) * 2):sum():item()");
    CHECK(ty_result(state, 0).number == 999000);
}

static void values_cross_both_ways(void)
{
    ty_state *state = new_state((ty_state_options){0});
    ty_context *context = ty_state_context(state);
    float data[] = {1, 2, 3};
    ty_tensor *x;
    CHECK(ty_wrap(context, &x, TY_FLOAT32, 1, (int64_t[]){3}, NULL, data, false, NULL, NULL) ==
          TY_OK);
    RUN(state, "function f(x, k, text, flag, big, none) kept = x x:mul(k, { out = x }) "
               "return x + 1, k, text .. '\\0!', not flag, big + 1, none, {} end");
    const ty_lua_value arguments[] = {ty_lua_tensor(x),         ty_lua_number(2),
                                      ty_lua_string("a"),       ty_lua_boolean(false),
                                      ty_lua_integer(1L << 60), {.type = TY_LUA_NIL}};
    CHECK(ty_call(state, "f", 6, arguments) == TY_OK && ty_result_count(state) == 7);
    CHECK(data[2] == 6 && ty_result(state, 1).number == 2 && ty_result(state, 3).boolean);
    CHECK(ty_result(state, 2).length == 3 && memcmp(ty_result(state, 2).string, "a\0!", 4) == 0);
    CHECK(ty_result(state, 4).integer == (1L << 60) + 1 && ty_result(state, 5).type == TY_LUA_NIL);
    CHECK(ty_result(state, 6).type == TY_LUA_OTHER && ty_result(state, 7).type == TY_LUA_NIL);

    CHECK(ty_revoke(context, x) == TY_OK);
    const ty_lua_value result = ty_result(state, 0);
    ty_retain(result.tensor);
    RUN_FAILS(state, "return kept:sum()", TY_SCRIPT_ERROR, "revoked");
    CHECK_FAILS(ty_call(state, "f", 1, arguments), ty_state_error(state), "revoked");
    CHECK(ty_read(context, data, TY_FLOAT32, result.tensor) == TY_OK && data[2] == 7);
    ty_state_free(state);
    ty_release(result.tensor);
    ty_release(x);
}

static void results_may_be_the_next_arguments(void)
{
    ty_state *state = new_state((ty_state_options){0});
    RUN(state, "function step(x, s) collectgarbage() return x + 1, s .. 'x' end "
               "return ty.zeros({ 2 }), ''");
    for (int i = 0; i < 1500; i++) {
        const ty_lua_value last[] = {ty_result(state, 0), ty_result(state, 1)};
        CHECK(ty_call(state, "step", 2, last) == TY_OK);
    }
    double values[2];
    CHECK(ty_read(ty_state_context(state), values, TY_FLOAT64, ty_result(state, 0).tensor) ==
          TY_OK);
    CHECK(values[1] == 1500 && ty_result(state, 1).length == 1500);
    ty_state_free(state);
}

static void errors_come_with_a_traceback(void)
{
    ty_state *state = new_state((ty_state_options){0});
    CHECK(ty_run_string(state, "function inner()\nerror('boom') end\nfunction f() inner() end",
                        "game") == TY_OK);
    CHECK(ty_call(state, "f", 0, NULL) == TY_SCRIPT_ERROR && ty_result_count(state) == 0);
    CHECK(strstr(ty_state_error(state), "game:2: boom\nstack traceback:"));
    CHECK(strstr(ty_state_error(state), "game:3:"));
    CHECK_FAILS(ty_call(state, "g", 0, NULL), ty_state_error(state), "no global function 'g'");
    CHECK_FAILS(ty_call(state, "f", 1, NULL), ty_state_error(state), "NULL");
    CHECK_FAILS(ty_run_file(state, "/no/such.lua"), ty_state_error(state), "/no/such.lua");
    RUN_FAILS(state, "x = = 1", TY_SCRIPT_ERROR, "script:1: unexpected symbol");
    RUN_FAILS(state, "error({})", TY_SCRIPT_ERROR, "raised a table");
    RUN_FAILS(state, "os.exit(0)", TY_SCRIPT_ERROR, "cannot end its host");
    RUN_FAILS(state, "local x = ty.ones({1}) x:free() return x", TY_SCRIPT_ERROR, "freed");
    RUN_FAILS(state, "return unpack({}, 1, 33)", TY_SCRIPT_ERROR, "the limit is 32");
    RUN_FAILS(state, "local function f() return 1 + f() end f()", TY_SCRIPT_ERROR, "overflow");
    RUN_FAILS(state, "local function f() ('x'):gsub('x', f) end f()", TY_SCRIPT_ERROR, "overflow");
    RUN_FAILS(state, "local function f() coroutine.wrap(f)() end f()", TY_SCRIPT_ERROR, "overflow");

    ty_context *other;
    ty_tensor *foreign;
    CHECK(ty_context_new(&other) == TY_OK);
    CHECK(ty_new(other, &foreign, TY_INT8, 0, NULL, NULL) == TY_OK);
    CHECK_FAILS(ty_call(state, "f", 1, (ty_lua_value[]){ty_lua_tensor(foreign)}),
                ty_state_error(state), "another context");
    ty_release(foreign);
    ty_context_free(other);
    check_usable(state);
    ty_state_free(state);
}

static void bad_options_are_refused(void)
{
    const ty_state_options bad[] = {{.threads = -1},
                                    {.time_limit = -1},
                                    {.memory_limit = 100},
                                    {.time_limit = 1, .compile_scripts = true}};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        ty_state *state;
        CHECK(ty_state_new(&state, &bad[i]) == TY_BAD_ARGUMENT && *ty_state_error(state));
        CHECK(ty_run_string(state, "return 1", NULL) == TY_BAD_ARGUMENT);
        ty_state_free(state);
    }
}

/* negate(x) gives -x, after calling the script's function `meanwhile`. */
static const char *negate(ty_state *state, void *data, int32_t count, const ty_lua_value *arguments,
                          ty_lua_value *result)
{
    ty_context *context = ty_state_context(state);
    ++*(int *)data;
    if (count != 1 || arguments[0].type != TY_LUA_TENSOR)
        return "expected a tensor";
    if (ty_call(state, "meanwhile", 0, NULL) != TY_OK)
        return ty_state_error(state);
    result->type = TY_LUA_TENSOR;
    if (ty_map(context, &result->tensor, TY_NEG, arguments[0].tensor, NULL, NULL) != TY_OK)
        return ty_error(context);
    return NULL;
}

static void append(void *data, const char *text, size_t length)
{
    strncat(data, text, length);
}

static void scripts_call_the_host(void)
{
    char printed[64] = "";
    int calls = 0;
    ty_state *state =
        new_state((ty_state_options){.restricted = true, .print = append, .print_data = printed});
    CHECK(ty_register(state, "negate", negate, &calls) == TY_OK);
    RUN(state, "local x = ty.tensor({ 1, 2 }) function meanwhile() x:free() end "
               "print(coroutine.wrap(function() return negate(x)[2] end)(), nil, true)");
    CHECK(strcmp(printed, "-2\tnil\ttrue\n") == 0);
    RUN_FAILS(state, "negate(1)", TY_SCRIPT_ERROR, "script:1: negate: expected a tensor");
    RUN_FAILS(state, "function meanwhile() error('inner') end negate(ty.ones({1}))",
              TY_SCRIPT_ERROR, "negate: script:1: inner");
    CHECK(ty_state_set_time_limit(state, 0.02) == TY_OK);
    RUN_FAILS(state, "function meanwhile() repeat until false end pcall(negate, ty.ones({1})) f()",
              TY_CANCELLED, "time limit");
    CHECK(calls == 4);
    ty_state_free(state);

    printed[0] = '\0';
    state = new_state((ty_state_options){.print = append, .print_data = printed});
    RUN(state, "io.write('a', 1, '\\n')");
    CHECK(strcmp(printed, "a1\n") == 0);
    ty_state_free(state);
}

static void a_time_limit_stops_every_kind_of_loop(void)
{
    static const char *const endless[] = {
        "while true do end",
        "local function f() return f() end f()",
        "return pcall(function() while true do end end)",
        ("local ty = require('tycho') pcall(function() " ENDLESS_KERNEL " end)"),
        "::again:: goto again",
        "while true do pcall(function() while true do end end) end",
        "local function spin() while true do end end while true do xpcall(spin, spin) end",
        "xpcall(error, function() while true do end end) while true do end",
        "while true do coroutine.resume(coroutine.create(function() repeat until false end)) end",
        "load('for i = 1, math.huge do end')()",
        "table.sort({ 3, 2, 1 }, function() while true do end end)",
        ("local ty = require('tycho') while true do pcall(function() " ENDLESS_KERNEL " end) end"),
        "local ty = require('tycho') ty.scope(function() repeat ty.ones({ 3 }) until false end)",
    };
    for (int restricted = 0; restricted < 2; restricted++) {
        ty_state *state = new_state((ty_state_options){.restricted = restricted});
        for (size_t i = 0; i < sizeof endless / sizeof *endless; i++) {
            CHECK(ty_state_set_time_limit(state, 0.01) == TY_OK);
            CHECK(ty_run_string(state, endless[i], NULL) == TY_CANCELLED);
            CHECK(ty_state_set_time_limit(state, 0) == TY_OK);
            check_usable(state);
        }
        ty_state_free(state);
    }
}

/* Each round stops somewhere else, often while tensors are adopted, swept or collected. */
static void interruptions_lose_no_tensor(void)
{
    ty_state *state = new_state((ty_state_options){.threads = 1});
    RUN(state, "kept = {} for i = 1, 300 do kept[i] = ty.full({ 2 }, i) end "
               "function churn() while true do for i = 1, 300 do kept[i] = kept[i] + 0 end end end "
               "function live() return ty.memory({ collect = true }).live end "
               "for _ = 1, 10 do for i = 1, 300 do kept[i] = kept[i] + 0 end end return live()");
    const double live = ty_result(state, 0).number;
    for (int round = 1; round <= 400; round++) {
        CHECK(ty_state_set_time_limit(state, 3e-6 * round) == TY_OK);
        CHECK(ty_call(state, "churn", 0, NULL) == TY_CANCELLED);
    }
    CHECK(ty_state_set_time_limit(state, 0) == TY_OK);
    RUN(state, "for i = 1, 300 do assert(kept[i][2] == i) end return live()");
    CHECK(ty_result(state, 0).number == live);
    ty_state_free(state);
}

static void interruptions_leave_no_derivative_half_taken(void)
{
    ty_state *state = new_state((ty_state_options){.restricted = true});
    RUN(state, "x = ty.tensor({ 1, 2, 3 }) function f(a) return (a ^ 3):sum() end "
               "function slope() return ty.compile(ty.grad(f))(x):sum():item() end "
               "function churn() while true do slope() ty.hessian(f)(x) end end");
    for (int round = 1; round <= 100; round++) {
        CHECK(ty_state_set_time_limit(state, 2e-5 * round) == TY_OK);
        CHECK(ty_call(state, "churn", 0, NULL) == TY_CANCELLED);
        CHECK(ty_state_set_time_limit(state, 0) == TY_OK);
        CHECK(ty_call(state, "slope", 0, NULL) == TY_OK && ty_result(state, 0).number == 42);
    }
    ty_state_free(state);
}

static void *cancel_once_running(void *state)
{
    while (!ty_state_cancel(state))
        usleep(5000);
    return NULL;
}

static void another_thread_may_cancel(void)
{
    ty_state *state = new_state((ty_state_options){0});
    CHECK(!ty_state_cancel(state));
    check_usable(state);
    for (int kernel = 0; kernel < 2; kernel++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, cancel_once_running, state) == 0);
        if (kernel)
            RUN_FAILS(state, ENDLESS_KERNEL, TY_CANCELLED, "interrupted");
        else
            RUN_FAILS(state, "while true do end", TY_CANCELLED, "interrupted");
        CHECK(pthread_join(thread, NULL) == 0);
        check_usable(state);
    }
    ty_state_free(state);
}

static void the_memory_limit_covers_lua_and_tensors_but_not_garbage(void)
{
    ty_state *state = new_state((ty_state_options){.memory_limit = 16 << 20});
    RUN(state, "local live = ty.zeros({ 10 * 2^20 }, 'int8') for i = 1, 40 do "
               "local text = ('x'):rep(2^20) .. i "
               "ty.zeros({ 2^20 }, 'int8') for j = 1, 1e4 do local t = { j } end end");
    RUN_FAILS(state, "local t = {} for i = 1, 1e9 do t[i] = {} end", TY_OUT_OF_MEMORY, "memory");
    RUN_FAILS(state, "local t = {} while true do pcall(function() t = { t } end) end",
              TY_OUT_OF_MEMORY, "memory limit");
    RUN_FAILS(state, "return ('x'):rep(2^30)", TY_OUT_OF_MEMORY, "memory");
    RUN_FAILS(state, "local s = 'x' while true do s = s .. s end", TY_OUT_OF_MEMORY, "memory");
    RUN_FAILS(state, "ty.zeros({ 2^22 })", TY_OUT_OF_MEMORY, "out of memory");
    RUN_FAILS(state, "local t = {} for i = 1, 1e9 do t[i] = ty.ones({ 1 }) end", TY_OUT_OF_MEMORY,
              "memory");
    RUN_FAILS(state, "ty.ones({ 1 }):broadcast_to({ 100, 100, 150 }):totable()", TY_OUT_OF_MEMORY,
              "memory");

    RUN(state, "array = require('ffi').new('char[?]', 8 * 2^20)");
    RUN_FAILS(state, "ty.zeros({ 2^20 })", TY_OUT_OF_MEMORY, "out of memory");
    RUN(state, "array = nil tensor = ty.zeros({ 2^20 })");
    RUN_FAILS(state, "local a = require('ffi').new('char[?]', 8 * 2^20) return #a",
              TY_OUT_OF_MEMORY, "memory limit");

    RUN_FAILS(state, "return ty.ones({ 2000, 1 }) + ty.ones({ 2000 })", TY_OUT_OF_MEMORY, "memory");

    ty_tensor *own;
    RUN(state, "tensor = nil");
    CHECK(ty_new(ty_state_context(state), &own, TY_INT8, 1, (int64_t[]){10 << 20}, NULL) == TY_OK);
    RUN_FAILS(state, "ty.zeros({ 2^20 })", TY_OUT_OF_MEMORY, "out of memory");
    ty_release(own);

    RUN_FAILS(state, "while true do chain = { chain } end", TY_OUT_OF_MEMORY, "memory limit");
    RUN(state, "chain = nil");
    RUN(state, "ty.zeros({ 2^20 })");
    check_usable(state);
    ty_state_free(state);
}

static void buffers_that_scripts_drop_are_released(void)
{
    enum {
        BYTES = 4 << 20
    };
    ty_state *state = new_state((ty_state_options){0});
    ty_context *context = ty_state_context(state);
    RUN(state, "function frame(x) end");
    for (int i = 0; i < 100; i++) {
        void *data = malloc(BYTES);
        ty_tensor *x;
        CHECK(ty_wrap(context, &x, TY_INT8, 1, (int64_t[]){BYTES}, NULL, data, true, free, data) ==
              TY_OK);
        CHECK(ty_call(state, "frame", 1, (ty_lua_value[]){ty_lua_tensor(x)}) == TY_OK);
        ty_release(x);
        CHECK(ty_get(context, TY_HELD_BYTES) < 64 << 20);
    }
    ty_state_free(state);
}

static void finalisers_may_use_tensors_while_the_state_closes(void)
{
    char printed[64] = "";
    ty_state *state = new_state((ty_state_options){.print = append, .print_data = printed});
    RUN(state, "local ffi, x = require('ffi'), ty.ones({ 3 }) "
               "last = ffi.gc(ffi.new('int[1]'), function() print((x + 1):sum():item()) end)");
    ty_state_free(state);
    CHECK(strcmp(printed, "6\n") == 0);
}

static void *use_own_state(void *unused)
{
    ty_state *state =
        new_state((ty_state_options){.threads = 1, .time_limit = 600, .memory_limit = 64 << 20});
    RUN(state, "local x = ty.arange(1e5) local total = 0 "
               "for _ = 1, 50 do total = total + (x * 2 + 1):sum():item() end return total");
    CHECK(ty_result(state, 0).number == 50 * 1e10);
    ty_state_free(state);
    return unused;
}

static void states_run_on_separate_threads(void)
{
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        CHECK(pthread_create(&threads[i], NULL, use_own_state, NULL) == 0);
    for (int i = 0; i < 4; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
}

/* Counts the process's threads: all, or those that are not asleep. */
static int count_threads(bool awake_only)
{
    DIR *tasks = opendir("/proc/self/task");
    int count = 0;
    CHECK(tasks != NULL);
    for (const struct dirent *task; (task = readdir(tasks));) {
        char path[300];
        char line[300];
        (void)snprintf(path, sizeof path, "/proc/self/task/%s/stat", task->d_name);
        FILE *file = task->d_name[0] == '.' ? NULL : fopen(path, "r");
        if (!file)
            continue;
        count += fgets(line, sizeof line, file) && (!awake_only || strstr(line, ") R "));
        (void)fclose(file);
    }
    closedir(tasks);
    return count;
}

static void one_thread_means_none_of_its_own(void)
{
    const int before = count_threads(false);
    struct sigaction actions[2][32];
    for (int i = 1; i < 32; i++)
        sigaction(i, NULL, &actions[0][i]);
    ty_state *state = new_state((ty_state_options){.threads = 1, .time_limit = 600});
    RUN(state, "ty.arange(2^22):sum() local a = ty.ones({ 300, 300 }) a:matmul(a) "
               "assert(not pcall(ty.set_threads, 2))");
    CHECK(count_threads(false) == before);
    for (int i = 1; i < 32; i++) {
        sigaction(i, NULL, &actions[1][i]);
        CHECK(actions[0][i].sa_handler == actions[1][i].sa_handler);
    }
    ty_state_free(state);
}

static void workers_sleep_when_idle_and_a_fork_does_without_them(void)
{
    ty_state *state = new_state((ty_state_options){.threads = 2});
    RUN(state, "function work() local a = ty.ones({ 300, 300 }) "
               "return (ty.ones({ 2^22 }):sum() + a:matmul(a):sum()):item() end work()");
    CHECK(count_threads(false) > 1);
    for (int tries = 0; count_threads(true) > 1; tries++) {
        CHECK(tries < 3000);
        usleep(10000);
    }
    const pid_t child = fork();
    if (child == 0) {
        alarm(120);
        _exit(ty_call(state, "work", 0, NULL) != TY_OK ||
              ty_result(state, 0).number != (1 << 22) + 27e6);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    ty_state_free(state);
}

int main(void)
{
    one_thread_means_none_of_its_own();
    values_cross_both_ways();
    results_may_be_the_next_arguments();
    errors_come_with_a_traceback();
    bad_options_are_refused();
    scripts_call_the_host();
    a_time_limit_stops_every_kind_of_loop();
    interruptions_lose_no_tensor();
    interruptions_leave_no_derivative_half_taken();
    another_thread_may_cancel();
    the_memory_limit_covers_lua_and_tensors_but_not_garbage();
    buffers_that_scripts_drop_are_released();
    finalisers_may_use_tensors_while_the_state_closes();
    states_run_on_separate_threads();
    /* ThreadSanitizer cannot see how OpenMP's threads synchronise, so it runs without them. */
    if (!getenv("OMP_THREAD_LIMIT"))
        workers_sleep_when_idle_and_a_fork_does_without_them();
    return 0;
}
