/* Matrix products and factorisations. Large ones load OpenBLAS, and give TY_SYSTEM_ERROR if it is
 * missing. The last two axes are a matrix, and the others a batch. */
#ifndef TYCHO_ALGEBRA_H
#define TYCHO_ALGEBRA_H

#include "tycho/core.h"

/* NumPy's matmul: batches broadcast, and a vector is a row on the left and a column on the right.
 * A flag swaps the last two axes of its operand first, and means nothing for a vector. */
TY_API ty_status ty_matmul(ty_context *context, ty_tensor **result, ty_tensor *a, ty_tensor *b,
                           bool transpose_a, bool transpose_b);

/* What ty_factor computes from each m x n matrix `a`, where k is the lesser of m and n. */
typedef int32_t ty_factoring;
enum {
    /* These need m = n. */
    TY_SOLVE,    /* x such that a x = b. `b` has n rows, and the batches broadcast. */
    TY_INVERSE,  /* the inverse */
    TY_DET,      /* the determinant */
    TY_SLOGDET,  /* its sign, and the logarithm of its magnitude */
    TY_CHOLESKY, /* lower triangular l such that a = l l', from the lower triangle of `a` */
    TY_EIGH,     /* rising eigenvalues, and eigenvectors as columns, from the lower triangle */
    TY_EIGVALSH, /* the eigenvalues alone */
    /* These take any shape. */
    TY_QR,          /* q (m x k) and r (k x n) */
    TY_QR_COMPLETE, /* q (m x m) and r (m x n) */
    TY_QR_R,        /* r (k x n) alone */
    TY_SVD,         /* u (m x k), falling singular values (k) and v' (k x n) */
    TY_SVD_FULL,    /* u (m x m), the values and v' (n x n) */
    TY_SVDVALS,     /* the values alone */
    TY_FACTORING_COUNT
};

enum {
    TY_MAX_SPECTRUM = 23000 /* eigenvalues or singular values; LAPACK's workspace bounds them */
};

/* Gives up to three results, in the order above, and NULL for the rest; places that get no result
 * may be NULL themselves. Only TY_SOLVE reads `b`. Floats keep their dtype and the others give
 * float64. NaN or infinity in `a` makes a determinant NaN, and otherwise is TY_BAD_ARGUMENT, as is
 * a matrix that is singular or not positive definite where that matters. */
TY_API ty_status ty_factor(ty_context *context, ty_tensor **first, ty_tensor **second,
                           ty_tensor **third, ty_factoring factoring, ty_tensor *a, ty_tensor *b);

/* OpenBLAS's version, kernels and threading in words, or NULL until it has been loaded. */
TY_API const char *ty_blas_info(void);

#endif
