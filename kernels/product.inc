#if IS_FLOAT || (IS_SIGNED && BITS >= 32)

#define VECTOR NAME(vector)
#define LANES (VECTOR_BYTES * 8 / BITS)
typedef T VECTOR __attribute__((vector_size(VECTOR_BYTES)));

ALWAYS_INLINE VECTOR NAME(multiply_add)(VECTOR a, VECTOR b, VECTOR c)
{
#if !IS_FLOAT || !defined(__AVX2__)
    return a * b + c;
#elif VECTOR_BYTES == 64 && BITS == 32
    return _mm512_fmadd_ps(a, b, c);
#elif VECTOR_BYTES == 64
    return _mm512_fmadd_pd(a, b, c);
#elif BITS == 32
    return _mm256_fmadd_ps(a, b, c);
#else
    return _mm256_fmadd_pd(a, b, c);
#endif
}

ALWAYS_INLINE VECTOR NAME(repeat)(T value)
{
    return value - (VECTOR){0};
}

ALWAYS_INLINE VECTOR NAME(load)(const T *from)
{
    VECTOR v;
    memcpy(&v, from, sizeof v);
    return v;
}

/* The first `count` lanes, from 1 to all of them; the rest are zero. */
ALWAYS_INLINE VECTOR NAME(load_some)(const T *from, int count)
{
#if VECTOR_BYTES == 64
    return (VECTOR)_mm512_maskz_loadu_epi32((__mmask16)((1 << count * BITS / 32) - 1), from);
#elif VECTOR_BYTES == 32
    const __m256i mask = _mm256_cmpgt_epi32(_mm256_set1_epi32(count * BITS / 32),
                                            _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    return (VECTOR)_mm256_maskload_epi32((const int *)from, mask);
#else
    if (count == LANES)
        return NAME(load)(from);
    VECTOR v = {0};
    for (int i = 0; i < LANES - 1; i++)
        v[i] = i < count ? from[i] : 0;
    return v;
#endif
}

ALWAYS_INLINE void NAME(store_some)(T *to, VECTOR v, int count)
{
#if VECTOR_BYTES == 64
    _mm512_mask_storeu_epi32(to, (__mmask16)((1 << count * BITS / 32) - 1), (__m512i)v);
#else
    if (count == LANES)
        memcpy(to, &v, sizeof v);
    else
        for (int i = 0; i < count; i++)
            to[i] = v[i];
#endif
}

/* Rows top.. of a strip. Rows past the last repeat it, and are not stored. */
ALWAYS_INLINE void NAME(patch)(const ty_product *strip, int64_t top, bool first, int rows,
                               int vectors)
{
    const int last_lanes = (int)strip->n - (vectors - 1) * LANES;
    const int64_t rows_left = strip->m - top;
    const T *a[NARROW_ROWS];
    VECTOR sums[NARROW_ROWS][WIDE_VECTORS];
    UNROLLED
    for (int i = 0; i < rows; i++) {
        a[i] = (const T *)strip->a.data + (top + (i < rows_left ? i : 0)) * strip->a.row_stride;
        UNROLLED
        for (int j = 0; j < vectors; j++)
            sums[i][j] = (VECTOR){0};
    }
    for (int64_t step = 0; step < strip->k; step++) {
        const T *b = (const T *)strip->b.data + step * strip->b.row_stride;
        VECTOR row[WIDE_VECTORS];
        UNROLLED
        for (int64_t j = 0; j < vectors; j++)
            row[j] = j < vectors - 1 ? NAME(load)(b + j * LANES)
                                     : NAME(load_some)(b + j * LANES, last_lanes);
        UNROLLED
        for (int i = 0; i < rows; i++) {
            const VECTOR factor = NAME(repeat)(a[i][step * strip->a.column_stride]);
            UNROLLED
            for (int j = 0; j < vectors; j++)
                sums[i][j] = NAME(multiply_add)(factor, row[j], sums[i][j]);
        }
    }
    const int64_t c_stride = strip->c_stride;
    T *c = (T *)strip->c + top * c_stride;
    UNROLLED
    for (int i = 0; i < rows; i++) {
        if (i >= rows_left)
            return;
        UNROLLED
        for (int64_t j = 0; j < vectors; j++) {
            T *to = c + i * c_stride + j * LANES;
            const int lanes = j < vectors - 1 ? LANES : last_lanes;
            NAME(store_some)
            (to, first ? sums[i][j] : sums[i][j] + NAME(load_some)(to, lanes), lanes);
        }
    }
}

/* A strip is a product that is `vectors` wide, with b's rows contiguous. Unless it is the `first`,
 * it is added to c. */
ALWAYS_INLINE void NAME(strip)(const ty_product *strip, bool first, int vectors)
{
    const int rows = vectors == WIDE_VECTORS ? WIDE_ROWS : NARROW_ROWS;
    int64_t top = 0;
    for (; strip->m - top > rows / 2; top += rows)
        NAME(patch)(strip, top, first, rows, vectors);
    if (top < strip->m)
        NAME(patch)(strip, top, first, rows / 2, vectors);
}

/* Copies a strip's b where its rows are not contiguous, or lie so far apart that they would evict
 * each other before the last patch has used them. */
ALWAYS_INLINE void NAME(pack)(ty_product *strip, T *room)
{
    const ty_matrix b = strip->b;
    const bool scattered = b.column_stride != 1 && strip->n > 1;
    const bool far_apart = b.row_stride > 2L * WIDE_VECTORS * LANES && strip->m > 4L * WIDE_ROWS;
    if (!scattered && !far_apart)
        return;
    PASTE(ty_copy_, TY_VARIANT)
        .gather[sizeof(T)](room, b.data, strip->k, strip->n, b.row_stride, b.column_stride);
    strip->b = (ty_matrix){room, strip->n, 1};
}

static void NAME(general)(const ty_product *p)
{
    _Alignas(VECTOR_BYTES) T room[DEPTH * WIDE_VECTORS * LANES];
    for (int64_t step = 0; step < p->k; step += DEPTH) {
        ty_product strip = *p;
        strip.k = p->k - step < DEPTH ? p->k - step : DEPTH;
        strip.a.data = (const T *)p->a.data + step * p->a.column_stride;
        for (int64_t left = 0; left < p->n; left += strip.n) {
            const int64_t rest = p->n - left;
            const int64_t vectors =
                rest > (WIDE_VECTORS - 1L) * LANES ? WIDE_VECTORS : 1 + (rest > LANES);
            strip.n = rest < vectors * LANES ? rest : vectors * LANES;
            strip.b = p->b;
            strip.b.data =
                (const T *)p->b.data + step * p->b.row_stride + left * p->b.column_stride;
            strip.c = (T *)p->c + left;
            NAME(pack)(&strip, room);
            if (vectors == WIDE_VECTORS)
                NAME(strip)(&strip, step == 0, WIDE_VECTORS);
            else if (vectors == 2)
                NAME(strip)(&strip, step == 0, 2);
            else
                NAME(strip)(&strip, step == 0, 1);
        }
    }
}

ALWAYS_INLINE T NAME(add_lanes)(VECTOR v)
{
    typedef T quad __attribute__((vector_size(16)));
    quad parts[VECTOR_BYTES / 16];
    memcpy(parts, &v, sizeof v);
    for (int i = 1; i < VECTOR_BYTES / 16; i++)
        parts[0] += parts[i];
#if BITS == 32
    return (parts[0][0] + parts[0][2]) + (parts[0][1] + parts[0][3]);
#else
    return parts[0][0] + parts[0][1];
#endif
}

/* Rows of at most `vectors` vectors, for which b stays in registers. */
ALWAYS_INLINE void NAME(short_rows_by_vector)(ty_product p, int64_t vectors)
{
    const int last_lanes = (int)(p.k - (vectors - 1) * LANES);
    VECTOR b[2];
    for (int64_t j = 0; j < vectors; j++)
        b[j] =
            NAME(load_some)((const T *)p.b.data + j * LANES, j < vectors - 1 ? LANES : last_lanes);
    const T *a = p.a.data;
    for (int64_t i = 0; i < p.m; i++) {
        const T *row = a + i * p.a.row_stride;
        VECTOR sum = {0};
        for (int64_t j = 0; j < vectors; j++)
            sum = NAME(multiply_add)(
                NAME(load_some)(row + j * LANES, j < vectors - 1 ? LANES : last_lanes), b[j], sum);
        ((T *)p.c)[i] = NAME(add_lanes)(sum);
    }
}

static void NAME(rows_by_vector)(const ty_product *p)
{
    if (p->k <= LANES) {
        NAME(short_rows_by_vector)(*p, 1);
        return;
    }
    if (p->k <= 2L * LANES) {
        NAME(short_rows_by_vector)(*p, 2);
        return;
    }
    const T *b = p->b.data;
    for (int64_t i = 0; i < p->m; i++) {
        const T *a = (const T *)p->a.data + i * p->a.row_stride;
        VECTOR sums[4] = {{0}};
        int64_t at = 0;
        for (; at + 4L * LANES <= p->k; at += 4L * LANES) {
            UNROLLED
            for (int64_t j = 0; j < 4; j++)
                sums[j] = NAME(multiply_add)(NAME(load)(a + at + j * LANES),
                                             NAME(load)(b + at + j * LANES), sums[j]);
        }
        VECTOR sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
        for (; at < p->k; at += LANES) {
            const int lanes = p->k - at < LANES ? (int)(p->k - at) : LANES;
            sum = NAME(multiply_add)(NAME(load_some)(a + at, lanes), NAME(load_some)(b + at, lanes),
                                     sum);
        }
        ((T *)p->c)[i] = NAME(add_lanes)(sum);
    }
}

/* Adds `count` columns of a, from `first` on and each times its element of b, to c. */
ALWAYS_INLINE void NAME(add_columns)(ty_product p, int64_t first, int count)
{
    const T *a = (const T *)p.a.data + first * p.a.column_stride;
    VECTOR factors[8];
    UNROLLED
    for (int j = 0; j < count; j++)
        factors[j] = NAME(repeat)(((const T *)p.b.data)[first + j]);
    for (int64_t i = 0; i < p.m; i += LANES) {
        const int lanes = p.m - i < LANES ? (int)(p.m - i) : LANES;
        VECTOR sum = {0};
        UNROLLED
        for (int j = 0; j < count; j++)
            sum = NAME(multiply_add)(NAME(load_some)(a + i + j * p.a.column_stride, lanes),
                                     factors[j], sum);
        T *c = (T *)p.c + i;
        NAME(store_some)(c, first ? NAME(load_some)(c, lanes) + sum : sum, lanes);
    }
}

static void NAME(columns_by_vector)(const ty_product *p)
{
    int64_t j = 0;
    for (; j + 8 <= p->k; j += 8)
        NAME(add_columns)(*p, j, 8);
    for (; j < p->k; j++)
        NAME(add_columns)(*p, j, 1);
}

/* A row of the result is one short vector. Lanes past n repeat column 0, and the next row
 * overwrites them. */
ALWAYS_INLINE void NAME(tiny_run)(ty_product p, int64_t count, int64_t a_step, int64_t b_step,
                                  int64_t m, int k)
{
    typedef T short_row __attribute__((vector_size(TY_TINY_PRODUCT * sizeof(T))));
    int64_t columns[TY_TINY_PRODUCT];
    for (int j = 0; j < TY_TINY_PRODUCT; j++)
        columns[j] = j < p.n ? j * p.b.column_stride : 0;
    T *c = p.c;
    const T *end = c + count * m * p.n;
    for (int64_t index = 0; index < count; index++) {
        short_row rows[TY_TINY_PRODUCT];
        UNROLLED
        for (int step = 0; step < k; step++) {
            const T *b = (const T *)p.b.data + index * b_step + step * p.b.row_stride;
            rows[step] = (short_row){b[0], b[columns[1]], b[columns[2]], b[columns[3]]};
        }
        for (int64_t i = 0; i < m; i++, c += p.n) {
            const T *a = (const T *)p.a.data + index * a_step + i * p.a.row_stride;
            short_row sum = {0};
            UNROLLED
            for (int step = 0; step < k; step++)
                sum += a[step * p.a.column_stride] * rows[step];
            if (end - c >= TY_TINY_PRODUCT)
                memcpy(c, &sum, sizeof sum);
            else
                for (int j = 0; j < TY_TINY_PRODUCT - 1; j++)
                    if (j < p.n)
                        c[j] = sum[j];
        }
    }
}

static void NAME(tiny)(const ty_product *first, int64_t count, int64_t a_step, int64_t b_step)
{
    UNROLLED
    for (int k = 1; k <= TY_TINY_PRODUCT; k++) {
        if (IS_FLOAT && first->k == k && first->m == k)
            NAME(tiny_run)(*first, count, a_step, b_step, k, k);
        else if (first->k == k)
            NAME(tiny_run)(*first, count, a_step, b_step, first->m, k);
    }
}

#undef VECTOR
#undef LANES
#endif
