#include "layout.h"

#include <string.h>

#include "value.h"

enum {
    MOST_ROWS = 128, /* that are looked at */
    FEWEST_ROWS = 8,
    SAMPLE_BYTES = 256 << 10,
    ROWS_BELOW = 8, /* that a header is compared with */
    MOST_COLUMNS = 1 << 20
};

/* The first rows as one separator cuts them, less comments and empty rows. */
typedef struct {
    ty_syntax syntax;
    const char *end;
    int count;
    ty_row rows[MOST_ROWS];
    const char *comments[MOST_ROWS]; /* the one just above each row, or NULL */
    int64_t cells;                   /* in the most rows, leaving out rows of one if possible */
    int score;                       /* how well the rows agree on that */
} sample;

char ty_find_newline(const char *begin, const char *end)
{
    int64_t balance = 0;
    bool quoted = false;
    for (const char *at = begin; at < end && at - begin < SAMPLE_BYTES; at++) {
        quoted ^= *at == '"';
        if (*at == '\n' && !quoted)
            return '\n';
        balance += (*at == '\r' && !quoted);
        if (balance > MOST_ROWS)
            break;
    }
    return balance > 0 && (!quoted || !memchr(begin, '\n', (size_t)(end - begin))) ? '\r' : '\n';
}

/* Quotes inside a cell suggest that it was cut at the wrong places. */
static bool has_stray_quote(const sample *s, const ty_row *row)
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

