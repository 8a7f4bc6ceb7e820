#include "dtype.h"

#include <string.h>

const char *ty_dtype_name(ty_dtype dtype)
{
    static const char *const names[] = {
#define TY_DTYPE(name, bytes, kind) #name,
#include "kernels/dtypes.def"
#undef TY_DTYPE
    };
    return dtype >= 0 && dtype < TY_DTYPE_COUNT ? names[dtype] : NULL;
}

static ty_dtype wider(ty_dtype a, ty_dtype b)
{
    return ty_dtype_bytes(a) >= ty_dtype_bytes(b) ? a : b;
}

ty_dtype ty_promote(ty_dtype a, ty_dtype b)
{
    static const ty_dtype signed_holding[] = {
        [1] = TY_INT16, [2] = TY_INT32, [4] = TY_INT64, [8] = TY_FLOAT64};
    if (a == b || b == TY_BOOL)
        return a;
    if (a == TY_BOOL)
        return b;
    if (ty_dtype_kind(a) == ty_dtype_kind(b))
        return ty_dtype_bytes(a) == ty_dtype_bytes(b) ? TY_FLOAT32 : wider(a, b);
    if (ty_is_float(b) || (!ty_is_float(a) && ty_dtype_kind(b) == 'i'))
        return ty_promote(b, a);
    /* Now a is a float and b an integer, or a is signed and b unsigned. */
    if (ty_dtype_bytes(a) > ty_dtype_bytes(b))
        return a;
    if (ty_is_float(a))
        return ty_dtype_bytes(b) == 2 ? TY_FLOAT32 : TY_FLOAT64;
    return signed_holding[ty_dtype_bytes(b)];
}

void ty_convert(void *out, ty_dtype to, const void *in, ty_dtype from)
{
    if (to == TY_FLOAT64 && from == TY_FLOAT64) {
        memcpy(out, in, sizeof(double));
        return;
    }
    /* For one value the baseline loop is the quickest to enter. */
    const struct ty_cast_kernels *casts = ty_cast_kernels(TY_ISA_BASELINE);
    float between;
    if (!casts->convert[to][from]) {
        casts->convert[TY_FLOAT32][from](&between, in, NULL, NULL, 1);
        in = &between;
        from = TY_FLOAT32;
    }
    casts->convert[to][from](out, in, NULL, NULL, 1);
}
