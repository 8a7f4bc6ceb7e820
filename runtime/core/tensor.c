#include "tensor.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "bins.h"
#include "expression.h"
#include "external.h"
#include "memory.h"

ty_text ty_shape_text(int ndim, const int64_t *shape)
{
    ty_text result = {"["};
    size_t length = 1;
    int axis = 0;
    for (; axis < ndim && length + 32 < sizeof result.text; axis++)
        length += (size_t)snprintf(result.text + length, sizeof result.text - length, "%s%" PRId64,
                                   axis ? ", " : "", shape[axis]);
    (void)snprintf(result.text + length, sizeof result.text - length, axis < ndim ? ", ...]" : "]");
    return result;
}

ty_status ty_check_shape(ty_context *context, const char *name, int ndim, const int64_t *shape)
{
    if (ndim < 0 || ndim > TY_MAX_DIMS)
        return ty_fail(context, TY_BAD_ARGUMENT, "%s: %d axes, but the limit is %d", name, ndim,
                       TY_MAX_DIMS);
    if (ndim > 0 && !shape)
        return ty_fail(context, TY_BAD_ARGUMENT, "%s: the shape is NULL", name);
    int64_t span = 1; /* leaves out zeros, so that an empty tensor's strides are bounded too */
    for (int axis = 0; axis < ndim; axis++) {
        if (shape[axis] < 0)
            return ty_fail(context, TY_BAD_ARGUMENT, "%s: shape %s has a negative size", name,
                           ty_shape_text(ndim, shape).text);
        if (__builtin_mul_overflow(span, ty_max(shape[axis], 1), &span) || span > TY_MAX_BYTES)
            return ty_fail(context, TY_BAD_ARGUMENT, "%s: shape %s has more than 2^47 elements",
                           name, ty_shape_text(ndim, shape).text);
    }
    return TY_OK;
}

bool ty_same_shape(const ty_tensor *a, const ty_tensor *b)
{
    bool same = a->ndim == b->ndim;
    for (int axis = 0; same && axis < a->ndim; axis++)
        same = a->shape[axis] == b->shape[axis];
    return same;
}

ty_status ty_broadcast_shapes(const char *name, const char *what, int *ndim, int64_t *shape,
                              int count, ty_tensor *const *tensors)
{
    ty_context *context = tensors[0]->context;
    *ndim = 0;
    for (int i = 0; i < count; i++)
        *ndim = (int)ty_max(*ndim, tensors[i]->ndim);
    for (int axis = 0; axis < *ndim; axis++) {
        const ty_tensor *decider = NULL;
        shape[axis] = 1;
        for (int i = 0; i < count; i++) {
            const ty_tensor *x = tensors[i];
            const int own_axis = axis - (*ndim - x->ndim);
            if (own_axis < 0 || x->shape[own_axis] == 1)
                continue;
            if (decider && x->shape[own_axis] != shape[axis])
                return ty_fail(context, TY_BAD_ARGUMENT, "%s: %s %s and %s do not broadcast", name,
                               what, ty_shape_text(decider->ndim, decider->shape).text,
                               ty_shape_text(x->ndim, x->shape).text);
            decider = x;
            shape[axis] = x->shape[own_axis];
        }
    }
    return ty_check_shape(context, name, *ndim, shape);
}

static int64_t header_bytes(int ndim)
{
    return (int64_t)(sizeof(ty_tensor) + 2 * sizeof(int64_t) * (size_t)ndim);
}

ty_tensor *ty_header(ty_context *context, ty_dtype dtype, int ndim, const int64_t *shape,
                     const int64_t *strides)
{
    ty_tensor *x = ty_alloc(context, header_bytes(ndim));
    if (!x)
        return NULL;
    *x = (ty_tensor){.context = context,
                     .strides = x->shape + ndim,
                     .references = 1,
                     .dtype = (uint8_t)dtype,
                     .ndim = (uint8_t)ndim};
    int64_t size = 1;
    bool row_major = true;
    for (int axis = ndim - 1; axis >= 0; axis--) {
        const int64_t stride = strides && shape[axis] > 1 ? strides[axis] : size;
        row_major &= stride == size;
        x->shape[axis] = shape[axis];
        x->strides[axis] = stride;
        size *= shape[axis];
    }
    x->size = size;
    x->row_major = row_major || size == 0;
    return x;
}

