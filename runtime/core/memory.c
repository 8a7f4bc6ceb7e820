#include "memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    HUGE_PAGE = 2 << 20
};

/* Blocks of a huge page or more are mapped on a huge page's boundary, and arrive zeroed. */
static void *system_alloc(size_t size)
{
    if (size < HUGE_PAGE)
        return aligned_alloc(64, size);
    char *mapped =
        mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        return NULL;
    const size_t lead = -(uintptr_t)mapped % HUGE_PAGE;
    if (lead > 0)
        munmap(mapped, lead);
    munmap(mapped + lead + size, HUGE_PAGE - lead);
    madvise(mapped + lead, size, MADV_HUGEPAGE);
    return mapped + lead;
}

static void system_free(void *block, size_t size)
{
    if (size < HUGE_PAGE)
        free(block);
    else
        munmap(block, size);
}

void ty_free_uncounted(void *block, int64_t bytes)
{
    const int64_t size = ty_class_bytes(ty_size_class(bytes));
    ASAN_UNPOISON_MEMORY_REGION(block, size);
    system_free(block, (size_t)size);
}

static int stalest_class(const ty_memory *memory)
{
    int stalest = -1;
    for (int i = 0; i < TY_SIZE_CLASSES; i++)
        if (memory->free_blocks[i] &&
            (stalest < 0 || memory->last_request[i] < memory->last_request[stalest]))
            stalest = i;
    return stalest;
}

void ty_trim_cache(ty_memory *memory, int64_t keep)
{
    while (memory->cached > ty_max(keep, 0)) {
        const int size_class = stalest_class(memory);
        const int64_t size = ty_class_bytes(size_class);
        while (memory->cached > keep && memory->free_blocks[size_class]) {
            void **block = memory->free_blocks[size_class];
            ASAN_UNPOISON_MEMORY_REGION(block, size);
            memory->free_blocks[size_class] = *block;
            memory->cached -= size;
            system_free(block, (size_t)size);
        }
    }
}

void *ty_alloc_fresh(ty_context *context, int64_t bytes)
{
    ty_memory *memory = &context->memory;
    void *block = NULL;
    if ((uint64_t)bytes <= TY_MAX_BYTES) {
        const int64_t size = ty_class_bytes(ty_size_class(bytes));
        const int64_t live = memory->live + size;
        if (memory->limit && live > memory->limit)
            return ty_fail(context, NULL,
                           "out of memory: %" PRId64 " more bytes would pass the limit of %" PRId64,
                           bytes, memory->limit);
        /* Blocks of sizes that are no longer asked for must not lift the footprint far past the
         * most that was ever needed. */
        int64_t footprint = ty_max(memory->peak, live) / 4 * 5 + memory->slack;
        if (memory->limit)
            footprint = ty_min(footprint, memory->limit);
        if (live + memory->cached > footprint)
            ty_trim_cache(memory, footprint - live);
        block = system_alloc((size_t)size);
        if (!block) {
            ty_trim_cache(memory, 0);
            block = system_alloc((size_t)size);
        }
        if (block) {
            ty_count_live(memory, size);
            ASAN_POISON_MEMORY_REGION((char *)block + ty_max(bytes, 8), size - ty_max(bytes, 8));
        }
    }
    if (!block)
        ty_set_error(context, "out of memory: cannot allocate %" PRId64 " bytes", bytes);
    return block;
}

void *ty_alloc_zeroed(ty_context *context, int64_t bytes)
{
    const bool arrives_zeroed = bytes >= HUGE_PAGE && bytes <= TY_MAX_BYTES &&
                                !context->memory.free_blocks[ty_size_class(bytes)];
    void *block = ty_alloc(context, bytes);
    if (block && !arrives_zeroed)
        memset(block, 0, (size_t)bytes);
    return block;
}
