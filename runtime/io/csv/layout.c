#include "layout.h"

#include <string.h>

enum {
    MOST_COLUMNS = 1 << 20
};

static ty_facts last_facts(const ty_sample *s)
{
    return s->count > 0 ? ty_row_facts(s, s->rows[s->count - 1].begin) : 0;
}

static bool is_header(ty_comparison row)
{
    return row.names_values || !row.has_values;
}

/* Blanks separate only where nothing else does as well, and numbers stand between them. */
static bool prefers_blanks(const ty_sample *blanks, const ty_sample *best)
{
    if (blanks->count == 0 || blanks->rows[blanks->count - 1].cells == 1)
        return false;
    const ty_facts facts = last_facts(blanks);
    if (!(facts & TY_IS_TEXT) && (last_facts(best) & TY_IS_TEXT))
        return blanks->score >= best->score;
    if (!(facts & TY_IS_NUMBER) || blanks->score <= 2 * best->score)
        return false;
    /* Otherwise "room" above "Hall 1" and "Hall 2" would be a title above two columns. */
    return blanks->rows[0].cells > 1 || ty_compare_with_below(blanks, 1).names_values;
}

/* A separator that turns up in a few cells of a single column is none. */
static bool is_credible(const ty_sample *s)
{
    int first = 0, split = 0;
    while (first < s->count && s->rows[first].cells == 1)
        first++;
    for (int i = first; i < s->count; i++)
        split += s->rows[i].cells > 1;
    return first == 0 || (split > 1 && 2 * split > s->count - first);
}

static void choose_separator(ty_sample *best, char newline, const char *begin, const char *end,
                             const ty_csv_options *options)
{
    const bool has_comments = !options->first_line;
    ty_take_sample(best, options->separator ? options->separator : ',', newline, begin, end,
                   has_comments);
    if (options->separator || best->count == 0)
        return;
    const size_t length = (size_t)(best->rows[best->count - 1].end - begin);
    ty_sample other;
    /* Later ones win a tie, since cells are more likely to hold the earlier ones. */
    for (const char *separator = "|;\t "; *separator; separator++) {
        if (!memchr(begin, *separator, length))
            continue;
        ty_take_sample(&other, *separator, newline, begin, end, has_comments);
        if (*separator == ' '
                ? prefers_blanks(&other, best)
                : other.score > 0 && other.score >= best->score && is_credible(&other))
            *best = other;
    }
}

static bool follows_gap(const ty_sample *s, int index)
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

static int64_t widest_reach(const ty_sample *s, int first)
{
    int64_t reach = 1;
    for (int i = first; i < s->count; i++)
        reach = s->rows[i].cells == s->cells ? ty_max(reach, s->rows[i].reach) : reach;
    return reach;
}

/* Whether a row is a title or a note such as "Exported,2024-01-01", though it has enough cells. */
static bool is_padded_note(const ty_sample *s, int index)
{
    const ty_row *row = &s->rows[index];
    const ty_facts facts = ty_row_facts(s, row->begin);
    const bool heads_numbers = !(facts & TY_IS_NUMBER) && row->reach >= row[1].reach &&
                               (ty_row_facts(s, row[1].begin) & TY_IS_NUMBER);
    if (heads_numbers || ((facts & TY_IS_NUMBER) && !(facts & TY_IS_TEXT)))
        return false;
    if (row->reach == 1 && row[1].reach > 1 && follows_gap(s, index + 1) &&
        ty_compare_with_below(s, index).names_values)
        return true;
    for (int next = index + 1; next < s->count && next <= index + TY_ROWS_BELOW; next++) {
        const bool stands_apart = row->reach < s->rows[next].reach || follows_gap(s, next);
        if (!stands_apart || s->rows[next].cells != s->cells)
            continue;
        const ty_comparison later = ty_compare_with_below(s, next);
        if (!later.has_values && (later.names_values || (row->reach == 1 && s->cells > 2)))
            return true;
    }
    return false;
}

