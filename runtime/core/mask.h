/* Compaction: keeps the elements where a mask is true, in row-major order. */
#ifndef TY_CORE_MASK_H
#define TY_CORE_MASK_H

#include "lattice.h"

/* A mask with its true elements counted piece by piece, so that pieces can be written at once. */
typedef struct {
    ty_tensor *flags;
    int64_t count, pieces;
    int64_t *before; /* how many are true before each piece, and then in all */
} ty_mask;

/* `x` has any dtype, and is true where it is not zero. */
ty_status ty_mask_open(ty_mask *mask, ty_tensor *x);
void ty_mask_close(ty_mask *mask);

/* Writes the kept elements of `x`, which has the mask's shape. */
ty_status ty_mask_elements(const ty_mask *mask, void *out, ty_tensor *x);

/* Writes where the kept elements would lie with these strides, starting from `base`. */
ty_status ty_mask_offsets(const ty_mask *mask, int64_t *out, const int64_t *strides, int64_t base);

#endif
