/* Opens a CSV file and hands out its columns. */
#include <string.h>

#include "core/store.h"
#include "names.h"
#include "window.h"

enum {
    SAMPLE_BYTES = 8 << 10 /* for a first guess at the types */
};

ty_status ty_check_marks(const ty_place *place, char separator, char decimal)
{
    if (separator && !strchr("\t\x1f !$%&*,/:;<=>?@\\^`|~", separator))
        return ty_fail_at(place, TY_BAD_ARGUMENT, "'%c' cannot be the separator", separator);
    if (decimal && decimal != '.' && decimal != ',')
        return ty_fail_at(place, TY_BAD_ARGUMENT, "'%c' cannot be the decimal mark", decimal);
    return TY_OK;
}

static ty_status copy_missing(ty_table *table, const ty_csv_options *options)
{
    table->missing = ty_place_alloc(table->place, options->missing_count, sizeof(char *));
    if (!table->missing)
        return TY_OUT_OF_MEMORY;
    for (int64_t i = 0; i < options->missing_count; i++) {
        const char *word = options->missing[i];
        table->numbers_can_be_missing |= strpbrk(word, "0123456789") != NULL;
        if (!(table->missing[table->missing_count++] =
                  ty_place_text(table->place, word, strlen(word))))
            return TY_OUT_OF_MEMORY;
    }
    return TY_OK;
}

static ty_status force_types(ty_source *source, ty_table *table, const ty_csv_options *options)
{
    for (int64_t i = 0; i < options->type_count; i++) {
        const ty_column_type *type = options->types ? &options->types[i] : NULL;
        if (!type || type->dtype < TY_TEXT || type->dtype >= TY_DTYPE_COUNT)
            return ty_fail_at(table->place, TY_BAD_ARGUMENT, "a column's type is not valid");
        bool found = !type->name;
        for (ty_column *column = table->columns; column < table->columns + table->width; column++) {
            if (type->name ? strcmp(type->name, column->name) == 0 : !column->forced) {
                ty_force_type(column, type->dtype);
                found = true;
            }
        }
        if (!found)
            return ty_fail_unknown_name(source, type->name);
    }
    return TY_OK;
}

static ty_status list_columns(ty_source *source, ty_table *table, const ty_open_options *options)
{
    source->file.entry_count = table->width;
    for (int64_t i = 0; i < table->width; i++) {
        source->entries[i] = (ty_entry){table->columns[i].name, .ndim = 1, .shape = &table->shape};
        source->locations[i].position = i;
        table->columns[i].mark = options->csv.decimal;
    }
    TY_TRY(force_types(source, table, &options->csv));
    TY_TRY(ty_select_entries(source, options));
    for (int64_t i = 0; i < source->file.entry_count; i++)
        table->columns[source->locations[i].position].selected = true;
    return TY_OK;
}

/* Looks at every column, so that neither the decimal mark nor what counts as a comment depends on
 * which are selected. */
static ty_status guess_types(ty_table *table)
{
    ty_column *const first = table->columns, *const last = first + table->width;
    for (ty_column *column = first; column < last; column++)
        column->keeping = column->forced ? column->keeping : TY_KEEP_INTEGER;
    ty_outcome outcome;
    const int64_t until = ty_min(ty_bounded_end(table) - table->text, table->begin + SAMPLE_BYTES);
    TY_TRY(ty_parse_rows(table, table->text + until, &outcome));
    for (ty_column *column = first; column < last; column++) {
        column->seen |= column->keeping == TY_KEEP_SPAN ? TY_IS_TEXT : 0;
        column->keeping = column->selected ? column->keeping : TY_KEEP_NOTHING;
    }
    table->starts_with_text = first->seen & TY_IS_TEXT;
    ty_settle_types(table, false);
    return TY_OK;
}

/* A quote that is still open may close in the next window. */
static ty_status check_window(const ty_table *table)
{
    const ty_rows_fault fault = table->window.fault;
    if (fault == TY_ROWS_SOUND || (fault == TY_ROWS_UNCLOSED && !table->ended))
        return TY_OK;
    return ty_fail_rows(table, &table->window);
}

static ty_status parse_window(ty_table *table, bool strict)
{
    const char *until = table->streamed ? ty_bounded_end(table) : table->text + table->end;
    do {
        TY_TRY(ty_parse_rows(table, until, &table->window));
        TY_TRY(check_window(table));
    } while (ty_settle_types(table, strict));
    return TY_OK;
}

static bool has_parsed_all(const ty_table *table)
{
    return table->ended && table->window.stop == table->text + table->end;
}

/* Leaves the rows that have been parsed behind. Tells whether more text is needed. */
static bool pass_window(ty_table *table)
{
    table->begin = table->window.stop - table->text;
    return table->begin == table->end || table->window.fault;
}

/* Learns the types and the number of rows from the whole file, then goes back to the first row. */
static ty_status survey(ty_source *source, ty_table *table, bool returns)
{
    const int64_t start = table->begin;
    const int64_t line =
        1 + ty_count_lines(table->syntax.newline, table->text, table->text + start);
    int64_t rows = 0;
    table->surveying = true;
    for (;;) {
        TY_TRY(parse_window(table, false));
        rows += table->window.rows;
        if (has_parsed_all(table))
            break;
        if (pass_window(table))
            TY_TRY(ty_fill_window(table, &source->input));
    }
    table->surveying = false;
    table->shape = rows;
    table->line = line;
    table->begin = table->end = table->length = 0;
    source->failed = !returns;
    if (!returns)
        return TY_OK;
    table->ended = false;
    TY_TRY(ty_input_seek(&source->input, start));
    return ty_fill_window(table, &source->input);
}

