#include "kernels/indexing.h"
#include "reader.h"

static void count_block(void *argument, int worker, int64_t block)
{
    (void)worker;
    const ty_tensor *result = argument;
    const ty_context *context = result->context;
    const int64_t start = block * TY_BLOCK;
    const int64_t n = ty_min(TY_BLOCK, result->size - start);
    void *out = (char *)ty_data(result) + start * ty_dtype_bytes(result->dtype);
    _Alignas(64) int64_t numbers[TY_BLOCK];
    const bool direct = result->dtype == TY_INT64;
    ty_indexing_kernels(context->isa)->ramp(direct ? out : numbers, start, 1, n, 0, 1);
    if (!direct)
        ty_cast_kernel(context, result->dtype, TY_INT64)(out, numbers, NULL, NULL, n);
}

ty_status ty_count(ty_context *context, ty_tensor **result, ty_dtype dtype, int64_t n)
{
    TY_TRY(ty_check_output(context, "count", result));
    TY_TRY(ty_check_dtype(context, "count", dtype));
    TY_TRY(ty_check_shape(context, "count", 1, &n));
    ty_tensor *x;
    TY_TRY(ty_empty(context, &x, ty_compute_dtype(dtype), 1, &n, NULL));
    ty_status status = ty_parallel(context, ty_workers_for(context, n, 2), ty_ceil_div(n, TY_BLOCK),
                                   count_block, x);
    if (status != TY_OK || x->dtype == dtype)
        return ty_hand_over(result, x, status);
    status = ty_cast(context, result, x, dtype);
    ty_release(x);
    return status;
}
