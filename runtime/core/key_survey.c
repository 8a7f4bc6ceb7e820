/* Looks over keys before they are sorted, with each thread on the keys that it wrote. */
#include "quicksort.h"

enum {
    SHARED_FROM = 16384 /* keys */
};

typedef struct {
    const ty_sorter *sorter;
    const char *keys;
    int64_t n;
    int64_t (*findings)[2]; /* of each chunk */
} survey;

/* Neighbouring chunks share a key. */
static const void *chunk_of(int64_t *n, const survey *job, int64_t chunk)
{
    const int64_t start = (job->n - 1) * chunk / job->sorter->workers;
    *n = (job->n - 1) * (chunk + 1) / job->sorter->workers - start + 1;
    return job->keys + start * job->sorter->kernels->bytes;
}

static void check_chunk(void *argument, int worker, int64_t chunk)
{
    (void)worker;
    const survey *job = argument;
    int64_t n;
    const void *keys = chunk_of(&n, job, chunk);
    job->findings[chunk][0] = job->sorter->kernels->is_sorted(keys, n);
}

static void bound_chunk(void *argument, int worker, int64_t chunk)
{
    (void)worker;
    const survey *job = argument;
    int64_t n;
    const void *keys = chunk_of(&n, job, chunk);
    job->sorter->kernels->bounds(job->findings[chunk], keys, n);
}

bool ty_keys_are_sorted(const ty_sorter *sorter, const void *keys, int64_t n)
{
    if (sorter->workers == 1 || n < SHARED_FROM)
        return sorter->kernels->is_sorted(keys, n);
    bool sorted = sorter->kernels->is_sorted(keys, 256);
    int64_t findings[TY_MAX_THREADS][2];
    if (sorted)
        ty_parallel_to_end(sorter->workers, sorter->workers, check_chunk,
                           &(survey){sorter, keys, n, findings});
    for (int chunk = 0; sorted && chunk < sorter->workers; chunk++)
        sorted = findings[chunk][0];
    return sorted;
}

ty_key_range ty_range_of_keys(const ty_sorter *sorter, const void *keys, int64_t n)
{
    int64_t findings[TY_MAX_THREADS][2];
    const int chunks = n < SHARED_FROM ? 1 : sorter->workers;
    if (chunks == 1)
        sorter->kernels->bounds(findings[0], keys, n);
    else
        ty_parallel_to_end(chunks, chunks, bound_chunk, &(survey){sorter, keys, n, findings});
    int64_t least = findings[0][0];
    int64_t greatest = findings[0][1];
    for (int chunk = 1; chunk < chunks; chunk++) {
        least = ty_min(least, findings[chunk][0]);
        greatest = ty_max(greatest, findings[chunk][1]);
    }
    return (ty_key_range){least, (uint64_t)greatest - (uint64_t)least};
}
