#include "indexing.h"

#include <string.h>

#include "variant.h"

#if VECTOR_BYTES == 64
#include <immintrin.h>
#endif

enum {
    ROWS_AHEAD = 8,
    COLUMNS_AHEAD = 32,
    PREFETCHED_BYTES = 256 /* of a row; the processor follows on from there */
};

ALWAYS_INLINE void prefetch_row(const void *row, int64_t bytes)
{
    for (int64_t at = 0; at < bytes && at < PREFETCHED_BYTES; at += 64)
        __builtin_prefetch((const char *)row + at);
}

/* A row is two moves of `chunk` bytes that may overlap, or a call to memcpy if that is 0. */
ALWAYS_INLINE void move_rows_by(char *to, const char *from, ty_tile tile, int64_t element_bytes,
                                bool taking, size_t chunk)
{
    const int64_t bytes = tile.width * element_bytes;
    for (int64_t r = 0; r < tile.height; r++) {
        if (tile.far && r + ROWS_AHEAD < tile.height)
            prefetch_row((taking ? from : to) + tile.rows[r + ROWS_AHEAD] * element_bytes,
                         chunk ? (int64_t)chunk : bytes);
        char *out = to + (taking ? r * bytes : tile.rows[r] * element_bytes);
        const char *in = from + (taking ? tile.rows[r] * element_bytes : r * bytes);
        memcpy(out, in, chunk ? chunk : (size_t)bytes);
        memcpy(out + bytes - chunk, in + bytes - chunk, chunk);
    }
}

/* Short rows would spend most of their time calling memcpy. */
ALWAYS_INLINE void move_rows(void *to, const void *from, const ty_tile *tile, int64_t element_bytes,
                             bool taking)
{
    const int64_t bytes = tile->width * element_bytes;
    if (bytes > 128)
        move_rows_by(to, from, *tile, element_bytes, taking, 0);
    else if (bytes > 64)
        move_rows_by(to, from, *tile, element_bytes, taking, 64);
    else if (bytes > 32)
        move_rows_by(to, from, *tile, element_bytes, taking, 32);
    else if (bytes > 16)
        move_rows_by(to, from, *tile, element_bytes, taking, 16);
    else if (bytes >= 8)
        move_rows_by(to, from, *tile, element_bytes, taking, 8);
    else if (bytes >= 4)
        move_rows_by(to, from, *tile, element_bytes, taking, 4);
    else if (bytes >= 2)
        move_rows_by(to, from, *tile, element_bytes, taking, 2);
    else
        move_rows_by(to, from, *tile, element_bytes, taking, 1);
}

static void take_rows(void *to, const void *from, const ty_tile *tile, int64_t element_bytes)
{
    move_rows(to, from, tile, element_bytes, true);
}

static void put_rows(void *to, const void *from, const ty_tile *tile, int64_t element_bytes)
{
    move_rows(to, from, tile, element_bytes, false);
}

ALWAYS_INLINE void ramp_rows(int64_t *out, int64_t first, int64_t height, int64_t width,
                             int64_t row_step, int64_t column_step)
{
    for (int64_t r = 0; r < height; r++, out += width, first += row_step)
        for (int64_t c = 0, offset = first; c < width; c++, offset += column_step)
            out[c] = offset;
}

static void ramp(int64_t *out, int64_t first, int64_t height, int64_t width, int64_t row_step,
                 int64_t column_step)
{
    if (width == 2)
        ramp_rows(out, first, height, 2, row_step, column_step);
    else if (width == 3)
        ramp_rows(out, first, height, 3, row_step, column_step);
    else if (width == 4)
        ramp_rows(out, first, height, 4, row_step, column_step);
    else
        ramp_rows(out, first, height, width, row_step, column_step);
}

static int64_t count(const uint8_t *mask, int64_t n)
{
    uint16_t total = 0;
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
    .zip = {WIDTH_ENTRIES(zip)},
    .compress = {WIDTH_ENTRIES(compress)},
};
