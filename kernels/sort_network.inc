/* A bitonic network over a few vectors. Key number lane * count + i is in vector i, so the most
 * frequent steps, between near keys, compare whole vectors and need no shuffle. */

ALWAYS_INLINE void NAME(order)(VECTOR *low, VECTOR *high)
{
    const VECTOR lesser = NAME(pick)(*low, *high, false);
    *high = NAME(pick)(*low, *high, true);
    *low = lesser;
}

/* Sorts each lane of every `size` vectors, given that it is bitonic. */
ALWAYS_INLINE void NAME(merge_vectors)(VECTOR *v, int count, int size)
{
    UNROLLED
    for (int step = 3; step >= 0; step--) {
        UNROLLED
        for (int i = 0; i < count; i++)
            if (1 << step < size && !(i >> step & 1))
                NAME(order)(&v[i], &v[i + (1 << step)]);
    }
}

/* Merges sorted groups of span / 2 lanes in pairs. */
ALWAYS_INLINE void NAME(merge_lanes)(VECTOR *v, int count, int span)
{
    UNROLLED
    for (int i = 0; i < (count + 1) / 2; i++) {
        const VECTOR mirrored = NAME(exchange)(v[count - 1 - i], span - 1);
        const VECTOR low = NAME(pick)(v[i], mirrored, false);
        const VECTOR high = NAME(pick)(v[i], mirrored, true);
        v[count - 1 - i] = NAME(exchange)(NAME(blend)(high, low, span / 2), span - 1);
        v[i] = NAME(blend)(low, high, span / 2);
    }
    UNROLLED
    for (int step = 2; step >= 0; step--) {
        UNROLLED
        for (int i = 0; i < count; i++) {
            if (4 << step > span)
                continue;
            const VECTOR other = NAME(exchange)(v[i], 1 << step);
            v[i] = NAME(blend)(NAME(pick)(v[i], other, false), NAME(pick)(v[i], other, true),
                               1 << step);
        }
    }
    NAME(merge_vectors)(v, count, count);
}

/* Merges sorted groups of size / 2 vectors in pairs, within each lane. */
ALWAYS_INLINE void NAME(merge_columns)(VECTOR *v, int count, int size)
{
    UNROLLED
    for (int i = 0; i < count; i++)
        if (!(i & size / 2))
            NAME(order)(&v[i], &v[i ^ (size - 1)]);
    NAME(merge_vectors)(v, count, size / 2);
}

/* One step of the transposition into memory order. */
ALWAYS_INLINE void NAME(zip)(VECTOR *v, int count)
{
    VECTOR zipped[NETWORK_VECTORS];
    UNROLLED
    for (int i = 0; i < count; i++) {
        const VECTOR a = v[i / 2];
        const VECTOR b = v[(i + count) / 2];
        zipped[i] = i % 2 ? SHUFFLE(a, b, ZIPPED, 1) : SHUFFLE(a, b, ZIPPED, 0);
    }
    UNROLLED
    for (int i = 0; i < count; i++)
        v[i] = zipped[i];
}

/* The keys fill more than half of `count` vectors, or `lanes` lanes of a single one. */
ALWAYS_INLINE void NAME(sort_vectors)(KEY *keys, int n, int count, int lanes)
{
    VECTOR v[NETWORK_VECTORS];
    UNROLLED
    for (int i = 0; i < count; i++)
        v[i] =
            i < count / 2 ? NAME(load)(keys + (ptrdiff_t)i * LANES) : NAME(load_part)(keys, i, n);
#define FOR_SIZES_UP_TO(most, step) \
    if (2 <= (most))                \
        step(2);                    \
    if (4 <= (most))                \
        step(4);                    \
    if (8 <= (most))                \
        step(8);                    \
    if (16 <= (most))               \
        step(16);
#define MERGE_COLUMNS(size) NAME(merge_columns)(v, count, size)
#define MERGE_LANES(span) NAME(merge_lanes)(v, count, span)
#define ZIP(size) NAME(zip)(v, count)
    FOR_SIZES_UP_TO(count, MERGE_COLUMNS)
    FOR_SIZES_UP_TO(lanes, MERGE_LANES)
    FOR_SIZES_UP_TO(count, ZIP)
    UNROLLED
    for (int i = 0; i < count; i++) {
        if (i < count / 2)
            NAME(store)(keys + (ptrdiff_t)i * LANES, v[i]);
        else
            NAME(store_part)(keys, i, n, v[i]);
    }
}

static void NAME(network)(void *keys, int64_t rows, int64_t length)
{
    const int n = (int)length;
    /* A load waits for any masked store that its vector overlaps, so neighbours are kept apart. */
    const int64_t stride = n % LANES ? 8 : 1;
    for (int64_t phase = 0; phase < stride && phase < rows; phase++) {
        for (int64_t r = phase; r < rows; r += stride) {
            KEY *row = (KEY *)keys + r * length;
            if (LANES > 4 && n <= 4)
                NAME(sort_vectors)(row, n, 1, 4);
            else if (n <= LANES)
                NAME(sort_vectors)(row, n, 1, LANES);
            else if (n <= 2 * LANES)
                NAME(sort_vectors)(row, n, 2, LANES);
            else if (n <= 4 * LANES)
                NAME(sort_vectors)(row, n, 4, LANES);
            else if (n <= 8 * LANES || NETWORK_SIZE == 8 * LANES)
                NAME(sort_vectors)(row, n, 8, LANES);
            else
                NAME(sort_vectors)(row, n, 16, LANES);
        }
    }
}
