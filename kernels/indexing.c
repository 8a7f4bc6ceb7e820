#include "indexing.h"

#include <string.h>

#include "variant.h"

#if VECTOR_BYTES == 64
#include <immintrin.h>
#endif

enum {
    ROWS_AHEAD = 8,
    PREFETCHED_BYTES = 256 /* of a row; the processor follows on from there */
};

ALWAYS_INLINE void prefetch_row(const void *row, int64_t bytes)
{
    for (int64_t at = 0; at < bytes && at < PREFETCHED_BYTES; at += 64)
        __builtin_prefetch((const char *)row + at);
}

/* Copies from `chunk` to twice as many bytes, as two moves that may overlap. */
ALWAYS_INLINE void copy_ends(char *to, const char *from, int64_t bytes, size_t chunk)
{
    memcpy(to, from, chunk);
    memcpy(to + bytes - chunk, from + bytes - chunk, chunk);
}

/* Short rows would spend most of their time calling memcpy. */
ALWAYS_INLINE void copy_row(void *to, const void *from, int64_t bytes)
{
    if (bytes > 128)
        memcpy(to, from, (size_t)bytes);
    else if (bytes > 64)
        copy_ends(to, from, bytes, 64);
    else if (bytes > 32)
        copy_ends(to, from, bytes, 32);
    else if (bytes > 16)
        copy_ends(to, from, bytes, 16);
    else if (bytes >= 8)
        copy_ends(to, from, bytes, 8);
    else if (bytes >= 4)
        copy_ends(to, from, bytes, 4);
    else if (bytes >= 2)
        copy_ends(to, from, bytes, 2);
    else
        memcpy(to, from, 1);
}

static void ramp(int64_t *out, int64_t first, int64_t height, int64_t width, int64_t row_step,
                 int64_t column_step)
{
    for (int64_t r = 0; r < height; r++, out += width, first += row_step)
        for (int64_t c = 0; c < width; c++)
            out[c] = first + c * column_step;
}

static int64_t count(const uint8_t *mask, int64_t n)
{
    int64_t total = 0;
    for (int64_t i = 0; i < n; i++)
        total += mask[i];
    return total;
}

#define TEMPLATE "indexing.inc"
#include "each_type.h"

#define WIDTH_ENTRIES(stem) [1] = stem##_u8, [2] = stem##_u16, [4] = stem##_u32, [8] = stem##_u64

KERNEL_TABLE(indexing) = {
    .locate = {[TY_INT32] = locate_i32, [TY_INT64] = locate_i64, [TY_FLOAT64] = locate_f64},
    .ramp = ramp,
    .count = count,
    .add = {[TY_BOOL] = add_b8,
            [TY_INT8] = add_u8,
            [TY_INT16] = add_u16,
            [TY_INT32] = add_u32,
            [TY_INT64] = add_u64,
            [TY_UINT8] = add_u8,
            [TY_UINT16] = add_u16,
            [TY_UINT32] = add_u32,
            [TY_UINT64] = add_u64,
            FLOAT_ENTRIES(add)},
    .take = {WIDTH_ENTRIES(take)},
    .put = {WIDTH_ENTRIES(put)},
    .compress = {WIDTH_ENTRIES(compress)},
};
