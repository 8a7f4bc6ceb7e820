/* The rows of elementwise.def as loops over T, and the list of them. */
#include "formulas.inc"

/* IN_DOMAIN(yes, no) picks by whether T is one of that domain's dtypes. */
#define IN_ANY(yes, no) yes
#if IS_BOOL
#define IN_NUMBER(yes, no) no
#define IN_LOGIC(yes, no) yes
#else
#define IN_NUMBER(yes, no) yes
#define IN_LOGIC(yes, no) no
#endif
#if IS_FLOAT
#define IN_FLOAT(yes, no) yes
#define IN_BITWISE(yes, no) no
#else
#define IN_FLOAT(yes, no) no
#define IN_BITWISE(yes, no) yes
#endif
#if IS_INTEGER
#define IN_SHIFT(yes, no) yes
#else
#define IN_SHIFT(yes, no) no
#endif
#define IN_RATIO IN_FLOAT
#define IN_SPLIT IN_SHIFT
#define IF_FLOAT IN_FLOAT

#define CHOOSE(condition, yes, no) ((condition) ? (yes) : (no))

#define RESULT_SAME T
#define RESULT_BOOL uint8_t

#define NO_LOOP(name, operands, result, formula)
#define LOOP(name, operands, result, formula)                                             \
    static void name(void *out, const void *first, const void *second, const void *third, \
                     int64_t n)                                                           \
    {                                                                                     \
        INDEPENDENT                                                                       \
        for (int64_t i = 0; i < n; i++) {                                                 \
            const T a = ((const T *)first)[i];                                            \
            const T b = (operands) > 1 ? ((const T *)second)[i] : 0;                      \
            const bool chosen = (operands) > 2 && ((const uint8_t *)third)[i];            \
            (void)b, (void)chosen;                                                        \
            const result value = (result)(formula);                                       \
            ((result *)out)[i] = IS_BOOL ? (result)(value != 0) : value;                  \
        }                                                                                 \
    }

#define TY_OP(name, operands, domain, result, cost, formula) \
    IN_##domain(LOOP, NO_LOOP)(NAME(map_##name), operands, RESULT_##result, formula)
#define TY_VECTOR_OP(...)
#include "elementwise.def"
#undef TY_OP
#undef TY_VECTOR_OP

static const ty_map_kernel NAME(operations)[TY_OP_COUNT] = {
#define TY_OP(name, operands, domain, ...) IN_##domain(NAME(map_##name), NULL),
#define TY_VECTOR_OP(...) NULL,
#include "elementwise.def"
#undef TY_OP
#undef TY_VECTOR_OP
};

#undef IN_NUMBER
#undef IN_LOGIC
#undef IN_FLOAT
#undef IN_BITWISE
#undef IN_SHIFT
