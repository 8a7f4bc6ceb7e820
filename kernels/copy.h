/* Moves elements between strided memory and contiguous blocks. */
#ifndef TY_KERNELS_COPY_H
#define TY_KERNELS_COPY_H

#include "isa.h"

/* The block is rows x columns and contiguous. Strides are the other side's, in elements. */
typedef void (*ty_copy_kernel)(void *to, const void *from, int64_t rows, int64_t columns,
                               int64_t row_stride, int64_t column_stride);

struct ty_copy_kernels {
    /* By element size in bytes: 1, 2, 4 or 8. */
    ty_copy_kernel gather[9];
    ty_copy_kernel scatter[9];
    void (*fill[9])(void *to, const void *value, int64_t n);
    /* A memcpy that bypasses the caches. Fence before another thread reads the result. */
    void (*stream)(void *to, const void *from, int64_t bytes);
};
TY_KERNEL_FAMILY(copy)

#endif
