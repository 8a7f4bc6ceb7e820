/* Parses CSV rows on several threads. The text is cut into pieces at line ends, on the guess that
 * these are not inside quotes. A piece whose guess was wrong, as the end of the piece before it
 * shows, is parsed again. */
#include <math.h>
#include <string.h>

#include "core/memory.h"
#include "core/parallel.h"
#include "quick.h"

enum {
    PIECE_BYTES = 32 << 10,
    COST_PER_BYTE = 8
};

typedef struct {
    const char *begin, *end; /* its rows start in this range */
    int64_t first, room;     /* its place in the columns */
    ty_facts *seen;          /* by column */
    ty_outcome outcome;
} piece;

typedef struct {
    const ty_table *table;
    piece *pieces;
    int64_t count;
} parse_job;

static bool is_users_missing(const ty_table *table, const ty_cell *cell)
{
    const size_t length = (size_t)(cell->end - cell->begin);
    for (int64_t i = 0; i < table->missing_count; i++) {
        if (strlen(table->missing[i]) == length && !memcmp(table->missing[i], cell->begin, length))
            return true;
    }
    return false;
}

static bool is_in_range(const ty_column *column, const ty_cell_value *value)
{
    if (value->facts & TY_PAST_INT64)
        return column->least == 0 && column->most == INT64_MAX;
    return (int64_t)value->integer >= column->least && (int64_t)value->integer <= column->most;
}

static ty_facts keep_cell(const ty_table *table, const ty_column *column, const ty_cell *cell,
                          uint64_t *out)
{
    if (column->keeping == TY_KEEP_SPAN) {
        *out = ty_span_of(table, cell);
        return 0;
    }
    ty_cell_value value = is_users_missing(table, cell) ? (ty_cell_value){TY_IS_MISSING, NAN, 0}
                                                        : ty_interpret(cell, column->mark);
    if (column->keeping == TY_KEEP_DOUBLE) {
        memcpy(out, &value.number, sizeof *out);
        return value.facts;
    }
    *out = value.integer;
    return value.facts | (is_in_range(column, &value) ? 0 : TY_OUT_OF_RANGE);
}

static const char *fail(ty_outcome *outcome, ty_rows_fault fault)
{
    outcome->fault = fault;
    return NULL;
}

static inline const char *quick_cell(const ty_table *table, const ty_column *column, const char *at,
                                     uint64_t *out, ty_facts *seen, bool *last)
{
    ty_facts facts = TY_IS_FRACTION;
    at = ty_skip_blanks(&table->syntax, at);
    if (column->keeping == TY_KEEP_DOUBLE && column->mark &&
        column->mark != table->syntax.separator)
        at = ty_quick_double(table, column->mark, at, out);
    else
        at = ty_quick_integer(column, at, out, &facts);
    if (at && (at = ty_pass_separator(&table->syntax, at, last)))
        *seen |= facts;
    return at;
}

/* Gives the start of the next row, or NULL with a fault. */
static const char *parse_row(const ty_table *table, piece *part, const char *at)
{
    const char *end = table->text + table->end;
    ty_outcome *outcome = &part->outcome;
    const int64_t row = part->first + outcome->rows;
    const bool quick = !table->numbers_can_be_missing;
    bool last = false;
    for (int64_t i = 0; i < table->width; i++) {
        const ty_column *column = &table->columns[i];
        if (last && table->ragged != TY_RAGGED_FILLED)
            return fail(outcome, TY_ROWS_RAGGED);
        ty_cell cell = {.begin = at, .end = at, .last = true};
        if (!last) {
            const bool numeric =
                column->keeping == TY_KEEP_INTEGER || column->keeping == TY_KEEP_DOUBLE;
            const char *next = numeric && quick ? quick_cell(table, column, at, &column->cells[row],
                                                             &part->seen[i], &last)
                                                : NULL;
            if (next) {
                at = next;
                continue;
            }
            at = ty_scan_cell(&table->syntax, at, end, &cell);
        }
        last = cell.last;
        if (cell.fault)
            return fail(outcome,
                        cell.fault == TY_CELL_UNCLOSED ? TY_ROWS_UNCLOSED : TY_ROWS_MISQUOTED);
        if (cell.end - cell.begin >= TY_LONGEST_CELL)
            return fail(outcome, TY_ROWS_LONG_CELL);
        if (column->keeping == TY_KEEP_NOTHING)
            continue;
        const ty_facts facts = keep_cell(table, column, &cell, &column->cells[row]);
        part->seen[i] |= facts;
        if (facts & column->forbidden) {
            *outcome = (ty_outcome){outcome->rows, NULL, TY_ROWS_FORBIDDEN, i, cell, facts};
            return NULL;
        }
    }
    if (!last && !(at = ty_pass_empty_row(&table->syntax, at)))
        return fail(outcome, TY_ROWS_RAGGED);
    outcome->rows++;
    return at;
}

