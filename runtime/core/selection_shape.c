/* Checks the keys of a selection, and works out its shape. */
#include "selection.h"

ty_status ty_check_keys(ty_context *context, const ty_tensor *x, const ty_keys *keys)
{
    const char *name = keys->name;
    TY_TRY(ty_check_tensor(context, name, x));
    const bool along = keys->flags & TY_ALONG;
    if (!keys->keys || keys->count < 1 || (along && keys->count > 1))
        return ty_fail(context, TY_BAD_ARGUMENT, "%s: cannot select by %d keys", name,
                       keys->keys ? keys->count : 0);
    int64_t axes = 0;
    for (int i = 0; i < keys->count; i++) {
        const ty_tensor *key = keys->keys[i];
        TY_TRY(ty_check_tensor(context, name, key));
        if (key->dtype == TY_BOOL && (along || keys->count > 1))
            return ty_fail(context, TY_BAD_ARGUMENT, "%s: expected positions, got bool", name);
        axes += key->dtype == TY_BOOL ? key->ndim : 1;
    }
    if (keys->axis < 0 || keys->axis + axes > x->ndim)
        return ty_fail(context, TY_BAD_ARGUMENT, "%s: the keys need more axes than shape %s has",
                       name, ty_shape_text(x->ndim, x->shape).text);
    return TY_OK;
}

/* Sets the shape, given what replaces axes first..end of `x`. */
static ty_status lay_out(ty_selection *selection, int first, int end, int ndim,
                         const int64_t *shape)
{
    const ty_tensor *x = selection->x;
    const char *name = selection->keys->name;
    selection->ndim = x->ndim - (end - first) + ndim;
    if (selection->ndim > TY_MAX_DIMS)
        return ty_check_shape(x->context, name, selection->ndim, NULL);
    for (int axis = 0; axis < selection->ndim; axis++) {
        const int after = axis - first - ndim;
        selection->shape[axis] = after >= 0     ? x->shape[end + after]
                                 : axis < first ? x->shape[axis]
                                                : shape[axis - first];
    }
    TY_TRY(ty_check_shape(x->context, name, selection->ndim, selection->shape));
    ty_lattice_init(&selection->outer, first, x->shape, x->strides);
    ty_lattice_init(&selection->inner, x->ndim - end, x->shape + end, x->strides + end);
    selection->picked = 1;
    for (int axis = 0; axis < ndim; axis++)
        selection->picked *= shape[axis];
    selection->group = selection->picked * selection->inner.size;
    selection->size = selection->outer.size * selection->group;
    selection->workers = ty_workers_for(x->context, selection->size, TY_MOVE_COST);
    return TY_OK;
}

static ty_status lay_out_positions(ty_selection *selection)
{
    const ty_keys *keys = selection->keys;
    int ndim;
    int64_t shape[TY_MAX_DIMS];
    TY_TRY(ty_broadcast_shapes(keys->name, "positions of shapes", &ndim, shape, keys->count,
                               keys->keys));
    selection->walk.ndim = ndim;
    selection->walk.shape = selection->shape + keys->axis;
    return lay_out(selection, keys->axis, keys->axis + keys->count, ndim, shape);
}

/* Every element is picked, at an offset that is its line's plus its position's. */
static ty_status lay_out_along(ty_selection *selection)
{
    const ty_tensor *x = selection->x;
    const ty_tensor *key = selection->keys->keys[0];
    const int along = selection->keys->axis;
    int64_t shape[TY_MAX_DIMS];
    int64_t strides[TY_MAX_DIMS];
    bool fits = key->ndim == x->ndim;
    for (int axis = 0; fits && axis < x->ndim; axis++) {
        shape[axis] = axis == along ? key->shape[axis] : x->shape[axis];
        strides[axis] = axis == along ? 0 : x->strides[axis];
        fits = key->shape[axis] == shape[axis] || key->shape[axis] == 1;
    }
    if (!fits)
        return ty_fail(x->context, TY_BAD_ARGUMENT, "%s: positions of shape %s do not fit shape %s",
                       selection->keys->name, ty_shape_text(key->ndim, key->shape).text,
                       ty_shape_text(x->ndim, x->shape).text);
    TY_TRY(lay_out(selection, 0, x->ndim, x->ndim, shape));
    ty_lattice_init(&selection->lines, x->ndim, shape, strides);
    selection->group = 1;
    for (int axis = along; axis < x->ndim; axis++)
        selection->group *= shape[axis];
    selection->walk.ndim = x->ndim;
    selection->walk.shape = selection->shape;
    return TY_OK;
}

ty_status ty_selection_lay_out(ty_selection *selection, int64_t trues)
{
    const ty_keys *keys = selection->keys;
    if (keys->keys[0]->dtype == TY_BOOL)
        return lay_out(selection, keys->axis, keys->axis + keys->keys[0]->ndim, 1, &trues);
    return keys->flags & TY_ALONG ? lay_out_along(selection) : lay_out_positions(selection);
}
