/* Copies selections out of tensors. */
#include "mask.h"
#include "selection.h"

typedef struct {
    ty_selection *selection;
    const ty_tensor *x, *result;
} gather_job;

static void gather_piece(void *argument, int worker, int64_t piece)
{
    const gather_job *job = argument;
    const int64_t bytes = ty_dtype_bytes(job->x->dtype);
    const ty_tile_kernel take = ty_indexing_kernels(job->x->context->isa)->take[bytes];
    const int64_t end = ty_min(job->result->size, (piece + 1) * TY_PIECE);
    ty_tile_buffer buffer;
    for (int64_t start = piece * TY_PIECE, n; start < end; start += n) {
        n = ty_selection_tile(job->selection, worker, &buffer, start, end - start);
        if (n == 0)
            return;
        char *out = (char *)ty_data(job->result) + start * bytes;
        take(out, ty_data(job->x), &buffer.tile);
        if (ty_has_raw_bools(job->x))
            ty_cast_kernel(job->x->context, TY_BOOL, TY_UINT8)(out, out, NULL, NULL, n);
    }
}

static ty_status gather(ty_tensor **result, ty_selection *selection, const ty_tensor *x)
{
    ty_tensor *taken;
    TY_TRY(ty_empty(x->context, &taken, x->dtype, selection->ndim, selection->shape, NULL));
    gather_job job = {selection, x, taken};
    const ty_status status = ty_parallel(x->context, selection->workers,
                                         ty_ceil_div(taken->size, TY_PIECE), gather_piece, &job);
    return ty_hand_over(result, taken, status == TY_OK ? ty_selection_verdict(selection) : status);
}

/* A mask over every axis needs no offsets, and lets a deferred `x` stay so. */
static ty_status compact(ty_tensor **result, ty_tensor *x, ty_tensor *key)
{
    ty_mask mask;
    TY_TRY(ty_mask_open(&mask, key));
    ty_tensor *kept = NULL;
    ty_status status = ty_empty(x->context, &kept, x->dtype, 1, &mask.count, NULL);
    if (status == TY_OK)
        status = ty_mask_elements(&mask, ty_data(kept), x);
    ty_mask_close(&mask);
    return ty_hand_over(result, kept, status);
}

ty_status ty_gather(ty_context *context, ty_tensor **result, const char *name, ty_tensor *x,
                    int32_t axis, int32_t count, ty_tensor *const *keys, uint32_t flags)
{
    const ty_keys request = {name ? name : "gather", axis, count, keys, flags};
    TY_TRY(ty_check_output(context, request.name, result));
    TY_TRY(ty_check_keys(context, x, &request));
    if (keys[0]->dtype == TY_BOOL && ty_same_shape(keys[0], x))
        return compact(result, x, keys[0]);
    TY_TRY(ty_eval(context, x));
    ty_selection selection;
    ty_status status = ty_selection_open(&selection, x, &request, true);
    if (status == TY_OK)
        status = gather(result, &selection, x);
    ty_selection_close(&selection);
    return status;
}
