/* Transcendental functions on whole vectors, each within 4 ULP over its whole domain.
 *
 * SLEEF supplies the trigonometric ones. Those that rest on exp and log are inlined from
 * exponential.inc and logarithm.inc: SLEEF's take several times as long and some overflow early,
 * while glibc's libmvec falls back to scalar code on zeros and NaN, and lacks Arm before 2.38. */
#include "transcendental.h"

#include "variant.h"

#include <sleef.h>

/* SLEEF's 3.5 ULP function for V. In the finz and cinz forms, no lane's result depends on another.
 */
#define SLEEF(name) BY_WIDTH(SLEEF_FLOAT(name), SLEEF_DOUBLE(name))
#if VECTOR_BYTES == 64
#define SLEEF_FLOAT(name) Sleef_finz_##name##f16_u35avx512f
#define SLEEF_DOUBLE(name) Sleef_finz_##name##d8_u35avx512f
#elif VECTOR_BYTES == 32
#define SLEEF_FLOAT(name) Sleef_finz_##name##f8_u35avx2
#define SLEEF_DOUBLE(name) Sleef_finz_##name##d4_u35avx2
#elif defined(__x86_64__)
#define SLEEF_FLOAT(name) Sleef_cinz_##name##f4_u35sse2
#define SLEEF_DOUBLE(name) Sleef_cinz_##name##d2_u35sse2
#else
#define SLEEF_FLOAT(name) Sleef_finz_##name##f4_u35advsimd
#define SLEEF_DOUBLE(name) Sleef_finz_##name##d2_u35advsimd
#endif

#define SPLIT_OPS(X) X(floor_divide) X(remainder) X(fmod) X(pow)

#define TEMPLATE "transcendental.inc"
#include "each_type.h"

enum {
#define TY_OP(name, ...) ROW_##name,
#define TY_VECTOR_OP TY_OP
#include "elementwise.def"
#undef TY_OP
#undef TY_VECTOR_OP
};

#define ENTRIES(name) \
    [TY_FLOAT32][ROW_##name] = map_##name##_f32, [TY_FLOAT64][ROW_##name] = map_##name##_f64,
#define TY_OP(...)
#define TY_VECTOR_OP(name, ...) ENTRIES(name)

KERNEL_TABLE(transcendental) = {{
#include "elementwise.def"
    SPLIT_OPS(ENTRIES)}};
