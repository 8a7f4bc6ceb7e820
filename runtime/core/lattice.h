/* Lattices: the offsets that a shape and strides give, in row-major order, without any memory. */
#ifndef TY_CORE_LATTICE_H
#define TY_CORE_LATTICE_H

#include "walk.h"

/* runs[0] is the fastest, and there are always at least two. */
typedef struct {
    int64_t size;
    ty_run runs[TY_MAX_DIMS];
} ty_lattice;

void ty_lattice_init(ty_lattice *lattice, int ndim, const int64_t *shape, const int64_t *strides);

static inline bool ty_lattice_is_contiguous(const ty_lattice *lattice)
{
    return lattice->runs[1].size == 1 && lattice->runs[0].stride == 1;
}

int64_t ty_lattice_offset(const ty_lattice *lattice, int64_t index);

/* Writes offsets start..start + n, with `base` added. */
void ty_lattice_offsets(const ty_lattice *lattice, ty_isa isa, int64_t *out, int64_t base,
                        int64_t start, int64_t n);

#endif
