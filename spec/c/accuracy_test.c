/* Measures the transcendental functions against the C library's long double ones, which Lua cannot
 * call. With an argument, runs that many rounds and prints each function's worst error. */
#include <float.h>
#include <math.h>

#include "check.h"

enum {
    COUNT = 8192
};
static const double BOUND_IN_ULP = 4;

typedef long double wide;

static wide sigmoid(wide x)
{
    return 1 / (1 + expl(-x));
}

/* In the far tail, the rounding of z costs more bits than long double has to spare. */
static wide normal_cdf(wide x)
{
    const wide z = -x * M_SQRT1_2l;
    const wide lost = z > 1 && z < 50 ? fmal(x / 2, x, -z * z) - fmal(z, z, -z * z) : 0;
    return erfcl(z) / 2 * (1 - lost);
}

static wide gelu(wide x)
{
    return x == -INFINITY ? -0.0L : x * normal_cdf(x);
}

static wide rsqrt(wide x)
{
    return 1 / sqrtl(x);
}

static wide logaddexp(wide a, wide b)
{
    return a == b ? a + M_LN2l : (a > b ? a : b) + log1pl(expl(-fabsl(a - b)));
}

typedef struct {
    ty_op op;
    wide (*unary)(wide);
    wide (*binary)(wide, wide);
} reference;

static const reference REFERENCES[] = {
    {TY_EXP, expl, NULL},
    {TY_EXP2, exp2l, NULL},
    {TY_EXPM1, expm1l, NULL},
    {TY_LOG, logl, NULL},
    {TY_LOG1P, log1pl, NULL},
    {TY_LOG2, log2l, NULL},
    {TY_LOG10, log10l, NULL},
    {TY_CBRT, cbrtl, NULL},
    {TY_RSQRT, rsqrt, NULL},
    {TY_SIN, sinl, NULL},
    {TY_COS, cosl, NULL},
    {TY_TAN, tanl, NULL},
    {TY_ASIN, asinl, NULL},
    {TY_ACOS, acosl, NULL},
    {TY_ATAN, atanl, NULL},
    {TY_SINH, sinhl, NULL},
    {TY_COSH, coshl, NULL},
    {TY_TANH, tanhl, NULL},
    {TY_ASINH, asinhl, NULL},
    {TY_ACOSH, acoshl, NULL},
    {TY_ATANH, atanhl, NULL},
    {TY_SIGMOID, sigmoid, NULL},
    {TY_ERF, erfl, NULL},
    {TY_ERFC, erfcl, NULL},
    {TY_NORMAL_CDF, normal_cdf, NULL},
    {TY_GELU, gelu, NULL},
    {TY_POW, NULL, powl},
    {TY_ATAN2, NULL, atan2l},
    {TY_HYPOT, NULL, hypotl},
    {TY_LOGADDEXP, NULL, logaddexp},
};

/* Each comes with both signs. Among them are the points where a plain formula overflows early. */
static const double EDGES[] = {
    0,        0.5,     1,       2,       3,          88.7,         89,
    103,      709.7,   710,     744,     0x1p24 - 1, 0x1p53 - 1,   1e20,
    3e38,     FLT_MAX, DBL_MAX, FLT_MIN, DBL_MIN,    FLT_TRUE_MIN, DBL_TRUE_MIN,
    INFINITY, NAN};

static double between(double low, double high)
{
    return low + (high - low) * drand48();
}

static double any_size(bool single)
{
    const double exponent = single ? between(-150, 128) : between(-1075, 1024);
    return ldexp(copysign(between(1, 2), between(-1, 1)), (int)floor(exponent));
}

static double sample(bool single)
{
    switch (lrand48() % 7) {
    case 0:
        return any_size(single);
    case 1:
        return between(-1, 1) * (single ? 160 : 1100);
    case 2:
        return between(-1, 1) * (single ? 15 : 40);
    case 3:
        return between(-4, 4);
    case 4:
        return ldexp(between(-1, 1), (int)between(-50, 20));
    case 5:
        return copysign(1 + ldexp(between(-1, 1), (int)between(-40, 0)), between(-1, 1));
    default:
        return between(-1, 1);
    }
}

