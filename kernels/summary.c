/* Distances from the mean are measured in a power of two near the range, so that their fourth
 * powers neither overflow nor vanish. */
#include "summary.h"

#include <string.h>

#include "variant.h"

enum {
    LANES = 2 * VECTOR_BYTES / 8
};

ALWAYS_INLINE double lesser(double a, double b)
{
    return a < b ? a : b;
}

ALWAYS_INLINE double greater(double a, double b)
{
    return a > b ? a : b;
}

static double unit_of(const ty_summary *summary)
{
    double unit = lesser(greater(summary->greatest - summary->least, 0x1p-1022), 0x1p1022);
    uint64_t bits;
    memcpy(&bits, &unit, sizeof bits);
    bits &= 0x7ff0000000000000U;
    memcpy(&unit, &bits, sizeof unit);
    return unit;
}

/* Sets the mean to `step` units above `base`, within the range, and keeps what rounding loses. */
static void set_mean(ty_summary *summary, double base, double step, double unit)
{
    const double mean = base + step * unit;
    summary->mean = lesser(greater(mean, summary->least), summary->greatest);
    summary->residue = summary->mean == mean ? step - (mean - base) / unit : 0;
}

/* Adds the powers of a part's distances from a point that lies `offset` below the part's mean.
 * `ratio` is the part's unit over the total's. */
static void add_powers(ty_summary *total, const ty_summary *part, double ratio, double offset)
{
    const double squares = part->squares * ratio * ratio;
    const double cubes = part->cubes * ratio * ratio * ratio;
    const double fourths = part->fourths * (ratio * ratio) * (ratio * ratio);
    const double moved = part->count * offset * offset;
    total->squares += squares + moved;
    total->cubes += cubes + offset * (3 * squares + moved);
    total->fourths += fourths + offset * (4 * cubes + offset * (6 * squares + moved));
}

static void join(ty_summary *total, const ty_summary *other)
{
    const ty_summary large = total->count >= other->count ? *total : *other;
    const ty_summary small = total->count >= other->count ? *other : *total;
    *total = large;
    total->under += small.under;
    total->over += small.over;
    total->nan += small.nan;
    if (small.count == 0)
        return;
    total->count += small.count;
    total->least = lesser(large.least, small.least);
    total->greatest = greater(large.greatest, small.greatest);
    total->squares = total->cubes = total->fourths = 0;

    const double unit = unit_of(total);
    const double per_unit = 1 / unit;
    const double apart = isinf(small.mean - large.mean)
                             ? small.mean * per_unit - large.mean * per_unit
                             : (small.mean - large.mean) * per_unit;
    const double large_ratio = unit_of(&large) * per_unit;
    const double small_ratio = unit_of(&small) * per_unit;
    const double gap = apart + (small.residue * small_ratio - large.residue * large_ratio);
    const double step = gap * (small.count / total->count);
    add_powers(total, &large, large_ratio, -step);
    add_powers(total, &small, small_ratio, gap - step);
    total->fourths = greater(total->fourths, 0); /* even if a part's powers contradict each other */
    set_mean(total, large.mean, large.residue * large_ratio + step, unit);
}

ALWAYS_INLINE double sum_of_lanes(double *lanes)
{
#pragma GCC unroll 4
    for (int half = LANES / 2; half > 0; half /= 2) {
#pragma GCC unroll 1
        for (int lane = 0; lane < half; lane++)
            lanes[lane] += lanes[lane + half];
    }
    return lanes[0];
}

/* Finds the range, and gives a rough mean, which is finite if all the values are. */
static double survey(ty_summary *summary, const double *x, int64_t n)
{
    const double share = 0.5 / TY_LONGEST_SUMMARY;
    double lows[LANES];
    double highs[LANES];
    double sums[LANES] = {0};
    for (int lane = 0; lane < LANES; lane++)
        lows[lane] = highs[lane] = x[0];
    int64_t i = 0;
    for (; i + LANES <= n; i += LANES) {
#pragma GCC unroll 2
        for (int lane = 0; lane < LANES; lane++) {
            lows[lane] = lesser(x[i + lane], lows[lane]);
            highs[lane] = greater(x[i + lane], highs[lane]);
            sums[lane] += x[i + lane] * share;
        }
    }
    double sum = sum_of_lanes(sums);
    double low = x[0];
    double high = x[0];
    for (int lane = 0; lane < LANES; lane++) {
        low = lesser(lows[lane], low);
        high = greater(highs[lane], high);
    }
    for (; i < n; i++) {
        low = lesser(x[i], low);
        high = greater(x[i], high);
        sum += x[i] * share;
    }
    /* Adding 0 turns -0 into 0, so the order of the data does not show. */
    summary->least = low + 0;
    summary->greatest = high + 0;
    return isfinite(sum) ? lesser(greater(sum / (double)n / share, low), high) : NAN;
}

ALWAYS_INLINE void add_distance(double (*sums)[LANES], int lane, double distance)
{
    const double square = distance * distance;
    sums[0][lane] += distance;
    sums[1][lane] += square;
    sums[2][lane] += square * distance;
    sums[3][lane] += square * square;
}

/* Sums powers of distances from a centre near the mean, then moves them to the mean. */
static void find_moments(ty_summary *summary, const double *x, int64_t n, double centre)
{
    summary->count = (double)n;
    summary->mean = centre;
    if (summary->least == summary->greatest)
        return;
    const double unit = unit_of(summary);
    const double per_unit = 1 / unit;
    const double origin = centre * per_unit;
    double sums[4][LANES] = {{0}};
    int64_t i = 0;
    for (; i + LANES <= n; i += LANES) {
#pragma GCC unroll 2
        for (int lane = 0; lane < LANES; lane++)
            add_distance(sums, lane, x[i + lane] * per_unit - origin);
    }
    for (int lane = 0; i + lane < n; lane++)
        add_distance(sums, lane, x[i + lane] * per_unit - origin);

    const double step = sum_of_lanes(sums[0]) / (double)n;
    const double squares = sum_of_lanes(sums[1]);
    const double cubes = sum_of_lanes(sums[2]);
    const double moved = (double)n * step * step;
    summary->squares = squares - moved;
    summary->cubes = cubes - step * (3 * squares - 2 * moved);
    summary->fourths =
        sum_of_lanes(sums[3]) - step * (4 * cubes - step * (6 * squares - 3 * moved));
    set_mean(summary, centre, step, unit);
}

/* Counts the infinities and NaN, and summarises the rest. */
static ty_summary sift(const double *x, int64_t n)
{
    double finite[TY_LONGEST_SUMMARY] = {0};
    int64_t kept = 0;
    int64_t under = 0;
    int64_t over = 0;
    for (int64_t i = 0; i < n; i++) {
        finite[kept] = x[i];
        kept += fabs(x[i]) < INFINITY;
        under += x[i] == -INFINITY;
        over += x[i] == INFINITY;
    }
    ty_summary block = TY_EMPTY_SUMMARY;
    block.under = (double)under;
    block.over = (double)over;
    block.nan = (double)(n - kept - under - over);
    if (kept > 0)
        find_moments(&block, finite, kept, survey(&block, finite, kept));
    return block;
}

static void add(ty_summary *total, const double *x, int64_t n)
{
    ty_summary block = TY_EMPTY_SUMMARY;
    const double centre = survey(&block, x, n);
    if (isnan(centre))
        block = sift(x, n);
    else
        find_moments(&block, x, n, centre);
    join(total, &block);
}

KERNEL_TABLE(summary) = {.add = add, .join = join};
