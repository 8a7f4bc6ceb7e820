/* softmax, log_softmax and logsumexp. Short rows are finished a block at a time. A long row is
 * measured in blocks, each with its own shift, which are then joined in order. */
#include "kernels/softmax.h"

#include <string.h>

#include "along.h"
#include "memory.h"

enum {
    SOFTMAX_COST = 6
};

typedef struct {
    ty_reader reader;
    const ty_typed_softmax *kernels;
    ty_sum_form form;
    int64_t rows, length, bytes;
    char *results;
    int64_t parts;       /* of a long row */
    char *shifts, *sums; /* of every part */
} normalising;

static void finish_short_rows(void *argument, int worker, int64_t piece)
{
    const normalising *job = argument;
    const int64_t length = job->length;
    const int64_t first = piece * (TY_BLOCK / length);
    const int64_t rows = ty_min(TY_BLOCK / length, job->rows - first);
    const void *in = ty_reader_block(&job->reader, worker, first * length, rows * length);
    _Alignas(64) ty_value powers[TY_BLOCK];
    _Alignas(64) ty_value shifts[TY_BLOCK];
    _Alignas(64) ty_value own_sums[TY_BLOCK];
    const bool reduces = job->form == TY_SUM_UNSHIFTED_LOGARITHM;
    char *out = job->results + first * (reduces ? 1 : length) * job->bytes;
    void *sums = reduces ? (void *)out : own_sums;
    job->kernels->measure(shifts, sums, job->form == TY_SUM_RECIPROCAL ? powers : NULL, in, rows,
                          length);
    job->kernels->reform(sums, shifts, rows, job->form);
    if (job->form == TY_SUM_RECIPROCAL)
        job->kernels->scale(out, powers, sums, rows, length);
    else if (job->form == TY_SUM_LOGARITHM)
        job->kernels->subtract(out, in, shifts, sums, rows, length);
}

/* Gives the part's first element, and writes its length. */
static int64_t find_part(int64_t *n, const normalising *job, int64_t part)
{
    const int64_t from = part % job->parts * TY_BLOCK;
    *n = ty_min(TY_BLOCK, job->length - from);
    return part / job->parts * job->length + from;
}

static void measure_part(void *argument, int worker, int64_t part)
{
    const normalising *job = argument;
    int64_t n;
    const int64_t start = find_part(&n, job, part);
    job->kernels->measure(job->shifts + part * job->bytes, job->sums + part * job->bytes,
                          job->form == TY_SUM_RECIPROCAL ? job->results + start * job->bytes : NULL,
                          ty_reader_block(&job->reader, worker, start, n), 1, n);
}

static void finish_part(void *argument, int worker, int64_t part)
{
    const normalising *job = argument;
    int64_t n;
    const int64_t start = find_part(&n, job, part);
    char *out = job->results + start * job->bytes;
    const char *sum = job->sums + part * job->bytes;
    if (job->form == TY_SUM_RECIPROCAL)
        job->kernels->scale(out, out, sum, 1, n);
    else
        job->kernels->subtract(out, ty_reader_block(&job->reader, worker, start, n),
                               job->shifts + part * job->bytes, sum, 1, n);
}

static void join_row(const normalising *job, int64_t row)
{
    const int64_t offset = row * job->parts * job->bytes;
    job->kernels->join(job->sums + offset, job->shifts + offset, job->parts, job->form);
    if (job->form == TY_SUM_UNSHIFTED_LOGARITHM)
        memcpy(job->results + row * job->bytes, job->sums + offset, (size_t)job->bytes);
}

/* One thread takes all the steps, while the row is still in its cache. */
static void finish_long_row(void *argument, int worker, int64_t row)
{
    const normalising *job = argument;
    for (int64_t part = 0; part < job->parts; part++)
        measure_part(argument, worker, row * job->parts + part);
    join_row(job, row);
    for (int64_t part = 0; part < job->parts && job->form != TY_SUM_UNSHIFTED_LOGARITHM; part++)
        finish_part(argument, worker, row * job->parts + part);
}

static ty_status finish_together(ty_context *context, normalising *job)
{
    const int64_t parts = job->rows * job->parts;
    TY_TRY(ty_parallel(context, job->reader.workers, parts, measure_part, job));
    for (int64_t row = 0; row < job->rows; row++)
        join_row(job, row);
    if (job->form == TY_SUM_UNSHIFTED_LOGARITHM)
        return TY_OK;
    return ty_parallel(context, job->reader.workers, parts, finish_part, job);
}

static ty_status normalise(ty_context *context, normalising *job)
{
    const int workers = job->reader.workers;
    if (job->length <= TY_BLOCK)
        return ty_parallel(context, workers, ty_ceil_div(job->rows, TY_BLOCK / job->length),
                           finish_short_rows, job);
    job->parts = ty_ceil_div(job->length, TY_BLOCK);
    const int64_t bytes = job->rows * job->parts * job->bytes;
    job->shifts = ty_alloc(context, 2 * bytes);
    if (!job->shifts)
        return TY_OUT_OF_MEMORY;
    job->sums = job->shifts + bytes;
    const ty_status status = job->rows < 4L * workers
                                 ? finish_together(context, job)
                                 : ty_parallel(context, workers, job->rows, finish_long_row, job);
    ty_free(context, job->shifts, 2 * bytes);
    return status;
}

ty_status ty_softmax(ty_context *context, ty_tensor **result, ty_softmax_kind kind, ty_tensor *x,
                     int32_t axis)
{
    static const struct {
        const char *name;
        ty_sum_form form;
    } kinds[] = {[TY_SOFTMAX] = {"softmax", TY_SUM_RECIPROCAL},
                 [TY_LOG_SOFTMAX] = {"log_softmax", TY_SUM_LOGARITHM},
                 [TY_LOGSUMEXP] = {"logsumexp", TY_SUM_UNSHIFTED_LOGARITHM}};
    if (kind < TY_SOFTMAX || kind > TY_LOGSUMEXP)
        return ty_fail(context, TY_BAD_ARGUMENT, "softmax: unknown kind %d", kind);
    TY_TRY(ty_check_along(context, kinds[kind].name, result, x, axis));
    const ty_dtype wanted = ty_is_float(x->dtype) ? x->dtype : TY_FLOAT64;
    const ty_dtype dtype = ty_compute_dtype(wanted);
    ty_walk walk = ty_walk_row_major(x);
    ty_walk_move_axis(&walk, axis, true);
    normalising job;
    job.kernels = ty_softmax_kernels(context->isa)->of[dtype];
    job.form = kinds[kind].form;
    job.length = x->shape[axis];
    ty_tensor *values;
    TY_TRY(ty_empty_along(context, &values, dtype, walk, axis,
                          kind == TY_LOGSUMEXP ? -1 : job.length));
    if (x->size == 0) { /* the greatest of no elements is -inf too */
        ty_reduce_kernels(context->isa)
            ->folds[dtype][TY_FOLD_MAX]
            .rows(ty_data(values), ty_data(values), values->size, 0, NULL);
        return ty_deliver(TY_OK, result, values, wanted);
    }

    job.rows = x->size / job.length;
    job.bytes = ty_dtype_bytes(dtype);
    job.results = ty_data(values);
    ty_status status = ty_reader_open(&job.reader, &walk, 1, &x, &dtype, SOFTMAX_COST);
    if (status == TY_OK) {
        status = normalise(context, &job);
        ty_reader_close(&job.reader);
    }
    return ty_deliver(status, result, values, wanted);
}