static bool is_total(const ty_table *table, const char *at)
{
    if ((*at != 'T' && *at != 'G' && *at != 'S') || table->width == 1)
        return false;
    ty_cell cell;
    ty_scan_cell(&table->syntax, at, table->text + table->end, &cell);
    return ty_names_total(&cell);
}

static bool is_last_row(const ty_table *table, const char *at)
{
    const char *end = table->text + table->end;
    at = ty_next_line(&table->syntax, at, end);
    while (at && at < end)
        at = ty_pass_empty_row(&table->syntax, at);
    return at && table->ended;
}

/* The start of the next row if this one is empty, a comment, or of a kind to be skipped. */
static const char *pass_unwanted_row(const ty_table *table, const char *at)
{
    const char *next = ty_pass_empty_row(&table->syntax, at);
    const bool total = table->totals == TY_PRESENT && is_total(table, at);
    if (next || (!total && *at != '#' && table->ragged != TY_RAGGED_SKIPPED))
        return next;
    const char *end = table->text + table->end;
    const ty_row row = ty_measure_row(&table->syntax, at, end);
    if (*at != '#')
        return row.fault || (!total && ty_row_fits(&row, table->width)) ? NULL : row.end;
    const bool is_comment = ty_row_fits(&row, table->width)
                                ? ty_is_plain_comment(at) && !table->starts_with_text
                                : ty_is_plain_comment(at) || row.filled == 1;
    return is_comment ? ty_next_line(&table->syntax, at, end) : NULL;
}

static void parse_from(const ty_table *table, piece *shared, const char *at)
{
    piece part = *shared; /* apart from the neighbours' cache lines */
    part.outcome = (ty_outcome){0};
    memset(part.seen, 0, (size_t)table->width * sizeof *part.seen);
    while (at < part.end) {
        const char *next = pass_unwanted_row(table, at);
        if (!next && table->totals == TY_GUESSED && is_total(table, at) && is_last_row(table, at))
            part.outcome.fault = TY_ROWS_TOTAL;
        else if (!next)
            next = parse_row(table, &part, at);
        if (!next)
            break;
        at = next;
    }
    part.outcome.stop = at;
    shared->outcome = part.outcome;
}

static void parse_piece(void *argument, int worker, int64_t index)
{
    (void)worker;
    const parse_job *job = argument;
    parse_from(job->table, &job->pieces[index], job->pieces[index].begin);
}

static void measure_piece(void *argument, int worker, int64_t index)
{
    (void)worker;
    const parse_job *job = argument;
    const ty_table *table = job->table;
    piece *part = &job->pieces[index];
    part->room = ty_count_lines(table->syntax.newline, part->begin, part->end);
    if (table->ragged != TY_RAGGED_FILLED) /* a row then takes a byte for each cell */
        part->room = ty_min(part->room, (part->end - part->begin) / table->width + 1);
}

void ty_release_cells(ty_table *table)
{
    for (int64_t i = 0; i < table->width; i++) {
        ty_release(table->columns[i].storage);
        table->columns[i].storage = NULL;
    }
}

