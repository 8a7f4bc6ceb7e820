/* Runs a batch of matrix products: picks the kernel, and cuts the work into pieces. */
#ifndef TY_CORE_MULTIPLY_H
#define TY_CORE_MULTIPLY_H

#include "kernels/product.h"
#include "tensor.h"

/* Products whose results follow each other in memory, in row-major order of the batch. */
typedef struct {
    ty_product first;
    ty_dtype dtype; /* float32, float64, int32 or int64 */
    int64_t count;
    int ndim;
    int64_t shape[TY_MAX_DIMS], a_strides[TY_MAX_DIMS], b_strides[TY_MAX_DIMS];
} ty_products;

/* Into how many slices a long inner axis is cut, so that threads can share a small result. */
int64_t ty_product_slices(const ty_products *products);

/* Writes the whole batch once per slice; the answer is the sum of those. No size is 0. */
ty_status ty_multiply(ty_context *context, const ty_products *products, int64_t slices);

#endif
