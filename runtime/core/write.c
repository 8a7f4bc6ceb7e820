#include "write.h"

#include <string.h>

#include "bins.h"
#include "expression.h"
#include "memory.h"
#include "scalar.h"
#include "store.h"

typedef struct {
    const char *first, *end;
} extent;

static extent extent_of(const ty_tensor *x)
{
    const int64_t bytes = ty_dtype_bytes(x->dtype);
    extent reach = {ty_data(x), (char *)ty_data(x) + bytes};
    for (int axis = 0; axis < x->ndim; axis++)
        *(x->strides[axis] < 0 ? &reach.first : &reach.end) +=
            x->strides[axis] * (x->shape[axis] - 1) * bytes;
    return reach;
}

/* Compares addresses, since two storages can wrap the same memory. */
bool ty_may_overlap(const ty_tensor *a, const ty_tensor *b)
{
    if (a->size == 0 || b->size == 0)
        return false;
    const extent one = extent_of(a);
    const extent other = extent_of(b);
    return (uintptr_t)one.first < (uintptr_t)other.end &&
           (uintptr_t)other.first < (uintptr_t)one.end;
}

bool ty_survives_write(const ty_tensor *x, const ty_tensor *target)
{
    if (x == target || (x->storage != target->storage && !x->storage->exposed))
        return true;
    const bool same_elements =
        ty_data(x) == ty_data(target) && x->dtype == target->dtype && ty_same_shape(x, target) &&
        memcmp(x->strides, target->strides, (size_t)x->ndim * sizeof *x->strides) == 0;
    return same_elements || !ty_may_overlap(x, target);
}

static ty_status give_own_copy(ty_operand *operand)
{
    ty_tensor *copy;
    TY_TRY(ty_copy(operand->tensor->context, &copy, operand->tensor));
    ty_replace_operand(operand, copy);
    ty_release(copy);
    return TY_OK;
}

/* Points every reader of `storage` at the same elements of `snapshot`: all of them or none. */
static ty_status move_readers(ty_context *context, ty_storage *storage, ty_storage *snapshot)
{
    int64_t count = 0;
    for (const ty_link *link = storage->readers.next; link != &storage->readers; link = link->next)
        count++;
    const int64_t bytes = count * (int64_t)sizeof(ty_tensor *);
    ty_tensor **twins = ty_alloc(context, bytes);
    if (!twins)
        return TY_OUT_OF_MEMORY;
    int64_t made = 0;
    for (const ty_link *link = storage->readers.next; made < count; link = link->next, made++) {
        const ty_tensor *x = ((const ty_operand *)link)->tensor;
        twins[made] = ty_header(context, x->dtype, x->ndim, x->shape, x->strides);
        if (!twins[made])
            break;
        ty_attach(twins[made], snapshot, x->offset);
    }
    for (int64_t i = 0; i < made; i++) {
        if (made == count)
            ty_replace_operand((ty_operand *)storage->readers.next, twins[i]);
        ty_release(twins[i]);
    }
    ty_free(context, twins, bytes);
    return made == count ? TY_OK : TY_OUT_OF_MEMORY;
}

/* Copies the whole storage or each view that is read, whichever is less. That is never more than
 * running the readers at once would have cost. */
static ty_status snapshot_readers(ty_context *context, ty_storage *storage)
{
    int64_t viewed = 0;
    for (const ty_link *link = storage->readers.next;
         link != &storage->readers && viewed < storage->bytes; link = link->next) {
        const ty_tensor *x = ((const ty_operand *)link)->tensor;
        viewed += x->size * ty_dtype_bytes(x->dtype);
    }
    if (viewed < storage->bytes) {
        while (!list_is_empty(&storage->readers))
            TY_TRY(give_own_copy((ty_operand *)storage->readers.next));
        return TY_OK;
    }
    ty_tensor *snapshot;
    TY_TRY(ty_empty(context, &snapshot, TY_UINT8, 1, &storage->bytes, NULL));
    memcpy(ty_data(snapshot), storage->data, (size_t)storage->bytes);
    const ty_status status = move_readers(context, storage, snapshot->storage);
    ty_release(snapshot);
    return status;
}