static ty_status make_room(ty_table *table, const parse_job *job)
{
    int64_t rows = 0;
    for (int64_t i = 0; i < job->count; i++) {
        job->pieces[i].first = rows;
        rows += job->pieces[i].room;
    }
    ty_release_cells(table);
    for (ty_column *column = table->columns; column < table->columns + table->width; column++) {
        if (column->keeping == TY_KEEP_NOTHING)
            continue;
        const ty_dtype dtype = column->keeping == TY_KEEP_DOUBLE ? TY_FLOAT64
                               : column->dtype == TY_UINT64      ? TY_UINT64
                                                                 : TY_INT64;
        TY_TRY(ty_empty(table->place->context, &column->storage, dtype, 1, &rows, NULL));
        column->cells = ty_data(column->storage);
    }
    return TY_OK;
}

/* Mends wrong guesses, and closes the gaps that lines without rows have left. */
static ty_status join_pieces(ty_table *table, const parse_job *job, ty_outcome *outcome)
{
    *outcome = (ty_outcome){.stop = table->text + table->begin};
    for (piece *part = job->pieces; part < job->pieces + job->count && !outcome->fault; part++) {
        TY_TRY(ty_check_cancelled(table->place->context));
        if (part->begin != outcome->stop)
            parse_from(table, part, outcome->stop);
        const int64_t before = outcome->rows;
        for (int64_t i = 0; i < table->width; i++) {
            ty_column *column = &table->columns[i];
            column->seen |= part->seen[i];
            if (column->storage && before != part->first)
                memmove(column->cells + before, column->cells + part->first,
                        (size_t)part->outcome.rows * sizeof *column->cells);
        }
        *outcome = part->outcome;
        outcome->rows += before;
    }
    return TY_OK;
}

static ty_status run(ty_table *table, parse_job *job, int64_t bytes, ty_outcome *outcome)
{
    ty_context *context = table->place->context;
    const int workers = ty_workers_for(context, bytes, COST_PER_BYTE);
    TY_TRY(ty_parallel(context, workers, job->count, measure_piece, job));
    TY_TRY(make_room(table, job));
    TY_TRY(ty_parallel(context, workers, job->count, parse_piece, job));
    return join_pieces(table, job, outcome);
}

/* The first row is a piece of its own. Only that one can be longer than a window, and the lines
 * within its quotes must not take room as rows. Nothing matters after a quote that is not closed.
 */
static const char *pass_first_row(const ty_table *table)
{
    const char *end = table->text + table->end;
    const ty_row row = ty_measure_row(&table->syntax, table->text + table->begin, end);
    return row.fault ? end : row.end;
}

ty_status ty_parse_rows(ty_table *table, const char *until, ty_outcome *outcome)
{
    const char *begin = table->text + table->begin, *end = table->text + table->end;
    const int64_t step = ty_max(PIECE_BYTES, 16 * table->width);
    const int64_t most = (until - begin) / step + 2;
    const int64_t seen_stride = ty_ceil_div(table->width, 32) * 32; /* whole cache lines */
    const int64_t bytes = most * (int64_t)(sizeof(piece) + (size_t)seen_stride * sizeof(ty_facts));
    ty_facts *seen = ty_alloc(table->place->context, bytes);
    if (!seen)
        return TY_OUT_OF_MEMORY;
    parse_job job = {table, (piece *)(seen + most * seen_stride), 0};
    for (const char *at = begin; at < until; job.count++) {
        const int64_t length = at == begin ? 0 : ty_min(step, until - at - 1);
        const char *next = ty_next_line(&table->syntax, at + length, end);
        job.pieces[job.count] = (piece){at, next, .seen = seen + job.count * seen_stride};
        at = at == begin && *at != '#' ? pass_first_row(table) : next;
    }
    const ty_status status = run(table, &job, until - begin, outcome);
    ty_free(table->place->context, seen, bytes);
    return status;
}
