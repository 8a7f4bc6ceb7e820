#include "cell.h"

#include <string.h>

void ty_syntax_init(ty_syntax *syntax, char separator, char newline)
{
    *syntax = (ty_syntax){.separator = separator, .newline = newline};
    syntax->is_blank[' '] = true;
    syntax->is_blank['\t'] = separator != '\t';
    syntax->is_blank['\r'] = newline != '\r';
    syntax->is_blank['\n'] = newline != '\n';
    syntax->ends_cell[(uint8_t)separator] = syntax->ends_cell[(uint8_t)newline] = true;
    syntax->ends_cell['\t'] |= separator == ' ';
}

const char *ty_next_line(const ty_syntax *syntax, const char *at, const char *end)
{
    return (const char *)memchr(at, syntax->newline, (size_t)(end - at)) + 1;
}

static const char *scan_plain(const ty_syntax *syntax, const char *at, ty_cell *cell)
{
    const char *stop = at;
    while (!syntax->ends_cell[(uint8_t)*stop])
        stop++;
    *cell = (ty_cell){.begin = at, .end = stop};
    while (cell->end > at && syntax->is_blank[(uint8_t)cell->end[-1]])
        cell->end--;
    return ty_pass_separator(syntax, stop, &cell->last);
}

const char *ty_scan_cell(const ty_syntax *syntax, const char *at, const char *end, ty_cell *cell)
{
    at = ty_skip_blanks(syntax, at);
    if (*at != '"')
        return scan_plain(syntax, at, cell);
    const char *close = memchr(at + 1, '"', (size_t)(end - at - 1));
    while (close && close[1] == '"')
        close = memchr(close + 2, '"', (size_t)(end - close - 2));
    if (close) {
        *cell = (ty_cell){.begin = at + 1, .end = close, .quoted = true};
        const char *next = ty_pass_separator(syntax, close + 1, &cell->last);
        if (next)
            return next;
        /* In `"Hi" he said`, the quotes are part of the text. */
        next = scan_plain(syntax, at, cell);
        if (cell->end > close)
            return next;
    }
    *cell = (ty_cell){at, at, false, true, close ? TY_CELL_MISQUOTED : TY_CELL_UNCLOSED};
    return ty_next_line(syntax, at, end);
}

ty_row ty_measure_row(const ty_syntax *syntax, const char *at, const char *end)
{
    ty_row row = {.begin = at};
    ty_cell cell;
    do {
        at = ty_scan_cell(syntax, at, end, &cell);
        row.cells++;
        if (!ty_cell_is_empty(&cell) || cell.fault) {
            row.filled++;
            row.reach = row.cells;
        }
    } while (!cell.last);
    row.end = at;
    row.fault = cell.fault;
    return row;
}

int64_t ty_count_lines(char newline, const char *begin, const char *end)
{
    enum {
        RUN = 192 /* a byte can count this far, so the loop runs on whole vectors of them */
    };
    int64_t lines = 0;
    for (; end - begin >= RUN; begin += RUN) {
        uint8_t count = 0;
        for (int i = 0; i < RUN; i++)
            count += begin[i] == newline;
        lines += count;
    }
    for (; begin < end; begin++)
        lines += *begin == newline;
    return lines;
}
