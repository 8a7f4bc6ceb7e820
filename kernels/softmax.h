/* The steps of softmax, log_softmax and logsumexp over consecutive rows. `shifts` and `sums` have
 * an entry for each row, of the elements' own type. */
#ifndef TY_KERNELS_SOFTMAX_H
#define TY_KERNELS_SOFTMAX_H

#include "isa.h"

/* What becomes of a row's sum. The first two are NaN for an infinite one. */
typedef enum {
    TY_SUM_RECIPROCAL,
    TY_SUM_LOGARITHM,
    TY_SUM_UNSHIFTED_LOGARITHM
} ty_sum_form;

typedef struct {
    /* Finds a finite shift at each row's maximum, and the sum of exp(x - shift). Writes the terms
     * to `powers` unless that is NULL. */
    void (*measure)(void *shifts, void *sums, void *powers, const void *in, int64_t rows,
                    int64_t length);
    /* Puts each sum in the given form. */
    void (*reform)(void *sums, const void *shifts, int64_t rows, ty_sum_form form);
    /* Does that for one row that was measured in parts, and leaves each part what it needs below.
     */
    void (*join)(void *sums, void *shifts, int64_t parts, ty_sum_form form);
    /* out = powers * sum */
    void (*scale)(void *out, const void *powers, const void *sums, int64_t rows, int64_t length);
    /* out = in - shift - sum */
    void (*subtract)(void *out, const void *in, const void *shifts, const void *sums, int64_t rows,
                     int64_t length);
} ty_typed_softmax;

struct ty_softmax_kernels {
    const ty_typed_softmax *of[TY_DTYPE_COUNT]; /* floats only */
};
TY_KERNEL_FAMILY(softmax)

#endif
