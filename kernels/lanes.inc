/* A template for float types: V, a vector of T as wide as the kernel set's registers, and what C's
 * operators lack for it. Comparisons give masks, which combine with & and |. */
#ifndef TY_KERNELS_LANES_INC
#define TY_KERNELS_LANES_INC

#include <float.h>
#include <string.h>
#if defined(__x86_64__)
#include <immintrin.h>
#endif

#define V NAME(vector)
#define V_BITS NAME(vector_bits)
#define LANES (VECTOR_BYTES * 8 / BITS)

#define BY_WIDTH(single, double) PASTE(BY_WIDTH_, BITS)(single, double)
#define BY_WIDTH_32(single, double) single
#define BY_WIDTH_64(single, double) double

#define ROOT_TWO 1.41421356237309504880
#define FRACTION_BITS BY_WIDTH(23, 52)
#define EXPONENT_BIAS BY_WIDTH(127, 1023)
/* From here up, every value is whole. */
#define ALL_WHOLE BY_WIDTH(0x1p23F, 0x1p52)

#if defined(__FMA__) || defined(__ARM_FEATURE_FMA)
#define HAS_FMA 1
#else
#define HAS_FMA 0
#endif

#if VECTOR_BYTES == 64
#define X86(name) BY_WIDTH(_mm512_##name##_ps, _mm512_##name##_pd)
#elif VECTOR_BYTES == 32
#define X86(name) BY_WIDTH(_mm256_##name##_ps, _mm256_##name##_pd)
#elif defined(__x86_64__)
#define X86(name) BY_WIDTH(_mm_##name##_ps, _mm_##name##_pd)
#endif

