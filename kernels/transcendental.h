/* Kernels for the TY_VECTOR_OP rows of elementwise.def, and for its SPLIT rows on floats. */
#ifndef TY_KERNELS_TRANSCENDENTAL_H
#define TY_KERNELS_TRANSCENDENTAL_H

#include "elementwise.h"

struct ty_transcendental_kernels {
    /* NULL for other operations and dtypes. */
    ty_map_kernel map[TY_DTYPE_COUNT][TY_OP_COUNT];
};
TY_KERNEL_FAMILY(transcendental)

#endif
