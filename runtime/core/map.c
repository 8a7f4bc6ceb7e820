/* Elementwise operations: settles their dtypes and shapes, then runs or defers them. */
#include "expression.h"
#include "operation.h"
#include "scalar.h"
#include "walk.h"
#include "write.h"

typedef struct {
    ty_context *context;
    ty_op op;
    const char *name;
    int count;
    ty_tensor *operands[TY_MAX_OPERANDS];
    ty_dtype dtype; /* what the operands are brought to */
} call;

static bool is_comparison(ty_op op)
{
    return op >= TY_EQ && op <= TY_GE;
}

static ty_dtype result_dtype(const call *c)
{
    return c->op != TY_CAST && ty_operations[c->op].gives_bool ? TY_BOOL : c->dtype;
}

static ty_status choose_dtype(call *c)
{
    const int count = (int)ty_min(c->count, 2);
    const ty_domain domain = ty_operations[c->op].domain;
    ty_dtype dtype = ty_common_dtype(count, c->operands);
    if (domain == TY_DOMAIN_LOGIC) {
        dtype = TY_BOOL;
    } else if (ty_is_float(dtype)) {
        if (domain == TY_DOMAIN_BITWISE || domain == TY_DOMAIN_SHIFT)
            return ty_fail(c->context, TY_BAD_ARGUMENT, "%s: needs integers, but the dtype is %s",
                           c->name, ty_dtype_name(dtype));
    } else if (domain == TY_DOMAIN_RATIO) {
        dtype = TY_FLOAT64;
    } else if (domain == TY_DOMAIN_FLOAT) {
        const bool both_strong = count == 2 && !c->operands[0]->weak && !c->operands[1]->weak;
        dtype = both_strong ? ty_promote(ty_promote(c->operands[0]->dtype, TY_FLOAT16),
                                         c->operands[1]->dtype)
                            : ty_promote(dtype, TY_FLOAT16);
    } else if (dtype == TY_BOOL && (domain == TY_DOMAIN_NUMBER || domain == TY_DOMAIN_SHIFT)) {
        dtype = TY_INT8;
    }
    c->dtype = dtype;
    return TY_OK;
}

/* Powers that a multiplication, a division or a square root gives far sooner. */
static void simplify_power(call *c)
{
    const ty_tensor *exponent = c->operands[1];
    double value;
    if (!exponent->weak || c->operands[0]->weak || c->operands[0]->dtype == TY_BOOL ||
        c->operands[0]->dtype != c->dtype)
        return;
    ty_convert(&value, TY_FLOAT64, ty_data(exponent), exponent->dtype);
    if (value == 2 || value == 3 || value == 0.5) {
        c->op = value == 2 ? TY_SQUARE : value == 3 ? TY_CUBE : TY_SQRT;
        c->count = 1;
    } else if (value == -1 && ty_is_float(c->dtype)) {
        c->op = TY_RECIPROCAL;
        c->count = 1;
    }
}

static ty_status describe(call *c, ty_context *context, ty_op op, ty_tensor *a, ty_tensor *b,
                          ty_tensor *third)
{
    if (op < 0 || op >= TY_OP_COUNT)
        return ty_fail(context, TY_BAD_ARGUMENT, "map: unknown operation %d", op);
    *c = (call){context, op, ty_operations[op].name, ty_operations[op].operands, {a, b, third}, 0};
    for (int i = 0; i < c->count; i++)
        TY_TRY(ty_check_tensor(context, c->name, c->operands[i]));
    TY_TRY(choose_dtype(c));
    if (op == TY_POW)
        simplify_power(c);
    return TY_OK;
}

