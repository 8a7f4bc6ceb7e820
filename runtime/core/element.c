/* Access to single elements. */
#include <string.h>

#include "scalar.h"
#include "write.h"

__attribute__((cold, noinline)) static ty_status refuse_position(const ty_tensor *x,
                                                                 const int64_t *position)
{
    return ty_fail(x->context, TY_BAD_ARGUMENT, "index: position %s is outside shape %s",
                   ty_shape_text(x->ndim, position).text, ty_shape_text(x->ndim, x->shape).text);
}

static inline ty_status locate(ty_context *context, int64_t *offset, const ty_tensor *x,
                               const int64_t *position, ty_dtype dtype, const void *value)
{
    TY_TRY(ty_check_tensor(context, "index", x));
    if (!value || (!position && x->ndim > 0))
        return ty_fail(context, TY_BAD_ARGUMENT, "index: the position or value is NULL");
    if (dtype < 0 || dtype >= TY_DTYPE_COUNT)
        return ty_check_dtype(context, "index", dtype);
    int64_t elements = 0;
    for (int axis = 0; axis < x->ndim; axis++) {
        if (position[axis] < 0 || position[axis] >= x->shape[axis])
            return refuse_position(x, position);
        elements += position[axis] * x->strides[axis];
    }
    *offset = elements * ty_dtype_bytes(x->dtype);
    return TY_OK;
}

/* The conversions that loops over elements mostly need, without a call. Gives false for others. */
static inline bool convert_quickly(void *out, ty_dtype to, const void *in, ty_dtype from)
{
    if (to == from && (to == TY_FLOAT64 || to == TY_INT64))
        memcpy(out, in, 8);
    else if (to == TY_FLOAT64 && from == TY_FLOAT32)
        *(double *)out = *(const float *)in;
    else if (to == TY_FLOAT32 && from == TY_FLOAT64)
        *(float *)out = (float)*(const double *)in;
    else if (to == TY_FLOAT64 && from == TY_INT32)
        *(double *)out = *(const int32_t *)in;
    else
        return false;
    return true;
}

ty_status ty_get_element(ty_context *context, void *value, ty_dtype dtype, ty_tensor *x,
                         const int64_t *position)
{
    int64_t offset = 0;
    TY_TRY(locate(context, &offset, x, position, dtype, value));
    if (x->expression)
        TY_TRY(ty_eval(context, x));
    const char *element = (char *)ty_data(x) + offset;
    if (convert_quickly(value, dtype, element, x->dtype))
        return TY_OK;
    ty_convert(value, dtype,
               x->dtype == TY_BOOL ? &(uint8_t){*element != 0} : (const void *)element, x->dtype);
    return TY_OK;
}

ty_status ty_set_element(ty_context *context, ty_tensor *x, const int64_t *position, ty_dtype dtype,
                         const void *value)
{
    int64_t offset = 0;
    TY_TRY(locate(context, &offset, x, position, dtype, value));
    TY_TRY(ty_begin_write(context, "assign", x));
    char *element = (char *)ty_data(x) + offset;
    if (convert_quickly(element, x->dtype, value, dtype))
        return TY_OK;
    return ty_convert_checked(context, "assign", element, x->dtype, value, dtype);
}
