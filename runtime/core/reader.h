/* The block reader: how every operation gets at elements.
 *
 * A reader presents up to four tensors as flat sequences in the order of a walk, each in a dtype of
 * the caller's choice. It applies broadcasting, strides and casts, and computes deferred tensors on
 * the way. What it returns depends only on the tensors' values, so a caller whose block bounds are
 * fixed gets the same bits for a deferred tensor as for a stored one.
 *
 *     ty_reader reader;
 *     TY_TRY(ty_reader_open(&reader, &walk, 1, &x, &dtype, cost));
 *     status = ty_parallel(context, reader.workers, pieces, task, &job);
 *     ty_reader_close(&reader);
 *
 * where the task calls ty_reader_block(reader, worker, start, n) for its piece. A reader can be run
 * many times. While it is open, call nothing that could store or write one of its tensors. */
#ifndef TY_CORE_READER_H
#define TY_CORE_READER_H

#include "parallel.h"
#include "walk.h"

enum {
    TY_BLOCK = 1024,          /* elements: a few blocks of any dtype fit in L1 */
    TY_PIECE = 16 * TY_BLOCK, /* a good amount of work for one task */
    TY_MAX_READ = 4
};

typedef struct ty_step ty_step;

typedef struct {
    int workers; /* how many pay for this work; workers 0 to workers - 1 may read */
    /* The most elements that one read may ask for: TY_BLOCK, or all of them if every tensor is
     * handed over straight from its storage. */
    int64_t span;

    /* The rest is private. */
    ty_context *context;
    int64_t size;
    int outputs[TY_MAX_READ];
    bool unbuffered; /* no step but the last needs a buffer */
    int step_count;
    ty_step *steps;
    int64_t program_bytes;
    char *scratch;
    int64_t worker_bytes;
} ty_reader;

/* The tensors are checked and broadcast to the walk's shape. `cost` is the caller's own time per
 * element, as for ty_workers_for. */
ty_status ty_reader_open(ty_reader *reader, const ty_walk *walk, int count,
                         ty_tensor *const *tensors, const ty_dtype *dtypes, int64_t cost);

/* The same without first storing what is being reused: for the code that does the storing. */
ty_status ty_reader_compile(ty_reader *reader, const ty_walk *walk, int count,
                            ty_tensor *const *tensors, const ty_dtype *dtypes, int64_t cost);

/* Opens one tensor for a first pass that does not count as a use: the pass after it computes a
 * deferred tensor again instead of storing it. */
ty_status ty_reader_peek(ty_reader *reader, const ty_walk *walk, ty_tensor *x, ty_dtype dtype,
                         int64_t cost);

void ty_reader_close(ty_reader *reader);

/* Elements start..start + n of the first tensor, where n > 0. They last until this worker's next
 * read. */
const void *ty_reader_block(const ty_reader *reader, int worker, int64_t start, int64_t n);

/* The same elements of tensor `index`, after ty_reader_block. */
const void *ty_reader_other(const ty_reader *reader, int worker, int index);

/* Writes any number of elements of a reader's only tensor to `out`. */
void ty_reader_copy(const ty_reader *reader, int worker, void *out, int64_t start, int64_t n);

/* Copies run fastest in multiples of this many elements. */
int64_t ty_reader_grain(const ty_reader *reader);

#endif
