/* What one user of the library owns, and how failures are reported. */
#ifndef TY_CORE_CONTEXT_H
#define TY_CORE_CONTEXT_H

#include <stdatomic.h>

#include "clock.h"
#include "kernels/isa.h"
#include "list.h"
#include "tycho/tycho.h"

enum {
    TY_SIZE_CLASSES = 168,
    TY_WEAK_SCALARS = 8
};

typedef struct {
    int64_t live, cached, peak, limit, slack;
    int64_t requests, last_request[TY_SIZE_CLASSES];
    void *free_blocks[TY_SIZE_CLASSES]; /* each block starts with a pointer to the next */
} ty_memory;

struct ty_context {
    ty_isa isa;
    int threads;
    bool defer;
    bool closed;
    atomic_bool cancelled;
    unsigned next_scalar;
    int64_t deadline;
    ty_tensor *scalars[TY_WEAK_SCALARS];
    ty_link expressions;
    uint64_t visit; /* raised for each walk over expressions, which marks what it has seen */
    int64_t wrapped_bytes;
    ty_memory memory;
    char error[1024];
};

__attribute__((format(printf, 2, 3), cold)) void ty_set_error(ty_context *context,
                                                              const char *format, ...);

/* Leaves a message, which starts with the operation's name, and evaluates to `status`. */
#define ty_fail(context, status, ...) (ty_set_error(context, __VA_ARGS__), (status))

#define TY_TRY(call)                    \
    do {                                \
        const ty_status tried = (call); \
        if (tried != TY_OK)             \
            return tried;               \
    } while (0)

/* Safe inside a parallel task. */
static inline bool ty_is_cancelled(const ty_context *context)
{
    return atomic_load_explicit(&context->cancelled, memory_order_relaxed) ||
           (context->deadline && ty_nanoseconds() >= context->deadline);
}

static inline ty_status ty_check_cancelled(ty_context *context)
{
    if (ty_is_cancelled(context))
        return ty_fail(context, TY_CANCELLED, "%s",
                       context->cancelled ? "interrupted" : "the time limit has passed");
    return TY_OK;
}

/* Frees a closed context once its last tensor is gone. */
void ty_context_finish(ty_context *context);

static inline int64_t ty_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t ty_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t ty_ceil_div(int64_t a, int64_t b)
{
    return (a + b - 1) / b;
}

#endif
