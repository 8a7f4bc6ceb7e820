#include "value.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "decimal.h"

enum {
    LONGEST_GROUPED = 400 /* digits; no finite double has more before its mark */
};

static bool take(const char **at, const char *end, const char *word)
{
    const size_t length = strlen(word);
    const bool found = (size_t)(end - *at) >= length && memcmp(*at, word, length) == 0;
    *at += found ? length : 0;
    return found;
}

static bool is_one_of(const char *begin, const char *end, const char *const *words)
{
    for (; *words; words++) {
        const char *at = begin;
        if (**words == *begin && take(&at, end, *words) && at == end)
            return true;
    }
    return false;
}

static const char *skip_digits(const char *at, const char *end)
{
    while (at < end && ty_is_digit(*at))
        at++;
    return at;
}

static bool take_group_mark(const char **at, const char *end, char mark)
{
    return take(at, end, mark == '.' ? "," : ".") || take(at, end, "'") ||
           take(at, end, "\u2019") || take(at, end, "\u00a0") || take(at, end, "\u202f");
}

/* Copies a number without its thousands separators. Gives NULL unless they stand where they
 * should. */
static char *ungroup(char *out, const char *at, const char *end, char mark)
{
    const char *group = skip_digits(at, end);
    if (group - at > 3 || *at == '0' || end - at > LONGEST_GROUPED)
        return NULL;
    out = mempcpy(out, at, (size_t)(group - at));
    for (at = group; take_group_mark(&at, end, mark); at += 3) {
        if (skip_digits(at, end) - at != 3)
            return NULL;
        out = mempcpy(out, at, 3);
    }
    return mempcpy(out, at, (size_t)(end - at));
}

static bool is_exactly(double number, const char *digits, const char *end)
{
    char exact[LONGEST_GROUPED];
    const int length = snprintf(exact, sizeof exact, "%.0f", number);
    return length == end - digits && memcmp(exact, digits, (size_t)length) == 0;
}

/* Fills in the magnitude of an integer, given its nearest double. */
static void read_integer(ty_cell_value *value, const char *digits, const char *end)
{
    bool overflows = false;
    for (const char *at = digits; at < end; at++)
        overflows |= __builtin_mul_overflow(value->integer, 10, &value->integer) ||
                     __builtin_add_overflow(value->integer, *at - '0', &value->integer);
    const bool exact = overflows
                           ? is_exactly(value->number, digits, end)
                           : value->number < 0x1p64 && (uint64_t)value->number == value->integer;
    value->facts = TY_IS_INTEGER | (overflows ? TY_PAST_64_BITS : 0) | (exact ? 0 : TY_ROUNDS);
}

static ty_cell_value read_magnitude(const char *at, const char *end, char mark)
{
    const ty_cell_value text = {.facts = TY_IS_TEXT};
    if (at == end || *at == '-' || end[-1] == ',')
        return text;
    ty_cell_value value = {.facts = TY_IS_FRACTION};
    char plain[LONGEST_GROUPED];
    if (ty_parse_double(at, end, mark, &value.number) != end) {
        end = ty_is_digit(*at) ? ungroup(plain, at, end, mark) : NULL;
        at = plain;
        if (!end || ty_parse_double(at, end, mark, &value.number) != end)
            return text;
    }
    if (skip_digits(at, end) == end)
        read_integer(&value, at, end);
    return value;
}

static ty_cell_value read_number(const char *at, const char *end, char mark)
{
    const bool negative = take(&at, end, "-") || take(&at, end, "\u2212");
    if (!negative)
        take(&at, end, "+");
    ty_cell_value value = read_magnitude(at, end, mark);
    const uint64_t magnitude = value.integer;
    if (negative) {
        value.number = -value.number;
        value.integer = -magnitude;
        value.facts |= magnitude > 0 ? TY_IS_NEGATIVE : 0;
    }
    if (magnitude > (uint64_t)INT64_MAX + negative)
        value.facts |= negative ? TY_PAST_64_BITS : TY_PAST_INT64;
    return value;
}

