/* A template for float types: the vector functions that rest on e^x. */
#ifndef TY_KERNELS_EXPONENTIAL_INC
#define TY_KERNELS_EXPONENTIAL_INC
#define LN2 0.69314718055994530942
#define LOG2_E 1.44269504088896340736
/* LN2 in two parts. The first is short enough that its product with an exponent is exact. */
#define LN2_HIGH BY_WIDTH(0x1.62e4p-1F, 0x1.62e42fefa38p-1)
#define LN2_LOW BY_WIDTH(1.42860682e-6F, 5.4979230187083712e-14)
/* What rounding to T takes from ROOT_TWO. */
#define ROOT_TWO_LOW BY_WIDTH(2.42032342e-8F, -9.667293313e-17)
/* Beyond this size, e^x is zero or infinite even after the factors that its callers apply. */
#define EXP_LIMIT BY_WIDTH(110.0F, 756.0)
/* Beyond this size, e^-x vanishes beside 1. */
#define EXP_NEGLIGIBLE BY_WIDTH(20.0F, 40.0)
#endif

/* The value (1 + excess) * 2^k. Keeping the parts apart avoids cancellation near 1 and early
 * overflow. */
typedef struct {
    V excess, k;
} NAME(scaled);

/* e^(x + low), for x within EXP_LIMIT and a small correction `low`. */
ALWAYS_INLINE NAME(scaled) NAME(exp_parts)(V x, V low)
{
    const V k = NAME(round_product)(x, SPLAT(LOG2_E));
    const V r = MUL_ADD(k, SPLAT(-LN2_LOW), MUL_ADD(k, SPLAT(-LN2_HIGH), x) + low);
    return (NAME(scaled)){MUL_ADD(r * r, POLYNOMIAL(expm1, r), r), k};
}

/* Adding -0 changes nothing, so the compiler drops it. */
#define NO_CORRECTION SPLAT(-0.0)

/* Sure underflows, as under a softmax's mask, are zeroed first: processors are slow to find them.
 */
ALWAYS_INLINE V NAME(exp_sum)(V x, V low)
{
    const NAME(scaled) e = NAME(exp_parts)(AT_LEAST(AT_MOST(x, EXP_LIMIT), -EXP_LIMIT), low);
    return NAME(scale)(CHOOSE(x < -EXP_LIMIT, SPLAT(0), e.excess + 1), e.k);
}

ALWAYS_INLINE V NAME(exp)(V x)
{
    return NAME(exp_sum)(x, NO_CORRECTION);
}

ALWAYS_INLINE V NAME(exp2)(V x)
{
    x = AT_LEAST(AT_MOST(x, EXP_LIMIT * LOG2_E), -EXP_LIMIT * LOG2_E);
    const V k = NAME(round_product)(x, SPLAT(1));
    const V r = (x - k) * (T)LN2;
    return NAME(scale)(MUL_ADD(r * r, POLYNOMIAL(expm1, r), r) + 1, k);
}

/* e^x - 1 for x within twice EXP_NEGLIGIBLE. */
ALWAYS_INLINE V NAME(moderate_expm1)(V x)
{
    const NAME(scaled) e = NAME(exp_parts)(x, NO_CORRECTION);
    const V unit = NAME(two_to)(e.k);
    return MUL_ADD(unit, e.excess, unit - 1);
}

/* 2^-k, held at a negligible size so that it never underflows. */
ALWAYS_INLINE V NAME(inverse_unit)(V k)
{
    return NAME(two_to)(AT_LEAST(-k, -60));
}

ALWAYS_INLINE V NAME(expm1)(V x)
{
    const V bounded = AT_LEAST(AT_MOST(x, EXP_LIMIT), -EXP_NEGLIGIBLE);
    const NAME(scaled) e = NAME(exp_parts)(bounded, NO_CORRECTION);
    return CHOOSE(e.k == 0, SIGNED_AS(e.excess, x),
                  NAME(scale)(e.excess + (1 - NAME(inverse_unit)(e.k)), e.k));
}

