/* Facts about dtypes, and NumPy's rules for mixing them. */
#ifndef TY_CORE_DTYPE_H
#define TY_CORE_DTYPE_H

#include "context.h"
#include "kernels/elementwise.h"

static inline int64_t ty_dtype_bytes(ty_dtype dtype)
{
    static const int8_t sizes[] = {
#define TY_DTYPE(name, bytes, kind) bytes,
#include "kernels/dtypes.def"
#undef TY_DTYPE
    };
    return sizes[dtype];
}

/* 'b' for bool, 'i' signed, 'u' unsigned, 'f' floating. */
static inline char ty_dtype_kind(ty_dtype dtype)
{
    static const char kinds[] = {
#define TY_DTYPE(name, bytes, kind) kind,
#include "kernels/dtypes.def"
#undef TY_DTYPE
    };
    return kinds[dtype];
}

static inline bool ty_is_float(ty_dtype dtype)
{
    return ty_dtype_kind(dtype) == 'f';
}

/* The dtype that kernels see: float32 for half precision. */
static inline ty_dtype ty_compute_dtype(ty_dtype dtype)
{
    return dtype == TY_FLOAT16 || dtype == TY_BFLOAT16 ? TY_FLOAT32 : dtype;
}

static inline ty_status ty_check_dtype(ty_context *context, const char *name, ty_dtype dtype)
{
    if (dtype >= 0 && dtype < TY_DTYPE_COUNT)
        return TY_OK;
    return ty_fail(context, TY_BAD_ARGUMENT, "%s: unknown dtype %d", name, dtype);
}

/* The narrowest dtype that holds both. float16 with bfloat16 gives float32. */
ty_dtype ty_promote(ty_dtype a, ty_dtype b);

/* NULL where the cast has to go through float32. */
static inline ty_map_kernel ty_cast_kernel(const ty_context *context, ty_dtype to, ty_dtype from)
{
    return ty_cast_kernels(context->isa)->convert[to][from];
}

/* Converts one value, as ty_cast would. */
void ty_convert(void *out, ty_dtype to, const void *in, ty_dtype from);

#endif
