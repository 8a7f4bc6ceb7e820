#include "product.h"

#include <string.h>

#include "copy.h"
#include "variant.h"

#if defined(__AVX2__)
#include <immintrin.h>
#endif

/* A patch of the result stays in registers: WIDE_ROWS x WIDE_VECTORS vectors, or NARROW_ROWS rows
 * of one or two. DEPTH rows of b, as wide as a patch, stay in L1. */
enum {
    WIDE_VECTORS = VECTOR_BYTES == 64 ? 4 : 2,
    WIDE_ROWS = 6,
    NARROW_ROWS = 8,
    DEPTH = 8192 / VECTOR_BYTES
};

#define UNROLLED _Pragma("GCC unroll 8")

#define TEMPLATE "product.inc"
#include "each_type.h"

#define ENTRIES(stem) FLOAT_ENTRIES(stem), [TY_INT32] = stem##_i32, [TY_INT64] = stem##_i64

KERNEL_TABLE(product) = {.general = {ENTRIES(general)},
                         .rows_by_vector = {ENTRIES(rows_by_vector)},
                         .columns_by_vector = {ENTRIES(columns_by_vector)},
                         .tiny = {ENTRIES(tiny)}};
