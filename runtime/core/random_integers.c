/* Uniform integers, with and without repeats, by Lemire's method: the high half of a random word
 * times the span is unbiased once the few products with the smallest low halves are rejected. */
#include <inttypes.h>

#include "kernels/random.h"
#include "memory.h"
#include "reader.h"

__extension__ typedef unsigned __int128 uint128;

enum {
    SUPPLY_WORDS = 4 * TY_WORD_MULTIPLE,
    LOOKAHEAD = 64, /* draws whose memory is fetched together */
    DENSE = 8       /* a sample of more than one in this many is taken by shuffling */
};

/* Reads a sequence in order. */
typedef struct {
    const struct ty_random_kernels *kernels;
    ty_sequence sequence;
    uint64_t counter;
    int next, count;
    uint32_t words[SUPPLY_WORDS];
} supply;

static void open_supply(supply *from, const ty_context *context, ty_sequence sequence)
{
    from->kernels = ty_random_kernels(context->isa);
    from->sequence = sequence;
    from->counter = 0;
    from->next = from->count = 0;
}

static inline uint64_t joined(const uint32_t *words)
{
    return words[0] | (uint64_t)words[1] << 32;
}

static inline uint64_t next_word(supply *from)
{
    if (from->next == from->count) {
        from->count = from->counter ? SUPPLY_WORDS : TY_WORD_MULTIPLE;
        from->kernels->words(from->words, &from->sequence, from->counter, from->count);
        from->counter += (uint64_t)from->count / 4;
        from->next = 0;
    }
    from->next += 2;
    return joined(from->words + from->next - 2);
}

/* An integer below `span` from `word`, or from later words of the supply if that is rejected. A
 * span of 0 stands for 2^64. */
static inline uint64_t below(uint64_t span, uint64_t word, supply *from)
{
    if (span == 0)
        return word;
    uint128 product = (uint128)word * span;
    /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a span of 0 has returned. */
    while ((uint64_t)product < span && (uint64_t)product < -span % span)
        product = (uint128)next_word(from) * span;
    return (uint64_t)(product >> 64);
}

typedef struct {
    ty_tensor *result;
    ty_sequence sequence;
    uint64_t low, span;
} integer_job;

static void store(const integer_job *job, const uint64_t *values, int64_t start, int64_t n)
{
    const ty_tensor *result = job->result;
    char *out = (char *)ty_data(result) + start * ty_dtype_bytes(result->dtype);
    if (out != (const char *)values)
        ty_cast_kernel(result->context, result->dtype, TY_INT64)(out, values, NULL, NULL, n);
}

/* Each block replaces its rejected words from a branch of its own. */
static void fill_block(void *argument, int worker, int64_t block)
{
    (void)worker;
    const integer_job *job = argument;
    const int64_t start = block * TY_BLOCK;
    const int64_t n = ty_min(TY_BLOCK, job->result->size - start);
    const int64_t words_each = job->span - 1 < 1 << 24 ? 1 : 2;
    supply spare;
    open_supply(&spare, job->result->context, job->sequence);
    spare.sequence.branch = (uint64_t)block + 1;
    _Alignas(64) uint32_t words[2 * TY_BLOCK];
    _Alignas(64) uint64_t room[TY_BLOCK];
    uint64_t *values =
        ty_dtype_bytes(job->result->dtype) == 8 ? (uint64_t *)ty_data(job->result) + start : room;
    spare.kernels->words(words, &job->sequence, (uint64_t)(start * words_each / 4),
                         ty_ceil_div(n * words_each, TY_WORD_MULTIPLE) * TY_WORD_MULTIPLE);
    const uint64_t low = job->low;
    const uint64_t span = job->span;
    if (words_each == 2) {
        for (int64_t i = 0; i < n; i++)
            values[i] = low + below(span, joined(words + 2 * i), &spare);
    } else {
        const uint32_t narrow = (uint32_t)span;
        const uint32_t least = -narrow % narrow;
        if (spare.kernels->integers((int64_t *)values, words, n, (int64_t)low, narrow, least))
            for (int64_t i = 0; i < n; i++)
                if (words[i] * narrow < least)
                    values[i] = low + below(span, next_word(&spare), &spare);
    }
    store(job, values, start, n);
}

