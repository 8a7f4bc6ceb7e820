#include "fold.h"

#include <string.h>

#include "memory.h"

enum {
    /* Narrow rows are folded several side by side, as one row of about this many elements. */
    WIDE_ROW = 512,
    /* Rows that are added one after another before a partial result is set aside. */
    RUN_ROWS = 128,
    /* Blocks end where a stretch of memory this long or longer does, which saves copying them. */
    SHORTEST_RUN = 128
};

typedef struct {
    const ty_reader *reader; /* NULL when the input is the previous pass's partial results */
    const char *partials;
    ty_fold_shape shape;
    ty_fold_kernels fold, merge;
    int64_t input_bytes, result_bytes;
    const double *centres;
    char *results; /* outer x parts x inner */
    int64_t parts, part_length;
    int64_t rows_per_read;
    int64_t tiles; /* across the inner axis */
    int64_t tasks, tasks_per_piece;
} fold_pass;

ty_walk ty_fold_walk(ty_fold_shape *shape, const ty_tensor *x, uint32_t axes)
{
    const ty_walk memory = ty_walk_in_memory(x);
    ty_walk walk = memory;
    *shape = (ty_fold_shape){.outer = 1, .length = 1, .inner = 1};
    int inner_from = x->ndim;
    for (; inner_from > 0; inner_from--) {
        const int axis = memory.order[inner_from - 1];
        if (axes >> axis & 1 && x->shape[axis] != 1)
            break;
        shape->inner *= x->shape[axis];
    }
    int place = 0;
    for (uint32_t folded = 0; folded <= 1; folded++) {
        for (int i = 0; i < inner_from; i++) {
            const uint8_t axis = memory.order[i];
            if ((axes >> axis & 1) == folded) {
                walk.order[place++] = axis;
                *(folded ? &shape->length : &shape->outer) *= x->shape[axis];
            }
        }
    }
    int64_t stretch = 1;
    for (int i = inner_from - 1;
         i >= 0 && (axes >> memory.order[i] & 1 || x->shape[memory.order[i]] == 1); i--)
        stretch *= x->shape[memory.order[i]];
    shape->run = stretch < shape->length ? stretch : 0;
    return walk;
}

ty_dtype ty_fold_dtype(ty_fold fold, ty_dtype dtype)
{
    if (fold != TY_FOLD_SUM && fold != TY_FOLD_PRODUCT && fold != TY_FOLD_DEVIATION)
        return dtype;
    if (ty_is_float(dtype))
        return TY_FLOAT64;
    return ty_dtype_kind(dtype) == 'u' ? TY_UINT64 : TY_INT64;
}

static const void *input(const fold_pass *pass, int worker, int64_t start, int64_t n)
{
    return pass->reader ? ty_reader_block(pass->reader, worker, start, n)
                        : pass->partials + start * pass->input_bytes;
}

static const double *centres_from(const fold_pass *pass, int64_t index)
{
    return pass->centres ? pass->centres + index : NULL;
}

static void fold_short_rows(const fold_pass *pass, int worker, int64_t task)
{
    const int64_t length = pass->shape.length;
    const int64_t first = task * pass->rows_per_read;
    const int64_t rows = ty_min(pass->rows_per_read, pass->shape.outer - first);
    pass->fold.rows(pass->results + first * pass->result_bytes,
                    input(pass, worker, first * length, rows * length), rows, length,
                    centres_from(pass, first));
}

static void fold_part_of_row(const fold_pass *pass, int worker, int64_t task)
{
    const int64_t row = task / pass->parts;
    const int64_t from = task % pass->parts * pass->part_length;
    const int64_t to = ty_min(pass->shape.length, from + pass->part_length);
    ty_value blocks[2 * TY_PIECE / SHORTEST_RUN];
    int64_t count = 0;
    for (int64_t at = from, n = 0; at < to; at += n, count++) {
        n = ty_min(TY_BLOCK, to - at);
        if (pass->shape.run >= SHORTEST_RUN)
            n = ty_min(n, pass->shape.run - at % pass->shape.run);
        pass->fold.rows((char *)blocks + count * pass->result_bytes,
                        input(pass, worker, row * pass->shape.length + at, n), 1, n,
                        centres_from(pass, row));
    }
    pass->merge.rows(pass->results + task * pass->result_bytes, blocks, 1, count, NULL);
}

static void fold_columns(const fold_pass *pass, int worker, int64_t task)
{
    const int64_t inner = pass->shape.inner;
    const int64_t left = task % pass->tiles * TY_BLOCK;
    const int64_t width = ty_min(TY_BLOCK, inner - left);
    const int64_t part = task / pass->tiles;
    const int64_t slice = part / pass->parts;
    const int64_t from = part % pass->parts * pass->part_length;
    const int64_t to = ty_min(pass->shape.length, from + pass->part_length);
    int64_t side_by_side = ty_min(pass->rows_per_read, to - from);

    const double *centres = centres_from(pass, slice * inner + left);
    double repeated_centres[WIDE_ROW];
    if (centres && side_by_side > 1) {
        for (int64_t row = 0; row < side_by_side; row++)
            for (int64_t column = 0; column < width; column++)
                repeated_centres[row * width + column] = centres[column];
        centres = repeated_centres;
    }

    _Alignas(64) ty_value totals[TY_BLOCK];
    const int64_t n = side_by_side * width;
    const int64_t stride = side_by_side * inner;
    const int64_t span = pass->reader ? pass->reader->span : INT64_MAX;
    pass->merge.rows(totals, pass->results, n, 0, NULL); /* empty rows give the identity */
    for (int64_t row = from; row < to;) {
        /* As many wide rows as one read can give, or the part of one that is left. */
        const int64_t rows = ty_max(1, ty_min((to - row) / side_by_side, (span - n) / stride + 1));
        const int64_t length = ty_min(side_by_side, to - row) * width;
        const int64_t start = (slice * pass->shape.length + row) * inner + left;
        pass->fold.columns(totals, input(pass, worker, start, (rows - 1) * stride + length), length,
                           rows, stride, centres);
        row += rows * side_by_side;
    }
    while (side_by_side > 1) {
        const int64_t half = side_by_side / 2;
        side_by_side -= half;
        pass->merge.columns(totals, (char *)totals + side_by_side * width * pass->result_bytes,
                            half * width, 1, 0, NULL);
    }
    memcpy(pass->results + (part * inner + left) * pass->result_bytes, totals,
           (size_t)(width * pass->result_bytes));
}

