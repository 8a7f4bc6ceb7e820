/* Writes a table as CSV. Threads print runs of its cells, counted along the rows. */
#include <string.h>

#include "core/memory.h"
#include "core/parallel.h"
#include "core/store.h"
#include "print.h"
#include "table.h"

enum {
    PIECE_CELLS = 8 << 10,
    BATCH_PIECES = 32,
    COST_PER_CELL = 100
};

typedef struct {
    ty_tensor *values; /* as bool, int64, uint64 or float64, or text */
    const char *data;
    const char **texts;    /* where each cell starts, and the last ends; NULL for numbers */
    bool starts_like_unit; /* its first cell could be taken for the unit of those below */
    bool looks_numeric;
} source_column;

typedef struct {
    int64_t first, count; /* cells */
    int64_t room;
    char *begin, *end;
} piece;

typedef struct {
    ty_sink *sink;
    ty_dialect dialect;
    source_column *columns; /* or a single matrix */
    int64_t width;
    piece pieces[BATCH_PIECES];
} writer;

static bool is_text(const ty_cell *cell)
{
    return ty_interpret(cell, 0).facts & TY_IS_TEXT;
}

static ty_cell text_at(const source_column *column, int64_t row)
{
    return (ty_cell){.begin = column->texts[row], .end = column->texts[row + 1] - 1};
}

static char *print_cell(const writer *w, char *out, const source_column *column, int64_t index)
{
    if (column->texts) {
        const ty_cell text = text_at(column, index);
        return ty_print_text(&w->dialect, out, &text, column->looks_numeric,
                             index == 0 && column->starts_like_unit);
    }
    const ty_dtype dtype = column->values->dtype;
    if (dtype == TY_BOOL)
        return stpcpy(out, column->data[index] ? "true" : "false");
    if (dtype == TY_FLOAT64)
        return ty_print_float(&w->dialect, out, ((const double *)column->data)[index]);
    return ty_print_integer(out, ((const uint64_t *)column->data)[index], dtype == TY_INT64);
}

static void print_piece(void *argument, int worker, int64_t index)
{
    (void)worker;
    writer *w = argument;
    piece *part = &w->pieces[index];
    const bool is_single = w->sink->count == 1;
    int64_t row = part->first / w->width, column = part->first % w->width;
    char *out = part->begin;
    for (int64_t cell = part->first; cell < part->first + part->count; cell++) {
        out = print_cell(w, out, &w->columns[is_single ? 0 : column], is_single ? cell : row);
        const bool ends_row = ++column == w->width;
        *out++ = ends_row ? '\n' : w->dialect.separator;
        row += ends_row;
        column = ends_row ? 0 : column;
    }
    part->end = out;
}

static piece plan_piece(const writer *w, int64_t first, int64_t count)
{
    piece part = {.first = first, .count = count, .room = count * TY_CELL_BYTES};
    for (int64_t cell = first; cell < first + ty_min(count, w->width); cell++) {
        const char **texts = w->columns[cell % w->sink->count].texts;
        const int64_t row = cell / w->width, rows = ty_ceil_div(first + count - cell, w->width);
        part.room += texts ? 2 * (texts[row + rows] - texts[row]) : 0;
    }
    return part;
}

static ty_status write_batch(writer *w, int64_t first, int64_t cells)
{
    ty_context *context = w->sink->place.context;
    int64_t count = 0, room = 0;
    for (int64_t done = 0; done < cells; done += PIECE_CELLS) {
        w->pieces[count] = plan_piece(w, first + done, ty_min(PIECE_CELLS, cells - done));
        room += w->pieces[count++].room;
    }
    char *buffer = ty_alloc(context, room);
    if (!buffer)
        return TY_OUT_OF_MEMORY;
    for (int64_t i = 0, start = 0; i < count; start += w->pieces[i++].room)
        w->pieces[i].begin = buffer + start;
    ty_status status =
        ty_parallel(context, ty_workers_for(context, cells, COST_PER_CELL), count, print_piece, w);
    for (const piece *part = w->pieces; part < w->pieces + count && status == TY_OK; part++)
        status = ty_output_write(&w->sink->output, part->begin, part->end - part->begin);
    ty_free(context, buffer, room);
    return status;
}

static ty_status write_header(writer *w, const char *const *names)
{
    size_t room = 0;
    for (int64_t i = 0; i < w->width; i++)
        room += 2 * strlen(names[i]) + TY_CELL_BYTES;
    char *const header = ty_place_alloc(&w->sink->place, 1, room), *out = header;
    if (!header)
        return TY_OUT_OF_MEMORY;
    for (int64_t i = 0; i < w->width; i++) {
        const ty_cell name = {.begin = names[i], .end = names[i] + strlen(names[i])};
        const bool like_data = !is_text(&name) || (w->columns[i].texts && ty_could_be_date(&name));
        out = ty_print_text(&w->dialect, out, &name, like_data, false);
        *out++ = i + 1 < w->width ? w->dialect.separator : '\n';
    }
    return ty_output_write(&w->sink->output, header, out - header);
}

