/* Runs pieces of work on threads. A caller cuts its work into pieces whose bounds do not depend on
 * the thread count, and combines inexact results in piece order, so that the bits do not either. */
#ifndef TY_CORE_PARALLEL_H
#define TY_CORE_PARALLEL_H

#include "context.h"

/* A task neither allocates nor fails. `worker` is below the number of workers, and no two tasks run
 * with the same one at once. Each worker takes a run of consecutive pieces, in order. */
typedef void (*ty_task)(void *job, int worker, int64_t piece);

int ty_default_threads(void);

/* How many workers pay for `elements` that each take `cost` times a float32 addition. */
int ty_workers_for(const ty_context *context, int64_t elements, int64_t cost);

/* Gives TY_CANCELLED, with some pieces not run, if the context is cancelled meanwhile. */
ty_status ty_parallel(ty_context *context, int workers, int64_t pieces, ty_task task, void *job);

/* Runs every piece whatever happens: for writes to a tensor that the user already has. */
void ty_parallel_to_end(int workers, int64_t pieces, ty_task task, void *job);

#endif
