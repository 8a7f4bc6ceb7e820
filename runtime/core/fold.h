/* Folds the middle axis of a walk seen as outer x length x inner. Every reduction has this form.
 *
 * Each pass folds bounded runs into partial results, and the next pass folds those. The runs depend
 * on the shape alone, so the result is the same on any number of threads, and rounding errors grow
 * with the logarithm of the length in every layout. */
#ifndef TY_CORE_FOLD_H
#define TY_CORE_FOLD_H

#include "kernels/reduce.h"
#include "reader.h"

typedef struct {
    int64_t outer, length, inner;
    int64_t run; /* if the length lies in several stretches of memory, the size of one */
} ty_fold_shape;

/* Orders the axes of `x` for folding those in the mask `axes`. The kept ones stay in memory order.
 */
ty_walk ty_fold_walk(ty_fold_shape *shape, const ty_tensor *x, uint32_t axes);

/* The dtype in which `fold` accumulates elements of `dtype`. */
ty_dtype ty_fold_dtype(ty_fold fold, ty_dtype dtype);

/* Writes outer x inner results of that dtype. The reader gives `dtype`, a compute dtype. */
ty_status ty_fold_all(void *results, const ty_reader *reader, ty_fold_shape shape, ty_fold fold,
                      ty_dtype dtype, const double *centres);

/* The same, with the same bits, for one block of elements that is not empty, and no centres. */
void ty_fold_block(ty_context *context, void *results, const void *block, ty_fold_shape shape,
                   ty_fold fold, ty_dtype dtype);

#endif
