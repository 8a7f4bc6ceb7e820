/* The chain kernel for T. */
#if IS_FLOAT
#include "lanes.inc"

ALWAYS_INLINE V NAME(fetch)(const T *from, int64_t filled)
{
    prefetch_ahead(from, VECTOR_BYTES);
    return NAME(load)(from, filled);
}

/* Hides the sum, or the compiler computes every vector's offset ahead and keeps them on the stack.
 */
ALWAYS_INLINE const T *NAME(tile_of)(const T *block, int64_t start)
{
    block += start;
    __asm__("" : "+r"(block));
    return block;
}

ALWAYS_INLINE V NAME(magnitude)(V x)
{
    return ABS(x);
}

/* Runs the chain on `vectors` vectors from element `start`, each with `filled` lanes in use. */
ALWAYS_INLINE void NAME(run_tile)(T *out, const T *first, const ty_chain_link *links, int count,
                                  const void *const *blocks, int64_t start, int64_t vectors,
                                  int64_t filled)
{
    V running[TILE];
    EACH_VECTOR
    {
        running[v] = NAME(fetch)(first + start + v * LANES, filled);
    }
    const ty_chain_link *link = links;
    do {
        const T *block = NULL;
        switch (link->code) {
#include "elementwise.def"
        default:
            __builtin_unreachable();
        }
    } while (++link < links + count);
    EACH_VECTOR
    {
        NAME(store)(out + start + v * LANES, running[v], filled);
    }
}

static void NAME(run)(void *out, const void *first, const ty_chain_link *links, int count,
                      const void *const *blocks, int64_t n)
{
    int64_t i = 0;
    for (; i + (int64_t)TILE * LANES <= n; i += (int64_t)TILE * LANES)
        NAME(run_tile)(out, first, links, count, blocks, i, TILE, LANES);
    for (; i + (int64_t)4 * LANES <= n; i += (int64_t)4 * LANES)
        NAME(run_tile)(out, first, links, count, blocks, i, 4, LANES);
    for (; i < n; i += LANES)
        NAME(run_tile)(out, first, links, count, blocks, i, 1, n - i);
}

#endif
