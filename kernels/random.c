#include "random.h"

#include <Random123/threefry.h>
#include <string.h>

#include "variant.h"

static void make_words(uint32_t *restrict out, const ty_sequence *sequence, uint64_t counter,
                       int64_t n)
{
    const uint64_t stream = sequence->stream;
    const threefry4x32_key_t key = {{(uint32_t)sequence->seed, (uint32_t)(sequence->seed >> 32),
                                     (uint32_t)sequence->branch,
                                     (uint32_t)(sequence->branch >> 32)}};
    const uint32_t first = (uint32_t)counter;
    for (uint32_t i = 0; i < (uint32_t)(n / 4); i++) {
        const uint32_t low = first + i;
        const uint32_t high = (uint32_t)(counter >> 32) + (low < first);
        const threefry4x32_ctr_t block = threefry4x32_R(
            20, (threefry4x32_ctr_t){{low, high, (uint32_t)stream, (uint32_t)(stream >> 32)}}, key);
        for (size_t k = 0; k < 4; k++)
            out[4 * (size_t)i + k] = block.v[k];
    }
}

static bool integers(int64_t *restrict out, const uint32_t *restrict words, int64_t n, int64_t low,
                     uint32_t span, uint32_t least)
{
    uint32_t rejected = 0;
    for (int64_t i = 0; i < n; i++) {
        out[i] = low + (int64_t)((uint64_t)words[i] * span >> 32);
        rejected |= words[i] * span < least;
    }
    return rejected;
}

/* Taylor coefficients, in powers of x^2, of atanh(x) / x, sin(x) / x and cos(x). */
static const double atanh_series[] = {1,        1.0 / 3,  1.0 / 5,  1.0 / 7,  1.0 / 9,
                                      1.0 / 11, 1.0 / 13, 1.0 / 15, 1.0 / 17, 1.0 / 19};
static const double sin_series[] = {1,
                                    -1.0 / 6,
                                    1.0 / 120,
                                    -1.0 / 5040,
                                    1.0 / 362880,
                                    -1.0 / 39916800,
                                    1.0 / 6227020800,
                                    -1.0 / 1307674368000};
static const double cos_series[] = {1,
                                    -1.0 / 2,
                                    1.0 / 24,
                                    -1.0 / 720,
                                    1.0 / 40320,
                                    -1.0 / 3628800,
                                    1.0 / 479001600,
                                    -1.0 / 87178291200,
                                    1.0 / 20922789888000};

#define TEMPLATE "random.inc"
#include "each_type.h"

KERNEL_TABLE(random) = {.words = make_words,
                        .uniform = {FLOAT_ENTRIES(uniform)},
                        .normal = {FLOAT_ENTRIES(normal)},
                        .integers = integers};
