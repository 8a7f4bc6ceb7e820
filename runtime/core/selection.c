/* Where the elements of a selection lie. */
#include "selection.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "mask.h"
#include "memory.h"

enum {
    NEAR_BYTES = 2 << 20
};

static ty_status allocate_offsets(ty_selection *selection)
{
    selection->offsets =
        ty_alloc(selection->x->context, selection->picked * (int64_t)sizeof(int64_t));
    return selection->offsets ? TY_OK : TY_OUT_OF_MEMORY;
}

static ty_status open_mask(ty_selection *selection, ty_tensor *key)
{
    const ty_tensor *x = selection->x;
    const int first = selection->keys->axis;
    for (int axis = 0; axis < key->ndim; axis++) {
        if (key->shape[axis] != x->shape[first + axis])
            return ty_fail(x->context, TY_BAD_ARGUMENT, "%s: the mask is %s, but its axes are %s",
                           selection->keys->name, ty_shape_text(key->ndim, key->shape).text,
                           ty_shape_text(key->ndim, x->shape + first).text);
    }
    ty_mask mask;
    TY_TRY(ty_mask_open(&mask, key));
    ty_status status = ty_selection_lay_out(selection, mask.count);
    if (status == TY_OK)
        status = allocate_offsets(selection);
    if (status == TY_OK)
        status = ty_mask_offsets(&mask, selection->offsets, x->strides + first, 0);
    ty_mask_close(&mask);
    return status;
}

/* uint64 goes through float64, where a huge value cannot pass for a negative one. */
static ty_dtype position_dtype(const ty_tensor *key)
{
    if (ty_is_float(key->dtype) || key->dtype == TY_UINT64)
        return TY_FLOAT64;
    return key->dtype == TY_INT64 || key->dtype == TY_UINT32 ? TY_INT64 : TY_INT32;
}

static bool locate(const ty_selection *selection, int key, int64_t *offsets, const void *positions,
                   int64_t n, bool add)
{
    const ty_tensor *x = selection->x;
    const ty_keys *keys = selection->keys;
    const int axis = keys->axis + key;
    const ty_ruler ruler = {x->shape[axis], x->strides[axis], keys->flags & TY_FROM_ONE ? 1 : 0};
    return ty_indexing_kernels(x->context->isa)
        ->locate[position_dtype(keys->keys[key])](offsets, positions, n, &ruler, add);
}

static const void *read_key(const ty_selection *selection, int key, int worker, int64_t start,
                            int64_t n)
{
    if (selection->plain[key])
        return selection->plain[key] + start * ty_dtype_bytes(selection->keys->keys[key]->dtype);
    return ty_reader_block(&selection->readers[key], worker, start, n);
}

/* The offsets of a block of picked elements. */
static bool find_offsets(ty_selection *selection, int worker, int64_t *offsets, int64_t start,
                         int64_t n)
{
    const bool along = selection->keys->flags & TY_ALONG;
    if (along)
        ty_lattice_offsets(&selection->lines, selection->x->context->isa, offsets, 0, start, n);
    for (int i = 0; i < selection->keys->count; i++) {
        const void *positions = read_key(selection, i, worker, start, n);
        if (!locate(selection, i, offsets, positions, n, along || i > 0)) {
            atomic_store_explicit(&selection->misplaced, true, memory_order_relaxed);
            return false;
        }
    }
    return true;
}

static void find_piece(void *job, int worker, int64_t piece)
{
    ty_selection *selection = job;
    const int64_t start = piece * TY_BLOCK;
    _Alignas(64) int64_t unused[TY_BLOCK];
    find_offsets(selection, worker, selection->offsets ? selection->offsets + start : unused, start,
                 ty_min(TY_BLOCK, selection->picked - start));
}

