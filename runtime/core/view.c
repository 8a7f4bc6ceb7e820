/* Views: other shapes and strides over the same storage. */
#include <stdlib.h>

#include "walk.h"

bool ty_may_coincide(const ty_tensor *x)
{
    if (x->row_major)
        return false;
    const ty_walk walk = ty_walk_in_memory(x);
    int64_t reach = 0;
    for (int place = x->ndim - 1; place >= 0; place--) {
        const int axis = walk.order[place];
        if (x->shape[axis] > 1 && llabs(x->strides[axis]) <= reach)
            return true;
        reach += llabs(x->strides[axis]) * (x->shape[axis] - 1);
    }
    return false;
}

static ty_status share(ty_tensor **result, ty_tensor *x, int ndim, const int64_t *shape,
                       const int64_t *strides, int64_t offset)
{
    if (x->expression)
        TY_TRY(ty_eval(x->context, x));
    ty_tensor *view = ty_header(x->context, x->dtype, ndim, shape, strides);
    if (!view)
        return TY_OUT_OF_MEMORY;
    ty_attach(view, x->storage, x->offset + offset);
    view->read_only = x->read_only;
    *result = view;
    return TY_OK;
}

/* Whether the view's axes that run along `axis` stay within its `size` positions. */
static bool stays_within(int64_t size, int axis, int64_t start, int ndim, const int64_t *shape,
                         const int64_t *axes, const int64_t *steps)
{
    int64_t ends[2] = {start, start};
    for (int k = 0; k < ndim; k++) {
        const int64_t step = steps ? steps[k] : 1;
        int64_t reach;
        if (axes[k] == axis && (__builtin_mul_overflow(step, shape[k] - 1, &reach) ||
                                __builtin_add_overflow(ends[step > 0], reach, &ends[step > 0])))
            return false;
    }
    return ends[0] >= 0 && ends[1] < size;
}

ty_status ty_view(ty_context *context, ty_tensor **result, ty_tensor *x, int32_t ndim,
                  const int64_t *shape, const int64_t *axes, const int64_t *steps,
                  const int64_t *starts)
{
    TY_TRY(ty_check_output(context, "view", result));
    TY_TRY(ty_check_tensor(context, "view", x));
    TY_TRY(ty_check_shape(context, "view", ndim, shape));
    bool empty = false;
    for (int k = 0; k < ndim; k++) {
        if (!axes || axes[k] < -1 || axes[k] >= x->ndim)
            return ty_fail(context, TY_BAD_ARGUMENT, "view: axis %d follows no axis of shape %s", k,
                           ty_shape_text(x->ndim, x->shape).text);
        empty |= shape[k] == 0;
    }
    if (empty)
        return share(result, x, ndim, shape, NULL, 0);

    int64_t offset = 0;
    for (int axis = 0; axis < x->ndim; axis++) {
        const int64_t start = starts ? starts[axis] : 0;
        if (!stays_within(x->shape[axis], axis, start, ndim, shape, axes, steps))
            return ty_fail(context, TY_BAD_ARGUMENT, "view: shape %s reaches outside shape %s",
                           ty_shape_text(ndim, shape).text, ty_shape_text(x->ndim, x->shape).text);
        offset += start * x->strides[axis];
    }
    int64_t strides[TY_MAX_DIMS];
    uint64_t followed = 0;
    bool distinct = true; /* each axis moves along its own, so elements are as distinct as in x */
    for (int k = 0; k < ndim; k++) {
        strides[k] =
            axes[k] < 0 || shape[k] == 1 ? 0 : x->strides[axes[k]] * (steps ? steps[k] : 1);
        const uint64_t bit = (uint64_t)1 << (axes[k] + 1);
        distinct &= shape[k] == 1 || (strides[k] != 0 && !(followed & bit));
        followed |= bit;
    }
    TY_TRY(share(result, x, ndim, shape, strides, offset));
    (*result)->read_only |= !distinct && ty_may_coincide(*result);
    return TY_OK;
}

/* Finds strides for a new shape by splitting the merged runs of a stored tensor. Fails if an axis
 * would straddle two runs. */
static bool split_runs(int64_t *strides, const ty_tensor *x, int ndim, const int64_t *shape)
{
    ty_run runs[TY_MAX_DIMS] = {{0}};
    const ty_walk walk = ty_walk_row_major(x);
    ty_track_of(runs, &walk, x);
    int next = 0;
    ty_run run = {1, 1};
    for (int axis = ndim - 1; axis >= 0; axis--) {
        if (run.size == 1 && shape[axis] > 1)
            run = runs[next++];
        if (run.size % shape[axis] != 0)
            return false;
        strides[axis] = run.stride;
        run.stride *= shape[axis];
        run.size /= shape[axis];
    }
    return true;
}

static ty_status resolve_shape(int64_t *resolved, const ty_tensor *x, int ndim,
                               const int64_t *shape)
{
    if (ndim < 0 || ndim > TY_MAX_DIMS || (ndim > 0 && !shape)) {
        (void)ty_check_shape(x->context, "reshape", ndim, shape); /* for its message */
        return TY_BAD_ARGUMENT;
    }
    int unknown = -1;
    for (int axis = 0; axis < ndim; axis++) {
        if (shape[axis] == -1 && unknown >= 0)
            return ty_fail(x->context, TY_BAD_ARGUMENT, "reshape: shape %s has more than one -1",
                           ty_shape_text(ndim, shape).text);
        unknown = shape[axis] == -1 ? axis : unknown;
        resolved[axis] = shape[axis] == -1 ? 1 : shape[axis];
    }
    TY_TRY(ty_check_shape(x->context, "reshape", ndim, resolved));
    int64_t known = 1;
    for (int axis = 0; axis < ndim; axis++)
        known *= resolved[axis];
    if (unknown >= 0 ? known == 0 || x->size % known != 0 : known != x->size)
        return ty_fail(x->context, TY_BAD_ARGUMENT, "reshape: cannot make shape %s from %s",
                       ty_shape_text(ndim, shape).text, ty_shape_text(x->ndim, x->shape).text);
    if (unknown >= 0)
        resolved[unknown] = x->size / known;
    return TY_OK;
}

ty_status ty_reshape(ty_context *context, ty_tensor **result, ty_tensor *x, int32_t ndim,
                     const int64_t *shape)
{
    TY_TRY(ty_check_output(context, "reshape", result));
    TY_TRY(ty_check_tensor(context, "reshape", x));
    int64_t resolved[TY_MAX_DIMS] = {0};
    TY_TRY(resolve_shape(resolved, x, ndim, shape));
    if (x->row_major)
        return share(result, x, ndim, resolved, NULL, 0);

    TY_TRY(ty_eval(context, x));
    int64_t strides[TY_MAX_DIMS];
    if (split_runs(strides, x, ndim, resolved))
        return share(result, x, ndim, resolved, strides, 0);

    ty_tensor *copy;
    TY_TRY(ty_copy(context, &copy, x));
    const ty_status status = share(result, copy, ndim, resolved, NULL, 0);
    ty_release(copy);
    return status;
}
