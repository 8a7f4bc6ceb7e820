#include "counting_sort.h"

#include <string.h>

#include "kernels/copy.h"

enum {
    FEWEST_KEYS = 2048,
    MOST_VALUES = 1 << 16,
    KEYS_PER_COUNTER = 8, /* at least, or the tables cost more than they save */
    CACHE_LINE = 16       /* counters */
};

typedef struct {
    const ty_sorter *sorter;
    char *keys;
    int64_t n, chunks;
    int64_t least, values;
    /* For each chunk, a counter for each value: first of its keys, then of where they go next. */
    uint32_t *tables;
    int64_t table_size;
    int64_t *positions;
    int64_t origin;
} counting;

static int64_t counters_for(int64_t n)
{
    return n < FEWEST_KEYS || n > UINT32_MAX ? 0 : ty_min(n / KEYS_PER_COUNTER, 8L * MOST_VALUES);
}

int64_t ty_counting_bytes(int64_t n)
{
    return ty_ceil_div(counters_for(n), CACHE_LINE) * 64;
}

static void count_chunk(void *argument, int worker, int64_t chunk)
{
    (void)worker;
    const counting job = *(const counting *)argument;
    const ty_key_kernels kernels = *job.sorter->kernels;
    uint32_t *table = job.tables + chunk * job.table_size;
    memset(table, 0, (size_t)job.values * sizeof *table);
    const int64_t end = job.n * (chunk + 1) / job.chunks;
    for (int64_t i = job.n * chunk / job.chunks; i < end; i++)
        table[ty_key_at(&kernels, job.keys, i) - job.least]++;
}

static void place_chunk(void *argument, int worker, int64_t chunk)
{
    (void)worker;
    const counting job = *(const counting *)argument;
    const ty_key_kernels kernels = *job.sorter->kernels;
    uint32_t *table = job.tables + chunk * job.table_size;
    const int64_t end = job.n * (chunk + 1) / job.chunks;
    for (int64_t i = job.n * chunk / job.chunks; i < end; i++)
        job.positions[table[ty_key_at(&kernels, job.keys, i) - job.least]++] = i + job.origin;
}

/* The first chunk's table says where each value's run starts. */
static void fill_runs(void *argument, int worker, int64_t chunk)
{
    (void)worker;
    const counting *job = argument;
    const int64_t bytes = job->sorter->kernels->bytes;
    const int64_t end = job->values * (chunk + 1) / job->chunks;
    for (int64_t value = job->values * chunk / job->chunks; value < end; value++) {
        const int64_t start = job->tables[value];
        const int64_t n = (value + 1 < job->values ? job->tables[value + 1] : job->n) - start;
        const int64_t wide = job->least + value;
        const int32_t narrow = (int32_t)wide;
        ty_copy_kernels(job->sorter->context->isa)
            ->fill[bytes](job->keys + start * bytes, bytes == 4 ? (const void *)&narrow : &wide, n);
    }
}

/* Finds the span of the first n keys, and gives whether a table holds it. */
static bool fits_table(counting *job, int64_t n)
{
    const ty_key_range range = ty_range_of_keys(job->sorter, job->keys, n);
    job->least = range.least;
    job->values = (int64_t)(range.span + 1);
    return range.span < (uint64_t)ty_min(counters_for(job->n), MOST_VALUES);
}

bool ty_counting_sort(const ty_sorter *sorter, void *scratch, void *keys, int64_t n,
                      int64_t *positions, int64_t origin)
{
    counting job = {.sorter = sorter, .keys = keys, .n = n, .tables = scratch, .origin = origin};
    job.positions = positions;
    if (counters_for(n) == 0 || !fits_table(&job, 64) || !fits_table(&job, n))
        return false;
    job.table_size = ty_ceil_div(job.values, CACHE_LINE) * CACHE_LINE;
    const int workers = (int)ty_max(1, ty_min(sorter->workers, counters_for(n) / job.table_size));
    job.chunks = workers;
    ty_parallel_to_end(workers, job.chunks, count_chunk, &job);
    uint32_t place = 0;
    for (int64_t value = 0; value < job.values; value++) {
        for (int64_t chunk = 0; chunk < job.chunks; chunk++) {
            uint32_t *counter = job.tables + chunk * job.table_size + value;
            const uint32_t count = *counter;
            *counter = place;
            place += count;
        }
    }
    ty_parallel_to_end(workers, job.chunks, positions ? place_chunk : fill_runs, &job);
    return true;
}
