#include "operation.h"

#include "kernels/transcendental.h"

#define GIVES_SAME false
#define GIVES_BOOL true

const ty_operation ty_operations[TY_OP_COUNT] = {
#define TY_OP(name, operands, domain, result, cost, formula) \
    {#name, operands, TY_DOMAIN_##domain, GIVES_##result, cost, false},
#define TY_PLAIN_OP(name, operands, domain, result, cost, formula) \
    {#name, operands, TY_DOMAIN_##domain, GIVES_##result, cost, true},
#define TY_VECTOR_OP(name, operands, cost, formula) \
    {#name, operands, TY_DOMAIN_FLOAT, false, cost, false},
#include "kernels/elementwise.def"
};

const char *ty_op_name(ty_op op)
{
    return op >= 0 && op < TY_OP_COUNT ? ty_operations[op].name : NULL;
}

ty_map_kernel ty_operation_kernel(const ty_context *context, ty_op op, ty_dtype compute)
{
    const ty_map_kernel kernel = ty_elementwise_kernels(context->isa)->map[compute][op];
    return kernel ? kernel : ty_transcendental_kernels(context->isa)->map[compute][op];
}