#define SPLAT(value) ((T)(value) - (V){0})
#define CHOOSE(mask, yes, no) NAME(blend)((V_BITS)(mask), yes, no)
/* Whether any lane has its top bit set. */
#define ANY_LANE(mask) NAME(any)((V_BITS)(mask))
#define SIGN_OF(x) ((V_BITS)(x) & (V_BITS)SPLAT(-0.0))
#define ABS(x) ((V)((V_BITS)(x) & ~(V_BITS)SPLAT(-0.0)))
/* The first operand, made negative where the second has its sign bit set. */
#define SIGNED_AS(value, x) ((V)((V_BITS)(value) | SIGN_OF(x)))
#define MUL_ADD NAME(mul_add)
#define AT_MOST(x, limit) NAME(at_most)(x, SPLAT(limit))
#define AT_LEAST(x, limit) NAME(at_least)(x, SPLAT(limit))
#define POLYNOMIAL(name, x) \
    NAME(polynomial)(x, NAME(name##_terms), (int)(sizeof NAME(name##_terms) / sizeof(T)))
#endif

typedef T V __attribute__((vector_size(VECTOR_BYTES)));
typedef BY_WIDTH(uint32_t, uint64_t) V_BITS __attribute__((vector_size(VECTOR_BYTES)));

ALWAYS_INLINE V NAME(blend)(V_BITS mask, V yes, V no)
{
    return (V)((mask & (V_BITS)yes) | (~mask & (V_BITS)no));
}

ALWAYS_INLINE bool NAME(any)(V_BITS mask)
{
#if VECTOR_BYTES == 64
    return BY_WIDTH(_mm512_movepi32_mask, _mm512_movepi64_mask)((__m512i)mask);
#elif defined(X86)
    return X86(movemask)((V)mask);
#else
    bool found = false;
    for (int i = 0; i < LANES; i++)
        found |= mask[i] >> (BITS - 1);
    return found;
#endif
}

/* a * b + c, rounded once where the processor can. */
ALWAYS_INLINE V NAME(mul_add)(V a, V b, V c)
{
#if !HAS_FMA
    return a * b + c;
#elif defined(X86)
    return X86(fmadd)(a, b, c);
#else
    for (int i = 0; i < LANES; i++)
        c[i] = BY_WIDTH(__builtin_fmaf, __builtin_fma)(a[i], b[i], c[i]);
    return c;
#endif
}

/* What rounding took from `product`, which is a * b. Exact unless it overflows or underflows. */
ALWAYS_INLINE V NAME(product_error)(V a, V b, V product)
{
#if HAS_FMA
    return MUL_ADD(a, b, -product);
#else
    const T splitter = BY_WIDTH(0x1p12F, 0x1p27) + 1;
    const V a_high = a * splitter - (a * splitter - a), a_low = a - a_high;
    const V b_high = b * splitter - (b * splitter - b), b_low = b - b_high;
    return a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low;
#endif
}

/* In both of these, a NaN in x stays. */
ALWAYS_INLINE V NAME(at_most)(V x, V limit)
{
#ifdef X86
    return X86(min)(limit, x);
#else
    return CHOOSE(limit < x, limit, x);
#endif
}

ALWAYS_INLINE V NAME(at_least)(V x, V limit)
{
#ifdef X86
    return X86(max)(limit, x);
#else
    return CHOOSE(limit > x, limit, x);
#endif
}

ALWAYS_INLINE V NAME(root)(V x)
{
#ifdef X86
    return X86(sqrt)(x);
#else
    for (int i = 0; i < LANES; i++)
        x[i] = BY_WIDTH(__builtin_sqrtf, __builtin_sqrt)(x[i]);
    return x;
#endif
}

/* The whole number nearest to a * b, which must be below ALL_WHOLE / 2 in size. */
ALWAYS_INLINE V NAME(round_product)(V a, V b)
{
    return MUL_ADD(a, b, SPLAT(1.5 * ALL_WHOLE)) - SPLAT(1.5 * ALL_WHOLE);
}

ALWAYS_INLINE V NAME(floor)(V x)
{
#if VECTOR_BYTES > 16
    return X86(floor)(x);
#else
    const V nearest = SIGNED_AS(ABS(x) + ALL_WHOLE - ALL_WHOLE, x);
    return CHOOSE(ABS(x) < ALL_WHOLE, CHOOSE(nearest > x, nearest - 1, nearest), x);
#endif
}

/* 2^k for whole k in the range of normal exponents. */
ALWAYS_INLINE V NAME(two_to)(V k)
{
    return (V)((V_BITS)(k + (ALL_WHOLE + EXPONENT_BIAS)) << FRACTION_BITS);
}

/* x * 2^k for whole k up to twice the range of normal exponents. */
ALWAYS_INLINE V NAME(scale)(V x, V k)
{
#if VECTOR_BYTES == 64
    return X86(scalef)(x, k);
#else
    const V half = NAME(round_product)(k, SPLAT(0.5));
    return x * NAME(two_to)(half) * NAME(two_to)(k - half);
#endif
}

/* `split` for positive normal values. */
ALWAYS_INLINE V NAME(split_normal)(V x, V *exponent)
{
    const V_BITS root_half = (V_BITS)SPLAT(ROOT_TWO / 2);
    const V_BITS bits = (V_BITS)x + ((V_BITS)SPLAT(1) - root_half);
    *exponent = (V)(bits >> FRACTION_BITS | (V_BITS)SPLAT(ALL_WHOLE)) - (ALL_WHOLE + EXPONENT_BIAS);
    return (V)((bits & ~(V_BITS)SPLAT(-INFINITY)) + root_half);
}

/* Writes x as m * 2^exponent with m between sqrt(1/2) and sqrt(2), and returns m. Zero and infinity
 * get infinite exponents; below zero, one of the two parts is NaN. */
ALWAYS_INLINE V NAME(split)(V x, V *exponent)
{
#if VECTOR_BYTES == 64
    const V m = X86(getmant)(x, _MM_MANT_NORM_1_2, _MM_MANT_SIGN_zero | _MM_MANT_SIGN_nan);
    const V e = X86(getexp)(x);
    *exponent = CHOOSE(m > (T)ROOT_TWO, e + 1, e);
    return CHOOSE(m > (T)ROOT_TWO, m * (T)0.5, m);
#else
    const V_BITS below = (V_BITS)(x < BY_WIDTH(FLT_MIN, DBL_MIN));
    const V_BITS finite = (V_BITS)(x < INFINITY);
    if (!ANY_LANE(below | ~finite))
        return NAME(split_normal)(x, exponent);
    V e;
    const V m = NAME(split_normal)(CHOOSE(below, x * ALL_WHOLE, x), &e);
    const V special = CHOOSE(x == 0, SPLAT(-INFINITY), CHOOSE(x < 0, SPLAT(NAN), x));
    *exponent = CHOOSE((V_BITS)(x > 0) & finite, CHOOSE(below, e - FRACTION_BITS, e), special);
    return m;
#endif
}

/* Odd and even powers form two chains that run side by side. The last two steps, which decide the
 * accuracy, are Horner's. */
ALWAYS_INLINE V NAME(polynomial)(V x, const T *terms, int count)
{
    const int horner_steps = count > 7 ? 2 : count - 1;
    V sum = SPLAT(terms[count - 1]);
    if (count > 7) {
        const V square = x * x;
        V other = SPLAT(terms[count - 2]);
#pragma GCC unroll 32
        for (int i = count - 3; i >= horner_steps; i--) {
            const V next = MUL_ADD(sum, square, SPLAT(terms[i]));
            sum = other;
            other = next;
        }
        sum = MUL_ADD(sum, x, other);
    }
#pragma GCC unroll 32
    for (int i = horner_steps - 1; i >= 0; i--)
        sum = MUL_ADD(sum, x, SPLAT(terms[i]));
    return sum;
}

/* Touches no more than `count` elements; the other lanes are 0. */
ALWAYS_INLINE V NAME(load)(const T *from, int64_t count)
{
    V x = {0};
    if (count >= LANES)
        memcpy(&x, from, sizeof x);
    else
#if VECTOR_BYTES == 64
        x = X86(maskz_loadu)((1U << count) - 1, from);
#else
        memcpy(&x, from, (size_t)count * sizeof(T));
#endif
    return x;
}

ALWAYS_INLINE void NAME(store)(T *to, V x, int64_t count)
{
    if (count >= LANES)
        memcpy(to, &x, sizeof x);
    else
#if VECTOR_BYTES == 64
        X86(mask_storeu)(to, (1U << count) - 1, x);
#else
        memcpy(to, &x, (size_t)count * sizeof(T));
#endif
}
