/* Gaussian elimination for small column-major n x n matrices, with the contracts of LAPACK's
 * dgetrf, dgetrs and dpotrf. */
#ifndef TY_CORE_ELIMINATION_H
#define TY_CORE_ELIMINATION_H

#include <stdbool.h>
#include <stdint.h>

/* Row k was swapped with row pivots[k], counted from 1. */
void ty_small_lu(double *a, int *pivots, int64_t n);

void ty_small_solve(double *b, int64_t columns, const double *lu, const int *pivots, int64_t n);

/* Uses the lower triangle. Gives false unless the matrix is positive definite. */
bool ty_small_cholesky(double *a, int64_t n);

#endif
