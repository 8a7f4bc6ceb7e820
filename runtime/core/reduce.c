/* Reductions over any axes: their dtypes and shapes, and what follows the fold. */
#include <math.h>

#include "fold.h"
#include "memory.h"

static const struct {
    const char *name;
    ty_fold fold;
} reductions[TY_REDUCTION_COUNT] = {
    [TY_SUM] = {"sum", TY_FOLD_SUM},          [TY_PROD] = {"prod", TY_FOLD_PRODUCT},
    [TY_MEAN] = {"mean", TY_FOLD_SUM},        [TY_VAR] = {"var", TY_FOLD_SUM},
    [TY_STD] = {"std", TY_FOLD_SUM},          [TY_MIN] = {"min", TY_FOLD_MIN},
    [TY_MAX] = {"max", TY_FOLD_MAX},          [TY_NANMIN] = {"nanmin", TY_FOLD_NANMIN},
    [TY_NANMAX] = {"nanmax", TY_FOLD_NANMAX}, [TY_ANY] = {"any", TY_FOLD_MAX},
    [TY_ALL] = {"all", TY_FOLD_MIN},
};

static bool is_moment(ty_reduction reduction)
{
    return reduction == TY_MEAN || reduction == TY_VAR || reduction == TY_STD;
}

static ty_dtype read_dtype(ty_reduction reduction, ty_dtype dtype, int64_t length)
{
    if (reduction == TY_ANY || reduction == TY_ALL)
        return TY_BOOL;
    if (reduction == TY_PROD)
        return ty_fold_dtype(TY_FOLD_PRODUCT, dtype);
    const bool sums_exactly = ty_dtype_bytes(dtype) <= 4 && length <= INT32_MAX;
    if (is_moment(reduction) && !ty_is_float(dtype) && !(reduction == TY_MEAN && sums_exactly))
        return TY_FLOAT64;
    return ty_compute_dtype(dtype);
}

static ty_fold fold_for(ty_reduction reduction, ty_dtype dtype)
{
    if (!ty_is_float(dtype) && (reduction == TY_NANMIN || reduction == TY_NANMAX))
        return reduction == TY_NANMIN ? TY_FOLD_MIN : TY_FOLD_MAX;
    return reductions[reduction].fold;
}

static ty_dtype result_dtype(ty_reduction reduction, ty_dtype dtype)
{
    if (reduction == TY_ANY || reduction == TY_ALL)
        return TY_BOOL;
    if (ty_is_float(dtype))
        return dtype;
    return is_moment(reduction) ? TY_FLOAT64 : ty_fold_dtype(reductions[reduction].fold, dtype);
}

/* Storage for the results, in the order that the walk produces them. */
static ty_status new_totals(ty_tensor **result, const ty_tensor *x, const ty_walk *walk,
                            uint32_t axes, bool keepdims, ty_dtype dtype)
{
    int64_t shape[TY_MAX_DIMS];
    int64_t strides[TY_MAX_DIMS];
    for (int axis = 0; axis < x->ndim; axis++)
        shape[axis] = axes >> axis & 1 ? 1 : x->shape[axis];
    ty_walk kept = *walk;
    kept.shape = shape;
    ty_walk_strides(strides, &kept);
    int ndim = 0;
    for (int axis = 0; axis < x->ndim; axis++) {
        shape[ndim] = shape[axis];
        strides[ndim] = strides[axis];
        ndim += keepdims || !(axes >> axis & 1);
    }
    return ty_empty(x->context, result, dtype, ndim, shape, strides);
}

/* Turns sums of `dtype` elements into means, in place. */
static void make_means(ty_context *context, double *values, ty_fold_shape shape, ty_dtype dtype)
{
    const int64_t count = shape.outer * shape.inner;
    if (!ty_is_float(dtype))
        ty_cast_kernel(context, TY_FLOAT64, ty_fold_dtype(TY_FOLD_SUM, dtype))(values, values, NULL,
                                                                               NULL, count);
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        values[i] /= (double)shape.length;
}

/* Turns sums of `dtype` elements into means, and for a spread folds the distances from those. Two
 * passes keep the variance accurate however large the mean is. */
static ty_status finish_moment(double *values, const ty_reader *reader, ty_fold_shape shape,
                               ty_reduction reduction, ty_dtype dtype, double ddof)
{
    ty_context *context = reader->context;
    const int64_t count = shape.outer * shape.inner;
    make_means(context, values, shape, dtype);
    if (reduction == TY_MEAN)
        return TY_OK;
    const int64_t bytes = count * (int64_t)sizeof(double);
    double *squares = ty_alloc(context, bytes);
    if (!squares)
        return TY_OUT_OF_MEMORY;
    const ty_status status = ty_fold_all(squares, reader, shape, TY_FOLD_DEVIATION, dtype, values);
    const double freedom = fmax((double)shape.length - ddof, 0);
    for (int64_t i = 0; i < count && status == TY_OK; i++)
        values[i] = reduction == TY_STD ? sqrt(squares[i] / freedom) : squares[i] / freedom;
    ty_free(context, squares, bytes);
    return status;
}

