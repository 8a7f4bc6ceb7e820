/* Writes CSV that reads back as it was, and in which no text is a formula. */
#include <math.h>
#include <string.h>

#include "core/store.h"
#include "decimal.h"
#include "table.h"

enum {
    BUFFER_BYTES = 128 << 10
};

typedef struct {
    ty_tensor *values; /* as bool, int64, uint64 or float64, or text */
    const char *next;
    const char *like_unit; /* a first cell that could be taken for the unit of those below */
    int64_t cells;         /* in each row */
    bool is_text, looks_numeric;
} source_column;

typedef struct {
    ty_sink *sink;
    char separator, decimal;
    bool one_column;
    source_column *columns;
    char *buffer, *at;
    ty_status status;
} writer;

static void flush(writer *w)
{
    if (w->status == TY_OK)
        w->status = ty_output_write(&w->sink->output, w->buffer, w->at - w->buffer);
    w->at = w->buffer;
}

/* Leaves room for any number. */
static void put(writer *w, char c)
{
    *w->at++ = c;
    if (w->at > w->buffer + BUFFER_BYTES - 2 * TY_DECIMAL_BYTES)
        flush(w);
}

static ty_cell as_cell(const char *text)
{
    return (ty_cell){.begin = text, .end = text + strlen(text)};
}

static bool is_text(const char *text)
{
    const ty_cell cell = as_cell(text);
    return ty_interpret(&cell, 0).facts & TY_IS_TEXT;
}

/* As gzip, .npy and zip files do. */
static bool starts_like_magic(const char *text)
{
    return *text == '\x1f' || *text == '\x93' ||
           (strncmp(text, "PK", 2) == 0 && (uint8_t)text[2] < ' ');
}

/* Whatever could be taken for a separator is quoted, so that no option is needed to read it. */
static void put_text(writer *w, const char *text, bool guarded, bool quoted)
{
    const ty_cell cell = as_cell(text);
    quoted = quoted || ty_names_total(&cell) || !*text || strchr(" #\xef", *text) ||
             starts_like_magic(text) || strncmp(text, "sep=", 4) == 0 || cell.end[-1] == ' ' ||
             strpbrk(text, w->one_column ? "\"\r\n\t,;| " : "\"\r\n\t,;|") ||
             strchr(text, w->separator);
    if (quoted)
        put(w, '"');
    if (guarded || ty_looks_like_formula(&cell) || ty_is_guarded(&cell))
        put(w, '\'');
    for (; *text; text++) {
        if (*text == '"')
            put(w, '"');
        put(w, *text);
    }
    if (quoted)
        put(w, '"');
}

static char *print_integer(char *out, uint64_t bits, bool is_signed)
{
    if (is_signed && (int64_t)bits < 0) {
        *out++ = '-';
        bits = -bits;
    }
    char digits[TY_DECIMAL_BYTES], *first = digits + sizeof digits;
    do
        *--first = (char)('0' + bits % 10);
    while (bits /= 10);
    return mempcpy(out, first, (size_t)(digits + sizeof digits - first));
}

static char *print_double(const writer *w, char *out, double value)
{
    if (!isfinite(value))
        return stpcpy(out, isnan(value) ? "NaN" : value > 0 ? "inf" : "-inf");
    const bool quoted = w->decimal == ',' && (w->separator == ',' || w->one_column);
    if (quoted)
        *out++ = '"';
    char *end = ty_print_double(out, value);
    char *mark = memchr(out, '.', (size_t)(end - out));
    if (!mark && !memchr(out, 'e', (size_t)(end - out))) /* so that it comes back as a float */
        end = stpcpy(mark = end, ".0");
    else if (mark && end - mark == 4 && (w->decimal == ',' || w->separator == ';'))
        *end++ = '0'; /* so that the mark cannot be one of thousands */
    if (mark)
        *mark = w->decimal;
    if (quoted)
        *end++ = '"';
    return end;
}

static void put_cell(writer *w, source_column *column)
{
    const char *cell = column->next;
    const ty_dtype dtype = column->values->dtype;
    column->next += column->is_text ? (int64_t)strlen(cell) + 1 : ty_dtype_bytes(dtype);
    if (column->is_text)
        put_text(w, cell, column->looks_numeric, cell == column->like_unit);
    else if (dtype == TY_BOOL)
        w->at = stpcpy(w->at, *cell ? "true" : "false");
    else if (dtype == TY_FLOAT64)
        w->at = print_double(w, w->at, *(const double *)cell);
    else
        w->at = print_integer(w->at, *(const uint64_t *)cell, dtype == TY_INT64);
}

