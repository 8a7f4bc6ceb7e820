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

#if IS_FLOAT
#include "lanes.inc"

ALWAYS_INLINE V NAME(load_V)(const T *from)
{
    return NAME(load)(from, LANES);
}

ALWAYS_INLINE doubles NAME(load_doubles)(const T *from)
{
#if BITS == 32 && VECTOR_BYTES == 64
    return _mm512_cvtps_pd(_mm256_loadu_ps(from));
#elif BITS == 32 && VECTOR_BYTES == 32
    return _mm256_cvtps_pd(_mm_loadu_ps(from));
#elif BITS == 32
    return (doubles){from[0], from[1]};
#else
    return NAME(load_V)(from);
#endif
}

/* Defines NAME_bulk, which folds all but the last few elements of a row into `total` and gives how
 * many it took. Four vectors run side by side to hide latency. */
#define BULK(name, running, vector, load, combine, term)                                        \
    ALWAYS_INLINE vector NAME(name##_join)(vector a, vector b)                                  \
    {                                                                                           \
        return VECTOR_##combine(a, b);                                                          \
    }                                                                                           \
    ALWAYS_INLINE int64_t NAME(name##_bulk)(running * total, const T *row, int64_t length,      \
                                            double centre)                                      \
    {                                                                                           \
        const int64_t lanes = sizeof(vector) / sizeof(running);                                 \
        if (length < lanes)                                                                     \
            return 0;                                                                           \
        (void)centre;                                                                           \
        vector a = term(load(row), centre);                                                     \
        int64_t i = lanes;                                                                      \
        if (length >= 4 * lanes) {                                                              \
            vector b = term(load(row + lanes), centre);                                         \
            vector c = term(load(row + 2 * lanes), centre);                                     \
            vector d = term(load(row + 3 * lanes), centre);                                     \
            for (i = 4 * lanes; i + 4 * lanes <= length; i += 4 * lanes) {                      \
                a = NAME(name##_join)(a, term(load(row + i), centre));                          \
                b = NAME(name##_join)(b, term(load(row + i + lanes), centre));                  \
                c = NAME(name##_join)(c, term(load(row + i + 2 * lanes), centre));              \
                d = NAME(name##_join)(d, term(load(row + i + 3 * lanes), centre));              \
            }                                                                                   \
            a = NAME(name##_join)(NAME(name##_join)(a, b), NAME(name##_join)(c, d));            \
        }                                                                                       \
        for (; i + lanes <= length; i += lanes)                                                 \
            a = NAME(name##_join)(a, term(load(row + i), centre));                              \
        _Pragma("GCC unroll 4") for (int64_t distance = lanes / 2; distance > 0; distance /= 2) \
        {                                                                                       \
            vector swapped = a;                                                                 \
            _Pragma("GCC unroll 16") for (int64_t l = 0; l < lanes; l++) swapped[l] =           \
                a[l ^ distance];                                                                \
            a = NAME(name##_join)(a, swapped);                                                  \
        }                                                                                       \
        *total = a[0];                                                                          \
        return i;                                                                               \
    }
#else
/* The compiler may reorder an integer fold, and vectorises it. Reading four quarters of the row at
 * once shortens its chain of dependent steps. */
#define BULK(name, running, vector, load, combine, term)                                   \
    ALWAYS_INLINE int64_t NAME(name##_bulk)(running * total, const T *row, int64_t length, \
                                            double centre)                                 \
    {                                                                                      \
        (void)centre;                                                                      \
        const int64_t quarter = length / 256 * 64;                                         \
        running so_far = *total;                                                           \
        for (int64_t i = 0; i < quarter; i++) {                                            \
            const running a = row[i], b = row[i + quarter];                                \
            const running c = row[i + 2 * quarter], d = row[i + 3 * quarter];              \
            const running left = combine(a, b), right = combine(c, d);                     \
            const running all = combine(left, right);                                      \
            so_far = combine(so_far, all);                                                 \
        }                                                                                  \
        *total = so_far;                                                                   \
        return 4 * quarter;                                                                \
    }
#endif

#define FOLD(name, result, running, vector, identity, combine, term)                           \
    BULK(name, running, vector, NAME(load_##vector), combine, term)                            \
    ALWAYS_INLINE void NAME(name##_each_row)(result * results, const T *row, int64_t rows,     \
                                             int64_t length, const double *centres, bool bulk) \
    {                                                                                          \
        (void)centres;                                                                         \
        for (int64_t r = 0; r < rows; r++, row += length) {                                    \
            const double centre = CENTRE_##term(r);                                            \
            running total = identity;                                                          \
            int64_t i = bulk ? NAME(name##_bulk)(&total, row, length, centre) : 0;             \
            for (; i < length; i++)                                                            \
                total = (running)combine(total, term((running)row[i], centre));                \
            results[r] = (result)total;                                                        \
        }                                                                                      \
    }                                                                                          \
    static void NAME(name##_rows)(void *results, const void *in, int64_t rows, int64_t length, \
                                  const double *centres)                                       \
    {                                                                                          \
        if (length == 0)                                                                       \
            NAME(name##_each_row)(results, in, rows, 0, centres, false);                       \
        else if (IS_FLOAT && length == 2)                                                      \
            NAME(name##_each_row)(results, in, rows, 2, centres, false);                       \
        else if (IS_FLOAT && length == 3)                                                      \
            NAME(name##_each_row)(results, in, rows, 3, centres, false);                       \
        else if (IS_FLOAT && length == 4)                                                      \
            NAME(name##_each_row)(results, in, rows, 4, centres, false);                       \
        else                                                                                   \
            NAME(name##_each_row)(results, in, rows, length, centres, true);                   \
    }                                                                                          \
    ALWAYS_INLINE void NAME(name##_each_column)(result * results, const T *in, int64_t n,      \
                                                int64_t rows, int64_t stride,                  \
                                                const double *centres)                         \
    {                                                                                          \
        (void)centres;                                                                         \
        INDEPENDENT                                                                            \
        for (int64_t i = 0; i < n; i++) {                                                      \
            result total = results[i];                                                         \
            for (int64_t r = 0; r < rows; r++) {                                               \
                const result next = term((result)in[r * stride + i], CENTRE_##term(i));        \
                total = combine(total, next);                                                  \
            }                                                                                  \
            results[i] = total;                                                                \
        }                                                                                      \
    }                                                                                          \
    static void NAME(name##_columns)(void *results, const void *in, int64_t n, int64_t rows,   \
                                     int64_t stride, const double *centres)                    \
    {                                                                                          \
        const T *row = in;                                                                     \
        for (; IS_FLOAT && rows >= 4; rows -= 4, row += 4 * stride)                            \
            NAME(name##_each_column)(results, row, n, 4, stride, centres);                     \
        for (; rows > 0; rows--, row += stride)                                                \
            NAME(name##_each_column)(results, row, n, 1, stride, centres);                     \
    }

FOLD(sum, WIDE, ROW_SUM, doubles, 0, ADD, ITSELF)
FOLD(min, T, T, V, HIGHEST, LESSER, ITSELF)
FOLD(max, T, T, V, LOWEST, GREATER, ITSELF)
#if BITS == 64
FOLD(product, WIDE, WIDE, doubles, 1, MULTIPLY, ITSELF)
#endif
#if IS_FLOAT
FOLD(nanmin, T, T, V, NAN, LESSER_NUMBER, ITSELF)
FOLD(nanmax, T, T, V, NAN, GREATER_NUMBER, ITSELF)
FOLD(deviation, WIDE, WIDE, doubles, 0, ADD, SQUARED_DISTANCE)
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
#undef BULK
