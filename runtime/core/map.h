/* One call of an elementwise operation or a cast, as map.c and its helpers share it. */
#ifndef TY_CORE_MAP_H
#define TY_CORE_MAP_H

#include "expression.h"
#include "operation.h"

typedef struct {
    ty_context *context;
    ty_op op;
    const char *name;
    int count;
    ty_tensor *operands[TY_MAX_OPERANDS];
    ty_dtype dtype; /* what the operands are brought to */
} ty_map_call;

/* Of the result. */
static inline ty_dtype ty_map_dtype(const ty_map_call *c)
{
    return c->op != TY_CAST && ty_operations[c->op].gives_bool ? TY_BOOL : c->dtype;
}

/* Checks everything but the operands' shapes and values. It may choose a quicker operation. */
ty_status ty_map_describe(ty_map_call *c, ty_context *context, ty_op op, ty_tensor *a, ty_tensor *b,
                          ty_tensor *third);

/* Kernels cannot fail, so the right operands that integer operations refuse are found first. */
ty_status ty_map_check_values(const ty_map_call *c);

/* A small call needs no reader if one operand, its model, has the result's shape in row-major
 * order, the others do too or are tiles of it, and all but scalars have the kernel's dtype. Gives
 * the model, or NULL. */
const ty_tensor *ty_direct_model(const ty_map_call *c);

/* The same, if the kernel can also write straight to `out`. */
const ty_tensor *ty_direct_model_into(const ty_map_call *c, const ty_tensor *out);

/* Writes to *result, which is made here if it is NULL. */
ty_status ty_run_directly(ty_tensor **result, const ty_map_call *c, const ty_tensor *model);

#endif