static ty_status find_texts(ty_place *place, source_column *column, int64_t *rows)
{
    const char *end = column->data + column->values->size;
    if (column->values->dtype != TY_UINT8 || column->values->ndim > 1 ||
        (end > column->data && end[-1] != '\0'))
        return ty_fail_at(place, TY_BAD_ARGUMENT, "text must be uint8 and end in a zero");
    *rows = ty_count_lines('\0', column->data, end);
    if (!(column->texts = ty_place_alloc(place, *rows + 1, sizeof(char *))))
        return TY_OUT_OF_MEMORY;
    column->texts[0] = column->data;
    column->looks_numeric = true;
    for (int64_t row = 0; row < *rows; row++) {
        column->texts[row + 1] = column->texts[row] + strlen(column->texts[row]) + 1;
        const ty_cell cell = text_at(column, row);
        column->looks_numeric = column->looks_numeric && !is_text(&cell);
        column->starts_like_unit |= row == 1 && !is_text(&cell);
    }
    return TY_OK;
}

static ty_status prepare(ty_sink *sink, int64_t index, source_column *column, int64_t *rows)
{
    ty_tensor *x = sink->tensors[index];
    const char *const *names = sink->options.names;
    if (x->ndim > (names || sink->count > 1 ? 1 : 2) || (x->ndim == 2 && x->shape[1] == 0))
        return ty_fail_at(&sink->place, TY_BAD_ARGUMENT,
                          "CSV holds named columns or one matrix, but %.100s has the shape %s",
                          names ? names[index] : "the tensor",
                          ty_shape_text(x->ndim, x->shape).text);
    const bool has_text = sink->options.is_text && sink->options.is_text[index];
    const ty_dtype dtype = has_text || x->dtype == TY_BOOL || x->dtype == TY_UINT64 ? x->dtype
                           : ty_is_float(x->dtype)                                  ? TY_FLOAT64
                                                                                    : TY_INT64;
    TY_TRY(ty_contiguous(&column->values, x, dtype));
    column->data = ty_data(column->values);
    *rows = x->ndim > 0 ? x->shape[0] : 1;
    return has_text ? find_texts(&sink->place, column, rows) : TY_OK;
}

static ty_status write_table(writer *w)
{
    ty_sink *sink = w->sink;
    const char *const *names = sink->options.names;
    int64_t rows = 0;
    for (int64_t i = 0; i < sink->count; i++) {
        const int64_t before = rows;
        TY_TRY(prepare(sink, i, &w->columns[i], &rows));
        if (i > 0 && rows != before)
            return ty_fail_at(&sink->place, TY_BAD_ARGUMENT,
                              "column '%.100s' has %" PRId64
                              " rows, but those before it have %" PRId64,
                              names ? names[i] : "", rows, before);
    }
    if (sink->count == 0 || (!names && rows == 0))
        return ty_fail_at(&sink->place, TY_BAD_ARGUMENT, "there is neither a name nor a row");
    w->width = sink->tensors[0]->ndim == 2 ? sink->tensors[0]->shape[1] : sink->count;
    const char decimal = sink->options.decimal ? sink->options.decimal : '.';
    const char separator = sink->options.separator                     ? sink->options.separator
                           : ty_has_extension(sink->place.path, "tsv") ? '\t'
                           : decimal == ','                            ? ';'
                                                                       : ',';
    ty_dialect_init(&w->dialect, separator, decimal, w->width == 1);
    if (names)
        TY_TRY(write_header(w, names));
    const int64_t cells = rows * w->width, batch = (int64_t)BATCH_PIECES * PIECE_CELLS;
    for (int64_t first = 0; first < cells; first += batch)
        TY_TRY(write_batch(w, first, ty_min(batch, cells - first)));
    return TY_OK;
}

ty_status ty_save_csv(ty_sink *sink)
{
    TY_TRY(ty_check_marks(&sink->place, sink->options.separator, sink->options.decimal));
    writer w = {sink, .columns = ty_place_alloc(&sink->place, sink->count, sizeof(source_column))};
    if (!w.columns)
        return TY_OUT_OF_MEMORY;
    const ty_status status = write_table(&w);
    for (int64_t i = 0; i < sink->count; i++)
        ty_release(w.columns[i].values);
    return status;
}
