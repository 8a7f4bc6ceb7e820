/* Checks the operands of an elementwise operation, and settles their dtype. */
#include "map.h"
#include "scalar.h"

static ty_status choose_dtype(ty_map_call *c)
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
static void simplify_power(ty_map_call *c)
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

ty_status ty_map_describe(ty_map_call *c, ty_context *context, ty_op op, ty_tensor *a, ty_tensor *b,
                          ty_tensor *third)
{
    if (op < 0 || op >= TY_OP_COUNT)
        return ty_fail(context, TY_BAD_ARGUMENT, "map: unknown operation %d", op);
    *c = (ty_map_call){context,       op, ty_operations[op].name, ty_operations[op].operands,
                       {a, b, third}, 0};
    for (int i = 0; i < c->count; i++)
        TY_TRY(ty_check_tensor(context, c->name, c->operands[i]));
    TY_TRY(choose_dtype(c));
    if (op == TY_POW)
        simplify_power(c);
    return TY_OK;
}

ty_status ty_map_check_values(const ty_map_call *c)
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