static ty_status count_texts(const ty_place *place, source_column *column, int64_t *rows)
{
    const char *end = column->next + column->values->size;
    if (column->values->dtype != TY_UINT8 || (end > column->next && end[-1] != '\0'))
        return ty_fail_at(place, TY_BAD_ARGUMENT, "text must be uint8 and end in a zero");
    *rows = ty_count_lines('\0', column->next, end);
    if (*rows > 1 && !is_text(column->next + strlen(column->next) + 1))
        column->like_unit = column->next;
    column->looks_numeric = true;
    for (const char *at = column->next; at < end && column->looks_numeric; at += strlen(at) + 1)
        column->looks_numeric = !is_text(at);
    return TY_OK;
}

static ty_status prepare(const ty_sink *sink, int64_t index, source_column *column, int64_t *rows)
{
    ty_tensor *x = sink->tensors[index];
    const char *const *names = sink->options.names;
    if (x->ndim > (names ? 1 : 2) || (x->ndim == 2 && x->shape[1] == 0))
        return ty_fail_at(&sink->place, TY_BAD_ARGUMENT,
                          "CSV holds named columns or one matrix, but %.100s has the shape %s",
                          names ? names[index] : "the tensor",
                          ty_shape_text(x->ndim, x->shape).text);
    column->is_text = sink->options.is_text && sink->options.is_text[index];
    const ty_dtype dtype = column->is_text || x->dtype == TY_BOOL || x->dtype == TY_UINT64
                               ? x->dtype
                           : ty_is_float(x->dtype) ? TY_FLOAT64
                                                   : TY_INT64;
    TY_TRY(ty_contiguous(&column->values, x, dtype));
    column->next = ty_data(column->values);
    column->cells = x->ndim == 2 && !column->is_text ? x->shape[1] : 1;
    *rows = x->ndim > 0 ? x->shape[0] : 1;
    return column->is_text ? count_texts(&sink->place, column, rows) : TY_OK;
}

static ty_status write_table(writer *w)
{
    const int64_t count = w->sink->count;
    const char *const *names = w->sink->options.names;
    int64_t rows = 0;
    for (int64_t i = 0; i < count; i++) {
        const int64_t before = rows;
        TY_TRY(prepare(w->sink, i, &w->columns[i], &rows));
        if (i > 0 && rows != before)
            return ty_fail_at(&w->sink->place, TY_BAD_ARGUMENT,
                              "column '%.100s' has %" PRId64
                              " rows, but those before it have %" PRId64,
                              names ? names[i] : "", rows, before);
    }
    if (count == 0 || (!names && rows == 0))
        return ty_fail_at(&w->sink->place, TY_BAD_ARGUMENT, "there is neither a name nor a row");
    w->one_column = count == 1 && w->columns->cells == 1;
    for (int64_t i = 0; names && i < count; i++) {
        const ty_cell name = as_cell(names[i]);
        const bool like_data =
            !is_text(names[i]) || (w->columns[i].is_text && ty_could_be_date(&name));
        put_text(w, names[i], like_data, false);
        put(w, i + 1 < count ? w->separator : '\n');
    }
    for (int64_t row = 0; row < rows && w->status == TY_OK; row++) {
        for (int64_t i = 0; i < count; i++) {
            for (int64_t left = w->columns[i].cells; left > 0; left--) {
                put_cell(w, &w->columns[i]);
                put(w, i + 1 < count || left > 1 ? w->separator : '\n');
            }
        }
    }
    flush(w);
    return w->status;
}

ty_status ty_save_csv(ty_sink *sink)
{
    const ty_save_options *options = &sink->options;
    TY_TRY(ty_check_marks(&sink->place, options->separator, options->decimal));
    writer w = {sink, options->separator, options->decimal ? options->decimal : '.',
                .columns = ty_place_alloc(&sink->place, sink->count, sizeof(source_column)),
                .buffer = ty_place_alloc(&sink->place, BUFFER_BYTES, 1)};
    if (!w.columns || !w.buffer)
        return TY_OUT_OF_MEMORY;
    w.at = w.buffer;
    if (!w.separator)
        w.separator = ty_has_extension(sink->place.path, "tsv") ? '\t'
                      : w.decimal == ','                        ? ';'
                                                                : ',';
    const ty_status status = write_table(&w);
    for (int64_t i = 0; i < sink->count; i++)
        ty_release(w.columns[i].values);
    return status;
}
