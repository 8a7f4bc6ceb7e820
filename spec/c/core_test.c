/* The C API from a program that links no Lua. */
#include <string.h>

#include "check.h"
#include "tycho/tycho.h"

static double total_of(ty_context *context, ty_tensor *x)
{
    ty_tensor *sum;
    double value;
    CHECK_OK(ty_reduce(context, &sum, TY_SUM, x, UINT32_MAX, false, 0));
    CHECK_OK(ty_read(context, &value, TY_FLOAT64, sum));
    ty_release(sum);
    return value;
}

static void computes_through_views(ty_context *context)
{
    const float values[] = {1, 2, 3, 4, 5, 6};
    ty_tensor *x;
    ty_tensor *turned;
    ty_tensor *halves;
    CHECK_OK(ty_new(context, &x, TY_FLOAT32, 2, (int64_t[]){2, 3}, values));
    CHECK_OK(ty_view(context, &turned, x, 2, (int64_t[]){3, 2}, (int64_t[]){1, 0}, NULL, NULL));
    CHECK_OK(ty_map(context, &halves, TY_DIV, turned, ty_number(context, 2), NULL));
    CHECK(ty_dtype_of(halves) == TY_FLOAT32 && ty_shape(halves)[0] == 3);
    double got[6];
    CHECK_OK(ty_read(context, got, TY_FLOAT64, halves));
    CHECK(got[0] == 0.5 && got[1] == 2 && got[4] == 1.5 && got[5] == 3);
    ty_release(halves);
    ty_release(turned);
    ty_release(x);
}

static void refuses_bad_arguments(ty_context *context)
{
    ty_tensor *x;
    ty_tensor *result = NULL;
    CHECK_OK(ty_new(context, &x, TY_INT32, 1, (int64_t[]){4}, NULL));
    CHECK(ty_map(context, &result, TY_ADD, x, NULL, NULL) == TY_BAD_ARGUMENT);
    CHECK(strstr(ty_error(context), "add: the tensor was freed or is NULL"));
    CHECK(ty_map(context, &result, TY_OP_COUNT, x, x, NULL) == TY_BAD_ARGUMENT);
    CHECK(ty_map(context, &result, TY_FLOOR_DIVIDE, x, x, NULL) == TY_BAD_ARGUMENT);
    CHECK(ty_new(context, &result, TY_DTYPE_COUNT, 0, NULL, NULL) == TY_BAD_ARGUMENT);
    CHECK(ty_new(context, &result, TY_INT8, 2, (int64_t[]){INT64_MAX, 2}, NULL) == TY_BAD_ARGUMENT);
    CHECK(ty_view(context, &result, x, 1, (int64_t[]){3}, (int64_t[]){0}, (int64_t[]){INT64_MAX},
                  NULL) == TY_BAD_ARGUMENT);
    CHECK(ty_reduce(context, &result, TY_SUM, x, 2, false, 0) == TY_BAD_ARGUMENT);

    ty_context *other;
    CHECK_OK(ty_context_new(&other));
    CHECK(ty_copy(other, &result, x) == TY_BAD_ARGUMENT);
    ty_context_free(other);
    CHECK(result == NULL);
    ty_release(x);
}

static void resumes_after_cancelling(ty_context *context)
{
    ty_tensor *x;
    ty_tensor *sum = NULL;
    CHECK_OK(ty_new(context, &x, TY_FLOAT64, 1, (int64_t[]){100000}, NULL));
    ty_cancel(context, true);
    CHECK(ty_reduce(context, &sum, TY_SUM, x, UINT32_MAX, false, 0) == TY_CANCELLED);
    CHECK(ty_assign(context, x, ty_number(context, 1)) == TY_CANCELLED);
    ty_cancel(context, false);
    CHECK(total_of(context, x) == 0);
    ty_release(x);
}

/* Raises the limit in small steps, so that each allocation in turn is the one that fails. */
static void loses_nothing_when_memory_runs_out(ty_context *context)
{
    ty_status status = TY_OUT_OF_MEMORY;
    for (int64_t room = 0; status != TY_OK; room += 64) {
        ty_tensor *x;
        ty_tensor *pending;
        CHECK_OK(ty_new(context, &x, TY_FLOAT32, 1, (int64_t[]){2000}, NULL));
        CHECK_OK(ty_map(context, &pending, TY_ADD, x, ty_number(context, 1), NULL));
        CHECK_OK(ty_set(context, TY_MEMORY_LIMIT, ty_get(context, TY_LIVE_BYTES) + room));
        status = ty_map_into(context, x, TY_ADD, pending, pending, NULL);
        CHECK(status == TY_OK || status == TY_OUT_OF_MEMORY);
        CHECK_OK(ty_set(context, TY_MEMORY_LIMIT, 0));
        CHECK(total_of(context, pending) == 2000);
        CHECK(total_of(context, x) == (status == TY_OK ? 4000 : 0));
        ty_release(pending);
        ty_release(x);
    }
}

static void counts_past_32_bits(ty_context *context)
{
    const int64_t size = ((int64_t)1 << 32) + 5;
    ty_tensor *one;
    ty_tensor *ones;
    CHECK_OK(ty_new(context, &one, TY_UINT8, 0, NULL, (uint8_t[]){1}));
    CHECK_OK(ty_view(context, &ones, one, 1, &size, (int64_t[]){-1}, NULL, NULL));
    CHECK(total_of(context, ones) == (double)size);
    ty_release(ones);
    ty_release(one);
}

static void counts_up_in_any_dtype(ty_context *context)
{
    ty_tensor *x;
    double values[100];
    for (ty_dtype dtype = TY_BOOL; dtype < TY_DTYPE_COUNT; dtype++) {
        CHECK_OK(ty_count(context, &x, dtype, 100));
        CHECK(ty_dtype_of(x) == dtype);
        CHECK_OK(ty_read(context, values, TY_FLOAT64, x));
        for (int i = 0; i < 100; i++)
            CHECK(values[i] == (dtype == TY_BOOL ? i > 0 : i));
        ty_release(x);
    }
    CHECK_OK(ty_count(context, &x, TY_INT32, 100001));
    CHECK(total_of(context, x) == 5000050000);
    ty_release(x);
    CHECK(ty_count(context, &x, TY_INT32, -1) == TY_BAD_ARGUMENT);
}

int main(void)
{
    ty_context *context;
    CHECK_OK(ty_context_new(&context));
    computes_through_views(context);
    refuses_bad_arguments(context);
    resumes_after_cancelling(context);
    loses_nothing_when_memory_runs_out(context);
    counts_past_32_bits(context);
    counts_up_in_any_dtype(context);
    CHECK(ty_get(context, TY_LIVE_BYTES) < 4096); /* only the context's weak scalars */

    ty_tensor *outliving;
    CHECK_OK(ty_new(context, &outliving, TY_BOOL, 0, NULL, NULL));
    ty_context_free(context);
    ty_release(outliving);
    return 0;
}
