/* Buckets and histograms. Comparisons are exact, as between real numbers, for any mix of dtypes.
 *
 * Boundaries are a 1-D tensor, non-decreasing and free of NaN. A value's slot is the number of
 * boundaries that are less than or equal to it. The search that a call prepares stays with the
 * boundaries' storage, until that is written, so passing the same tensor again is cheap. */
#ifndef TYCHO_BINNING_H
#define TYCHO_BINNING_H

#include "tycho/core.h"

/* A sum of flags. */
typedef int32_t ty_bin_rule;
enum {
    TY_BINS_LEFT = 1,     /* a value that equals a boundary does not pass it */
    TY_BINS_CLOSED = 2,   /* the same, for the last boundary alone */
    TY_BINS_NAN_APART = 4 /* NaN gets a slot after the last one, instead of the last one */
};

enum {
    TY_MAX_BOUNDARIES = (1 << 28) + 1
};

/* The slot of each element, as int32. */
TY_API ty_status ty_bucketize(ty_context *context, ty_tensor **result, ty_tensor *x,
                              ty_tensor *boundaries, ty_bin_rule rule);

/* Adds each element's weight, or 1 if `weights` is NULL, to its slot of `table`. The axes whose
 * bits are set in `axes` are counted along; UINT32_MAX means all.
 *
 * `table` is row-major. Its shape is the other axes of `x`, then two more than there are edges:
 * under the first edge, the bins, over, and NaN. It is int64, or float64 if there are weights.
 * `weights` broadcasts to the shape of `x`; floating ones need a float64 table.
 *
 * If `edges` is NULL, the elements are their own slots. They are rounded down and held within the
 * table, whose last slot floats reach only by being NaN. */
TY_API ty_status ty_tally(ty_context *context, ty_tensor *table, ty_tensor *x, ty_tensor *weights,
                          ty_tensor *edges, ty_bin_rule rule, uint32_t axes);

/* The columns of a profile. The mean is the origin plus the distances over the weights. */
enum {
    TY_PROFILE_WEIGHTS,
    TY_PROFILE_SQUARES,    /* of the weights */
    TY_PROFILE_DISTANCES,  /* the weighted sum of the values' distances from the origin */
    TY_PROFILE_DEVIATIONS, /* the same of their squares */
    TY_PROFILE_ORIGIN,
    TY_PROFILE_COLUMNS
};

/* Adds points to a copy of `earlier`: a float64 matrix with a row for each slot of ty_tally's
 * table, which starts as zeros. Either `weights` or `values` may be NULL; with values, no weight
 * may be negative. */
TY_API ty_status ty_profile(ty_context *context, ty_tensor **result, ty_tensor *earlier,
                            ty_tensor *x, ty_tensor *edges, ty_tensor *weights, ty_tensor *values);

/* Writes four numbers: the least and greatest finite element, then the same with infinities. They
 * are rounded outward, and are +inf and -inf where there is no such element. A deferred `x` can
 * still be consumed once afterwards without being stored. Unless it is NULL, `smallest` gets the
 * least magnitude other than 0, or +inf if there is none. */
TY_API ty_status ty_finite_range(ty_context *context, double *range, double *smallest,
                                 ty_tensor *x);

#endif
