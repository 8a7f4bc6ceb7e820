/* Slots by formula, for boundaries that are evenly spaced on a linear or a logarithmic scale.
 *
 * The formula may round as it likes, provided that it never decreases as the value grows: its error
 * at the cuts then bounds its error everywhere. */

/* The type that positions are computed in. */
#if BITS <= 16 || (IS_FLOAT && BITS == 32)
#define REAL float
#define REAL_DIGITS FLT_MANT_DIG
#else
#define REAL double
#define REAL_DIGITS DBL_MANT_DIG
#endif

ALWAYS_INLINE REAL NAME(to_real)(T x)
{
#if IS_INTEGER && BITS == 64 && defined(__x86_64__) && !defined(__AVX512DQ__)
    /* No vector instruction converts these, so each half goes into the mantissa of a double. */
    const uint64_t biased = (uint64_t)x - (uint64_t)LOWEST;
    const uint64_t high_bits = biased >> 32 | 0x4530000000000000U;
    const uint64_t low_bits = (biased & 0xffffffffU) | 0x4330000000000000U;
    double high;
    double low;
    memcpy(&high, &high_bits, sizeof high);
    memcpy(&low, &low_bits, sizeof low);
    return high - (0x1p84 + 0x1p52 - (double)LOWEST) + low;
#else
    return (REAL)x;
#endif
}

/* A guide's numbers, rounded once so that no loop converts them. */
typedef struct {
    REAL origin, reciprocal, scale, offset, lowest, highest, zero_position, nan_position;
} NAME(formula);

ALWAYS_INLINE NAME(formula) NAME(formula_of)(const ty_guide *guide)
{
    return (NAME(formula)){(REAL)guide->origin,        (REAL)(1 / guide->origin),
                           (REAL)guide->scale,         (REAL)guide->offset,
                           (REAL)guide->lowest,        (REAL)guide->highest,
                           (REAL)guide->zero_position, (REAL)guide->nan_position};
}

/* A value's position before it is lifted. */
ALWAYS_INLINE REAL NAME(position)(T x, const NAME(formula) * formula, ty_guide_shape shape)
{
    const REAL real = NAME(to_real)(x);
    const REAL distance = shape == TY_GUIDE_LINEAR
                              ? real - formula->origin
                              : monotonic_log2((float)(real * formula->reciprocal));
    REAL position = MULTIPLY_ADD(distance, formula->scale, formula->offset);
    position = position > formula->lowest ? position : formula->lowest;
    return position < formula->highest ? position : formula->highest;
}

ALWAYS_INLINE void NAME(follow_guide)(int32_t *restrict slots, const T *restrict x, int64_t n,
                                      const ty_search *search, ty_guide_shape shape)
{
    const ty_guide guide = search->guide;
    const NAME(formula) formula = NAME(formula_of)(&guide);
    const int32_t fraction_mask = (1 << guide.fraction_bits) - 1;
    const T *cuts = search->cuts;

    for (int64_t start = 0; start < n; start += GUIDE_CHUNK) {
        const int64_t end = smaller(start + GUIDE_CHUNK, n);
        int32_t least_fraction = fraction_mask;
        for (int64_t i = start; i < end; i++) {
            REAL real = NAME(position)(x[i], &formula, shape);
            /* Zero is common, and often on a boundary, where it would always be in doubt. */
            real = x[i] == 0 ? formula.zero_position : real;
#if IS_FLOAT
            real = isnan(x[i]) ? formula.nan_position : real;
#endif
            const int32_t position = (int32_t)real + guide.lift;
            const int32_t fraction = position & fraction_mask;
            least_fraction = fraction < least_fraction ? fraction : least_fraction;
            slots[i] = position >> guide.fraction_bits;
        }
        if (least_fraction > guide.doubt)
            continue;
        for (int64_t i = start; i < end; i++)
            slots[i] -= x[i] < cuts[slots[i] - 1];
    }
}

/* Measures how far positions fall short of each cut's slot, and how far the values just before a
 * cut run into it. Returns whether both are small enough to use the guide. */
ALWAYS_INLINE bool NAME(calibrate)(ty_guide *guide, const T *cuts, int32_t first, int32_t count,
                                   ty_guide_shape shape)
{
    const NAME(formula) formula = NAME(formula_of)(guide);
    const int32_t fraction_bits = guide->fraction_bits;
    int32_t shortfall = 0;
    int32_t overrun = INT32_MIN;
    for (int32_t i = first; i < count; i++) {
        const int32_t ideal = (i + 1) << fraction_bits;
        const int32_t at = (int32_t)NAME(position)(cuts[i], &formula, shape);
        const int32_t before =
            IS_FLOAT ? at : (int32_t)NAME(position)((T)(cuts[i] - 1), &formula, shape);
        shortfall = ideal - at > shortfall ? ideal - at : shortfall;
        overrun = before - ideal > overrun ? before - ideal : overrun;
    }
    const int32_t quarter = 1 << (fraction_bits - 2);
    guide->lift = shortfall;
    guide->doubt = overrun + shortfall;
    return shortfall < quarter && overrun < quarter;
}

/* Tries to give `search` a guide of the given shape, over its first `count` cuts. */
ALWAYS_INLINE bool NAME(fit_guide)(ty_search *search, int32_t count, const ty_boundaries *bounds,
                                   ty_guide_shape shape)
{
    const double first = bounds->values[0];
    const double last = bounds->values[bounds->count - 1];
    ty_guide guide = {.shape = shape, .fraction_bits = 30 - bit_length(bounds->count + 1)};
    if (guide.fraction_bits < 4 || !(first < last) || (shape != TY_GUIDE_LINEAR && first <= 0))
        return false;

    const bool linear = shape == TY_GUIDE_LINEAR;
    const double unit = 1 << guide.fraction_bits;
    guide.origin = (REAL)(linear ? first : sqrt(first) * sqrt(last));
    const double start = linear ? first - guide.origin : log2(first / guide.origin);
    const double span = linear ? last - first : log2(last / first);
    guide.scale = unit * (bounds->count - 1) / span;
    guide.offset = unit - start * guide.scale;
    guide.lowest = unit * (search->skipped + 0.5);
    guide.highest = unit * (count + 0.5);
    /* Anything but ordinary numbers here could turn a value's position into NaN. */
    if (!isnormal((REAL)guide.scale) || !isfinite((REAL)guide.offset) ||
        !(linear || isnormal((REAL)(1 / guide.origin))) || bit_length(count) > REAL_DIGITS - 2)
        return false;

    const T *cuts = search->cuts;
    const int32_t middle = (search->skipped + count) / 2;
    ty_guide probe = guide;
    if (!NAME(calibrate)(&probe, cuts, middle, middle + 1, shape) ||
        !NAME(calibrate)(&guide, cuts, search->skipped, count, shape))
        return false;

    const T zero = 0;
    int32_t zero_slot;
    NAME(bisect)(&zero_slot, &zero, 1, bounds);
    guide.zero_position = unit * (zero_slot + 0.5);
    guide.nan_position = unit * (search->count + 0.5);
    search->guide = guide;
    return true;
}

#undef REAL
#undef REAL_DIGITS
