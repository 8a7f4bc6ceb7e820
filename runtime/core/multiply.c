/* Every choice here depends on shapes and strides alone, and OpenBLAS runs each tile on one thread,
 * so the bits do not depend on the thread count. */
#include "multiply.h"

#include <limits.h>

#include "blas.h"
#include "parallel.h"

enum {
    SLICE_DEPTH = 4096,
    MOST_SLICES = 256,
    PIECE_COST = 1 << 16, /* in additions, as for ty_workers_for */
    CALL_COST = 256
};

typedef struct {
    const ty_products *products;
    const struct ty_product_kernels *kernels;
    ty_product whole;
    ty_product_kernel kernel; /* NULL for OpenBLAS */
    const ty_routines *routines;
    int64_t rows, columns, depth; /* of a tile */
    int64_t down, across;         /* tiles in one result */
    int64_t group;                /* products in one piece */
    int64_t groups;
} multiply_job;

int64_t ty_product_slices(const ty_products *products)
{
    const ty_product *p = &products->first;
    if (p->k < 2L * SLICE_DEPTH)
        return 1;
    const int64_t most = ty_min(MOST_SLICES, (1 << 18) / (products->count * p->m * p->n));
    return ty_max(1, ty_min(most, p->k / SLICE_DEPTH));
}

static ty_matrix transposed(ty_matrix x)
{
    return (ty_matrix){x.data, x.column_stride, x.row_stride};
}

static ty_matrix moved(ty_matrix x, int64_t bytes, int64_t offset, int64_t row, int64_t column)
{
    x.data =
        (const char *)x.data + (offset + row * x.row_stride + column * x.column_stride) * bytes;
    return x;
}

static bool has_blas_rows(ty_matrix x, int64_t columns)
{
    return x.column_stride == 1 && x.row_stride >= columns && x.row_stride <= INT_MAX;
}

static bool suits_blas(const ty_context *context, const ty_product *p, ty_dtype dtype)
{
    /* Up to this many multiplications, each kernel set keeps up with the library. */
    static const double limits[TY_ISA_COUNT] = {1 << 15, 1 << 24, 1 << 27};
    const double least = limits[context->isa];
    return ty_is_float(dtype) && (double)p->m * (double)p->n * (double)p->k > least &&
           ty_min(p->m, ty_min(p->n, p->k)) > 32 && ty_max(p->n, p->k) <= INT_MAX &&
           (has_blas_rows(p->a, p->k) || has_blas_rows(transposed(p->a), p->m)) &&
           (has_blas_rows(p->b, p->n) || has_blas_rows(transposed(p->b), p->k));
}

/* Fortran sees a row-major matrix as its transpose, so it computes c' = b' a'. */
static void call_gemm(const ty_routines *routines, ty_dtype dtype, const ty_product *p)
{
    static const float floats[] = {1, 0};
    static const double doubles[] = {1, 0};
    const char *one = dtype == TY_FLOAT32 ? (const char *)floats : (const char *)doubles;
    const bool a_rows = p->a.column_stride == 1;
    const bool b_rows = p->b.column_stride == 1;
    const int sizes[] = {(int)p->n, (int)p->m, (int)p->k};
    const int a_stride = (int)(a_rows ? p->a.row_stride : p->a.column_stride);
    const int b_stride = (int)(b_rows ? p->b.row_stride : p->b.column_stride);
    const int c_stride = (int)p->c_stride;
    routines->gemm(b_rows ? "N" : "T", a_rows ? "N" : "T", &sizes[0], &sizes[1], &sizes[2], one,
                   p->b.data, &b_stride, p->a.data, &a_stride, one + ty_dtype_bytes(dtype), p->c,
                   &c_stride, 1, 1);
}

typedef struct {
    int64_t a, b;
} offsets;

static inline offsets offsets_of(const ty_products *batch, int64_t index)
{
    offsets at = {0, 0};
    for (int axis = batch->ndim - 1; axis >= 0; axis--) {
        const int64_t position = axis ? index % batch->shape[axis] : index;
        index = axis ? index / batch->shape[axis] : 0;
        at.a += position * batch->a_strides[axis];
        at.b += position * batch->b_strides[axis];
    }
    return at;
}

/* Hands the kernel whole runs along the batch's last axis. */
static void multiply_tiny_piece(void *argument, int worker, int64_t piece)
{
    (void)worker;
    const multiply_job *job = argument;
    const ty_products *batch = job->products;
    const int64_t bytes = ty_dtype_bytes(batch->dtype);
    const int last = batch->ndim - 1;
    const int64_t end = ty_min((piece + 1) * job->group, batch->count);
    for (int64_t index = piece * job->group; index < end;) {
        const int64_t count = ty_min(end - index, batch->shape[last] - index % batch->shape[last]);
        const offsets at = offsets_of(batch, index);
        ty_product run = batch->first;
        run.a = moved(run.a, bytes, at.a, 0, 0);
        run.b = moved(run.b, bytes, at.b, 0, 0);
        run.c = (char *)run.c + index * run.m * run.n * bytes;
        job->kernels->tiny[batch->dtype](&run, count, batch->a_strides[last],
                                         batch->b_strides[last]);
        index += count;
    }
}

