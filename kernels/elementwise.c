#include "elementwise.h"

#include <tgmath.h>

#include "variant.h"

#define TEMPLATE "elementwise.inc"
#include "each_type.h"

KERNEL_TABLE(elementwise) = {.map = {ALL_ENTRIES(operations)}};
