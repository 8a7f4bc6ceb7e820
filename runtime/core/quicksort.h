/* Sorts and selects keys (kernels/sort.h) in place, on any number of threads. Nothing here
 * allocates or fails. Cancellation leaves the work unfinished, so callers check for it afterwards.
 */
#ifndef TY_CORE_QUICKSORT_H
#define TY_CORE_QUICKSORT_H

#include "kernels/sort.h"
#include "parallel.h"

typedef struct {
    const ty_context *context;
    const ty_key_kernels *kernels;
    int workers; /* 1 inside a parallel task */
} ty_sorter;

static inline int64_t ty_key_at(const ty_key_kernels *kernels, const void *keys, int64_t i)
{
    return kernels->bytes == 4 ? ((const int32_t *)keys)[i] : ((const int64_t *)keys)[i];
}

typedef struct {
    int64_t least;
    uint64_t span; /* from there to the greatest */
} ty_key_range;

ty_key_range ty_range_of_keys(const ty_sorter *sorter, const void *keys, int64_t n);
bool ty_keys_are_sorted(const ty_sorter *sorter, const void *keys, int64_t n);

/* Sorts each of `rows` consecutive rows. */
void ty_sort_keys(const ty_sorter *sorter, void *keys, int64_t rows, int64_t length);

/* Puts at each of the ascending `ranks` the key that a sort would put there. */
void ty_select_keys(const ty_sorter *sorter, void *keys, int64_t n, const int64_t *ranks,
                    int64_t rank_count);

/* Writes the positions, counted from `origin`, that sort each row of keys stably. */
void ty_argsort_keys(const ty_sorter *sorter, int64_t *positions, const void *keys, int64_t rows,
                     int64_t length, int64_t origin);

#endif