static void multiply_piece(void *argument, int worker, int64_t piece)
{
    (void)worker;
    const multiply_job *job = argument;
    const ty_products *batch = job->products;
    const ty_product *whole = &job->whole;
    const int64_t bytes = ty_dtype_bytes(batch->dtype);
    const int64_t left = piece % job->across * job->columns;
    const int64_t top = piece / job->across % job->down * job->rows;
    const int64_t group = piece / (job->across * job->down);
    const int64_t slice = group / job->groups;
    const int64_t step = slice * job->depth;
    ty_product tile = *whole;
    tile.m = ty_min(job->rows, whole->m - top);
    tile.n = ty_min(job->columns, whole->n - left);
    tile.k = ty_min(job->depth, whole->k - step);

    const int64_t first = group % job->groups * job->group;
    for (int64_t index = first; index < ty_min(first + job->group, batch->count); index++) {
        const offsets at = offsets_of(batch, index);
        const bool swapped = whole->m != batch->first.m;
        tile.a = moved(whole->a, bytes, swapped ? at.b : at.a, top, step);
        tile.b = moved(whole->b, bytes, swapped ? at.a : at.b, step, left);
        const int64_t row = (slice * batch->count + index) * whole->m + top;
        tile.c = (char *)whole->c + (row * whole->n + left) * bytes;
        if (job->kernel)
            job->kernel(&tile);
        else
            call_gemm(job->routines, batch->dtype, &tile);
    }
}

/* The size of equal parts of at most about `most`, in whole patches and vectors. */
static int64_t part_size(int64_t size, int64_t most, int64_t multiple)
{
    return ty_ceil_div(ty_ceil_div(size, ty_ceil_div(size, most)), multiple) * multiple;
}

/* May turn a row times a matrix into the transposed matrix times a column, whose result is the same
 * in memory. */
static ty_product_kernel choose_kernel(const ty_context *context, ty_product *p, ty_dtype dtype)
{
    const struct ty_product_kernels *kernels = ty_product_kernels(context->isa);
    if (p->m > 1 && p->n > 1)
        return suits_blas(context, p, dtype) ? NULL : kernels->general[dtype];
    const ty_product column =
        p->n == 1 ? *p : (ty_product){p->n, 1, p->k, transposed(p->b), transposed(p->a), p->c, 1};
    const bool by_rows = column.a.column_stride == 1 && (p->k >= 8 || column.m == 1);
    const bool by_columns = column.a.row_stride == 1 && column.m >= (p->n == 1 ? 8 : 256);
    if (column.b.row_stride != 1 || !(by_rows || by_columns))
        return kernels->general[dtype];
    *p = column;
    return by_rows ? kernels->rows_by_vector[dtype] : kernels->columns_by_vector[dtype];
}

static void choose_tiles(multiply_job *job)
{
    const ty_product *p = &job->whole;
    if (!job->kernel) {
        /* Each tile packs its operands afresh, so tiles are as large as keeps threads busy. */
        const int64_t side = ty_max(128, ty_min(1024, ty_max(p->m, p->n) / 2 + 1));
        job->rows = part_size(p->m, side, 8);
        job->columns = part_size(p->n, side, 16);
    } else if (p->n == 1) {
        /* Columns are read in long runs. */
        const int64_t least = p->a.row_stride == 1 ? ty_max(256, ty_min(4096, p->m / 2 + 1)) : 8;
        job->rows = part_size(p->m, ty_max(least, PIECE_COST / p->k), 16);
        job->columns = 1;
    } else {
        const int64_t row_cost = ty_min(p->n, 128) * p->k / 4 + 1;
        job->rows = part_size(p->m, ty_max(ty_min(192, p->m / 2 + 24), PIECE_COST / row_cost), 24);
        job->columns = part_size(p->n, ty_max(128, PIECE_COST / (p->m * p->k)), 64);
    }
    job->down = ty_ceil_div(p->m, job->rows);
    job->across = ty_ceil_div(p->n, job->columns);
}

ty_status ty_multiply(ty_context *context, const ty_products *products, int64_t slices)
{
    multiply_job job = {.products = products,
                        .kernels = ty_product_kernels(context->isa),
                        .whole = products->first};
    const ty_product *p = &job.whole;
    if (products->count > 1 && ty_max(p->n, p->k) <= TY_TINY_PRODUCT &&
        p->m <= 4L * TY_TINY_PRODUCT) {
        const int64_t cost = 16 * p->m * p->k;
        job.group = PIECE_COST / cost;
        return ty_parallel(context, ty_workers_for(context, products->count, cost),
                           ty_ceil_div(products->count, job.group), multiply_tiny_piece, &job);
    }
    job.kernel = choose_kernel(context, &job.whole, products->dtype);
    const int64_t cost = ty_min(p->m * p->n, 1 << 30) * ty_min(p->k, 1 << 30) / 4 +
                         (p->m + p->n) * ty_min(p->k, 1 << 15) + p->m * p->n + CALL_COST;
    if (job.kernel && products->count == 1 && slices == 1 && cost < PIECE_COST) {
        job.kernel(p);
        return TY_OK;
    }
    choose_tiles(&job);
    job.depth = ty_ceil_div(p->k, slices);
    job.group = ty_max(1, PIECE_COST / cost);
    job.groups = ty_ceil_div(products->count, job.group);
    const int64_t pieces = slices * job.groups * job.down * job.across;
    const int workers = (int)ty_min(pieces, ty_workers_for(context, products->count, cost));
    if (job.kernel)
        return ty_parallel(context, workers, pieces, multiply_piece, &job);
    ty_blas blas;
    TY_TRY(ty_blas_enter(&blas, context, "matmul", products->dtype, workers, false));
    job.routines = blas.routines;
    if (ty_blas_is_slow())
        job.kernel = job.kernels->general[products->dtype];
    const ty_status status = ty_parallel(context, blas.workers, pieces, multiply_piece, &job);
    ty_blas_leave(&blas);
    return status;
}
