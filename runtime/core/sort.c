/* Sorts, argsorts, and the first few positions of an argsort. */
#include <inttypes.h>
#include <string.h>

#include "counting_sort.h"
#include "key_rows.h"

enum {
    SORT_COST = 16,
    FILTER_COST = 3,
    SPARE_CANDIDATES = 32,
    FILTERED_FROM = 192 /* elements in a row; shorter ones are sorted whole */
};

static ty_status check_sort(ty_context *context, const char *name, ty_tensor **result,
                            const ty_tensor *x, int axis, ty_order order)
{
    TY_TRY(ty_check_along(context, name, result, x, axis));
    if (order < 0 || order >= TY_ORDER_COUNT)
        return ty_fail(context, TY_BAD_ARGUMENT, "%s: unknown order %d", name, order);
    return TY_OK;
}

/* The scratch for a counting sort, which takes one row of integers. */
static int64_t counting_bytes(const ty_key_rows *rows)
{
    return rows->code.is_float || rows->batch_rows > 1 ? 0 : ty_counting_bytes(rows->length);
}

static void sort_batch(const void *sorted, const ty_key_batch *batch)
{
    const ty_key_rows *rows = batch->rows;
    char *keys = (char *)ty_data(sorted) + batch->first * rows->length * rows->kernels->bytes;
    ty_key_batch_read(batch, keys);
    if (!counting_bytes(rows) ||
        !ty_counting_sort(&batch->sorter, batch->scratch, keys, rows->length, NULL, 0))
        ty_sort_keys(&batch->sorter, keys, batch->count, rows->length);
    ty_key_batch_decode(batch, keys);
}

ty_status ty_sort(ty_context *context, ty_tensor **result, ty_tensor *x, int32_t axis,
                  ty_order order)
{
    TY_TRY(check_sort(context, "sort", result, x, axis, order));
    ty_key_rows rows;
    ty_key_rows_plan(&rows, x, axis, order, SORT_COST);
    ty_tensor *sorted;
    TY_TRY(ty_empty_along(context, &sorted, rows.dtype, rows.walk, axis, rows.length));
    const ty_status status =
        x->size ? ty_key_rows_run(&rows, counting_bytes(&rows), sort_batch, sorted) : TY_OK;
    return ty_deliver(status, result, sorted, x->dtype);
}

typedef struct {
    int64_t *positions;
    int64_t count, origin;
    int64_t room; /* for a thread's candidates */
} argsort_job;

/* The scratch holds the counters, whole rows of positions if fewer are wanted, and the keys. */
static void argsort_batch(const void *argument, const ty_key_batch *batch)
{
    const argsort_job *job = argument;
    const int64_t length = batch->rows->length;
    const bool whole = job->count == length;
    int64_t *wanted = job->positions + batch->first * job->count;
    void *spare = batch->scratch + counting_bytes(batch->rows);
    int64_t *all = whole ? wanted : spare;
    void *keys = whole ? spare : all + batch->count * length;
    ty_key_batch_read(batch, keys);
    if (!counting_bytes(batch->rows) ||
        !ty_counting_sort(&batch->sorter, batch->scratch, keys, length, all, job->origin))
        ty_argsort_keys(&batch->sorter, all, keys, batch->count, length, job->origin);
    for (int64_t row = 0; row < batch->count && !whole; row++)
        memcpy(wanted + row * job->count, all + row * length, (size_t)job->count * sizeof *all);
}

/* The elements of a row that may be among its first few, in the row's order. Keys are held wide. */
typedef struct {
    int64_t *keys, *positions, *spare;
    int64_t count;
} candidates;

typedef struct {
    const argsort_job *job;
    const ty_key_batch *batch;
    ty_sorter sorter;
    int64_t row, chunks;
    int64_t found[TY_MAX_THREADS];
} filtering;

/* Keeps the first `wanted` candidates of a stable sort, and gives the greatest key among them. */
static int64_t prune(const ty_sorter *sorter, candidates *list, int64_t wanted)
{
    const int64_t last = wanted - 1;
    memcpy(list->spare, list->keys, (size_t)list->count * sizeof *list->keys);
    ty_select_keys(sorter, list->spare, list->count, &last, 1);
    const int64_t limit = list->spare[last];
    int64_t ties = 0;
    for (int64_t i = 0; i < wanted; i++)
        ties += list->spare[i] == limit;
    int64_t kept = 0;
    for (int64_t i = 0; i < list->count; i++) {
        const int64_t key = list->keys[i];
        list->keys[kept] = key;
        list->positions[kept] = list->positions[i];
        ties -= key == limit;
        kept += (key < limit) | ((key == limit) & (ties >= 0));
    }
    list->count = ty_min(kept, wanted); /* more are kept only after a cancelled selection */
    return limit;
}

static candidates candidates_of(const filtering *filter, int64_t chunk)
{
    int64_t *keys = (int64_t *)filter->batch->scratch + chunk * filter->job->room;
    const int64_t all = filter->chunks * filter->job->room;
    return (candidates){keys, keys + all, keys + 2 * all, 0};
}

static void read_keys(void *keys, const filtering *filter, int worker, int64_t at, int64_t n)
{
    const ty_key_rows *rows = filter->batch->rows;
    const void *values = ty_reader_block(&rows->reader, filter->batch->worker + worker,
                                         filter->row * rows->length + at, n);
    rows->kernels->encode(keys, values, n, &rows->code);
}

/* A key that enough of the elements from..to reach. Taken from the end of a row, it saves a rising
 * one from making every element a candidate. */
