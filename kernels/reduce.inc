/* The folds over T. */
#if IS_FLOAT
#define WIDE double
#elif IS_SIGNED
#define WIDE int64_t
#else
#define WIDE uint64_t
#endif

/* One row of narrow integers sums exactly in 32 bits, which fits more in a vector. */
#if BITS <= 16
#define ROW_SUM int32_t
#else
#define ROW_SUM WIDE
#endif

/* A compiler may reorder integer folds itself. Floating ones spell out their lanes: four vectors to
 * hide latency, halved down to one value. */
#if IS_FLOAT
#define FOLD_LANES(running, identity, combine, term, count)                           \
    if (length - i >= (count)) {                                                      \
        running lanes[count];                                                         \
        _Pragma("GCC unroll 1") for (int64_t l = 0; l < (count); l++) lanes[l] =      \
            term((running)row[i + l], centre);                                        \
        for (i += (count); i + (count) <= length; i += (count)) {                     \
            _Pragma("GCC unroll 4") for (int64_t l = 0; l < (count); l++) lanes[l] =  \
                combine(lanes[l], term((running)row[i + l], centre));                 \
        }                                                                             \
        _Pragma("GCC unroll 8") for (int64_t half = (count) / 2; half > 0; half /= 2) \
        {                                                                             \
            _Pragma("GCC unroll 1") for (int64_t l = 0; l < half; l++) lanes[l] =     \
                combine(lanes[l], lanes[l + half]);                                   \
        }                                                                             \
        total = combine(total, lanes[0]);                                             \
    }
#else
#define FOLD_LANES(running, identity, combine, term, count)
#endif

#define FOLD(name, result, running, identity, combine, term)                                   \
    ALWAYS_INLINE void NAME(name##_each_row)(result * results, const T *row, int64_t rows,     \
                                             int64_t length, const double *centres)            \
    {                                                                                          \
        for (int64_t r = 0; r < rows; r++, row += length) {                                    \
            const double centre = CENTRE_##term(r);                                            \
            (void)centre, (void)centres;                                                       \
            running total = identity;                                                          \
            int64_t i = 0;                                                                     \
            FOLD_LANES(running, identity, combine, term,                                       \
                       (int64_t)(4 * VECTOR_BYTES / sizeof total))                             \
            FOLD_LANES(running, identity, combine, term, 8)                                    \
            for (; i < length; i++)                                                            \
                total = (running)combine(total, term((running)row[i], centre));                \
            results[r] = (result)total;                                                        \
        }                                                                                      \
    }                                                                                          \
    static void NAME(name##_rows)(void *results, const void *in, int64_t rows, int64_t length, \
                                  const double *centres)                                       \
    {                                                                                          \
        if (IS_FLOAT && length == 2)                                                           \
            NAME(name##_each_row)(results, in, rows, 2, centres);                              \
        else if (IS_FLOAT && length == 3)                                                      \
            NAME(name##_each_row)(results, in, rows, 3, centres);                              \
        else if (IS_FLOAT && length == 4)                                                      \
            NAME(name##_each_row)(results, in, rows, 4, centres);                              \
        else                                                                                   \
            NAME(name##_each_row)(results, in, rows, length, centres);                         \
    }                                                                                          \
    static void NAME(name##_columns)(void *out, const void *in, int64_t n, bool first,         \
                                     const double *centres)                                    \
    {                                                                                          \
        result *results = out;                                                                 \
        (void)centres;                                                                         \
        for (int64_t i = 0; first && i < n; i++)                                               \
            results[i] = identity;                                                             \
        INDEPENDENT                                                                            \
        for (int64_t i = 0; i < n; i++) {                                                      \
            const result so_far = results[i];                                                  \
            const result next = term((result)((const T *)in)[i], CENTRE_##term(i));            \
            results[i] = combine(so_far, next);                                                \
        }                                                                                      \
    }

FOLD(sum, WIDE, ROW_SUM, 0, ADD, ITSELF)
FOLD(min, T, T, HIGHEST, LESSER, ITSELF)
FOLD(max, T, T, LOWEST, GREATER, ITSELF)
#if BITS == 64
FOLD(product, WIDE, WIDE, 1, MULTIPLY, ITSELF)
#endif
#if IS_FLOAT
FOLD(nanmin, T, T, NAN, LESSER_NUMBER, ITSELF)
FOLD(nanmax, T, T, NAN, GREATER_NUMBER, ITSELF)
FOLD(deviation, WIDE, WIDE, 0, ADD, SQUARED_DISTANCE)
#endif

static const ty_fold_kernels NAME(folds)[TY_FOLD_COUNT] = {
    [TY_FOLD_SUM] = {NAME(sum_rows), NAME(sum_columns)},
    [TY_FOLD_MIN] = {NAME(min_rows), NAME(min_columns)},
    [TY_FOLD_MAX] = {NAME(max_rows), NAME(max_columns)},
#if BITS == 64
    [TY_FOLD_PRODUCT] = {NAME(product_rows), NAME(product_columns)},
#endif
#if IS_FLOAT
    [TY_FOLD_NANMIN] = {NAME(nanmin_rows), NAME(nanmin_columns)},
    [TY_FOLD_NANMAX] = {NAME(nanmax_rows), NAME(nanmax_columns)},
    [TY_FOLD_DEVIATION] = {NAME(deviation_rows), NAME(deviation_columns)},
#endif
};

#undef WIDE
#undef ROW_SUM
#undef FOLD_LANES
