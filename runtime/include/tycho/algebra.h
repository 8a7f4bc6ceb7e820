/* Matrix products and factorisations. Large ones load OpenBLAS, and give TY_SYSTEM_ERROR if it is
 * missing. The last two axes are a matrix, and the others a batch. */
#ifndef TYCHO_ALGEBRA_H
#define TYCHO_ALGEBRA_H

#include "tycho/core.h"

/* NumPy's matmul: batches broadcast, and a vector is a row on the left and a column on the right.
 * A flag swaps the last two axes of its operand first, and means nothing for a vector. */
TY_API ty_status ty_matmul(ty_context *context, ty_tensor **result, ty_tensor *a, ty_tensor *b,
                           bool transpose_a, bool transpose_b);

/* OpenBLAS's version, kernels and threading in words, or NULL until it has been loaded. */
TY_API const char *ty_blas_info(void);

#endif
