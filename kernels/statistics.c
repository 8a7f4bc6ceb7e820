#include "statistics.h"

#include <string.h>

#include "variant.h"

#if defined(__AVX2__)
#include <immintrin.h>
#endif

typedef int8_t byte_vector __attribute__((vector_size(VECTOR_BYTES)));

/* The first nonzero byte of a comparison's result, or VECTOR_BYTES. */
ALWAYS_INLINE int first_set_byte(byte_vector marks)
{
#if defined(__AVX512F__)
    return (int)_tzcnt_u64(_mm512_movepi8_mask((__m512i)marks));
#elif defined(__AVX2__)
    return (int)_tzcnt_u32((unsigned)_mm256_movemask_epi8((__m256i)marks));
#else
    uint64_t halves[2];
    memcpy(halves, &marks, sizeof halves);
    if (halves[0])
        return __builtin_ctzll(halves[0]) / 8;
    return halves[1] ? 8 + __builtin_ctzll(halves[1]) / 8 : VECTOR_BYTES;
#endif
}

#define TEMPLATE "statistics.inc"
#include "each_type.h"

KERNEL_TABLE(statistics) = {.of = {ALL_ENTRIES(statistics)}};
