#include "profile.h"

#include <string.h>

#include "variant.h"

typedef double pair __attribute__((vector_size(2 * sizeof(double))));

ALWAYS_INLINE void add_pair(double *sums, double first, double second)
{
    pair both;
    memcpy(&both, sums, sizeof both);
    both += (pair){first, second};
    memcpy(sums, &both, sizeof both);
}

/* Adds a cell's sums of distances to `total`, measured from its origin. */
ALWAYS_INLINE void add_distances(ty_cell *total, const ty_cell *cell)
{
    const double step = cell->origin - total->origin;
    const double moved = cell->weights * step;
    total->distances += cell->distances + moved;
    total->deviations += cell->deviations + step * (2 * cell->distances + moved);
}

ALWAYS_INLINE ty_cell joined(ty_cell a, ty_cell b)
{
    const ty_cell heavy = a.weights >= b.weights ? a : b;
    const ty_cell light = a.weights >= b.weights ? b : a;
    ty_cell total = {.weights = a.weights + b.weights, .squares = a.squares + b.squares};
    if (total.weights == 0)
        return total;
    const double pull = light.weights * (light.origin - heavy.origin);
    total.origin = heavy.origin + (heavy.distances + light.distances + pull) / total.weights;
    add_distances(&total, &heavy);
    add_distances(&total, &light);
    return total;
}

/* Whether a sum has passed a power of 16. */
ALWAYS_INLINE bool has_grown(double before, double after)
{
    uint64_t old_bits;
    uint64_t new_bits;
    memcpy(&old_bits, &before, sizeof old_bits);
    memcpy(&new_bits, &after, sizeof new_bits);
    return (old_bits ^ new_bits) >> 54 || before == 0;
}

ALWAYS_INLINE void add_value(ty_cell *cell, double weight, double value)
{
    if (weight == 0)
        return;
    if (__builtin_expect(has_grown(cell->weights, cell->weights + weight), 0)) {
        *cell = joined(*cell, (ty_cell){weight, weight * weight, 0, 0, value});
        return;
    }
    const double distance = value - cell->origin;
    add_pair(&cell->weights, weight, weight * weight);
    add_pair(&cell->distances, weight * distance, weight * distance * distance);
}

static void add(ty_cell *restrict cells, const int32_t *slots, const double *weights,
                const double *values, int64_t n)
{
    if (!values) {
#pragma GCC unroll 4
        for (int64_t i = 0; i < n; i++)
            add_pair(&cells[slots[i]].weights, weights[i], weights[i] * weights[i]);
    } else if (!weights) {
        for (int64_t i = 0; i < n; i++)
            add_value(&cells[slots[i]], 1, values[i]);
    } else {
        for (int64_t i = 0; i < n; i++)
            add_value(&cells[slots[i]], weights[i], values[i]);
    }
}

static void join(ty_cell *cells, const ty_cell *others, int64_t n)
{
    for (int64_t i = 0; i < n; i++)
        cells[i] = joined(cells[i], others[i]);
}

KERNEL_TABLE(profile) = {.add = add, .join = join};