static void fold_piece(void *job, int worker, int64_t piece)
{
    const fold_pass *pass = job;
    const int64_t end = ty_min(pass->tasks, (piece + 1) * pass->tasks_per_piece);
    for (int64_t task = piece * pass->tasks_per_piece; task < end; task++) {
        if (pass->shape.inner > 1)
            fold_columns(pass, worker, task);
        else if (pass->shape.length > TY_BLOCK)
            fold_part_of_row(pass, worker, task);
        else
            fold_short_rows(pass, worker, task);
    }
}

static void plan(fold_pass *pass)
{
    const ty_fold_shape shape = pass->shape;
    int64_t task_elements;
    if (shape.inner == 1 && shape.length <= TY_BLOCK) {
        pass->parts = 1;
        pass->rows_per_read = TY_BLOCK / shape.length;
        pass->tasks = ty_ceil_div(shape.outer, pass->rows_per_read);
        task_elements = TY_BLOCK;
    } else {
        pass->rows_per_read = ty_max(1, ty_min(WIDE_ROW / shape.inner, shape.length / 2));
        pass->part_length = shape.inner == 1          ? TY_PIECE
                            : pass->rows_per_read > 1 ? pass->rows_per_read * RUN_ROWS / 2
                                                      : RUN_ROWS;
        pass->parts = ty_ceil_div(shape.length, pass->part_length);
        pass->tiles = ty_ceil_div(shape.inner, TY_BLOCK);
        pass->tasks = shape.outer * pass->parts * pass->tiles;
        task_elements = ty_min(shape.length, pass->part_length) * ty_min(shape.inner, TY_BLOCK);
    }
    pass->tasks_per_piece = ty_ceil_div(TY_PIECE / 2, task_elements);
}

static ty_status run_passes(ty_context *context, void *results, fold_pass *pass, int workers)
{
    plan(pass);
    const ty_fold_shape rest = {pass->shape.outer, pass->parts, pass->shape.inner, 0};
    const int64_t count = rest.outer * rest.length * rest.inner;
    pass->results = pass->parts == 1 ? results : ty_alloc(context, count * pass->result_bytes);
    if (!pass->results)
        return TY_OUT_OF_MEMORY;
    ty_status status = ty_parallel(
        context, workers, ty_ceil_div(pass->tasks, pass->tasks_per_piece), fold_piece, pass);
    if (pass->parts == 1)
        return status;
    fold_pass next = {.partials = pass->results,
                      .shape = rest,
                      .fold = pass->merge,
                      .merge = pass->merge,
                      .input_bytes = pass->result_bytes,
                      .result_bytes = pass->result_bytes};
    if (status == TY_OK)
        status = run_passes(context, results, &next, ty_workers_for(context, count, 1));
    ty_free(context, pass->results, count * pass->result_bytes);
    return status;
}

ty_status ty_fold_all(void *results, const ty_reader *reader, ty_fold_shape shape, ty_fold fold,
                      ty_dtype dtype, const double *centres)
{
    const struct ty_reduce_kernels *kernels = ty_reduce_kernels(reader->context->isa);
    const ty_dtype wide = ty_fold_dtype(fold, dtype);
    const ty_fold_kernels loops = kernels->folds[dtype][fold];
    const int64_t count = shape.outer * shape.inner;
    if (count == 0 || shape.length == 0) {
        loops.rows(results, results, count, 0, centres);
        return TY_OK;
    }
    if (count == 1 && shape.length <= TY_BLOCK) {
        loops.rows(results, ty_reader_block(reader, 0, 0, shape.length), 1, shape.length, centres);
        return TY_OK;
    }
    fold_pass pass = {.reader = reader,
                      .shape = shape,
                      .fold = loops,
                      .merge = kernels->folds[wide][fold == TY_FOLD_DEVIATION ? TY_FOLD_SUM : fold],
                      .result_bytes = ty_dtype_bytes(wide),
                      .centres = centres};
    return run_passes(reader->context, results, &pass, reader->workers);
}

void ty_fold_block(ty_context *context, void *results, const void *block, ty_fold_shape shape,
                   ty_fold fold, ty_dtype dtype)
{
    const struct ty_reduce_kernels *kernels = ty_reduce_kernels(context->isa);
    const ty_dtype wide = ty_fold_dtype(fold, dtype);
    fold_pass pass = {.partials = block,
                      .shape = shape,
                      .fold = kernels->folds[dtype][fold],
                      .merge = kernels->folds[wide][fold],
                      .input_bytes = ty_dtype_bytes(dtype),
                      .result_bytes = ty_dtype_bytes(wide),
                      .results = results,
                      .tiles = 1};
    if (shape.inner == 1) {
        pass.fold.rows(results, block, shape.outer, shape.length, NULL);
        return;
    }
    plan(&pass);
    for (int64_t task = 0; task < pass.tasks; task++)
        fold_columns(&pass, 0, task);
}
