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

/* Both load a vector of which `count` elements exist. */
ALWAYS_INLINE V NAME(load_V)(const T *from, int64_t count)
{
    return NAME(load)(from, count);
}

ALWAYS_INLINE doubles NAME(load_doubles)(const T *from, int64_t count)
{
#if BITS == 32
    V padded;
    if (count < LANES / 2) {
        padded = NAME(load)(from, count);
        from = (const T *)&padded;
    }
#endif
#if BITS == 32 && VECTOR_BYTES == 64
    return _mm512_cvtps_pd(_mm256_loadu_ps(from));
#elif BITS == 32 && VECTOR_BYTES == 32
    return _mm256_cvtps_pd(_mm_loadu_ps(from));
#elif BITS == 32
    return (doubles){from[0], from[1]};
#else
    return NAME(load)(from, count);
#endif
}

/* Defines NAME_any_rows. Each row is folded to one vector, four side by side to hide latency. Then
 * as many rows as a vector has lanes share the steps that fold across lanes. */
#define ANY_ROWS(name, result, running, vector, mask, load, identity, combine, term)              \
    ALWAYS_INLINE vector NAME(name##_join)(vector a, vector b)                                    \
    {                                                                                             \
        return VECTOR_##combine(a, b);                                                            \
    }                                                                                             \
    ALWAYS_INLINE vector NAME(name##_blend)(mask chosen, vector yes, vector no)                   \
    {                                                                                             \
        return (vector)((chosen & (mask)yes) | (~chosen & (mask)no));                             \
    }                                                                                             \
    /* Joins each lane of `a` with the lane of `b` that lies `distance` away. */                  \
    ALWAYS_INLINE vector NAME(name##_across)(vector a, vector b, int distance)                    \
    {                                                                                             \
        vector swapped = b;                                                                       \
        UNROLLED for (int l = 0; l < COUNT_OF(b); l++) swapped[l] = b[l ^ distance];              \
        return NAME(name##_join)(a, swapped);                                                     \
    }                                                                                             \
    /* `left` elements may be read from `row` on, and `tail` marks those after its whole vectors. \
     */                                                                                           \
    ALWAYS_INLINE vector NAME(name##_row)(const T *row, int64_t length, int64_t left, mask tail,  \
                                          double centre)                                          \
    {                                                                                             \
        (void)centre;                                                                             \
        vector a = (vector){0} + (running)(identity);                                             \
        const int64_t lanes = COUNT_OF(a), whole = length & -lanes;                               \
        int64_t i = 0;                                                                            \
        if (whole < length) {                                                                     \
            a = NAME(name##_blend)(tail, term(load(row + whole, left - whole), centre), a);       \
        } else {                                                                                  \
            a = TERM_AT(load, term, 0);                                                           \
            i = lanes;                                                                            \
        }                                                                                         \
        if (i + 3 * lanes <= whole) {                                                             \
            vector b = TERM_AT(load, term, i);                                                    \
            vector c = TERM_AT(load, term, i + lanes);                                            \
            vector d = TERM_AT(load, term, i + 2 * lanes);                                        \
            for (i += 3 * lanes; i + 4 * lanes <= whole; i += 4 * lanes) {                        \
                prefetch_ahead(row + i, 4 * lanes * (int64_t)sizeof(T));                          \
                a = NAME(name##_join)(a, TERM_AT(load, term, i));                                 \
                b = NAME(name##_join)(b, TERM_AT(load, term, i + lanes));                         \
                c = NAME(name##_join)(c, TERM_AT(load, term, i + 2 * lanes));                     \
                d = NAME(name##_join)(d, TERM_AT(load, term, i + 3 * lanes));                     \
            }                                                                                     \
            a = NAME(name##_join)(NAME(name##_join)(a, b), NAME(name##_join)(c, d));              \
        }                                                                                         \
        for (; i < whole; i += lanes)                                                             \
            a = NAME(name##_join)(a, TERM_AT(load, term, i));                                     \
        return a;                                                                                 \
    }                                                                                             \
    ALWAYS_INLINE void NAME(name##_any_rows)(result * results, const T *in, int64_t rows,         \
                                             int64_t length, const double *centres)               \
    {                                                                                             \
        (void)centres;                                                                            \
        mask lane = {0};                                                                          \
        enum {                                                                                    \
            lanes = COUNT_OF(lane)                                                                \
        };                                                                                        \
        UNROLLED for (int l = 0; l < lanes; l++) lane[l] = (uint32_t)l;                           \
        const mask tail = (mask)(lane < (uint32_t)(length & (lanes - 1)));                        \
        int64_t r = 0;                                                                            \
        for (; r + lanes <= rows; r += lanes) {                                                   \
            vector v[lanes];                                                                      \
            _Pragma("GCC unroll 1") for (int64_t k = 0; k < lanes; k++) v[k] =                    \
                NAME(name##_row)(in + (r + k) * length, length, (rows - r - k) * length, tail,    \
                                 CENTRE_##term(r + k));                                           \
            UNROLLED for (int distance = lanes / 2; distance > 0; distance /= 2)                  \
            {                                                                                     \
                const mask upper = (mask)((lane & (uint32_t)distance) != 0);                      \
                UNROLLED for (int k = 0; k < distance; k++) v[k] = NAME(name##_across)(           \
                    NAME(name##_blend)(upper, v[k + distance], v[k]),                             \
                    NAME(name##_blend)(upper, v[k], v[k + distance]), distance);                  \
            }                                                                                     \
            memcpy(results + r, v, sizeof *v);                                                    \
        }                                                                                         \
        for (; r < rows; r++) {                                                                   \
            vector a = NAME(name##_row)(in + r * length, length, (rows - r) * length, tail,       \
                                        CENTRE_##term(r));                                        \
            UNROLLED for (int distance = lanes / 2; distance > 0; distance /= 2) a =              \
                NAME(name##_across)(a, a, distance);                                              \
            results[r] = a[0];                                                                    \
        }                                                                                         \
    }
#else
/* The compiler may reorder an integer fold, and vectorises it. Reading four quarters of the row at
 * once shortens its chain of dependent steps. */
#define ANY_ROWS(name, result, running, vector, mask, load, identity, combine, term)       \
    ALWAYS_INLINE void NAME(name##_any_rows)(result * results, const T *row, int64_t rows, \
                                             int64_t length, const double *centres)        \
    {                                                                                      \
        (void)centres;                                                                     \
        const int64_t quarter = length / 256 * 64;                                         \
        for (int64_t r = 0; r < rows; r++, row += length) {                                \
            running total = identity;                                                      \
            for (int64_t i = 0; i < quarter; i++) {                                        \
                const running a = (running)row[i], b = (running)row[i + quarter];          \
                const running c = (running)row[i + 2 * quarter],                           \
                              d = (running)row[i + 3 * quarter];                           \
                const running left = combine(a, b), right = combine(c, d);                 \
                const running all = combine(left, right);                                  \
                total = combine(total, all);                                               \
            }                                                                              \
            for (int64_t i = 4 * quarter; i < length; i++)                                 \
                total = (running)combine(total, (running)row[i]);                          \
            results[r] = (result)total;                                                    \
        }                                                                                  \
    }
#endif

#define FOLD(name, result, running, vector, identity, combine, term)                               \
    ANY_ROWS(name, result, running, vector, vector##_BITS, NAME(load_##vector), identity, combine, \
             term)                                                                                 \
    /* With a constant length, the compiler vectorises this across the rows. */                    \
    ALWAYS_INLINE void NAME(name##_tiny_rows)(result * results, const T *row, int64_t rows,        \
                                              int64_t length, const double *centres)               \
    {                                                                                              \
        (void)centres;                                                                             \
        for (int64_t r = 0; r < rows; r++, row += length) {                                        \
            running total = identity;                                                              \
            for (int64_t i = 0; i < length; i++)                                                   \
                total = (running)combine(total, term((running)row[i], CENTRE_##term(r)));          \
            results[r] = (result)total;                                                            \
        }                                                                                          \
    }                                                                                              \
    static void NAME(name##_rows)(void *results, const void *in, int64_t rows, int64_t length,     \
                                  const double *centres)                                           \
    {                                                                                              \
        if (length == 0)                                                                           \
            NAME(name##_tiny_rows)(results, in, rows, 0, centres);                                 \
        else if (IS_FLOAT && length == 2)                                                          \
            NAME(name##_tiny_rows)(results, in, rows, 2, centres);                                 \
        else if (IS_FLOAT && length == 3)                                                          \
            NAME(name##_tiny_rows)(results, in, rows, 3, centres);                                 \
        else if (IS_FLOAT && length == 4)                                                          \
            NAME(name##_tiny_rows)(results, in, rows, 4, centres);                                 \
        else                                                                                       \
            NAME(name##_any_rows)(results, in, rows, length, centres);                             \
    }                                                                                              \
    ALWAYS_INLINE void NAME(name##_each_column)(result * results, const T *in, int64_t n,          \
                                                int64_t rows, int64_t stride,                      \
                                                const double *centres)                             \
    {                                                                                              \
        (void)centres;                                                                             \
        INDEPENDENT                                                                                \
        for (int64_t i = 0; i < n; i++) {                                                          \
            result total = results[i];                                                             \
            for (int64_t r = 0; r < rows; r++) {                                                   \
                const result next = term((result)in[r * stride + i], CENTRE_##term(i));            \
                total = combine(total, next);                                                      \
            }                                                                                      \
            results[i] = total;                                                                    \
        }                                                                                          \
    }                                                                                              \
    static void NAME(name##_columns)(void *results, const void *in, int64_t n, int64_t rows,       \
                                     int64_t stride, const double *centres)                        \
    {                                                                                              \
        const T *row = in;                                                                         \
        for (; IS_FLOAT && rows >= 4; rows -= 4, row += 4 * stride)                                \
            NAME(name##_each_column)(results, row, n, 4, stride, centres);                         \
        for (; rows > 0; rows--, row += stride)                                                    \
            NAME(name##_each_column)(results, row, n, 1, stride, centres);                         \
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
#undef ANY_ROWS
