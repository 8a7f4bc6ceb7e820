/* Vectors of keys: all that sorting needs from an instruction set. */
typedef KEY VECTOR __attribute__((vector_size(VECTOR_BYTES)));

#define SHUFFLE(a, b, source, x) __builtin_shufflevector(a, b, PASTE(LANES_, LANES)(source, x))
#define PARTNER(lane, bits) (((lane) ^ (bits)) % LANES)
#define SECOND_IF(lane, bit) ((lane) & (bit) ? (lane) + LANES : (lane))
#define ZIPPED(lane, half) ((lane) / 2 + (half)*LANES / 2 + (lane) % 2 * LANES)
#define ITS_NUMBER(lane, unused) lane
#define LANE_NUMBERS ((VECTOR){PASTE(LANES_, LANES)(ITS_NUMBER, 0)})
#define AVX512(name) PASTE(_mm512_##name##_epi, BITS)

ALWAYS_INLINE VECTOR NAME(load)(const KEY *keys)
{
    VECTOR v;
    memcpy(&v, keys, sizeof v);
    return v;
}

ALWAYS_INLINE void NAME(store)(KEY *keys, VECTOR v)
{
    memcpy(keys, &v, sizeof v);
}

/* Lane i takes lane i ^ bits. */
ALWAYS_INLINE VECTOR NAME(exchange)(VECTOR v, int bits)
{
    switch (bits) {
    case 1:
        return SHUFFLE(v, v, PARTNER, 1);
    case 2:
        return SHUFFLE(v, v, PARTNER, 2);
    case 3:
        return SHUFFLE(v, v, PARTNER, 3);
    case 4:
        return SHUFFLE(v, v, PARTNER, 4);
    case 7:
        return SHUFFLE(v, v, PARTNER, 7);
    default:
        return SHUFFLE(v, v, PARTNER, 15);
    }
}

/* The lanes whose number has `bit` set come from `b`. */
ALWAYS_INLINE VECTOR NAME(blend)(VECTOR a, VECTOR b, int bit)
{
#if defined(__AVX512F__)
    const unsigned lanes = bit == 1 ? 0xaaaa : bit == 2 ? 0xcccc : bit == 4 ? 0xf0f0 : 0xff00;
    return (VECTOR)AVX512(mask_mov)((__m512i)a, lanes % (1U << LANES), (__m512i)b);
#else
    if (bit == 1)
        return SHUFFLE(a, b, SECOND_IF, 1);
    return bit == 2 ? SHUFFLE(a, b, SECOND_IF, 2) : SHUFFLE(a, b, SECOND_IF, 4);
#endif
}

/* The greater or the lesser key of each lane. */
ALWAYS_INLINE VECTOR NAME(pick)(VECTOR a, VECTOR b, bool greater)
{
#if defined(__AVX512F__)
    return (VECTOR)(greater ? AVX512(max)((__m512i)a, (__m512i)b)
                            : AVX512(min)((__m512i)a, (__m512i)b));
#elif defined(__AVX2__) && BITS == 32
    return (VECTOR)(greater ? _mm256_max_epi32((__m256i)a, (__m256i)b)
                            : _mm256_min_epi32((__m256i)a, (__m256i)b));
#else
    return (greater ? b : a) ^ ((a ^ b) & (a > b));
#endif
}

/* The next two move vector `index` of a row of n keys. Lanes past the row read as KEY_MAX. */
ALWAYS_INLINE VECTOR NAME(load_part)(const KEY *keys, int index, int n)
{
    const VECTOR padding = (VECTOR){0} + KEY_MAX;
#if defined(__AVX512F__)
    const unsigned inside =
        PASTE(AVX512(cmplt), _mask)((__m512i)(LANE_NUMBERS + index * LANES), AVX512(set1)(n));
    return (VECTOR)AVX512(mask_loadu)((__m512i)padding, inside, keys + (ptrdiff_t)index * LANES);
#elif defined(__AVX2__)
    const VECTOR inside = LANE_NUMBERS + index * LANES < n;
    const int *from = (const int *)(keys + (ptrdiff_t)index * LANES);
    return (VECTOR)_mm256_maskload_epi32(from, (__m256i)inside) | (padding & ~inside);
#else
    if ((index + 1) * LANES <= n)
        return NAME(load)(keys + (ptrdiff_t)index * LANES);
    VECTOR v = padding;
    for (int lane = 0; lane < LANES - 1; lane++)
        if (index * LANES + lane < n)
            v[lane] = keys[index * LANES + lane];
    return v;
#endif
}

ALWAYS_INLINE void NAME(store_part)(KEY *keys, int index, int n, VECTOR v)
{
#if defined(__AVX512F__)
    const unsigned inside =
        PASTE(AVX512(cmplt), _mask)((__m512i)(LANE_NUMBERS + index * LANES), AVX512(set1)(n));
    AVX512(mask_storeu)(keys + (ptrdiff_t)index * LANES, inside, (__m512i)v);
#else
    /* AVX2's masked store is slow on AMD processors. */
    if ((index + 1) * LANES <= n)
        NAME(store)(keys + (ptrdiff_t)index * LANES, v);
    else
        for (int lane = 0; lane < n - index * LANES; lane++)
            keys[index * LANES + lane] = v[lane];
#endif
}

#if defined(__AVX2__)
/* MARKS bits for each lane where a > b. */
ALWAYS_INLINE unsigned NAME(greater)(VECTOR a, VECTOR b)
{
#if defined(__AVX512F__)
#define MARKS 1
    PASTE(__mmask, LANES) marks = PASTE(AVX512(cmpgt), _mask)((__m512i)a, (__m512i)b);
    /* GCC 12 fuses the comparison with its widening, and may then spill only the narrow part. */
    __asm__("" : "+k"(marks));
    return marks;
#else
#define MARKS (BITS / 32)
    return (unsigned)_mm256_movemask_ps((__m256)(a > b));
#endif
}

/* The unmarked lanes, in order, and then the marked ones. */
ALWAYS_INLINE VECTOR NAME(marked_last)(VECTOR v, unsigned marks)
{
#if LANES == 16
    /* On AMD processors, the zeroing form waits for its destination's old value. */
    const VECTOR marked =
        (VECTOR)_mm512_mask_compress_epi32((__m512i)v, (__mmask16)marks, (__m512i)v);
    return (VECTOR)_mm512_mask_compress_epi32((__m512i)NAME(exchange)(marked, 15),
                                              (__mmask16)~marks, (__m512i)v);
#elif defined(__AVX512F__)
    const VECTOR orders = (VECTOR)_mm512_set1_epi32((int)clear_lanes_first[marks]);
    return (VECTOR)_mm512_permutexvar_epi64(
        _mm512_srlv_epi64((__m512i)orders, (__m512i)(LANE_NUMBERS * 4)), (__m512i)v);
#else
    const __m256i sources = _mm256_srlv_epi32(_mm256_set1_epi32((int)clear_lanes_first[marks]),
                                              _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28));
    return (VECTOR)_mm256_permutevar8x32_epi32((__m256i)v, sources);
#endif
}
#endif
