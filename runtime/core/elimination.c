#include "elimination.h"

#include <math.h>

#define INLINED static inline __attribute__((always_inline))

/* Makes `call` with n a constant where it is tiny, so that its loops unroll. */
#define UNROLLED_IF_TINY(call, ...)  \
    (n == 2   ? call(__VA_ARGS__, 2) \
     : n == 3 ? call(__VA_ARGS__, 3) \
     : n == 4 ? call(__VA_ARGS__, 4) \
              : call(__VA_ARGS__, n))

static inline void swap(double *a, double *b)
{
    const double held = *a;
    *a = *b;
    *b = held;
}

/* Entries first..end of y, less those of x times a factor. */
static inline void subtract(double *restrict y, const double *restrict x, double factor,
                            int64_t first, int64_t end)
{
    for (int64_t i = first; i < end; i++)
        y[i] -= x[i] * factor;
}

INLINED void decompose(double *a, int *pivots, int64_t n)
{
    for (int64_t k = 0; k < n; k++) {
        double *column = a + k * n;
        int64_t largest = k;
        for (int64_t i = k + 1; i < n; i++)
            largest = fabs(column[i]) > fabs(column[largest]) ? i : largest;
        pivots[k] = (int)largest + 1;
        if (column[largest] == 0)
            continue;
        for (int64_t j = 0; j < n; j++)
            swap(&a[k + j * n], &a[largest + j * n]);
        const double pivot = column[k];
        for (int64_t i = k + 1; i < n; i++)
            column[i] /= pivot;
        for (int64_t j = k + 1; j < n; j++)
            subtract(a + j * n, column, a[k + j * n], k + 1, n);
    }
}

INLINED void substitute(double *b, int64_t columns, const double *lu, const int *pivots, int64_t n)
{
    /* One column's steps wait for each other, so a few columns advance together. */
    const int64_t together = 8;
    for (int64_t left = 0; left < columns; left += together) {
        double *first = b + left * n;
        const double *end = b + (left + together < columns ? left + together : columns) * n;
        for (int64_t k = 0; k < n; k++)
            for (double *x = first; x < end; x += n)
                swap(&x[k], &x[pivots[k] - 1]);
        for (int64_t k = 0; k < n; k++)
            for (double *x = first; x < end; x += n)
                subtract(x, lu + k * n, x[k], k + 1, n);
        for (int64_t k = n - 1; k >= 0; k--) {
            for (double *x = first; x < end; x += n) {
                x[k] /= lu[k + k * n];
                subtract(x, lu + k * n, x[k], 0, k);
            }
        }
    }
}

void ty_small_lu(double *a, int *pivots, int64_t n)
{
    UNROLLED_IF_TINY(decompose, a, pivots);
}

void ty_small_solve(double *b, int64_t columns, const double *lu, const int *pivots, int64_t n)
{
    UNROLLED_IF_TINY(substitute, b, columns, lu, pivots);
}

bool ty_small_cholesky(double *a, int64_t n)
{
    for (int64_t k = 0; k < n; k++) {
        double *column = a + k * n;
        if (!(column[k] > 0))
            return false;
        const double root = column[k] = sqrt(column[k]);
        for (int64_t i = k + 1; i < n; i++)
            column[i] /= root;
        for (int64_t j = k + 1; j < n; j++)
            subtract(a + j * n, column, column[j], j, n);
    }
    return true;
}