static ty_status refuse_position(const ty_selection *selection, int key, const void *position)
{
    const ty_keys *keys = selection->keys;
    const ty_dtype dtype = position_dtype(keys->keys[key]);
    ty_context *context = selection->x->context;
    double number;
    int64_t integer;
    ty_convert(&number, TY_FLOAT64, position, dtype);
    ty_convert(&integer, TY_INT64, position, dtype);
    if (number != floor(number))
        return ty_fail(context, TY_BAD_ARGUMENT, "%s: a position must be an integer, got %.17g",
                       keys->name, number);
    char text[32];
    if (dtype == TY_FLOAT64)
        (void)snprintf(text, sizeof text, "%.17g", number);
    else
        (void)snprintf(text, sizeof text, "%" PRId64, integer);
    return ty_fail(context, TY_BAD_ARGUMENT,
                   "%s: position %s is out of range for an axis of size %" PRId64 "%s", keys->name,
                   text, selection->x->shape[keys->axis + key],
                   number == 0 && keys->flags & TY_FROM_ONE ? " (positions start at 1)" : "");
}

ty_status ty_selection_verdict(ty_selection *selection)
{
    if (!atomic_load_explicit(&selection->misplaced, memory_order_relaxed))
        return TY_OK;
    int64_t offsets[TY_BLOCK];
    for (int64_t start = 0; start < selection->picked; start += TY_BLOCK) {
        const int64_t n = ty_min(TY_BLOCK, selection->picked - start);
        for (int key = 0; key < selection->keys->count; key++) {
            const char *position = read_key(selection, key, 0, start, n);
            if (locate(selection, key, offsets, position, n, false))
                continue;
            const int64_t bytes = ty_dtype_bytes(position_dtype(selection->keys->keys[key]));
            for (int64_t i = 0; i < n; i++, position += bytes)
                if (!locate(selection, key, offsets, position, 1, false))
                    return refuse_position(selection, key, position);
        }
    }
    return ty_fail(selection->x->context, TY_BAD_ARGUMENT,
                   "%s: the positions changed while they were read", selection->keys->name);
}

static ty_status open_keys(ty_selection *selection, int64_t cost)
{
    const ty_keys *keys = selection->keys;
    selection->walk.size = selection->picked;
    for (int axis = 0; axis < selection->walk.ndim; axis++)
        selection->walk.order[axis] = (int8_t)axis;
    /* Opening one reader may store a tensor that another has already planned to compute. */
    for (int i = 0; i < keys->count && keys->count > 1; i++)
        TY_TRY(ty_eval(selection->x->context, keys->keys[i]));
    for (int i = 0; i < keys->count; i++) {
        ty_tensor *key = keys->keys[i];
        const ty_dtype dtype = position_dtype(key);
        const bool plain =
            key->storage && key->row_major && key->dtype == dtype && key->size == selection->picked;
        selection->plain[i] = plain ? ty_data(key) : NULL;
        if (!plain)
            TY_TRY(ty_reader_open(&selection->readers[i], &selection->walk, 1, &key, &dtype, cost));
        selection->open_keys++;
    }
    return TY_OK;
}

/* As many of `workers` as the keys' readers can serve. */
static int served_workers(const ty_selection *selection, int64_t workers)
{
    for (int i = 0; i < selection->open_keys; i++)
        if (!selection->plain[i])
            workers = ty_min(workers, selection->readers[i].workers);
    return (int)workers;
}

ty_status ty_selection_check(ty_selection *selection)
{
    if (selection->open_keys == 0)
        return TY_OK;
    ty_context *context = selection->x->context;
    const int workers = served_workers(selection, ty_workers_for(context, selection->picked, 1));
    TY_TRY(ty_parallel(context, workers, ty_ceil_div(selection->picked, TY_BLOCK), find_piece,
                       selection));
    return ty_selection_verdict(selection);
}

static void close_keys(ty_selection *selection)
{
    while (selection->open_keys > 0)
        if (!selection->plain[--selection->open_keys])
            ty_reader_close(&selection->readers[selection->open_keys]);
}

