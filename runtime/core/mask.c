#include "mask.h"

#include "kernels/indexing.h"
#include "memory.h"
#include "reader.h"
#include "store.h"

static void count_piece(void *job, int worker, int64_t piece)
{
    (void)worker;
    const ty_mask *mask = job;
    const ty_tensor *flags = mask->flags;
    const int64_t start = piece * TY_PIECE;
    mask->before[piece + 1] =
        ty_indexing_kernels(flags->context->isa)
            ->count((uint8_t *)ty_data(flags) + start, ty_min(TY_PIECE, flags->size - start));
}

static int64_t table_bytes(const ty_mask *mask)
{
    return (mask->pieces + 1) * (int64_t)sizeof *mask->before;
}

ty_status ty_mask_open(ty_mask *mask, ty_tensor *x)
{
    ty_context *context = x->context;
    TY_TRY(ty_contiguous(&mask->flags, x, TY_BOOL));
    mask->pieces = ty_ceil_div(x->size, TY_PIECE);
    mask->before = ty_alloc(context, table_bytes(mask));
    const ty_status status = mask->before
                                 ? ty_parallel(context, ty_workers_for(context, x->size / 4, 1),
                                               mask->pieces, count_piece, mask)
                                 : TY_OUT_OF_MEMORY;
    if (status != TY_OK) {
        ty_mask_close(mask);
        return status;
    }
    mask->before[0] = 0;
    for (int64_t piece = 0; piece < mask->pieces; piece++)
        mask->before[piece + 1] += mask->before[piece];
    mask->count = mask->before[mask->pieces];
    return TY_OK;
}

void ty_mask_close(ty_mask *mask)
{
    ty_free(mask->flags->context, mask->before, table_bytes(mask));
    ty_release(mask->flags);
}

/* The elements come from the reader or, without one, from the lattice. */
typedef struct {
    const ty_mask *mask;
    char *out;
    int64_t bytes;
    const ty_reader *reader;
    const ty_lattice *lattice;
    int64_t base;
} compaction;

static void compact_piece(void *argument, int worker, int64_t piece)
{
    const compaction *job = argument;
    const ty_tensor *flags = job->mask->flags;
    const ty_isa isa = flags->context->isa;
    const int64_t end = ty_min(flags->size, (piece + 1) * TY_PIECE);
    int64_t written = job->mask->before[piece];
    _Alignas(64) int64_t offsets[TY_BLOCK];
    for (int64_t start = piece * TY_PIECE; written < job->mask->before[piece + 1] && start < end;
         start += TY_BLOCK) {
        const int64_t n = ty_min(TY_BLOCK, end - start);
        const void *block = offsets;
        if (job->reader)
            block = ty_reader_block(job->reader, worker, start, n);
        else
            ty_lattice_offsets(job->lattice, isa, offsets, job->base, start, n);
        written += ty_indexing_kernels(isa)->compress[job->bytes](
            job->out + written * job->bytes, block, (uint8_t *)ty_data(flags) + start, n);
    }
}

ty_status ty_mask_elements(const ty_mask *mask, void *out, ty_tensor *x)
{
    if (mask->count == 0)
        return TY_OK;
    const ty_walk walk = ty_walk_row_major(x);
    const ty_dtype dtype = x->dtype;
    ty_reader reader;
    TY_TRY(ty_reader_open(&reader, &walk, 1, &x, &dtype, 2));
    compaction job = {.mask = mask, .out = out, .bytes = ty_dtype_bytes(dtype), .reader = &reader};
    const ty_status status =
        ty_parallel(x->context, reader.workers, mask->pieces, compact_piece, &job);
    ty_reader_close(&reader);
    return status;
}

ty_status ty_mask_offsets(const ty_mask *mask, int64_t *out, const int64_t *strides, int64_t base)
{
    const ty_tensor *flags = mask->flags;
    ty_lattice lattice;
    ty_lattice_init(&lattice, flags->ndim, flags->shape, strides);
    compaction job = {
        .mask = mask, .out = (char *)out, .bytes = sizeof *out, .lattice = &lattice, .base = base};
    return ty_parallel(flags->context, ty_workers_for(flags->context, flags->size, 3), mask->pieces,
                       compact_piece, &job);
}

static ty_status write_positions(ty_tensor *positions, const ty_mask *mask, int64_t origin)
{
    int64_t strides[TY_MAX_DIMS] = {0};
    for (int axis = 0; axis < mask->flags->ndim; axis++) {
        int64_t *row = (int64_t *)ty_data(positions) + axis * mask->count;
        strides[axis] = 1;
        TY_TRY(ty_mask_offsets(mask, row, strides, origin));
        strides[axis] = 0;
    }
    return TY_OK;
}

ty_status ty_nonzero(ty_context *context, ty_tensor **result, ty_tensor *x, int64_t origin)
{
    TY_TRY(ty_check_output(context, "nonzero", result));
    TY_TRY(ty_check_tensor(context, "nonzero", x));
    if (origin != 0 && origin != 1)
        return ty_fail(context, TY_BAD_ARGUMENT, "nonzero: the origin must be 0 or 1");
    ty_mask mask;
    TY_TRY(ty_mask_open(&mask, x));
    ty_tensor *positions = NULL;
    const int64_t shape[] = {x->ndim, mask.count};
    ty_status status = ty_empty(context, &positions, TY_INT64, 2, shape, NULL);
    if (status == TY_OK)
        status = write_positions(positions, &mask, origin);
    ty_mask_close(&mask);
    return ty_hand_over(result, positions, status);
}
