#include <string.h>

#include "kernels/histogram.h"
#include "reader.h"

typedef struct {
    ty_reader reader;
    void (*widen)(ty_range *range, const void *x, int64_t n);
    double (*find_smallest)(const void *x, int64_t n); /* NULL if it is not wanted */
    int64_t size;
    ty_range ranges[TY_MAX_THREADS];
    double smallest[TY_MAX_THREADS];
} range_job;

static void range_piece(void *argument, int worker, int64_t piece)
{
    range_job *job = argument;
    const int64_t end = ty_min(job->size, (piece + 1) * TY_PIECE);
    ty_range range = TY_EMPTY_RANGE;
    for (int64_t start = piece * TY_PIECE; start < end; start += job->reader.span) {
        const int64_t n = ty_min(job->reader.span, end - start);
        const void *block = ty_reader_block(&job->reader, worker, start, n);
        job->widen(&range, block, n);
        if (job->find_smallest)
            job->smallest[worker] = fmin(job->smallest[worker], job->find_smallest(block, n));
    }
    ty_range_join(&job->ranges[worker], &range);
}

static ty_status widen_to(ty_range *range, double *smallest, ty_tensor *x)
{
    const ty_walk walk = ty_walk_in_memory(x);
    const ty_dtype dtype = ty_compute_dtype(x->dtype);
    range_job job;
    job.widen = ty_histogram_kernels(x->context->isa)->widen_range[dtype];
    job.find_smallest = smallest ? ty_histogram_kernels(x->context->isa)->smallest[dtype] : NULL;
    job.size = x->size;
    TY_TRY(ty_reader_peek(&job.reader, &walk, x, dtype, 1));
    const int workers = job.reader.workers;
    for (int worker = 0; worker < workers; worker++) {
        job.ranges[worker] = TY_EMPTY_RANGE;
        job.smallest[worker] = INFINITY;
    }
    const ty_status status =
        ty_parallel(x->context, workers, ty_ceil_div(x->size, TY_PIECE), range_piece, &job);
    ty_reader_close(&job.reader);
    for (int worker = 0; worker < workers; worker++) {
        ty_range_join(range, &job.ranges[worker]);
        if (smallest)
            *smallest = fmin(*smallest, job.smallest[worker]);
    }
    return status;
}

ty_status ty_finite_range(ty_context *context, double *range, double *smallest, ty_tensor *x)
{
    TY_TRY(ty_check_output(context, "finite_range", range));
    TY_TRY(ty_check_tensor(context, "finite_range", x));
    ty_range found = TY_EMPTY_RANGE;
    double magnitude = INFINITY;
    if (x->size > 0)
        TY_TRY(widen_to(&found, smallest ? &magnitude : NULL, x));
    if (smallest)
        *smallest = magnitude;
    _Static_assert(sizeof found == 4 * sizeof *range, "the range is four numbers");
    memcpy(range, &found, sizeof found);
    return TY_OK;
}
