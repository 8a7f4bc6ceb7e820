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

int32_t ty_claim_result(ty_binding *binding, ty_status status)
{
    binding->status = status;
    return status == TY_OK && binding->result[0] ? ty_claim_slot(binding, binding->result[0]) : -1;
}
