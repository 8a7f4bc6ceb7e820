/* The names of a table's columns. */
#ifndef TY_IO_CSV_NAMES_H
#define TY_IO_CSV_NAMES_H

#include "table.h"

/* Names each column from the header, which may be NULL. One without a name becomes "column_N", and
 * one whose name is taken gets "_N" after it, where N is its position. */
ty_status ty_name_columns(ty_table *table, const char *header);

#endif
