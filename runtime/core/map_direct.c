/* Small elementwise operations, which go straight to their kernel. */
#include "map.h"
#include "scalar.h"
#include "walk.h"
#include "write.h"

static bool is_laid_out_like(const ty_tensor *x, const ty_tensor *model)
{
    return x == model || (x->row_major && ty_same_shape(x, model));
}

/* Whether `x` is a scalar, a vector or a matrix that broadcasts to the shape of `model`, without
 * repeating a matrix. */
static bool is_tile_of(const ty_tensor *x, const ty_tensor *model)
{
    bool fits = x->ndim <= model->ndim && (x->ndim < 2 || model->ndim == 2);
    for (int back = 1; fits && back <= x->ndim; back++) {
        const int64_t size = x->shape[x->ndim - back];
        fits = size == 1 || size == model->shape[model->ndim - back];
    }
    return fits;
}

/* Writes such a tile's elements in the row-major order of `model`. */
static void lay_out(void *block, const ty_tensor *x, const ty_tensor *model)
{
    const int last = x->ndim - 1;
    const int64_t columns = model->shape[model->ndim - 1];
    const int64_t row_stride = last == 1 && x->shape[0] > 1 ? x->strides[0] : 0;
    const int64_t column_stride = x->shape[last] > 1 ? x->strides[last] : 0;
    ty_copy_kernels(x->context->isa)
        ->gather[ty_dtype_bytes(x->dtype)](block, ty_data(x), model->size / columns, columns,
                                           row_stride, column_stride);
}

const ty_tensor *ty_direct_model(const ty_map_call *c)
{
    const ty_tensor *model = c->operands[0];
    for (int i = 0; i < c->count; i++) {
        const ty_tensor *x = c->operands[i];
        if (x->expression || x->size > TY_EAGER_ELEMENTS || ty_has_raw_bools(x) ||
            (x->ndim > 0 && c->op != TY_CAST && x->dtype != ty_operand_dtype(i, c->dtype)))
            return NULL;
        if (x->ndim > 0 && x->row_major &&
            (x->ndim > model->ndim || x->size > model->size || !model->row_major))
            model = x;
    }
    if (!model->row_major)
        return NULL;
    for (int i = 0; i < c->count; i++) {
        const ty_tensor *x = c->operands[i];
        if (x->ndim > 0 && !is_laid_out_like(x, model) &&
            (model->size == 0 || !is_tile_of(x, model)))
            return NULL;
    }
    const bool has_kernel = c->op == TY_CAST
                                ? ty_cast_kernel(c->context, c->dtype, model->dtype) != NULL
                                : ty_compute_dtype(c->dtype) == c->dtype;
    return has_kernel ? model : NULL;
}

const ty_tensor *ty_direct_model_into(const ty_map_call *c, const ty_tensor *out)
{
    const ty_tensor *model = ty_direct_model(c);
    bool direct = model && out->storage && out->row_major && out->dtype == ty_map_dtype(c) &&
                  ty_same_shape(out, model);
    for (int i = 0; direct && i < c->count; i++)
        direct = ty_survives_write(c->operands[i], out);
    return direct ? model : NULL;
}

ty_status ty_run_directly(ty_tensor **result, const ty_map_call *c, const ty_tensor *model)
{
    _Alignas(64) ty_value repeated[TY_MAX_OPERANDS][TY_EAGER_ELEMENTS];
    const void *inputs[TY_MAX_OPERANDS] = {NULL};
    for (int i = 0; i < c->count; i++) {
        const ty_tensor *x = c->operands[i];
        inputs[i] = ty_data(x);
        if (x->size == model->size && x->row_major && (x->ndim > 0 || c->op == TY_CAST))
            continue;
        if (x->size != 1) {
            lay_out(repeated[i], x, model);
            inputs[i] = repeated[i];
            continue;
        }
        const ty_dtype dtype = ty_operand_dtype(i, c->dtype);
        ty_value value;
        if (x->weak)
            TY_TRY(ty_convert_checked(c->context, c->name, &value, dtype, inputs[i], x->dtype));
        else
            ty_convert(&value, dtype, inputs[i], x->dtype);
        ty_copy_kernels(c->context->isa)
            ->fill[ty_dtype_bytes(dtype)](repeated[i], &value, model->size);
        inputs[i] = repeated[i];
    }
    TY_TRY(*result
               ? ty_begin_write(c->context, c->name, *result)
               : ty_empty(c->context, result, ty_map_dtype(c), model->ndim, model->shape, NULL));
    const ty_map_kernel kernel = c->op == TY_CAST
                                     ? ty_cast_kernel(c->context, c->dtype, model->dtype)
                                     : ty_operation_kernel(c->context, c->op, c->dtype);
    kernel(ty_data(*result), inputs[0], inputs[1], inputs[2], model->size);
    return TY_OK;
}
