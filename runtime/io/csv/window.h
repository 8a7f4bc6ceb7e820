/* Moves a table's window over its input. */
#ifndef TY_IO_CSV_WINDOW_H
#define TY_IO_CSV_WINDOW_H

#include "table.h"

/* Drops the text before `begin`, and reads until the window holds more whole lines, or all of them
 * unless the table is streamed. */
ty_status ty_fill_window(ty_table *table, ty_input *input);

/* How far the window can be parsed at once in bounded memory. */
const char *ty_bounded_end(const ty_table *table);

void ty_free_window(ty_table *table);

#endif