ty_status ty_selection_open(ty_selection *selection, const ty_tensor *x, const ty_keys *keys,
                            bool lazily)
{
    selection->x = x;
    selection->keys = keys;
    selection->picked = 0;
    selection->offsets = NULL;
    selection->open_keys = 0;
    atomic_init(&selection->misplaced, false);
    if (keys->keys[0]->dtype == TY_BOOL)
        return open_mask(selection, keys->keys[0]);

    TY_TRY(ty_selection_lay_out(selection, 0));
    if (selection->picked == 0)
        return TY_OK;
    if (lazily && selection->outer.size == 1 && selection->size > 0) {
        TY_TRY(open_keys(selection, TY_MOVE_COST * selection->inner.size));
        selection->workers = served_workers(selection, selection->workers);
        return TY_OK;
    }
    TY_TRY(open_keys(selection, 3));
    TY_TRY(allocate_offsets(selection));
    TY_TRY(ty_selection_check(selection));
    close_keys(selection);
    return TY_OK;
}

void ty_selection_close(ty_selection *selection)
{
    close_keys(selection);
    ty_free(selection->x->context, selection->offsets,
            selection->picked * (int64_t)sizeof(int64_t));
}

/* The offsets of picked elements start..start + n, in `buffer` if need be; NULL for a bad one. */
static const int64_t *picked_offsets(ty_selection *selection, int worker, int64_t *buffer,
                                     int64_t start, int64_t n)
{
    if (selection->offsets)
        return selection->offsets + start;
    return find_offsets(selection, worker, buffer, start, n) ? buffer : NULL;
}

/* The same for rows that count through the outer axes too. */
static const int64_t *row_offsets(ty_selection *selection, int worker, int64_t *buffer,
                                  int64_t start, int64_t n)
{
    if (selection->outer.size == 1)
        return picked_offsets(selection, worker, buffer, start, n);
    int64_t outer = start / selection->picked;
    for (int64_t i = 0, pick = start % selection->picked; i < n; outer++, pick = 0) {
        const int64_t base = ty_lattice_offset(&selection->outer, outer);
        for (; i < n && pick < selection->picked; i++, pick++)
            buffer[i] = base + selection->offsets[pick];
    }
    return buffer;
}

int64_t ty_selection_tile(ty_selection *selection, int worker, ty_tile_buffer *buffer,
                          int64_t start, int64_t most)
{
    const ty_isa isa = selection->x->context->isa;
    const bool picks_columns = selection->inner.size == 1;
    const bool contiguous = !picks_columns && ty_lattice_is_contiguous(&selection->inner);
    const int64_t full_width = picks_columns ? selection->picked : selection->inner.size;
    const int64_t row = start / full_width;
    const int64_t column = start - row * full_width;
    ty_tile *tile = &buffer->tile;
    tile->far = selection->x->size * ty_dtype_bytes(selection->x->dtype) > NEAR_BYTES;
    tile->width = ty_min(ty_min(most, full_width - column), contiguous ? most : TY_BLOCK);
    tile->height = tile->width < full_width ? 1 : ty_min(most / full_width, TY_BLOCK);
    if (picks_columns) {
        ty_lattice_offsets(&selection->outer, isa, buffer->rows, 0, row, tile->height);
        tile->rows = buffer->rows;
        tile->columns = picked_offsets(selection, worker, buffer->columns, column, tile->width);
        return tile->columns ? tile->height * tile->width : 0;
    }
    tile->rows = row_offsets(selection, worker, buffer->rows, row, tile->height);
    if (!tile->rows)
        return 0;
    tile->columns = contiguous ? NULL : buffer->columns;
    if (!contiguous) {
        ty_lattice_offsets(&selection->inner, isa, buffer->columns, 0, column, tile->width);
    } else if (column > 0) {
        buffer->rows[0] = tile->rows[0] + column;
        tile->rows = buffer->rows;
    }
    return tile->height * tile->width;
}
