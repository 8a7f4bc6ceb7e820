/* Matrix products: for the sizes and dtypes that OpenBLAS is not worth calling for, or lacks. */
#ifndef TY_KERNELS_PRODUCT_H
#define TY_KERNELS_PRODUCT_H

#include "isa.h"

/* Strides count elements, and may be anything. */
typedef struct {
    const void *data;
    int64_t row_stride, column_stride;
} ty_matrix;

/* c (m x n, rows contiguous) = a (m x k) times b (k x n). No size is 0, and c overlaps neither. */
typedef struct {
    int64_t m, n, k;
    ty_matrix a, b;
    void *c;
    int64_t c_stride;
} ty_product;

typedef void (*ty_product_kernel)(const ty_product *product);

enum {
    TY_TINY_PRODUCT = 4
};

/* For float32, float64, int32 and int64. */
struct ty_product_kernels {
    ty_product_kernel general[TY_DTYPE_COUNT];
    /* These two need n = 1 and contiguous b and c, and a's rows or columns to be contiguous. */
    ty_product_kernel rows_by_vector[TY_DTYPE_COUNT];
    ty_product_kernel columns_by_vector[TY_DTYPE_COUNT];
    /* A run of products with n and k at most TY_TINY_PRODUCT, whose results follow each other
     * without gaps. The operands move on by their steps, in elements. */
    void (*tiny[TY_DTYPE_COUNT])(const ty_product *first, int64_t count, int64_t a_step,
                                 int64_t b_step);
};
TY_KERNEL_FAMILY(product)

#endif
