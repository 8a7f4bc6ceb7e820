/* The steps of softmax over T. */
#if IS_FLOAT
#include "lanes.inc"
#include "polynomials.inc"

#include "exponential.inc"
#include "logarithm.inc"

#define LARGEST BY_WIDTH(FLT_MAX, DBL_MAX)

/* Lane i takes lane i ^ distance. */
ALWAYS_INLINE V NAME(exchange)(V x, int distance)
{
    V partners;
#pragma GCC unroll 16
    for (int i = 0; i < LANES; i++)
        partners[i] = x[i ^ distance];
    return partners;
}

/* The last `count` elements of a row, and -inf in the other lanes. */
ALWAYS_INLINE V NAME(load_end)(const T *from, int64_t count)
{
    V lanes;
#pragma GCC unroll 16
    for (int i = 0; i < LANES; i++)
        lanes[i] = (T)i;
    return CHOOSE(lanes < (T)count, NAME(load)(from, count), SPLAT(-INFINITY));
}

/* NaN is passed over here, and reaches the sum through its own power. */
ALWAYS_INLINE T NAME(shift_of)(const T *row, int64_t whole, int64_t rest)
{
    V even = SPLAT(-LARGEST);
    V odd = NAME(at_least)(even, NAME(load_end)(row + whole, rest));
    for (int64_t i = 0; i < whole; i += LANES) {
        const V next = NAME(at_least)(even, NAME(load)(row + i, LANES));
        even = odd;
        odd = next;
    }
    V greatest = NAME(at_least)(even, odd);
#pragma GCC unroll 4
    for (int distance = LANES / 2; distance > 0; distance /= 2)
        greatest = NAME(at_least)(greatest, NAME(exchange)(greatest, distance));
    return AT_MOST(greatest, LARGEST)[0];
}

static void NAME(measure)(void *shifts, void *sums, void *out, const void *in, int64_t rows,
                          int64_t length)
{
    const int64_t whole = (length - 1) / LANES * LANES;
    const int64_t rest = length - whole;
    for (int64_t r = 0; r < rows; r++)
        ((T *)shifts)[r] = NAME(shift_of)((const T *)in + r * length, whole, rest);
    for (int64_t r = 0; r < rows; r++) {
        const T *row = (const T *)in + r * length;
        const T shift = ((T *)shifts)[r];
        V sum = NAME(exp)(NAME(load_end)(row + whole, rest) - shift);
        if (out)
            NAME(store)((T *)out + r * length + whole, sum, rest);
        /* Short runs keep the rounding errors of the sum small. */
        for (int64_t i = 0; i < whole;) {
            V run = {0};
            for (const int64_t end = whole - i < 16L * LANES ? whole : i + 16L * LANES; i < end;
                 i += LANES) {
                const V power = NAME(exp)(NAME(load)(row + i, LANES) - shift);
                run += power;
                if (out)
                    NAME(store)((T *)out + r * length + i, power, LANES);
            }
            sum += run;
        }
#pragma GCC unroll 4
        for (int distance = LANES / 2; distance > 0; distance /= 2)
            sum += NAME(exchange)(sum, distance);
        ((T *)sums)[r] = sum[0];
    }
}

static void NAME(reform)(void *sums, const void *shifts, int64_t rows, ty_sum_form form)
{
    for (int64_t r = 0; r < rows; r += LANES) {
        const V sum = NAME(load)((T *)sums + r, rows - r);
        V result = form == TY_SUM_RECIPROCAL ? 1 / sum : NAME(log)(sum);
        if (form == TY_SUM_UNSHIFTED_LOGARITHM)
            result += NAME(load)((const T *)shifts + r, rows - r);
        else
            result = CHOOSE(sum < INFINITY, result, SPLAT(NAN));
        NAME(store)((T *)sums + r, result, rows - r);
    }
}

static void NAME(join)(void *part_sums, void *part_shifts, int64_t parts, ty_sum_form form)
{
    T *sums = part_sums;
    T *shifts = part_shifts;
    T shift = -LARGEST;
    for (int64_t i = 0; i < parts; i++)
        shift = shifts[i] > shift ? shifts[i] : shift;
    double total = 0;
    for (int64_t i = 0; i < parts; i++) {
        const T weight = NAME(exp)(SPLAT(shifts[i] - shift))[0];
        total += (double)sums[i] * weight;
        sums[i] = weight;
    }
    T sum = (T)total;
    NAME(reform)(&sum, &shift, 1, form);
    for (int64_t i = 0; i < parts; i++) {
        sums[i] = form == TY_SUM_RECIPROCAL ? sums[i] * sum : sum;
        shifts[i] = shift;
    }
}

static void NAME(scale_rows)(void *out, const void *powers, const void *sums, int64_t rows,
                             int64_t length)
{
    for (int64_t r = 0; r < rows; r++) {
        const T factor = ((const T *)sums)[r];
        for (int64_t i = r * length, end = i + length; i < end; i += LANES)
            NAME(store)((T *)out + i, NAME(load)((const T *)powers + i, end - i) * factor, end - i);
    }
}

static void NAME(subtract)(void *out, const void *in, const void *shifts, const void *sums,
                           int64_t rows, int64_t length)
{
    for (int64_t r = 0; r < rows; r++) {
        const T shift = ((const T *)shifts)[r];
        const T sum = ((const T *)sums)[r];
        for (int64_t i = r * length, end = i + length; i < end; i += LANES) {
            const V x = NAME(load)((const T *)in + i, end - i);
            NAME(store)((T *)out + i, x - shift - sum, end - i);
        }
    }
}

static const ty_typed_softmax NAME(softmax)[] = {
    {NAME(measure), NAME(reform), NAME(join), NAME(scale_rows), NAME(subtract)}};
#endif
