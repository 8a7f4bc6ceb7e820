/* The positions of minima and maxima. Along rows, a fold finds the extreme and a search its place;
 * down columns, each row challenges the best so far. */
#include <string.h>

#include "along.h"
#include "kernels/statistics.h"
#include "memory.h"

enum {
    FEW = 16 /* elements side by side: too few to fill vectors */
};

typedef struct {
    ty_reader reader;
    ty_fold_shape shape;
    ty_fold_kernels fold;
    ty_challenge_kernel challenge;
    const ty_typed_statistics *kernels;
    int64_t bytes, origin;
    int64_t *positions;
    /* The length is cut into parts: blocks of a row, or runs of rows down columns. */
    int64_t parts, part_length, tiles;
    char *extremes;  /* of each part */
    int64_t *places; /* of those, down columns */
} search;

static void search_short_rows(void *argument, int worker, int64_t piece)
{
    const search *job = argument;
    const int64_t length = job->shape.length;
    const int64_t first = piece * (TY_BLOCK / length);
    const int64_t rows = ty_min(TY_BLOCK / length, job->shape.outer - first);
    const void *block = ty_reader_block(&job->reader, worker, first * length, rows * length);
    ty_value extremes[TY_BLOCK];
    job->fold.rows(extremes, block, rows, length, NULL);
    job->kernels->locate(job->positions + first, block, rows, length, job->origin, extremes);
}

static const void *read_part(const search *job, int worker, int64_t row, int64_t part, int64_t *n)
{
    *n = ty_min(job->part_length, job->shape.length - part * job->part_length);
    return ty_reader_block(&job->reader, worker, row * job->shape.length + part * job->part_length,
                           *n);
}

static void fold_part(void *argument, int worker, int64_t piece)
{
    const search *job = argument;
    int64_t n;
    const void *block = read_part(job, worker, piece / job->parts, piece % job->parts, &n);
    job->fold.rows(job->extremes + piece * job->bytes, block, 1, n, NULL);
}

/* Only the part that holds the extreme is read again. */
static void search_parts(void *argument, int worker, int64_t row)
{
    const search *job = argument;
    const char *extremes = job->extremes + row * job->parts * job->bytes;
    ty_value extreme;
    int64_t part;
    int64_t n;
    job->fold.rows(&extreme, extremes, 1, job->parts, NULL);
    job->kernels->locate(&part, extremes, 1, job->parts, 0, &extreme);
    const void *block = read_part(job, worker, row, part, &n);
    job->kernels->locate(job->positions + row, block, 1, n, job->origin + part * job->part_length,
                         &extreme);
}

static void search_columns(void *argument, int worker, int64_t piece)
{
    const search *job = argument;
    const int64_t inner = job->shape.inner;
    const int64_t left = piece % job->tiles * TY_BLOCK;
    const int64_t width = ty_min(TY_BLOCK, inner - left);
    const int64_t part = piece / job->tiles;
    const int64_t from = part % job->parts * job->part_length;
    const int64_t to = ty_min(job->shape.length, from + job->part_length);
    const int64_t start = part / job->parts * job->shape.length * inner + left;
    _Alignas(64) ty_value best[TY_BLOCK];
    _Alignas(64) int64_t places[TY_BLOCK];
    memcpy(best, ty_reader_block(&job->reader, worker, start + from * inner, width),
           (size_t)(width * job->bytes));
    for (int64_t i = 0; i < width; i++)
        places[i] = from + job->origin;
    for (int64_t row = from + 1; row < to; row++)
        job->challenge(places, best,
                       ty_reader_block(&job->reader, worker, start + row * inner, width), width,
                       row + job->origin);
    memcpy(job->places + part * inner + left, places, (size_t)width * sizeof *places);
    if (job->parts > 1)
        memcpy(job->extremes + (part * inner + left) * job->bytes, best,
               (size_t)(width * job->bytes));
}

/* The parts challenge each other as rows did, which gives each column's best part. */
static void join_columns(void *argument, int worker, int64_t slice)
{
    (void)worker;
    const search *job = argument;
    const int64_t inner = job->shape.inner;
    int64_t *positions = job->positions + slice * inner;
    char *best = job->extremes + slice * job->parts * inner * job->bytes;
    memset(positions, 0, (size_t)inner * sizeof *positions);
    for (int64_t part = 1; part < job->parts; part++)
        job->challenge(positions, best, best + part * inner * job->bytes, inner, part);
    for (int64_t i = 0; i < inner; i++)
        positions[i] = job->places[(slice * job->parts + positions[i]) * inner + i];
}

