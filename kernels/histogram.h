/* The steps of a histogram around the search for slots: finding the range, and tallying. */
#ifndef TY_KERNELS_HISTOGRAM_H
#define TY_KERNELS_HISTOGRAM_H

#include <math.h>

#include "isa.h"

/* Bounds on the finite values, and on all but NaN. */
typedef struct {
    double least_finite, greatest_finite, least, greatest;
} ty_range;

#define TY_EMPTY_RANGE ((ty_range){INFINITY, -INFINITY, INFINITY, -INFINITY})

static inline void ty_range_join(ty_range *range, const ty_range *other)
{
    if (other->least_finite < range->least_finite)
        range->least_finite = other->least_finite;
    if (other->greatest_finite > range->greatest_finite)
        range->greatest_finite = other->greatest_finite;
    if (other->least < range->least)
        range->least = other->least;
    if (other->greatest > range->greatest)
        range->greatest = other->greatest;
}

/* Consecutive values go to different copies of a table, so that a run in one slot does not wait on
 * its own stores. Copy c starts at entry c * spacing; a spacing of 0 makes all copies one. */
enum {
    TY_TALLY_COPIES = 4
};

struct ty_histogram_kernels {
    /* Joins the range of the values to `range`. Indexed by dtype; float16 and bfloat16 have no
     * entries. */
    void (*widen_range[TY_DTYPE_COUNT])(ty_range *range, const void *x, int64_t n);

    /* The least magnitude that is not 0, or infinity. */
    double (*smallest[TY_DTYPE_COUNT])(const void *x, int64_t n);

    /* Takes int32 or floating values as the slots of a table of `width`, as ty_tally describes. */
    void (*confine[TY_DTYPE_COUNT])(int32_t *slots, const void *x, int64_t n, int32_t width);

    /* Adds 1 to the table for each slot. */
    void (*count)(uint32_t *table, int64_t spacing, const int32_t *slots, int64_t n);

    void (*add_counts)(int64_t *totals, const uint32_t *counts, int64_t n);

    /* Adds each weight to its slot. Indexed by the dtype of table and weights: int64 or float64. */
    void (*weigh[TY_DTYPE_COUNT])(void *table, int64_t spacing, const int32_t *slots,
                                  const void *weights, int64_t n);
};
TY_KERNEL_FAMILY(histogram)

#endif
