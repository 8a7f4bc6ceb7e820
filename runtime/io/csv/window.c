#include "window.h"

#include <string.h>

#include "core/memory.h"

enum {
    WINDOW_BYTES = 1 << 20,
    MOST_FILLED_CELLS = 1 << 20
};

void ty_free_window(ty_table *table)
{
    ty_free(table->place->context, table->text, table->capacity + TY_TEXT_PADDING);
}

/* One byte stays free, for the line end that a file may lack. */
static ty_status reserve(ty_table *table, int64_t capacity)
{
    char *text = ty_alloc(table->place->context, capacity + TY_TEXT_PADDING);
    if (!text)
        return TY_OUT_OF_MEMORY;
    if (table->text)
        memcpy(text, table->text, (size_t)table->length);
    ty_free_window(table);
    table->text = text;
    table->capacity = capacity;
    return TY_OK;
}

static ty_status read_more(ty_table *table, ty_input *input)
{
    const bool whole = !table->streamed;
    if (!table->text) {
        const bool sized = input->size >= 0 && (whole || input->size < WINDOW_BYTES);
        TY_TRY(reserve(table, sized ? input->size + 2 : WINDOW_BYTES));
    } else if (table->length + 1 >= table->capacity) {
        if (!whole && table->capacity >= TY_LONGEST_STREAMED)
            return ty_fail_rows(table,
                                &(ty_outcome){.stop = table->text, .fault = TY_ROWS_LONG_ROW});
        TY_TRY(reserve(table, 2 * table->capacity));
    }
    char *fresh = table->text + table->length;
    const int64_t room =
        ty_min(table->capacity - 1 - table->length, whole ? INT64_MAX : WINDOW_BYTES);
    int64_t got;
    TY_TRY(ty_input_some(input, fresh, room, &got));
    table->length += got;
    table->ended = got < room;
    if (!table->syntax.newline)
        table->syntax.newline = ty_find_newline(fresh, fresh + got);
    const char *zero = memchr(fresh, '\0', (size_t)got);
    if (zero)
        return ty_bad_file(table->place,
                           "line %" PRId64 " holds a zero byte, so this is neither .npy, .npz, "
                           "safetensors nor CSV in UTF-8; UTF-16 text has to be saved as UTF-8",
                           table->line + ty_count_lines(table->syntax.newline, table->text, zero));
    return TY_OK;
}

ty_status ty_fill_window(ty_table *table, ty_input *input)
{
    const bool whole = !table->streamed;
    if (table->begin > 0) {
        const char *rest = table->text + table->begin;
        table->line += ty_count_lines(table->syntax.newline, table->text, rest);
        table->length -= table->begin;
        table->end -= table->begin;
        table->begin = 0;
        memmove(table->text, rest, (size_t)table->length);
    }
    while (!table->ended) {
        TY_TRY(read_more(table, input));
        const char *last = whole ? NULL
                                 : memrchr(table->text + table->end, table->syntax.newline,
                                           (size_t)(table->length - table->end));
        if (last && !table->ended) {
            table->end = last + 1 - table->text;
            return TY_OK;
        }
    }
    if (table->length > 0 && table->text[table->length - 1] != table->syntax.newline)
        table->text[table->length++] = table->syntax.newline;
    table->end = table->length;
    return TY_OK;
}

const char *ty_bounded_end(const ty_table *table)
{
    const char *at = table->text + table->begin, *end = table->text + table->end;
    if (table->ragged != TY_RAGGED_FILLED) /* each cell then takes a byte of the window */
        return end;
    for (int64_t cells = 0; at < end && cells < MOST_FILLED_CELLS; cells += table->width)
        at = ty_next_line(&table->syntax, at, end);
    return at;
}
