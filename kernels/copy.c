#include "copy.h"

#include <string.h>

#include "variant.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

/* Shuffle indices that interleave `count` lanes, from lane `at`, of two vectors of `lanes`. */
#define ZIP_1(at, lanes) (at), (at) + (lanes)
#define ZIP_2(at, lanes) ZIP_1(at, lanes), ZIP_1((at) + 1, lanes)
#define ZIP_4(at, lanes) ZIP_2(at, lanes), ZIP_2((at) + 2, lanes)
#define ZIP_8(at, lanes) ZIP_4(at, lanes), ZIP_4((at) + 4, lanes)

#define TEMPLATE "copy.inc"
#include "each_type.h"

static void stream(void *to, const void *from, int64_t bytes)
{
    char *out = to;
    const char *in = from;
    int64_t i = 0;
#if defined(__x86_64__)
    for (; (uintptr_t)to % VECTOR_BYTES == 0 && i + VECTOR_BYTES <= bytes; i += VECTOR_BYTES) {
#if VECTOR_BYTES == 64
        _mm512_stream_si512((void *)(out + i), _mm512_loadu_si512(in + i));
#elif VECTOR_BYTES == 32
        _mm256_stream_si256((void *)(out + i), _mm256_loadu_si256((const void *)(in + i)));
#else
        _mm_stream_si128((void *)(out + i), _mm_loadu_si128((const void *)(in + i)));
#endif
    }
#endif
    memcpy(out + i, in + i, (size_t)(bytes - i));
}

KERNEL_TABLE(copy) = {
    .gather = {[1] = gather_u8, [2] = gather_u16, [4] = gather_u32, [8] = gather_u64},
    .scatter = {[1] = scatter_u8, [2] = scatter_u16, [4] = scatter_u32, [8] = scatter_u64},
    .fill = {[1] = fill_u8, [2] = fill_u16, [4] = fill_u32, [8] = fill_u64},
    .stream = stream,
};
