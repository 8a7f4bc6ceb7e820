/* Computes a tensor, deferred or not, into memory. */
#ifndef TY_CORE_STORE_H
#define TY_CORE_STORE_H

#include "tensor.h"

/* These two expect ty_store_reused to have seen `source`, which broadcasts to the destination. */

/* Writes `source` to the stored tensor `target`. It may read the target only at the position that
 * is being written. Cancellation stops it only before it starts. */
ty_status ty_compute_into(ty_tensor *target, ty_tensor *source);

/* A new stored tensor with the values of `source`, and the dtype, shape and strides of `model`,
 * which has no gaps. */
ty_status ty_compute_like(ty_tensor **result, const ty_tensor *model, ty_tensor *source);

/* A new reference to `x` if it already is row-major and of `dtype`, otherwise to such a copy;
 * stored either way. For operations that need all elements at once. */
ty_status ty_contiguous(ty_tensor **result, ty_tensor *x, ty_dtype dtype);

#endif
