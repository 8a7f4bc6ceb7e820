#include "external.h"

#include <inttypes.h>
#include <stdlib.h>

#include "memory.h"
#include "walk.h"
#include "write.h"

struct ty_loan {
    atomic_int references; /* the storage's, and one for each export */
    bool wrapped;
    ty_deleter release;
    void *owner; /* unless wrapped, a block from ty_alloc */
    int64_t bytes;
};

static ty_status new_loan(ty_context *context, ty_storage *storage, bool wrapped,
                          ty_deleter release, void *owner)
{
    storage->loan = malloc(sizeof *storage->loan);
    if (!storage->loan)
        return ty_fail(context, TY_OUT_OF_MEMORY, "out of memory");
    *storage->loan = (ty_loan){1, wrapped, release, owner, storage->bytes};
    return TY_OK;
}

void ty_loan_release(ty_loan *loan)
{
    if (atomic_fetch_sub(&loan->references, 1) > 1)
        return;
    if (!loan->wrapped)
        ty_free_uncounted(loan->owner, loan->bytes);
    else if (loan->release)
        loan->release(loan->owner);
    free(loan);
}

void ty_end_loan(ty_context *context, ty_storage *storage)
{
    ty_loan *loan = storage->loan;
    if (!loan->wrapped)
        context->memory.live -= ty_class_bytes(ty_size_class(storage->bytes));
    else if (loan->release)
        context->wrapped_bytes -= storage->bytes;
    storage->loan = NULL;
    storage->data = NULL;
    storage->bytes = 0;
    ty_loan_release(loan);
}

/* Finds how many elements the memory under `x` has before its first element, and in all. */
static ty_status measure(const ty_tensor *x, int64_t *before, int64_t *span)
{
    *before = 0;
    *span = x->size > 0;
    for (int axis = 0; axis < x->ndim && x->size > 0; axis++) {
        int64_t reach;
        if (__builtin_mul_overflow(x->strides[axis], x->shape[axis] - 1, &reach) ||
            reach < -TY_MAX_BYTES || reach > TY_MAX_BYTES || (*span += llabs(reach)) > TY_MAX_BYTES)
            return ty_fail(x->context, TY_BAD_ARGUMENT,
                           "wrap: strides %s reach over more than 2^47 elements",
                           ty_shape_text(x->ndim, x->strides).text);
        *before -= ty_min(reach, 0);
    }
    return TY_OK;
}

static ty_status attach_wrapped(ty_tensor *x, char *data, ty_deleter release, void *owner)
{
    static _Alignas(64) char nothing;
    ty_context *context = x->context;
    const int64_t width = ty_dtype_bytes(x->dtype);
    int64_t before;
    int64_t span;
    TY_TRY(measure(x, &before, &span));
    if (span > 0 && !data)
        return ty_fail(context, TY_BAD_ARGUMENT, "wrap: the data is NULL");
    if (span > 0 && (uintptr_t)data % (uintptr_t)width != 0)
        return ty_fail(context, TY_BAD_ARGUMENT,
                       "wrap: %s data must be aligned to %" PRId64 " bytes; copy it instead",
                       ty_dtype_name(x->dtype), width);
    ty_storage *storage = ty_alloc(context, sizeof *storage);
    if (!storage)
        return TY_OUT_OF_MEMORY;
    *storage = (ty_storage){.data = span > 0 ? data - before * width : &nothing,
                            .bytes = span * width,
                            .exposed = true};
    list_init(&storage->readers);
    if (new_loan(context, storage, true, release, owner) != TY_OK) {
        ty_free(context, storage, sizeof *storage);
        return TY_OUT_OF_MEMORY;
    }
    context->wrapped_bytes += release ? storage->bytes : 0;
    ty_attach(x, storage, before);
    return TY_OK;
}

ty_status ty_wrap(ty_context *context, ty_tensor **result, ty_dtype dtype, int32_t ndim,
                  const int64_t *shape, const int64_t *strides, void *data, bool read_only,
                  ty_deleter release, void *owner)
{
    TY_TRY(ty_check_output(context, "wrap", result));
    TY_TRY(ty_check_dtype(context, "wrap", dtype));
    TY_TRY(ty_check_shape(context, "wrap", ndim, shape));
    for (int axis = 0; axis < ndim; axis++)
        strides = shape[axis] == 0 ? NULL : strides;
    ty_tensor *x = ty_header(context, dtype, ndim, shape, strides);
    if (!x)
        return TY_OUT_OF_MEMORY;
    const ty_status status = attach_wrapped(x, data, release, owner);
    if (status != TY_OK) {
        ty_release(x);
        return status;
    }
    x->read_only = read_only || ty_may_coincide(x);
    *result = x;
    return TY_OK;
}

ty_status ty_revoke(ty_context *context, ty_tensor *x)
{
    TY_TRY(ty_check_tensor(context, "revoke", x));
    const ty_loan *loan = x->storage ? x->storage->loan : NULL;
    if (!loan || !loan->wrapped)
        return ty_fail(context, TY_BAD_ARGUMENT, "revoke: the tensor is not over wrapped memory");
    if (atomic_load(&loan->references) > 1)
        return ty_fail(context, TY_BAD_ARGUMENT,
                       "revoke: a DLPack export of the memory is still alive");
    x->storage->revoked = true;
    ty_end_loan(context, x->storage);
    return TY_OK;
}

static ty_status expose(ty_context *context, const char *name, ty_tensor *x, bool writable)
{
    TY_TRY(ty_check_tensor(context, name, x));
    TY_TRY(writable ? ty_begin_write(context, name, x) : ty_settle(context, x));
    x->storage->exposed = true;
    return TY_OK;
}

ty_status ty_expose(ty_context *context, void **data, ty_tensor *x, bool writable)
{
    TY_TRY(ty_check_output(context, "pointer", data));
    TY_TRY(expose(context, "pointer", x, writable));
    *data = ty_data(x);
    return TY_OK;
}

ty_status ty_lend(ty_context *context, const char *name, ty_loan **loan, ty_tensor *x)
{
    TY_TRY(expose(context, name, x, false));
    ty_storage *storage = x->storage;
    if (!storage->loan)
        TY_TRY(new_loan(context, storage, false, NULL, storage->data));
    atomic_fetch_add(&storage->loan->references, 1);
    *loan = storage->loan;
    return TY_OK;
}