static void vote(sample *s)
{
    int weights[MOST_ROWS];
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

static void take_sample(sample *s, char separator, char newline, const char *at, const char *end,
                        bool has_comments)
{
    ty_syntax_init(&s->syntax, separator, newline);
    s->end = end;
    s->count = 0;
    const char *start = at, *comment = NULL;
    while (at < end && s->count < MOST_ROWS &&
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

/* Of all the cells in a row together. */
static ty_facts row_facts(const sample *s, const char *at)
{
    ty_facts facts = 0;
    for (ty_cell cell = {0}; !cell.last;) {
        at = ty_scan_cell(&s->syntax, at, s->end, &cell);
        facts |= ty_interpret(&cell, 0).facts;
    }
    return facts;
}

static ty_facts last_facts(const sample *s)
{
    return s->count > 0 ? row_facts(s, s->rows[s->count - 1].begin) : 0;
}

/* How a row compares with the rows below it. */
typedef struct {
    bool names_values; /* text stands above a column without any */
    bool has_values;
    int units;       /* cells that could be the units of values below; -1 if one cannot */
    bool has_labels; /* its numbers could be names: years, or 0, 1, 2, ... */
} comparison;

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

static comparison compare_with_below(const sample *s, int index)
{
    const char *below[ROWS_BELOW];
    int count = 0;
    for (int i = index + 1; i < s->count && count < ROWS_BELOW; i++) {
        if (s->rows[i].cells == s->cells)
            below[count++] = s->rows[i].begin;
    }
    comparison result = {0};
    int numbers = 0;
    bool years = true, counts = true, over_fractions = false;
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
            over_fractions |= (facts & (TY_IS_FRACTION | TY_DOUBTFUL_POINT)) != 0;
            numbers++;
        }
    }
    result.has_labels =
        count > 0 && numbers > 0 && (years || (counts && over_fractions && numbers > 1));
    return result;
}

static bool is_header(comparison row)
{
    return row.names_values || !row.has_values;
}

/* Blanks separate only where nothing else does as well, and numbers stand between them. */
static bool prefers_blanks(const sample *blanks, const sample *best)
{
    if (blanks->count == 0 || blanks->rows[blanks->count - 1].cells == 1)
        return false;
    const ty_facts facts = last_facts(blanks);
    if (!(facts & TY_IS_TEXT) && (last_facts(best) & TY_IS_TEXT))
        return blanks->score >= best->score;
    if (!(facts & TY_IS_NUMBER) || blanks->score <= 2 * best->score)
        return false;
    /* Otherwise "room" above "Hall 1" and "Hall 2" would be a title above two columns. */
    return blanks->rows[0].cells > 1 || compare_with_below(blanks, 1).names_values;
}

/* A separator that turns up in a few cells of a single column is none. */
static bool is_credible(const sample *s)
{
    int first = 0, split = 0;
    while (first < s->count && s->rows[first].cells == 1)
        first++;
    for (int i = first; i < s->count; i++)
        split += s->rows[i].cells > 1;
    return first == 0 || (split > 1 && 2 * split > s->count - first);
}

static void choose_separator(sample *best, char newline, const char *begin, const char *end,
                             const ty_csv_options *options)
{
    const bool has_comments = !options->skips;
    take_sample(best, options->separator ? options->separator : ',', newline, begin, end,
                has_comments);
    if (options->separator || best->count == 0)
        return;
    const size_t length = (size_t)(best->rows[best->count - 1].end - begin);
    sample other;
    /* Later ones win a tie, since cells are more likely to hold the earlier ones. */
    for (const char *separator = "|;\t "; *separator; separator++) {
        if (!memchr(begin, *separator, length))
            continue;
        take_sample(&other, *separator, newline, begin, end, has_comments);
        if (*separator == ' '
                ? prefers_blanks(&other, best)
                : other.score > 0 && other.score >= best->score && is_credible(&other))
            *best = other;
    }
}

static bool follows_gap(const sample *s, int index)
{
    if (index == 0)
        return false;
    const ty_row *above = &s->rows[index - 1];
    /* A spreadsheet of one column writes its empty row as "". The text above must be a sentence. */
    if (s->cells == 1 && index > 1 && strncmp(above->begin, "\"\"", 2) == 0 &&
        above->end - above->begin <= 4)
        return *s->rows->begin != '"' &&
               memchr(s->rows->begin, ' ', (size_t)(s->rows->end - s->rows->begin));
    return ty_pass_empty_row(&s->syntax, above->end);
}

static int64_t widest_reach(const sample *s, int first)
{
    int64_t reach = 1;
    for (int i = first; i < s->count; i++)
        reach = s->rows[i].cells == s->cells ? ty_max(reach, s->rows[i].reach) : reach;
    return reach;
}

/* Whether a row is a title or a note such as "Exported,2024-01-01", though it has enough cells. */
static bool is_padded_note(const sample *s, int index)
{
    const ty_row *row = &s->rows[index];
    const ty_facts facts = row_facts(s, row->begin);
    const bool heads_numbers = !(facts & TY_IS_NUMBER) && row->reach >= row[1].reach &&
                               (row_facts(s, row[1].begin) & TY_IS_NUMBER);
    if (heads_numbers || ((facts & TY_IS_NUMBER) && !(facts & TY_IS_TEXT)))
        return false;
    for (int next = index + 1; next < s->count && next <= index + ROWS_BELOW; next++) {
        const bool stands_apart = row->reach < s->rows[next].reach || follows_gap(s, next);
        if (!stands_apart || s->rows[next].cells != s->cells)
            continue;
        const comparison later = compare_with_below(s, next);
        if (!later.has_values && (later.names_values || (row->reach == 1 && s->cells > 2)))
            return true;
    }
    return false;
}

/* The header, or else the first row of data. */
static int find_first_row(const sample *s)
{
    const int64_t reach = widest_reach(s, 0);
    int first = 0;
    while (first + 1 < s->count && (s->rows[first].cells < reach ||
                                    s->rows[first].reach > s->cells || is_padded_note(s, first)))
        first++;
    if (first == 0)
        return 0;
    const comparison compared = compare_with_below(s, first);
    if (compared.names_values || (follows_gap(s, first) && is_header(compared)))
        return first;
    /* Without those signs, a line of several cells, or of numbers, belongs to a ragged table. */
    for (int i = 0; i < first; i++) {
        const ty_row *row = &s->rows[i];
        if (*row->begin != '#' && (row->filled > 1 || !(row_facts(s, row->begin) & TY_IS_TEXT)))
            return i;
    }
    return first;
}

/* NumPy writes the header as a comment. */
static const char *commented_header(const sample *s, int first, int64_t width)
{
    if (!s->comments[first] || width == 1)
        return NULL;
    const char *names = s->comments[first] + 1;
    const ty_row row = ty_measure_row(&s->syntax, names, s->rows[first].begin);
    return row.filled == width && row.reach == width && !row.fault &&
                   row_facts(s, names) == TY_IS_TEXT
               ? names
               : NULL;
}

/* "price" above "1,5" is a title above two columns, or a header above one. */
static bool may_be_one_column(const sample *s, int first)
{
    bool possible = first > 0 && s->syntax.separator == ',' && s->cells == 2;
    for (int i = first; i < s->count && possible; i++) {
        ty_cell line = {.begin = s->rows[i].begin, .end = s->rows[i].end - 1};
        line.end -= line.end[-1] == '\r';
        possible = !(ty_interpret(&line, ',').facts & (TY_IS_TEXT | TY_OTHER_MARK));
    }
    return possible;
}

static ty_status pass_units(ty_layout *layout, const ty_place *place, const sample *s, int index,
                            ty_presence units, int64_t header_line)
{
    if (index == s->count || units == TY_ABSENT || s->rows[index].fault)
        return TY_OK;
    if (units == TY_PRESENT) {
        layout->body = s->rows[index].end;
        return TY_OK;
    }
    const comparison compared = compare_with_below(s, index);
    if (compared.has_values || compared.units < 2)
        return TY_OK;
    return ty_bad_file(place,
                       "line %" PRId64 " could be a row of units; leave it out with the option "
                       "units = true, or keep it with false",
                       header_line +
                           ty_count_lines(s->syntax.newline, layout->header, s->rows[index].begin));
}

static ty_status place_header(ty_layout *layout, const ty_place *place, const sample *s, int first,
                              const ty_csv_options *options, int64_t line)
{
    const ty_row *row = &s->rows[first];
    const comparison compared = compare_with_below(s, first);
    const bool guessed = options->header == TY_GUESSED;
    const bool named = guessed ? is_header(compared) : options->header == TY_PRESENT;
    layout->header = named ? row->begin : NULL;
    layout->body = named ? row->end : row->begin;
    if (named && row->fault)
        return ty_bad_file(place, "line %" PRId64 ": a quote in the header is not closed properly",
                           line);
    if (named)
        return pass_units(layout, place, s, first + 1, options->units, line);
    if (!guessed)
        return TY_OK;
    if (compared.has_labels)
        return ty_bad_file(place,
                           "line %" PRId64 " could be names or data; say which with the option "
                           "header = true or false",
                           line);
    if (!options->separator && may_be_one_column(s, first))
        return ty_bad_file(place,
                           "line %" PRId64 " could be two columns or one with a decimal comma; say "
                           "which with the option separator = \",\" or decimal = \",\"",
                           line);
    layout->header = commented_header(s, first, layout->width);
    return TY_OK;
}

ty_status ty_find_layout(ty_layout *layout, const ty_place *place, const char *begin,
                         const char *end, char newline, const ty_csv_options *options)
{
    const char *at = begin;
    if (end - at > 3 && memcmp(at, "\xef\xbb\xbf", 3) == 0)
        at += 3;
    sample s;
    ty_syntax_init(&s.syntax, ',', newline);
    for (int64_t line = 0; options->skips && line < options->skip && at < end; line++)
        at = ty_next_line(&s.syntax, at, end);
    ty_csv_options declared = *options;
    if (!options->skips && end - at > 5 && memcmp(at, "sep=", 4) == 0 && strchr(",;|\t", at[4]) &&
        strchr("\r\n", at[5])) { /* Excel's way to state the separator */
        declared.separator = options->separator ? options->separator : at[4];
        options = &declared;
        at = ty_next_line(&s.syntax, at, end);
    }
    choose_separator(&s, newline, at, end, options);
    if (s.count == 0)
        return ty_bad_file(place, "it holds no table");
    const bool one_column =
        s.syntax.separator == ',' && !options->separator &&
        (!is_credible(&s) || (options->decimal == ',' && may_be_one_column(&s, 1)));
    if (one_column && s.score > 0 && options->decimal == ',')
        take_sample(&s, ';', newline, at, end, !options->skips);

    const int first = options->skips ? 0 : find_first_row(&s);
    const ty_row *row = &s.rows[first];
    layout->syntax = s.syntax;
    layout->width = ty_max(row->reach, ty_min(row->cells, widest_reach(&s, first)));
    const int64_t line = 1 + ty_count_lines(newline, begin, row->begin);
    if (layout->width > MOST_COLUMNS)
        return ty_bad_file(place, "line %" PRId64 " has %" PRId64 " cells, but the limit is %d",
                           line, layout->width, MOST_COLUMNS);
    return place_header(layout, place, &s, first, options, line);
}
