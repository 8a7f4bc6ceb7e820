/* The table in which Lua's tensors keep their C references. lua/tycho/handles.lua owns the arrays
 * and decides which slots to empty. Filling one is done here, because each step that Lua takes in
 * every call lengthens the caller's trace, and LuaJIT gives up on long ones. */
#ifndef TY_HOST_SLOTS_H
#define TY_HOST_SLOTS_H

#include "tycho/host.h"

/* Lives until the state closes. lua/tycho/c.lua declares the same struct. */
typedef struct {
    ty_context *context;
    ty_tensor **handles; /* by slot; NULL once freed */
    double *births;      /* the clock when each slot was filled, negated if scopes must spare it */
    int32_t *order;      /* the `used` slots, oldest first, then the free ones */
    int32_t capacity, used;
    double clock;
    double collect_above; /* held bytes */
    ty_tensor *result[1]; /* where a call leaves its only result */
    /* A stack of results that got no slot. A finaliser may make calls before Lua takes one. */
    ty_tensor *unclaimed[8];
    uint32_t unclaimed_count;
} ty_binding;

/* Gives the slot that now holds `x`, or -1 if the table is full or a collection is due. */
int32_t ty_claim_slot(ty_binding *binding, ty_tensor *x);

/* The same for the result of a call that ended with `status`. Without a slot, it gives -1 - status,
 * and leaves the result of a successful call for ty_take_unclaimed. */
int32_t ty_claim_result(ty_binding *binding, ty_status status);

ty_tensor *ty_take_unclaimed(ty_binding *binding);

/* Releases what a slot holds. Unlike reading the handle from Lua, this allocates nothing, so no
 * finaliser can run in the middle of a sweep. */
void ty_empty_slot(ty_binding *binding, int32_t slot);

#endif
