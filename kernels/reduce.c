#include "reduce.h"

#include "variant.h"

/* How two partial results combine. */
#define ADD(a, b) ((a) + (b))
#define MULTIPLY(a, b) ((a) * (b))
#define LESSER(a, b) ((((b) < (a)) | ((b) != (b))) ? (b) : (a))
#define GREATER(a, b) ((((b) > (a)) | ((b) != (b))) ? (b) : (a))
#define LESSER_NUMBER(a, b) ((((b) < (a)) | ((a) != (a))) ? (b) : (a))
#define GREATER_NUMBER(a, b) ((((b) > (a)) | ((a) != (a))) ? (b) : (a))

/* What an element contributes. */
#define ITSELF(x, centre) (x)
#define SQUARED_DISTANCE(x, centre) (((x) - (centre)) * ((x) - (centre)))
#define CENTRE_ITSELF(i) 0
#define CENTRE_SQUARED_DISTANCE(i) centres[i]

#define TEMPLATE "reduce.inc"
#include "each_type.h"

KERNEL_TABLE(reduce) = {.folds = {ALL_ENTRIES(folds)}};
