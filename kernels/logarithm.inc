/* A template for float types: the vector functions that rest on log x. Follows exponential.inc. */

/* log m for m between sqrt(1/2) and sqrt(2). With s = (m - 1) / (m + 1) it is 2 atanh s, arranged
 * so that the exact m - 1 leads and the rounding of s only touches a correction. */
ALWAYS_INLINE V NAME(log_near_one)(V m)
{
    const V f = m - 1, s = f / (m + 1), z = s * s;
    return MUL_ADD(s, MUL_ADD(z, POLYNOMIAL(log, z), -f), f);
}

ALWAYS_INLINE V NAME(log)(V x)
{
    V e;
    const V rest = NAME(log_near_one)(NAME(split)(x, &e));
    return MUL_ADD(e, SPLAT(LN2), rest);
}

ALWAYS_INLINE V NAME(log2)(V x)
{
    V e;
    const V rest = NAME(log_near_one)(NAME(split)(x, &e));
    return MUL_ADD(rest, SPLAT(LOG2_E), e);
}

/* log10(2) comes in two parts so that powers of ten give whole numbers. */
ALWAYS_INLINE V NAME(log10)(V x)
{
    const V high = SPLAT(BY_WIDTH(0x1.344p-2, 0x1.34413509f7p-2));
    const V low = SPLAT(BY_WIDTH(4.6050389811952137e-6, 1.4205023227266099e-13));
    V e;
    const V rest = NAME(log_near_one)(NAME(split)(x, &e));
    return MUL_ADD(e, high, MUL_ADD(rest, SPLAT(0.43429448190325182765), e * low));
}

/* What rounding took from 1 + x returns through the derivative of log. */
ALWAYS_INLINE V NAME(log1p)(V x)
{
    const V sum = x + 1, rough = NAME(log)(sum);
    const V lost = (x - (sum - 1)) / sum;
    return SIGNED_AS(CHOOSE(lost == lost, rough + lost, rough), x);
}

/* log(1 + excess) for moderate x. For large x, whose square may have overflowed, log 2x. */
ALWAYS_INLINE V NAME(inverse_hyperbolic)(V x, V excess)
{
    const V_BITS large = (V_BITS)(x > 0x1p28F);
    return NAME(log1p)(CHOOSE(large, x - 1, excess)) + CHOOSE(large, SPLAT(LN2), SPLAT(0));
}

ALWAYS_INLINE V NAME(asinh)(V x)
{
    const V size = ABS(x), square = x * x;
    return SIGNED_AS(NAME(inverse_hyperbolic)(size, size + square / (1 + NAME(root)(square + 1))),
                     x);
}

ALWAYS_INLINE V NAME(acosh)(V x)
{
    const V t = CHOOSE(x < 1, SPLAT(NAN), x - 1);
    return NAME(inverse_hyperbolic)(x, t + NAME(root)(MUL_ADD(t, t, t + t)));
}

ALWAYS_INLINE V NAME(atanh)(V x)
{
    const V size = ABS(x);
    return SIGNED_AS(NAME(log1p)((size + size) / (1 - size)) * (T)0.5, x);
}

/* The exponential magnifies the rounding of the gap, so that is carried along. Equal infinities
 * have no gap, hence the test for equality. */
ALWAYS_INLINE V NAME(logaddexp)(V a, V b)
{
    const V larger = CHOOSE(a > b, a, b), smaller = CHOOSE(a > b, b, a);
    const V gap = smaller - larger, back = gap - smaller;
    const V lost = CHOOSE(gap > -EXP_LIMIT, (smaller - (gap - back)) - (larger + back), SPLAT(0));
    return larger + NAME(log1p)(NAME(exp_sum)(CHOOSE(a == b, SPLAT(0), gap), lost));
}

/* Takes whole powers of 8 out, guesses the root of the rest, and refines that by Halley's method.
 * The last step is Newton's, whose residual is exact for perfect cubes. */
ALWAYS_INLINE V NAME(cbrt)(V x)
{
    V e;
    const V m = NAME(split)(ABS(x), &e);
    const V k = NAME(round_product)(e, SPLAT(1.0 / 3));
    const V left = MUL_ADD(k, SPLAT(-3), e), rest = m * NAME(two_to)(left);
    V y = MUL_ADD(m, SPLAT(0.33), SPLAT(0.664)) * MUL_ADD(left, SPLAT(0.23), SPLAT(1.015));
    for (int step = 0; step < BY_WIDTH(1, 2); step++) {
        const V cube = y * y * y;
        y *= (cube + rest + rest) / (cube + cube + rest);
    }
    y += MUL_ADD(y * y, -y, rest) / (3 * y * y);
    return CHOOSE(ABS(e) < INFINITY, SIGNED_AS(NAME(scale)(y, k), x), x);
}

/* log x to about ten bits more than T holds, as the result plus *low. */
ALWAYS_INLINE V NAME(long_log)(V x, V *low)
{
    V e;
    const V m = NAME(split)(x, &e);
    const V f = m - 1, inverse = 1 / (m + 1), s = f * inverse;
    const V s_low = (f - 2 * s - s * f - NAME(product_error)(s, f, s * f)) * inverse;

    /* The second term of 2 atanh s, 2 s^3 / 3, needs the extra bits too. */
    const V two_thirds = SPLAT(2.0 / 3),
            two_thirds_low = SPLAT(BY_WIDTH(-0x1p-24 / 3, 0x1p-53 / 3));
    const V z = s * s, cube = z * s, second = cube * two_thirds;
    const V cube_low = MUL_ADD(NAME(product_error)(s, s, z), s, NAME(product_error)(z, s, cube));
    V rest = MUL_ADD(cube_low, two_thirds, NAME(product_error)(cube, two_thirds, second));
    rest = MUL_ADD(s_low, MUL_ADD(z, MUL_ADD(z, SPLAT(2), SPLAT(2)), SPLAT(2)), rest);
    rest = MUL_ADD(cube, MUL_ADD(z, POLYNOMIAL(long_log, z), two_thirds_low), rest);
    rest = MUL_ADD(e, SPLAT(LN2_LOW), rest);

    const V whole = e * LN2_HIGH, first = whole + 2 * s, both = first + second;
    const V sum = both + rest;
    *low = (whole - first + 2 * s) + (first - both + second) + (both - sum + rest);
    return sum;
}

/* Special values are those of C's pow. Exponents beyond 2^64 all give 0, 1 or infinity. */
ALWAYS_INLINE V NAME(pow)(V x, V y)
{
    V low;
    const V high = NAME(long_log)(ABS(x), &low);
    const V bounded = AT_LEAST(AT_MOST(y, 0x1p64), -0x1p64), product = high * bounded;
    low = MUL_ADD(low, bounded, NAME(product_error)(high, bounded, product));
    V result = NAME(exp_sum)(product, CHOOSE(ABS(product) < EXP_LIMIT, low, SPLAT(0)));
    if (!ANY_LANE((V_BITS)x | (V_BITS)(product != product)))
        return result;

    const V half = y * (T)0.5;
    const V_BITS whole = (V_BITS)(NAME(floor)(y) == y), even = (V_BITS)(NAME(floor)(half) == half);
    const V_BITS negative = (V_BITS)(x < 0) & (V_BITS)(x > -INFINITY);
    result = (V)((V_BITS)result | (SIGN_OF(x) & whole & ~even));
    result = CHOOSE(negative & ~whole, SPLAT(NAN), result);
    return CHOOSE((V_BITS)(y == 0) | (V_BITS)(x == 1), SPLAT(1), result);
}
