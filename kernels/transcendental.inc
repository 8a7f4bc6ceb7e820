/* The template of transcendental.c: a kernel for each TY_VECTOR_OP row and each SPLIT row. */
#if IS_FLOAT
#include "lanes.inc"
#include "polynomials.inc"

#include "exponential.inc"
#include "float_division.inc"
#include "logarithm.inc"

/* A power of two brings the squares into range and rounds nothing. */
ALWAYS_INLINE V NAME(hypot)(V a, V b)
{
    const T far = BY_WIDTH(0x1p50F, 0x1p500), shift = BY_WIDTH(0x1p90F, 0x1p700);
    const V size = ABS(a) + ABS(b);
    const V into =
        CHOOSE(size > far, SPLAT(1 / shift), CHOOSE(size < 1 / far, SPLAT(shift), SPLAT(1)));
    const V back = (V)(2 * (V_BITS)SPLAT(1) - (V_BITS)into);
    const V x = a * into, y = b * into;
    return CHOOSE((V_BITS)(ABS(a) == INFINITY) | (V_BITS)(ABS(b) == INFINITY), SPLAT(INFINITY),
                  NAME(root)(MUL_ADD(x, x, y * y)) * back);
}

/* SLEEF takes ten times as long over a vector with a NaN or an infinity, so it gets 0 instead.
 * x - x then turns those lanes to NaN. */
#define PERIODIC(name, x) (SLEEF(name)(CHOOSE(ABS(x) < INFINITY, x, SPLAT(0))) - ((x) - (x)))

/* The last elements are padded to a whole vector, so they meet the same arithmetic as the rest. */
ALWAYS_INLINE void NAME(apply)(V (*formula)(V, V), T *out, const T *a, const T *b, int64_t n)
{
    int64_t i = 0;
    for (; i + LANES <= n; i += LANES)
        NAME(store)(out + i, formula(NAME(load)(a + i, LANES), NAME(load)(b + i, LANES)), LANES);
    if (i < n)
        NAME(store)(out + i, formula(NAME(load)(a + i, n - i), NAME(load)(b + i, n - i)), n - i);
}

#define VECTOR_KERNEL(name, operands, formula)                                           \
    ALWAYS_INLINE V NAME(formula_##name)(V a, V b)                                       \
    {                                                                                    \
        (void)b;                                                                         \
        return formula;                                                                  \
    }                                                                                    \
    static void NAME(map_##name)(void *out, const void *a, const void *b, const void *c, \
                                 int64_t n)                                              \
    {                                                                                    \
        (void)c;                                                                         \
        NAME(apply)(NAME(formula_##name), out, a, (operands) > 1 ? b : a, n);            \
    }

#define SPLIT_KERNEL(name) VECTOR_KERNEL(name, 2, NAME(name)(a, b))
#define TY_OP(...)
#define TY_VECTOR_OP(name, operands, cost, formula) VECTOR_KERNEL(name, operands, formula)
#include "elementwise.def"
SPLIT_OPS(SPLIT_KERNEL)
#undef TY_OP
#undef TY_VECTOR_OP
#endif
