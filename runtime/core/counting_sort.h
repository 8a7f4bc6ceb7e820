/* Sorts keys that span only a few values, such as labels and 8-bit data, by counting them. */
#ifndef TY_CORE_COUNTING_SORT_H
#define TY_CORE_COUNTING_SORT_H

#include "quicksort.h"

/* The scratch memory for n keys; 0 where counting never pays. */
int64_t ty_counting_bytes(int64_t n);

/* Sorts the keys or, given `positions`, writes their stable order there, counted from `origin`.
 * Gives false, having done neither, if the keys span too many values. */
bool ty_counting_sort(const ty_sorter *sorter, void *scratch, void *keys, int64_t n,
                      int64_t *positions, int64_t origin);

#endif
