/* Factors one column-major matrix, on LAPACK or, if it is small, by plain elimination. */
#ifndef TY_CORE_LAPACK_H
#define TY_CORE_LAPACK_H

#include "blas.h"

enum {
    /* Up to this size, elimination in float64 is quicker than calling the library. */
    TY_SMALL_MATRIX = 16
};

typedef struct {
    ty_factoring factoring;
    ty_dtype dtype;              /* float32 or float64 */
    const ty_routines *routines; /* NULL for plain elimination */
    int m, n;                    /* neither is 0 */
    int columns;                 /* of the first result */
    double noise;                /* a bound on the relative error of one step of elimination */
    /* Overwritten. It is also the matrix result of TY_CHOLESKY and TY_EIGH. */
    void *a;
    /* TY_SOLVE and TY_INVERSE find their right-hand sides in the first. */
    void *results[3];
    void *work;
    int *integers;
    int work_size, integer_count;
} ty_factor_task;

typedef enum {
    TY_FACTORED,
    TY_NOT_FINITE,
    TY_SINGULAR,
    TY_NOT_DEFINITE,
    TY_NOT_CONVERGED
} ty_outcome;

/* Sets the sizes of `work` and `integers`, from the fields before `noise`. */
void ty_measure_work(ty_factor_task *task);

ty_outcome ty_factor_one(const ty_factor_task *task);

#endif
