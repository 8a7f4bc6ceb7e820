/* Moves elements that are named by offsets or by a mask. */
#ifndef TY_KERNELS_INDEXING_H
#define TY_KERNELS_INDEXING_H

#include "isa.h"

/* Element (r, c) lies at offset rows[r] + columns[c], or rows[r] + c if `columns` is NULL. */
typedef struct {
    const int64_t *rows, *columns;
    int64_t height, width;
    bool far; /* the elements are unlikely to be in a near cache */
} ty_tile;

/* An axis as positions meet it. The first is `origin`, and negative ones count from the end. */
typedef struct {
    int64_t size, stride, origin;
} ty_ruler;

/* One side is the tile's elements in row-major order, and the other is what its offsets count from.
 * The two do not overlap. */
typedef void (*ty_tile_kernel)(void *to, const void *from, const ty_tile *tile);

enum {
    TY_MAX_ZIP = 4
};

struct ty_indexing_kernels {
    /* For int32, int64 and float64. Sets or adds to each offset its position's distance along the
     * ruler. Gives false if some position is fractional or out of range. */
    bool (*locate[TY_DTYPE_COUNT])(int64_t *offsets, const void *positions, int64_t n,
                                   const ty_ruler *ruler, bool add);
    /* Writes `height` rows of first + r * row_step + c * column_step. */
    void (*ramp)(int64_t *out, int64_t first, int64_t height, int64_t width, int64_t row_step,
                 int64_t column_step);
    int64_t (*count)(const uint8_t *mask, int64_t n); /* n is below 2^16 */
    ty_tile_kernel add[TY_DTYPE_COUNT];

    /* By element size in bytes: 1, 2, 4 or 8. */
    ty_tile_kernel take[9];
    ty_tile_kernel put[9];
    /* Interleaves n elements from each of 2 to TY_MAX_ZIP vectors. */
    void (*zip[9])(void *to, const void *const *from, int count, int64_t n);
    /* Writes the elements whose mask is set, and nothing after them. Gives their number. */
    int64_t (*compress[9])(void *to, const void *from, const uint8_t *mask, int64_t n);
};
TY_KERNEL_FAMILY(indexing)

#endif
