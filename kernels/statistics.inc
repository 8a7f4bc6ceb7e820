/* Scans, extremes and group reductions over T. */
#if IS_FLOAT
#define WIDE double
#elif IS_SIGNED
#define WIDE int64_t
#else
#define WIDE uint64_t
#endif
#if IS_FLOAT
#define IS_NAN(x) ((x) != (x))
#else
#define IS_NAN(x) false
#endif
#define LANES ((int64_t)(VECTOR_BYTES / sizeof(T)))

#if IS_FLOAT || BITS == 64
/* -0 is the identity that leaves a leading -0 as it is. */
#define IDENTITY(product) ((product) ? 1 : (WIDE)-0.0)

ALWAYS_INLINE void NAME(scan_rows)(T *out, const T *in, int64_t rows, int64_t length, WIDE *carry,
                                   bool first, bool product)
{
    for (int64_t row = 0; row < rows; row++, in += length, out += length) {
        WIDE total = first ? IDENTITY(product) : *carry;
        int64_t i = 0;
        /* Four floats are summed apart from the total, which then waits for one addition and not
         * four. Unlike a tree, this keeps the sums of non-negative values in order. */
        for (; IS_FLOAT && !product && i + 4 <= length; i += 4) {
            WIDE sums[4] = {in[i], in[i + 1], in[i + 2], in[i + 3]};
            for (int j = 1; j < 4; j++)
                sums[j] += sums[j - 1];
            for (int j = 0; j < 4; j++)
                out[i + j] = (T)(total + sums[j]);
            total += sums[3];
        }
#pragma GCC unroll 4
        for (; i < length; i++) {
            total = product ? total * in[i] : total + in[i];
            out[i] = (T)total;
        }
        *carry = total;
    }
}

ALWAYS_INLINE void NAME(scan_columns)(T *out, const T *in, int64_t rows, int64_t width,
                                      WIDE *totals, bool first, bool product)
{
    for (int64_t i = 0; first && i < width; i++)
        totals[i] = IDENTITY(product);
    if (width < 8) {
        for (int64_t column = 0; column < width; column++) {
            WIDE total = totals[column];
            for (int64_t i = column; i < rows * width; i += width) {
                total = product ? total * in[i] : total + in[i];
                out[i] = (T)total;
            }
            totals[column] = total;
        }
        return;
    }
    for (int64_t row = 0; row < rows; row++, in += width, out += width) {
        INDEPENDENT
        for (int64_t i = 0; i < width; i++) {
            totals[i] = product ? totals[i] * in[i] : totals[i] + in[i];
            out[i] = (T)totals[i];
        }
    }
}

#define SCAN(name, direction, product)                                                       \
    static void NAME(name##_##direction)(void *out, const void *in, int64_t rows, int64_t n, \
                                         void *totals, bool first)                           \
    {                                                                                        \
        NAME(scan_##direction)(out, in, rows, n, totals, first, product);                    \
    }
SCAN(cumsum, rows, false)
SCAN(cumsum, columns, false)
SCAN(cumprod, rows, true)
SCAN(cumprod, columns, true)
#endif

ALWAYS_INLINE bool NAME(beats)(T a, T b, bool greatest)
{
    return !(greatest ? a <= b : a >= b) & !IS_NAN(b);
}

typedef T NAME(vector) __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));

/* The first place of a value that is there, in a row of at least one vector. */
ALWAYS_INLINE int64_t NAME(find)(const T *row, int64_t length, T value)
{
    for (int64_t i = 0;; i += LANES) {
        i = i < length - LANES ? i : length - LANES;
        const int byte = first_set_byte((byte_vector)(*(const NAME(vector) *)(row + i) == value));
        if (byte < VECTOR_BYTES || i == length - LANES)
            return i + byte % VECTOR_BYTES / (int64_t)sizeof(T);
    }
}

static void NAME(locate)(int64_t *positions, const void *in, int64_t rows, int64_t length,
                         int64_t origin, const void *extremes)
{
    const T *row = in;
    for (int64_t r = 0; r < rows; r++, row += length) {
        const T extreme = ((const T *)extremes)[r];
        int64_t place = 0;
        if (IS_NAN(extreme))
            while (place < length - 1 && !IS_NAN(row[place]))
                place++;
        else if (length >= LANES)
            place = NAME(find)(row, length, extreme);
        else
            for (int64_t i = length - 1; i >= 0; i--)
                place = row[i] == extreme ? i : place;
        positions[r] = place + origin;
    }
}

#define CHALLENGE(name, greatest)                                                          \
    static void NAME(name)(int64_t * positions, void *so_far, const void *next, int64_t n, \
                           int64_t position)                                               \
    {                                                                                      \
        T *best = so_far;                                                                  \
        const T *in = next;                                                                \
        INDEPENDENT                                                                        \
        for (int64_t i = 0; i < n; i++) {                                                  \
            const bool wins = NAME(beats)(in[i], best[i], greatest);                       \
            positions[i] += (position - positions[i]) & -(int64_t)wins;                    \
            best[i] = wins ? in[i] : best[i];                                              \
        }                                                                                  \
    }
CHALLENGE(challenge_min, false)
CHALLENGE(challenge_max, true)

#define GROUP(name, type, combined)                                                           \
    static int64_t NAME(name)(void *totals, const void *in, const int64_t *groups, int64_t n, \
                              int64_t origin, int64_t count)                                  \
    {                                                                                         \
        for (int64_t i = 0; i < n; i++) {                                                     \
            const uint64_t group = (uint64_t)(groups[i] - origin);                            \
            if (group >= (uint64_t)count)                                                     \
                return i;                                                                     \
            const type total = ((type *)totals)[group];                                       \
            const T x = ((const T *)in)[i];                                                   \
            ((type *)totals)[group] = (combined);                                             \
        }                                                                                     \
        return n;                                                                             \
    }
GROUP(group_sum, WIDE, total + x)
GROUP(group_min, T, (IS_NAN(x) | (x < total)) ? x : total)
GROUP(group_max, T, (IS_NAN(x) | (x > total)) ? x : total)

static const ty_typed_statistics NAME(statistics)[] = {{
#if IS_FLOAT || BITS == 64
    .scan = {[TY_FOLD_SUM] = {NAME(cumsum_rows), NAME(cumsum_columns)},
             [TY_FOLD_PRODUCT] = {NAME(cumprod_rows), NAME(cumprod_columns)}},
#endif
    .locate = NAME(locate),
    .challenge = {[TY_FOLD_MIN] = NAME(challenge_min), [TY_FOLD_MAX] = NAME(challenge_max)},
    .group = {[TY_FOLD_SUM] = NAME(group_sum),
              [TY_FOLD_MIN] = NAME(group_min),
              [TY_FOLD_MAX] = NAME(group_max)},
}};

#undef WIDE
#undef IS_NAN
