#include "histogram.h"

#include <string.h>

#include "variant.h"

/* Sorted and constant data fill whole blocks with one slot. */
static bool all_equal(const int32_t *slots, int64_t n)
{
    if (n == 0 || slots[0] != slots[n - 1] || slots[0] != slots[n / 2])
        return false;
    int32_t differences = 0;
    for (int64_t i = 0; i < n; i++)
        differences |= slots[i] ^ slots[0];
    return differences == 0;
}

static void count(uint32_t *table, int64_t spacing, const int32_t *slots, int64_t n)
{
    if (all_equal(slots, n)) {
        table[slots[0]] += (uint32_t)n;
        return;
    }
    int64_t i = 0;
#pragma GCC unroll 2
    for (; i + TY_TALLY_COPIES <= n; i += TY_TALLY_COPIES) {
        for (int copy = 0; copy < TY_TALLY_COPIES; copy++)
            (table + copy * spacing)[slots[i + copy]]++;
    }
    for (; i < n; i++)
        table[slots[i]]++;
}

static void add_counts(int64_t *totals, const uint32_t *counts, int64_t n)
{
    for (int64_t i = 0; i < n; i++)
        totals[i] += counts[i];
}

static void confine_i32(int32_t *restrict slots, const void *values, int64_t n, int32_t width)
{
    const int32_t *x = values;
    for (int64_t i = 0; i < n; i++) {
        const int32_t slot = x[i] > 0 ? x[i] : 0;
        slots[i] = slot < width ? slot : width - 1;
    }
}

#define TEMPLATE "histogram_typed.inc"
#include "each_type.h"

KERNEL_TABLE(histogram) = {
    .widen_range = {ALL_ENTRIES(widen_range)},
    .smallest = {ALL_ENTRIES(smallest)},
    .confine = {[TY_INT32] = confine_i32, FLOAT_ENTRIES(confine)},
    .count = count,
    .add_counts = add_counts,
    .weigh = {[TY_INT64] = weigh_i64, [TY_FLOAT64] = weigh_f64},
};
