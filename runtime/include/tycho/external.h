/* Memory that Tycho shares with others, without a copy.
 *
 * Tycho reads and writes shared memory only during a call that is given a tensor over it, and never
 * moves it. Between calls anyone may change it. Any nonzero byte of a bool is true. */
#ifndef TYCHO_EXTERNAL_H
#define TYCHO_EXTERNAL_H

#include "tycho/core.h"

typedef void (*ty_deleter)(void *owner);

/* A tensor whose first element is at `data`, which is aligned to the size of one. NULL strides mean
 * row-major; if elements may coincide, the tensor is read-only.
 *
 * `release`, unless NULL, is called once with `owner` when the memory is revoked, or when its last
 * view and last DLPack export are gone, on the thread where that happens. It must not call Tycho or
 * Lua. If ty_wrap fails, it is not called. */
TY_API ty_status ty_wrap(ty_context *context, ty_tensor **result, ty_dtype dtype, int32_t ndim,
                         const int64_t *shape, const int64_t *strides, void *data, bool read_only,
                         ty_deleter release, void *owner);

/* Takes back the wrapped memory under `x`. From now on, using any view of it is an error; results
 * computed from it stay valid. Fails while a DLPack export of the memory is alive. */
TY_API ty_status ty_revoke(ty_context *context, ty_tensor *x);

/* The address of the first element, to be used with ty_strides while any view of the memory lives.
 * With `writable`, a read-only tensor is refused. The memory counts as shared from now on. */
TY_API ty_status ty_expose(ty_context *context, void **data, ty_tensor *x, bool writable);

/* In these two, `managed` is DLPack's DLManagedTensor, or with `versioned` its
 * DLManagedTensorVersioned, which needs a build with the header of DLPack 1.0 or later. */

/* Wraps a tensor in the processor's memory. On success Tycho owns it, and will call its deleter. */
TY_API ty_status ty_from_dlpack(ty_context *context, ty_tensor **result, void *managed,
                                bool versioned);

/* The export keeps the memory alive, even past ty_context_free, until its deleter is called, from
 * any thread. Only the versioned form can carry a read-only tensor. */
TY_API ty_status ty_to_dlpack(ty_context *context, void **managed, ty_tensor *x, bool versioned);

#endif