/* Kernels cannot fail, so the right operands that integer operations refuse are found first. */
static ty_status check_values(const call *c)
{
    const bool divides = c->op == TY_FLOOR_DIVIDE || c->op == TY_TRUNC_DIVIDE ||
                         c->op == TY_REMAINDER || c->op == TY_FMOD;
    if (ty_is_float(c->dtype) || (!divides && c->op != TY_POW) || c->operands[0]->size == 0)
        return TY_OK;
    ty_context *context = c->context;
    ty_tensor *zero = NULL;
    ty_tensor *bad = NULL;
    ty_tensor *any = NULL;
    ty_status status = ty_new(context, &zero, TY_BOOL, 0, NULL, NULL);
    if (status == TY_OK)
        status = ty_map(context, &bad, divides ? TY_EQ : TY_LT, c->operands[1], zero, NULL);
    if (status == TY_OK)
        status = ty_reduce(context, &any, TY_ANY, bad, UINT32_MAX, false, 0);
    if (status == TY_OK && *(const uint8_t *)ty_data(any))
        status = ty_fail(context, TY_BAD_ARGUMENT, "%s: %s", c->name,
                         divides ? "integer division by zero"
                                 : "an integer cannot be raised to a negative integer power; "
                                   "convert it with astype first");
    ty_release(any);
    ty_release(bad);
    ty_release(zero);
    return status;
}

static ty_status broadcast_shapes(const call *c, int *ndim, int64_t *shape)
{
    *ndim = 0;
    for (int i = 0; i < c->count; i++)
        *ndim = (int)ty_max(*ndim, c->operands[i]->ndim);
    for (int axis = 0; axis < *ndim; axis++) {
        const ty_tensor *decider = NULL;
        shape[axis] = 1;
        for (int i = 0; i < c->count; i++) {
            const ty_tensor *x = c->operands[i];
            const int own_axis = axis - (*ndim - x->ndim);
            if (own_axis < 0 || x->shape[own_axis] == 1)
                continue;
            if (decider && x->shape[own_axis] != shape[axis])
                return ty_fail(c->context, TY_BAD_ARGUMENT, "%s: shapes %s and %s do not broadcast",
                               c->name, ty_shape_text(decider->ndim, decider->shape).text,
                               ty_shape_text(x->ndim, x->shape).text);
            decider = x;
            shape[axis] = x->shape[own_axis];
        }
    }
    return ty_check_shape(c->context, c->name, *ndim, shape);
}

/* The result is laid out like its full-size operands, so that a transposed one stays contiguous. */
static const int64_t *choose_strides(int64_t *strides, const call *c, int ndim,
                                     const int64_t *shape)
{
    const ty_tensor *model = NULL;
    for (int i = 0; i < c->count; i++) {
        const ty_tensor *x = c->operands[i];
        bool full = x->ndim == ndim;
        for (int axis = 0; full && axis < ndim; axis++)
            full = x->shape[axis] == shape[axis] && x->strides[axis] != 0;
        if (full && x->row_major)
            return NULL;
        model = full && !model ? x : model;
    }
    if (!model)
        return NULL;
    const ty_walk walk = ty_walk_in_memory(model);
    ty_walk_strides(strides, &walk);
    return strides;
}

/* Gives a deferred tensor, which the caller must store unless ty_may_wait. */
static ty_status record(ty_tensor **result, const call *c)
{
    int ndim;
    int64_t shape[TY_MAX_DIMS];
    int64_t strides[TY_MAX_DIMS];
    TY_TRY(broadcast_shapes(c, &ndim, shape));
    ty_tensor *x = ty_header(c->context, result_dtype(c), ndim, shape,
                             choose_strides(strides, c, ndim, shape));
    ty_status status = x ? TY_OK : TY_OUT_OF_MEMORY;
    ty_tensor *operands[TY_MAX_OPERANDS] = {NULL};
    for (int i = 0; i < c->count && status == TY_OK; i++)
        status = ty_strengthen(c->context, c->name, &operands[i], c->operands[i],
                               ty_operand_dtype(i, c->dtype));
    if (status == TY_OK)
        status = ty_defer(x, c->op, c->op == TY_CAST ? c->dtype : ty_compute_dtype(c->dtype),
                          c->count, operands);
    for (int i = 0; i < c->count; i++)
        ty_release(operands[i]);
    if (status == TY_OK)
        *result = x;
    else
        ty_release(x);
    return status;
}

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

