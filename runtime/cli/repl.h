/* The REPL's loop. lua/tycho/repl/ gives the input its meaning. */
#ifndef TY_CLI_REPL_H
#define TY_CLI_REPL_H

#include "tycho/host.h"

/* From now on Ctrl-C cancels what the state runs, and does not end the process. NULL undoes it. */
void ty_cancel_on_interrupt(ty_state *state);

/* Gives the exit code. */
int ty_repl(ty_state *state);

#endif
