/* The values at given ranks of each row: what medians and quantiles are made of. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "key_rows.h"
#include "store.h"

enum {
    SELECT_COST = 6
};

typedef struct {
    const double *ranks;
    int64_t rank_count;
    int64_t rank_stride; /* from one row's ranks to the next one's */
    bool interpolate, skip_nan;
    char *results;
} selection;

static double blend(double low, double high, double share)
{
    const double gap = high - low;
    if (share == 0 || low == high)
        return low;
    if (!isfinite(gap))
        return low * (1 - share) + high * share;
    if (share == 0.5 && isfinite(low + high))
        return (low + high) / 2;
    return share < 0.5 ? low + gap * share : high - gap * (1 - share);
}

static void select_row(const selection *job, const ty_key_batch *batch, void *keys,
                       const double *ranks, int64_t *wanted)
{
    const ty_context *context = batch->sorter.context;
    for (int64_t i = 0; i < job->rank_count; i++) {
        wanted[2 * i] = (int64_t)ranks[i];
        wanted[2 * i + 1] = wanted[2 * i] + ((double)wanted[2 * i] < ranks[i]);
    }
    if (job->rank_count > 1)
        ty_sort_keys(&(ty_sorter){context, ty_sort_kernels(context->isa)->wide, 1}, wanted, 1,
                     2 * job->rank_count);
    ty_select_keys(&batch->sorter, keys, batch->rows->length, wanted, 2 * job->rank_count);
}

static void copy_key(char *to, const char *from, int64_t bytes)
{
    if (bytes == 4)
        memcpy(to, from, 4);
    else
        memcpy(to, from, 8);
}

/* The scratch holds two lists with an entry for either side of each rank, and then the keys. */
static void select_batch(const void *argument, const ty_key_batch *batch)
{
    const selection *job = argument;
    const ty_key_rows *rows = batch->rows;
    const ty_key_kernels *kernels = rows->kernels;
    const int64_t bytes = kernels->bytes;
    const int64_t count = batch->count * job->rank_count;
    double *sides = (double *)batch->scratch;
    char *picked = (char *)(sides + 2 * count);
    char *keys = batch->scratch + (32 * count + 63) / 64 * 64;
    const bool spreads_nan = ty_key_batch_read(batch, keys) && !job->skip_nan;
    const bool sorted = rows->length <= kernels->network_size;
    if (sorted)
        ty_sort_keys(&batch->sorter, keys, batch->count, rows->length);

    const double *first_ranks = job->ranks + batch->first * job->rank_stride;
    for (int64_t row = 0, out = 0; row < batch->count; row++, keys += rows->length * bytes) {
        const double *ranks = first_ranks + row * job->rank_stride;
        int64_t bounds[2] = {0, 0};
        if (spreads_nan)
            kernels->bounds(bounds, keys, rows->length);
        const int32_t narrow_nan = INT32_MAX;
        const int64_t wide_nan = INT64_MAX;
        const char *nan = bytes == 4 ? (const char *)&narrow_nan : (const char *)&wide_nan;
        const bool is_nan = bounds[1] == ty_key_at(kernels, nan, 0);
        if (!sorted && !is_nan)
            select_row(job, batch, keys, ranks, (int64_t *)batch->scratch);
        for (int64_t i = 0; i < job->rank_count; i++, out++) {
            const int64_t low = (int64_t)ranks[i];
            const int64_t high = low + ((double)low < ranks[i]);
            copy_key(picked + out * bytes, is_nan ? nan : keys + low * bytes, bytes);
            copy_key(picked + (count + out) * bytes, is_nan ? nan : keys + high * bytes, bytes);
        }
    }
    kernels->decode(picked, 2 * count, &rows->code);
    if (!job->interpolate) {
        memcpy(job->results + batch->first * job->rank_count * bytes, picked,
               (size_t)(count * bytes));
        return;
    }
    ty_cast_kernel(batch->sorter.context, TY_FLOAT64, rows->dtype)(sides, picked, NULL, NULL,
                                                                   2 * count);
    double *results = (double *)job->results + batch->first * job->rank_count;
    for (int64_t row = 0, out = 0; row < batch->count; row++) {
        const double *ranks = first_ranks + row * job->rank_stride;
        for (int64_t i = 0; i < job->rank_count; i++, out++)
            results[out] =
                blend(sides[out], sides[count + out], ranks[i] - (double)(int64_t)ranks[i]);
    }
}

static ty_status check_ranks(const ty_tensor *x, const ty_tensor *ranks)
{
    bool fits = ranks->ndim <= 1 || ranks->ndim == x->ndim;
    for (int axis = 0; fits && axis < ranks->ndim - 1; axis++)
        fits = ranks->shape[axis] == x->shape[axis];
    if (!fits)
        return ty_fail(
            x->context, TY_BAD_ARGUMENT, "order_statistics: ranks %s do not fit shape %s",
            ty_shape_text(ranks->ndim, ranks->shape).text, ty_shape_text(x->ndim, x->shape).text);
    const double *values = ty_data(ranks);
    const int64_t length = x->shape[x->ndim - 1];
    for (int64_t i = 0; i < ranks->size; i++)
        if (!(values[i] >= 0 && values[i] <= (double)(length - 1)))
            return ty_fail(x->context, TY_BAD_ARGUMENT,
                           "order_statistics: rank %g is outside a row of %" PRId64, values[i],
                           length);
    return TY_OK;
}

static ty_status select_all(ty_tensor **result, ty_tensor *x, const ty_tensor *ranks,
                            ty_dtype dtype, bool interpolate, bool skip_nan)
{
    TY_TRY(check_ranks(x, ranks));
    const int64_t count = ranks->ndim ? ranks->shape[ranks->ndim - 1] : 1;
    ty_key_rows rows;
    ty_key_rows_plan(&rows, x, x->ndim - 1, TY_ASCENDING, SELECT_COST);
    if (count > rows.length)
        rows.batch_rows = ty_ceil_div(rows.batch_rows * rows.length, count);
    ty_tensor *values;
    TY_TRY(ty_empty_along(x->context, &values, interpolate ? TY_FLOAT64 : rows.dtype, rows.walk,
                          x->ndim - 1, ranks->ndim ? count : -1));
    const selection job = {ty_data(ranks), count,    ranks->ndim > 1 ? count : 0,
                           interpolate,    skip_nan, ty_data(values)};
    const int64_t scratch_bytes =
        rows.batch_rows * (32 * count + rows.length * rows.kernels->bytes) + 64;
    const ty_status status =
        values->size ? ty_key_rows_run(&rows, scratch_bytes, select_batch, &job) : TY_OK;
    return ty_deliver(status, result, values, dtype);
}

ty_status ty_order_statistics(ty_context *context, ty_tensor **result, ty_tensor *x,
                              ty_tensor *ranks, bool interpolate, bool skip_nan)
{
    TY_TRY(ty_check_along(context, "order_statistics", result, x, 0));
    TY_TRY(ty_check_tensor(context, "order_statistics", ranks));
    const bool widens = interpolate && !(ty_is_float(x->dtype) && ranks->weak);
    TY_TRY(ty_contiguous(&ranks, ranks, TY_FLOAT64));
    const ty_status status =
        select_all(result, x, ranks, widens ? TY_FLOAT64 : x->dtype, interpolate, skip_nan);
    ty_release(ranks);
    return status;
}
