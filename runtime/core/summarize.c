/* Mergeable moments of each slice, in one pass. */
#include "kernels/summary.h"
#include "memory.h"
#include "reader.h"
#include "store.h"

_Static_assert(sizeof(ty_summary) == TY_SUMMARY_COLUMNS * sizeof(double), "a row is a summary");
_Static_assert((int)TY_BLOCK <= (int)TY_LONGEST_SUMMARY, "the kernel takes a block");

enum {
    /* Neighbouring slices are read in turn, since they may share cache lines. */
    SLICES_PER_TASK = 16,
    MOST_TASKS = 256
};

typedef struct {
    ty_reader reader;
    const struct ty_summary_kernels *kernels;
    int64_t slices, length, parts, part_length;
    ty_summary *rows; /* parts x slices */
} summary_job;

static void summarize_part(void *argument, int worker, int64_t task)
{
    const summary_job *job = argument;
    const int64_t part = task % job->parts;
    const int64_t first = task / job->parts * SLICES_PER_TASK;
    const int64_t count = ty_min(SLICES_PER_TASK, job->slices - first);
    const int64_t end = ty_min(job->length, (part + 1) * job->part_length);
    ty_summary totals[SLICES_PER_TASK];
    for (int64_t i = 0; i < count; i++)
        totals[i] = TY_EMPTY_SUMMARY;
    for (int64_t at = part * job->part_length; at < end; at += TY_BLOCK) {
        const int64_t n = ty_min(TY_BLOCK, end - at);
        for (int64_t i = 0; i < count; i++) {
            const int64_t start = (first + i) * job->length + at;
            job->kernels->add(&totals[i], ty_reader_block(&job->reader, worker, start, n), n);
        }
    }
    for (int64_t i = 0; i < count; i++)
        job->rows[part * job->slices + first + i] = totals[i];
}

static ty_status summarize_slices(ty_summary *rows, int64_t slices, ty_tensor *x, uint32_t axes)
{
    ty_context *context = x->context;
    summary_job job = {.kernels = ty_summary_kernels(context->isa), .slices = slices};
    job.length = x->size / slices;
    const int64_t groups = ty_ceil_div(slices, SLICES_PER_TASK);
    const int64_t blocks = ty_ceil_div(job.length, ty_ceil_div(MOST_TASKS, groups) * TY_BLOCK);
    job.part_length = ty_max(blocks, slices < 4 ? 4 : 1) * TY_BLOCK;
    job.parts = ty_ceil_div(job.length, job.part_length);

    const int64_t bytes = job.parts * slices * (int64_t)sizeof *rows;
    job.rows = job.parts == 1 ? rows : ty_alloc(context, bytes);
    if (!job.rows)
        return TY_OUT_OF_MEMORY;
    const ty_walk walk = ty_walk_by_slices(x, axes);
    const ty_dtype dtype = TY_FLOAT64;
    ty_status status = ty_reader_open(&job.reader, &walk, 1, &x, &dtype, 6);
    if (status == TY_OK) {
        status = ty_parallel(context, job.reader.workers, groups * job.parts, summarize_part, &job);
        ty_reader_close(&job.reader);
    }
    if (job.parts == 1)
        return status;
    for (int64_t i = 0; status == TY_OK && i < job.parts * slices; i++)
        job.kernels->join(&rows[i % slices], &job.rows[i]);
    ty_free(context, job.rows, bytes);
    return status;
}

static ty_status join_summaries(ty_tensor *total, ty_tensor *other)
{
    ty_context *context = total->context;
    TY_TRY(ty_check_tensor(context, "summarize", other));
    if (!ty_same_shape(total, other))
        return ty_fail(context, TY_BAD_ARGUMENT, "summarize: expected summaries %s, got %s",
                       ty_shape_text(2, total->shape).text,
                       ty_shape_text(other->ndim, other->shape).text);
    ty_tensor *stored;
    TY_TRY(ty_contiguous(&stored, other, TY_FLOAT64));
    for (int64_t i = 0; i < total->shape[0]; i++)
        ty_summary_kernels(context->isa)
            ->join((ty_summary *)ty_data(total) + i, (const ty_summary *)ty_data(stored) + i);
    ty_release(stored);
    return TY_OK;
}

ty_status ty_summarize(ty_context *context, ty_tensor **result, ty_tensor *x, int64_t axes,
                       ty_tensor *earlier)
{
    TY_TRY(ty_check_output(context, "summarize", result));
    TY_TRY(ty_check_tensor(context, "summarize", x));
    const bool joining = axes == TY_JOIN_SUMMARIES;
    if (!joining && axes != UINT32_MAX && (uint64_t)axes >> x->ndim != 0)
        return ty_fail(context, TY_BAD_ARGUMENT, "summarize: the axes are beyond rank %d", x->ndim);
    const uint32_t consumed = joining ? ~1U : (uint32_t)axes;
    int64_t shape[] = {1, TY_SUMMARY_COLUMNS};
    for (int axis = 0; axis < x->ndim; axis++)
        shape[0] *= consumed >> axis & 1 ? 1 : x->shape[axis];
    TY_TRY(ty_check_shape(context, "summarize", 2, shape));

    ty_tensor *total;
    TY_TRY(ty_empty(context, &total, TY_FLOAT64, 2, shape, NULL));
    ty_summary *rows = ty_data(total);
    for (int64_t i = 0; i < shape[0]; i++)
        rows[i] = TY_EMPTY_SUMMARY;
    ty_status status = TY_OK;
    if (joining)
        status = join_summaries(total, x);
    else if (x->size > 0)
        status = summarize_slices(rows, shape[0], x, consumed);
    if (status == TY_OK && earlier)
        status = join_summaries(total, earlier);
    return ty_hand_over(result, total, status);
}
