/* Kernel sets. Each kernels/NAME.c is compiled once per set and defines one table of functions. */
#ifndef TY_KERNELS_ISA_H
#define TY_KERNELS_ISA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tycho/enums.h"

typedef enum {
    TY_ISA_BASELINE,
    TY_ISA_AVX2,   /* with FMA, F16C and BMI2 */
    TY_ISA_AVX512, /* F, VL, BW, DQ and CD */
    TY_ISA_COUNT
} ty_isa;

/* Follows the definition of `struct ty_FAMILY_kernels`, and declares ty_FAMILY_kernels(isa), which
 * returns that family's table. */
#if defined(__x86_64__)
#define TY_KERNEL_FAMILY(family)                                                          \
    extern const struct ty_##family##_kernels ty_##family##_baseline, ty_##family##_avx2, \
        ty_##family##_avx512;                                                             \
    static inline const struct ty_##family##_kernels *ty_##family##_kernels(ty_isa isa)   \
    {                                                                                     \
        if (isa == TY_ISA_AVX512)                                                         \
            return &ty_##family##_avx512;                                                 \
        return isa == TY_ISA_AVX2 ? &ty_##family##_avx2 : &ty_##family##_baseline;        \
    }
#else
#define TY_KERNEL_FAMILY(family)                                                        \
    extern const struct ty_##family##_kernels ty_##family##_baseline;                   \
    static inline const struct ty_##family##_kernels *ty_##family##_kernels(ty_isa isa) \
    {                                                                                   \
        (void)isa;                                                                      \
        return &ty_##family##_baseline;                                                 \
    }
#endif

#endif
