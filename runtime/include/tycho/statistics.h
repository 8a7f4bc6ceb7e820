/* Order statistics, running totals, softmax and reductions by group. Results that are positions are
 * int64, and count from `origin`. */
#ifndef TYCHO_STATISTICS_H
#define TYCHO_STATISTICS_H

#include "tycho/compute.h"

typedef int32_t ty_order;
enum {
    TY_ASCENDING,  /* NaN last */
    TY_DESCENDING, /* NaN last */
    TY_DESCENDING_NAN_FIRST,
    TY_ORDER_COUNT
};

/* Sorts along an axis. -0 counts as less than 0. */
TY_API ty_status ty_sort(ty_context *context, ty_tensor **result, ty_tensor *x, int32_t axis,
                         ty_order order);

/* The first `count` positions along an axis in a stable sort. */
TY_API ty_status ty_argsort(ty_context *context, ty_tensor **result, ty_tensor *x, int32_t axis,
                            ty_order order, int64_t count, int64_t origin);

/* What an ascending sort along the last axis would put at `ranks`, which start at 0. They are one
 * number, which removes that axis; or m for all rows; or have the shape of `x` with m last. With
 * `interpolate`, a fractional rank blends its two neighbours in float64, which a weak rank lets
 * floats round to their own dtype; otherwise it is rounded down. A row that holds NaN gives NaN,
 * unless `skip_nan` is set. */
TY_API ty_status ty_order_statistics(ty_context *context, ty_tensor **result, ty_tensor *x,
                                     ty_tensor *ranks, bool interpolate, bool skip_nan);

/* The position of the first TY_MIN or TY_MAX along an axis, where NaN wins. Axis -1 means all
 * elements in row-major order. */
TY_API ty_status ty_arg_reduce(ty_context *context, ty_tensor **result, ty_reduction reduction,
                               ty_tensor *x, int32_t axis, bool keepdims, int64_t origin);

/* The running TY_SUM or TY_PROD along an axis, with the dtypes of ty_reduce. */
TY_API ty_status ty_scan(ty_context *context, ty_tensor **result, ty_reduction reduction,
                         ty_tensor *x, int32_t axis);

typedef int32_t ty_softmax_kind;
enum {
    TY_SOFTMAX,
    TY_LOG_SOFTMAX,
    TY_LOGSUMEXP /* removes the axis */
};

/* One of those along an axis, without overflow. Integers give float64. */
TY_API ty_status ty_softmax(ty_context *context, ty_tensor **result, ty_softmax_kind kind,
                            ty_tensor *x, int32_t axis);

/* The TY_SUM, TY_MIN or TY_MAX of each of `count` groups. `x` broadcasts to the shape of `groups`,
 * whose integers number the groups from `origin`. An empty group gives the reduction's identity.
 * Sums are float64, int64 or uint64. `name` starts the message of a failure. */
TY_API ty_status ty_group_reduce(ty_context *context, ty_tensor **result, const char *name,
                                 ty_reduction reduction, ty_tensor *x, ty_tensor *groups,
                                 int64_t count, int64_t origin);

/* The columns of a summary. All but the last three describe the finite values. The residue is what
 * rounding took from the mean. It and the sums of powers of distances from the mean are in a unit:
 * the greatest power of two that is at most the range, held between 2^-1022 and 2^1022. */
enum {
    TY_SUMMARY_COUNT,
    TY_SUMMARY_MIN,
    TY_SUMMARY_MAX,
    TY_SUMMARY_MEAN,
    TY_SUMMARY_RESIDUE,
    TY_SUMMARY_SQUARES,
    TY_SUMMARY_CUBES,
    TY_SUMMARY_FOURTHS,
    TY_SUMMARY_UNDER, /* how many are -inf */
    TY_SUMMARY_OVER,
    TY_SUMMARY_NAN,
    TY_SUMMARY_COLUMNS
};

/* A float64 matrix with a summary of each slice of `x` in its rows. The axes whose bits are set in
 * `axes` are consumed; UINT32_MAX means all. If `earlier` is not NULL, its rows are joined in. With
 * TY_JOIN_SUMMARIES for `axes`, `x` is itself such a matrix. */
TY_API ty_status ty_summarize(ty_context *context, ty_tensor **result, ty_tensor *x, int64_t axes,
                              ty_tensor *earlier);
enum {
    TY_JOIN_SUMMARIES = -1
};

#endif
