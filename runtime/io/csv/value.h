/* What the text of a cell means. */
#ifndef TY_IO_CSV_VALUE_H
#define TY_IO_CSV_VALUE_H

#include "cell.h"

/* Facts about a cell. Those of a column's cells together decide its type. */
enum {
    TY_IS_TEXT = 1 << 0,
    TY_IS_MISSING = 1 << 1,
    TY_IS_BOOL = 1 << 2,
    TY_IS_INTEGER = 1 << 3,
    TY_IS_FRACTION = 1 << 4,
    TY_IS_NUMBER = TY_IS_INTEGER | TY_IS_FRACTION,
    /* Of integers: */
    TY_IS_NEGATIVE = 1 << 5,
    TY_PAST_INT64 = 1 << 6,
    TY_PAST_64_BITS = 1 << 7,
    TY_ROUNDS = 1 << 8, /* as a double */
    TY_OUT_OF_RANGE = 1 << 9,
    /* While the decimal mark is not known: */
    TY_NEEDS_POINT = 1 << 10,
    TY_NEEDS_COMMA = 1 << 11,
    TY_DOUBTFUL_POINT = 1 << 12, /* 1.234 */
    TY_DOUBTFUL_COMMA = 1 << 13,
    TY_DOUBTFUL = TY_DOUBTFUL_POINT | TY_DOUBTFUL_COMMA,
    /* Once it is: */
    TY_OTHER_MARK = 1 << 14,
    /* "-" or "?": missing among numbers, and otherwise text. */
    TY_IS_PLACEHOLDER = 1 << 15
};
typedef uint16_t ty_facts;

typedef struct {
    ty_facts facts;
    double number;
    uint64_t integer; /* in two's complement */
} ty_cell_value;

/* `mark` is the decimal mark, or 0 if it is not known. */
ty_cell_value ty_interpret(const ty_cell *cell, char mark);

static inline bool ty_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* It starts with a number and holds another, as "2024-01-31" and "31 Jan 24" do. */
bool ty_could_be_date(const ty_cell *cell);

/* Whether a row that starts with this, without quotes, looks like the sum of others. */
bool ty_names_total(const ty_cell *cell);

/* A spreadsheet takes text that starts with an apostrophe as text. The writer puts one before a
 * formula, and before text that would come back as something else, and the reader takes it off. */

bool ty_looks_like_formula(const ty_cell *cell);

/* Whether the reader would take an apostrophe off this text. */
bool ty_is_guarded(const ty_cell *cell);

/* Writes the text that a cell stands for, which is no longer than the cell, and gives its end. */
char *ty_copy_cell(char *out, const ty_cell *cell);

#endif
