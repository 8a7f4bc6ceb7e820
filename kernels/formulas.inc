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

/* Neighbouring floats of one sign have neighbouring bit patterns. */
ALWAYS_INLINE T NAME(next_toward)(T a, T b)
{
    union {
        T value;
        PASTE(PASTE(int, BITS), _t) bits;
    } next = {a == 0 ? copysign(a, b) : a};
    next.bits += ((a == 0) | ((a < b) == (a > 0))) ? 1 : -1;
    return isunordered(a, b) ? a + b : a == b ? b : next.value;
}

#else

ALWAYS_INLINE T NAME(magnitude)(T a)
{
    return IS_SIGNED && a < 0 ? (T)-a : a;
}

/* Processors divide vectors of floats, but not of integers. A float of twice the width never rounds
 * a quotient up to the next whole number. */
ALWAYS_INLINE T NAME(trunc_quotient)(T a, T b)
{
#if BITS <= 16
    return (T)(int32_t)((float)a / (float)b);
#elif BITS == 32
    const bool negates = IS_SIGNED && b == (T)-1;
    return (T)((double)(negates ? (T)-a : a) / (double)(negates ? 1 : b));
#elif VECTOR_BYTES == 64
    /* An inverse that errs low gives the quotient's upper bits, then all but one of the rest. */
    const uint64_t x = (uint64_t)NAME(magnitude)(a), y = (uint64_t)NAME(magnitude)(b);
    const double inverse = (1 - 0x1p-50) / (double)y;
    uint64_t quotient = (uint64_t)((double)x * inverse);
    quotient += (uint64_t)((double)(x - quotient * y) * inverse);
    quotient += x - quotient * y >= y;
    return (T)((a ^ b) < 0 ? -quotient : quotient);
#else
    if (b == 0)
        return 0;
    return IS_SIGNED && b == (T)-1 ? (T)-a : (T)(a / b);
#endif
}

ALWAYS_INLINE T NAME(trunc_remainder)(T a, T b)
{
    return (T)(a - NAME(trunc_quotient)(a, b) * b);
}

ALWAYS_INLINE T NAME(floor_quotient)(T a, T b)
{
    const T rest = NAME(trunc_remainder)(a, b);
    return (T)(NAME(trunc_quotient)(a, b) - ((rest != 0) & ((T)(rest ^ b) < 0)));
}

ALWAYS_INLINE T NAME(floor_remainder)(T a, T b)
{
    const T rest = NAME(trunc_remainder)(a, b);
    return ((rest != 0) & ((T)(rest ^ b) < 0)) ? (T)(rest + b) : rest;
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
    return b >= 0 && b < BITS ? (T)(BITS == 64 ? (uint64_t)a << b : (uint32_t)a << b) : 0;
}

ALWAYS_INLINE T NAME(shift_right)(T a, T b)
{
    return b >= 0 && b < BITS ? (T)(a >> b) : (T) - (a < 0);
}

#endif
