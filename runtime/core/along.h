/* What operations along one axis share. */
#ifndef TY_CORE_ALONG_H
#define TY_CORE_ALONG_H

#include "fold.h"

static inline ty_status ty_check_along(ty_context *context, const char *name, ty_tensor **result,
                                       const ty_tensor *x, int axis)
{
    TY_TRY(ty_check_output(context, name, result));
    TY_TRY(ty_check_tensor(context, name, x));
    if (axis >= 0 && axis < x->ndim)
        return TY_OK;
    return ty_fail(context, TY_BAD_ARGUMENT, "%s: axis %d is out of range for shape %s", name, axis,
                   ty_shape_text(x->ndim, x->shape).text);
}

/* Makes `axis` the walk's fastest, or else its slowest. The others keep their order. */
static inline void ty_walk_move_axis(ty_walk *walk, int axis, bool fastest)
{
    const ty_walk before = *walk;
    int place = !fastest;
    for (int i = 0; i < before.ndim; i++)
        if (before.order[i] != axis)
            walk->order[place++] = before.order[i];
    walk->order[fastest ? place : 0] = (int8_t)axis;
}

/* Storage in the order of a walk, with `size` elements along `axis`; -1 removes that axis. */
static inline ty_status ty_empty_along(ty_context *context, ty_tensor **result, ty_dtype dtype,
                                       ty_walk walk, int axis, int64_t size)
{
    int64_t shape[TY_MAX_DIMS];
    int64_t strides[TY_MAX_DIMS];
    for (int i = 0; i < walk.ndim; i++)
        shape[i] = i != axis ? walk.shape[i] : size < 0 ? 1 : size;
    if (size > walk.shape[axis])
        TY_TRY(ty_check_shape(context, "tensor", walk.ndim, shape));
    walk.shape = shape;
    ty_walk_strides(strides, &walk);
    for (int i = axis + 1; size < 0 && i < walk.ndim; i++) {
        shape[i - 1] = shape[i];
        strides[i - 1] = strides[i];
    }
    return ty_empty(context, result, dtype, walk.ndim - (size < 0), shape, strides);
}

/* Ends an operation: on success, `values` as `dtype` are its result. Takes over the reference. */
static inline ty_status ty_deliver(ty_status status, ty_tensor **result, ty_tensor *values,
                                   ty_dtype dtype)
{
    if (status == TY_OK && values->dtype == dtype) {
        *result = values;
        return TY_OK;
    }
    if (status == TY_OK)
        status = ty_cast(values->context, result, values, dtype);
    ty_release(values);
    return status;
}

#endif
