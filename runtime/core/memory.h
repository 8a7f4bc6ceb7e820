/* A context's allocator. It counts live bytes, and keeps freed blocks by size class so that a loop
 * pays for neither malloc nor page faults. Blocks are aligned to 64 bytes. */
#ifndef TY_CORE_MEMORY_H
#define TY_CORE_MEMORY_H

#include <sanitizer/asan_interface.h>

#include "context.h"

#define TY_MAX_BYTES ((int64_t)1 << 47)

/* Classes step by 64 bytes up to 512, then four times in each doubling. */
static inline int ty_size_class(int64_t bytes)
{
    if (bytes <= 512)
        return bytes > 0 ? (int)(bytes - 1) / 64 : 0;
    const int top_bit = 63 - __builtin_clzll((uint64_t)bytes - 1);
    return 8 + (top_bit - 9) * 4 + (int)((bytes - 1) >> (top_bit - 2) & 3);
}

static inline int64_t ty_class_bytes(int size_class)
{
    if (size_class < 8)
        return (int64_t)(size_class + 1) * 64;
    return (int64_t)(5 + size_class % 4) << (size_class / 4 + 5);
}

void *ty_alloc_fresh(ty_context *context, int64_t bytes);

/* Gives blocks back to the system, longest unwanted first, until at most `keep` bytes are cached.
 */
void ty_trim_cache(ty_memory *memory, int64_t keep);

static inline void ty_count_live(ty_memory *memory, int64_t bytes)
{
    memory->live += bytes;
    memory->peak = ty_max(memory->peak, memory->live);
}

/* NULL, with a message, means TY_OUT_OF_MEMORY. Not for use inside a parallel task. */
static inline void *ty_alloc(ty_context *context, int64_t bytes)
{
    if ((uint64_t)bytes > TY_MAX_BYTES)
        return ty_alloc_fresh(context, bytes);
    ty_memory *memory = &context->memory;
    const int size_class = ty_size_class(bytes);
    const int64_t size = ty_class_bytes(size_class);
    void **block = memory->free_blocks[size_class];
    memory->last_request[size_class] = ++memory->requests;
    if (!block || (memory->limit && memory->live + size > memory->limit))
        return ty_alloc_fresh(context, bytes);
    ASAN_UNPOISON_MEMORY_REGION(block, ty_max(bytes, sizeof *block));
    memory->free_blocks[size_class] = *block;
    __builtin_prefetch(*block, 1);
    memory->cached -= size;
    ty_count_live(memory, size);
    return block;
}

void *ty_alloc_zeroed(ty_context *context, int64_t bytes);

/* Gives a block of ty_alloc's to the system, from any thread, once no context counts it. */
void ty_free_uncounted(void *block, int64_t bytes);

/* `bytes` is what was asked for. Accepts NULL. */
static inline void ty_free(ty_context *context, void *block, int64_t bytes)
{
    if (!block)
        return;
    ty_memory *memory = &context->memory;
    const int size_class = ty_size_class(bytes);
    const int64_t size = ty_class_bytes(size_class);
    *(void **)block = memory->free_blocks[size_class];
    ASAN_POISON_MEMORY_REGION(block, size);
    memory->free_blocks[size_class] = block;
    memory->cached += size;
    memory->live -= size;
    if (memory->cached > memory->live + memory->slack) /* a margin spares the next small blocks */
        ty_trim_cache(memory, memory->live + memory->slack - memory->slack / 16);
}

#endif
