/* Weights, their squares, and the moments of a value in each slot, in one pass. */
#include "kernels/profile.h"

#include "bins.h"
#include "memory.h"
#include "reader.h"
#include "store.h"

_Static_assert(sizeof(ty_cell) == TY_PROFILE_COLUMNS * sizeof(double), "a row is a cell");

enum {
    MOST_PARTS = 32
};

typedef struct {
    ty_locator locator;
    ty_reader reader;
    const struct ty_profile_kernels *kernels;
    int weights_at, values_at; /* among the reader's tensors, or 0 */
    int64_t size, width, part_length;
    ty_cell *cells; /* a row per part */
} profile_job;

static void profile_part(void *argument, int worker, int64_t part)
{
    const profile_job *job = argument;
    const ty_reader *reader = &job->reader;
    const int64_t end = ty_min(job->size, (part + 1) * job->part_length);
    _Alignas(64) int32_t slots[TY_BLOCK];
    for (int64_t start = part * job->part_length; start < end; start += TY_BLOCK) {
        const int64_t n = ty_min(TY_BLOCK, end - start);
        ty_locate(&job->locator, slots, ty_reader_block(reader, worker, start, n), n);
        job->kernels->add(job->cells + part * job->width, slots,
                          job->weights_at ? ty_reader_other(reader, worker, job->weights_at) : NULL,
                          job->values_at ? ty_reader_other(reader, worker, job->values_at) : NULL,
                          n);
    }
}

/* The parts follow from the sizes alone, so that the sums do not depend on the threads. */
static ty_status run_parts(profile_job *job, ty_context *context, ty_cell *total)
{
    int64_t parts = 1;
    while (parts < MOST_PARTS && job->size / parts >= ty_max(TY_PIECE, 64 * job->width) * parts)
        parts *= 2;
    job->part_length = ty_ceil_div(job->size, parts * TY_BLOCK) * TY_BLOCK;
    if (parts == 1) {
        job->cells = total;
        return ty_parallel(context, 1, 1, profile_part, job);
    }
    const int64_t bytes = parts * job->width * (int64_t)sizeof *total;
    job->cells = ty_alloc_zeroed(context, bytes);
    if (!job->cells)
        return TY_OUT_OF_MEMORY;
    const ty_status status = ty_parallel(context, job->reader.workers, parts, profile_part, job);
    for (int64_t part = 0; part < parts; part++)
        job->kernels->join(total, job->cells + part * job->width, job->width);
    ty_free(context, job->cells, bytes);
    return status;
}

static ty_status add_points(profile_job *job, ty_cell *total, ty_tensor *x, ty_tensor *weights,
                            ty_tensor *values)
{
    ty_tensor *inputs[3] = {x};
    int count = 1;
    if (weights)
        inputs[job->weights_at = count++] = weights;
    if (values)
        inputs[job->values_at = count++] = values;
    const ty_dtype dtypes[] = {job->locator.dtype, TY_FLOAT64, TY_FLOAT64};
    const ty_walk walk = ty_walk_in_memory(x);
    TY_TRY(ty_reader_open(&job->reader, &walk, count, inputs, dtypes,
                          ty_locator_cost(&job->locator) + 8));
    const ty_status status = run_parts(job, x->context, total);
    ty_reader_close(&job->reader);
    return status;
}

static ty_status check_inputs(ty_context *context, ty_tensor *earlier, ty_tensor *x,
                              ty_tensor *weights, ty_tensor *values)
{
    TY_TRY(ty_check_tensor(context, "histogram", earlier));
    TY_TRY(ty_check_tensor(context, "histogram", x));
    if (earlier->ndim != 2 || earlier->shape[1] != TY_PROFILE_COLUMNS || !(weights || values))
        return ty_fail(context, TY_BAD_ARGUMENT,
                       "histogram: a profile needs weights or values, and %d columns; got %s",
                       TY_PROFILE_COLUMNS, ty_shape_text(earlier->ndim, earlier->shape).text);
    if (weights)
        TY_TRY(ty_check_per_element("weights", weights, x));
    return values ? ty_check_per_element("values", values, x) : TY_OK;
}

ty_status ty_profile(ty_context *context, ty_tensor **result, ty_tensor *earlier, ty_tensor *x,
                     ty_tensor *edges, ty_tensor *weights, ty_tensor *values)
{
    TY_TRY(ty_check_output(context, "histogram", result));
    TY_TRY(check_inputs(context, earlier, x, weights, values));
    if (edges && edges->size + 2 != earlier->shape[0])
        return ty_fail(context, TY_BAD_ARGUMENT, "histogram: %lld edges do not fit a profile of %s",
                       (long long)edges->size, ty_shape_text(2, earlier->shape).text);
    profile_job job = {
        .kernels = ty_profile_kernels(context->isa), .size = x->size, .width = earlier->shape[0]};
    ty_tensor *total;
    TY_TRY(ty_empty(context, &total, TY_FLOAT64, 2, earlier->shape, NULL));
    ty_status status = ty_read(context, ty_data(total), TY_FLOAT64, earlier);
    if (status == TY_OK)
        status = ty_locator_for_table(&job.locator, edges, 0, job.width, x);
    if (status == TY_OK) {
        if (x->size > 0)
            status = add_points(&job, ty_data(total), x, weights, values);
        ty_locator_close(&job.locator);
    }
    return ty_hand_over(result, total, status);
}