static ty_status check_writable(const char *name, const ty_tensor *target)
{
    if (!target->read_only)
        return TY_OK;
    return ty_fail(target->context, TY_BAD_ARGUMENT,
                   "%s: cannot write to a broadcast view or other read-only tensor; copy it first",
                   name);
}

static void note_write(ty_context *context, ty_storage *storage)
{
    storage->writes++;
    ty_forget_bins(context, storage);
}

int64_t ty_revision(const ty_tensor *x)
{
    if (!x || (x->storage && x->storage->exposed))
        return -1;
    return x->storage ? x->storage->writes : 0;
}

ty_status ty_settle(ty_context *context, ty_tensor *target)
{
    if (target->expression)
        TY_TRY(ty_eval(context, target));
    note_write(context, target->storage);
    return list_is_empty(&target->storage->readers) ? TY_OK
                                                    : snapshot_readers(context, target->storage);
}

ty_status ty_begin_write(ty_context *context, const char *name, ty_tensor *target)
{
    TY_TRY(check_writable(name, target));
    return ty_settle(context, target);
}

static bool fills_storage(const ty_tensor *x)
{
    return x->offset == 0 && x->size * ty_dtype_bytes(x->dtype) == x->storage->bytes;
}

/* Overwrites a whole storage without copying it: the new values go to a new buffer, and the readers
 * keep the old one. */
static ty_status replace_buffer(ty_tensor *target, ty_tensor *source)
{
    ty_tensor *values;
    TY_TRY(ty_compute_like(&values, target, source));
    const ty_status status = move_readers(target->context, target->storage, values->storage);
    if (status == TY_OK) {
        note_write(target->context, target->storage);
        char *old = target->storage->data;
        target->storage->data = values->storage->data;
        values->storage->data = old;
    }
    ty_release(values);
    return status;
}

/* A spent expression needs no snapshot of what survives the write, so those operands stop counting
 * as readers. */
static ty_status excuse_operands(ty_expression *spent, const ty_tensor *target)
{
    for (int i = 0; i < spent->count; i++) {
        ty_operand *operand = &spent->operands[i];
        if (!operand->tensor->storage)
            continue;
        if (!ty_survives_write(operand->tensor, target))
            TY_TRY(give_own_copy(operand));
        list_remove(&operand->link);
        list_init(&operand->link);
    }
    return TY_OK;
}

ty_status ty_check_broadcasts(const char *name, int ndim, const int64_t *shape,
                              const ty_tensor *source)
{
    bool fits = true;
    for (int back = 1; back <= source->ndim; back++) {
        const int64_t size = source->shape[source->ndim - back];
        fits &= size == 1 || (back <= ndim && size == shape[ndim - back]);
    }
    if (fits)
        return TY_OK;
    return ty_fail(source->context, TY_BAD_ARGUMENT, "%s: output is %s, input is %s", name,
                   ty_shape_text(ndim, shape).text,
                   ty_shape_text(source->ndim, source->shape).text);
}

ty_status ty_write(const char *name, ty_tensor *target, ty_tensor *source, bool spent)
{
    ty_context *context = target->context;
    TY_TRY(check_writable(name, target));
    TY_TRY(ty_check_broadcasts(name, target->ndim, target->shape, source));
    if (target->size == 0)
        return TY_OK;
    TY_TRY(ty_eval(context, target));
    TY_TRY(ty_store_reused(source, target->size));
    if (spent && source->expression)
        TY_TRY(excuse_operands(source->expression, target));
    if (!list_is_empty(&target->storage->readers) && !target->storage->exposed &&
        fills_storage(target))
        return replace_buffer(target, source);
    TY_TRY(ty_begin_write(context, name, target));
    if (source->expression || ty_survives_write(source, target))
        return ty_compute_into(target, source);
    ty_tensor *copy;
    TY_TRY(ty_copy(context, &copy, source));
    const ty_status status = ty_compute_into(target, copy);
    ty_release(copy);
    return status;
}

ty_status ty_assign(ty_context *context, ty_tensor *target, ty_tensor *source)
{
    TY_TRY(ty_check_tensor(context, "assign", target));
    TY_TRY(ty_check_tensor(context, "assign", source));
    ty_tensor *strong;
    TY_TRY(ty_strengthen(context, "assign", &strong, source, target->dtype));
    const ty_status status = ty_write("assign", target, strong, false);
    ty_release(strong);
    return status;
}
