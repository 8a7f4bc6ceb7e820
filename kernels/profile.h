/* Sums of weights in each slot, with the weighted mean and spread of a value. */
#ifndef TY_KERNELS_PROFILE_H
#define TY_KERNELS_PROFILE_H

#include "isa.h"

/* All zeros is an empty cell. `origin` follows the mean closely enough that the sums of distances
 * from it do not cancel. */
typedef struct {
    double weights, squares, distances, deviations, origin;
} ty_cell;

struct ty_profile_kernels {
    /* Adds each point to its slot's cell. Either `weights` or `values` may be NULL. */
    void (*add)(ty_cell *cells, const int32_t *slots, const double *weights, const double *values,
                int64_t n);
    /* Adds `others` to `cells`, which are left with their origins at their means. */
    void (*join)(ty_cell *cells, const ty_cell *others, int64_t n);
};
TY_KERNEL_FAMILY(profile)

#endif