/* The header, or else the first row of data. */
static int find_first_row(const ty_sample *s)
{
    const int64_t reach = widest_reach(s, 0);
    int first = 0;
    while (first + 1 < s->count && (s->rows[first].cells < reach ||
                                    s->rows[first].reach > s->cells || is_padded_note(s, first)))
        first++;
    if (first == 0)
        return 0;
    const ty_comparison compared = ty_compare_with_below(s, first);
    if (compared.names_values || (follows_gap(s, first) && is_header(compared)))
        return first;
    /* Without those signs, a line of several cells, or of numbers, belongs to a ragged table. */
    for (int i = 0; i < first; i++) {
        const ty_row *row = &s->rows[i];
        if (*row->begin != '#' && (row->filled > 1 || !(ty_row_facts(s, row->begin) & TY_IS_TEXT)))
            return i;
    }
    return first;
}

/* NumPy writes the header as a comment. */
static const char *commented_header(const ty_sample *s, int first, int64_t width)
{
    if (!s->comments[first] || width == 1)
        return NULL;
    const char *names = s->comments[first] + 1;
    const ty_row row = ty_measure_row(&s->syntax, names, s->rows[first].begin);
    return row.filled == width && row.reach == width && !row.fault &&
                   ty_row_facts(s, names) == TY_IS_TEXT
               ? names
               : NULL;
}

/* "price" above "1,5" is a title above two columns, or a header above one. */
static bool may_be_one_column(const ty_sample *s, int first)
{
    bool possible = first > 0 && s->syntax.separator == ',' && s->cells == 2;
    for (int i = first; i < s->count && possible; i++) {
        ty_cell line = {.begin = s->rows[i].begin, .end = s->rows[i].end - 1};
        line.end -= line.end[-1] == '\r';
        possible = !(ty_interpret(&line, ',').facts & (TY_IS_TEXT | TY_OTHER_MARK));
    }
    return possible;
}

static ty_status pass_units(ty_layout *layout, const ty_place *place, const ty_sample *s, int index,
                            ty_presence units, int64_t header_line)
{
    if (index == s->count || units == TY_ABSENT || s->rows[index].fault)
        return TY_OK;
    if (units == TY_PRESENT) {
        layout->body = s->rows[index].end;
        return TY_OK;
    }
    const ty_comparison compared = ty_compare_with_below(s, index);
    if (compared.has_values || compared.units < 2)
        return TY_OK;
    return ty_bad_file(place,
                       "line %" PRId64 " could be a row of units; leave it out with the option "
                       "units = true, or keep it with false",
                       header_line +
                           ty_count_lines(s->syntax.newline, layout->header, s->rows[index].begin));
}

static ty_status place_header(ty_layout *layout, const ty_place *place, const ty_sample *s,
                              int first, const ty_csv_options *options, int64_t line)
{
    const ty_row *row = &s->rows[first];
    const ty_comparison compared = ty_compare_with_below(s, first);
    const bool guessed = options->header == TY_GUESSED;
    const bool named = guessed ? is_header(compared) : options->header == TY_PRESENT;
    layout->header = named ? row->begin : NULL;
    layout->body = named ? row->end : row->begin;
    if (named && row->fault)
        return ty_bad_file(place, "line %" PRId64 ": a quote in the header is not closed properly",
                           line);
    if (guessed && (named ? compared.has_measurements : compared.has_labels))
        return ty_bad_file(place,
                           "line %" PRId64 " could be names or data; say which with the option "
                           "header = true or false",
                           line);
    if (named)
        return pass_units(layout, place, s, first + 1, options->units, line);
    if (!guessed)
        return TY_OK;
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
    ty_sample s;
    ty_syntax_init(&s.syntax, ',', newline);
    for (int64_t line = 1; line < options->first_line && at < end; line++)
        at = ty_next_line(&s.syntax, at, end);
    ty_csv_options declared = *options;
    if (!options->first_line && end - at > 5 && memcmp(at, "sep=", 4) == 0 &&
        strchr(",;|\t", at[4]) && strchr("\r\n", at[5])) { /* Excel's way to state the separator */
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
        ty_take_sample(&s, ';', newline, at, end, !options->first_line);

    const int first = options->first_line ? 0 : find_first_row(&s);
    const ty_row *row = &s.rows[first];
    layout->syntax = s.syntax;
    layout->width = ty_max(row->reach, ty_min(row->cells, widest_reach(&s, first)));
    const int64_t line = 1 + ty_count_lines(newline, begin, row->begin);
    if (layout->width > MOST_COLUMNS)
        return ty_bad_file(place, "line %" PRId64 " has %" PRId64 " cells, but the limit is %d",
                           line, layout->width, MOST_COLUMNS);
    return place_header(layout, place, &s, first, options, line);
}
