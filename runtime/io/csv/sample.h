/* What the first rows of a CSV file look like. layout.c draws the conclusions. */
#ifndef TY_IO_CSV_SAMPLE_H
#define TY_IO_CSV_SAMPLE_H

#include "value.h"

enum {
    TY_SAMPLE_ROWS = 128,
    TY_ROWS_BELOW = 8 /* that a header is compared with */
};

/* The line end that some text uses. */
char ty_find_newline(const char *begin, const char *end);

/* The first rows as one separator cuts them, less comments and empty rows. */
typedef struct {
    ty_syntax syntax;
    const char *end;
    int count;
    ty_row rows[TY_SAMPLE_ROWS];
    const char *comments[TY_SAMPLE_ROWS]; /* the one just above each row, or NULL */
    int64_t cells; /* in the most rows, leaving out rows of one if possible */
    int score;     /* how well the rows agree on that */
} ty_sample;

/* Without `has_comments`, the first line is a row even if it starts with "#". */
void ty_take_sample(ty_sample *s, char separator, char newline, const char *at, const char *end,
                    bool has_comments);

/* Of all the cells in a row together. */
ty_facts ty_row_facts(const ty_sample *s, const char *at);

/* How a row compares with the rows below it. */
typedef struct {
    bool names_values; /* text stands above a column without any */
    bool has_values;
    int units;             /* cells that could be the units of values below; -1 if one cannot */
    bool has_labels;       /* its numbers could be names: years, or 0, 1, 2, ... */
    bool has_measurements; /* numbers that are neither those nor 1, 2, 3, ... */
} ty_comparison;

ty_comparison ty_compare_with_below(const ty_sample *s, int index);

#endif
