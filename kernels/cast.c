#include "elementwise.h"
#include "half.h"
#include "variant.h"

#if defined(__F16C__)
#include <immintrin.h>
#endif

#define CAST(name, to, from, formula)                                                    \
    static void name(void *out, const void *in, const void *b, const void *c, int64_t n) \
    {                                                                                    \
        (void)b, (void)c;                                                                \
        INDEPENDENT                                                                      \
        for (int64_t i = 0; i < n; i++) {                                                \
            const from x = ((const from *)in)[i];                                        \
            ((to *)out)[i] = (formula);                                                  \
        }                                                                                \
    }

CAST(widen_bfloat16, float, uint16_t, float_of_bfloat16(x))
CAST(bfloat16_from_f32, uint16_t, float, bfloat16_of_float(x))
CAST(bfloat16_from_f64, uint16_t, double, bfloat16_of_float(odd_float_of_double(x)))
CAST(float16_from_f64, uint16_t, double, float16_of_float(odd_float_of_double(x)))

#if defined(__F16C__)
static void widen_float16(void *out, const void *in, const void *b, const void *c, int64_t n)
{
    (void)b, (void)c;
    const uint16_t *halves = in;
    float *floats = out;
    int64_t i = 0;
#if defined(__AVX512F__)
    for (; i + 16 <= n; i += 16)
        _mm512_storeu_ps(floats + i,
                         _mm512_cvtph_ps(_mm256_loadu_si256((const void *)(halves + i))));
#endif
    for (; i + 8 <= n; i += 8)
        _mm256_storeu_ps(floats + i, _mm256_cvtph_ps(_mm_loadu_si128((const void *)(halves + i))));
    for (; i < n; i++)
        floats[i] = _cvtsh_ss(halves[i]);
}

static void float16_from_f32(void *out, const void *in, const void *b, const void *c, int64_t n)
{
    (void)b, (void)c;
    const float *floats = in;
    uint16_t *halves = out;
    int64_t i = 0;
#if defined(__AVX512F__)
    for (; i + 16 <= n; i += 16)
        _mm256_storeu_si256((void *)(halves + i), _mm512_cvtps_ph(_mm512_loadu_ps(floats + i), 0));
#endif
    for (; i + 8 <= n; i += 8)
        _mm_storeu_si128((void *)(halves + i), _mm256_cvtps_ph(_mm256_loadu_ps(floats + i), 0));
    for (; i < n; i++)
        halves[i] = _cvtss_sh(floats[i], 0);
}
#else
CAST(widen_float16, float, uint16_t, float_of_float16(x))
CAST(float16_from_f32, uint16_t, float, float16_of_float(x))
#endif

static const ty_map_kernel casts_to_float16[TY_DTYPE_COUNT] = {FLOAT_ENTRIES(float16_from)};
static const ty_map_kernel casts_to_bfloat16[TY_DTYPE_COUNT] = {FLOAT_ENTRIES(bfloat16_from)};

#define TEMPLATE "cast.inc"
#include "each_type.h"

KERNEL_TABLE(cast) = {
    .convert = {
        ALL_ENTRIES(casts_to), [TY_FLOAT16] = casts_to_float16, [TY_BFLOAT16] = casts_to_bfloat16}};