/* The first n steps of a Fisher-Yates shuffle of the whole range. */
static ty_status shuffle(const integer_job *job, uint64_t *values, int64_t n, supply *from)
{
    const uint64_t span = job->span;
    const uint64_t low = job->low;
    for (uint64_t i = 0; i < span;) {
        TY_TRY(ty_check_cancelled(job->result->context));
        for (const uint64_t end = i + (uint64_t)ty_min(1 << 16, (int64_t)(span - i)); i < end; i++)
            values[i] = low + i;
    }
    for (uint64_t start = 0; start < (uint64_t)n; start += LOOKAHEAD) {
        TY_TRY(ty_check_cancelled(job->result->context));
        const uint64_t count = (uint64_t)ty_min(LOOKAHEAD, n - (int64_t)start);
        uint64_t *partners[LOOKAHEAD];
        for (uint64_t k = 0; k < count; k++) {
            partners[k] = values + start + k + below(span - start - k, next_word(from), from);
            __builtin_prefetch(partners[k], 1);
        }
        for (uint64_t k = 0; k < count; k++) {
            const uint64_t chosen = *partners[k];
            *partners[k] = values[start + k];
            values[start + k] = chosen;
        }
    }
    return TY_OK;
}

/* Draws until n values are new. After them comes a hash table of 2^bits positions, counted from 1.
 */
static ty_status sift(const integer_job *job, uint64_t *values, int64_t n, int bits, supply *from)
{
    uint64_t *table = values + n;
    const uint64_t mask = ((uint64_t)1 << bits) - 1;
    for (uint64_t slot = 0; slot <= mask; slot++)
        table[slot] = 0;
    for (int64_t found = 0; found < n;) {
        TY_TRY(ty_check_cancelled(job->result->context));
        const int64_t end = ty_min(n, found + LOOKAHEAD);
        for (int64_t i = found; i < end; i++) {
            values[i] = job->low + below(job->span, next_word(from), from);
            __builtin_prefetch(table + (values[i] & mask), 1);
        }
        for (int64_t i = found; i < end; i++) {
            uint64_t slot = values[i] & mask;
            while (table[slot] && values[table[slot] - 1] != values[i])
                slot = (slot + 1) & mask;
            if (!table[slot]) {
                values[found++] = values[i];
                table[slot] = (uint64_t)found;
            }
        }
    }
    return TY_OK;
}

static ty_status fill_distinct(const integer_job *job)
{
    ty_context *context = job->result->context;
    const int64_t n = job->result->size;
    supply from;
    open_supply(&from, context, job->sequence);
    if (job->span == (uint64_t)n && ty_dtype_bytes(job->result->dtype) == 8)
        return shuffle(job, ty_data(job->result), n, &from);
    const bool dense = job->span - 1 < (uint64_t)n * DENSE;
    const int bits = 65 - __builtin_clzll((uint64_t)n);
    const int64_t bytes = 8 * (dense ? (int64_t)job->span : n + ((int64_t)1 << bits));
    uint64_t *values = ty_alloc(context, bytes);
    if (!values)
        return TY_OUT_OF_MEMORY;
    const ty_status status =
        dense ? shuffle(job, values, n, &from) : sift(job, values, n, bits, &from);
    if (status == TY_OK)
        store(job, values, 0, n);
    ty_free(context, values, bytes);
    return status;
}

ty_status ty_random_integers(ty_context *context, ty_tensor **result, uint64_t seed,
                             uint64_t stream, ty_dtype dtype, int32_t ndim, const int64_t *shape,
                             int64_t low, uint64_t reach, bool distinct)
{
    TY_TRY(ty_check_output(context, "integers", result));
    TY_TRY(ty_check_dtype(context, "integers", dtype));
    TY_TRY(ty_check_shape(context, "integers", ndim, shape));
    if (ty_is_float(dtype))
        return ty_fail(context, TY_BAD_ARGUMENT, "integers: dtype must not be a float, got %s",
                       ty_dtype_name(dtype));
    integer_job job = {NULL, {seed, 0, stream}, (uint64_t)low, reach + 1};
    TY_TRY(ty_empty(context, &job.result, dtype, ndim, shape, NULL));
    const int64_t size = job.result->size;
    ty_status status;
    if (!distinct || size == 0)
        status = ty_parallel(context, ty_workers_for(context, size, 12),
                             ty_ceil_div(size, TY_BLOCK), fill_block, &job);
    else if ((uint64_t)size - 1 > reach)
        status = ty_fail(context, TY_BAD_ARGUMENT,
                         "integers: cannot take %" PRId64 " distinct values from %" PRIu64, size,
                         job.span);
    else
        status = fill_distinct(&job);
    if (status == TY_OK)
        *result = job.result;
    else
        ty_release(job.result);
    return status;
}