/* Whether `x` is one block as it lies, whose reduced axes are neighbours. Then it needs neither a
 * walk nor a reader, and `shape` is set. */
static bool is_one_block(ty_fold_shape *shape, ty_reduction reduction, const ty_tensor *x,
                         uint32_t axes)
{
    if (reduction == TY_VAR || reduction == TY_STD || !x->storage || !x->row_major ||
        x->size == 0 || x->size > TY_BLOCK || ty_has_raw_bools(x) ||
        x->dtype != read_dtype(reduction, x->dtype, x->size))
        return false;
    *shape = (ty_fold_shape){.outer = 1, .length = 1, .inner = 1};
    for (int axis = x->ndim - 1; axis >= 0; axis--) {
        const int64_t size = x->shape[axis];
        if (!(axes >> axis & 1))
            *(shape->length == 1 ? &shape->inner : &shape->outer) *= size;
        else if (shape->outer > 1 && size > 1)
            return false;
        else
            shape->length *= size;
    }
    return true;
}

static ty_status fold_block(ty_tensor **result, ty_reduction reduction, const ty_tensor *x,
                            uint32_t axes, bool keepdims, ty_fold_shape shape)
{
    ty_context *context = x->context;
    const ty_fold fold = fold_for(reduction, x->dtype);
    _Alignas(64) double totals[TY_BLOCK];
    ty_fold_block(context, totals, ty_data(x), shape, fold, x->dtype);
    if (reduction == TY_MEAN)
        make_means(context, totals, shape, x->dtype);

    int64_t sizes[TY_MAX_DIMS];
    int ndim = 0;
    for (int axis = 0; axis < x->ndim; axis++) {
        sizes[ndim] = axes >> axis & 1 ? 1 : x->shape[axis];
        ndim += keepdims || !(axes >> axis & 1);
    }
    const ty_dtype from = reduction == TY_MEAN ? TY_FLOAT64 : ty_fold_dtype(fold, x->dtype);
    const ty_dtype to = result_dtype(reduction, x->dtype);
    TY_TRY(ty_empty(context, result, to, ndim, sizes, NULL));
    if ((*result)->size == 1)
        ty_convert(ty_data(*result), to, totals, from);
    else
        ty_cast_kernel(context, to, from)(ty_data(*result), totals, NULL, NULL, (*result)->size);
    return TY_OK;
}

ty_status ty_reduce(ty_context *context, ty_tensor **result, ty_reduction reduction, ty_tensor *x,
                    uint32_t axes, bool keepdims, double ddof)
{
    if (reduction < 0 || reduction >= TY_REDUCTION_COUNT)
        return ty_fail(context, TY_BAD_ARGUMENT, "reduce: unknown reduction %d", reduction);
    const char *name = reductions[reduction].name;
    TY_TRY(ty_check_output(context, name, result));
    TY_TRY(ty_check_tensor(context, name, x));
    if (axes != UINT32_MAX && (uint64_t)axes >> x->ndim != 0)
        return ty_fail(context, TY_BAD_ARGUMENT, "%s: axis mask %#x is out of range for shape %s",
                       name, axes, ty_shape_text(x->ndim, x->shape).text);
    if (!isfinite(ddof))
        return ty_fail(context, TY_BAD_ARGUMENT, "%s: ddof is %g", name, ddof);
    ty_fold_shape shape;
    if (is_one_block(&shape, reduction, x, axes))
        return fold_block(result, reduction, x, axes, keepdims, shape);

    const ty_walk walk = ty_fold_walk(&shape, x, axes);
    if (shape.length == 0 && reduction >= TY_MIN && reduction <= TY_NANMAX)
        return ty_fail(context, TY_BAD_ARGUMENT, "%s: shape %s has no elements along the axes",
                       name, ty_shape_text(x->ndim, x->shape).text);
    const ty_dtype dtype = read_dtype(reduction, x->dtype, shape.length);
    const ty_fold fold = fold_for(reduction, dtype);

    ty_tensor *totals;
    TY_TRY(new_totals(&totals, x, &walk, axes, keepdims,
                      is_moment(reduction) ? TY_FLOAT64 : ty_fold_dtype(fold, dtype)));
    ty_reader reader;
    ty_status status = ty_reader_open(&reader, &walk, 1, &x, &dtype, ty_dtype_bytes(dtype) / 4 + 1);
    if (status == TY_OK) {
        status = ty_fold_all(ty_data(totals), &reader, shape, fold, dtype, NULL);
        if (status == TY_OK && is_moment(reduction))
            status = finish_moment(ty_data(totals), &reader, shape, reduction, dtype, ddof);
        ty_reader_close(&reader);
    }
    if (status == TY_OK && totals->dtype == result_dtype(reduction, x->dtype)) {
        *result = totals;
        return TY_OK;
    }
    if (status == TY_OK)
        status = ty_cast(context, result, totals, result_dtype(reduction, x->dtype));
    ty_release(totals);
    return status;
}
