/* The matrix product's shapes and dtypes. */
#include <inttypes.h>

#include "multiply.h"
#include "store.h"

/* Which axes of an operand are the result's and the summed one. A vector has no outer axis. */
typedef struct {
    ty_tensor *tensor;
    int outer, inner;
} operand;

static operand operand_of(ty_tensor *x, bool inner_is_last)
{
    if (x->ndim == 1)
        return (operand){x, -1, 0};
    return (operand){x, x->ndim - 1 - inner_is_last, x->ndim - 2 + inner_is_last};
}

static int64_t size_along(const ty_tensor *x, int axis)
{
    return axis < 0 ? 1 : x->shape[axis];
}

static int64_t stride_along(const ty_tensor *x, int axis)
{
    return size_along(x, axis) == 1 ? 0 : x->strides[axis];
}

/* Narrow integers wrap to the same values from int32. A count of true products cannot round to 0.
 */
static ty_dtype product_dtype(ty_dtype dtype)
{
    if (ty_is_float(dtype) || dtype == TY_BOOL)
        return dtype == TY_FLOAT64 ? TY_FLOAT64 : TY_FLOAT32;
    return ty_dtype_bytes(dtype) == 8 ? TY_INT64 : TY_INT32;
}

/* Sets the sizes of `products`. Its shape is the batch's, and then the rest of the result's. */
static ty_status measure(ty_products *products, int *result_ndim, operand left, operand right)
{
    const ty_tensor *a = left.tensor;
    const ty_tensor *b = right.tensor;
    ty_product *p = &products->first;
    p->m = size_along(a, left.outer);
    p->n = size_along(b, right.outer);
    p->k = a->shape[left.inner];
    if (p->k != b->shape[right.inner])
        return ty_fail(a->context, TY_BAD_ARGUMENT,
                       "matmul: shapes %s and %s have inner sizes %" PRId64 " and %" PRId64,
                       ty_shape_text(a->ndim, a->shape).text, ty_shape_text(b->ndim, b->shape).text,
                       p->k, b->shape[right.inner]);
    int ndim = products->ndim = (int)ty_max(0, ty_max(a->ndim, b->ndim) - 2);
    for (int axis = 0; axis < ndim; axis++) {
        const int64_t a_size = size_along(a, axis + a->ndim - 2 - ndim);
        const int64_t b_size = size_along(b, axis + b->ndim - 2 - ndim);
        if (a_size != b_size && a_size != 1 && b_size != 1)
            return ty_fail(a->context, TY_BAD_ARGUMENT,
                           "matmul: the batches of shapes %s and %s do not broadcast",
                           ty_shape_text(a->ndim, a->shape).text,
                           ty_shape_text(b->ndim, b->shape).text);
        products->shape[axis] = a_size == 1 ? b_size : a_size;
    }
    if (left.outer >= 0)
        products->shape[ndim++] = p->m;
    if (right.outer >= 0)
        products->shape[ndim++] = p->n;
    *result_ndim = ndim;
    return ty_check_shape(a->context, "matmul", ndim, products->shape);
}

/* A new reference to stored values in `dtype`, copied only if they need converting. */
static ty_status stored_as(ty_tensor **result, ty_tensor *x, ty_dtype dtype)
{
    if (x->dtype != dtype)
        return ty_contiguous(result, x, dtype);
    TY_TRY(ty_eval(x->context, x));
    ty_retain(x);
    *result = x;
    return TY_OK;
}

/* Points `products` at stored operands. Trailing batch axes that only stack more rows of `a`
 * against the same `b` become part of one taller product. */
static void locate(ty_products *products, operand left, operand right)
{
    const ty_tensor *a = left.tensor;
    const ty_tensor *b = right.tensor;
    ty_product *p = &products->first;
    p->a = (ty_matrix){ty_data(a), stride_along(a, left.outer), stride_along(a, left.inner)};
    p->b = (ty_matrix){ty_data(b), stride_along(b, right.inner), stride_along(b, right.outer)};
    p->c_stride = p->n;
    products->count = 1;
    const int ndim = products->ndim;
    for (int axis = ndim - 1; axis >= 0; axis--) {
        products->a_strides[axis] = stride_along(a, axis + a->ndim - 2 - ndim);
        products->b_strides[axis] = stride_along(b, axis + b->ndim - 2 - ndim);
        if (products->count == 1 && products->b_strides[axis] == 0 &&
            products->a_strides[axis] == p->m * p->a.row_stride) {
            p->m *= products->shape[axis];
            products->ndim = axis;
        } else {
            products->count *= products->shape[axis];
        }
    }
}

static ty_status multiply(ty_tensor **result, ty_products *products, int ndim, operand left,
                          operand right)
{
    ty_context *context = left.tensor->context;
    locate(products, left, right);
    const int64_t slices = ndim < TY_MAX_DIMS ? ty_product_slices(products) : 1;
    int64_t shape[TY_MAX_DIMS + 1];
    shape[0] = slices;
    for (int axis = 0; axis < ndim; axis++)
        shape[axis + 1] = products->shape[axis];
    const bool sliced = slices > 1;
    ty_tensor *values;
    TY_TRY(ty_empty(context, &values, products->dtype, ndim + sliced, shape + !sliced, NULL));
    products->first.c = ty_data(values);
    ty_status status = ty_multiply(context, products, slices);
    if (status == TY_OK && !sliced) {
        *result = values;
        return TY_OK;
    }
    if (status == TY_OK)
        status = ty_reduce(context, result, TY_SUM, values, 1, false, 0);
    ty_release(values);
    return status;
}

ty_status ty_matmul(ty_context *context, ty_tensor **result, ty_tensor *a, ty_tensor *b,
                    bool transpose_a, bool transpose_b)
{
    TY_TRY(ty_check_output(context, "matmul", result));
    TY_TRY(ty_check_tensor(context, "matmul", a));
    TY_TRY(ty_check_tensor(context, "matmul", b));
    if (a->ndim == 0 || b->ndim == 0)
        return ty_fail(
            context, TY_BAD_ARGUMENT, "matmul: shapes %s and %s include a scalar; use * to scale",
            ty_shape_text(a->ndim, a->shape).text, ty_shape_text(b->ndim, b->shape).text);
    operand left = operand_of(a, !transpose_a);
    operand right = operand_of(b, transpose_b);
    ty_products products;
    int ndim = 0;
    TY_TRY(measure(&products, &ndim, left, right));
    const ty_dtype dtype = a->dtype == b->dtype ? a->dtype : ty_promote(a->dtype, b->dtype);
    if (a->size == 0 || b->size == 0)
        return ty_new(context, result, dtype, ndim, products.shape, NULL);

    products.dtype = product_dtype(dtype);
    ty_tensor *values = NULL;
    TY_TRY(stored_as(&left.tensor, a, products.dtype));
    ty_status status = stored_as(&right.tensor, b, products.dtype);
    if (status == TY_OK) {
        status = multiply(&values, &products, ndim, left, right);
        ty_release(right.tensor);
    }
    ty_release(left.tensor);
    TY_TRY(status);
    if (values->dtype == dtype) {
        *result = values;
        return TY_OK;
    }
    status = ty_cast(context, result, values, dtype);
    ty_release(values);
    return status;
}
