/* Wrapped memory, exposed memory and DLPack. */
#include <dlpack/dlpack.h>
#include <pthread.h>

#include "check.h"

enum {
    N = 5000 /* enough for results to be deferred */
};

static ty_context *context;

static void count_release(void *owner)
{
    ++*(int *)owner;
}

static ty_tensor *wrap_vector(void *data, ty_dtype dtype, int64_t n, int *releases)
{
    ty_tensor *x;
    CHECK(ty_wrap(context, &x, dtype, 1, &n, NULL, data, false, releases ? count_release : NULL,
                  releases) == TY_OK);
    return x;
}

static ty_tensor *map(ty_op op, ty_tensor *a, ty_tensor *b)
{
    ty_tensor *result;
    CHECK(ty_map(context, &result, op, a, b, NULL) == TY_OK);
    return result;
}

static double sum(ty_tensor *x)
{
    ty_tensor *total;
    double value;
    CHECK(ty_reduce(context, &total, TY_SUM, x, UINT32_MAX, false, 0) == TY_OK);
    CHECK(ty_read(context, &value, TY_FLOAT64, total) == TY_OK);
    ty_release(total);
    return value;
}

static void wrapped_memory_is_shared_and_never_read_late(void)
{
    static float data[N];
    int releases = 0;
    ty_tensor *x = wrap_vector(data, TY_FLOAT32, N, &releases);
    ty_tensor *before = map(TY_ADD, x, ty_number(context, 1));
    data[7] = 100;
    CHECK(sum(before) == N && sum(x) == 100);
    CHECK(ty_map_into(context, x, TY_ADD, x, before, NULL) == TY_OK);
    CHECK(data[0] == 1 && data[7] == 101 && data[N - 1] == 1);
    CHECK(ty_get(context, TY_HELD_BYTES) - ty_get(context, TY_LIVE_BYTES) == sizeof data);
    ty_release(x);
    CHECK(releases == 1 && ty_get(context, TY_HELD_BYTES) == ty_get(context, TY_LIVE_BYTES));
    ty_release(before);
}

static void strides_may_skip_reverse_and_repeat(void)
{
    int32_t data[] = {0, 1, 2, 3, 4, 5, 6, 7};
    int32_t read[4];
    ty_tensor *x;
    CHECK(ty_wrap(context, &x, TY_INT32, 2, (int64_t[]){2, 2}, (int64_t[]){-4, 2}, data + 5, false,
                  NULL, NULL) == TY_OK);
    CHECK(ty_read(context, read, TY_INT32, x) == TY_OK);
    CHECK(memcmp(read, (int32_t[]){5, 7, 1, 3}, sizeof read) == 0);
    ty_release(x);
    CHECK(ty_wrap(context, &x, TY_INT32, 1, (int64_t[]){3}, (int64_t[]){0}, data + 2, false, NULL,
                  NULL) == TY_OK);
    CHECK(sum(x) == 6);
    CHECK_FAILS(ty_assign(context, x, ty_number(context, 0)), ty_error(context), "read-only");
    ty_release(x);
}

static void two_wraps_of_one_buffer_may_overlap(void)
{
    static double data[N + 1];
    for (int i = 0; i <= N; i++)
        data[i] = i;
    ty_tensor *early = wrap_vector(data, TY_FLOAT64, N, NULL);
    ty_tensor *late = wrap_vector(data + 1, TY_FLOAT64, N, NULL);
    CHECK(ty_map_into(context, late, TY_MUL, early, ty_number(context, 2), NULL) == TY_OK);
    for (int i = 1; i <= N; i++)
        CHECK(data[i] == 2 * (i - 1));
    ty_release(early);
    ty_release(late);
}

static void bad_memory_is_refused_and_not_released(void)
{
    double data[4];
    const int64_t n = 3;
    int releases = 0;
    ty_tensor *x;
    CHECK_FAILS(ty_wrap(context, &x, TY_FLOAT64, 1, &n, NULL, (char *)data + 4, false,
                        count_release, &releases),
                ty_error(context), "float64 data must be aligned to 8 bytes");
    CHECK_FAILS(ty_wrap(context, &x, TY_INT8, 1, &n, NULL, NULL, false, count_release, &releases),
                ty_error(context), "the data is NULL");
    CHECK_FAILS(ty_wrap(context, &x, TY_INT8, 1, &n, (int64_t[]){INT64_MIN / 2}, data, false,
                        count_release, &releases),
                ty_error(context), "reach over more than");
    CHECK(releases == 0);
    x = wrap_vector(NULL, TY_FLOAT32, 0, &releases);
    CHECK(sum(x) == 0);
    ty_release(x);
    CHECK(releases == 1);
}

static void any_nonzero_byte_is_true(void)
{
    static uint8_t data[N];
    for (int i = 0; i < N; i++)
        data[i] = (uint8_t)(i % 2 ? 2 + i % 254 : 0);
    for (int64_t n = 10; n <= N; n *= N / 10) {
        ty_tensor *x = wrap_vector(data, TY_BOOL, n, NULL);
        ty_tensor *inverted = map(TY_BITWISE_INVERT, x, NULL);
        double element;
        CHECK(2 * sum(x) == (double)n && 2 * sum(inverted) == (double)n);
        CHECK(ty_get_element(context, &element, TY_FLOAT64, x, (int64_t[]){1}) == TY_OK);
        CHECK(element == 1);
        ty_release(inverted);
        ty_release(x);
    }
}

