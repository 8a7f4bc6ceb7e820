/* A CSV file that is being read. The reader holds a window of its text, which is all of it unless
 * it is streamed. It parses the window for the types that the columns have shown so far, and again
 * if that showed them to be others. */
#ifndef TY_IO_CSV_TABLE_H
#define TY_IO_CSV_TABLE_H

#include "io/format.h"
#include "layout.h"
#include "value.h"

enum {
    TY_TEXT_PADDING = 8,
    TY_LENGTH_BITS = 24,
    TY_LONGEST_CELL = 1 << TY_LENGTH_BITS, /* bytes */
    TY_LONGEST_STREAMED = 4 << 20          /* bytes in a row */
};

/* What is kept of each cell, in eight bytes. */
typedef enum {
    TY_KEEP_NOTHING,
    TY_KEEP_INTEGER,
    TY_KEEP_DOUBLE,
    TY_KEEP_SPAN
} ty_keeping;

typedef struct {
    ty_keeping keeping;
    char mark;           /* the decimal mark, or 0 */
    ty_facts forbidden;  /* a cell with one of these is an error */
    int64_t least, most; /* of an integer; INT64_MAX also allows all of uint64 */
    uint64_t *cells;
    ty_tensor *storage; /* of the cells */

    const char *name;
    ty_dtype dtype;
    bool selected, forced;
    ty_facts seen;
    ty_facts given; /* what had been seen when the last chunk was handed out */
} ty_column;

typedef enum {
    TY_ROWS_SOUND,
    TY_ROWS_UNCLOSED,
    TY_ROWS_MISQUOTED,
    TY_ROWS_RAGGED,
    TY_ROWS_LONG_CELL,
    TY_ROWS_LONG_ROW,
    TY_ROWS_TOTAL,
    TY_ROWS_FORBIDDEN
} ty_rows_fault;

/* What parsing some lines came to. */
typedef struct {
    int64_t rows;
    const char *stop; /* after the last row, or at the start of the faulty one */
    ty_rows_fault fault;
    int64_t column;
    ty_cell cell;
    ty_facts facts;
} ty_outcome;

typedef struct {
    ty_place *place;
    ty_syntax syntax;
    int32_t ragged;
    ty_presence totals;
    bool starts_with_text; /* so "# 1,2" may be a row */
    int64_t missing_count;
    const char **missing;
    bool numbers_can_be_missing; /* as -999 can */
    bool streamed;
    bool surveying; /* only the facts about cells are wanted, so their values may be wrong */
    int64_t width;
    ty_column *columns;

    char *text;
    int64_t capacity, length;
    int64_t begin, end; /* the whole lines that are yet to be passed */
    int64_t line;       /* the number of the one at `text` */
    bool ended;         /* the input has no more */

    bool drained, parsed, finished; /* the window needs filling; is ready; no chunk follows */
    ty_outcome window;
    int64_t row;        /* in the window, of the next chunk */
    int64_t rows_given; /* before the window */
    int64_t shape;
} ty_table;

/* Parses the rows that start before `until` into the columns, and adds to what these have seen. */
ty_status ty_parse_rows(ty_table *table, const char *until, ty_outcome *outcome);

void ty_release_cells(ty_table *table);

/* Reports the fault in an outcome. */
ty_status ty_fail_rows(const ty_table *table, const ty_outcome *outcome);

static inline uint64_t ty_span_of(const ty_table *table, const ty_cell *cell)
{
    return ((uint64_t)(cell->begin - table->text) << 1 | cell->quoted) << TY_LENGTH_BITS |
           (uint64_t)(cell->end - cell->begin);
}

static inline ty_cell ty_cell_at(const ty_table *table, uint64_t span)
{
    const char *begin = table->text + (span >> TY_LENGTH_BITS >> 1);
    return (ty_cell){.begin = begin,
                     .end = begin + span % TY_LONGEST_CELL,
                     .quoted = span >> TY_LENGTH_BITS & 1};
}

/* Gives a column the dtype that the user asks for. */
void ty_force_type(ty_column *column, ty_dtype dtype);

/* Brings the columns' types in line with what they have seen. With `strict`, also forbids the cells
 * that those types would misread. Tells whether the window has to be parsed again. */
bool ty_settle_types(ty_table *table, bool strict);

ty_status ty_save_csv(ty_sink *sink);

/* Whether a separator can be told from the text of numbers, quotes and line ends. */
ty_status ty_check_marks(const ty_place *place, char separator, char decimal);

#endif
