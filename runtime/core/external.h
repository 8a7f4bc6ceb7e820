/* Loans: the ownership of memory that is shared with others. A loan knows nothing of a context, so
 * its last reference may go on any thread, at any time. */
#ifndef TY_CORE_EXTERNAL_H
#define TY_CORE_EXTERNAL_H

#include "tensor.h"

/* Exposes `x`, and gives a reference that keeps its memory alive. */
ty_status ty_lend(ty_context *context, const char *name, ty_loan **loan, ty_tensor *x);

void ty_loan_release(ty_loan *loan);

/* Gives up the data of a storage that has a loan. */
void ty_end_loan(ty_context *context, ty_storage *storage);

#endif
