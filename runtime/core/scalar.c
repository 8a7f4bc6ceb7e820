#include "scalar.h"

#include <math.h>

static ty_tensor *weak_scalar(ty_context *context, ty_dtype dtype, const void *value, char kind)
{
    ty_tensor **place = &context->scalars[context->next_scalar++ % TY_WEAK_SCALARS];
    ty_tensor *x = *place;
    const bool reusable = x && x->references == 1 && x->uses == 0 && x->storage->tensors == 1;
    if (!reusable) {
        ty_release(x);
        *place = NULL;
        if (ty_empty(context, place, TY_FLOAT64, 0, NULL, NULL) != TY_OK)
            return NULL;
        x = *place;
        x->read_only = true;
    }
    x->dtype = (uint8_t)dtype;
    x->weak = kind;
    ty_convert(x->storage->data, dtype, value, dtype);
    return x;
}

ty_tensor *ty_number(ty_context *context, double value)
{
    /* A whole number stays a float64 inside, which keeps the sign of -0. */
    const bool whole = value >= -0x1p63 && value < 0x1p63 && (double)(int64_t)value == value;
    return context ? weak_scalar(context, TY_FLOAT64, &value, whole ? 'i' : 'f') : NULL;
}

ty_tensor *ty_scalar(ty_context *context, ty_dtype dtype, const void *value)
{
    if (!context || !value || ty_check_dtype(context, "scalar", dtype) != TY_OK)
        return NULL;
    const char kind = ty_dtype_kind(dtype);
    return weak_scalar(context, dtype, value, (char)(kind == 'u' ? 'i' : kind));
}

ty_dtype ty_common_dtype(int count, ty_tensor *const *operands)
{
    ty_dtype strong = TY_BOOL;
    bool weak_integer = false;
    bool weak_float = false;
    for (int i = 0; i < count; i++) {
        const ty_tensor *x = operands[i];
        weak_integer |= x->weak == 'i';
        weak_float |= x->weak == 'f';
        if (!x->weak && x->dtype != strong)
            strong = strong == TY_BOOL ? x->dtype : ty_promote(strong, x->dtype);
    }
    if (weak_float && !ty_is_float(strong))
        return TY_FLOAT64;
    return weak_integer && strong == TY_BOOL ? TY_INT64 : strong;
}

bool ty_fits(ty_dtype to, const void *value, ty_dtype from)
{
    const char kind = ty_dtype_kind(to);
    if (kind == 'f' || kind == 'b' || to == from)
        return true;
    const int magnitude_bits = (int)ty_dtype_bytes(to) * 8 - (kind == 'i');
    const uint64_t highest = UINT64_MAX >> (64 - magnitude_bits);
    if (ty_is_float(from)) {
        double number;
        ty_convert(&number, TY_FLOAT64, value, from);
        const double bound = (double)((highest >> 1) + 1) * 2;
        return number < bound && (kind == 'i' ? number + bound > -1 : number > -1);
    }
    int64_t integer;
    ty_convert(&integer, TY_INT64, value, from);
    if (integer < 0 && from != TY_UINT64)
        return kind == 'i' && ~(uint64_t)integer <= highest;
    return (uint64_t)integer <= highest;
}

ty_status ty_convert_checked(ty_context *context, const char *name, void *out, ty_dtype to,
                             const void *value, ty_dtype from)
{
    if (ty_fits(to, value, from)) {
        ty_convert(out, to, value, from);
        return TY_OK;
    }
    double number;
    ty_convert(&number, TY_FLOAT64, value, from);
    return ty_fail(context, TY_BAD_ARGUMENT, "%s: %.17g does not fit in %s", name,
                   isnan(number) ? NAN : number, ty_dtype_name(to));
}

ty_status ty_strengthen(ty_context *context, const char *name, ty_tensor **result, ty_tensor *x,
                        ty_dtype dtype)
{
    if (!x->weak) {
        ty_retain(x);
        *result = x;
        return TY_OK;
    }
    ty_value value;
    TY_TRY(ty_convert_checked(context, name, &value, dtype, ty_data(x), x->dtype));
    return ty_new(context, result, dtype, 0, NULL, &value);
}
