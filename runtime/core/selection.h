/* Selections, as tycho/indexing.h defines them: their shape, and where their elements lie.
 *
 * A selection is outer x picked x inner: the axes before the keys', the elements that the keys
 * pick, and the axes after. Gathers and scatters go through it in row-major order, a tile at a
 * time. */
#ifndef TY_CORE_SELECTION_H
#define TY_CORE_SELECTION_H

#include "kernels/indexing.h"
#include "lattice.h"
#include "reader.h"

enum {
    TY_MOVE_COST = 4 /* of an element at a scattered place, as for ty_workers_for */
};

/* The arguments of the public functions. */
typedef struct {
    const char *name;
    int32_t axis, count;
    ty_tensor *const *keys;
    uint32_t flags;
} ty_keys;

typedef struct {
    int ndim;
    int64_t shape[TY_MAX_DIMS];
    int64_t size;
    int workers;
    int64_t group; /* runs of this many elements name no element of `x` in common */

    /* The rest is private. */
    const ty_tensor *x;
    const ty_keys *keys;
    ty_lattice outer, inner, lines;
    ty_walk walk; /* of the positions */
    int64_t picked;
    int64_t *offsets; /* of all the picked elements, or NULL if tiles find their own */
    int open_keys;
    const char *plain[TY_MAX_DIMS]; /* a key's memory if it serves as it is, or else its reader */
    ty_reader readers[TY_MAX_DIMS];
    atomic_bool misplaced;
} ty_selection;

/* Checks everything but the keys' values and shapes. */
ty_status ty_check_keys(ty_context *context, const ty_tensor *x, const ty_keys *keys);

/* `x` is stored, and the keys are checked. Close the selection even on failure. With `lazily`,
 * tiles may read the keys as they go, and a bad position is then refused by one of the next two. */
ty_status ty_selection_open(ty_selection *selection, const ty_tensor *x, const ty_keys *keys,
                            bool lazily);

/* The part of opening that sets the shape and the lattices. `trues` is a mask's count. */
ty_status ty_selection_lay_out(ty_selection *selection, int64_t trues);

/* Before the tiles, at the cost of reading the keys twice. */
ty_status ty_selection_check(ty_selection *selection);

/* After the tiles. */
ty_status ty_selection_verdict(ty_selection *selection);

void ty_selection_close(ty_selection *selection);

typedef struct {
    ty_tile tile;
    _Alignas(64) int64_t rows[TY_BLOCK];
    int64_t columns[TY_BLOCK];
} ty_tile_buffer;

/* Fills in the tile that starts at element `start`, and gives its size, from 1 to `most`; or 0 for
 * a bad position. */
int64_t ty_selection_tile(ty_selection *selection, int worker, ty_tile_buffer *buffer,
                          int64_t start, int64_t most);

#endif
