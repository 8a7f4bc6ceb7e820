/* What scripts cannot reach: a sort whose every pivot is the worst one, and the C API's guards. */
#include "check.h"
#include "core/quicksort.h"

enum {
    COUNT = 20000
};

static const ty_key_kernels *honest;
static int64_t partitioned;

static int64_t least_key(const void *keys, int64_t n)
{
    int64_t bounds[2];
    honest->bounds(bounds, keys, n);
    return bounds[0];
}

static void sample_least(void *samples, int64_t count, const void *keys, int64_t n)
{
    const int64_t least = least_key(keys, n);
    for (int64_t i = 0; i < count; i++)
        ((int64_t *)samples)[i] = least;
}

static int64_t count_partition(void *keys, int64_t n, int64_t limit)
{
    partitioned += n;
    return honest->partition(keys, n, limit);
}

static void bad_pivots_cost_a_bounded_number_of_passes(const ty_context *context)
{
    honest = ty_sort_kernels(context->isa)->wide;
    ty_key_kernels unlucky = *honest;
    unlucky.ninther = least_key;
    unlucky.sample = sample_least;
    unlucky.partition = count_partition;
    static int64_t keys[COUNT];
    for (int64_t i = 0; i < COUNT; i++)
        keys[i] = i * 7919 % COUNT - COUNT / 2;
    ty_sort_keys(&(ty_sorter){context, &unlucky, 1}, keys, 1, COUNT);
    for (int64_t i = 0; i < COUNT; i++)
        CHECK(keys[i] == i - COUNT / 2);
    /* Thirty pivots and 64 halvings, where a plain quicksort would make COUNT / 2 passes. */
    CHECK(partitioned > 20L * COUNT && partitioned <= 94L * COUNT);
}

static void bad_arguments_are_refused(ty_context *context)
{
    ty_tensor *x;
    ty_tensor *y = NULL;
    CHECK_OK(ty_new(context, &x, TY_FLOAT32, 2, (int64_t[]){2, 3}, NULL));
    const char *message = ty_error(context);
    CHECK_FAILS(ty_sort(context, &y, x, 2, TY_ASCENDING), message, "sort: axis 2");
    CHECK_FAILS(ty_sort(context, &y, x, 0, TY_ORDER_COUNT), message, "unknown order");
    CHECK_FAILS(ty_argsort(context, &y, x, 1, TY_ASCENDING, 4, 0), message, "4 of 3");
    CHECK_FAILS(ty_order_statistics(context, &y, x, ty_number(context, 2.5), true, false), message,
                "rank 2.5");
    CHECK_FAILS(ty_order_statistics(context, &y, x, NULL, true, false), message, "NULL");
    CHECK_FAILS(ty_arg_reduce(context, &y, TY_MAX, x, -2, false, 0), message, "argmax: axis -2");
    CHECK_FAILS(ty_scan(context, &y, TY_MEAN, x, 0), message, "unknown reduction");
    CHECK_FAILS(ty_softmax(context, &y, TY_LOGSUMEXP + 1, x, 0), message, "unknown kind");
    CHECK_FAILS(ty_group_reduce(context, &y, "total", TY_SUM, x, x, 1, 0), message,
                "total: groups must be integers");
    ty_cancel(context, true);
    CHECK(ty_sort(context, &y, x, 1, TY_ASCENDING) == TY_CANCELLED);
    ty_cancel(context, false);
    CHECK(y == NULL);
    ty_release(x);
}

int main(void)
{
    ty_context *context;
    CHECK_OK(ty_context_new(&context));
    bad_pivots_cost_a_bounded_number_of_passes(context);
    bad_arguments_are_refused(context);
    ty_context_free(context);
    return 0;
}
