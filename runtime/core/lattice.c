#include "lattice.h"

#include "kernels/indexing.h"

void ty_lattice_init(ty_lattice *lattice, int ndim, const int64_t *shape, const int64_t *strides)
{
    ty_run *runs = lattice->runs;
    runs[0] = runs[1] = (ty_run){1, 1};
    lattice->size = 1;
    for (int axis = ndim - 1, count = 0; axis >= 0; axis--) {
        lattice->size *= shape[axis];
        if (count > 0 && strides[axis] == runs[count - 1].stride * runs[count - 1].size)
            runs[count - 1].size *= shape[axis];
        else if (shape[axis] != 1)
            runs[count++] = (ty_run){shape[axis], strides[axis]};
    }
}

int64_t ty_lattice_offset(const ty_lattice *lattice, int64_t index)
{
    int64_t offset = 0;
    const ty_run *run = lattice->runs;
    for (; index >= run->size; index /= run->size, run++)
        offset += index % run->size * run->stride;
    return offset + index * run->stride;
}

void ty_lattice_offsets(const ty_lattice *lattice, ty_isa isa, int64_t *out, int64_t base,
                        int64_t start, int64_t n)
{
    const ty_run across = lattice->runs[0];
    const ty_run down = lattice->runs[1];
    if (n == 1) {
        *out = base + ty_lattice_offset(lattice, start);
        return;
    }
    for (int64_t at = start, end = start + n; at < end;) {
        const int64_t width = ty_min(end - at, across.size - at % across.size);
        const int64_t height = width < across.size
                                   ? 1
                                   : ty_min((end - at) / width, down.size - at / width % down.size);
        ty_indexing_kernels(isa)->ramp(out + (at - start), base + ty_lattice_offset(lattice, at),
                                       height, width, down.stride, across.stride);
        at += height * width;
    }
}
