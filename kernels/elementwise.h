/* Elementwise operations and casts. */
#ifndef TY_KERNELS_ELEMENTWISE_H
#define TY_KERNELS_ELEMENTWISE_H

#include "isa.h"

/* Computes n elements. Operands that the operation lacks are ignored. `out` may equal an operand of
 * its own width, and otherwise overlaps none. */
typedef void (*ty_map_kernel)(void *out, const void *a, const void *b, const void *c, int64_t n);

struct ty_elementwise_kernels {
    /* By the operands' dtype; NULL outside an operation's domain, and where transcendental.h has
     * the kernel. */
    const ty_map_kernel *map[TY_DTYPE_COUNT];
};
TY_KERNEL_FAMILY(elementwise)

struct ty_cast_kernels {
    /* [to][from]. Half precision converts only to float32, and from float32 and float64. */
    const ty_map_kernel *convert[TY_DTYPE_COUNT];
};
TY_KERNEL_FAMILY(cast)

#endif
