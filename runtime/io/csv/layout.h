/* Finds the table in a CSV file: its separator, its header, and what stands above that. */
#ifndef TY_IO_CSV_LAYOUT_H
#define TY_IO_CSV_LAYOUT_H

#include "cell.h"
#include "io/place.h"

typedef struct {
    ty_syntax syntax;
    int64_t width;
    const char *header; /* NULL if there is none */
    const char *body;
} ty_layout;

/* The line end that some text uses. */
char ty_find_newline(const char *begin, const char *end);

/* The text starts a file, and ends in `newline`. */
ty_status ty_find_layout(ty_layout *layout, const ty_place *place, const char *begin,
                         const char *end, char newline, const ty_csv_options *options);

/* Whether a line can only be a comment, unlike "#ff0000,red" or "#,name". */
static inline bool ty_is_plain_comment(const char *at)
{
    return at[0] == '#' && (at[1] == ' ' || at[1] == '#' || at[1] == '\r' || at[1] == '\n');
}

#endif
