/* Writes to existing tensors. A deferred tensor must keep the values that it had when it was made,
 * so the expressions that read a storage get a snapshot before it changes. */
#ifndef TY_CORE_WRITE_H
#define TY_CORE_WRITE_H

#include "tensor.h"

/* Readies `target` to be written through ty_data: refuses a read-only one, stores a deferred one,
 * and gives its readers a snapshot. Call it before opening a reader. */
ty_status ty_begin_write(ty_context *context, const char *name, ty_tensor *target);

/* The same, but accepts a read-only tensor. */
ty_status ty_settle(ty_context *context, ty_tensor *target);

/* Writes `source`, broadcast and converted, to `target`. With `spent`, the source is a deferred
 * tensor that nothing will read again, which lets it read the target in place. */
ty_status ty_write(const char *name, ty_tensor *target, ty_tensor *source, bool spent);

/* Refuses a source that does not broadcast to the shape, leading axes of size 1 aside. */
ty_status ty_check_broadcasts(const char *name, int ndim, const int64_t *shape,
                              const ty_tensor *source);

/* Whether the stored tensor `x` still gives its old values when it is read block by block as
 * `target` is written. */
bool ty_survives_write(const ty_tensor *x, const ty_tensor *target);

/* Whether two stored tensors may have an element in common. */
bool ty_may_overlap(const ty_tensor *a, const ty_tensor *b);

#endif