static int64_t first_limit(const filtering *filter, int worker, char *keys, int64_t from,
                           int64_t to)
{
    const ty_key_kernels *kernels = filter->batch->rows->kernels;
    const int64_t last = filter->job->count - 1;
    for (int64_t at = from; at < to; at += TY_BLOCK)
        read_keys(keys + (at - from) * kernels->bytes, filter, worker, at,
                  ty_min(TY_BLOCK, to - at));
    ty_select_keys(&(ty_sorter){filter->sorter.context, kernels, 1}, keys, to - from, &last, 1);
    return ty_key_at(kernels, keys, last);
}

/* One pass over a chunk of a row, which looks closer only at the keys that beat the candidates. */
static void filter_chunk(void *argument, int worker, int64_t chunk)
{
    filtering *filter = argument;
    const ty_key_rows *rows = filter->batch->rows;
    const int64_t wanted = filter->job->count;
    const int64_t enough = 2 * wanted + SPARE_CANDIDATES;
    const int64_t start = rows->length * chunk / filter->chunks;
    const int64_t end = rows->length * (chunk + 1) / filter->chunks;
    candidates list = candidates_of(filter, chunk);
    _Alignas(64) int64_t keys[TY_BLOCK];
    int32_t places[TY_BLOCK];
    const int64_t least = rows->kernels->bytes == 4 ? INT32_MIN : INT64_MIN;
    int64_t limit = end - start < enough
                        ? ~least
                        : first_limit(filter, worker, (char *)list.spare, end - enough, end);
    for (int64_t at = start, n; at < end && !rows->x->context->cancelled; at += n) {
        /* Blocks start short, while the limit is still loose. */
        n = ty_min(ty_min(TY_BLOCK, end - at), ty_max(256, 3 * (at - start)));
        read_keys(keys, filter, worker, at, n);
        const int64_t found = rows->kernels->find_at_most(places, keys, n, limit);
        for (int64_t i = 0; i < found; i++, list.count++) {
            list.keys[list.count] = ty_key_at(rows->kernels, keys, places[i]);
            list.positions[list.count] = at + places[i];
        }
        if (list.count < enough || at + n == end)
            continue;
        const int64_t greatest = prune(&filter->sorter, &list, wanted);
        if (greatest == least)
            break;
        limit = greatest - 1; /* since a tie goes to the earlier element */
    }
    filter->found[chunk] = list.count;
}

static void filter_batch(const void *argument, const ty_key_batch *batch)
{
    const argsort_job *job = argument;
    const ty_context *context = batch->sorter.context;
    filtering filter;
    filter.job = job;
    filter.batch = batch;
    filter.sorter = (ty_sorter){context, ty_sort_kernels(context->isa)->wide, 1};
    filter.chunks = batch->sorter.workers;
    for (filter.row = batch->first; filter.row < batch->first + batch->count; filter.row++) {
        ty_parallel_to_end(batch->sorter.workers, filter.chunks, filter_chunk, &filter);
        candidates all = candidates_of(&filter, 0);
        for (int64_t chunk = 0; chunk < filter.chunks; all.count += filter.found[chunk++]) {
            const candidates part = candidates_of(&filter, chunk);
            const size_t bytes = (size_t)filter.found[chunk] * sizeof *all.keys;
            memmove(all.keys + all.count, part.keys, bytes);
            memmove(all.positions + all.count, part.positions, bytes);
        }
        if (all.count > job->count + FILTERED_FROM)
            prune(&filter.sorter, &all, job->count);
        if (all.count < job->count) /* cancelled */
            return;
        ty_argsort_keys(&filter.sorter, all.spare, all.keys, 1, all.count, 0);
        for (int64_t i = 0; i < job->count; i++)
            job->positions[filter.row * job->count + i] = all.positions[all.spare[i]] + job->origin;
    }
}

ty_status ty_argsort(ty_context *context, ty_tensor **result, ty_tensor *x, int32_t axis,
                     ty_order order, int64_t count, int64_t origin)
{
    TY_TRY(check_sort(context, "argsort", result, x, axis, order));
    const int64_t length = x->shape[axis];
    if (count < 0 || count > length)
        return ty_fail(context, TY_BAD_ARGUMENT,
                       "argsort: cannot take %" PRId64 " of %" PRId64 " positions", count, length);
    const bool filtered = length >= FILTERED_FROM && count <= length / 16;
    ty_key_rows rows;
    ty_key_rows_plan(&rows, x, axis, order, filtered ? FILTER_COST : 2 * SORT_COST);
    rows.code.zeros_tie = true;
    ty_tensor *positions;
    TY_TRY(ty_empty_along(context, &positions, TY_INT64, rows.walk, axis, count));
    if (positions->size == 0)
        return ty_deliver(TY_OK, result, positions, TY_INT64);

    const int64_t chunks = rows.together ? rows.workers : 1;
    const argsort_job job = {ty_data(positions), count, origin,
                             ty_min(2 * count + SPARE_CANDIDATES + TY_BLOCK, length / chunks + 1)};
    const int64_t scratch_bytes =
        filtered ? 3 * chunks * job.room * 8
                 : counting_bytes(&rows) +
                       rows.batch_rows * length * (rows.kernels->bytes + (count < length ? 8 : 0));
    const ty_status status =
        ty_key_rows_run(&rows, scratch_bytes, filtered ? filter_batch : argsort_batch, &job);
    return ty_deliver(status, result, positions, TY_INT64);
}
