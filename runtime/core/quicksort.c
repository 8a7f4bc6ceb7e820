#include "quicksort.h"

#include <math.h>
#include <string.h>

enum {
    MOST_SAMPLES = 2048,
    SAMPLED_FROM = 4096,  /* keys; fewer take the ninther as their pivot */
    SHARED_FROM = 16384,  /* keys; fewer are partitioned by one thread */
    CHECKED_FROM = 65536, /* keys; a partition of fewer does not look for cancellation */
    QUEUE_ROOM = 2 * TY_MAX_THREADS
};

/* Keys start..end, which are all within least..greatest. */
typedef struct {
    int64_t start, end;
    int64_t least, greatest;
    const int64_t *ranks; /* the wanted ones in this segment, or NULL for all */
    int64_t rank_count;
    int pivots_left;
} segment;

/* Threads partition large segments together, and queue the others to take one each. */
typedef struct {
    int64_t share; /* of the keys, for one thread */
    segment queue[QUEUE_ROOM];
    int queued;
    atomic_int taken;
} teamwork;

typedef struct {
    ty_sorter sorter;
    char *keys;
    teamwork *team; /* NULL for one thread */
} sorting;

static void quicksort(const sorting *job, segment part);

typedef struct {
    const ty_key_kernels *kernels;
    char *keys;
    int64_t n, limit, chunks, middle, strays;
    int64_t splits[TY_MAX_THREADS]; /* where each chunk's high keys start */
} shared_partition;

static void partition_chunk(void *argument, int worker, int64_t chunk)
{
    (void)worker;
    shared_partition *job = argument;
    const int64_t start = job->n * chunk / job->chunks;
    const int64_t end = job->n * (chunk + 1) / job->chunks;
    job->splits[chunk] = start + job->kernels->partition(job->keys + start * job->kernels->bytes,
                                                         end - start, job->limit);
}

/* Finds stray number `index` among the high keys before the middle, or the low keys after it. Gives
 * how many strays lie side by side from there. */
static int64_t find_strays(int64_t *place, const shared_partition *job, bool high, int64_t index)
{
    for (int64_t chunk = 0;; chunk++) {
        const int64_t split = job->splits[chunk];
        const int64_t start = high ? split : ty_max(job->n * chunk / job->chunks, job->middle);
        const int64_t end = high ? ty_min(job->n * (chunk + 1) / job->chunks, job->middle) : split;
        *place = start + index;
        if (*place < end)
            return end - *place;
        index -= ty_max(end - start, 0);
    }
}

static void swap_bytes(char *a, char *b, int64_t bytes)
{
    char spare[4096];
    for (int64_t done = 0; done < bytes; done += sizeof spare) {
        const size_t n = (size_t)ty_min(sizeof spare, bytes - done);
        memcpy(spare, a + done, n);
        memcpy(a + done, b + done, n);
        memcpy(b + done, spare, n);
    }
}

static void swap_strays(void *argument, int worker, int64_t chunk)
{
    (void)worker;
    const shared_partition *job = argument;
    const int64_t bytes = job->kernels->bytes;
    const int64_t end = job->strays * (chunk + 1) / job->chunks;
    for (int64_t index = job->strays * chunk / job->chunks; index < end;) {
        int64_t high;
        int64_t low;
        const int64_t n = ty_min(end - index, ty_min(find_strays(&high, job, true, index),
                                                     find_strays(&low, job, false, index)));
        swap_bytes(job->keys + high * bytes, job->keys + low * bytes, n * bytes);
        index += n;
    }
}

/* Each thread partitions a chunk, and then they swap the keys that are on the wrong side. */
static int64_t partition_together(const ty_sorter *sorter, char *keys, int64_t n, int64_t limit)
{
    const int chunks = (int)ty_min(sorter->workers, n / (SHARED_FROM / 2));
    shared_partition job = {sorter->kernels, .n = n, .limit = limit, .chunks = chunks};
    job.keys = keys;
    ty_parallel_to_end(chunks, chunks, partition_chunk, &job);
    for (int chunk = 0; chunk < chunks; chunk++)
        job.middle += job.splits[chunk] - n * chunk / chunks;
    for (int chunk = 0; chunk < chunks; chunk++)
        job.strays += ty_max(0, ty_min(n * (chunk + 1) / chunks, job.middle) - job.splits[chunk]);
    ty_parallel_to_end(chunks, chunks, swap_strays, &job);
    return job.middle;
}

/* The share of a segment that should go left. A selection cuts as near to its ranks as the error of
 * the sample allows, and a team cuts between its threads' shares. */
static double aim(const sorting *job, const segment *part, int64_t samples)
{
    const double n = (double)(part->end - part->start);
    if (part->ranks) {
        const double before = (double)(part->ranks[0] - part->start) / n;
        const double after = (double)(part->end - part->ranks[part->rank_count - 1]) / n;
        const double spare = before > after ? before : after;
        const double cut = spare - 2 * sqrt(spare * (1 - spare) / (double)samples) - 1 / n;
        if (spare > 0.6)
            return before > after ? cut : 1 - cut;
    } else if (job->team) {
        const int64_t shares = ty_max(2, (int64_t)(n / (double)job->team->share + 0.5));
        return (double)(shares >> 1) / (double)shares;
    }
    return 0.5;
}

