/* A template for float types: fmod, remainder and floor_divide on vectors, with NumPy's bits. */

/* While the quotient is a whole number that T holds, it is at most one too large, and a fused
 * multiply-add gives the exact remainder. The C library takes the other lanes. */
ALWAYS_INLINE V NAME(fmod)(V a, V b)
{
    const V x = ABS(a), y = ABS(b), quotient = NAME(floor)(x / y);
    V rest = MUL_ADD(-quotient, y, x);
    rest = CHOOSE(rest < 0, rest + y, rest);
    rest = SIGNED_AS(CHOOSE(x < y, x, rest), a);
    const V_BITS inexact = (V_BITS)(quotient >= (HAS_FMA ? ALL_WHOLE : 2)) & (V_BITS)(y > 0);
    if (ANY_LANE(inexact))
        for (int i = 0; i < LANES; i++)
            if (inexact[i])
                rest[i] = BY_WIDTH(fmodf, fmod)(a[i], b[i]);
    return rest;
}

/* Where truncation went the wrong way for a floored division. */
ALWAYS_INLINE V_BITS NAME(rounded_up)(V rest, V b)
{
    return (V_BITS)((V)((V_BITS)rest ^ SIGN_OF(b)) < 0);
}

ALWAYS_INLINE V NAME(remainder)(V a, V b)
{
    const V rest = NAME(fmod)(a, b);
    return SIGNED_AS(ABS(CHOOSE(NAME(rounded_up)(rest, b), rest + b, rest)), b);
}

/* Removes the remainder first, so that 1 // 0.1 is 9 although 1 / 0.1 rounds to 10. */
ALWAYS_INLINE V NAME(floor_divide)(V a, V b)
{
    const V rest = NAME(fmod)(a, b);
    V near = (a - rest) / b;
    near = CHOOSE(NAME(rounded_up)(rest, b), near - 1, near);
    V whole = NAME(floor)(near);
    whole = CHOOSE(near - whole > (T)0.5, whole + 1, whole);
    whole = CHOOSE(b == 0, a * INFINITY, whole);
    return (V)((V_BITS)ABS(whole) | (SIGN_OF(a) ^ SIGN_OF(b)));
}
