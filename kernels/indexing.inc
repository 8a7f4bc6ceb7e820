#if (IS_SIGNED && BITS >= 32) || (IS_FLOAT && BITS == 64)
ALWAYS_INLINE bool NAME(locate_on)(int64_t *restrict offsets, const T *restrict positions,
                                   int64_t n, ty_ruler ruler, bool add)
{
    uint64_t wrong = 0;
    for (int64_t i = 0; i < n; i++) {
#if IS_FLOAT
        const int64_t position = (int64_t)(fabs(positions[i]) < 0x1p62 ? positions[i] : 0x1p62);
        wrong |= (T)position != positions[i];
#else
        const int64_t position = positions[i];
#endif
        const int64_t place = position + (position < 0 ? ruler.size : -ruler.origin);
        wrong |= (uint64_t)(place | (ruler.size - 1 - place)) >> 63;
        offsets[i] = (add ? offsets[i] : 0) + place * ruler.stride;
    }
    return !wrong;
}

static bool NAME(locate)(int64_t *offsets, const void *positions, int64_t n, const ty_ruler *ruler,
                         bool add)
{
    if (add)
        return NAME(locate_on)(offsets, positions, n, *ruler, true);
    if (ruler->stride == 1)
        return NAME(locate_on)(offsets, positions, n, (ty_ruler){ruler->size, 1, ruler->origin},
                               false);
    return NAME(locate_on)(offsets, positions, n, *ruler, false);
}
#endif

/* Signed integers wrap, so they share the unsigned sums. */
#if !IS_SIGNED
#if IS_BOOL
#define SUM(a, b) ((a) | (b))
#else
#define SUM(a, b) ((a) + (b))
#endif

static void NAME(add)(void *to, const void *from, const ty_tile *tile)
{
    const int64_t *restrict columns = tile->columns;
    const int64_t width = tile->width;
    const T *restrict in = from;
    for (int64_t r = 0; r < tile->height; r++, in += width) {
        T *restrict row = (T *)to + tile->rows[r];
        if (columns) {
#pragma GCC unroll 4
            for (int64_t c = 0; c < width; c++)
                row[columns[c]] = SUM(row[columns[c]], in[c]);
            continue;
        }
        if (tile->far && r + ROWS_AHEAD < tile->height)
            prefetch_row((T *)to + tile->rows[r + ROWS_AHEAD], width * (int64_t)sizeof(T));
        for (int64_t c = 0; c < width; c++)
            row[c] = SUM(row[c], in[c]);
    }
}
#undef SUM
#endif

#if IS_INTEGER && !IS_SIGNED
static void NAME(take)(void *to, const void *from, const ty_tile *tile)
{
    const int64_t *restrict columns = tile->columns;
    const int64_t height = tile->height;
    const int64_t width = tile->width;
    T *restrict out = to;
    if (!columns)
        take_rows(to, from, tile, sizeof(T));
    for (int64_t r = 0; r < height && columns; r++, out += width) {
        const T *restrict row = (const T *)from + tile->rows[r];
#pragma GCC unroll 4
        for (int64_t c = 0; c < width; c++)
            out[c] = row[columns[c]];
    }
}

static void NAME(put)(void *to, const void *from, const ty_tile *tile)
{
    const int64_t *restrict columns = tile->columns;
    const int64_t height = tile->height;
    const int64_t width = tile->width;
    const int64_t prefetched = tile->far ? width - COLUMNS_AHEAD : 0;
    const T *restrict in = from;
    if (!columns)
        put_rows(to, from, tile, sizeof(T));
    for (int64_t r = 0; r < height && columns; r++, in += width) {
        T *restrict row = (T *)to + tile->rows[r];
        int64_t c = 0;
        for (; c < prefetched; c++) {
            __builtin_prefetch(row + columns[c + COLUMNS_AHEAD]);
            row[columns[c]] = in[c];
        }
#pragma GCC unroll 4
        for (; c < width; c++)
            row[columns[c]] = in[c];
    }
}

ALWAYS_INLINE void NAME(zip_some)(T *restrict out, const void *const *from, int count, int64_t n)
{
    const T *in[TY_MAX_ZIP];
    for (int k = 0; k < count; k++)
        in[k] = from[k];
    INDEPENDENT
    for (int64_t i = 0; i < n; i++)
        for (int k = 0; k < count; k++)
            out[i * count + k] = in[k][i];
}

static void NAME(zip)(void *to, const void *const *from, int count, int64_t n)
{
    if (count == 2)
        NAME(zip_some)(to, from, 2, n);
    else if (count == 3)
        NAME(zip_some)(to, from, 3, n);
    else
        NAME(zip_some)(to, from, 4, n);
}

#if VECTOR_BYTES == 64 && BITS >= 32
static int64_t NAME(compress)(void *to, const void *from, const uint8_t *mask, int64_t n)
{
    const int lanes = 512 / BITS;
    const T *in = from;
    T *out = to;
    for (int64_t i = 0; i < n; i += 64) {
        const __mmask64 valid = _bzhi_u64(UINT64_MAX, (unsigned)(n - i < 64 ? n - i : 64));
        const __m512i flags = _mm512_maskz_loadu_epi8(valid, mask + i);
        uint64_t bits = _mm512_test_epi8_mask(flags, flags);
        if (bits == 0)
            continue;
        for (int lane = 0; lane < 64 && i + lane < n; lane += lanes, bits >>= lanes) {
            const unsigned chosen = _bzhi_u32((unsigned)bits, lanes);
            const int kept = __builtin_popcount(chosen);
            const __m512i values = PASTE(_mm512_maskz_loadu_epi, BITS)(chosen, in + i + lane);
            const __m512i packed = PASTE(_mm512_maskz_compress_epi, BITS)(chosen, values);
            PASTE(_mm512_mask_storeu_epi, BITS)(out, (1U << kept) - 1, packed);
            out += kept;
        }
    }
    return out - (T *)to;
}
#else
/* Every element is written, and the next overwrites it unless it is kept. So the last one to be
 * looked at must be a kept one. */
static int64_t NAME(compress)(void *to, const void *from, const uint8_t *mask, int64_t n)
{
    const T *in = from;
    T *out = to;
    uint64_t flags = 0;
    while (n >= 8 && memcmp(mask + n - 8, &flags, 8) == 0)
        n -= 8;
    while (n > 0 && !mask[n - 1])
        n--;
    int64_t i = 0;
    for (; i + 8 <= n; i += 8) {
        memcpy(&flags, mask + i, 8);
        if (flags == UINT64_MAX / 255) {
            memcpy(out, in + i, 8 * sizeof(T));
            out += 8;
        } else if (flags != 0) {
            for (int lane = 0; lane < 8; lane++) {
                *out = in[i + lane];
                out += mask[i + lane];
            }
        }
    }
    for (; i < n; i++) {
        *out = in[i];
        out += mask[i];
    }
    return out - (T *)to;
}
#endif
#endif
