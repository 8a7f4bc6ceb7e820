/* The usual spellings of numbers, read eight digits at a time. Each function gives the number's
 * end, or NULL to leave the cell to ty_interpret. They may look TY_TEXT_PADDING bytes past it. */
#ifndef TY_IO_CSV_QUICK_H
#define TY_IO_CSV_QUICK_H

#include <math.h>
#include <string.h>

#include "decimal.h"
#include "table.h"

static const uint32_t ty_powers_of_ten[] = {1,      10,      100,      1000,     10000,
                                            100000, 1000000, 10000000, 100000000};

/* Appends up to eight digits to a magnitude, and gives their number. */
static inline int ty_take_digits(const char *at, uint64_t *magnitude)
{
    const uint64_t each = 0x0101010101010101;
    uint64_t word;
    memcpy(&word, at, sizeof word);
    word ^= '0' * each;
    const uint64_t others = (word | (word + (0x80 - 10) * each)) & 0x80 * each;
    const int count = others ? __builtin_ctzll(others) / 8 : 8;
    word = word << (32 - 4 * count) << (32 - 4 * count); /* zeros in front */
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
    *magnitude = *magnitude * ty_powers_of_ten[count] + (uint32_t)(word * 10000 + (word >> 32));
    return count;
}

static inline const char *ty_take_all_digits(const char *at, uint64_t *magnitude)
{
    for (int count = 8; count == 8; at += count)
        count = ty_take_digits(at, magnitude);
    return at;
}

static inline uint64_t ty_signed_bits(double magnitude, bool negative)
{
    uint64_t bits;
    memcpy(&bits, &magnitude, sizeof bits);
    return bits | (uint64_t)negative << 63;
}

static inline const char *ty_quick_integer(const ty_column *column, const char *at, uint64_t *out,
                                           ty_facts *facts)
{
    enum {
        MOST_DIGITS = 18 /* cannot overflow */
    };
    const bool negative = *at == '-';
    const char *digits = at + negative;
    uint64_t magnitude = 0;
    at = ty_take_all_digits(digits, &magnitude);
    if (at == digits || at - digits > MOST_DIGITS)
        return NULL;
    const int64_t value = (int64_t)((magnitude ^ -(uint64_t)negative) + negative);
    const bool rounds = magnitude >> 53 && (int64_t)(double)value != value;
    *facts = TY_IS_INTEGER | (value < 0) * TY_IS_NEGATIVE | (rounds ? TY_ROUNDS : 0);
    if (column->keeping == TY_KEEP_DOUBLE) {
        *out = ty_signed_bits((double)(int64_t)magnitude, negative);
        return rounds ? NULL : at;
    }
    *out = (uint64_t)value;
    return value >= column->least && value <= column->most ? at : NULL;
}

static inline const char *ty_quick_double(const ty_table *table, char mark, const char *at,
                                          uint64_t *out)
{
    const bool negative = *at == '-';
    uint64_t magnitude = 0;
    const int whole = ty_take_digits(at + negative, &magnitude);
    const char *after = at + negative + whole;
    if (whole > 0 && *after == mark) {
        const int decimals = ty_take_digits(++after, &magnitude);
        after += decimals;
        if (decimals == 8 && table->surveying)
            after = ty_take_all_digits(after, &(uint64_t){0});
        if (decimals > 0 && (decimals < 8 || table->surveying) && (*after | ' ') != 'e') {
            /* Both are exact, so their quotient is correctly rounded. */
            *out =
                ty_signed_bits((double)(int64_t)magnitude / ty_powers_of_ten[decimals], negative);
            return after;
        }
    }
    double value = 0;
    at = ty_parse_double(at, table->text + table->end, mark, &value);
    memcpy(out, &value, sizeof value);
    return at && fabs(value) < 0x1p53 && at[-1] != ',' ? at : NULL;
}

#endif
