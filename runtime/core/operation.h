/* The rows of kernels/elementwise.def, as the runtime needs them. */
#ifndef TY_CORE_OPERATION_H
#define TY_CORE_OPERATION_H

#include "dtype.h"

typedef enum {
    TY_DOMAIN_ANY,
    TY_DOMAIN_NUMBER,
    TY_DOMAIN_SPLIT = TY_DOMAIN_NUMBER,
    TY_DOMAIN_FLOAT,
    TY_DOMAIN_RATIO,
    TY_DOMAIN_BITWISE,
    TY_DOMAIN_SHIFT,
    TY_DOMAIN_LOGIC
} ty_domain;

typedef struct {
    const char *name;
    int operands;
    ty_domain domain;
    bool gives_bool;
    int cost;
    bool plain; /* chains can run it */
} ty_operation;

extern const ty_operation ty_operations[TY_OP_COUNT];

/* `compute` is a compute dtype. Gives NULL if it lies outside the operation's domain. */
ty_map_kernel ty_operation_kernel(const ty_context *context, ty_op op, ty_dtype compute);

/* The dtype that the kernel expects of operand `index`. */
static inline ty_dtype ty_operand_dtype(int index, ty_dtype compute)
{
    return index == 2 ? TY_BOOL : compute;
}

#endif
