/* Factorisations of a batch of matrices: their shapes, dtypes, memory and threads. */
#include <float.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#include "expression.h"
#include "lapack.h"
#include "memory.h"
#include "parallel.h"
#include "store.h"

enum {
    RESULTS = 3,
    THREADED_SIZE = 128,         /* of the smallest matrix that the library's threads help */
    THREADED_ELEMENTS = 1 << 20, /* the same for a narrow one */
    PIECE_COST = 1 << 16
};

/* A result's own axes are spelled with m and n for the matrix's sizes, k for the lesser, and c for
 * the columns of b. "a" is the matrix itself, overwritten. */
static const struct {
    const char *name;
    const char *results[RESULTS];
} factorings[TY_FACTORING_COUNT] = {
    [TY_SOLVE] = {"solve", {"nc"}},
    [TY_INVERSE] = {"inv", {"nn"}},
    [TY_DET] = {"det", {""}},
    [TY_SLOGDET] = {"slogdet", {"", ""}},
    [TY_CHOLESKY] = {"cholesky", {"a"}},
    [TY_EIGH] = {"eigh", {"n", "a"}},
    [TY_EIGVALSH] = {"eigvalsh", {"n"}},
    [TY_QR] = {"qr", {"mk", "kn"}},
    [TY_QR_COMPLETE] = {"qr", {"mm", "mn"}},
    [TY_QR_R] = {"qr", {"kn"}},
    [TY_SVD] = {"svd", {"mk", "k", "kn"}},
    [TY_SVD_FULL] = {"svd", {"mm", "k", "nn"}},
    [TY_SVDVALS] = {"svdvals", {"k"}},
};

typedef struct {
    ty_context *context;
    const char *name;
    int ndim; /* of the batch */
    int64_t shape[TY_MAX_DIMS];
    int64_t count, m, n, columns;
    ty_factor_task task;
    ty_tensor *a, *results[RESULTS];
    int64_t result_bytes[RESULTS]; /* for one matrix */
    int64_t group;                 /* matrices in one piece */
    char *scratch;
    int64_t integer_bytes, worker_bytes;
    _Atomic int64_t failure; /* the first matrix that failed, times 8, plus its outcome */
} factor_job;

static ty_status refuse_shape(const factor_job *job, const ty_tensor *a, const char *reason)
{
    return ty_fail(job->context, TY_BAD_ARGUMENT, "%s: shape %s %s", job->name,
                   ty_shape_text(a->ndim, a->shape).text, reason);
}

static ty_status measure(factor_job *job, ty_factoring factoring, const ty_tensor *a,
                         const ty_tensor *b)
{
    if (a->ndim < 2)
        return refuse_shape(job, a, "is not a matrix");
    const int64_t m = job->m = a->shape[a->ndim - 2];
    const int64_t n = job->n = a->shape[a->ndim - 1];
    if (factoring < TY_QR && m != n)
        return refuse_shape(job, a, "is not square");
    bool fits = b->ndim >= 2 && b->shape[b->ndim - 2] == m;
    job->ndim = (int)ty_max(a->ndim, b->ndim) - 2;
    for (int axis = 0; axis < job->ndim; axis++) {
        const int back = job->ndim + 2 - axis;
        const int64_t a_size = back > a->ndim ? 1 : a->shape[a->ndim - back];
        const int64_t b_size = back > b->ndim ? 1 : b->shape[b->ndim - back];
        fits &= a_size == b_size || a_size == 1 || b_size == 1;
        job->shape[axis] = a_size == 1 ? b_size : a_size;
    }
    if (!fits)
        return ty_fail(job->context, TY_BAD_ARGUMENT,
                       "%s: shape %s does not fit right-hand side %s", job->name,
                       ty_shape_text(a->ndim, a->shape).text,
                       ty_shape_text(b->ndim, b->shape).text);
    TY_TRY(ty_check_shape(job->context, job->name, job->ndim, job->shape));
    job->count = 1;
    for (int axis = 0; axis < job->ndim; axis++)
        job->count *= job->shape[axis];
    job->columns = b->shape[b->ndim - 1];
    const bool full = factoring == TY_QR_COMPLETE || factoring == TY_SVD_FULL;
    const bool spectral = factoring == TY_EIGH || factoring >= TY_SVD;
    if (m * ty_max(n, job->columns) > INT_MAX || (full && ty_max(m, n) > 46340) ||
        (spectral && ty_min(m, n) > TY_MAX_SPECTRUM))
        return refuse_shape(job, a, "is too large for LAPACK's 32-bit sizes");
    return TY_OK;
}

static int64_t size_of(const factor_job *job, char axis)
{
    if (axis == 'k')
        return ty_min(job->m, job->n);
    return axis == 'm' ? job->m : axis == 'n' ? job->n : job->columns;
}

