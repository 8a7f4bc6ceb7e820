#include "slots.h"

int32_t ty_claim_slot(ty_binding *binding, ty_tensor *x)
{
    if (binding->used == binding->capacity ||
        (double)ty_get(binding->context, TY_HELD_BYTES) > binding->collect_above)
        return -1;
    const int32_t slot = binding->order[binding->used++];
    binding->handles[slot] = x;
    binding->births[slot] = ++binding->clock;
    return slot;
}

/* The stack wraps, since a finaliser's error leaves an entry that nobody takes. */
static ty_tensor **unclaimed_at(ty_binding *binding, uint32_t place)
{
    return &binding->unclaimed[place % (sizeof binding->unclaimed / sizeof binding->unclaimed[0])];
}

int32_t ty_claim_result(ty_binding *binding, ty_status status)
{
    if (status != TY_OK)
        return -1 - status;
    ty_tensor *x = binding->result[0];
    const int32_t slot = x ? ty_claim_slot(binding, x) : -1;
    if (slot < 0)
        *unclaimed_at(binding, binding->unclaimed_count++) = x;
    return slot;
}

ty_tensor *ty_take_unclaimed(ty_binding *binding)
{
    return *unclaimed_at(binding, --binding->unclaimed_count);
}

void ty_empty_slot(ty_binding *binding, int32_t slot)
{
    ty_tensor *x = binding->handles[slot];
    binding->handles[slot] = NULL;
    ty_release(x);
}
