/* Running sums and products. Each line along the axis is scanned by one thread from end to end, so
 * the bits do not depend on how many there are. */
#include "along.h"
#include "kernels/statistics.h"

enum {
    SCAN_COST = 6
};

typedef struct {
    ty_reader reader;
    ty_fold_shape shape;
    ty_scan_kernels kernels;
    int64_t bytes;
    int64_t tiles; /* across the inner axis */
    char *results;
} scanning;

static void scan_short_rows(void *argument, int worker, int64_t piece)
{
    const scanning *job = argument;
    const int64_t length = job->shape.length;
    const int64_t first = piece * (TY_BLOCK / length);
    const int64_t rows = ty_min(TY_BLOCK / length, job->shape.outer - first);
    ty_value total;
    job->kernels.rows(job->results + first * length * job->bytes,
                      ty_reader_block(&job->reader, worker, first * length, rows * length), rows,
                      length, &total, true);
}

/* One long row, or one tile of columns. */
static void scan_lines(void *argument, int worker, int64_t piece)
{
    const scanning *job = argument;
    const ty_fold_shape shape = job->shape;
    const int64_t left = piece % job->tiles * TY_BLOCK;
    const int64_t width = ty_min(TY_BLOCK, shape.inner - left);
    const int64_t step = job->tiles == 1 ? TY_BLOCK / width : 1;
    _Alignas(64) ty_value totals[TY_BLOCK];
    for (int64_t row = 0; row < shape.length && !ty_is_cancelled(job->reader.context);
         row += step) {
        const int64_t rows = ty_min(step, shape.length - row);
        const int64_t start = (piece / job->tiles * shape.length + row) * shape.inner + left;
        const void *block = ty_reader_block(&job->reader, worker, start, rows * width);
        char *out = job->results + start * job->bytes;
        if (shape.inner == 1)
            job->kernels.rows(out, block, 1, rows, totals, row == 0);
        else
            job->kernels.columns(out, block, rows, width, totals, row == 0);
    }
}

static ty_status run_scan(ty_context *context, scanning *job)
{
    const ty_fold_shape shape = job->shape;
    const int workers = job->reader.workers;
    if (shape.inner == 1 && shape.length <= TY_BLOCK)
        return ty_parallel(context, workers, ty_ceil_div(shape.outer, TY_BLOCK / shape.length),
                           scan_short_rows, job);
    job->tiles = ty_ceil_div(shape.inner, TY_BLOCK);
    return ty_parallel(context, workers, shape.outer * job->tiles, scan_lines, job);
}

ty_status ty_scan(ty_context *context, ty_tensor **result, ty_reduction reduction, ty_tensor *x,
                  int32_t axis)
{
    if (reduction != TY_SUM && reduction != TY_PROD)
        return ty_fail(context, TY_BAD_ARGUMENT, "scan: unknown reduction %d", reduction);
    TY_TRY(ty_check_along(context, reduction == TY_SUM ? "cumsum" : "cumprod", result, x, axis));
    const ty_fold fold = reduction == TY_SUM ? TY_FOLD_SUM : TY_FOLD_PRODUCT;
    const ty_dtype wanted = ty_is_float(x->dtype) ? x->dtype : ty_fold_dtype(fold, x->dtype);
    const ty_dtype dtype = ty_compute_dtype(wanted);
    scanning job;
    const ty_walk walk = ty_fold_walk(&job.shape, x, 1U << axis);
    ty_tensor *totals;
    TY_TRY(ty_empty_along(context, &totals, dtype, walk, axis, x->shape[axis]));
    if (x->size == 0)
        return ty_deliver(TY_OK, result, totals, wanted);

    job.kernels = ty_statistics_kernels(context->isa)->of[dtype]->scan[fold];
    job.bytes = ty_dtype_bytes(dtype);
    job.results = ty_data(totals);
    ty_status status = ty_reader_open(&job.reader, &walk, 1, &x, &dtype, SCAN_COST);
    if (status == TY_OK) {
        status = run_scan(context, &job);
        ty_reader_close(&job.reader);
    }
    return ty_deliver(status, result, totals, wanted);
}