/* A small call needs no reader if one operand has the result's shape in row-major order, the others
 * do too or are tiles of it, and all but scalars have the kernel's dtype. Gives that one, or NULL.
 */
static const ty_tensor *direct_model(const call *c)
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

/* Writes to *result, which is made here if it is NULL. */
static ty_status run_directly(ty_tensor **result, const call *c, const ty_tensor *model)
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
               : ty_empty(c->context, result, result_dtype(c), model->ndim, model->shape, NULL));
    const ty_map_kernel kernel = c->op == TY_CAST
                                     ? ty_cast_kernel(c->context, c->dtype, model->dtype)
                                     : ty_operation_kernel(c->context, c->op, c->dtype);
    kernel(ty_data(*result), inputs[0], inputs[1], inputs[2], model->size);
    return TY_OK;
}

static ty_status run_or_defer(ty_tensor **result, const call *c)
{
    const ty_tensor *model = direct_model(c);
    ty_tensor *x = NULL;
    TY_TRY(model ? run_directly(&x, c, model) : record(&x, c));
    const ty_status status = model || ty_may_wait(x) ? TY_OK : ty_eval(c->context, x);
    if (status == TY_OK)
        *result = x;
    else
        ty_release(x);
    return status;
}

static bool is_integer(const ty_tensor *x)
{
    return x->weak ? x->weak != 'f' : !ty_is_float(x->dtype);
}

/* Whether bringing two integers to their common dtype would change one: uint64 beside a signed
 * dtype, or a weak scalar out of range. */
static bool needs_wide_comparison(const call *c)
{
    if (!is_comparison(c->op) || !is_integer(c->operands[0]) || !is_integer(c->operands[1]))
        return false;
    bool needs = ty_is_float(c->dtype);
    for (int i = 0; i < 2; i++) {
        const ty_tensor *x = c->operands[i];
        needs |= x->weak && !ty_fits(c->dtype, ty_data(x), x->dtype);
    }
    return needs;
}

/* Rounding to float64 keeps the order, so it settles all but the pairs that it makes equal. Those
 * have one sign, and their lowest 64 bits settle them. */
static ty_status compare_widely(ty_tensor **result, const call *c)
{
    enum {
        A,
        B,
        A_BITS,
        B_BITS,
        ROUGH,
        TIED,
        EXACT,
        PARTS
    };
    ty_context *context = c->context;
    ty_tensor *parts[PARTS] = {NULL};
    ty_status status = TY_OK;
    for (int i = 0; i < 2 && status == TY_OK; i++) {
        ty_tensor *x = c->operands[i];
        const ty_dtype own = x->dtype == TY_UINT64 ? TY_UINT64 : TY_INT64;
        status = ty_strengthen(context, c->name, &parts[A + i], x, own);
        if (status == TY_OK)
            status = ty_cast(context, &parts[A_BITS + i], parts[A + i], TY_UINT64);
    }
    const call rough = {context, c->op, c->name, 2, {parts[A], parts[B]}, TY_FLOAT64};
    const call tied = {context, TY_EQ, c->name, 2, {parts[A], parts[B]}, TY_FLOAT64};
    if (status == TY_OK)
        status = run_or_defer(&parts[ROUGH], &rough);
    if (status == TY_OK)
        status = run_or_defer(&parts[TIED], &tied);
    if (status == TY_OK)
        status = ty_map(context, &parts[EXACT], c->op, parts[A_BITS], parts[B_BITS], NULL);
    if (status == TY_OK)
        status = ty_map(context, result, TY_WHERE, parts[EXACT], parts[ROUGH], parts[TIED]);
    for (int i = 0; i < PARTS; i++)
        ty_release(parts[i]);
    return status;
}

static bool is_small_block(const ty_context *context, const ty_tensor *x)
{
    return x && x->context == context && x->storage && !x->storage->revoked && x->row_major &&
           !x->weak && x->size <= TY_EAGER_ELEMENTS;
}

/* The kernel of a call on small float blocks of one dtype and shape, which leaves nothing to
 * settle; otherwise NULL. */