static ty_status run_search(ty_context *context, search *job)
{
    const ty_fold_shape shape = job->shape;
    const int workers = job->reader.workers;
    const bool rows = shape.inner == 1;
    if (rows && shape.length <= TY_BLOCK)
        return ty_parallel(context, workers, ty_ceil_div(shape.outer, TY_BLOCK / shape.length),
                           search_short_rows, job);
    job->tiles = ty_ceil_div(shape.inner, TY_BLOCK);
    const int64_t shares = shape.outer * job->tiles < 4L * workers ? workers : 1;
    job->part_length =
        rows ? ty_min(job->reader.span, ty_max(TY_BLOCK, ty_min(TY_PIECE, shape.length / 16) & -64))
             : ty_ceil_div(shape.length, shares);
    job->parts = ty_ceil_div(shape.length, job->part_length);
    const int64_t pieces = shape.outer * job->parts * job->tiles;
    job->places = job->positions;
    if (!rows && job->parts == 1)
        return ty_parallel(context, workers, pieces, search_columns, job);

    const int64_t count = shape.outer * job->parts * shape.inner;
    job->places = ty_alloc(context, count * (8 + job->bytes));
    if (!job->places)
        return TY_OUT_OF_MEMORY;
    job->extremes = (char *)(job->places + count);
    ty_status status =
        ty_parallel(context, workers, pieces, rows ? fold_part : search_columns, job);
    if (status == TY_OK)
        status =
            ty_parallel(context, workers, shape.outer, rows ? search_parts : join_columns, job);
    ty_free(context, job->places, count * (8 + job->bytes));
    return status;
}

/* Memory order, unless that would leave only a few elements side by side. */
static ty_walk choose_walk(ty_fold_shape *shape, const ty_tensor *x, int axis)
{
    if (axis < 0) {
        *shape = (ty_fold_shape){1, x->size, 1, 0};
        return ty_walk_row_major(x);
    }
    ty_walk walk = ty_fold_walk(shape, x, 1U << axis);
    const int64_t others = shape->outer * shape->inner;
    if (shape->length < FEW && shape->inner < FEW && others >= FEW) {
        ty_walk_move_axis(&walk, axis, false);
        *shape = (ty_fold_shape){1, shape->length, others, 0};
    } else if (shape->inner < FEW) {
        ty_walk_move_axis(&walk, axis, true);
        *shape = (ty_fold_shape){others, shape->length, 1, 0};
    }
    return walk;
}

ty_status ty_arg_reduce(ty_context *context, ty_tensor **result, ty_reduction reduction,
                        ty_tensor *x, int32_t axis, bool keepdims, int64_t origin)
{
    if (reduction != TY_MIN && reduction != TY_MAX)
        return ty_fail(context, TY_BAD_ARGUMENT, "arg_reduce: unknown reduction %d", reduction);
    const char *name = reduction == TY_MIN ? "argmin" : "argmax";
    TY_TRY(ty_check_output(context, name, result));
    TY_TRY(axis == -1 ? ty_check_tensor(context, name, x)
                      : ty_check_along(context, name, result, x, axis));
    if ((axis < 0 ? x->size : x->shape[axis]) == 0)
        return ty_fail(context, TY_BAD_ARGUMENT, "%s: shape %s has no elements along the axis",
                       name, ty_shape_text(x->ndim, x->shape).text);
    const ty_dtype dtype = ty_compute_dtype(x->dtype);
    const ty_fold fold = reduction == TY_MIN ? TY_FOLD_MIN : TY_FOLD_MAX;
    search job;
    const ty_walk walk = choose_walk(&job.shape, x, axis);
    int64_t ones[TY_MAX_DIMS];
    for (int i = 0; i < x->ndim; i++)
        ones[i] = 1;
    ty_tensor *positions;
    TY_TRY(axis < 0 ? ty_empty(context, &positions, TY_INT64, keepdims ? x->ndim : 0, ones, NULL)
                    : ty_empty_along(context, &positions, TY_INT64, walk, axis, keepdims ? 1 : -1));
    if (x->size == 0)
        return ty_deliver(TY_OK, result, positions, TY_INT64);

    job.fold = ty_reduce_kernels(context->isa)->folds[dtype][fold];
    job.kernels = ty_statistics_kernels(context->isa)->of[dtype];
    job.challenge = job.kernels->challenge[fold];
    job.bytes = ty_dtype_bytes(dtype);
    job.origin = origin;
    job.positions = ty_data(positions);
    ty_status status = ty_reader_open(&job.reader, &walk, 1, &x, &dtype, job.bytes / 4 + 1);
    if (status == TY_OK) {
        status = run_search(context, &job);
        ty_reader_close(&job.reader);
    }
    return ty_deliver(status, result, positions, TY_INT64);
}
