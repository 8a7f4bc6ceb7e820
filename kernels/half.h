/* Conversions of one float16 or bfloat16 value, written so that loops over them vectorise. */
#ifndef TY_KERNELS_HALF_H
#define TY_KERNELS_HALF_H

#include <math.h>
#include <stdint.h>
#include <string.h>

static inline uint32_t bits_of_float(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float float_of_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline float float_of_bfloat16(uint16_t half)
{
    return float_of_bits((uint32_t)half << 16);
}

static inline uint16_t bfloat16_of_float(float value)
{
    const uint32_t bits = bits_of_float(value);
    const uint32_t nearest_even = bits + 0x7fff + (bits >> 16 & 1);
    return (uint16_t)((value != value ? bits | 0x400000 : nearest_even) >> 16);
}

static inline float float_of_float16(uint16_t half)
{
    const uint32_t magnitude = half & 0x7fffU;
    const uint32_t rebias = magnitude >= 0x7c00 ? 255 - 31 : 127 - 15;
    const uint32_t normal = (magnitude << 13) + (rebias << 23);
    const uint32_t subnormal = bits_of_float((float)(int32_t)magnitude * 0x1p-24F);
    return float_of_bits((magnitude < 0x400 ? subnormal : normal) | (half & 0x8000U) << 16);
}

static inline uint16_t float16_of_float(float value)
{
    const float magnitude = fabsf(value);
    const uint32_t bits = bits_of_float(magnitude);
    const uint32_t normal = (bits - ((127U - 15) << 23) + 0xfff + (bits >> 13 & 1)) >> 13;
    /* Beside 0.5 a float's last place is 2^-24, so the addition rounds to a subnormal's grid. */
    const uint32_t subnormal = bits_of_float(magnitude + 0.5F) - bits_of_float(0.5F);
    uint32_t half = magnitude < 0x1p-14F ? subnormal : normal;
    half = magnitude >= 0x1p16F ? 0x7c00 : half;
    half = value != value ? 0x7e00 : half;
    return (uint16_t)(half | (bits_of_float(value) >> 16 & 0x8000));
}

/* Rounds to the neighbour with an odd last bit, so that rounding again to half precision gives what
 * one direct rounding would. */
static inline float odd_float_of_double(double value)
{
    const float nearest = (float)value;
    const uint32_t toward_zero = bits_of_float(nearest) - (fabs((double)nearest) > fabs(value));
    return float_of_bits(toward_zero | ((double)nearest != value));
}

#endif
