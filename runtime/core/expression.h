/* Deferred tensors. Each holds one elementwise operation on other tensors, which may be deferred in
 * turn. Nothing here knows how the processor will evaluate them. */
#ifndef TY_CORE_EXPRESSION_H
#define TY_CORE_EXPRESSION_H

#include "tensor.h"

enum {
    /* Up to this many elements, recording an operation costs about as much as running it. */
    TY_EAGER_ELEMENTS = 1024,
    TY_MAX_OPERANDS = 3,
    TY_MAX_NODES = 40,    /* operations in one expression */
    TY_CAST = TY_OP_COUNT /* the operation that only converts */
};

typedef struct {
    ty_link link; /* among the readers of the tensor's storage or expression */
    ty_tensor *tensor;
} ty_operand;

struct ty_expression {
    ty_link link; /* among the context's expressions */
    ty_tensor *result;
    ty_op op;
    ty_dtype compute; /* what the operands are converted to */
    int count;
    ty_operand operands[TY_MAX_OPERANDS];
    ty_link readers;
    int nodes;       /* at least the number of expressions that it reaches, itself included */
    int evaluations; /* how often it has been computed without being stored */
    uint64_t visit;
    int step; /* the reader's note of where it put the value, during one visit */
};

/* Makes a fresh header deferred. The operands broadcast to its shape. */
ty_status ty_defer(ty_tensor *result, ty_op op, ty_dtype compute, int count,
                   ty_tensor *const *operands);

/* Whether a new deferred tensor may stay so after the call that made it. */
bool ty_may_wait(const ty_tensor *x);

/* Call before computing `x` for a walk of `size` elements. Stores whatever in it would otherwise be
 * computed again, because it was consumed before or is being broadcast. */
ty_status ty_store_reused(ty_tensor *x, int64_t size);

void ty_drop_expression(ty_tensor *x);

/* Points an operand at another tensor with the same values. */
void ty_replace_operand(ty_operand *operand, ty_tensor *replacement);

#endif
