/* Elementwise operations and reductions. Dtypes and broadcasting follow NumPy 2. */
#ifndef TYCHO_COMPUTE_H
#define TYCHO_COMPUTE_H

#include "tycho/core.h"

/* op(a, b, c), with NULL for the operands that `op` lacks. A large result is deferred: it is
 * computed inside whatever reads it, with the values that it would have had now. */
TY_API ty_status ty_map(ty_context *context, ty_tensor **result, ty_op op, ty_tensor *a,
                        ty_tensor *b, ty_tensor *c);

/* The same, written to `out`, which may overlap the operands. The result may be narrowed to fit,
 * but not made a lesser kind (float to integer, signed to unsigned, number to bool). */
TY_API ty_status ty_map_into(ty_context *context, ty_tensor *out, ty_op op, ty_tensor *a,
                             ty_tensor *b, ty_tensor *c);

/* A converted copy, deferred like ty_map. Integers wrap. Floats truncate to integers and saturate,
 * and NaN gives 0. */
TY_API ty_status ty_cast(ty_context *context, ty_tensor **result, ty_tensor *x, ty_dtype dtype);

/* A row-major copy. */
TY_API ty_status ty_copy(ty_context *context, ty_tensor **result, ty_tensor *x);

/* Writes `source`, broadcast and converted, to `target`. They may overlap. */
TY_API ty_status ty_assign(ty_context *context, ty_tensor *target, ty_tensor *source);

/* Computes and stores `x` if it is deferred. With NULL, does so for each deferred tensor whose
 * released inputs take more memory than its values would. */
TY_API ty_status ty_eval(ty_context *context, ty_tensor *x);

typedef int32_t ty_reduction;
enum {
    TY_SUM,
    TY_PROD,
    TY_MEAN,
    TY_VAR,
    TY_STD,
    TY_MIN,
    TY_MAX,
    TY_NANMIN,
    TY_NANMAX,
    TY_ANY,
    TY_ALL,
    TY_REDUCTION_COUNT
};

/* Reduces the axes whose bits are set in `axes`; UINT32_MAX means all. A variance divides by the
 * count less `ddof`. */
TY_API ty_status ty_reduce(ty_context *context, ty_tensor **result, ty_reduction reduction,
                           ty_tensor *x, uint32_t axes, bool keepdims, double ddof);

#endif