static void publish_types(ty_source *source, const ty_table *table)
{
    for (int64_t i = 0; i < source->file.entry_count; i++)
        source->entries[i].dtype = table->columns[source->locations[i].position].dtype;
}

static ty_status find_table(ty_source *source, ty_table *table, const ty_csv_options *options)
{
    TY_TRY(ty_fill_window(table, &source->input));
    /* Rows can be so long that a window holds too few to tell a header from data. */
    while (!table->ended && table->capacity < TY_LONGEST_STREAMED &&
           ty_count_lines(table->syntax.newline, table->text, table->text + table->end) < 4)
        TY_TRY(ty_fill_window(table, &source->input));
    ty_layout layout;
    TY_TRY(ty_find_layout(&layout, table->place, table->text, table->text + table->end,
                          table->syntax.newline, options));
    TY_TRY(ty_reserve_entries(source, layout.width));
    if (!(table->columns = ty_place_alloc(table->place, layout.width, sizeof(ty_column))))
        return TY_OUT_OF_MEMORY;
    table->width = layout.width;
    table->syntax = layout.syntax;
    table->begin = layout.body - table->text;
    return ty_name_columns(table, layout.header);
}

static ty_status open_csv(ty_source *source, const ty_open_options *options)
{
    TY_TRY(ty_check_marks(&source->place, options->csv.separator, options->csv.decimal));
    ty_table *table = source->state = ty_place_alloc(&source->place, 1, sizeof *table);
    if (!table)
        return TY_OUT_OF_MEMORY;
    *table = (ty_table){&source->place,
                        .ragged = options->csv.ragged,
                        .totals = options->csv.totals,
                        .streamed = source->chunk > 0,
                        .line = 1,
                        .shape = -1};
    TY_TRY(copy_missing(table, &options->csv));
    TY_TRY(find_table(source, table, &options->csv));
    TY_TRY(list_columns(source, table, options));
    TY_TRY(guess_types(table));
    const bool fits =
        !table->streamed || (table->ended && ty_bounded_end(table) == table->text + table->end);
    if (!fits && (source->input.rewinds || options->survey)) {
        TY_TRY(survey(source, table, source->input.rewinds));
    } else {
        TY_TRY(parse_window(table, true));
        table->parsed = true;
        table->shape = fits ? table->window.rows : -1;
    }
    publish_types(source, table);
    return TY_OK;
}

static ty_status gather_text(const ty_table *table, ty_tensor **values, const uint64_t *spans,
                             int64_t count)
{
    ty_context *context = table->place->context;
    int64_t room = count;
    for (int64_t i = 0; i < count; i++)
        room += (int64_t)(spans[i] % TY_LONGEST_CELL);
    ty_tensor *text;
    TY_TRY(ty_empty(context, &text, TY_UINT8, 1, &room, NULL));
    char *const begin = ty_data(text), *out = begin;
    for (int64_t i = 0; i < count; i++) {
        const ty_cell cell = ty_cell_at(table, spans[i]);
        out = ty_copy_cell(out, &cell);
        *out++ = '\0';
    }
    const ty_status status =
        ty_view(context, values, text, 1, &(int64_t){out - begin}, &(int64_t){0}, NULL, NULL);
    ty_release(text);
    return status;
}

static ty_status slice(const ty_table *table, ty_tensor **values, const ty_column *column,
                       int64_t count)
{
    if (column->dtype == TY_TEXT)
        return gather_text(table, values, column->cells + table->row, count);
    ty_tensor *view;
    TY_TRY(ty_view(table->place->context, &view, column->storage, 1, &count, &(int64_t){0}, NULL,
                   &table->row));
    const ty_status status = ty_contiguous(values, view, column->dtype);
    ty_release(view);
    return status;
}

/* Moves on to a window with rows to give, if there is one. Each step can be tried again. */
static ty_status advance(ty_source *source, ty_table *table)
{
    while (!table->parsed || (table->row == table->window.rows && !has_parsed_all(table))) {
        if (table->parsed) {
            table->drained = pass_window(table);
            table->rows_given += table->row;
            table->row = 0;
            table->parsed = false;
        }
        if (table->drained)
            TY_TRY(ty_fill_window(table, &source->input));
        table->drained = false;
        ty_settle_types(table, table->shape >= 0);
        TY_TRY(parse_window(table, true));
        table->parsed = true;
        publish_types(source, table);
    }
    return TY_OK;
}

static ty_status next_csv(ty_source *source, ty_tensor **values)
{
    ty_table *table = source->state;
    if (source->file.entry_count == 0 || table->finished)
        return TY_OK;
    if (source->entry == 0)
        TY_TRY(advance(source, table));
    const int64_t left = table->window.rows - table->row;
    if (left == 0 && table->rows_given + table->row > 0)
        return TY_OK;
    const int64_t count = source->chunk ? ty_min(source->chunk, left) : left;
    ty_column *column = &table->columns[source->locations[source->entry].position];
    TY_TRY(slice(table, values, column, count));
    column->given = column->seen;
    source->file.count = count;
    source->file.entry = source->entry++;
    source->file.offset = table->rows_given + table->row;
    if (source->entry == source->file.entry_count) {
        source->entry = 0;
        table->row += count;
        table->finished = count == 0;
    }
    return TY_OK;
}

static void close_csv(ty_source *source)
{
    ty_table *table = source->state;
    ty_release_cells(table);
    ty_free_window(table);
}

const ty_file_format ty_csv_format = {"csv", NULL, open_csv, next_csv, close_csv, ty_save_csv};