static void revoked_memory_is_an_error_through_every_view(void)
{
    float *data = calloc(N, sizeof *data);
    int releases = 0;
    ty_tensor *x = wrap_vector(data, TY_FLOAT32, N, &releases);
    ty_tensor *result = map(TY_ADD, x, ty_number(context, 2));
    ty_tensor *view;
    ty_tensor *unused;
    CHECK(ty_reshape(context, &view, x, 2, (int64_t[]){2, -1}) == TY_OK);
    CHECK_FAILS(ty_revoke(context, result), ty_error(context), "not over wrapped memory");
    CHECK(ty_revoke(context, x) == TY_OK && releases == 1);
    free(data);
    CHECK_FAILS(ty_copy(context, &unused, view), ty_error(context), "revoked");
    CHECK_FAILS(ty_assign(context, x, result), ty_error(context), "revoked");
    CHECK(sum(result) == 2 * N);
    ty_release(result);
    ty_release(view);
    ty_release(x);
    CHECK(releases == 1);
}

static void exposed_memory_stays_put(void)
{
    ty_tensor *x;
    void *address;
    CHECK(ty_new(context, &x, TY_FLOAT64, 1, (int64_t[]){N}, NULL) == TY_OK);
    ty_tensor *earlier = map(TY_ADD, x, ty_number(context, 1));
    CHECK(ty_expose(context, &address, x, true) == TY_OK);
    ty_tensor *later = map(TY_ADD, x, ty_number(context, 3));
    double *data = address;
    data[0] = 50;
    CHECK(sum(earlier) == N && sum(later) == 3 * N && sum(x) == 50);
    CHECK(ty_assign(context, x, later) == TY_OK && data[0] == 3);
    ty_release(later);
    ty_release(earlier);
    ty_release(x);
}

static void *delete_export(void *argument)
{
    DLManagedTensor *managed = argument;
    CHECK(((const int64_t *)managed->dl_tensor.data)[N - 1] == 0);
    managed->deleter(managed);
    return NULL;
}

static void exports_may_be_deleted_on_any_thread_at_any_time(void)
{
    for (int round = 0; round < 50; round++) {
        ty_context *own;
        ty_tensor *x;
        pthread_t threads[2];
        CHECK(ty_context_new(&own) == TY_OK);
        CHECK(ty_new(own, &x, TY_INT64, 1, (int64_t[]){N}, NULL) == TY_OK);
        void *exports[2];
        CHECK(ty_to_dlpack(own, &exports[0], x, false) == TY_OK);
        CHECK(ty_to_dlpack(own, &exports[1], x, false) == TY_OK);
        CHECK(pthread_create(&threads[0], NULL, delete_export, exports[0]) == 0);
        ty_release(x);
        CHECK(ty_get(own, TY_LIVE_BYTES) == 0);
        ty_context_free(own);
        CHECK(pthread_create(&threads[1], NULL, delete_export, exports[1]) == 0);
        CHECK(pthread_join(threads[0], NULL) == 0 && pthread_join(threads[1], NULL) == 0);
    }
}

static void an_export_delays_release_and_revocation(void)
{
    double data[] = {1, 2, 3};
    int releases = 0;
    void *managed;
    ty_tensor *x = wrap_vector(data, TY_FLOAT64, 3, &releases);
    ty_tensor *imported;
    CHECK(ty_to_dlpack(context, &managed, x, false) == TY_OK);
    CHECK_FAILS(ty_revoke(context, x), ty_error(context), "export of the memory is still alive");
    ty_release(x);
    DLTensor *described = &((DLManagedTensor *)managed)->dl_tensor;
    described->dtype.lanes = 2;
    CHECK_FAILS(ty_from_dlpack(context, &imported, managed, false), ty_error(context), "2 lanes");
    described->dtype.lanes = 1;
    described->device.device_type = kDLCUDA;
    CHECK_FAILS(ty_from_dlpack(context, &imported, managed, false), ty_error(context), "device");
    described->device.device_type = kDLCPU;
    described->byte_offset = sizeof *data;
    described->shape[0] = 2;
    CHECK(ty_from_dlpack(context, &imported, managed, false) == TY_OK);
    CHECK(sum(imported) == 5 && releases == 0);
    ty_release(imported);
    CHECK(releases == 1);
}

int main(void)
{
    CHECK(ty_context_new(&context) == TY_OK);
    wrapped_memory_is_shared_and_never_read_late();
    strides_may_skip_reverse_and_repeat();
    two_wraps_of_one_buffer_may_overlap();
    bad_memory_is_refused_and_not_released();
    any_nonzero_byte_is_true();
    revoked_memory_is_an_error_through_every_view();
    exposed_memory_stays_put();
    exports_may_be_deleted_on_any_thread_at_any_time();
    an_export_delays_release_and_revocation();
    ty_context_free(context);
    return 0;
}
