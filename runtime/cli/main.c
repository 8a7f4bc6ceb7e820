/* The tycho executable: a host like any other. It reads the options that shape its state, and
 * leaves the rest of the command line to lua/tycho/cli.lua. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "host/state.h"
#include "repl.h"

enum {
    MISUSE = 2,
    MIB = 1 << 20
};

typedef struct {
    int count;
    char **words;
    int next; /* the first word that is still to be understood */
    bool is_interactive;
} command_line;

static bool take_option(command_line *command, const char *name)
{
    const bool found =
        command->next < command->count && strcmp(command->words[command->next], name) == 0;
    command->next += found;
    return found;
}

/* Takes the value of the option just taken, or exits. */
static double take_number(command_line *command, const char *wanted, double least, double most,
                          bool whole)
{
    const char *option = command->words[command->next - 1];
    const char *word = command->next < command->count ? command->words[command->next++] : "";
    char *end;
    const double value = strtod(word, &end);
    if (*word && !*end && value >= least && value <= most && (!whole || value == floor(value)))
        return value;
    (void)fprintf(stderr, "tycho: %s needs %s, got '%s' (see tycho --help)\n", option, wanted,
                  word);
    exit(MISUSE);
}

static ty_state_options take_options(command_line *command)
{
    ty_state_options options = {0};
    for (;;) {
        if (take_option(command, "--threads"))
            options.threads =
                (int32_t)take_number(command, "a count from 1 to 256", 1, TY_MAX_THREADS, true);
        else if (take_option(command, "--time-limit"))
            options.time_limit =
                take_number(command, "a positive number of seconds", 1e-9, 1e9, false);
        else if (take_option(command, "--memory-limit"))
            options.memory_limit =
                (int64_t)(MIB * take_number(command, "a number of MiB, 1 or more", 1, 1e8, false));
        else if (take_option(command, "--restricted"))
            options.restricted = true;
        else if (take_option(command, "-i"))
            command->is_interactive = true;
        else
            break;
    }
    command->is_interactive |= command->next == command->count && isatty(STDIN_FILENO);
    options.compile_scripts =
        !command->is_interactive && options.time_limit == 0 && options.memory_limit == 0;
    return options;
}

static int run_command(ty_state *state, lua_State *lua, const void *data)
{
    (void)state;
    const command_line *command = data;
    ty_require(lua, "tycho.cli");
    lua_getfield(lua, -1, "main");
    lua_createtable(lua, command->count, 0);
    for (int i = 0; i < command->count; i++) {
        lua_pushstring(lua, command->words[i]);
        lua_rawseti(lua, -2, i);
    }
    lua_pushinteger(lua, command->next);
    lua_pushboolean(lua, command->is_interactive);
    lua_call(lua, 3, 1);
    return 1;
}

/* The REPL follows even a script that fails, so that one can look at what it left. */
static int run(ty_state *state, const command_line *command)
{
    int exit_code = EXIT_FAILURE;
    if (command->is_interactive)
        ty_cancel_on_interrupt(state);
    if (ty_enter(state, run_command, command) == TY_OK)
        exit_code = (int)ty_result(state, 0).number;
    else
        (void)fprintf(stderr, "tycho: %s\n", ty_state_error(state));
    if (command->is_interactive) {
        exit_code = exit_code == MISUSE ? MISUSE : ty_repl(state);
        ty_cancel_on_interrupt(NULL);
    }
    return exit_code;
}

/* OpenBLAS before 0.3.25 falls back to SSE3 on Intel models that it does not know. Only here,
 * before any thread exists, is it safe to tell it better. */
static void name_blas_kernels(void)
{
#if defined(__x86_64__)
    if (__builtin_cpu_is("intel") && __builtin_cpu_supports("avx2"))
        setenv("OPENBLAS_CORETYPE", __builtin_cpu_supports("avx512vl") ? "SkylakeX" : "Haswell", 0);
#endif
}

int main(int argc, char **argv)
{
    name_blas_kernels();
    command_line command = {argc, argv, 1, false};
    const ty_state_options options = take_options(&command);
    int exit_code = EXIT_FAILURE;
    ty_state *state;
    if (ty_state_new(&state, &options) == TY_OK)
        exit_code = run(state, &command);
    else
        (void)fprintf(stderr, "tycho: %s\n", ty_state_error(state));
    ty_state_free(state);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        perror("tycho: cannot write the output");
        return EXIT_FAILURE;
    }
    return exit_code;
}
