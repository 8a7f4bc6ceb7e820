/* The header of NumPy's array format, which .npy and .npz share. */
#ifndef TY_IO_NPY_H
#define TY_IO_NPY_H

#include "format.h"

/* Fills in a named entry, and leaves `input` at its data. An entry that no tensor can hold is no
 * failure here. */
ty_status ty_npy_read_header(ty_place *place, ty_input *input, ty_entry *entry, bool *big_endian);

/* NumPy has no bfloat16, and float32 holds each of its values. */
static inline ty_dtype ty_npy_dtype(const ty_tensor *x)
{
    return x->dtype == TY_BFLOAT16 ? TY_FLOAT32 : x->dtype;
}

typedef struct {
    int64_t length;
    char bytes[1024];
} ty_npy_header;

/* What precedes the elements of `x`, in row-major order and as ty_npy_dtype. */
ty_npy_header ty_npy_make_header(const ty_tensor *x);

#endif
