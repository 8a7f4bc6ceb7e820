/* Random bits from Threefry, and their conversion to other distributions. Nothing here uses fused
 * multiplication or a maths library, so every kernel set gives the same bits. */
#ifndef TY_KERNELS_RANDOM_H
#define TY_KERNELS_RANDOM_H

#include "isa.h"

/* Counts are multiples of these, which fill whole vectors. */
enum {
    TY_WORD_MULTIPLE = 64,
    TY_REAL_MULTIPLE = 32
};

/* Names an endless sequence of 32-bit words. Words 4i to 4i + 3 are Threefry-4x32-20 of the counter
 * (i, stream) under the key (seed, branch), each number taken as two words, low first. */
typedef struct {
    uint64_t seed, branch, stream;
} ty_sequence;

/* Makes each float32 from one word, or each float64 from two, as `offset + scale * x`. */
typedef void (*ty_real_kernel)(void *out, const uint32_t *words, int64_t n, double offset,
                               double scale, double most);

struct ty_random_kernels {
    /* Words 4 * counter onwards. */
    void (*words)(uint32_t *out, const ty_sequence *sequence, uint64_t counter, int64_t n);
    ty_real_kernel uniform[TY_DTYPE_COUNT]; /* x is in [0, 1); no result exceeds `most` */
    ty_real_kernel normal[TY_DTYPE_COUNT];  /* ignores `most` */
    /* `low` plus the high half of word times `span`. Tells whether any low half was below `least`.
     */
    bool (*integers)(int64_t *out, const uint32_t *words, int64_t n, int64_t low, uint32_t span,
                     uint32_t least);
};
TY_KERNEL_FAMILY(random)

#endif
