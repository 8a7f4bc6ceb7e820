/* Weak scalars: numbers that take on the dtype of the tensors beside them. */
#ifndef TY_CORE_SCALAR_H
#define TY_CORE_SCALAR_H

#include "tensor.h"

/* The dtype that `count` operands are promoted to, where weak ones raise only the kind. */
ty_dtype ty_common_dtype(int count, ty_tensor *const *operands);

/* Whether a value of dtype `from` truncates to an integer within the range of `to`, or `to` is no
 * integer. */
bool ty_fits(ty_dtype to, const void *value, ty_dtype from);

/* Converts one value, and refuses one that does not fit. */
ty_status ty_convert_checked(ty_context *context, const char *name, void *out, ty_dtype to,
                             const void *value, ty_dtype from);

/* A new reference to `x` or, if it is weak, to its value as a tensor of `dtype`. */
ty_status ty_strengthen(ty_context *context, const char *name, ty_tensor **result, ty_tensor *x,
                        ty_dtype dtype);

#endif
