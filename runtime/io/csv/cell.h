/* Cuts CSV text into cells. The text always ends in a line end, which stops every scan. */
#ifndef TY_IO_CSV_CELL_H
#define TY_IO_CSV_CELL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    char separator; /* ' ' stands for any run of blanks */
    char newline;
    bool is_blank[256], ends_cell[256];
} ty_syntax;

void ty_syntax_init(ty_syntax *syntax, char separator, char newline);

typedef enum {
    TY_CELL_SOUND,
    TY_CELL_UNCLOSED,
    TY_CELL_MISQUOTED /* something follows the closing quote */
} ty_cell_fault;

/* The text has neither its quotes nor the blanks around them. Inner quotes are still doubled. */
typedef struct {
    const char *begin, *end;
    bool quoted, last;
    ty_cell_fault fault;
} ty_cell;

static inline const char *ty_skip_blanks(const ty_syntax *syntax, const char *at)
{
    while (syntax->is_blank[(uint8_t)*at])
        at++;
    return at;
}

/* If a cell can end at `at`, gives where the next cell or row starts; otherwise NULL. */
static inline const char *ty_pass_separator(const ty_syntax *syntax, const char *at, bool *last)
{
    const char *next = ty_skip_blanks(syntax, at);
    *last = *next == syntax->newline;
    if (*last || *next == syntax->separator)
        return next + 1;
    return syntax->separator == ' ' && next > at ? next : NULL;
}

/* Gives where the next cell or row starts. A faulty cell is the last, and ends at a line end. */
const char *ty_scan_cell(const ty_syntax *syntax, const char *at, const char *end, ty_cell *cell);

static inline bool ty_cell_is_empty(const ty_cell *cell)
{
    return cell->begin == cell->end && !cell->quoted;
}

/* The start of the next row if this one holds only blanks and separators; otherwise NULL. */
static inline const char *ty_pass_empty_row(const ty_syntax *syntax, const char *at)
{
    while (syntax->is_blank[(uint8_t)*at] || *at == syntax->separator)
        at++;
    return *at == syntax->newline ? at + 1 : NULL;
}

/* Whether a line can only be a comment, unlike "#ff0000,red" or "#,name". */
static inline bool ty_is_plain_comment(const char *at)
{
    return at[0] == '#' && (at[1] == ' ' || at[1] == '#' || at[1] == '\r' || at[1] == '\n');
}

const char *ty_next_line(const ty_syntax *syntax, const char *at, const char *end);

typedef struct {
    const char *begin, *end;
    int64_t cells;
    int64_t filled; /* cells that are not empty */
    int64_t reach;  /* cells up to the last filled one */
    ty_cell_fault fault;
} ty_row;

ty_row ty_measure_row(const ty_syntax *syntax, const char *at, const char *end);

/* Empty cells past the last column do no harm. */
static inline bool ty_row_fits(const ty_row *row, int64_t width)
{
    return row->reach <= width && width <= row->cells;
}

int64_t ty_count_lines(char newline, const char *begin, const char *end);

#endif
