/* A stable argsort is a plain sort of 63-bit integers that hold a key above its position. Where the
 * two do not fit, the key's low bits are dropped, and the few runs that then tie are sorted again
 * on those. */
#include "quicksort.h"

typedef struct {
    ty_sorter sorter; /* of packed keys */
    const struct ty_sort_kernels *family;
    const ty_key_kernels *kernels; /* of the keys themselves */
    const char *keys;
    int64_t *packed;
    int64_t length, origin, least;
    int position_bits, dropped;
    int64_t starts[TY_MAX_THREADS + 1]; /* of each worker's chunk */
} argsorting;

static int bit_width(uint64_t value)
{
    return value ? 64 - __builtin_clzll(value) : 0;
}

static int bits_to_drop(const argsorting *job, int key_bits)
{
    return (int)ty_max(0, key_bits + job->position_bits - 63);
}

/* Sorts each run of equal packed keys by the `dropped` bits that they lack. */
static void break_ties(const argsorting *job, int64_t *packed, int64_t n, int dropped)
{
    if (dropped == 0)
        return;
    const ty_sorter alone = {job->sorter.context, job->sorter.kernels, 1};
    const int bits = job->position_bits;
    const int still_dropped = bits_to_drop(job, dropped);
    for (int64_t i = 0; (i += job->family->find_tie(packed + i, n - i, bits)) < n;) {
        const int64_t start = i;
        for (const int64_t tie = packed[i] >> bits; i < n && packed[i] >> bits == tie; i++) {
            const int64_t position = packed[i] - (tie << bits);
            const uint64_t key =
                (uint64_t)ty_key_at(job->kernels, job->keys, position) - (uint64_t)job->least;
            const uint64_t rest = key & (((uint64_t)1 << dropped) - 1);
            packed[i] = (int64_t)(rest >> still_dropped << bits) | position;
        }
        ty_sort_keys(&alone, packed + start, 1, i - start);
        break_ties(job, packed + start, i - start, still_dropped);
    }
}

static void pack_chunk(void *argument, int worker, int64_t chunk)
{
    (void)worker;
    const argsorting *job = argument;
    job->kernels->pack(job->packed, job->keys, job->starts[chunk], job->starts[chunk + 1],
                       job->least, job->dropped, job->position_bits);
}

static void unpack_chunk(void *argument, int worker, int64_t chunk)
{
    (void)worker;
    const argsorting *job = argument;
    const int64_t n = job->starts[chunk + 1] - job->starts[chunk];
    break_ties(job, job->packed + job->starts[chunk], n, job->dropped);
    job->family->unpack(job->packed + job->starts[chunk], n, job->position_bits, job->origin);
}

static void number_chunk(void *argument, int worker, int64_t chunk)
{
    (void)worker;
    const argsorting *job = argument;
    int64_t *positions = job->packed;
    const int64_t origin = job->origin;
    const int64_t end = job->length * (chunk + 1) / job->sorter.workers;
    for (int64_t i = job->length * chunk / job->sorter.workers; i < end; i++)
        positions[i] = i + origin;
}

static void argsort_together(argsorting *job)
{
    const int workers = job->sorter.workers;
    const int64_t *packed = job->packed;
    for (int chunk = 0; chunk <= workers; chunk++)
        job->starts[chunk] = job->length * chunk / workers;
    ty_parallel_to_end(workers, workers, pack_chunk, job);
    ty_sort_keys(&job->sorter, job->packed, 1, job->length);
    /* A run of ties must not straddle two chunks. */
    for (int chunk = 1; chunk < workers && job->dropped > 0; chunk++) {
        int64_t start = ty_max(ty_max(job->starts[chunk], job->starts[chunk - 1]), 1);
        while (start < job->length &&
               (packed[start - 1] ^ packed[start]) >> job->position_bits == 0)
            start++;
        job->starts[chunk] = start;
    }
    ty_parallel_to_end(workers, workers, unpack_chunk, job);
}

void ty_argsort_keys(const ty_sorter *sorter, int64_t *positions, const void *keys, int64_t rows,
                     int64_t length, int64_t origin)
{
    argsorting job; /* its array is too long to clear on every call */
    job.family = ty_sort_kernels(sorter->context->isa);
    job.sorter = (ty_sorter){sorter->context, job.family->wide, rows == 1 ? sorter->workers : 1};
    job.kernels = sorter->kernels;
    job.keys = keys;
    job.packed = positions;
    job.length = length;
    job.origin = origin;
    if (rows == 1 && length > sorter->kernels->network_size &&
        ty_keys_are_sorted(sorter, keys, length)) {
        ty_parallel_to_end(sorter->workers, sorter->workers, number_chunk, &job);
        return;
    }
    job.position_bits = bit_width((uint64_t)length - 1);
    const ty_key_range range = job.kernels->bytes == 4
                                   ? (ty_key_range){INT32_MIN, UINT32_MAX}
                                   : ty_range_of_keys(sorter, keys, rows * length);
    job.least = range.least;
    job.dropped = bits_to_drop(&job, bit_width(range.span));
    if (job.sorter.workers > 1) {
        argsort_together(&job);
        return;
    }
    const int64_t row_bytes = length * job.kernels->bytes;
    for (int64_t row = 0; row < rows; row++)
        job.kernels->pack(positions + row * length, job.keys + row * row_bytes, 0, length,
                          job.least, job.dropped, job.position_bits);
    ty_sort_keys(&job.sorter, positions, rows, length);
    for (int64_t row = 0; row < rows && job.dropped > 0; row++, job.keys += row_bytes)
        break_ties(&job, positions + row * length, length, job.dropped);
    job.family->unpack(positions, rows * length, job.position_bits, origin);
}
