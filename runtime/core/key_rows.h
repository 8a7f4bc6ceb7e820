/* Reads the rows along an axis as sort keys, and shares them out. Many rows go to threads in
 * batches; a few long ones go one at a time to a task that has all the threads. */
#ifndef TY_CORE_KEY_ROWS_H
#define TY_CORE_KEY_ROWS_H

#include "along.h"
#include "quicksort.h"

typedef struct ty_key_rows ty_key_rows;

typedef struct {
    const ty_key_rows *rows;
    ty_sorter sorter;
    int worker;
    int64_t first, count; /* of its rows */
    char *scratch;
} ty_key_batch;

struct ty_key_rows {
    ty_tensor *x;
    ty_walk walk;   /* with the axis fastest */
    ty_dtype dtype; /* that is read: it has the width of a key */
    ty_key_code code;
    const ty_key_kernels *kernels;
    int64_t length, count;
    int64_t batch_rows; /* the most in one batch */
    int workers;
    bool together; /* whether a batch has all the workers */
    ty_reader reader;
};

/* `cost` is the time per element, as for ty_workers_for. */
void ty_key_rows_plan(ty_key_rows *rows, ty_tensor *x, int axis, ty_order order, int64_t cost);

/* Calls `task` on each batch, with scratch memory of its own. There is at least one element. */
ty_status ty_key_rows_run(ty_key_rows *rows, int64_t scratch_bytes,
                          void (*task)(const void *job, const ty_key_batch *batch),
                          const void *job);

/* Writes a batch's keys, and gives whether any was NaN. */
bool ty_key_batch_read(const ty_key_batch *batch, void *keys);

/* Turns a batch's keys back into values. */
void ty_key_batch_decode(const ty_key_batch *batch, void *keys);

#endif
