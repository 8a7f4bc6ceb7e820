/* Counts the sorted separators below each key, for signed keys of KEY_BITS bits.
 *
 * Gathers are too slow to descend with. The top of the tree is binary and small enough for vector
 * permutes, which serve a vector of keys at once. Below it each key is compared with a whole node
 * of separators at once. Every level is a regular sample of the separators, padded with the
 * greatest key, so the path taken spells the answer. */
#define KEYED(stem) PASTE(stem##_, KEY_BITS)
#define KEY PASTE(PASTE(int, KEY_BITS), _t)
#define GREATEST_KEY PASTE(PASTE(INT, KEY_BITS), _MAX)
#define LANES (VECTOR_BYTES * 8 / KEY_BITS)
#define KEYS KEYED(keys)

#if defined(__AVX512F__)
#define TOP_DEPTH (KEY_BITS == 32 ? 9 : 7)
#define NODE_BITS 4
#elif defined(__AVX2__)
#define TOP_DEPTH (KEY_BITS == 32 ? 6 : 4)
#define NODE_BITS (KEY_BITS == 32 ? 4 : 3)
#else
#define TOP_DEPTH (KEY_BITS == 32 ? 4 : 2)
#define NODE_BITS 2
#endif
#define NODE (1 << NODE_BITS)

typedef KEY KEYS __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));

/* Cuts the separators into runs of `stride`, and takes the last one of every `step`th run. */
static void KEYED(sample)(KEY *level, int64_t length, const KEY *separators, int32_t count,
                          int64_t stride, int64_t step)
{
    for (int64_t i = 0; i < length; i++) {
        const int64_t source = (i * step + 1) * stride - 1;
        level[i] = source < count ? separators[source] : GREATEST_KEY;
    }
}

/* How many of a node's separators are below `key`. The last one never is. */
ALWAYS_INLINE uint32_t KEYED(rank_in_node)(const KEY *node, KEY key)
{
#if defined(__AVX512F__) && KEY_BITS == 32
    const __mmask16 mask = _mm512_cmpgt_epi32_mask(_mm512_set1_epi32(key), _mm512_load_si512(node));
    /* Left to widen the mask itself, GCC 12 may spill 16 bits of it and reload 32. */
    uint32_t below;
    __asm__("kmovw %1, %0" : "=r"(below) : "k"(mask));
    return (uint32_t)__builtin_popcount(below);
#elif defined(__AVX512F__)
    const __m512i keys = _mm512_set1_epi64(key);
    return (uint32_t)__builtin_popcount(
        _mm512_kunpackb(_mm512_cmpgt_epi64_mask(keys, _mm512_load_si512(node)),
                        _mm512_cmpgt_epi64_mask(keys, _mm512_load_si512(node + LANES))));
#elif defined(__AVX2__)
    const KEYS *halves = (const KEYS *)node;
    const __m256i below =
        _mm256_packs_epi32((__m256i)(key > halves[0]), (__m256i)(key > halves[1]));
    return (uint32_t)__builtin_popcount((unsigned)_mm256_movemask_epi8(below)) / (KEY_BITS / 16);
#else
    return (uint32_t)(key > node[0]) + (key > node[1]) + (key > node[2]);
#endif
}

#if defined(__AVX2__)

/* One permute reads a table of REACH keys, by the low bits of each index. */
#if defined(__AVX512F__)
#define REACH (2 * LANES)
#else
#define REACH LANES
#endif

ALWAYS_INLINE KEYS KEYED(permute)(const KEY *table, KEYS index)
{
    const KEYS *parts = (const KEYS *)table;
#if defined(__AVX512F__)
    return (KEYS)PASTE(_mm512_permutex2var_epi, KEY_BITS)((__m512i)parts[0], (__m512i)index,
                                                          (__m512i)parts[1]);
#elif KEY_BITS == 32
    return (KEYS)_mm256_permutevar8x32_epi32((__m256i)parts[0], (__m256i)index);
#else
    const KEYS halves = (KEYS)_mm256_shuffle_epi32((__m256i)(index + index), 0xa0) + (1LL << 32);
    return (KEYS)_mm256_permutevar8x32_epi32((__m256i)parts[0], (__m256i)halves);
#endif
}

