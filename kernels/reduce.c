#include "reduce.h"

#include "variant.h"

/* How two partial results combine, and for floats two vectors of them. */
#define ADD(a, b) ((a) + (b))
#define MULTIPLY(a, b) ((a) * (b))
#define LESSER(a, b) ((((b) < (a)) | ((b) != (b))) ? (b) : (a))
#define GREATER(a, b) ((((b) > (a)) | ((b) != (b))) ? (b) : (a))
#define LESSER_NUMBER(a, b) ((((b) >= (a)) | ((b) != (b))) ? (a) : (b))
#define GREATER_NUMBER(a, b) ((((b) <= (a)) | ((b) != (b))) ? (a) : (b))
#define VECTOR_ADD ADD
#define VECTOR_MULTIPLY MULTIPLY
#define VECTOR_LESSER(a, b) CHOOSE((b) != (b), b, NAME(at_most)(a, b))
#define VECTOR_GREATER(a, b) CHOOSE((b) != (b), b, NAME(at_least)(a, b))
#define VECTOR_LESSER_NUMBER(a, b) CHOOSE((a) != (a), b, NAME(at_most)(a, b))
#define VECTOR_GREATER_NUMBER(a, b) CHOOSE((a) != (a), b, NAME(at_least)(a, b))

/* What an element contributes. */
#define ITSELF(x, centre) (x)
#define SQUARED_DISTANCE(x, centre) (((x) - (centre)) * ((x) - (centre)))
#define CENTRE_ITSELF(i) 0
#define CENTRE_SQUARED_DISTANCE(i) centres[i]

#define UNROLLED _Pragma("GCC unroll 16")
#define COUNT_OF(vector) ((int)(sizeof(vector) / sizeof((vector)[0])))
#define TERM_AT(load, term, at) term(load(row + (at), LANES), centre)

typedef double doubles __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t doubles_BITS __attribute__((vector_size(VECTOR_BYTES)));

#define TEMPLATE "reduce.inc"
#include "each_type.h"

KERNEL_TABLE(reduce) = {.folds = {ALL_ENTRIES(folds)}};
