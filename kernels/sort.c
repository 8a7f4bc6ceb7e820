#include "sort.h"

#include <math.h>
#include <string.h>

#include "variant.h"

#if defined(__AVX2__)
#include <immintrin.h>
#endif

#define UNROLLED _Pragma("GCC unroll 16")

enum {
    NETWORK_VECTORS = 16,
    PARTITION_VECTORS = 8 /* that are read from one end before choosing an end again */
};

/* f(0, x), f(1, x), ... for each lane. */
#define LANES_2(f, x) f(0, x), f(1, x)
#define LANES_4(f, x) LANES_2(f, x), f(2, x), f(3, x)
#define LANES_8(f, x) LANES_4(f, x), f(4, x), f(5, x), f(6, x), f(7, x)
#define LANES_16(f, x) \
    LANES_8(f, x), f(8, x), f(9, x), f(10, x), f(11, x), f(12, x), f(13, x), f(14, x), f(15, x)

#if defined(__AVX2__)
/* Entry m lists eight lanes, a nibble each: those whose bit in m is clear, then the others. */
#define SET_BELOW(m, lane) __builtin_popcount((m) & ((1U << (lane)) - 1))
#define PLACE(m, lane) \
    ((m) >> (lane)&1 ? 8 - SET_BELOW(m, 8) + SET_BELOW(m, lane) : (lane)-SET_BELOW(m, lane))
#define NIBBLE(m, lane) ((uint32_t)(lane) << 4 * PLACE(m, lane))
#define ORDER(low, high) ORDER_OF((high)*16U + (low))
#define ORDER_OF(m)                                                                            \
    (NIBBLE(m, 1) | NIBBLE(m, 2) | NIBBLE(m, 3) | NIBBLE(m, 4) | NIBBLE(m, 5) | NIBBLE(m, 6) | \
     NIBBLE(m, 7))
#define ORDERS(high) LANES_16(ORDER, high)
static const uint32_t clear_lanes_first[256] = {
    ORDERS(0), ORDERS(1), ORDERS(2),  ORDERS(3),  ORDERS(4),  ORDERS(5),  ORDERS(6),  ORDERS(7),
    ORDERS(8), ORDERS(9), ORDERS(10), ORDERS(11), ORDERS(12), ORDERS(13), ORDERS(14), ORDERS(15)};
#endif

#define BITS 32
#define SUFFIX narrow
#define REAL float
#include "sort_keys.inc"

#define BITS 64
#define SUFFIX wide
#define REAL double
#include "sort_keys.inc"

static int64_t find_tie(const int64_t *packed, int64_t n, int position_bits)
{
    int64_t i = 0;
    for (; i + 16 < n; i += 16) {
        int64_t tied = 0;
#pragma GCC unroll 1
        for (int64_t j = i; j < i + 16; j++)
            tied |= (packed[j] ^ packed[j + 1]) - ((int64_t)1 << position_bits);
        if (tied < 0)
            break;
    }
    for (; i + 1 < n; i++)
        if ((packed[i] ^ packed[i + 1]) >> position_bits == 0)
            return i;
    return n;
}

static void unpack(int64_t *packed, int64_t n, int position_bits, int64_t origin)
{
    for (int64_t i = 0; i < n; i++)
        packed[i] = (packed[i] & (((int64_t)1 << position_bits) - 1)) + origin;
}

KERNEL_TABLE(sort) = {&keys_narrow, &keys_wide, find_tie, unpack};