static ty_map_kernel kernel_as_given(const ty_context *context, ty_op op, const ty_tensor *a,
                                     const ty_tensor *b)
{
    if (op < 0 || op >= TY_OP_COUNT || !is_small_block(context, a) ||
        (a->dtype != TY_FLOAT32 && a->dtype != TY_FLOAT64))
        return NULL;
    const int count = ty_operations[op].operands;
    const bool alike = count == 1 || (count == 2 && is_small_block(context, b) &&
                                      b->dtype == a->dtype && ty_same_shape(a, b));
    return alike ? ty_operation_kernel(context, op, a->dtype) : NULL;
}

__attribute__((noinline)) static ty_status map_any(ty_context *context, ty_tensor **result, ty_op op,
                                                   ty_tensor *a, ty_tensor *b, ty_tensor *c)
{
    call described;
    TY_TRY(describe(&described, context, op, a, b, c));
    if (needs_wide_comparison(&described))
        return compare_widely(result, &described);
    TY_TRY(check_values(&described));
    return run_or_defer(result, &described);
}

ty_status ty_map(ty_context *context, ty_tensor **result, ty_op op, ty_tensor *a, ty_tensor *b,
                 ty_tensor *c)
{
    TY_TRY(ty_check_output(context, "map", result));
    const ty_map_kernel kernel = kernel_as_given(context, op, a, b);
    if (!kernel)
        return map_any(context, result, op, a, b, c);
    const ty_operation *operation = &ty_operations[op];
    TY_TRY(ty_empty(context, result, operation->gives_bool ? TY_BOOL : a->dtype, a->ndim, a->shape,
                    NULL));
    kernel(ty_data(*result), ty_data(a), ty_data(operation->operands > 1 ? b : a), NULL, a->size);
    return TY_OK;
}

static int kind_rank(ty_dtype dtype)
{
    const char kind = ty_dtype_kind(dtype);
    return kind == 'b' ? 0 : kind == 'u' ? 1 : kind == 'i' ? 2 : 3;
}

/* The model of a direct call whose kernel can write straight to `out`, or NULL. */
static const ty_tensor *direct_model_into(const call *c, const ty_tensor *out)
{
    const ty_tensor *model = direct_model(c);
    bool direct = model && out->storage && out->row_major && out->dtype == result_dtype(c) &&
                  ty_same_shape(out, model);
    for (int i = 0; direct && i < c->count; i++)
        direct = ty_survives_write(c->operands[i], out);
    return direct ? model : NULL;
}

ty_status ty_map_into(ty_context *context, ty_tensor *out, ty_op op, ty_tensor *a, ty_tensor *b,
                      ty_tensor *c)
{
    call described;
    TY_TRY(describe(&described, context, op, a, b, c));
    TY_TRY(ty_check_tensor(context, described.name, out));
    if (kind_rank(result_dtype(&described)) > kind_rank(out->dtype))
        return ty_fail(context, TY_BAD_ARGUMENT, "%s: the result is %s, which out (%s) cannot hold",
                       described.name, ty_dtype_name(result_dtype(&described)),
                       ty_dtype_name(out->dtype));
    TY_TRY(check_values(&described));
    const bool wide = needs_wide_comparison(&described);
    const ty_tensor *model = wide ? NULL : direct_model_into(&described, out);
    if (model)
        return run_directly(&out, &described, model);
    ty_tensor *values;
    TY_TRY(wide ? compare_widely(&values, &described) : record(&values, &described));
    const ty_status status = ty_write(described.name, out, values, true);
    ty_release(values);
    return status;
}

ty_status ty_cast(ty_context *context, ty_tensor **result, ty_tensor *x, ty_dtype dtype)
{
    TY_TRY(ty_check_output(context, "astype", result));
    TY_TRY(ty_check_tensor(context, "astype", x));
    TY_TRY(ty_check_dtype(context, "astype", dtype));
    if (x->weak)
        return ty_strengthen(context, "astype", result, x, dtype);
    const call cast = {context, TY_CAST, "astype", 1, {x}, dtype};
    return run_or_defer(result, &cast);
}
