/* Exact slots at vector speed. Boundaries are first rounded up into the data's type, after which
 * every comparison is native. Evenly spaced ones are then found by a formula (bucketize_guide.inc),
 * and all others by a branch-free tree over integer keys (bucketize_tree.inc). */
#include "bucketize.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "variant.h"

#if defined(__AVX2__)
#include <immintrin.h>
#endif

enum {
    TREE_CHUNK = 256,  /* Values that descend the tree together, so that their loads overlap. */
    GUIDE_CHUNK = 128, /* Values that are all checked against the cuts if one is in doubt. */
    FEW_CUTS = 15      /* Up to here the tree is as fast as a formula. */
};

ALWAYS_INLINE int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

ALWAYS_INLINE int32_t bit_length(int32_t value)
{
    return value ? 32 - __builtin_clz((unsigned)value) : 0;
}

/* Returns the next `bytes` of `*memory`, and keeps what follows aligned. */
static void *carve(char **memory, size_t bytes)
{
    void *start = *memory;
    *memory += (bytes + TY_SEARCH_ALIGNMENT - 1) / TY_SEARCH_ALIGNMENT * TY_SEARCH_ALIGNMENT;
    return start;
}

/* Fused or not, this never decreases when a non-negative factor or the addend grows. */
#if defined(__FP_FAST_FMAF) || defined(__FMA__)
#define MULTIPLY_ADD(a, b, c) _Generic((a), float : fmaf, double : fma)(a, b, c)
#else
#define MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#endif

/* log2(x) to about 2e-6, for positive normal x. The guide needs a function that never decreases,
 * over all numbers and even after rounding: so all coefficients are positive, and they sum to just
 * under 1. */
ALWAYS_INLINE float monotonic_log2(float x)
{
    int32_t bits;
    memcpy(&bits, &x, sizeof bits);
    bits = bits > 0 ? bits : 0;
    const int32_t mantissa_bits = (bits & 0x007fffff) | 0x3f800000;
    float mantissa;
    memcpy(&mantissa, &mantissa_bits, sizeof mantissa);

    const float u = 2 - mantissa;
    float sum = MULTIPLY_ADD(u * u * u, 0.00776952F, 0.03578705F);
    sum = MULTIPLY_ADD(sum, u, 0.05349383F);
    sum = MULTIPLY_ADD(sum, u, 0.18168884F);
    sum = MULTIPLY_ADD(sum, u, 0.72125976F);
    return (float)((bits >> 23) - 126) - sum * u;
}

#define KEY_BITS 32
#include "bucketize_tree.inc"
#define KEY_BITS 64
#include "bucketize_tree.inc"

#define TEMPLATE "bucketize_typed.inc"
#include "each_type.h"

static bool in_order(const double *values, int64_t n)
{
    int64_t faults = n > 0 && isnan(values[0]);
    for (int64_t i = 1; i < n; i++)
        faults += !(values[i - 1] <= values[i]);
    return faults == 0;
}

KERNEL_TABLE(bucketize) = {
    .in_order = in_order,
    .prepare = {ALL_ENTRIES(prepare)},
    .locate = {ALL_ENTRIES(locate)},
    .bisect = {ALL_ENTRIES(bisect)},
};
