/* A reader's program: steps that each produce one block. program.c writes it, reader.c runs it. */
#ifndef TY_CORE_PROGRAM_H
#define TY_CORE_PROGRAM_H

#include "expression.h"
#include "reader.h"

typedef enum {
    TY_STEP_KERNEL,     /* computes from earlier steps */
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
    int inputs[TY_MAX_OPERANDS];

    const ty_tensor *tensor;
    ty_track track;
    int64_t period; /* elements in the repeating part, or in the window */
};

/* A worker's scratch starts with one of these for each step. */
typedef struct {
    const void *block;
    int64_t loaded; /* the first element in a periodic or window buffer; -1 before the first read */
} ty_step_state;

#endif
