/* The count, range and central moments of a run of values. */
#ifndef TY_KERNELS_SUMMARY_H
#define TY_KERNELS_SUMMARY_H

#include <math.h>

#include "isa.h"

/* A row of the tables that ty_summarize gives; tycho/statistics.h describes it. */
typedef struct {
    double count, least, greatest, mean, residue, squares, cubes, fourths, under, over, nan;
} ty_summary;

#define TY_EMPTY_SUMMARY ((ty_summary){.least = INFINITY, .greatest = -INFINITY})

enum {
    TY_LONGEST_SUMMARY = 1024
};

struct ty_summary_kernels {
    /* Joins 1 to TY_LONGEST_SUMMARY values to `total`. */
    void (*add)(ty_summary *total, const double *x, int64_t n);
    void (*join)(ty_summary *total, const ty_summary *other);
};
TY_KERNEL_FAMILY(summary)

#endif