/* A batch of column-major matrices, vectors or scalars, as `axes` spells them. It holds `source`,
 * broadcast and converted, if there is one. The caller releases it even after a failure. */
static ty_status allocate(ty_tensor **result, const factor_job *job, const char *axes,
                          ty_tensor *source)
{
    int64_t shape[TY_MAX_DIMS];
    int64_t strides[TY_MAX_DIMS];
    int ndim = job->ndim;
    int64_t size = 1;
    for (const char *axis = axes; *axis; axis++, ndim++) {
        shape[ndim] = size_of(job, *axis);
        strides[ndim] = size;
        size *= shape[ndim];
    }
    memcpy(shape, job->shape, sizeof *shape * (size_t)job->ndim);
    TY_TRY(ty_check_shape(job->context, job->name, ndim, shape));
    for (int axis = job->ndim - 1; axis >= 0; axis--) {
        strides[axis] = size;
        size *= shape[axis];
    }
    TY_TRY(ty_empty(job->context, result, job->task.dtype, ndim, shape, strides));
    if (!source)
        return TY_OK;
    TY_TRY(ty_store_reused(source, size));
    return ty_compute_into(*result, source);
}

static void set_identities(ty_tensor *x, int64_t side)
{
    const int64_t bytes = ty_dtype_bytes(x->dtype);
    const float one_float = 1;
    const double one_double = 1;
    char *data = ty_data(x);
    memset(data, 0, (size_t)(x->size * bytes));
    for (int64_t start = 0; start < x->size; start += side * side)
        for (int64_t i = start; i < start + side * side; i += side + 1)
            if (x->dtype == TY_FLOAT32)
                memcpy(data + i * bytes, &one_float, sizeof one_float);
            else
                memcpy(data + i * bytes, &one_double, sizeof one_double);
}

/* A matrix without elements has determinant 1, and identities for its full bases. */
static ty_status prepare_results(factor_job *job, ty_tensor *b)
{
    const ty_factoring factoring = job->task.factoring;
    for (int i = 0; i < RESULTS && factorings[factoring].results[i]; i++) {
        const char *axes = factorings[factoring].results[i];
        if (*axes == 'a') {
            ty_retain(job->results[i] = job->a);
            job->result_bytes[i] = job->m * job->n * ty_dtype_bytes(job->task.dtype);
            continue;
        }
        ty_tensor *x = NULL;
        const ty_status status = allocate(&x, job, axes, factoring == TY_SOLVE ? b : NULL);
        job->results[i] = x;
        TY_TRY(status);
        if (x->size == 0)
            continue;
        job->result_bytes[i] = x->size / job->count * ty_dtype_bytes(x->dtype);
        if (factoring == TY_SLOGDET && i == 1)
            memset(ty_data(x), 0, (size_t)(job->count * job->result_bytes[i]));
        else if (factoring == TY_INVERSE || job->m * job->n == 0)
            set_identities(x, *axes ? x->shape[x->ndim - 1] : 1);
    }
    return TY_OK;
}

static void factor_piece(void *argument, int worker, int64_t piece)
{
    factor_job *job = argument;
    ty_factor_task task = job->task;
    task.integers = (int *)(job->scratch + worker * job->worker_bytes);
    task.work = (char *)task.integers + job->integer_bytes;
    const int64_t end = ty_min(job->count, (piece + 1) * job->group);
    for (int64_t index = piece * job->group; index < end; index++) {
        task.a = (char *)ty_data(job->a) + index * job->m * job->n * ty_dtype_bytes(task.dtype);
        for (int i = 0; i < RESULTS && job->results[i]; i++)
            task.results[i] = (char *)ty_data(job->results[i]) + index * job->result_bytes[i];
        const ty_outcome outcome = ty_factor_one(&task);
        if (outcome == TY_FACTORED)
            continue;
        const int64_t failure = index * 8 + outcome;
        int64_t first = atomic_load(&job->failure);
        while (failure < first && !atomic_compare_exchange_weak(&job->failure, &first, failure))
            ;
        return;
    }
}

static ty_status report(const factor_job *job)
{
    static const char *const problems[] = {[TY_NOT_FINITE] = "holds NaN or infinity",
                                           [TY_SINGULAR] = "is singular",
                                           [TY_NOT_DEFINITE] = "is not positive definite",
                                           [TY_NOT_CONVERGED] = "did not converge"};
    const int64_t failure = job->failure;
    if (failure == INT64_MAX)
        return TY_OK;
    if (job->ndim == 0)
        return ty_fail(job->context, TY_BAD_ARGUMENT, "%s: the matrix %s", job->name,
                       problems[failure % 8]);
    return ty_fail(job->context, TY_BAD_ARGUMENT, "%s: matrix %" PRId64 " of %" PRId64 " %s",
                   job->name, failure / 8 + 1, job->count, problems[failure % 8]);
}

