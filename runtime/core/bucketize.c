#include "bins.h"
#include "reader.h"

enum {
    BUCKETIZE_PIECE = 2 * TY_BLOCK
};

typedef struct {
    ty_locator locator;
    ty_reader reader;
    int32_t *slots;
    int64_t size;
} bucketize_job;

static void bucketize_piece(void *argument, int worker, int64_t piece)
{
    const bucketize_job *job = argument;
    const int64_t end = ty_min(job->size, (piece + 1) * BUCKETIZE_PIECE);
    for (int64_t start = piece * BUCKETIZE_PIECE; start < end; start += job->reader.span) {
        const int64_t n = ty_min(job->reader.span, end - start);
        ty_locate(&job->locator, job->slots + start,
                  ty_reader_block(&job->reader, worker, start, n), n);
    }
}

static ty_status fill_slots(bucketize_job *job, const ty_walk *walk, ty_tensor *x)
{
    if (x->size == 0)
        return TY_OK;
    TY_TRY(ty_reader_open(&job->reader, walk, 1, &x, &job->locator.dtype,
                          ty_locator_cost(&job->locator)));
    const ty_status status =
        ty_parallel(x->context, job->reader.workers, ty_ceil_div(x->size, BUCKETIZE_PIECE),
                    bucketize_piece, job);
    ty_reader_close(&job->reader);
    return status;
}

ty_status ty_bucketize(ty_context *context, ty_tensor **result, ty_tensor *x, ty_tensor *boundaries,
                       ty_bin_rule rule)
{
    TY_TRY(ty_check_output(context, "bucketize", result));
    TY_TRY(ty_check_tensor(context, "bucketize", x));
    bucketize_job job;
    TY_TRY(ty_locator_open(&job.locator, "bucketize", "boundary", boundaries, rule, x));

    const ty_walk walk = ty_walk_in_memory(x);
    int64_t strides[TY_MAX_DIMS];
    ty_walk_strides(strides, &walk);
    ty_tensor *slots = NULL;
    ty_status status =
        ty_empty(context, &slots, TY_INT32, x->ndim, x->shape, x->row_major ? NULL : strides);
    if (status == TY_OK) {
        job.slots = ty_data(slots);
        job.size = x->size;
        status = fill_slots(&job, &walk, x);
    }
    ty_locator_close(&job.locator);
    if (status == TY_OK)
        *result = slots;
    else
        ty_release(slots);
    return status;
}
