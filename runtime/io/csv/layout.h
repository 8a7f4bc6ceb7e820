/* Finds the table in a CSV file: its separator, its header, and what stands above that. */
#ifndef TY_IO_CSV_LAYOUT_H
#define TY_IO_CSV_LAYOUT_H

#include "io/place.h"
#include "sample.h"

typedef struct {
    ty_syntax syntax;
    int64_t width;
    const char *header; /* NULL if there is none */
    const char *body;
} ty_layout;

/* The text starts a file, and ends in `newline`. */
ty_status ty_find_layout(ty_layout *layout, const ty_place *place, const char *begin,
                         const char *end, char newline, const ty_csv_options *options);

#endif
