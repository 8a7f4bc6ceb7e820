/* The steps of sorting. Every dtype is sorted as keys: signed integers of 32 or 64 bits that are in
 * the wanted order. A single key travels as an int64_t whatever its width. */
#ifndef TY_KERNELS_SORT_H
#define TY_KERNELS_SORT_H

#include "isa.h"

/* How values of a key's width become keys. */
typedef struct {
    int64_t flip; /* bits to invert: the sign for unsigned values, and all of them to descend */
    bool is_float;
    bool nan_is_least; /* before the flip; otherwise it is greatest */
    bool zeros_tie;    /* otherwise -0 is less than 0, and so survives decoding */
} ty_key_code;

typedef struct {
    int64_t bytes;        /* of a key */
    int64_t network_size; /* the most keys that `network` takes, and the fewest for `partition` */

    /* Gives whether there was a NaN. */
    bool (*encode)(void *keys, const void *values, int64_t n, const ty_key_code *code);
    void (*decode)(void *keys, int64_t n, const ty_key_code *code);

    /* Sorts each of `rows` consecutive rows. */
    void (*network)(void *keys, int64_t rows, int64_t length);
    /* Moves the keys that are at most `limit` to the front, and gives their number. */
    int64_t (*partition)(void *keys, int64_t n, int64_t limit);
    /* A cheap guess at the median. */
    int64_t (*ninther)(const void *keys, int64_t n);
    /* Copies one key from each of `count` equal stretches. */
    void (*sample)(void *samples, int64_t count, const void *keys, int64_t n);
    bool (*is_sorted)(const void *keys, int64_t n);
    /* Writes the least and the greatest key. */
    void (*bounds)(int64_t *bounds, const void *keys, int64_t n);
    /* Writes the positions of the keys that are at most `limit`, and gives their number. */
    int64_t (*find_at_most)(int32_t *positions, const void *keys, int64_t n, int64_t limit);
    /* packed[i] = (keys[i] - least) >> dropped << position_bits | i, for i in from..to. */
    void (*pack)(int64_t *packed, const void *keys, int64_t from, int64_t to, int64_t least,
                 int dropped, int position_bits);
} ty_key_kernels;

struct ty_sort_kernels {
    const ty_key_kernels *narrow, *wide;
    /* The first i where packed[i] and packed[i + 1] differ only in their positions, or n. */
    int64_t (*find_tie)(const int64_t *packed, int64_t n, int position_bits);
    /* Leaves only the positions, counted from `origin`. */
    void (*unpack)(int64_t *packed, int64_t n, int position_bits, int64_t origin);
};
TY_KERNEL_FAMILY(sort)

#endif
