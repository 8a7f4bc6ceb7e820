/* The histogram kernels for elements of type T. */

ALWAYS_INLINE void NAME(enclose)(T *least, T *greatest, T x, bool finite_only)
{
    if (finite_only)
        x += x * 0; /* Infinities become NaN, which loses both comparisons. */
    *least = x < *least ? x : *least;
    *greatest = x > *greatest ? x : *greatest;
}

/* Writes the least and the greatest value, rounded outward, unless there is none. */
ALWAYS_INLINE void NAME(enclose_all)(double *range, const T *x, int64_t n, bool finite_only)
{
    T least = HIGHEST;
    T greatest = LOWEST;
    int64_t i = 0;
#if IS_FLOAT || BITS == 64
    /* The compiler may not reorder a floating-point minimum, and a 64-bit one can be slow to
     * finish, so several vectors of lanes are spelled out. */
    enum {
        LANES = 4 * VECTOR_BYTES / (BITS / 8)
    };
    if (n >= LANES) {
        T lows[LANES];
        T highs[LANES];
        for (int lane = 0; lane < LANES; lane++) {
            lows[lane] = least;
            highs[lane] = greatest;
        }
        for (; i < n; i += LANES) {
            const T *group = x + (i + LANES <= n ? i : n - LANES);
#pragma GCC unroll 4
            for (int lane = 0; lane < LANES; lane++)
                NAME(enclose)(&lows[lane], &highs[lane], group[lane], finite_only);
        }
#pragma GCC unroll 8
        for (int half = LANES / 2; half > 0; half /= 2) {
#pragma GCC unroll 1
            for (int lane = 0; lane < half; lane++) {
                lows[lane] = lows[lane + half] < lows[lane] ? lows[lane + half] : lows[lane];
                highs[lane] = highs[lane + half] > highs[lane] ? highs[lane + half] : highs[lane];
            }
        }
        least = lows[0];
        greatest = highs[0];
    }
#endif
    for (; i < n; i++)
        NAME(enclose)(&least, &greatest, x[i], finite_only);
    if (least > greatest)
        return;

    /* Adding 0 turns -0 into 0, so the order of the data does not show. */
    double low = (double)least + 0;
    double high = (double)greatest + 0;
#if IS_INTEGER && BITS == 64
    const double beyond = (double)HIGHEST; /* Rounds up to a power of two. */
    if (low == beyond || (T)low > least)
        low = nextafter(low, -INFINITY);
    if (high != beyond && (T)high < greatest)
        high = nextafter(high, INFINITY);
#endif
    range[0] = low;
    range[1] = high;
}

static void NAME(widen_range)(ty_range *range, const void *x, int64_t n)
{
    double all[2] = {INFINITY, -INFINITY};
    NAME(enclose_all)(all, x, n, false);
    ty_range found = {all[0], all[1], all[0], all[1]};
#if IS_FLOAT
    if (isinf(all[0]) || isinf(all[1])) {
        double finite[2] = {INFINITY, -INFINITY};
        NAME(enclose_all)(finite, x, n, true);
        found.least_finite = finite[0];
        found.greatest_finite = finite[1];
    }
#endif
    ty_range_join(range, &found);
}

#if IS_FLOAT
static void NAME(confine)(int32_t *restrict slots, const void *values, int64_t n, int32_t width)
{
    const T *x = values;
    const T over = (T)(width - 2);
    for (int64_t i = 0; i < n; i++) {
        T slot = x[i] > 0 ? x[i] : 0;
        slot = slot < over ? slot : over;
        slots[i] = (int32_t)(isnan(x[i]) ? over + 1 : slot);
    }
}

/* Magnitudes are in the order of their bits, with NaN last. Subtracting 1 puts 0 after that. */
static double NAME(smallest)(const void *x, int64_t n)
{
    typedef PASTE(PASTE(uint, BITS), _t) word;
    T magnitude = INFINITY;
    word least;
    memcpy(&least, &magnitude, sizeof least);
    least = least * 2 - 1;
    for (int64_t i = 0; i < n; i++) {
        word bits;
        memcpy(&bits, (const T *)x + i, sizeof bits);
        least = bits * 2 - 1 < least ? bits * 2 - 1 : least;
    }
    least = (least + 1) / 2;
    memcpy(&magnitude, &least, sizeof least);
    return magnitude;
}
#else
static double NAME(smallest)(const void *values, int64_t n)
{
    typedef PASTE(PASTE(uint, BITS), _t) word;
    const T *x = values;
    word least = (word)-1;
    for (int64_t i = 0; i < n; i++) {
        const word less_one = (word)(x[i] < 0 ? ~x[i] : x[i] - 1);
        least = less_one < least ? less_one : least;
    }
    return least == (word)-1 ? INFINITY : (double)(least + 1);
}
#endif

#if BITS == 64 && (IS_SIGNED || IS_FLOAT)
static void NAME(weigh)(void *table, int64_t spacing, const int32_t *slots, const void *weights,
                        int64_t n)
{
    const T *weight = weights;
    T *copies[TY_TALLY_COPIES];
    for (int copy = 0; copy < TY_TALLY_COPIES; copy++)
        copies[copy] = (T *)table + copy * spacing;
    int64_t i = 0;
    for (; i + TY_TALLY_COPIES <= n; i += TY_TALLY_COPIES) {
        for (int copy = 0; copy < TY_TALLY_COPIES; copy++)
            copies[copy][slots[i + copy]] += weight[i + copy];
    }
    for (; i < n; i++)
        copies[i % TY_TALLY_COPIES][slots[i]] += weight[i];
}
#endif
