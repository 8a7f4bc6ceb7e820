/* Line editing on libedit, which is loaded only here so that scripts do not wait for it. */
#ifndef TY_CLI_EDITOR_H
#define TY_CLI_EDITOR_H

#include <stdbool.h>

typedef struct {
    const char *insertion; /* at the cursor */
    const char *choices;   /* lines to show, or "" */
} ty_completion;

/* The strings need last only until it is called again. */
typedef ty_completion (*ty_completer)(void *data, const char *before_cursor);

typedef enum {
    TY_LINE_ENTERED,
    TY_LINE_ABANDONED, /* by Ctrl-C */
    TY_INPUT_ENDED
} ty_line_outcome;

/* Gives NULL, or why there is no editor. A process has at most one. */
const char *ty_editor_open(ty_completer complete, void *data);
void ty_editor_close(void);

/* The line ends as it was entered, and lasts until the next. What was pasted is one line. */
ty_line_outcome ty_editor_read(const char *prompt, const char **line);

/* Adds an entry to the history, and to its file at once. */
void ty_editor_remember(const char *entry);

#endif
