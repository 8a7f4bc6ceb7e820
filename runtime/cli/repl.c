#include "repl.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "editor.h"
#include "host/state.h"

static ty_state *interruptible;
static volatile sig_atomic_t interrupts; /* of the input that is running */

static void interrupt(int signal)
{
    static const char advice[] = "\nThis call cannot be stopped. Wait, or quit with Ctrl-\\.\n";
    (void)signal;
    if (ty_state_cancel(interruptible) && ++interrupts == 3)
        (void)!write(STDERR_FILENO, advice, sizeof advice - 1);
}

void ty_cancel_on_interrupt(ty_state *state)
{
    interruptible = state;
    /* Without SA_RESTART, so that a script that waits for input stops too. */
    sigaction(SIGINT, &(struct sigaction){.sa_handler = state ? interrupt : SIG_DFL}, NULL);
}

typedef struct {
    const char *function, *text;
} request;

static int serve(ty_state *state, lua_State *lua, const void *data)
{
    (void)state;
    const request *asked = data;
    ty_require(lua, "tycho.repl");
    lua_getfield(lua, -1, asked->function);
    lua_pushstring(lua, asked->text);
    lua_call(lua, 1, 2);
    return 2;
}

/* Calls a function of the module tycho.repl, and gives its first result. Each call is one run of
 * the state, with a time limit and a cancellation of its own. */
static ty_lua_value ask(ty_state *state, const char *function, const char *text)
{
    interrupts = 0;
    if (ty_enter(state, serve, &(request){function, text}) != TY_OK) {
        const char *problem = ty_state_error(state);
        (void)fprintf(stderr, "error: %.*s\n", (int)strcspn(problem, "\n"), problem);
    }
    (void)fflush(stdout);
    if (interrupts) /* which may have cut a read or a write short */
        clearerr(stdout);
    clearerr(stdin);
    return ty_result(state, 0);
}

static ty_completion complete(void *state, const char *before_cursor)
{
    const char *insertion = ask(state, "complete", before_cursor).string;
    const char *choices = ty_result(state, 1).string;
    return (ty_completion){insertion ? insertion : "", choices ? choices : ""};
}

int ty_repl(ty_state *state)
{
    const char *problem = ty_editor_open(complete, state);
    if (problem) {
        (void)fprintf(stderr, "tycho: the REPL needs libedit: %s\n", problem);
        return EXIT_FAILURE;
    }
    ask(state, "begin", NULL);
    for (bool is_unfinished = false, is_over = false; !is_over;) {
        const char *line;
        const ty_line_outcome outcome =
            ty_editor_read(is_unfinished ? "  ...> " : "tycho> ", &line);
        if (outcome == TY_INPUT_ENDED && isatty(STDIN_FILENO))
            (void)fputc('\n', stderr);
        if (outcome == TY_INPUT_ENDED && !is_unfinished)
            break;
        const char *input = ask(state, "gather", outcome == TY_LINE_ENTERED ? line : NULL).string;
        is_unfinished = !input;
        if (input)
            ty_editor_remember(input);
        if (input && outcome != TY_LINE_ABANDONED)
            is_over = ask(state, "run", input).boolean;
    }
    ty_editor_close();
    return EXIT_SUCCESS;
}
