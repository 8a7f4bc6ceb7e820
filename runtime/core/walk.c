#include "walk.h"

#include <stdlib.h>

ty_walk ty_walk_row_major(const ty_tensor *x)
{
    static const ty_walk in_order = {.order = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                               11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                                               22, 23, 24, 25, 26, 27, 28, 29, 30, 31}};
    ty_walk walk = in_order;
    walk.ndim = x->ndim;
    walk.size = x->size;
    walk.shape = x->shape;
    return walk;
}

/* A broadcast axis counts as the slowest. */
static int64_t slowness(const ty_tensor *x, int axis)
{
    return x->strides[axis] == 0 ? INT64_MAX : llabs(x->strides[axis]);
}

ty_walk ty_walk_in_memory(const ty_tensor *x)
{
    ty_walk walk = ty_walk_row_major(x);
    for (int axis = 1; axis < x->ndim && !x->row_major; axis++) {
        int place = axis;
        for (; place > 0 && slowness(x, walk.order[place - 1]) < slowness(x, axis); place--)
            walk.order[place] = walk.order[place - 1];
        walk.order[place] = (uint8_t)axis;
    }
    return walk;
}

ty_walk ty_walk_by_slices(const ty_tensor *x, uint32_t axes)
{
    const ty_walk memory = ty_walk_in_memory(x);
    ty_walk walk = memory;
    int place = 0;
    for (int8_t axis = 0; axis < x->ndim; axis++) {
        if (!(axes >> axis & 1))
            walk.order[place++] = axis;
    }
    for (int i = 0; i < x->ndim; i++) {
        if (axes >> memory.order[i] & 1)
            walk.order[place++] = memory.order[i];
    }
    return walk;
}

void ty_walk_strides(int64_t *strides, const ty_walk *walk)
{
    int64_t stride = 1;
    for (int place = walk->ndim - 1; place >= 0; place--) {
        strides[walk->order[place]] = stride;
        stride *= walk->shape[walk->order[place]];
    }
}

ty_track ty_track_of(ty_run *runs, const ty_walk *walk, const ty_tensor *x)
{
    int count = 0;
    for (int place = walk->ndim - 1; place >= 0; place--) {
        const int64_t size = walk->shape[walk->order[place]];
        const int axis = walk->order[place] - (walk->ndim - x->ndim);
        const int64_t stride = axis >= 0 && x->shape[axis] > 1 ? x->strides[axis] : 0;
        if (size == 1)
            continue;
        if (count > 0 && stride == runs[count - 1].stride * runs[count - 1].size)
            runs[count - 1].size *= size;
        else
            runs[count++] = (ty_run){size, stride};
    }
    while (count < 2)
        runs[count++] = (ty_run){1, 1};
    return (ty_track){ty_data(x), ty_dtype_bytes(x->dtype), count, runs};
}

/* The address of element `index`, and its place along the two fastest runs. */
static char *locate(const ty_track *track, int64_t index, int64_t *column, int64_t *row)
{
    const ty_run *runs = track->runs;
    int64_t places[2] = {0, 0};
    int64_t offset = 0;
    for (int i = 0; index > 0; i++) {
        const bool last = index < runs[i].size;
        const int64_t place = last ? index : index % runs[i].size;
        index = last ? 0 : index / runs[i].size;
        offset += place * runs[i].stride;
        if (i < 2)
            places[i] = place;
    }
    *column = places[0];
    *row = places[1];
    return track->data + offset * track->element_bytes;
}

char *ty_track_span(const ty_track *track, int64_t start, int64_t n)
{
    if (track->runs[0].stride != 1 || n > track->runs[0].size)
        return NULL;
    int64_t column;
    int64_t row;
    char *first = locate(track, start, &column, &row);
    return column + n <= track->runs[0].size ? first : NULL;
}

/* The largest rectangle that starts at element `start` and has at most n elements. */
typedef struct {
    char *data;
    int64_t rows, columns;
} rectangle;

static rectangle rectangle_at(const ty_track *track, int64_t start, int64_t n)
{
    const int64_t width = track->runs[0].size;
    int64_t column;
    int64_t row;
    char *data = locate(track, start, &column, &row);
    if (column > 0 || n <= width)
        return (rectangle){data, 1, ty_min(n, width - column)};
    return (rectangle){data, ty_min(n / width, track->runs[1].size - row), width};
}

void ty_track_gather(const ty_track *track, ty_isa isa, void *block, int64_t start, int64_t n)
{
    const ty_copy_kernel gather = ty_copy_kernels(isa)->gather[track->element_bytes];
    for (int64_t done = 0; done < n;) {
        const rectangle part = rectangle_at(track, start + done, n - done);
        gather((char *)block + done * track->element_bytes, part.data, part.rows, part.columns,
               track->runs[1].stride, track->runs[0].stride);
        done += part.rows * part.columns;
    }
}

void ty_track_scatter(const ty_track *track, ty_isa isa, const void *block, int64_t start,
                      int64_t n)
{
    const ty_copy_kernel scatter = ty_copy_kernels(isa)->scatter[track->element_bytes];
    for (int64_t done = 0; done < n;) {
        const rectangle part = rectangle_at(track, start + done, n - done);
        scatter(part.data, (const char *)block + done * track->element_bytes, part.rows,
                part.columns, track->runs[1].stride, track->runs[0].stride);
        done += part.rows * part.columns;
    }
}
