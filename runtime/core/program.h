/* A reader's program: steps that each produce one block. program.c writes it, reader.c runs it. */
#ifndef TY_CORE_PROGRAM_H
#define TY_CORE_PROGRAM_H

#include "expression.h"
#include "kernels/chain.h"
#include "reader.h"

typedef enum {
    TY_STEP_KERNEL,     /* computes from earlier steps */
    TY_STEP_CHAIN,      /* does so through several operations */
    TY_STEP_CONTIGUOUS, /* points into the storage */
    TY_STEP_PERIODIC,   /* repeats within a block, so its buffer is filled once */
    TY_STEP_WINDOW,     /* transposes many rows at a time, to use whole cache lines */
    TY_STEP_STRIDED     /* gathers each block */
} ty_step_kind;

struct ty_step {
    ty_step_kind kind;
    ty_dtype dtype;
    int64_t buffer; /* offset in a worker's scratch */
    int last_use;   /* the last step that reads this one */

    ty_map_kernel kernel;
    int inputs[TY_MAX_OPERANDS]; /* a chain starts from the first */
    const ty_chain_link *links;
    int link_count;

    const ty_tensor *tensor;
    ty_track track;
    int64_t period; /* elements in the repeating part, or in the window */
};

/* A worker's scratch starts with these two arrays, which have an entry for each step. */
typedef struct {
    const void **blocks;
    int64_t *loaded; /* the first element in a periodic or window buffer; -1 before any read */
} ty_worker_state;

static inline ty_worker_state ty_state_of_worker(const ty_reader *reader, int worker)
{
    const void **blocks = (const void **)(reader->scratch + worker * reader->worker_bytes);
    return (ty_worker_state){blocks, (int64_t *)(blocks + reader->step_count)};
}

#endif
