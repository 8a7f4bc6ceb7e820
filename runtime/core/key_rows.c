#include "key_rows.h"

#include "memory.h"

enum {
    BATCH_KEYS = 2 * TY_BLOCK,
    TOGETHER_FROM = 16384 /* keys in a row */
};

void ty_key_rows_plan(ty_key_rows *rows, ty_tensor *x, int axis, ty_order order, int64_t cost)
{
    const struct ty_sort_kernels *family = ty_sort_kernels(x->context->isa);
    const bool wide = ty_dtype_bytes(x->dtype) == 8;
    const ty_dtype dtype = ty_compute_dtype(x->dtype);
    rows->x = x;
    rows->walk = ty_walk_row_major(x);
    ty_walk_move_axis(&rows->walk, axis, true);
    rows->dtype = ty_dtype_bytes(dtype) < 4 ? TY_INT32 : dtype;
    rows->kernels = wide ? family->wide : family->narrow;
    const int64_t sign = ty_dtype_kind(rows->dtype) != 'u' ? 0 : wide ? INT64_MIN : INT32_MIN;
    rows->code = (ty_key_code){.flip = order == TY_ASCENDING ? sign : ~sign,
                               .is_float = ty_is_float(dtype),
                               .nan_is_least = order == TY_DESCENDING};
    rows->length = x->shape[axis];
    rows->count = x->size == rows->length ? 1 : x->size / ty_max(rows->length, 1);
    rows->batch_rows =
        rows->count <= 1 ? 1 : ty_min(rows->count, ty_ceil_div(BATCH_KEYS, rows->length));
    rows->workers = ty_workers_for(x->context, x->size, cost);
    rows->together = rows->length >= TOGETHER_FROM && rows->count < 4L * rows->workers &&
                     rows->count % rows->workers != 0;
    if (!rows->together)
        rows->workers = (int)ty_min(rows->workers, rows->count);
}

typedef struct {
    const ty_key_rows *rows;
    void (*task)(const void *job, const ty_key_batch *batch);
    const void *job;
    char *scratch;
    int64_t scratch_bytes;
} batching;

static void run_batch(void *argument, int worker, int64_t piece)
{
    const batching *run = argument;
    const ty_key_rows *rows = run->rows;
    const int64_t first = piece * rows->batch_rows;
    const ty_key_batch batch = {
        .rows = rows,
        .sorter = {rows->x->context, rows->kernels, rows->together ? rows->workers : 1},
        .worker = worker,
        .first = first,
        .count = ty_min(rows->batch_rows, rows->count - first),
        .scratch = run->scratch + worker * run->scratch_bytes};
    run->task(run->job, &batch);
}

ty_status ty_key_rows_run(ty_key_rows *rows, int64_t scratch_bytes,
                          void (*task)(const void *job, const ty_key_batch *batch), const void *job)
{
    ty_context *context = rows->x->context;
    /* Any cost at which the reader has room for every worker. */
    const int64_t cost = rows->workers > 1 ? 1024 : 0;
    TY_TRY(ty_reader_open(&rows->reader, &rows->walk, 1, &rows->x, &rows->dtype, cost));
    const int workers = rows->together ? 1 : rows->workers;
    batching run = {rows, task, job, NULL, (scratch_bytes + 63) / 64 * 64};
    run.scratch = ty_alloc(context, workers * run.scratch_bytes);
    const ty_status status =
        run.scratch ? ty_parallel(context, workers, ty_ceil_div(rows->count, rows->batch_rows),
                                  run_batch, &run)
                    : TY_OUT_OF_MEMORY;
    ty_free(context, run.scratch, workers * run.scratch_bytes);
    ty_reader_close(&rows->reader);
    return status;
}

typedef struct {
    const ty_key_batch *batch;
    char *keys;
    int64_t n;
    atomic_bool has_nan;
} coding;

static void encode_piece(void *argument, int worker, int64_t piece)
{
    coding *job = argument;
    const ty_key_rows *rows = job->batch->rows;
    const int64_t end = ty_min(job->n, (piece + 1) * BATCH_KEYS * 2);
    for (int64_t at = piece * BATCH_KEYS * 2; at < end; at += rows->reader.span) {
        const int64_t n = ty_min(rows->reader.span, end - at);
        const void *values = ty_reader_block(&rows->reader, job->batch->worker + worker,
                                             job->batch->first * rows->length + at, n);
        if (rows->kernels->encode(job->keys + at * rows->kernels->bytes, values, n, &rows->code))
            atomic_store_explicit(&job->has_nan, true, memory_order_relaxed);
    }
}

static void decode_piece(void *argument, int worker, int64_t piece)
{
    (void)worker;
    const coding *job = argument;
    const ty_key_rows *rows = job->batch->rows;
    const int64_t at = piece * BATCH_KEYS * 2;
    rows->kernels->decode(job->keys + at * rows->kernels->bytes,
                          ty_min(2L * BATCH_KEYS, job->n - at), &rows->code);
}

static bool code(const ty_key_batch *batch, void *keys, ty_task task)
{
    coding job = {batch, keys, batch->count * batch->rows->length, false};
    ty_parallel_to_end(batch->sorter.workers, ty_ceil_div(job.n, 2L * BATCH_KEYS), task, &job);
    return job.has_nan;
}

bool ty_key_batch_read(const ty_key_batch *batch, void *keys)
{
    return code(batch, keys, encode_piece);
}

void ty_key_batch_decode(const ty_key_batch *batch, void *keys)
{
    code(batch, keys, decode_piece);
}
