/* Formulas of elementwise.def that differ between kinds of T. None traps: the runtime refuses
 * integer zero divisors and negative integer exponents beforehand. */
#if IS_FLOAT

ALWAYS_INLINE T NAME(magnitude)(T a)
{
    return fabs(a);
}

ALWAYS_INLINE T NAME(trunc_quotient)(T a, T b)
{
    return trunc(a / b);
}

ALWAYS_INLINE T NAME(trunc_remainder)(T a, T b)
{
    return fmod(a, b);
}

ALWAYS_INLINE T NAME(floor_remainder)(T a, T b)
{
    const T rest = fmod(a, b);
    if (rest == 0)
        return copysign((T)0, b);
    return (rest < 0) != (b < 0) ? rest + b : rest;
}

/* Built on the exact remainder, since floor(a / b) is one too high where a / b rounds up. */
ALWAYS_INLINE T NAME(floor_quotient)(T a, T b)
{
    if (b == 0)
        return a / b;
    const T rest = fmod(a, b);
    const T whole = rint((a - rest) / b) - (T)(rest != 0 && (rest < 0) != (b < 0));
    return whole == 0 ? copysign((T)0, a / b) : whole;
}

ALWAYS_INLINE T NAME(power)(T a, T b)
{
    return pow(a, b);
}

#else

ALWAYS_INLINE T NAME(magnitude)(T a)
{
    return IS_SIGNED && a < 0 ? (T)-a : a;
}

ALWAYS_INLINE T NAME(trunc_quotient)(T a, T b)
{
    if (b == 0)
        return 0;
    return IS_SIGNED && b == (T)-1 ? (T)-a : (T)(a / b);
}

ALWAYS_INLINE T NAME(trunc_remainder)(T a, T b)
{
    return (T)(a - NAME(trunc_quotient)(a, b) * b);
}

ALWAYS_INLINE T NAME(floor_quotient)(T a, T b)
{
    const T rest = NAME(trunc_remainder)(a, b);
    return (T)(NAME(trunc_quotient)(a, b) - (rest != 0 && (rest < 0) != (b < 0)));
}

ALWAYS_INLINE T NAME(floor_remainder)(T a, T b)
{
    return (T)(a - NAME(floor_quotient)(a, b) * b);
}

ALWAYS_INLINE T NAME(power)(T a, T b)
{
    T product = 1;
    for (; b > 0; b = (T)(b >> 1), a = (T)(a * a))
        product = b & 1 ? (T)(product * a) : product;
    return product;
}

ALWAYS_INLINE T NAME(shift_left)(T a, T b)
{
    return b >= 0 && b < BITS ? (T)((uint64_t)a << b) : 0;
}

ALWAYS_INLINE T NAME(shift_right)(T a, T b)
{
    return b >= 0 && b < BITS ? (T)(a >> b) : (T) - (a < 0);
}

#endif