/* Powers are hardest where the result is near the limits of the dtype. */
static double second_sample(ty_op op, bool single, double a)
{
    if (op != TY_POW)
        return drand48() < 0.5 ? sample(single) : a * between(-4, 4);
    const double b =
        drand48() < 0.5 ? sample(single) : between(-1, 1) * (single ? 104 : 745) / log(fabs(a));
    return drand48() < 0.3 ? rint(b) : b;
}

static void draw(double *a, double *b, ty_op op, bool single)
{
    const int edges = 2 * sizeof EDGES / sizeof *EDGES;
    for (int i = 0; i < COUNT; i++) {
        const bool at_edge = i < edges * edges;
        const int row = i / edges, column = i % edges;
        a[i] = at_edge ? EDGES[row / 2] * (row % 2 ? -1 : 1) : sample(single);
        b[i] =
            at_edge ? EDGES[column / 2] * (column % 2 ? -1 : 1) : second_sample(op, single, a[i]);
    }
}

/* Rounds `values` to the dtype, in place and in the tensor that it returns. */
static ty_tensor *tensor_of(ty_context *context, double *values, ty_dtype dtype)
{
    ty_tensor *exact, *rounded;
    CHECK_OK(ty_new(context, &exact, TY_FLOAT64, 1, (int64_t[]){COUNT}, values));
    CHECK_OK(ty_cast(context, &rounded, exact, dtype));
    CHECK_OK(ty_read(context, values, TY_FLOAT64, rounded));
    ty_release(exact);
    return rounded;
}

/* A unit is that of the true value or of `least`, whichever is larger. */
static double error_in_ulp(double got, wide truth, wide least, bool single)
{
    const double rounded = single ? (float)truth : (double)truth;
    if (isnan(got) || isnan(truth))
        return isnan(got) && isnan(truth) ? 0 : INFINITY;
    if (got == rounded)
        return !signbit(got) == !signbit(rounded) ? 0 : INFINITY;
    if (isinf(truth))
        return INFINITY;
    const int precision = single ? FLT_MANT_DIG : DBL_MANT_DIG;
    return (double)ldexpl(fabsl(got - truth), precision - 1 - ilogbl(fmaxl(fabsl(truth), least)));
}

static double worst_error(ty_context *context, const reference *function, ty_dtype dtype)
{
    static double a[COUNT], b[COUNT], got[COUNT];
    const bool single = dtype == TY_FLOAT32;
    draw(a, b, function->op, single);
    ty_tensor *x = tensor_of(context, a, dtype), *y = tensor_of(context, b, dtype), *result;
    CHECK_OK(ty_map(context, &result, function->op, x, function->binary ? y : NULL, NULL));
    CHECK_OK(ty_read(context, got, TY_FLOAT64, result));
    ty_release(result);
    ty_release(y);
    ty_release(x);

    double worst = 0;
    for (int i = 0; i < COUNT; i++) {
        const wide truth = function->binary ? function->binary(a[i], b[i]) : function->unary(a[i]);
        /* logaddexp adds to the larger operand, and may cancel it. */
        const bool cancels = function->op == TY_LOGADDEXP && fmax(a[i], b[i]) < 0;
        const wide least = cancels ? 0.5 : single ? FLT_MIN : DBL_MIN;
        const double error = error_in_ulp(got[i], truth, least, single);
        if (error > BOUND_IN_ULP)
            (void)fprintf(stderr, "%s %s(%a, %a) is %a, not %La\n", ty_dtype_name(dtype),
                          ty_op_name(function->op), a[i], b[i], got[i], truth);
        CHECK(error <= BOUND_IN_ULP);
        worst = fmax(worst, error);
    }
    return worst;
}

int main(int argc, char **argv)
{
    const long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 3;
    ty_context *context;
    CHECK_OK(ty_context_new(&context));
    srand48(1);
    for (size_t i = 0; i < sizeof REFERENCES / sizeof *REFERENCES; i++) {
        double worst32 = 0, worst64 = 0;
        for (long round = 0; round < rounds; round++) {
            worst32 = fmax(worst32, worst_error(context, &REFERENCES[i], TY_FLOAT32));
            worst64 = fmax(worst64, worst_error(context, &REFERENCES[i], TY_FLOAT64));
        }
        if (argc > 1)
            printf("%-12s float32 %.2f  float64 %.2f\n", ty_op_name(REFERENCES[i].op), worst32,
                   worst64);
    }
    ty_context_free(context);
    return 0;
}
