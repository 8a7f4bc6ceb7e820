#if IS_FLOAT

#if BITS == 32
#define WORD uint32_t
#define FRACTION_BITS 23
#define TERMS(series) 5
#else
#define WORD uint64_t
#define FRACTION_BITS 52
#define TERMS(series) (int)(sizeof(series) / sizeof(double))
#endif

/* Value i, a multiple of 2^-24 or 2^-53 in [0, 1). It leaves the low 5 bits of its words unused. */
ALWAYS_INLINE T NAME(unit)(const uint32_t *words, int64_t i)
{
#if BITS == 32
    return (T)(int32_t)(words[i] >> 8) * 0x1p-24F;
#else
    return (T)(int32_t)(words[2 * i] >> 5) * 0x1p-27 +
           (T)(int32_t)(words[2 * i + 1] >> 6) * 0x1p-53;
#endif
}

/* Value i in (0, 1], as fine as can be near 0, which decides how far the normal's tails reach. */
ALWAYS_INLINE T NAME(positive_unit)(const uint32_t *words, int64_t i)
{
#if BITS == 32
    return ((T)(int32_t)(words[i] >> 1) + 0.5F) * 0x1p-31F;
#else
    return NAME(unit)(words, i) + 0x1p-53;
#endif
}

static void NAME(uniform)(void *results, const uint32_t *restrict words, int64_t n, double offset,
                          double scale, double most)
{
    T *restrict out = results;
    for (int64_t i = 0; i < n; i++) {
        const T x = (T)offset + (T)scale * NAME(unit)(words, i);
        out[i] = x < (T)most ? x : (T)most;
    }
}

ALWAYS_INLINE T NAME(even_series)(const double *coefficients, int terms, T x)
{
    T sum = (T)coefficients[terms - 1];
#pragma GCC unroll 16
    for (int k = terms - 2; k >= 0; k--)
        sum = sum * (x * x) + (T)coefficients[k];
    return sum;
}

/* For a normal number x = 2^e m, with m between the square roots of 1/2 and 2. */
ALWAYS_INLINE T NAME(logarithm)(T x)
{
    const union {
        T value;
        WORD bits;
    } given = {x}, least = {(T)M_SQRT1_2};
    const WORD above = given.bits - least.bits;
    const int32_t exponent = (int32_t)(above >> (BITS - 32)) >> (FRACTION_BITS - (BITS - 32));
    const WORD bits = least.bits + (above & (((WORD)1 << FRACTION_BITS) - 1));
    T m;
    memcpy(&m, &bits, sizeof m);
    const T ratio = (m - 1) / (m + 1);
    return (T)exponent * (T)M_LN2 +
           2 * ratio * NAME(even_series)(atanh_series, TERMS(atanh_series), ratio);
}

/* Box and Muller's transform, on groups of 32: the first 16 values give radii and the rest angles.
 * An angle lies within an eighth of a turn of 0, and two spare bits reflect it round the circle. */
static void NAME(normal)(void *results, const uint32_t *restrict words, int64_t n, double offset,
                         double scale, double most)
{
    (void)most;
    const int half = TY_REAL_MULTIPLE / 2;
    for (int64_t start = 0; start < n; start += TY_REAL_MULTIPLE) {
        T *restrict out = (T *)results + start;
        const uint32_t *group = words + start * (BITS / 32);
#pragma GCC unroll 1
        for (int64_t i = 0; i < half; i++) {
            const T square = -2 * NAME(logarithm)(NAME(positive_unit)(group, i));
            const T length = (T)scale * _Generic(square, float : sqrtf, double : sqrt)(square);
            const T angle = (NAME(unit)(group, half + i) - (T)0.5) * (T)M_PI_2;
            const T sine = angle * NAME(even_series)(sin_series, TERMS(sin_series), angle);
            const T cosine = NAME(even_series)(cos_series, TERMS(cos_series), angle);
            const uint32_t spare = group[(half + i) * (BITS / 32)];
            const T radius = spare & 1 ? -length : length;
            out[i] = (T)offset + radius * (spare & 2 ? sine : cosine);
            out[half + i] = (T)offset + radius * (spare & 2 ? cosine : sine);
        }
    }
}

#undef WORD
#undef FRACTION_BITS
#undef TERMS
#endif
