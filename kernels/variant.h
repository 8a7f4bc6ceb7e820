/* What a kernel source knows about the kernel set that it is being compiled for. */
#ifndef TY_KERNELS_VARIANT_H
#define TY_KERNELS_VARIANT_H

#include "isa.h"

#define PASTE_TOKENS(a, b) a##b
#define PASTE(a, b) PASTE_TOKENS(a, b)

/* The build defines TY_VARIANT as baseline, avx2 or avx512. */
#define KERNEL_TABLE(family) const struct ty_##family##_kernels PASTE(ty_##family##_, TY_VARIANT)

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* Precedes a loop whose output either is one of its inputs or overlaps none of them. */
#if defined(__clang__)
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

/* Asks for what lies a little further on than these bytes. The processor's own prefetching keeps
 * too few lines in flight to reach the memory's bandwidth. */
ALWAYS_INLINE void prefetch_ahead(const void *from, int64_t bytes)
{
    for (int64_t line = 0; line < bytes; line += 64)
        __builtin_prefetch((const char *)from + 2048 + line);
}

/* For templates included through each_type.h: NAME(sum) is sum_f32, sum_i8, ... */
#define NAME(stem) PASTE(stem##_, SUFFIX)

/* Table initialisers for functions named by NAME. */
#define FLOAT_ENTRIES(stem) [TY_FLOAT32] = stem##_f32, [TY_FLOAT64] = stem##_f64
#define INTEGER_ENTRIES(stem)                                                  \
    [TY_INT8] = stem##_i8, [TY_INT16] = stem##_i16, [TY_INT32] = stem##_i32,   \
    [TY_INT64] = stem##_i64, [TY_UINT8] = stem##_u8, [TY_UINT16] = stem##_u16, \
    [TY_UINT32] = stem##_u32, [TY_UINT64] = stem##_u64
#define ALL_ENTRIES(stem) [TY_BOOL] = stem##_b8, INTEGER_ENTRIES(stem), FLOAT_ENTRIES(stem)

#endif
