/* The kernels for keys of BITS bits. REAL is the floating type of that width. */
#define KEY PASTE(PASTE(int, BITS), _t)
#define KEY_MAX PASTE(PASTE(INT, BITS), _MAX)
#define VECTOR NAME(vector)
#if VECTOR_BYTES * 8 / BITS == 16
#define LANES 16
#elif VECTOR_BYTES * 8 / BITS == 8
#define LANES 8
#elif VECTOR_BYTES * 8 / BITS == 4
#define LANES 4
#else
#define LANES 2
#endif
#define NETWORK_SIZE (LANES * (VECTOR_BYTES > 16 ? NETWORK_VECTORS : 8))

#include "sort_lanes.inc"
#include "sort_network.inc"

ALWAYS_INLINE KEY NAME(bits_of)(REAL value)
{
    KEY bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Sign and magnitude to two's complement, or back. */
ALWAYS_INLINE KEY NAME(mirror)(KEY bits)
{
    return bits < 0 ? bits ^ KEY_MAX : bits;
}

static bool NAME(encode)(void *out, const void *values, int64_t n, const ty_key_code *code)
{
    KEY *keys = out;
    const KEY *in = values;
    const KEY flip = (KEY)code->flip;
    if (!code->is_float) {
        for (int64_t i = 0; i < n; i++)
            keys[i] = in[i] ^ flip;
        return false;
    }
    const KEY nan = code->nan_is_least ? ~KEY_MAX : KEY_MAX;
    const KEY zero_shift = code->zeros_tie;
    KEY greatest = 0;
    INDEPENDENT
    for (int64_t i = 0; i < n; i++) {
        const KEY magnitude = in[i] & KEY_MAX;
        const KEY key = in[i] < 0 ? ~magnitude + zero_shift : magnitude;
        greatest = magnitude > greatest ? magnitude : greatest;
        keys[i] = (magnitude > NAME(bits_of)(INFINITY) ? nan : key) ^ flip;
    }
    return greatest > NAME(bits_of)(INFINITY);
}

static void NAME(decode)(void *out, int64_t n, const ty_key_code *code)
{
    KEY *keys = out;
    const KEY flip = (KEY)code->flip;
    if (code->is_float) {
        for (int64_t i = 0; i < n; i++) {
            const KEY bits = NAME(mirror)(keys[i] ^ flip);
            keys[i] = (bits & KEY_MAX) == KEY_MAX ? NAME(bits_of)(NAN) : bits;
        }
    } else if (flip) {
        for (int64_t i = 0; i < n; i++)
            keys[i] ^= flip;
    }
}

#if defined(__AVX2__)
/* Deals the first `count` lanes to the two ends of the gap from `low` to `high`. Both ends get a
 * whole vector, so the gap is exactly one vector long or has room for one at each end. */
ALWAYS_INLINE void NAME(deal)(KEY **low, KEY **high, VECTOR v, VECTOR limit, int64_t count)
{
    const unsigned marks = NAME(greater)(v, limit) & ((1U << count * MARKS) - 1);
    const int64_t above = __builtin_popcountll(marks) / MARKS;
    const VECTOR dealt = NAME(marked_last)(v, marks);
    NAME(store)(*low, dealt);
    NAME(store)(*high - LANES, dealt);
    *low += count - above;
    *high -= above;
}

/* A batch from each end is set aside to make room. Reading on from the end that has less room then
 * keeps the writes off unread keys. */
static int64_t NAME(partition)(void *keys, int64_t n, int64_t bound)
{
    const int64_t batch = (int64_t)PARTITION_VECTORS * LANES;
    const VECTOR limit = (VECTOR){0} + (KEY)bound;
    KEY *low = keys;
    KEY *high = low + n;
    const KEY *unread = low + batch;
    int64_t left = n - 2 * batch;
    VECTOR aside[3 * PARTITION_VECTORS];
    UNROLLED
    for (int64_t i = 0; i < PARTITION_VECTORS; i++) {
        aside[i] = NAME(load)(low + i * LANES);
        aside[PARTITION_VECTORS + i] = NAME(load)(high - batch + i * LANES);
    }
    for (; left >= batch; left -= batch) {
        const int64_t from_front = unread - low <= batch;
        const KEY *from = unread + ((left - batch) & (from_front - 1));
        unread += from_front * batch;
        VECTOR v[PARTITION_VECTORS];
        UNROLLED
        for (int64_t i = 0; i < PARTITION_VECTORS; i++)
            v[i] = NAME(load)(from + i * LANES);
        UNROLLED
        for (int i = 0; i < PARTITION_VECTORS; i++)
            NAME(deal)(&low, &high, v[i], limit, LANES);
    }
    UNROLLED
    for (int64_t i = 0; i < PARTITION_VECTORS; i++)
        aside[2L * PARTITION_VECTORS + i] = NAME(load)(unread + i * LANES);
    const int64_t whole = 2L * PARTITION_VECTORS + left / LANES;
    NAME(deal)(&low, &high, aside[whole], limit, left % LANES);
    for (int64_t i = 0; i < whole; i++)
        NAME(deal)(&low, &high, aside[i], limit, LANES);
    return low - (KEY *)keys;
}
#else
static int64_t NAME(partition)(void *out, int64_t n, int64_t limit)
{
    KEY *keys = out;
    int64_t low = 0;
    for (int64_t i = 0; i < n; i++) {
        const KEY key = keys[i];
        keys[i] = keys[low];
        keys[low] = key;
        low += key <= limit;
    }
    return low;
}
#endif

ALWAYS_INLINE KEY NAME(median)(KEY a, KEY b, KEY c)
{
    const KEY low = a < b ? a : b;
    const KEY high = a < b ? b : a;
    const KEY capped = high < c ? high : c;
    return low < capped ? capped : low;
}

static int64_t NAME(ninther)(const void *in, int64_t n)
{
    const int64_t step = n / 9;
    const KEY *keys = (const KEY *)in + step / 2;
    return NAME(median)(NAME(median)(keys[0], keys[3 * step], keys[6 * step]),
                        NAME(median)(keys[step], keys[4 * step], keys[7 * step]),
                        NAME(median)(keys[2 * step], keys[5 * step], keys[8 * step]));
}

static void NAME(sample)(void *samples, int64_t count, const void *keys, int64_t n)
{
    const int64_t step = n / count;
    for (int64_t i = 0; i < count; i++) {
        /* The place within a stretch varies, or periodic data would show only one phase. */
        const int64_t place = (uint16_t)((n + i * i) * 40503) * step >> 16;
        ((KEY *)samples)[i] = ((const KEY *)keys)[i * step + place];
    }
}

static bool NAME(is_sorted)(const void *in, int64_t n)
{
    const KEY *keys = in;
    KEY descents = 0;
    for (int64_t i = 1, stretch = 2L * LANES; i < n && !descents; stretch += stretch / 2)
        for (const int64_t end = n - i < stretch ? n : i + stretch; i < end; i++)
            descents |= keys[i - 1] > keys[i];
    return !descents;
}

static void NAME(bounds)(int64_t *bounds, const void *in, int64_t n)
{
    const KEY *keys = in;
    KEY least = KEY_MAX;
    KEY greatest = ~KEY_MAX;
    for (int64_t i = 0; i < n; i++) {
        least = keys[i] < least ? keys[i] : least;
        greatest = keys[i] > greatest ? keys[i] : greatest;
    }
    bounds[0] = least;
    bounds[1] = greatest;
}

static int64_t NAME(find_at_most)(int32_t *positions, const void *in, int64_t n, int64_t limit)
{
    const KEY *keys = in;
    int64_t count = 0;
    int64_t i = 0;
#if defined(__AVX2__)
    for (; i + 64 / MARKS <= n; i += 64 / MARKS) {
        uint64_t marks = 0;
        UNROLLED
        for (int64_t lane = 0; lane < 64 / MARKS; lane += LANES)
            marks |= (uint64_t)NAME(greater)(NAME(load)(keys + i + lane), (VECTOR){0} + (KEY)limit)
                     << lane * MARKS;
        for (marks = ~marks & (MARKS == 2 ? UINT64_MAX / 3 : UINT64_MAX); marks; marks &= marks - 1)
            positions[count++] = (int32_t)i + __builtin_ctzll(marks) / MARKS;
    }
#endif
    for (; i < n; i++) {
        positions[count] = (int32_t)i;
        count += keys[i] <= limit;
    }
    return count;
}

static void NAME(pack)(int64_t *packed, const void *keys, int64_t from, int64_t to, int64_t least,
                       int dropped, int position_bits)
{
    for (int64_t i = from; i < to; i++)
        packed[i] = (int64_t)((uint64_t)(((const KEY *)keys)[i] - least) >>
                              (uint64_t)dropped << (uint64_t)position_bits) |
                    i;
}

static const ty_key_kernels NAME(keys) = {
    .bytes = sizeof(KEY),
    .network_size = (int64_t)NETWORK_SIZE,
    .encode = NAME(encode),
    .decode = NAME(decode),
    .network = NAME(network),
    .partition = NAME(partition),
    .ninther = NAME(ninther),
    .sample = NAME(sample),
    .is_sorted = NAME(is_sorted),
    .bounds = NAME(bounds),
    .find_at_most = NAME(find_at_most),
    .pack = NAME(pack),
};

#undef BITS
#undef SUFFIX
#undef REAL
#undef LANES
