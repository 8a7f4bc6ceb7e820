/* Tensors of more than 2^32 elements, in little memory. */
#include <sys/mman.h>
#include <unistd.h>

#include "check.h"

#define SIZE (((int64_t)1 << 32) + 1000)

enum {
    MARKS = 4
};

/* All other elements are 0. Cutting a position to 32 bits loses or repeats one of these. */
static const int64_t places[MARKS] = {0, (int64_t)1 << 31, (int64_t)1 << 32, SIZE - 1};
static const uint8_t marks[MARKS] = {1, 3, 7, 200};

static ty_context *context;

/* Releases `x`. */
static void check_values(ty_tensor *x, int64_t count, const int64_t *expected)
{
    int64_t values[8];
    CHECK(ty_size(x) == count);
    CHECK_OK(ty_read(context, values, TY_INT64, x));
    CHECK(memcmp(values, expected, (size_t)count * sizeof *values) == 0);
    ty_release(x);
}

static void reduces(ty_tensor *x)
{
    ty_tensor *result, *pairs;
    CHECK_OK(ty_reduce(context, &result, TY_SUM, x, UINT32_MAX, false, 0));
    check_values(result, 1, (int64_t[]){211});
    CHECK_OK(ty_arg_reduce(context, &result, TY_MAX, x, -1, false, 0));
    check_values(result, 1, &places[MARKS - 1]);

    CHECK_OK(ty_reshape(context, &pairs, x, 2, (int64_t[]){-1, 2}));
    CHECK_OK(ty_reduce(context, &result, TY_SUM, pairs, 1, false, 0));
    check_values(result, 2, (int64_t[]){11, 200});
    ty_release(pairs);

    double mean;
    CHECK_OK(ty_reduce(context, &result, TY_MEAN, x, UINT32_MAX, false, 0));
    CHECK_OK(ty_read(context, &mean, TY_FLOAT64, result));
    CHECK(mean == 211 / (double)SIZE);
    ty_release(result);
}

static void tallies(ty_tensor *x, ty_tensor *edges)
{
    ty_tensor *table;
    CHECK_OK(ty_new(context, &table, TY_INT64, 1, (int64_t[]){6}, NULL));
    CHECK_OK(ty_tally(context, table, x, NULL, edges, 0, UINT32_MAX));
    check_values(table, 6, (int64_t[]){0, SIZE - 3, 1, 1, 1, 0});
}

static void gathers(ty_tensor *x, const int64_t *expected)
{
    ty_tensor *positions, *result;
    CHECK_OK(ty_new(context, &positions, TY_INT64, 1, (int64_t[]){MARKS}, places));
    CHECK_OK(ty_gather(context, &result, "take", x, 0, 1, &positions, 0));
    check_values(result, MARKS, expected);
    ty_release(positions);
}

/* The result has 16 GiB. This leaves a block in the context's cache for it, in which all the
 * stretches without a mark are the same memory. */
static void prepare_result(void)
{
    const int64_t stretch = 1 << 20;
    const size_t bytes = (size_t)stretch * sizeof(int32_t);
    const int shared = memfd_create("stretch", 0);
    CHECK(ftruncate(shared, (off_t)bytes) == 0);
    ty_tensor *block;
    void *data;
    CHECK_OK(ty_set(context, TY_CACHE_SLACK, 8 * SIZE));
    CHECK_OK(ty_new(context, &block, TY_INT32, 1, (int64_t[]){SIZE}, NULL));
    CHECK_OK(ty_expose(context, &data, block, true));
    for (int64_t start = 0; start < SIZE; start += stretch) {
        if (start % places[1] != 0)
            CHECK(mmap((int32_t *)data + start, bytes, PROT_READ | PROT_WRITE,
                       MAP_SHARED | MAP_FIXED | MAP_POPULATE, shared, 0) != MAP_FAILED);
    }
    close(shared);
    ty_release(block);
    CHECK(ty_get(context, TY_CACHED_BYTES) >= 4 * SIZE);
}

static void bucketizes(ty_tensor *x, ty_tensor *boundaries)
{
    ty_tensor *slots, *total;
    prepare_result();
    CHECK_OK(ty_bucketize(context, &slots, x, boundaries, 0));
    gathers(slots, (int64_t[]){1, 2, 3, 4});
    CHECK_OK(ty_reduce(context, &total, TY_SUM, slots, UINT32_MAX, false, 0));
    check_values(total, 1, (int64_t[]){SIZE + 6});
    ty_release(slots);
}

int main(void)
{
    /* Pages that are only read take no memory. */
    uint8_t *bytes = mmap(NULL, (size_t)SIZE, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(bytes != MAP_FAILED);
    madvise(bytes, (size_t)SIZE, MADV_HUGEPAGE);
    for (int i = 0; i < MARKS; i++)
        bytes[places[i]] = marks[i];

    ty_tensor *x, *edges;
    CHECK_OK(ty_context_new(&context));
    CHECK_OK(ty_wrap(context, &x, TY_UINT8, 1, (int64_t[]){SIZE}, NULL, bytes, true, NULL, NULL));
    CHECK_OK(ty_new(context, &edges, TY_FLOAT64, 1, (int64_t[]){4}, (double[]){0, 2, 5, 100}));
    reduces(x);
    tallies(x, edges);
    gathers(x, (int64_t[]){1, 3, 7, 200});
    bucketizes(x, edges);
    ty_release(edges);
    ty_release(x);
    ty_context_free(context);
    return 0;
}