/* Tries both marks, and notes what the cell tells about the file's. */
static ty_cell_value read_unmarked(const char *begin, const char *end)
{
    const size_t length = (size_t)(end - begin);
    const int64_t points = ty_count_lines('.', begin, end);
    const bool has_comma = memchr(begin, ',', length);
    ty_cell_value point = read_number(begin, end, '.');
    if (!has_comma && (points == 0 || points == 3)) /* three make an IP address */
        return point;
    ty_cell_value comma = read_number(begin, end, ',');
    if (comma.facts & TY_IS_TEXT) {
        point.facts |= point.facts & TY_IS_TEXT ? 0 : TY_NEEDS_POINT;
        return point;
    }
    if (point.facts & TY_IS_TEXT)
        comma.facts |= TY_NEEDS_COMMA;
    else /* whether it is a fraction depends on the mark */
        comma.facts = TY_IS_INTEGER | (has_comma ? TY_DOUBTFUL_COMMA : TY_DOUBTFUL_POINT);
    return comma;
}

ty_cell_value ty_interpret(const ty_cell *cell, char mark)
{
    static const char *const missing[] = {
        "NA",   "N/A",     "n/a",   "<NA>",    "null",  "NULL",   "None",   "\\N",
        "#N/A", "#DIV/0!", "#NUM!", "#VALUE!", "#REF!", "#NAME?", "#NULL!", NULL};
    static const char *const placeholders[] = {"-", "--", "\u2013", "\u2014", "?", ".", NULL};
    static const char *const truths[] = {"true", "True", "TRUE", NULL};
    static const char *const falsehoods[] = {"false", "False", "FALSE", NULL};
    const char *begin = cell->begin, *end = cell->end;
    while (begin < end && (take(&begin, end, " ") || take(&begin, end, "\u00a0")))
        continue;
    while (begin < end && (end[-1] == ' ' || (end - begin > 1 && !memcmp(end - 2, "\u00a0", 2))))
        end -= end[-1] == ' ' ? 1 : 2;
    if (begin == end || is_one_of(begin, end, missing))
        return (ty_cell_value){TY_IS_MISSING, NAN, 0};
    if (is_one_of(begin, end, placeholders))
        return (ty_cell_value){TY_IS_MISSING | TY_IS_PLACEHOLDER, NAN, 0};
    const bool truth = is_one_of(begin, end, truths);
    if (truth || is_one_of(begin, end, falsehoods))
        return (ty_cell_value){TY_IS_BOOL, truth, truth};
    if (!mark)
        return read_unmarked(begin, end);
    ty_cell_value value = read_number(begin, end, mark);
    if ((value.facts & TY_IS_TEXT) && !(read_unmarked(begin, end).facts & TY_IS_TEXT))
        value.facts = TY_OTHER_MARK;
    return value;
}

bool ty_could_be_date(const ty_cell *cell)
{
    int numbers = 0;
    for (const char *at = cell->begin; at < cell->end && numbers < 2; at++)
        numbers += ty_is_digit(*at) && (at == cell->begin || !ty_is_digit(at[-1]));
    return numbers == 2 && cell->end - cell->begin >= 8 && ty_is_digit(*cell->begin);
}

bool ty_names_total(const ty_cell *cell)
{
    static const char *const words[] = {"Total", "Total:",      "TOTAL",       "Totals", "Subtotal",
                                        "Sum",   "Grand Total", "Grand total", NULL};
    return is_one_of(cell->begin, cell->end, words);
}

bool ty_looks_like_formula(const ty_cell *cell)
{
    const char *at = cell->begin;
    while (at < cell->end && (*at == ' ' || *at == '\n'))
        at++;
    return at < cell->end && *at <= '@' && strchr("=+-@\t\r", *at);
}

bool ty_is_guarded(const ty_cell *cell)
{
    if (cell->begin == cell->end || *cell->begin != '\'')
        return false;
    ty_cell rest = *cell;
    while (rest.begin < rest.end && *rest.begin == '\'')
        rest.begin++;
    return ty_looks_like_formula(&rest) || ty_could_be_date(&rest) ||
           !(ty_interpret(&rest, 0).facts & TY_IS_TEXT);
}

char *ty_copy_cell(char *out, const ty_cell *cell)
{
    const char *at = cell->begin + ty_is_guarded(cell);
    if (!cell->quoted)
        return mempcpy(out, at, (size_t)(cell->end - at));
    for (; at < cell->end; at += *at == '"' ? 2 : 1)
        *out++ = *at;
    return out;
}
