/* The type of a CSV column, from the facts about its cells. */
#include "table.h"

static void set_dtype(ty_column *column, ty_dtype dtype)
{
    column->dtype = dtype;
    column->keeping = dtype == TY_TEXT     ? TY_KEEP_SPAN
                      : ty_is_float(dtype) ? TY_KEEP_DOUBLE
                                           : TY_KEEP_INTEGER;
    column->least = INT64_MIN;
    column->most = INT64_MAX;
}

void ty_force_type(ty_column *column, ty_dtype dtype)
{
    set_dtype(column, dtype);
    column->forced = true;
    if (column->keeping != TY_KEEP_INTEGER)
        return;
    const bool is_signed = ty_dtype_kind(dtype) == 'i';
    const int bits = dtype == TY_BOOL ? 1 : (int)ty_dtype_bytes(dtype) * 8 - is_signed;
    column->most = INT64_MAX >> (63 - ty_min(bits, 63));
    column->least = is_signed ? -column->most - 1 : 0;
}

/* 0 while nothing tells. `file` is what all the numeric columns have seen. */
static char choose_mark(ty_facts column, ty_facts file, char separator)
{
    if (column & (TY_NEEDS_POINT | TY_NEEDS_COMMA))
        return column & TY_NEEDS_POINT ? '.' : ',';
    const ty_facts doubt = column & TY_DOUBTFUL, proof = file & (TY_NEEDS_POINT | TY_NEEDS_COMMA);
    if (!doubt)
        return 0;
    if (doubt == TY_DOUBTFUL_POINT && separator == ',')
        return '.';
    if (proof == TY_NEEDS_POINT || proof == TY_NEEDS_COMMA)
        return proof == TY_NEEDS_POINT ? '.' : ',';
    if (separator == ';')
        return doubt == TY_DOUBTFUL_COMMA ? ',' : 0;
    return doubt == TY_DOUBTFUL_POINT ? '.' : 0;
}

static bool is_text(ty_facts seen)
{
    return seen & (seen & TY_IS_NUMBER ? TY_IS_TEXT | TY_IS_BOOL : TY_IS_TEXT | TY_IS_PLACEHOLDER);
}

static ty_dtype choose_dtype(const ty_column *column)
{
    const ty_facts seen = column->seen;
    if (is_text(seen))
        return column->given & TY_IS_NUMBER && !is_text(column->given) ? column->dtype : TY_TEXT;
    const ty_facts fractional = TY_IS_FRACTION | TY_IS_MISSING | TY_PAST_64_BITS |
                                (column->mark == '.' ? TY_DOUBTFUL_POINT : TY_DOUBTFUL_COMMA);
    if (!seen || (seen & fractional) || ((seen & TY_PAST_INT64) && (seen & TY_IS_NEGATIVE)))
        return TY_FLOAT64;
    return seen & TY_IS_BOOL ? TY_BOOL : seen & TY_PAST_INT64 ? TY_UINT64 : TY_INT64;
}

static ty_facts choose_forbidden(const ty_column *column)
{
    const ty_facts misread = TY_IS_TEXT | TY_OTHER_MARK | (column->mark ? 0 : TY_DOUBTFUL);
    if (column->keeping == TY_KEEP_SPAN)
        return 0;
    if (!column->forced)
        return misread | (is_text(column->seen) ? TY_IS_BOOL : 0) |
               (column->keeping == TY_KEEP_DOUBLE ? TY_ROUNDS : 0);
    if (column->keeping == TY_KEEP_DOUBLE)
        return misread;
    return misread | TY_IS_FRACTION | TY_IS_MISSING | TY_PAST_64_BITS | TY_OUT_OF_RANGE;
}

bool ty_settle_types(ty_table *table, bool strict)
{
    ty_facts file = 0;
    for (int64_t i = 0; i < table->width; i++)
        file |= is_text(table->columns[i].seen) ? 0 : table->columns[i].seen;
    bool again = false;
    for (ty_column *column = table->columns; column < table->columns + table->width; column++) {
        if (!column->selected)
            continue;
        const ty_column before = *column;
        if (!column->mark)
            column->mark = choose_mark(column->seen, file, table->syntax.separator);
        if (!column->forced)
            set_dtype(column, choose_dtype(column));
        column->forbidden = strict ? choose_forbidden(column) : 0;
        again |= column->mark != before.mark || column->dtype != before.dtype ||
                 (column->forbidden & ~before.forbidden & column->seen);
    }
    return again;
}
