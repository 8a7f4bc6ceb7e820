#include "chain.h"

#include "variant.h"

/* A tile of running values takes half the vector registers. */
#define TILE (VECTOR_BYTES == 64 ? 16 : 8)

#define EACH_VECTOR _Pragma("GCC unroll 16") for (int64_t v = 0; v < vectors; v++)
#define FROM_BLOCK NAME(fetch)(block + v * LANES, filled)
#define FROM_SCALAR SPLAT(*(const T *)link->scalar)

#define FORM(name, form, left, right, formula)                        \
    case TY_LINK_CODE(op_##name, form):                               \
        if ((form) == TY_RUNNING_BLOCK || (form) == TY_BLOCK_RUNNING) \
            block = NAME(tile_of)(blocks[link->block], start);        \
        EACH_VECTOR                                                   \
        {                                                             \
            const V a = left, b = right;                              \
            (void)b;                                                  \
            running[v] = (formula);                                   \
        }                                                             \
        break;
#define FORMS_1(name, formula) FORM(name, TY_RUNNING_ALONE, running[v], running[v], formula)
#define FORMS_2(name, formula)                                      \
    FORMS_1(name, formula)                                          \
    FORM(name, TY_RUNNING_BLOCK, running[v], FROM_BLOCK, formula)   \
    FORM(name, TY_BLOCK_RUNNING, FROM_BLOCK, running[v], formula)   \
    FORM(name, TY_RUNNING_SCALAR, running[v], FROM_SCALAR, formula) \
    FORM(name, TY_SCALAR_RUNNING, FROM_SCALAR, running[v], formula)

/* The values of ty_op, under the rows' own names. */
enum {
#define TY_OP(name, ...) op_##name,
#define TY_VECTOR_OP TY_OP
#include "elementwise.def"
#undef TY_OP
#undef TY_PLAIN_OP
};

#define TY_OP(...)
#define TY_PLAIN_OP(name, operands, domain, result, cost, formula) FORMS_##operands(name, formula)

#define TEMPLATE "chain.inc"
#include "each_type.h"

KERNEL_TABLE(chain) = {.run = {FLOAT_ENTRIES(run)}};
