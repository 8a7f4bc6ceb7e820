/* Counter-based random numbers. A result depends on the arguments alone, whatever the thread count
 * and kernel set. Give each draw from one seed its own `stream`. */
#ifndef TYCHO_RANDOM_H
#define TYCHO_RANDOM_H

#include "tycho/core.h"

typedef int32_t ty_distribution;
enum {
    TY_UNIFORM, /* from a up to but not including b */
    TY_NORMAL   /* with mean a and standard deviation b */
};

TY_API ty_status ty_random(ty_context *context, ty_tensor **result, ty_distribution distribution,
                           uint64_t seed, uint64_t stream, ty_dtype dtype, int32_t ndim,
                           const int64_t *shape, double a, double b);

/* Equally likely integers from `low` to `low + reach`, both included, wrapped to `dtype`. With
 * `distinct` no offset from `low` comes twice, and every order is equally likely. */
TY_API ty_status ty_random_integers(ty_context *context, ty_tensor **result, uint64_t seed,
                                    uint64_t stream, ty_dtype dtype, int32_t ndim,
                                    const int64_t *shape, int64_t low, uint64_t reach,
                                    bool distinct);

#endif
