/* Checked boundaries, ready to give slots: the one path under bucketize and every histogram. */
#ifndef TY_CORE_BINS_H
#define TY_CORE_BINS_H

#include "kernels/bucketize.h"
#include "tensor.h"

/* Finds the slots of values of one dtype, from any thread. */
typedef struct {
    const struct ty_bucketize_kernels *kernels;
    const ty_boundaries *bounds;
    const ty_search *search; /* NULL while the values are too few to repay preparing one */
    ty_dtype dtype;          /* to read the values in */
    ty_tensor *owner;
    /* In place of boundaries, where the values are their own slots. */
    void (*confine)(int32_t *slots, const void *x, int64_t n, int32_t width);
    int32_t width;
} ty_locator;

/* Checks `boundaries`, and readies them for the elements of `x`. `noun` is what messages call a
 * boundary. Only one locator may be open at a time. */
ty_status ty_locator_open(ty_locator *locator, const char *name, const char *noun,
                          ty_tensor *boundaries, ty_bin_rule rule, const ty_tensor *x);

/* The same for a table as ty_tally describes it. If `edges` is NULL, it has `width` slots. */
ty_status ty_locator_for_table(ty_locator *locator, ty_tensor *edges, ty_bin_rule rule,
                               int64_t width, const ty_tensor *x);

/* Refuses weights or values that do not broadcast to the shape of `x`. */
ty_status ty_check_per_element(const char *noun, const ty_tensor *given, const ty_tensor *x);

static inline void ty_locator_close(ty_locator *locator)
{
    ty_release(locator->owner);
}

/* The time per element, as for ty_workers_for. */
int64_t ty_locator_cost(const ty_locator *locator);

static inline void ty_locate(const ty_locator *locator, int32_t *slots, const void *x, int64_t n)
{
    if (locator->confine)
        locator->confine(slots, x, n, locator->width);
    else if (locator->search)
        locator->kernels->locate[locator->dtype](slots, x, n, locator->search);
    else
        locator->kernels->bisect[locator->dtype](slots, x, n, locator->bounds);
}

/* Drops what was prepared from a storage's elements, which are about to change or go. */
void ty_forget_bins(ty_context *context, ty_storage *storage);

#endif
