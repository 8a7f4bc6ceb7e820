/* Elementwise operations: runs each at once, or defers it. */
#include "map.h"

#include "scalar.h"
#include "walk.h"
#include "write.h"

static bool is_comparison(ty_op op)
{
    return op >= TY_EQ && op <= TY_GE;
}

/* The result is laid out like its full-size operands, so that a transposed one stays contiguous. */
static const int64_t *choose_strides(int64_t *strides, const ty_map_call *c, int ndim,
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
static ty_status record(ty_tensor **result, const ty_map_call *c)
{
    int ndim;
    int64_t shape[TY_MAX_DIMS];
    int64_t strides[TY_MAX_DIMS];
    TY_TRY(ty_broadcast_shapes(c->name, "shapes", &ndim, shape, c->count, c->operands));
    ty_tensor *x = ty_header(c->context, ty_map_dtype(c), ndim, shape,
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
    return ty_hand_over(result, x, status);
}

static ty_status run_or_defer(ty_tensor **result, const ty_map_call *c)
{
    const ty_tensor *model = ty_direct_model(c);
    ty_tensor *x = NULL;
    TY_TRY(model ? ty_run_directly(&x, c, model) : record(&x, c));
    const ty_status status = model || ty_may_wait(x) ? TY_OK : ty_eval(c->context, x);
    return ty_hand_over(result, x, status);
}

static bool is_integer(const ty_tensor *x)
{
    return x->weak ? x->weak != 'f' : !ty_is_float(x->dtype);
}

/* Whether bringing two integers to their common dtype would change one: uint64 beside a signed
 * dtype, or a weak scalar out of range. */
static bool needs_wide_comparison(const ty_map_call *c)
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
static ty_status compare_widely(ty_tensor **result, const ty_map_call *c)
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
    const ty_map_call rough = {context, c->op, c->name, 2, {parts[A], parts[B]}, TY_FLOAT64};
    const ty_map_call tied = {context, TY_EQ, c->name, 2, {parts[A], parts[B]}, TY_FLOAT64};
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

__attribute__((noinline)) static ty_status
map_any(ty_context *context, ty_tensor **result, ty_op op, ty_tensor *a, ty_tensor *b, ty_tensor *c)
{
    ty_map_call described;
    TY_TRY(ty_map_describe(&described, context, op, a, b, c));
    if (needs_wide_comparison(&described))
        return compare_widely(result, &described);
    TY_TRY(ty_map_check_values(&described));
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

ty_status ty_map_into(ty_context *context, ty_tensor *out, ty_op op, ty_tensor *a, ty_tensor *b,
                      ty_tensor *c)
{
    ty_map_call described;
    TY_TRY(ty_map_describe(&described, context, op, a, b, c));
    TY_TRY(ty_check_tensor(context, described.name, out));
    if (kind_rank(ty_map_dtype(&described)) > kind_rank(out->dtype))
        return ty_fail(context, TY_BAD_ARGUMENT, "%s: the result is %s, which out (%s) cannot hold",
                       described.name, ty_dtype_name(ty_map_dtype(&described)),
                       ty_dtype_name(out->dtype));
    TY_TRY(ty_map_check_values(&described));
    const bool wide = needs_wide_comparison(&described);
    const ty_tensor *model = wide ? NULL : ty_direct_model_into(&described, out);
    if (model)
        return ty_run_directly(&out, &described, model);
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
    const ty_map_call cast = {context, TY_CAST, "astype", 1, {x}, dtype};
    return run_or_defer(result, &cast);
}