/* Takes `set` in the lanes where `index` has the given bit, and `clear` in the others. */
ALWAYS_INLINE KEYS KEYED(choose)(KEYS index, int bit, KEYS clear, KEYS set)
{
#if defined(__AVX512F__)
    const KEYS bits = (KEYS){0} + bit;
    return (KEYS)PASTE(_mm512_mask_blend_epi, KEY_BITS)(
        PASTE(PASTE(_mm512_test_epi, KEY_BITS), _mask)((__m512i)index, (__m512i)bits),
        (__m512i)clear, (__m512i)set);
#else
    const KEYS signs = index << (KEY_BITS - bit_length(bit));
#if KEY_BITS == 32
    return (KEYS)_mm256_blendv_ps((__m256)clear, (__m256)set, (__m256)signs);
#else
    return (KEYS)_mm256_blendv_pd((__m256d)clear, (__m256d)set, (__m256d)signs);
#endif
#endif
}

/* Where the top keeps the separators of a depth. Each depth fills at least one table. */
ALWAYS_INLINE int KEYED(depth_start)(int depth)
{
    return 1 << depth < REACH ? depth * REACH : (1 << depth) + TOP_DEPTH * REACH;
}

/* Moves each lane from its node at `depth` of the top to the child that holds its key. */
ALWAYS_INLINE KEYS KEYED(step_down)(const KEY *top, int depth, KEYS index, KEYS keys)
{
    const int width = 1 << depth;
    const KEY *level = top + KEYED(depth_start)(depth);
    KEYS parts[(1 << TOP_DEPTH) / REACH];
    parts[0] = KEYED(permute)(level, index);
#pragma GCC unroll 16
    for (int part = 1; part < width / REACH; part++)
        parts[part] = KEYED(permute)(level + (ptrdiff_t)part * REACH, index);
#pragma GCC unroll 4
    for (int gap = 1; gap < width / REACH; gap *= 2) {
#pragma GCC unroll 8
        for (int part = 0; part < width / REACH; part += 2 * gap)
            parts[part] = KEYED(choose)(index, gap * REACH, parts[part], parts[part + gap]);
    }
#if defined(__AVX512F__)
    const __m512i doubled = (__m512i)(index + index);
    return (KEYS)PASTE(_mm512_mask_add_epi, KEY_BITS)(
        doubled, PASTE(PASTE(_mm512_cmpgt_epi, KEY_BITS), _mask)((__m512i)keys, (__m512i)parts[0]),
        doubled, (__m512i)((KEYS){0} + 1));
#else
    return index + index - (keys > parts[0]);
#endif
}

enum {
    KEYED(IN_FLIGHT) = 4
};

/* Descends the top with IN_FLIGHT vectors of keys, which hides the latency of each step. */
ALWAYS_INLINE void KEYED(descend_group)(int32_t *restrict ranks, const KEY *restrict keys,
                                        const KEY *restrict top, int top_depth)
{
    typedef int32_t narrow __attribute__((vector_size(LANES * 4), aligned(1), may_alias));
    KEYS index[KEYED(IN_FLIGHT)] = {{0}};
#pragma GCC unroll 16
    for (int depth = 0; depth < TOP_DEPTH; depth++) {
        if (depth >= top_depth)
            break;
#pragma GCC unroll 8
        for (int v = 0; v < KEYED(IN_FLIGHT); v++)
            index[v] = KEYED(step_down)(top, depth, index[v], ((const KEYS *)keys)[v]);
    }
#pragma GCC unroll 8
    for (int v = 0; v < KEYED(IN_FLIGHT); v++)
        ((narrow *)ranks)[v] = __builtin_convertvector(index[v], narrow);
}

