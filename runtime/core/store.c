#include "store.h"

#include "expression.h"
#include "reader.h"

enum {
    /* A result this large would only push its own inputs out of the caches. */
    STREAM_BYTES = 24 << 20
};

typedef struct {
    ty_reader reader;
    ty_track target;
    int64_t size, piece;
    bool streamed;
} store_job;

static void store_piece(void *argument, int worker, int64_t piece)
{
    const store_job *job = argument;
    const ty_isa isa = job->reader.context->isa;
    const int64_t end = ty_min(job->size, (piece + 1) * job->piece);
    int64_t start = piece * job->piece;
    char *span = job->streamed ? NULL : ty_track_span(&job->target, start, end - start);
    if (span) {
        ty_reader_copy(&job->reader, worker, span, start, end - start);
        return;
    }
    for (; start < end; start += TY_BLOCK) {
        const int64_t n = ty_min(TY_BLOCK, end - start);
        const int64_t bytes = job->target.element_bytes;
        const void *block = ty_reader_block(&job->reader, worker, start, n);
        if (job->streamed)
            ty_copy_kernels(isa)->stream(job->target.data + start * bytes, block, n * bytes);
        else
            ty_track_scatter(&job->target, isa, block, start, n);
    }
    if (job->streamed)
        atomic_thread_fence(memory_order_seq_cst);
}

/* A fresh target is one that nobody has seen, so the work may be abandoned half done. */
static ty_status compute(ty_tensor *target, ty_tensor *source, bool fresh)
{
    ty_context *context = target->context;
    if (target->size == 0)
        return TY_OK;
    TY_TRY(ty_check_cancelled(context));
    const ty_walk walk = ty_walk_in_memory(target);
    const ty_dtype dtype = target->dtype;
    ty_run runs[TY_MAX_DIMS];
    store_job job;
    TY_TRY(ty_reader_compile(&job.reader, &walk, 1, &source, &dtype, 1));
    job.target = ty_track_of(runs, &walk, target);
    job.size = target->size;
    const int64_t grain = ty_reader_grain(&job.reader);
    job.piece = grain == TY_BLOCK ? TY_PIECE / 4 : grain;
    job.streamed = fresh && grain == TY_BLOCK && job.size * ty_dtype_bytes(dtype) >= STREAM_BYTES;
    if (job.streamed)
        job.piece = 4L * TY_PIECE;
    const int64_t pieces = ty_ceil_div(job.size, job.piece);
    ty_status status = TY_OK;
    if (fresh)
        status = ty_parallel(context, job.reader.workers, pieces, store_piece, &job);
    else
        ty_parallel_to_end(job.reader.workers, pieces, store_piece, &job);
    ty_reader_close(&job.reader);
    return status;
}

ty_status ty_compute_into(ty_tensor *target, ty_tensor *source)
{
    return compute(target, source, false);
}

static ty_status compute_new(ty_tensor **result, ty_tensor *source, ty_dtype dtype,
                             const ty_tensor *model, const int64_t *strides)
{
    ty_tensor *values;
    TY_TRY(ty_empty(source->context, &values, dtype, model->ndim, model->shape, strides));
    const ty_status status = compute(values, source, true);
    if (status == TY_OK)
        *result = values;
    else
        ty_release(values);
    return status;
}

ty_status ty_compute_like(ty_tensor **result, const ty_tensor *model, ty_tensor *source)
{
    return compute_new(result, source, model->dtype, model, model->strides);
}

ty_status ty_contiguous(ty_tensor **result, ty_tensor *x, ty_dtype dtype)
{
    if (!x->row_major || x->dtype != dtype || ty_has_raw_bools(x)) {
        TY_TRY(ty_store_reused(x, x->size));
        return compute_new(result, x, dtype, x, NULL);
    }
    TY_TRY(ty_eval(x->context, x));
    ty_retain(x);
    *result = x;
    return TY_OK;
}

ty_status ty_copy(ty_context *context, ty_tensor **result, ty_tensor *x)
{
    TY_TRY(ty_check_output(context, "copy", result));
    TY_TRY(ty_check_tensor(context, "copy", x));
    TY_TRY(ty_store_reused(x, x->size));
    return compute_new(result, x, x->dtype, x, NULL);
}

ty_status ty_read(ty_context *context, void *values, ty_dtype dtype, ty_tensor *x)
{
    TY_TRY(ty_check_tensor(context, "read", x));
    TY_TRY(ty_check_dtype(context, "read", dtype));
    if (x->size == 0)
        return TY_OK;
    TY_TRY(ty_check_output(context, "read", values));
    TY_TRY(ty_store_reused(x, x->size));
    ty_tensor *target = ty_header(context, dtype, x->ndim, x->shape, NULL);
    if (!target)
        return TY_OUT_OF_MEMORY;
    ty_storage borrowed = {.data = values};
    target->storage = &borrowed;
    const ty_status status = compute(target, x, false);
    target->storage = NULL;
    ty_release(target);
    return status;
}
