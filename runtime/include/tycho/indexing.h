/* Selecting elements by position or by mask, and joining tensors. */
#ifndef TYCHO_INDEXING_H
#define TYCHO_INDEXING_H

#include "tycho/core.h"

/* A selection names elements of `x` by `count` tensors of `keys`, in one of three ways:
 *
 * - Positions, one tensor for each axis from `axis` on. They are whole numbers of any dtype but
 *   bool, and negative ones count from the end. Their broadcast shape replaces those axes.
 * - One bool mask, with the shape of the axes from `axis` on. One axis, as long as the number of
 *   true elements, replaces those.
 * - With TY_ALONG, one tensor of positions with the rank of `x`, which broadcasts to its other
 * axes. Each position picks from its own line along `axis`.
 *
 * `name` starts the message of a failure. */
enum {
    TY_FROM_ONE = 1, /* the first position is 1 */
    TY_ALONG = 2,
    TY_ACCUMULATE = 4 /* a scatter adds its values; a gather ignores this */
};

/* A copy of the selection. */
TY_API ty_status ty_gather(ty_context *context, ty_tensor **result, const char *name, ty_tensor *x,
                           int32_t axis, int32_t count, ty_tensor *const *keys, uint32_t flags);

/* A copy of `x` with `values`, broadcast to the selection and converted, written there. An element
 * that is selected more than once takes its values in row-major order. */
TY_API ty_status ty_scatter(ty_context *context, ty_tensor **result, const char *name, ty_tensor *x,
                            int32_t axis, int32_t count, ty_tensor *const *keys, uint32_t flags,
                            ty_tensor *values);

/* The same in `x` itself, which may overlap the keys and values. */
TY_API ty_status ty_scatter_into(ty_context *context, const char *name, ty_tensor *x, int32_t axis,
                                 int32_t count, ty_tensor *const *keys, uint32_t flags,
                                 ty_tensor *values);

/* The int64 positions of the elements that are not zero, counted from `origin`: a row for each axis
 * of `x`, and a column for each element in row-major order. */
TY_API ty_status ty_nonzero(ty_context *context, ty_tensor **result, ty_tensor *x, int64_t origin);

/* Joins tensors that have the same sizes on every other axis, in their promoted dtype. */
TY_API ty_status ty_concatenate(ty_context *context, ty_tensor **result, int32_t count,
                                ty_tensor *const *parts, int32_t axis);

#endif