static ty_status run(factor_job *job, int workers)
{
    ty_measure_work(&job->task);
    job->integer_bytes = ty_ceil_div(job->task.integer_count, 16) * 64;
    job->worker_bytes = job->integer_bytes +
                        ty_ceil_div(job->task.work_size * ty_dtype_bytes(job->task.dtype), 64) * 64;
    job->scratch = ty_alloc(job->context, workers * job->worker_bytes);
    if (!job->scratch)
        return TY_OUT_OF_MEMORY;
    const ty_status status =
        ty_parallel(job->context, workers, ty_ceil_div(job->count, job->group), factor_piece, job);
    ty_free(job->context, job->scratch, workers * job->worker_bytes);
    return status == TY_OK ? report(job) : status;
}

/* Threads share a batch, each matrix staying on one. Only a single large matrix gets the library's
 * threads, and with them a rounding that depends on how many there are. */
static ty_status factor_all(factor_job *job, bool small)
{
    ty_factor_task *task = &job->task;
    const char *axes = factorings[task->factoring].results[0];
    task->m = (int)job->m;
    task->n = (int)job->n;
    task->columns = strlen(axes) == 2 ? (int)size_of(job, axes[1]) : 0;
    const int64_t elements = job->m * job->n;
    const int64_t cost = (elements * (ty_min(job->m, job->n) + task->columns) + 256) * 4;
    job->group = ty_max(1, PIECE_COST / cost);
    const int threads = ty_workers_for(job->context, job->count, cost);
    const int workers = (int)ty_min(threads, job->count);
    if (small)
        return run(job, workers);
    /* A narrow matrix is factored a column at a time, and the threads would meet after each. */
    const bool shared = job->count == 1 &&
                        (ty_min(job->m, job->n) >= THREADED_SIZE || elements >= THREADED_ELEMENTS);
    ty_blas blas;
    TY_TRY(ty_blas_enter(&blas, job->context, job->name, task->dtype, shared ? threads : workers,
                         shared));
    task->routines = blas.routines;
    const ty_status status = run(job, blas.workers);
    ty_blas_leave(&blas);
    return status;
}

static ty_status convert_results(factor_job *job, ty_dtype dtype)
{
    for (int i = 0; i < RESULTS && job->results[i] && dtype != job->task.dtype; i++) {
        ty_tensor *converted;
        TY_TRY(ty_cast(job->context, &converted, job->results[i], dtype));
        ty_release(job->results[i]);
        job->results[i] = converted;
    }
    return TY_OK;
}

ty_status ty_factor(ty_context *context, ty_tensor **first, ty_tensor **second, ty_tensor **third,
                    ty_factoring factoring, ty_tensor *a, ty_tensor *b)
{
    if (factoring < 0 || factoring >= TY_FACTORING_COUNT)
        return ty_fail(context, TY_BAD_ARGUMENT, "factor: unknown factoring %d", factoring);
    factor_job job = {.context = context, .name = factorings[factoring].name, .failure = INT64_MAX};
    ty_tensor **places[RESULTS] = {first, second, third};
    for (int i = 0; i < RESULTS && factorings[factoring].results[i]; i++)
        TY_TRY(ty_check_output(context, job.name, (const void *)places[i]));
    b = factoring == TY_SOLVE ? b : a;
    TY_TRY(ty_check_tensor(context, job.name, a));
    TY_TRY(ty_check_tensor(context, job.name, b));
    TY_TRY(measure(&job, factoring, a, b));

    const ty_dtype promoted = ty_promote(a->dtype, b->dtype);
    const ty_dtype dtype = ty_is_float(promoted) ? promoted : TY_FLOAT64;
    const bool small = factoring <= TY_CHOLESKY && job.n <= TY_SMALL_MATRIX;
    job.task.factoring = factoring;
    job.task.dtype = small ? TY_FLOAT64 : ty_compute_dtype(dtype);
    job.task.noise = dtype == TY_FLOAT64 ? 2 * DBL_EPSILON * sqrt((double)job.n) : 2 * FLT_EPSILON;
    ty_status status = allocate(&job.a, &job, "mn", a);
    if (status == TY_OK)
        status = prepare_results(&job, b);
    if (status == TY_OK && job.count > 0 && job.m * job.n > 0)
        status = factor_all(&job, small);
    if (status == TY_OK)
        status = convert_results(&job, dtype);
    ty_release(job.a);
    for (int i = 0; i < RESULTS; i++) {
        if (status == TY_OK && places[i])
            *places[i] = job.results[i];
        else
            ty_release(job.results[i]);
    }
    return status;
}
