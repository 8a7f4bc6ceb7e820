/* Moves a table's window over its input. */
#ifndef TY_IO_CSV_WINDOW_H
#define TY_IO_CSV_WINDOW_H

#include "table.h"

/* Drops the text before `begin`, and reads until the window holds more whole lines, or with
 * `whole` all of them. */
ty_status ty_fill_window(ty_table *table, ty_input *input, bool whole);

#endif
