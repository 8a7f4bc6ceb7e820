#include "print.h"

#include <math.h>
#include <string.h>

#include "decimal.h"

/* Whatever could be taken for a separator is quoted, so that no option is needed to read it. */
void ty_dialect_init(ty_dialect *dialect, char separator, char decimal, bool one_column)
{
    *dialect = (ty_dialect){.separator = separator, .decimal = decimal, .one_column = one_column};
    for (const char *at = "\"\r\n\t,;|"; *at; at++)
        dialect->needs_quotes[(uint8_t)*at] = true;
    dialect->needs_quotes[' '] = one_column;
    dialect->needs_quotes[(uint8_t)separator] = true;
}

/* As a comment, a byte-order mark, Excel's first line, or a gzip, .npy or zip file does. */
static bool starts_like_other(const char *text)
{
    return *text == '#' || *text == '\xef' || *text == '\x1f' || *text == '\x93' ||
           (*text == 's' && strncmp(text, "sep=", 4) == 0) ||
           (*text == 'P' && text[1] == 'K' && (uint8_t)text[2] < ' ');
}

char *ty_print_text(const ty_dialect *dialect, char *out, const ty_cell *text, bool guarded,
                    bool quoted)
{
    quoted = quoted || text->begin == text->end || *text->begin == ' ' || text->end[-1] == ' ' ||
             starts_like_other(text->begin) || ty_names_total(text);
    bool has_space = false, has_digit = false;
    for (const char *at = text->begin; at < text->end; at++) {
        quoted |= dialect->needs_quotes[(uint8_t)*at];
        has_space |= *at == ' ';
        has_digit |= *at >= '0' && *at <= '9';
    }
    quoted |= has_space && has_digit; /* or it could pass for numbers between blanks */
    if (quoted)
        *out++ = '"';
    if (guarded || ty_looks_like_formula(text) || ty_is_guarded(text))
        *out++ = '\'';
    if (!quoted)
        return mempcpy(out, text->begin, (size_t)(text->end - text->begin));
    for (const char *at = text->begin; at < text->end; at++) {
        if (*at == '"')
            *out++ = '"';
        *out++ = *at;
    }
    *out++ = '"';
    return out;
}

/* A value below 10^8 as a digit in each byte, found by halving all parts at once. */
static uint64_t eight_digits(uint64_t value)
{
    uint64_t parts = value / 10000 | value % 10000 << 32;
    uint64_t high = (parts * 10486 >> 20) & 0x0000007f0000007f;
    parts = high | (parts - 100 * high) << 16;
    high = (parts * 103 >> 10) & 0x000f000f000f000f;
    return high | (parts - 10 * high) << 8;
}

/* Stores all eight, of which `count` are meant. */
static char *put_digits(char *out, uint64_t digits, int count)
{
    memcpy(out, &(uint64_t){digits | 0x3030303030303030}, sizeof digits);
    return out + count;
}

static char *print_unsigned(char *out, uint64_t value)
{
    if (value >= 100000000)
        return put_digits(print_unsigned(out, value / 100000000), eight_digits(value % 100000000),
                          8);
    /* Counted apart from the digits, so that the next cell need not wait for those. */
    int count = 1;
    for (uint64_t power = 10; power < 100000000; power *= 10)
        count += value >= power;
    return put_digits(out, eight_digits(value) >> 8 * (8 - count), count);
}

char *ty_print_integer(char *out, uint64_t bits, bool is_signed)
{
    const uint64_t negative = is_signed & bits >> 63;
    *out = '-';
    return print_unsigned(out + negative, (bits ^ -negative) + negative);
}

/* Measurements mostly have few decimals, and can be written as integers. No two numbers of 15
 * digits give the same double, so these are also the fewest digits. Gives NULL for other values. */
static char *print_short(char *out, double value, char **mark)
{
    enum {
        SCALE = 1000000
    };
    const double size = fabs(value);
    const int64_t scaled = size < 1e9 ? (int64_t)(size * SCALE + 0.5) : 0;
    if ((double)scaled / SCALE != size)
        return NULL;
    *out = '-';
    *mark = print_unsigned(out + (signbit(value) != 0), (uint64_t)(scaled / SCALE));
    const uint64_t decimals = eight_digits((uint64_t)(scaled % SCALE) * 100);
    return put_digits(*mark + 1, decimals, 8 - __builtin_clzll(decimals | 1) / 8);
}

static char *print_long(char *out, double value, char **mark)
{
    char *end = ty_print_double(out, value);
    *mark = memchr(out, '.', (size_t)(end - out));
    if (*mark || memchr(out, 'e', (size_t)(end - out)))
        return end;
    *mark = end;
    return stpcpy(end, ".0"); /* so that it comes back as a float */
}

char *ty_print_float(const ty_dialect *dialect, char *out, double value)
{
    if (!isfinite(value))
        return stpcpy(out, isnan(value) ? "NaN" : value > 0 ? "inf" : "-inf");
    const bool has_comma = dialect->decimal == ',';
    const bool quoted = has_comma && (dialect->separator == ',' || dialect->one_column);
    if (quoted)
        *out++ = '"';
    char *mark, *end = print_short(out, value, &mark);
    end = end ? end : print_long(out, value, &mark);
    if (mark)
        *mark = dialect->decimal;
    if (mark && end - mark == 4 && (has_comma || dialect->separator == ';'))
        *end++ = '0'; /* so that the mark cannot be one of thousands */
    if (quoted)
        *end++ = '"';
    return end;
}
