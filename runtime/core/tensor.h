/* Tensors: a shape and strides over shared storage, or over an expression yet to be computed. */
#ifndef TY_CORE_TENSOR_H
#define TY_CORE_TENSOR_H

#include "dtype.h"

typedef struct ty_bins ty_bins;
typedef struct ty_expression ty_expression;
typedef struct ty_loan ty_loan;

typedef struct {
    char *data;
    int64_t bytes;
    int32_t tensors; /* that view it */
    int32_t holders; /* of those, the ones that more than an expression keeps alive */
    ty_link readers; /* the operands of expressions that read it */
    uint64_t visit;
    int64_t writes;
    ty_bins *bins; /* the last search prepared from these elements; see bins.h */
    ty_loan *loan; /* if set, it owns the data; see external.h */
    bool exposed;  /* others have its address, so it is never read late and never moves */
    bool revoked;
} ty_storage;

/* The shape, strides and dtype never change. A deferred tensor has the strides that it will be
 * stored with. */
struct ty_tensor {
    ty_context *context;
    ty_storage *storage;       /* NULL while deferred */
    ty_expression *expression; /* NULL once stored */
    int64_t offset;
    int64_t size;
    int64_t *strides;
    int32_t references;
    int32_t uses; /* as an operand of an expression */
    uint8_t dtype;
    uint8_t ndim;
    bool row_major; /* contiguous, with the last axis fastest */
    bool read_only;
    char weak; /* 0, or a weak scalar's kind: 'b', 'i' or 'f' */
    int64_t shape[];
};

/* Room for one element of any dtype. */
typedef union {
    double number;
    int64_t integer;
    uint8_t boolean;
} ty_value;

/* Refuses NULL, another context's tensor and revoked memory. `name` is the operation, as in all
 * checks. */
static inline ty_status ty_check_tensor(ty_context *context, const char *name, const ty_tensor *x)
{
    if (x && x->context == context && !(x->storage && x->storage->revoked))
        return TY_OK;
    return ty_fail(context, TY_BAD_ARGUMENT, "%s: %s", name,
                   !x                      ? "the tensor was freed or is NULL"
                   : x->context != context ? "the tensor belongs to another context"
                                           : "the tensor's memory was revoked by its owner");
}

/* Refuses a NULL context or place for the result. */
static inline ty_status ty_check_output(ty_context *context, const char *name, const void *output)
{
    if (context && output)
        return TY_OK;
    return ty_fail(context, TY_BAD_ARGUMENT, "%s: the place for the result is NULL", name);
}

/* Refuses too many axes, a negative size, and more than 2^47 elements. */
ty_status ty_check_shape(ty_context *context, const char *name, int ndim, const int64_t *shape);

/* A tensor with neither storage nor expression yet, from a checked shape. NULL strides mean
 * row-major. Gives NULL if memory ran out. */
ty_tensor *ty_header(ty_context *context, ty_dtype dtype, int ndim, const int64_t *shape,
                     const int64_t *strides);

ty_storage *ty_storage_new(ty_context *context, int64_t bytes, bool zeroed);
void ty_storage_free(ty_context *context, ty_storage *storage);
void ty_attach(ty_tensor *x, ty_storage *storage, int64_t offset);

/* A tensor with storage whose elements are unset. `strides` are NULL or have no gaps. */
ty_status ty_empty(ty_context *context, ty_tensor **result, ty_dtype dtype, int ndim,
                   const int64_t *shape, const int64_t *strides);

/* Ends an operation: `x` becomes the result if the status is TY_OK, and is released otherwise. */
static inline ty_status ty_hand_over(ty_tensor **result, ty_tensor *x, ty_status status)
{
    if (status == TY_OK)
        *result = x;
    else
        ty_release(x);
    return status;
}

/* Frees a tensor that has neither references nor uses. */
void ty_destroy(ty_tensor *x);

/* The first element of a stored tensor. Call ty_eval before reading through it, and ty_begin_write
 * before writing to a tensor that the user has seen. */
static inline void *ty_data(const ty_tensor *x)
{
    return x->storage->data + x->offset * ty_dtype_bytes(x->dtype);
}

/* Whether `x` is stored bools that others can write, so that a byte may be neither 0 nor 1. The
 * block reader and ty_contiguous correct them; code that reads through ty_data must ask. */
static inline bool ty_has_raw_bools(const ty_tensor *x)
{
    return x->dtype == TY_BOOL && x->storage && x->storage->exposed;
}

/* True unless each stride steps over everything that the smaller ones reach. */
bool ty_may_coincide(const ty_tensor *x);

bool ty_same_shape(const ty_tensor *a, const ty_tensor *b);

/* The checked shape to which one or more tensors broadcast. A message calls their shapes `what`. */
ty_status ty_broadcast_shapes(const char *name, const char *what, int *ndim, int64_t *shape,
                              int count, ty_tensor *const *tensors);

/* A shape as messages show it, "[2, 3]". Use as ty_shape_text(...).text. */
typedef struct {
    char text[160];
} ty_text;
ty_text ty_shape_text(int ndim, const int64_t *shape);

#endif
