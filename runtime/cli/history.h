/* The file of the REPL's history: $TYCHO_HISTORY, or else ~/.tycho_history. An entry is a line,
 * with carriage returns for its own line ends. Entries are only appended, so several REPLs can
 * share the file and a crash loses none. A file that cannot be used means no saved history. */
#ifndef TY_CLI_HISTORY_H
#define TY_CLI_HISTORY_H

#include <stdbool.h>

/* Visits the recent entries, oldest first. */
void ty_history_read(bool (*visit)(const char *entry));

void ty_history_append(const char *entry);

#endif