/* With m = e^|x| - 1, sinh |x| is (m + m / (m + 1)) / 2. */
ALWAYS_INLINE V NAME(sinh)(V x)
{
    const NAME(scaled) e = NAME(exp_parts)(AT_MOST(ABS(x), EXP_LIMIT), NO_CORRECTION);
    const V inverse = NAME(inverse_unit)(e.k);
    const V m = e.excess + (1 - inverse);
    return SIGNED_AS(NAME(scale)(MUL_ADD(inverse, m / (e.excess + 1), m), e.k - 1), x);
}

ALWAYS_INLINE V NAME(cosh)(V x)
{
    const NAME(scaled) e = NAME(exp_parts)(AT_MOST(ABS(x), EXP_LIMIT), NO_CORRECTION);
    const V m = e.excess + 1;
    return NAME(scale)(m + NAME(inverse_unit)(e.k + e.k) / m, e.k - 1);
}

ALWAYS_INLINE V NAME(tanh)(V x)
{
    const V m = NAME(moderate_expm1)(AT_MOST(2 * ABS(x), EXP_NEGLIGIBLE));
    return SIGNED_AS(m / (m + 2), x);
}

ALWAYS_INLINE V NAME(sigmoid)(V x)
{
    const V e = NAME(exp)(-ABS(x));
    return CHOOSE(x < 0, e, SPLAT(1)) / (e + 1);
}

/* The polynomial fits -log(erfc x) / x - 1, up to where erf rounds to 1. */
ALWAYS_INLINE V NAME(erf)(V x)
{
    const V size = AT_MOST(ABS(x), BY_WIDTH(4, 6));
    const V m = NAME(moderate_expm1)(MUL_ADD(-size, POLYNOMIAL(erf, size), -size));
    return SIGNED_AS(ABS(m), x);
}

/* factor * erfc(z) for x >= 0, where z is x / sqrt(2) if `standard`, otherwise x. Scaling x first
 * would round it, and the exponential magnifies that error by x^2. The polynomial fits
 * (1 + 2z) e^(z^2) erfc(z) - 1, which varies little, in terms of z / (z + 3) - 1/2. */
ALWAYS_INLINE V NAME(gaussian_tail)(V x, V factor, bool standard)
{
    const T slope = standard ? (T)ROOT_TWO : 2; /* of 2z in x */
    const T end = BY_WIDTH(21.0F, 55.0) / slope;
    factor = CHOOSE(x > end, SPLAT(0), factor);
    x = AT_MOST(x, end);
    const V scaled = x * (T)(standard ? -0.5 : -1);
    const NAME(scaled) e = NAME(exp_parts)(scaled * x, NAME(product_error)(scaled, x, scaled * x));
    const V q = POLYNOMIAL(erfc, x / (x + 6 / slope) - (T)0.5);
    /* 1 / (1 + 2z) is inverse * (1 + inverse_error). */
    const V twice_z = x * slope, inverse = 1 / (twice_z + 1);
    V inverse_error = MUL_ADD(-inverse, twice_z, 1 - inverse);
    if (standard) {
        const V lost = NAME(product_error)(x, SPLAT(slope), twice_z);
        inverse_error = MUL_ADD(-inverse, MUL_ADD(x, SPLAT(ROOT_TWO_LOW), lost), inverse_error);
    }
    const V excess = MUL_ADD(e.excess, q, e.excess) + q;
    const V base = factor * inverse;
    return NAME(scale)(MUL_ADD(base, MUL_ADD(inverse_error, excess, inverse_error) + excess, base),
                       e.k);
}

ALWAYS_INLINE V NAME(erfc)(V x)
{
    const V tail = NAME(gaussian_tail)(ABS(x), SPLAT(1), false);
    return CHOOSE(x < 0, 2 - tail, tail);
}

/* factor times the standard normal distribution function. */
ALWAYS_INLINE V NAME(times_normal_cdf)(V factor, V x)
{
    const V tail = NAME(gaussian_tail)(ABS(x), factor * (T)0.5, true);
    return CHOOSE(x > 0, factor - tail, tail);
}
