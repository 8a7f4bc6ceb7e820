/* Writes or adds values to selections. One worker handles all the values that could meet in an
 * element, in order, so the bits do not depend on the number of threads. */
#include "scalar.h"
#include "selection.h"
#include "store.h"
#include "write.h"

typedef struct {
    ty_selection *selection;
    ty_reader values;
    ty_tile_kernel kernel;
    void *target;
    int64_t piece;
} scatter_job;

static void scatter_piece(void *argument, int worker, int64_t piece)
{
    const scatter_job *job = argument;
    const int64_t end = ty_min(job->selection->size, (piece + 1) * job->piece);
    ty_tile_buffer buffer;
    for (int64_t start = piece * job->piece, n; start < end; start += n) {
        n = ty_selection_tile(job->selection, worker, &buffer, start,
                              ty_min(end - start, job->values.span));
        if (n == 0)
            return;
        job->kernel(job->target, ty_reader_block(&job->values, worker, start, n), &buffer.tile);
    }
}

/* `values` does not overlap `x`, which is ready to be written. */
static ty_status write_values(ty_tensor *x, ty_selection *selection, ty_tensor *values, bool add)
{
    TY_TRY(ty_check_cancelled(x->context));
    ty_walk walk = {.ndim = selection->ndim, .size = selection->size, .shape = selection->shape};
    for (int axis = 0; axis < walk.ndim; axis++)
        walk.order[axis] = (int8_t)axis;
    const ty_dtype dtype = x->dtype;
    const struct ty_indexing_kernels *kernels = ty_indexing_kernels(x->context->isa);
    scatter_job job = {.selection = selection,
                       .kernel = add ? kernels->add[dtype] : kernels->put[ty_dtype_bytes(dtype)],
                       .target = ty_data(x),
                       .piece = ty_ceil_div(TY_PIECE, selection->group) * selection->group};
    TY_TRY(ty_reader_open(&job.values, &walk, 1, &values, &dtype, 4));
    ty_parallel_to_end((int)ty_min(job.values.workers, selection->workers),
                       ty_ceil_div(walk.size, job.piece), scatter_piece, &job);
    ty_reader_close(&job.values);
    return ty_selection_verdict(selection);
}

static ty_status scatter_selection(const ty_keys *keys, ty_tensor *x, ty_selection *selection,
                                   ty_tensor *values)
{
    TY_TRY(ty_check_broadcasts(keys->name, selection->ndim, selection->shape, values));
    TY_TRY(ty_begin_write(x->context, keys->name, x));
    if (selection->size == 0)
        return TY_OK;
    ty_tensor *own;
    if (values->storage && ty_may_overlap(values, x))
        TY_TRY(ty_copy(x->context, &own, values));
    else
        TY_TRY(ty_strengthen(x->context, keys->name, &own, values, x->dtype));
    const ty_status status = write_values(x, selection, own, keys->flags & TY_ACCUMULATE);
    ty_release(own);
    return status;
}

/* One value under a mask over every axis is a vector blend, and needs no offsets. */
static bool is_masked_fill(const ty_keys *keys, const ty_tensor *x, const ty_tensor *values)
{
    return keys->keys[0]->dtype == TY_BOOL && ty_same_shape(keys->keys[0], x) &&
           values->ndim == 0 && (values->weak || values->dtype == x->dtype) && !x->read_only &&
           !(keys->flags & TY_ACCUMULATE);
}

static ty_status fill_masked(const ty_keys *keys, ty_tensor *x, ty_tensor *value)
{
    ty_tensor *own;
    TY_TRY(ty_strengthen(x->context, keys->name, &own, value, x->dtype));
    const ty_status status = ty_map_into(x->context, x, TY_WHERE, own, x, keys->keys[0]);
    ty_release(own);
    return status;
}

/* Whether to read the keys during the writes, which saves keeping an offset for each position. They
 * must be many, and the writes must not be able to change them. */
static bool may_read_late(const ty_keys *keys, const ty_tensor *x)
{
    bool late = keys->keys[0]->size > TY_BLOCK;
    for (int i = 0; i < keys->count && late; i++)
        late = keys->keys[i]->storage && !ty_may_overlap(keys->keys[i], x);
    return late;
}

