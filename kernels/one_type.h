/* One step of each_type.h. */
#include TEMPLATE

#undef T
#undef SUFFIX
#undef KIND
#undef BITS
#undef LOWEST
#undef HIGHEST
