#include "lapack.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "dtype.h"
#include "elimination.h"

static inline double get(const ty_factor_task *task, const void *values, int64_t i)
{
    return task->dtype == TY_FLOAT32 ? ((const float *)values)[i] : ((const double *)values)[i];
}

static void set(const ty_factor_task *task, void *value, double number)
{
    if (task->dtype == TY_FLOAT32)
        *(float *)value = (float)number;
    else
        *(double *)value = number;
}

/* For float64, a test of the exponent's bits vectorises where isfinite does not. */
static bool all_finite(const ty_factor_task *task, int64_t start, int64_t end)
{
    const char *bytes = task->a;
    int unbounded = 0;
    if (task->dtype == TY_FLOAT32) {
        for (int64_t i = start; i < end; i++)
            unbounded |= !isfinite(((const float *)bytes)[i]);
        return !unbounded;
    }
    for (int64_t i = start; i < end; i++) {
        uint64_t bits;
        memcpy(&bits, bytes + 8 * i, sizeof bits);
        unbounded |= ((uint32_t)(bits >> 52) & 0x7ff) == 0x7ff;
    }
    return !unbounded;
}

/* On such input LAPACK may print, loop for ever or return a wrong answer without saying so. */
static bool reads_only_finite(const ty_factor_task *task)
{
    const int64_t m = task->m;
    if (task->factoring < TY_CHOLESKY || task->factoring > TY_EIGVALSH)
        return all_finite(task, 0, m * task->n);
    bool finite = true;
    for (int64_t j = 0; j < m && finite; j++)
        finite = all_finite(task, j * m + j, (j + 1) * m);
    return finite;
}

static void decompose(const ty_factor_task *task)
{
    int info;
    if (task->routines)
        task->routines->getrf(&task->n, &task->n, task->a, &task->n, task->integers, &info);
    else
        ty_small_lu(task->a, task->integers, task->n);
}

/* The sum of |l[k, j] u[j, k]| that was taken off to leave pivot k, over that pivot. No l exceeds
 * 1, so the column of u alone nearly always shows that this is below `enough`, and then serves. */
static double cancellation(const ty_factor_task *task, int64_t k, double enough)
{
    const int64_t n = task->n;
    const double pivot = fabs(get(task, task->a, k + k * n));
    if (pivot == 0)
        return INFINITY;
    double terms = 0;
#pragma omp simd reduction(+ : terms)
    for (int64_t j = 0; j < k; j++)
        terms += fabs(get(task, task->a, j + k * n));
    if (terms < enough * pivot)
        return 0;
    terms = 0;
    for (int64_t j = 0; j < k; j++)
        terms += fabs(get(task, task->a, k + j * n) * get(task, task->a, j + k * n)) / pivot;
    return terms;
}

/* How much pivot k magnifies relative errors in the steps before it. To first order, a change E to
 * the matrix changes it by y E x, where y is row k of the inverse of l, and x has a 1 at k and u x
 * is 0 above that. This is the root of the summed squares of y[i] l[i, j] u[j, m] x[m], over the
 * pivot. */
static double magnification(const ty_factor_task *task, int64_t k)
{
    const int64_t n = task->n;
    const double pivot = get(task, task->a, k + k * n);
    double *vector = task->work;
    double *squares = vector + n;
    memset(vector, 0, 2 * (size_t)n * sizeof *vector);
    for (int64_t m = k; m >= 0; m--) {
        const double x = m == k ? 1 : -vector[m] / get(task, task->a, m + m * n);
        for (int64_t j = 0; j <= m; j++) {
            const double term = get(task, task->a, j + m * n) * x;
            vector[j] += term;
            squares[j] += term / pivot * (term / pivot);
        }
    }
    double total = squares[k];
    vector[k] = 1;
    for (int64_t j = k - 1; j >= 0; j--) {
        double y = 0;
        double weight = 0;
        for (int64_t i = j + 1; i <= k; i++) {
            const double term = vector[i] * get(task, task->a, i + j * n);
            y -= term;
            weight += term * term;
        }
        vector[j] = y;
        total += (weight + y * y) * squares[j];
    }
    return sqrt(total);
}

/* Whether the most doubtful pivot could be all rounding error. Unlike a condition number, this
 * ignores the scales of rows and columns. */
static bool is_singular(const ty_factor_task *task)
{
    double worst = 1 / sqrt(task->noise);
    int64_t doubtful = -1;
    for (int64_t k = 0; k < task->n; k++) {
        const double lost = cancellation(task, k, worst);
        if (lost > worst) {
            worst = lost;
            doubtful = k;
        }
    }
    return doubtful >= 0 &&
           (worst * task->noise >= 1 || magnification(task, doubtful) * task->noise >= 1);
}

static ty_outcome solve(const ty_factor_task *task)
{
    decompose(task);
    if (is_singular(task))
        return TY_SINGULAR;
    int info;
    if (task->routines)
        task->routines->getrs("N", &task->n, &task->columns, task->a, &task->n, task->integers,
                              task->results[0], &task->n, &info, 1);
    else
        ty_small_solve(task->results[0], task->columns, task->a, task->integers, task->n);
    return TY_FACTORED;
}

