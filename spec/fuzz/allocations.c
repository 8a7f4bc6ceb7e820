/* The linker sends the library's allocations here, so that any one of them can be refused. */
#include "core/context.h"
#include "fuzz.h"

static int64_t countdown = -1;
static bool refused, refuses_retry;

static bool refuses(void)
{
    const bool is_due = countdown >= 0 && countdown-- == 0;
    refused |= is_due;
    return is_due;
}

void refuse_allocation_after(int64_t count)
{
    countdown = count;
    refused = false;
}

bool stop_refusing(void)
{
    countdown = -1;
    return refused;
}

void *__real_malloc(size_t size);
void *__wrap_malloc(size_t size);
void *__real_aligned_alloc(size_t alignment, size_t size);
void *__wrap_aligned_alloc(size_t alignment, size_t size);

void *__wrap_malloc(size_t size)
{
    return refuses() ? NULL : __real_malloc(size);
}

/* A context asks twice for a block before it gives up. */
void *__wrap_aligned_alloc(size_t alignment, size_t size)
{
    if (refuses_retry) {
        refuses_retry = false;
        return NULL;
    }
    refuses_retry = refuses();
    return refuses_retry ? NULL : __real_aligned_alloc(alignment, size);
}

ty_context *new_uncached_context(void)
{
    ty_context *context;
    CHECK_OK(ty_context_new(&context));
    context->memory.slack = INT64_MIN / 2;
    return context;
}

void free_context_without_leaks(ty_context *context)
{
    /* One more tensor keeps the context in being after it has released its weak scalars. */
    CHECK_OK(ty_set(context, TY_MEMORY_LIMIT, 0));
    const int64_t before = ty_get(context, TY_LIVE_BYTES);
    ty_tensor *last;
    CHECK_OK(ty_new(context, &last, TY_BOOL, 0, NULL, NULL));
    const int64_t last_bytes = ty_get(context, TY_LIVE_BYTES) - before;
    ty_context_free(context);
    CHECK(ty_get(context, TY_HELD_BYTES) == last_bytes);
    ty_release(last);
}
