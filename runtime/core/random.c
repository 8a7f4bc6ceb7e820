/* Uniform and normal reals. Element i comes from a fixed place in the sequence, so blocks can be
 * made in any order. */
#include "kernels/random.h"

#include <math.h>
#include <string.h>

#include "reader.h"

typedef struct {
    ty_tensor *result;
    ty_sequence sequence;
    ty_real_kernel kernel;
    double offset, scale, most;
} real_job;

static int64_t round_up(int64_t n, int64_t multiple)
{
    return ty_ceil_div(n, multiple) * multiple;
}

static void fill_block(void *argument, int worker, int64_t block)
{
    (void)worker;
    const real_job *job = argument;
    const ty_tensor *result = job->result;
    const ty_dtype computed = ty_compute_dtype(result->dtype);
    const int64_t words_each = ty_dtype_bytes(computed) / 4;
    const int64_t start = block * TY_BLOCK;
    const int64_t n = ty_min(TY_BLOCK, result->size - start);
    const int64_t padded = round_up(n, TY_REAL_MULTIPLE);
    _Alignas(64) uint32_t words[2 * TY_BLOCK];
    _Alignas(64) double values[TY_BLOCK];
    ty_random_kernels(result->context->isa)
        ->words(words, &job->sequence, (uint64_t)(start * words_each / 4),
                round_up(padded * words_each, TY_WORD_MULTIPLE));
    char *out = (char *)ty_data(result) + start * ty_dtype_bytes(result->dtype);
    const bool direct = padded == n && computed == result->dtype;
    job->kernel(direct ? (void *)out : values, words, padded, job->offset, job->scale, job->most);
    if (computed != result->dtype)
        ty_cast_kernel(result->context, result->dtype, computed)(out, values, NULL, NULL, n);
    else if (!direct)
        memcpy(out, values, (size_t)(n * ty_dtype_bytes(computed)));
}

/* `x` rounded to a float dtype; with `below`, the float before that. */
static double rounded(double x, ty_dtype dtype, bool below)
{
    if (dtype == TY_FLOAT64)
        return below ? nextafter(x, -INFINITY) : x;
    if (dtype == TY_FLOAT32)
        return below ? nextafterf((float)x, -INFINITY) : (float)x;
    uint16_t bits;
    ty_convert(&bits, dtype, &x, TY_FLOAT64);
    if (below)
        bits = (uint16_t)(bits == 0 ? 0x8001 : bits & 0x8000 ? bits + 1 : bits - 1);
    ty_convert(&x, TY_FLOAT64, &bits, dtype);
    return x;
}

ty_status ty_random(ty_context *context, ty_tensor **result, ty_distribution distribution,
                    uint64_t seed, uint64_t stream, ty_dtype dtype, int32_t ndim,
                    const int64_t *shape, double a, double b)
{
    if (distribution != TY_UNIFORM && distribution != TY_NORMAL)
        return ty_fail(context, TY_BAD_ARGUMENT, "random: unknown distribution %d", distribution);
    const bool uniform = distribution == TY_UNIFORM;
    const char *name = uniform ? "uniform" : "normal";
    TY_TRY(ty_check_output(context, name, result));
    TY_TRY(ty_check_dtype(context, name, dtype));
    TY_TRY(ty_check_shape(context, name, ndim, shape));
    if (!ty_is_float(dtype))
        return ty_fail(context, TY_BAD_ARGUMENT, "%s: dtype must be a float, got %s", name,
                       ty_dtype_name(dtype));

    const struct ty_random_kernels *kernels = ty_random_kernels(context->isa);
    const ty_dtype computed = ty_compute_dtype(dtype);
    real_job job = {NULL, {seed, 0, stream}, kernels->normal[computed], a, b, 0};
    if (uniform) {
        job.kernel = kernels->uniform[computed];
        job.offset = rounded(a, dtype, false);
        job.scale = rounded(b, dtype, false) - job.offset;
        job.most = job.scale > 0 ? rounded(b, dtype, true) : job.offset;
    }
    if (!isfinite(rounded(a, dtype, false)) || !isfinite(rounded(job.scale, computed, false)) ||
        b < (uniform ? a : 0))
        return ty_fail(context, TY_BAD_ARGUMENT,
                       uniform
                           ? "uniform: low %g to high %g is not a finite, rising range in %s"
                           : "normal: mean %g and std %g must be finite in %s, and std at least 0",
                       a, b, ty_dtype_name(dtype));

    TY_TRY(ty_empty(context, &job.result, dtype, ndim, shape, NULL));
    const int64_t size = job.result->size;
    const int workers = ty_workers_for(context, size, ty_dtype_bytes(computed) * (uniform ? 2 : 4));
    const ty_status status =
        ty_parallel(context, workers, ty_ceil_div(size, TY_BLOCK), fill_block, &job);
    if (status == TY_OK)
        *result = job.result;
    else
        ty_release(job.result);
    return status;
}
