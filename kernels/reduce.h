/* Folds: the inner loops of reductions. */
#ifndef TY_KERNELS_REDUCE_H
#define TY_KERNELS_REDUCE_H

#include "isa.h"

/* Minima and maxima accumulate in the element's type. The others accumulate floats in float64, and
 * integers in 64 bits. */
typedef enum {
    TY_FOLD_SUM,
    TY_FOLD_PRODUCT, /* 64-bit types only */
    TY_FOLD_MIN,
    TY_FOLD_MAX,
    TY_FOLD_NANMIN,    /* floats only */
    TY_FOLD_NANMAX,    /* floats only */
    TY_FOLD_DEVIATION, /* floats only: the sum of squared distances from a centre */
    TY_FOLD_COUNT
} ty_fold;

/* Only TY_FOLD_DEVIATION reads `centres`, which has one entry per result. */
typedef struct {
    /* Folds each of `rows` consecutive rows into its own result. A row has at most 32,768 elements,
     * and an empty one gives the fold's identity. */
    void (*rows)(void *results, const void *in, int64_t rows, int64_t length,
                 const double *centres);
    /* Folds in[r * stride + i] into results[i], for i below n, one row r after another. */
    void (*columns)(void *results, const void *in, int64_t n, int64_t rows, int64_t stride,
                    const double *centres);
} ty_fold_kernels;

struct ty_reduce_kernels {
    const ty_fold_kernels *folds[TY_DTYPE_COUNT];
};
TY_KERNEL_FAMILY(reduce)

#endif
