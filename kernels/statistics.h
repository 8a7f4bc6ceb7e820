/* The inner loops of scans, of searches for an extreme, and of reductions by group. Totals have the
 * types of the folds in reduce.h. */
#ifndef TY_KERNELS_STATISTICS_H
#define TY_KERNELS_STATISTICS_H

#include "reduce.h"

/* Results are floats of the input's type, or 64-bit integers. With `first` set, the totals start
 * from the identity; they are left ready for the next call. */
typedef struct {
    /* Along each of `rows` consecutive rows. The one total goes into and comes out of each. */
    void (*rows)(void *out, const void *in, int64_t rows, int64_t length, void *total, bool first);
    /* Down each column, with a total apiece. */
    void (*columns)(void *out, const void *in, int64_t rows, int64_t width, void *totals,
                    bool first);
} ty_scan_kernels;

/* Where in[i] is more extreme than best[i], takes it and sets positions[i] to `position`. NaN beats
 * any number. */
typedef void (*ty_challenge_kernel)(int64_t *positions, void *best, const void *in, int64_t n,
                                    int64_t position);

/* Folds in[i] into totals[groups[i] - origin]. Stops at a group that is not one of `count`, and
 * gives how many elements it took. */
typedef int64_t (*ty_group_kernel)(void *totals, const void *in, const int64_t *groups, int64_t n,
                                   int64_t origin, int64_t count);

/* The arrays are indexed by the ty_fold that they carry out. */
typedef struct {
    ty_scan_kernels scan[TY_FOLD_PRODUCT + 1]; /* floats and 64-bit integers */
    ty_challenge_kernel challenge[TY_FOLD_MAX + 1];
    ty_group_kernel group[TY_FOLD_MAX + 1];
    /* Writes where each row first has its entry of `extremes`, which it does, plus `origin`. */
    void (*locate)(int64_t *positions, const void *in, int64_t rows, int64_t length, int64_t origin,
                   const void *extremes);
} ty_typed_statistics;

struct ty_statistics_kernels {
    const ty_typed_statistics *of[TY_DTYPE_COUNT];
};
TY_KERNEL_FAMILY(statistics)

#endif