static void KEYED(descend_top)(int32_t *ranks, const KEY *keys, int64_t n, const ty_search *search)
{
    enum {
        GROUP = KEYED(IN_FLIGHT) * LANES
    };
    const KEY *top = search->top;
    const int top_depth = search->top_depth;
    int32_t last_ranks[GROUP];
    for (int64_t i = 0; i < n; i += GROUP)
        KEYED(descend_group)(i + GROUP <= n ? ranks + i : last_ranks, keys + i, top, top_depth);
    if (n % GROUP)
        memcpy(ranks + n - n % GROUP, last_ranks, (size_t)(n % GROUP) * sizeof *ranks);
}

static void KEYED(build_top)(KEY *top, int depth, const KEY *separators, int32_t count,
                             int64_t stride)
{
    for (int above = 0; above < depth; above++)
        KEYED(sample)
    (top + KEYED(depth_start)(above), 1 << above < REACH ? REACH : 1 << above, separators, count,
     stride << (depth - above - 1), 2);
}

#else

/* Without permutes the top is a short list, and every key meets all of it. */
static void KEYED(descend_top)(int32_t *restrict ranks, const KEY *restrict keys, int64_t n,
                               const ty_search *search)
{
    const KEY *top = search->top;
    memset(ranks, 0, (size_t)n * sizeof *ranks);
    for (int first = 0; first < 1 << search->top_depth && top[first] < GREATEST_KEY;
         first += NODE) {
        const KEY *node = top + first;
        for (int64_t i = 0; i < n; i++)
            ranks[i] += (int32_t)KEYED(rank_in_node)(node, keys[i]) + (keys[i] > node[NODE - 1]);
    }
}

static void KEYED(build_top)(KEY *top, int depth, const KEY *separators, int32_t count,
                             int64_t stride)
{
    KEYED(sample)(top, depth < NODE_BITS ? NODE : 1 << depth, separators, count, stride, 1);
}

#endif

/* Writes the ranks of the first n keys. All TREE_CHUNK keys may be read. */
static void KEYED(descend)(int32_t *restrict ranks, const KEY *restrict keys, int64_t n,
                           const ty_search *search)
{
    KEYED(descend_top)(ranks, keys, n, search);
    for (int depth = search->level_count - 1; depth >= 0; depth--) {
        const KEY *level = search->levels[depth];
#pragma GCC unroll 4
        for (int64_t i = 0; i < n; i++) {
            const uint32_t first = (uint32_t)ranks[i] * NODE;
            ranks[i] = (int32_t)(first + KEYED(rank_in_node)(level + first, keys[i]));
        }
    }
}

/* Builds the tree in `memory`, which starts with the `count` separators. */
static void KEYED(build_tree)(ty_search *search, char *memory, int32_t count)
{
    const KEY *separators = (const KEY *)memory;
    int32_t depth = bit_length(count);
    int64_t stride = 1;
    for (search->level_count = 0; depth > TOP_DEPTH; depth -= NODE_BITS, stride *= NODE) {
        const int64_t length = (count / stride / NODE + 1) * NODE;
        const int64_t ready = stride == 1 ? count : 0;
        KEY *level = carve(&memory, (size_t)length * sizeof(KEY));
        KEYED(sample)(level + ready, length - ready, separators, count - (int32_t)ready, stride, 1);
        search->levels[search->level_count++] = level;
    }
    if (search->level_count == 0)
        carve(&memory, (size_t)count * sizeof(KEY));
    KEYED(build_top)((KEY *)memory, depth, separators, count, stride);
    search->top = memory;
    search->top_depth = depth;
}

#undef KEY_BITS
#undef KEYED
#undef KEY
#undef GREATEST_KEY
#undef LANES
#undef KEYS
#undef TOP_DEPTH
#undef NODE_BITS
#undef NODE
#undef REACH
