/* Says what is wrong with a row of CSV, and which option settles it. */
#include "table.h"

static const char *explain_forbidden(const ty_column *column, ty_facts facts)
{
    facts &= column->forbidden;
    if (facts & TY_OTHER_MARK)
        return "does not fit the decimal mark of the other cells; to read the column as text, see "
               "the option dtypes";
    if (facts & TY_DOUBTFUL)
        return "could be a fraction or a number of thousands; say which with the option decimal = "
               "\".\" or \",\"";
    if (facts & TY_ROUNDS)
        return "would be rounded: the column needs float64, which cannot hold this integer; make "
               "it \"text\" or \"float64\" with the option dtypes";
    if (!column->forced)
        return "is text, but earlier chunks were numbers; see the options dtypes and missing";
    if (facts & TY_IS_TEXT)
        return "is no number, but the option dtypes asks for one; see the option missing";
    return facts & TY_IS_MISSING ? "is missing, which needs a float type in the option dtypes"
                                 : "does not fit the type in the option dtypes";
}

ty_status ty_fail_rows(const ty_table *table, const ty_outcome *outcome)
{
    const bool in_cell = outcome->fault == TY_ROWS_FORBIDDEN;
    const int64_t line =
        table->line + ty_count_lines(table->syntax.newline, table->text,
                                     in_cell ? outcome->cell.begin : outcome->stop);
    if (in_cell) {
        const ty_column *column = &table->columns[outcome->column];
        return ty_bad_file(table->place, "line %" PRId64 ", column '%.100s': '%.*s' %s", line,
                           column->name, (int)ty_min(outcome->cell.end - outcome->cell.begin, 60),
                           outcome->cell.begin, explain_forbidden(column, outcome->facts));
    }
    if (outcome->fault == TY_ROWS_RAGGED) {
        const ty_row row = ty_measure_row(&table->syntax, outcome->stop, table->text + table->end);
        return ty_bad_file(table->place,
                           "line %" PRId64 " has %" PRId64 " cell%s, but the table has %" PRId64
                           "; see the options ragged = %s\"skip\", separator and skip",
                           line, row.cells, row.cells == 1 ? "" : "s", table->width,
                           row.cells < table->width ? "\"fill\" or " : "");
    }
    static const char *const causes[] = {
        [TY_ROWS_UNCLOSED] = "a quote is never closed",
        [TY_ROWS_MISQUOTED] = "text follows a closing quote; quotes inside quotes must be doubled",
        [TY_ROWS_LONG_CELL] = "a cell passes the limit of 16 MiB; is a quote left open?",
        [TY_ROWS_LONG_ROW] = "a row passes the limit of 4 MiB for streaming; is a quote left open?",
        [TY_ROWS_TOTAL] =
            "this could be a row of totals; say so with the option totals = true or false"};
    return ty_bad_file(table->place, "line %" PRId64 ": %s", line, causes[outcome->fault]);
}
