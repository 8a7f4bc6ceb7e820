/* Includes the file named by TEMPLATE once for each type that kernels compute in (all dtypes but
 * float16 and bfloat16). The template sees the element type T, its SUFFIX, its width in BITS, its
 * LOWEST and HIGHEST values, and IS_BOOL, IS_SIGNED, IS_INTEGER and IS_FLOAT for use in #if. */
#include <math.h>
#include <stdint.h>

#define IS_BOOL (KIND == 'b')
#define IS_SIGNED (KIND == 'i')
#define IS_INTEGER (KIND == 'i' || KIND == 'u')
#define IS_FLOAT (KIND == 'f')

#define T uint8_t
#define SUFFIX b8
#define KIND 'b'
#define BITS 8
#define LOWEST 0
#define HIGHEST 1
#include "one_type.h"

#define T int8_t
#define SUFFIX i8
#define KIND 'i'
#define BITS 8
#define LOWEST INT8_MIN
#define HIGHEST INT8_MAX
#include "one_type.h"

#define T int16_t
#define SUFFIX i16
#define KIND 'i'
#define BITS 16
#define LOWEST INT16_MIN
#define HIGHEST INT16_MAX
#include "one_type.h"

#define T int32_t
#define SUFFIX i32
#define KIND 'i'
#define BITS 32
#define LOWEST INT32_MIN
#define HIGHEST INT32_MAX
#include "one_type.h"

#define T int64_t
#define SUFFIX i64
#define KIND 'i'
#define BITS 64
#define LOWEST INT64_MIN
#define HIGHEST INT64_MAX
#include "one_type.h"

#define T uint8_t
#define SUFFIX u8
#define KIND 'u'
#define BITS 8
#define LOWEST 0
#define HIGHEST UINT8_MAX
#include "one_type.h"

#define T uint16_t
#define SUFFIX u16
#define KIND 'u'
#define BITS 16
#define LOWEST 0
#define HIGHEST UINT16_MAX
#include "one_type.h"

#define T uint32_t
#define SUFFIX u32
#define KIND 'u'
#define BITS 32
#define LOWEST 0
#define HIGHEST UINT32_MAX
#include "one_type.h"

#define T uint64_t
#define SUFFIX u64
#define KIND 'u'
#define BITS 64
#define LOWEST 0
#define HIGHEST UINT64_MAX
#include "one_type.h"

#define T float
#define SUFFIX f32
#define KIND 'f'
#define BITS 32
#define LOWEST (-INFINITY)
#define HIGHEST INFINITY
#include "one_type.h"

#define T double
#define SUFFIX f64
#define KIND 'f'
#define BITS 64
#define LOWEST (-INFINITY)
#define HIGHEST INFINITY
#include "one_type.h"

#undef TEMPLATE
