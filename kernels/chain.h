/* Chains: several TY_PLAIN_OP rows applied in turn to a running value that stays in registers. The
 * results are those of the rows' own kernels, without a store and a load between each two. */
#ifndef TY_KERNELS_CHAIN_H
#define TY_KERNELS_CHAIN_H

#include "isa.h"

/* What a link's formula gets as its operands a and b. */
typedef enum {
    TY_RUNNING_ALONE, /* both are the running value */
    TY_RUNNING_BLOCK,
    TY_BLOCK_RUNNING,
    TY_RUNNING_SCALAR,
    TY_SCALAR_RUNNING,
    TY_LINK_FORMS
} ty_link_form;

#define TY_LINK_CODE(op, form) ((op)*TY_LINK_FORMS + (form))

typedef struct {
    int32_t code;  /* TY_LINK_CODE of the operation and the form */
    int32_t block; /* an index into `blocks` */
    const void *scalar;
} ty_chain_link;

struct ty_chain_kernels {
    /* Starts from `first`; `count` is at least 1. `out` may equal that or any block. NULL except
     * for float types. */
    void (*run[TY_DTYPE_COUNT])(void *out, const void *first, const ty_chain_link *links, int count,
                                const void *const *blocks, int64_t n);
};
TY_KERNEL_FAMILY(chain)

#endif