/* Nobody has seen a fresh `x`, so a failure may leave it half written. */
static ty_status scatter(const ty_keys *keys, ty_tensor *x, ty_tensor *values, bool fresh)
{
    if (is_masked_fill(keys, x, values))
        return fill_masked(keys, x, values);
    TY_TRY(ty_eval(x->context, x));
    ty_selection selection;
    ty_status status = ty_selection_open(&selection, x, keys, may_read_late(keys, x));
    if (status == TY_OK && !fresh)
        status = ty_selection_check(&selection);
    if (status == TY_OK)
        status = scatter_selection(keys, x, &selection, values);
    ty_selection_close(&selection);
    return status;
}

/* Whether so many values may meet in one element that float32 would lose them: many for each place,
 * where a wider copy costs little beside the additions, or enough for a count to stop. */
static bool is_crowded(const ty_keys *keys, const ty_tensor *x)
{
    int ndim;
    int64_t shape[TY_MAX_DIMS];
    if (keys->keys[0]->dtype == TY_BOOL ||
        ty_broadcast_shapes(keys->name, "", &ndim, shape, keys->count, keys->keys) != TY_OK)
        return false;
    int64_t positions = 1;
    int64_t places = 1;
    for (int axis = 0; axis < ndim; axis++)
        positions *= keys->flags & TY_ALONG && axis != keys->axis ? 1 : shape[axis];
    for (int i = 0; i < keys->count; i++)
        places *= x->shape[keys->axis + i];
    return positions >= ty_min(1 << 24, ty_max(TY_BLOCK, 8 * places));
}

/* The dtype in which the values meet. */
static ty_dtype working_dtype(const ty_keys *keys, const ty_tensor *x)
{
    if (!(keys->flags & TY_ACCUMULATE))
        return x->dtype;
    const ty_dtype dtype = ty_compute_dtype(x->dtype);
    return dtype == TY_FLOAT32 && is_crowded(keys, x) ? TY_FLOAT64 : dtype;
}

/* Adds up in a wider copy, which is rounded once. */
static ty_status scatter_widely(ty_tensor **result, const ty_keys *keys, ty_tensor *x,
                                ty_tensor *values)
{
    ty_tensor *sums;
    TY_TRY(ty_contiguous(&sums, x, working_dtype(keys, x)));
    ty_status status = scatter(keys, sums, values, true);
    if (status == TY_OK)
        status = ty_contiguous(result, sums, x->dtype);
    ty_release(sums);
    return status;
}

ty_status ty_scatter(ty_context *context, ty_tensor **result, const char *name, ty_tensor *x,
                     int32_t axis, int32_t count, ty_tensor *const *keys, uint32_t flags,
                     ty_tensor *values)
{
    const ty_keys request = {name ? name : "scatter", axis, count, keys, flags};
    TY_TRY(ty_check_output(context, request.name, result));
    TY_TRY(ty_check_keys(context, x, &request));
    TY_TRY(ty_check_tensor(context, request.name, values));
    if (working_dtype(&request, x) != x->dtype)
        return scatter_widely(result, &request, x, values);
    ty_tensor *copy;
    TY_TRY(ty_copy(context, &copy, x));
    return ty_hand_over(result, copy, scatter(&request, copy, values, true));
}

ty_status ty_scatter_into(ty_context *context, const char *name, ty_tensor *x, int32_t axis,
                          int32_t count, ty_tensor *const *keys, uint32_t flags, ty_tensor *values)
{
    const ty_keys request = {name ? name : "scatter", axis, count, keys, flags};
    TY_TRY(ty_check_keys(context, x, &request));
    TY_TRY(ty_check_tensor(context, request.name, values));
    if (working_dtype(&request, x) == x->dtype)
        return scatter(&request, x, values, false);
    ty_tensor *sums;
    TY_TRY(scatter_widely(&sums, &request, x, values));
    const ty_status status = ty_write(request.name, x, sums, false);
    ty_release(sums);
    return status;
}
