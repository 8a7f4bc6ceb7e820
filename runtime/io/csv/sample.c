#include "sample.h"

#include <string.h>

enum {
    FEWEST_ROWS = 8,
    SAMPLE_BYTES = 256 << 10
};

char ty_find_newline(const char *begin, const char *end)
{
    int64_t balance = 0;
    bool quoted = false;
    for (const char *at = begin; at < end && at - begin < SAMPLE_BYTES; at++) {
        quoted ^= *at == '"';
        if (*at == '\n' && !quoted)
            return '\n';
        balance += (*at == '\r' && !quoted);
        if (balance > TY_SAMPLE_ROWS)
            break;
    }
    return balance > 0 && (!quoted || !memchr(begin, '\n', (size_t)(end - begin))) ? '\r' : '\n';
}

/* Quotes inside a cell suggest that it was cut at the wrong places. */
static bool has_stray_quote(const ty_sample *s, const ty_row *row)
{
    ty_cell cell = {0};
    for (const char *at = row->begin; !cell.last;) {
        at = ty_scan_cell(&s->syntax, at, s->end, &cell);
        if (cell.fault ||
            (!cell.quoted && memchr(cell.begin, '"', (size_t)(cell.end - cell.begin))))
            return true;
    }
    return false;
}

static void vote(ty_sample *s)
{
    int weights[TY_SAMPLE_ROWS];
    for (int i = 0; i < s->count; i++)
        weights[i] = s->rows[i].cells == 1 ? 0 : has_stray_quote(s, &s->rows[i]) ? 1 : 2;
    s->cells = 1;
    s->score = 0;
    for (int i = 0; i < s->count; i++) {
        int score = 0;
        for (int j = i; j < s->count && s->rows[i].cells != s->cells; j++)
            score += s->rows[j].cells == s->rows[i].cells ? weights[j] : 0;
        if (score > 0 && score >= s->score) {
            s->score = score;
            s->cells = s->rows[i].cells;
        }
    }
}

void ty_take_sample(ty_sample *s, char separator, char newline, const char *at, const char *end,
                    bool has_comments)
{
    ty_syntax_init(&s->syntax, separator, newline);
    s->end = end;
    s->count = 0;
    const char *start = at, *comment = NULL;
    while (at < end && s->count < TY_SAMPLE_ROWS &&
           (s->count < FEWEST_ROWS || at - start < SAMPLE_BYTES)) {
        const char *next = ty_pass_empty_row(&s->syntax, at);
        if (!next && ty_is_plain_comment(at) && (has_comments || s->count > 0)) {
            comment = at;
            next = ty_next_line(&s->syntax, at, end);
        } else if (!next) {
            s->comments[s->count] = comment;
            s->rows[s->count] = ty_measure_row(&s->syntax, at, end);
            next = s->rows[s->count++].end;
            comment = NULL;
        }
        at = next;
    }
    vote(s);
}

ty_facts ty_row_facts(const ty_sample *s, const char *at)
{
    ty_facts facts = 0;
    for (ty_cell cell = {0}; !cell.last;) {
        at = ty_scan_cell(&s->syntax, at, s->end, &cell);
        facts |= ty_interpret(&cell, 0).facts;
    }
    return facts;
}

static bool is_year(const ty_cell_value *value)
{
    return value->facts == TY_IS_INTEGER && value->number >= 1900 && value->number <= 2100;
}

/* They start with a digit, and have their digits in the same places. */
static bool are_dates(const ty_cell *a, const ty_cell *b)
{
    bool alike = ty_could_be_date(a) && a->end - a->begin == b->end - b->begin;
    for (int64_t i = 0; alike && i < a->end - a->begin; i++)
        alike = ty_is_digit(a->begin[i]) == ty_is_digit(b->begin[i]);
    return alike;
}

ty_comparison ty_compare_with_below(const ty_sample *s, int index)
{
    const char *below[TY_ROWS_BELOW];
    int count = 0;
    for (int i = index + 1; i < s->count && count < TY_ROWS_BELOW; i++) {
        if (s->rows[i].cells == s->cells)
            below[count++] = s->rows[i].begin;
    }
    ty_comparison result = {0};
    int numbers = 0;
    bool years = true, counts = true, ordinals = true, over_fractions = false;
    ty_cell top = {0}, cell;
    const char *at = s->rows[index].begin;
    for (int64_t column = 0; !top.last && column < s->cells; column++) {
        at = ty_scan_cell(&s->syntax, at, s->end, &top);
        const ty_cell_value value = ty_interpret(&top, 0);
        ty_facts facts = 0;
        bool over_years = false;
        for (int i = 0; i < count; i++) {
            below[i] = ty_scan_cell(&s->syntax, below[i], s->end, &cell);
            const ty_cell_value under = ty_interpret(&cell, 0);
            facts |= under.facts;
            over_years |= is_year(&under);
            result.has_values |= are_dates(&top, &cell);
        }
        const ty_facts values = TY_IS_NUMBER | TY_IS_BOOL;
        const bool over_values = (facts & values) && !(facts & TY_IS_TEXT);
        result.names_values |= (value.facts & TY_IS_TEXT) && over_values;
        result.units += (value.facts & TY_IS_PLACEHOLDER) && over_values && result.units >= 0;
        if ((value.facts & TY_IS_TEXT) && result.units >= 0) /* "[kg]" is enough by itself */
            result.units =
                top.quoted || !over_values ? -1 : result.units + 1 + !!strchr("[(", *top.begin);
        result.has_values |= (value.facts & values) != 0;
        if (value.facts & TY_IS_NUMBER) {
            years &= is_year(&value) && !over_years;
            counts &= value.facts == TY_IS_INTEGER && value.number == numbers;
            ordinals &= value.facts == TY_IS_INTEGER && value.number == numbers + 1;
            over_fractions |= (facts & (TY_IS_FRACTION | TY_DOUBTFUL_POINT)) != 0;
            numbers++;
        }
    }
    result.has_labels =
        count > 0 && numbers > 0 && (years || (counts && over_fractions && numbers > 1));
    result.has_measurements = !years && !counts && !ordinals;
    return result;
}