ty_storage *ty_storage_new(ty_context *context, int64_t bytes, bool zeroed)
{
    ty_storage *storage = ty_alloc(context, sizeof *storage);
    if (!storage)
        return NULL;
    char *data = zeroed ? ty_alloc_zeroed(context, bytes) : ty_alloc(context, bytes);
    if (!data) {
        ty_free(context, storage, sizeof *storage);
        return NULL;
    }
    *storage = (ty_storage){.data = data, .bytes = bytes};
    list_init(&storage->readers);
    return storage;
}

void ty_storage_free(ty_context *context, ty_storage *storage)
{
    if (storage->bins)
        ty_forget_bins(context, storage);
    if (storage->loan)
        ty_end_loan(context, storage);
    ty_free(context, storage->data, storage->bytes);
    ty_free(context, storage, sizeof *storage);
}

void ty_attach(ty_tensor *x, ty_storage *storage, int64_t offset)
{
    x->storage = storage;
    x->offset = offset;
    storage->tensors++;
    storage->holders += x->references > 0;
}

static ty_status allocate(ty_tensor **result, ty_tensor *x, bool zeroed)
{
    if (!x)
        return TY_OUT_OF_MEMORY;
    ty_storage *storage = ty_storage_new(x->context, x->size * ty_dtype_bytes(x->dtype), zeroed);
    if (!storage) {
        ty_release(x);
        return TY_OUT_OF_MEMORY;
    }
    ty_attach(x, storage, 0);
    *result = x;
    return TY_OK;
}

__attribute__((flatten)) ty_status ty_empty(ty_context *context, ty_tensor **result, ty_dtype dtype,
                                            int ndim, const int64_t *shape, const int64_t *strides)
{
    return allocate(result, ty_header(context, dtype, ndim, shape, strides), false);
}

ty_status ty_new(ty_context *context, ty_tensor **result, ty_dtype dtype, int32_t ndim,
                 const int64_t *shape, const void *values)
{
    TY_TRY(ty_check_output(context, "tensor", result));
    TY_TRY(ty_check_dtype(context, "tensor", dtype));
    TY_TRY(ty_check_shape(context, "tensor", ndim, shape));
    TY_TRY(allocate(result, ty_header(context, dtype, ndim, shape, NULL), !values));
    const ty_storage *storage = (*result)->storage;
    if (values && dtype == TY_BOOL) /* kernels rely on 0 and 1 */
        ty_cast_kernel(context, TY_BOOL, TY_UINT8)(storage->data, values, NULL, NULL,
                                                   storage->bytes);
    else if (values)
        memcpy(storage->data, values, (size_t)storage->bytes);
    return TY_OK;
}

void ty_retain(ty_tensor *x)
{
    if (x && x->references++ == 0 && x->storage)
        x->storage->holders++;
}

void ty_destroy(ty_tensor *x)
{
    ty_context *context = x->context;
    if (x->expression)
        ty_drop_expression(x);
    if (x->storage && --x->storage->tensors == 0)
        ty_storage_free(context, x->storage);
    ty_free(context, x, header_bytes(x->ndim));
}

__attribute__((flatten)) void ty_release(ty_tensor *x)
{
    if (!x || --x->references > 0)
        return;
    ty_context *context = x->context;
    if (x->storage)
        x->storage->holders--;
    if (x->uses == 0)
        ty_destroy(x);
    if (context->closed)
        ty_context_finish(context);
}

ty_dtype ty_dtype_of(const ty_tensor *x)
{
    return x ? x->dtype : -1;
}

int32_t ty_ndim(const ty_tensor *x)
{
    return x ? x->ndim : -1;
}

int64_t ty_size(const ty_tensor *x)
{
    return x ? x->size : -1;
}

const int64_t *ty_shape(const ty_tensor *x)
{
    return x ? x->shape : NULL;
}

const int64_t *ty_strides(const ty_tensor *x)
{
    return x ? x->strides : NULL;
}
