/* Finds the slot of each value among sorted boundaries: the number of boundaries that it passes.
 * Bucketize returns the slots, and histograms count them. */
#ifndef TY_KERNELS_BUCKETIZE_H
#define TY_KERNELS_BUCKETIZE_H

#include "isa.h"

/* Non-decreasing real numbers. Boundary i is exactly values[i] + residues[i]. */
typedef struct {
    const double *values;
    const int16_t *residues; /* What rounding 64-bit integers to `values` lost, or NULL. */
    int32_t count;
    int32_t strict_from; /* A value passes a boundary that it equals only below this index. */
    bool nan_apart;      /* NaN is in slot count + 1 rather than count. */
} ty_boundaries;

typedef enum {
    TY_GUIDE_NONE,
    TY_GUIDE_LINEAR,
    TY_GUIDE_LOGARITHMIC,
    TY_GUIDE_OCTAVES
} ty_guide_shape;

/* For evenly spaced boundaries: a formula for a value's position, which is its slot in fixed point.
 * The whole part is the slot, except that it may be one too high when the fraction is at most
 * `doubt`. Preparation measures that bound at every boundary, so it is never an estimate. */
typedef struct {
    ty_guide_shape shape;
    double origin, scale, offset, lowest, highest;
    double zero_position, nan_position;
    int32_t fraction_bits, lift, doubt;
} ty_guide;

/* The formula of TY_GUIDE_OCTAVES. A slot's distance from the middle one is the magnitude's bits,
 * shifted right, less `base`. */
typedef struct {
    int32_t middle, shift;
    int64_t base;
} ty_octaves;

enum {
    TY_SEARCH_MAX_LEVELS = 16,
    TY_SEARCH_ALIGNMENT = 64
};

/* Boundaries prepared for data of one dtype, by one kernel set. */
typedef struct {
    const void *cuts; /* For each boundary, the least value of the dtype that passes it. */
    int32_t count;    /* The cuts: boundaries that no value passes have none. */
    int32_t skipped;  /* The leading cuts that every value passes. */
    ty_guide guide;
    ty_octaves octaves;

    /* Without a guide, a tree over the other cuts: a binary top, then levels of wide nodes. */
    const void *top;
    const void *levels[TY_SEARCH_MAX_LEVELS]; /* Leaves first. */
    int32_t top_depth, level_count;
} ty_search;

/* The memory that preparing `count` boundaries needs, for any dtype. */
static inline size_t ty_search_bytes(int32_t count)
{
    return ((size_t)count * 5 / 2 + 1024) * sizeof(int64_t);
}

/* The arrays are indexed by the dtype of the data; float16 and bfloat16 have no entries. */
struct ty_bucketize_kernels {
    /* Whether the values are non-decreasing and free of NaN. */
    bool (*in_order)(const double *values, int64_t n);
    /* `memory` is aligned to TY_SEARCH_ALIGNMENT, and must last as long as `search`. */
    void (*prepare[TY_DTYPE_COUNT])(ty_search *search, void *memory, const ty_boundaries *bounds);
    void (*locate[TY_DTYPE_COUNT])(int32_t *slots, const void *x, int64_t n,
                                   const ty_search *search);
    /* The same slots by plain bisection, for values too few to repay preparation. */
    void (*bisect[TY_DTYPE_COUNT])(int32_t *slots, const void *x, int64_t n,
                                   const ty_boundaries *bounds);
};
TY_KERNEL_FAMILY(bucketize)

#endif
