/* Access to single elements. */
#include "scalar.h"
#include "write.h"

static ty_status locate(ty_context *context, int64_t *offset, const ty_tensor *x,
                        const int64_t *position, ty_dtype dtype, const void *value)
{
    TY_TRY(ty_check_tensor(context, "index", x));
    if (!value || (!position && x->ndim > 0))
        return ty_fail(context, TY_BAD_ARGUMENT, "index: the position or value is NULL");
    if (dtype < 0 || dtype >= TY_DTYPE_COUNT)
        return ty_check_dtype(context, "index", dtype);
    *offset = 0;
    for (int axis = 0; axis < x->ndim; axis++) {
        if (position[axis] < 0 || position[axis] >= x->shape[axis])
            return ty_fail(context, TY_BAD_ARGUMENT, "index: position %s is outside shape %s",
                           ty_shape_text(x->ndim, position).text,
                           ty_shape_text(x->ndim, x->shape).text);
        *offset += position[axis] * x->strides[axis] * ty_dtype_bytes(x->dtype);
    }
    return TY_OK;
}

ty_status ty_get_element(ty_context *context, void *value, ty_dtype dtype, ty_tensor *x,
                         const int64_t *position)
{
    int64_t offset;
    TY_TRY(locate(context, &offset, x, position, dtype, value));
    if (x->expression)
        TY_TRY(ty_eval(context, x));
    const char *element = (char *)ty_data(x) + offset;
    ty_convert(value, dtype,
               x->dtype == TY_BOOL ? &(uint8_t){*element != 0} : (const void *)element, x->dtype);
    return TY_OK;
}

ty_status ty_set_element(ty_context *context, ty_tensor *x, const int64_t *position, ty_dtype dtype,
                         const void *value)
{
    int64_t offset;
    TY_TRY(locate(context, &offset, x, position, dtype, value));
    TY_TRY(ty_begin_write(context, "assign", x));
    return ty_convert_checked(context, "assign", (char *)ty_data(x) + offset, x->dtype, value,
                              dtype);
}