/* The product of the pivots keeps its exponent apart, so that only the result can overflow. */
static void determinant(const ty_factor_task *task, bool finite)
{
    double product = finite ? 1 : NAN;
    int exponent = 0;
    if (finite)
        decompose(task);
    for (int k = 0; k < task->n && finite; k++) {
        const double pivot = get(task, task->a, k + (int64_t)k * task->n);
        product = task->integers[k] == k + 1 ? product : -product;
        if (isnormal(product * pivot)) {
            product *= pivot;
            continue;
        }
        int powers[2];
        product = frexp(product, &powers[0]) * frexp(pivot, &powers[1]);
        exponent += powers[0] + powers[1];
    }
    if (task->factoring == TY_DET) {
        product = product == 0 ? 0 : product; /* without a sign */
        set(task, task->results[0], exponent ? ldexp(product, exponent) : product);
        return;
    }
    set(task, task->results[0], isnan(product) ? product : (product > 0) - (product < 0));
    set(task, task->results[1], log(fabs(product)) + exponent * M_LN2);
}

static ty_outcome cholesky(const ty_factor_task *task)
{
    int info = 0;
    if (task->routines)
        task->routines->potrf("L", &task->n, task->a, &task->n, &info, 1);
    else
        info = !ty_small_cholesky(task->a, task->n);
    const int64_t bytes = ty_dtype_bytes(task->dtype);
    for (int64_t j = 1; j < task->n; j++)
        memset((char *)task->a + j * task->n * bytes, 0, (size_t)(j * bytes));
    return info ? TY_NOT_DEFINITE : TY_FACTORED;
}

/* In these two, a work size of -1 asks LAPACK for the best one. */

static int eigh(const ty_factor_task *task)
{
    int info;
    task->routines->syevd(task->factoring == TY_EIGH ? "V" : "N", "L", &task->n, task->a, &task->n,
                          task->results[0], task->work, &task->work_size, task->integers,
                          &task->integer_count, &info, 1, 1);
    return info;
}

static int svd(const ty_factor_task *task)
{
    const bool vectors = task->factoring != TY_SVDVALS;
    const bool full = task->factoring == TY_SVD_FULL;
    const int v_rows = full ? task->n : (int)ty_min(task->m, task->n);
    int info;
    task->routines->gesdd(vectors ? full ? "A" : "S" : "N", &task->m, &task->n, task->a, &task->m,
                          task->results[vectors], task->results[0], &task->m, task->results[2],
                          &v_rows, task->work, &task->work_size, task->integers, &info, 1);
    return info;
}

/* The scales of the reflections are kept in `integers`. */
static void qr(const ty_factor_task *task)
{
    const int64_t bytes = ty_dtype_bytes(task->dtype);
    const int k = (int)ty_min(task->m, task->n);
    const bool has_q = task->factoring != TY_QR_R;
    const int64_t rows = task->factoring == TY_QR_COMPLETE ? task->m : k;
    int info;
    task->routines->geqrf(&task->m, &task->n, task->a, &task->m, task->integers, task->work,
                          &task->work_size, &info);
    char *r = task->results[has_q];
    memset(r, 0, (size_t)(rows * task->n * bytes));
    for (int64_t j = 0; j < task->n; j++)
        memcpy(r + j * rows * bytes, (const char *)task->a + j * task->m * bytes,
               (size_t)(ty_min(j + 1, rows) * bytes));
    if (!has_q)
        return;
    memcpy(task->results[0], task->a, (size_t)(bytes * task->m * k));
    task->routines->orgqr(&task->m, &task->columns, &k, task->results[0], &task->m, task->integers,
                          task->work, &task->work_size, &info);
}

void ty_measure_work(ty_factor_task *task)
{
    const int k = (int)ty_min(task->m, task->n);
    task->integer_count = 8 * k;
    if (task->factoring <= TY_CHOLESKY) {
        task->work_size = 4 * k; /* two vectors of float64 */
        return;
    }
    if (task->factoring >= TY_QR && task->factoring <= TY_QR_R) {
        /* A row of blocks, which LAPACK makes 32 wide. */
        task->work_size = (int)ty_min(32 * ty_max(task->n, task->columns), INT_MAX);
        return;
    }
    union {
        float narrow;
        double wide;
    } best = {0};
    int unused;
    ty_factor_task query = *task;
    query.work = &best;
    query.integers = &unused;
    query.work_size = -1;
    (void)(task->factoring >= TY_SVD ? svd(&query) : eigh(&query));
    /* float32 may round the answer down. */
    const double size = task->dtype == TY_FLOAT32 ? best.narrow * (1 + 0x1p-22) : best.wide;
    task->work_size = (int)fmin(size + 1, INT_MAX);
}

ty_outcome ty_factor_one(const ty_factor_task *task)
{
    const bool finite = reads_only_finite(task);
    if (task->factoring == TY_DET || task->factoring == TY_SLOGDET) {
        determinant(task, finite);
        return TY_FACTORED;
    }
    if (!finite)
        return TY_NOT_FINITE;
    switch (task->factoring) {
    case TY_SOLVE:
    case TY_INVERSE:
        return solve(task);
    case TY_CHOLESKY:
        return cholesky(task);
    case TY_EIGH:
    case TY_EIGVALSH:
        return eigh(task) ? TY_NOT_CONVERGED : TY_FACTORED;
    case TY_QR:
    case TY_QR_COMPLETE:
    case TY_QR_R:
        qr(task);
        return TY_FACTORED;
    default:
        return svd(task) ? TY_NOT_CONVERGED : TY_FACTORED;
    }
}
