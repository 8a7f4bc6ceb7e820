/* Contexts and tensors.
 *
 * - A context and its tensors are used by one thread at a time. Only ty_cancel may be called
 *   meanwhile. Separate contexts share nothing.
 * - A function that can fail returns a status, leaves a message for ty_error, and leaves its
 *   outputs untouched. Nothing here prints, exits or installs a signal handler.
 * - A `ty_tensor **` parameter receives a new reference, which the caller gives to ty_release.
 * - Positions and axes start at 0. Strides count elements. */
#ifndef TYCHO_CORE_H
#define TYCHO_CORE_H

#ifndef TY_FFI
#include <stdbool.h>
#include <stdint.h>
#ifdef __cplusplus
#define TY_API extern "C" __attribute__((visibility("default")))
#else
#define TY_API __attribute__((visibility("default")))
#endif
#endif

#include "tycho/enums.h"

typedef struct ty_context ty_context;
typedef struct ty_tensor ty_tensor;

typedef int32_t ty_status;
enum {
    TY_OK,
    TY_BAD_ARGUMENT,
    TY_OUT_OF_MEMORY,
    TY_CANCELLED,
    TY_BAD_FILE, /* its contents are wrong */
    TY_SYSTEM_ERROR,
    TY_SCRIPT_ERROR /* only from tycho/host.h */
};

enum {
    TY_MAX_DIMS = 32,
    TY_MAX_THREADS = 256
};

typedef int32_t ty_setting;
enum {
    TY_THREADS,      /* 1 starts no threads. The default is OpenMP's. */
    TY_KERNEL_SET,   /* 0 baseline, 1 AVX2, 2 AVX-512. The default is TYCHO_ISA, or the best. */
    TY_DEFER,        /* 0 runs every operation at once. The default is TYCHO_DEFER, or 1. */
    TY_MEMORY_LIMIT, /* the most live bytes; 0, the default, for no limit */
    TY_CACHE_SLACK,  /* how far cached bytes may exceed live bytes */
    TY_DEADLINE,     /* nanoseconds of CLOCK_MONOTONIC after which to act as cancelled, or 0 */
    /* These can only be read. */
    TY_BEST_KERNEL_SET,
    TY_LIVE_BYTES,
    TY_CACHED_BYTES,
    TY_PEAK_BYTES,
    TY_HELD_BYTES /* live bytes, and wrapped memory whose release callback is still to be called */
};

TY_API const char *ty_version(void);

/* If TYCHO_ISA names no kernel set of this processor, gives TY_BAD_ARGUMENT together with a usable
 * context that holds the message. */
TY_API ty_status ty_context_new(ty_context **created);

/* Tensors may still be released afterwards; the last one takes the context with it. */
TY_API void ty_context_free(ty_context *context);

/* The message of the last failure. */
TY_API const char *ty_error(const ty_context *context);

TY_API ty_status ty_set(ty_context *context, ty_setting setting, int64_t value);

/* Gives -1 for an unknown setting. */
TY_API int64_t ty_get(const ty_context *context, ty_setting setting);

/* While `cancelled` is set, long operations stop with TY_CANCELLED. A write into an existing tensor
 * stops before it starts or not at all. Safe from any thread and from signal handlers. */
TY_API void ty_cancel(ty_context *context, bool cancelled);

/* The names that Lua uses, or NULL past the last value. */
TY_API const char *ty_dtype_name(ty_dtype dtype);
TY_API const char *ty_op_name(ty_op op);

/* A row-major tensor with a copy of `values`, or zeros if that is NULL. */
TY_API ty_status ty_new(ty_context *context, ty_tensor **result, ty_dtype dtype, int32_t ndim,
                        const int64_t *shape, const void *values);

/* The vector 0, 1, ..., n - 1, converted to `dtype`. */
TY_API ty_status ty_count(ty_context *context, ty_tensor **result, ty_dtype dtype, int64_t n);

/* A weak scalar: an operand that takes on the dtype of the tensors beside it. ty_number gives an
 * integer if the value is whole. The context owns it, and releases it when eight more have been
 * made. NULL means that memory ran out, which the function that receives it reports. */
TY_API ty_tensor *ty_number(ty_context *context, double value);
TY_API ty_tensor *ty_scalar(ty_context *context, ty_dtype dtype, const void *value);

TY_API void ty_retain(ty_tensor *x);

/* Accepts NULL. */
TY_API void ty_release(ty_tensor *x);

TY_API ty_dtype ty_dtype_of(const ty_tensor *x);
TY_API int32_t ty_ndim(const ty_tensor *x);
TY_API int64_t ty_size(const ty_tensor *x);
TY_API const int64_t *ty_shape(const ty_tensor *x);
TY_API const int64_t *ty_strides(const ty_tensor *x);

/* A count that rises with each write to the storage of `x`, through any view. It is -1 for NULL,
 * and for shared memory, which can change unseen. */
TY_API int64_t ty_revision(const ty_tensor *x);

/* Shares the storage of `x`. The view starts at position `starts` of `x` (NULL for zeros), and one
 * step along its axis k moves steps[k] (NULL for ones) along axis axes[k] of `x`, or nowhere if
 * that is -1. This spells slices, transposes, flips, broadcasts and sliding windows, whatever the
 * layout of `x`. A view whose elements may coincide is read-only. */
TY_API ty_status ty_view(ty_context *context, ty_tensor **result, ty_tensor *x, int32_t ndim,
                         const int64_t *shape, const int64_t *axes, const int64_t *steps,
                         const int64_t *starts);

/* The same elements in row-major order: a view where strides can express it, otherwise a copy. One
 * size may be -1. */
TY_API ty_status ty_reshape(ty_context *context, ty_tensor **result, ty_tensor *x, int32_t ndim,
                            const int64_t *shape);

/* Copies the elements of `x`, in row-major order and converted to `dtype`, to `values`. */
TY_API ty_status ty_read(ty_context *context, void *values, ty_dtype dtype, ty_tensor *x);

/* Reads or writes one element, converting from or to `dtype`. `position` has an entry per axis. */
TY_API ty_status ty_get_element(ty_context *context, void *value, ty_dtype dtype, ty_tensor *x,
                                const int64_t *position);
TY_API ty_status ty_set_element(ty_context *context, ty_tensor *x, const int64_t *position,
                                ty_dtype dtype, const void *value);

#endif