static __attribute__((noinline)) int64_t sampled_pivot(const sorting *job, const segment *part)
{
    const ty_key_kernels *kernels = job->sorter.kernels;
    const int64_t n = part->end - part->start;
    const int64_t count = job->team ? ty_min(MOST_SAMPLES, n / 128) : n < 65536 ? 32 : 128;
    int64_t samples[MOST_SAMPLES];
    kernels->sample(samples, count, job->keys + part->start * kernels->bytes, n);
    const ty_sorter alone = {job->sorter.context, kernels, 1};
    const int64_t rank = ty_min(count - 1, (int64_t)(aim(job, part, count) * (double)count));
    ty_select_keys(&alone, samples, count, &rank, 1);
    return ty_key_at(kernels, samples, rank);
}

/* The greatest key that goes left. It is below part->greatest, so both sides get a narrower range,
 * and equal keys are finished in two passes. Data that has defeated its allowance of pivots has its
 * range halved instead, which ends within 64 passes. */
static int64_t choose_limit(const sorting *job, segment *part)
{
    const ty_key_kernels *kernels = job->sorter.kernels;
    const int64_t n = part->end - part->start;
    if (part->pivots_left-- <= 0)
        return part->least + (int64_t)(((uint64_t)part->greatest - (uint64_t)part->least) / 2);
    const int64_t pivot = n < SAMPLED_FROM
                              ? kernels->ninther(job->keys + part->start * kernels->bytes, n)
                              : sampled_pivot(job, part);
    return ty_min(pivot, part->greatest - 1);
}

static void take_from_queue(void *argument, int worker, int64_t piece)
{
    (void)worker, (void)piece;
    const sorting *shared = argument;
    const sorting job = {shared->sorter, shared->keys, NULL};
    teamwork *team = shared->team;
    for (int i = team->taken++; i < team->queued; i = team->taken++)
        quicksort(&job, team->queue[i]);
}

static void empty_queue(sorting job)
{
    const int workers = (int)ty_min(job.sorter.workers, job.team->queued);
    job.team->taken = 0;
    ty_parallel_to_end(workers, workers, take_from_queue, &job);
    job.team->queued = 0;
}

/* The queue is longest first, which evens out the threads' loads. */
static void enqueue(const sorting *job, const segment *part)
{
    segment *queue = job->team->queue;
    int place = job->team->queued++;
    for (; place > 0 && queue[place - 1].end - queue[place - 1].start < part->end - part->start;
         place--)
        queue[place] = queue[place - 1];
    queue[place] = *part;
    if (job->team->queued == QUEUE_ROOM)
        empty_queue(*job);
}

/* Cuts off and returns the keys before `middle`. */
static segment split(segment *part, int64_t middle, int64_t limit)
{
    segment left = *part;
    left.end = part->start = middle;
    left.greatest = limit;
    part->least = limit + 1;
    if (part->ranks) {
        for (; part->rank_count > 0 && part->ranks[0] < middle; part->rank_count--)
            part->ranks++;
        left.rank_count -= part->rank_count;
    }
    return left;
}

static void quicksort(const sorting *job, segment part)
{
    const ty_key_kernels *kernels = job->sorter.kernels;
    while (part.least < part.greatest && (!part.ranks || part.rank_count > 0)) {
        const int64_t n = part.end - part.start;
        char *keys = job->keys + part.start * kernels->bytes;
        if (n <= kernels->network_size) {
            kernels->network(keys, 1, n);
            return;
        }
        if (job->team && (n < SHARED_FROM || n <= job->team->share + job->team->share / 6)) {
            enqueue(job, &part);
            return;
        }
        if (n >= CHECKED_FROM && ty_is_cancelled(job->sorter.context))
            return;
        const int64_t limit = choose_limit(job, &part);
        const int64_t low = job->team ? partition_together(&job->sorter, keys, n, limit)
                                      : kernels->partition(keys, n, limit);
        quicksort(job, split(&part, part.start + low, limit));
    }
}

static __attribute__((noinline)) void quicksort_together(sorting job, segment all)
{
    teamwork team;
    team.share = all.end / job.sorter.workers / (all.ranks ? 4 : 1);
    team.queued = 0;
    job.team = &team;
    quicksort(&job, all);
    empty_queue(job);
}

void ty_select_keys(const ty_sorter *sorter, void *keys, int64_t n, const int64_t *ranks,
                    int64_t rank_count)
{
    if (n > sorter->kernels->network_size && ty_keys_are_sorted(sorter, keys, n))
        return;
    const int64_t greatest = sorter->kernels->bytes == 4 ? INT32_MAX : INT64_MAX;
    const int pivots = 2 * (64 - __builtin_clzll((uint64_t)n | 1));
    const segment all = {0, n, ~greatest, greatest, ranks, rank_count, pivots};
    const sorting job = {*sorter, keys, NULL};
    if (sorter->workers > 1)
        quicksort_together(job, all);
    else
        quicksort(&job, all);
}

void ty_sort_keys(const ty_sorter *sorter, void *keys, int64_t rows, int64_t length)
{
    if (length <= sorter->kernels->network_size) {
        sorter->kernels->network(keys, rows, length);
        return;
    }
    for (int64_t row = 0; row < rows; row++)
        ty_select_keys(sorter, (char *)keys + row * length * sorter->kernels->bytes, length, NULL,
                       0);
}
