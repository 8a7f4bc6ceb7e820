/* Walks: an order in which to visit the elements of a shape, and how a tensor lies along it. */
#ifndef TY_CORE_WALK_H
#define TY_CORE_WALK_H

#include "kernels/copy.h"
#include "tensor.h"

/* Numbers the elements from 0 to size - 1, with axis order[0] slowest. Borrows its shape. */
typedef struct {
    int ndim;
    int64_t size;
    const int64_t *shape;
    uint8_t order[TY_MAX_DIMS];
} ty_walk;

ty_walk ty_walk_row_major(const ty_tensor *x);

/* The quickest walk: the order of x's own strides. */
ty_walk ty_walk_in_memory(const ty_tensor *x);

/* One slice after another: the axes outside the mask in order, then the others as in memory. */
ty_walk ty_walk_by_slices(const ty_tensor *x, uint32_t axes);

/* The strides of a tensor without gaps whose memory is in the walk's order. */
void ty_walk_strides(int64_t *strides, const ty_walk *walk);

typedef struct {
    int64_t size, stride;
} ty_run;

/* A stored tensor as a walk meets it: broadcast, reordered, and with axes merged wherever strides
 * allow. runs[0] is the fastest, and there are always at least two. */
typedef struct {
    char *data;
    int64_t element_bytes;
    int count;
    ty_run *runs;
} ty_track;

/* `runs` has room for ty_track_runs(walk). */
ty_track ty_track_of(ty_run *runs, const ty_walk *walk, const ty_tensor *x);

static inline int ty_track_runs(const ty_walk *walk)
{
    return walk->ndim < 2 ? 2 : walk->ndim;
}

static inline bool ty_track_is_contiguous(const ty_track *track)
{
    return track->runs[1].size == 1 && track->runs[0].stride == 1;
}

/* The address of elements start..start + n if they lie side by side, otherwise NULL. */
char *ty_track_span(const ty_track *track, int64_t start, int64_t n);

/* Copy elements start..start + n to or from a contiguous block. */
void ty_track_gather(const ty_track *track, ty_isa isa, void *block, int64_t start, int64_t n);
void ty_track_scatter(const ty_track *track, ty_isa isa, const void *block, int64_t start,
                      int64_t n);

#endif
