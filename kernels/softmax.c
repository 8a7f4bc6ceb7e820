#include "softmax.h"

#include "variant.h"

#define TEMPLATE "softmax.inc"
#include "each_type.h"

KERNEL_TABLE(softmax) = {.of = {FLOAT_ENTRIES(softmax)}};
