#include "bins.h"

#include <math.h>
#include <string.h>

#include "kernels/histogram.h"
#include "memory.h"
#include "store.h"

enum {
    /* Bisecting for one value takes about as long as preparing this many boundaries. */
    BOUNDARIES_PER_BISECTION = 64
};

/* One block: this header, the values, and any residues. */
struct ty_bins {
    int64_t bytes;
    ty_boundaries bounds;
    ty_bin_rule rule;
    ty_dtype source_dtype;
    int64_t source_offset;

    ty_search search;
    void *search_memory;
    ty_dtype search_dtype; /* -1 while there is no search */
    ty_isa search_isa;
    int64_t bisected; /* values since the last search was prepared */

    double values[];
};

static void free_bins(ty_context *context, ty_bins *bins)
{
    ty_free(context, bins->search_memory, (int64_t)ty_search_bytes(bins->bounds.count));
    ty_free(context, bins, bins->bytes);
}

void ty_forget_bins(ty_context *context, ty_storage *storage)
{
    if (storage->bins)
        free_bins(context, storage->bins);
    storage->bins = NULL;
}

/* Memory that others can write may have changed unseen. */
static bool has_current_bins(const ty_tensor *source, ty_bin_rule rule)
{
    const ty_bins *bins = source->storage->bins;
    return bins && !source->storage->exposed && bins->rule == rule &&
           bins->source_offset == source->offset && bins->source_dtype == source->dtype &&
           bins->bounds.count == source->size;
}

/* The arithmetic is modulo 2^64, which serves signed and unsigned integers alike. */
static void find_residues(int16_t *residues, const uint64_t *exact, const double *rounded,
                          int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        const uint64_t magnitude = rounded[i] == 0x1p64 ? 0 : (uint64_t)fabs(rounded[i]);
        residues[i] = (int16_t)(rounded[i] < 0 ? exact[i] + magnitude : exact[i] - magnitude);
    }
}

/* Messages count from 1, as "the third" does. */
static ty_status check_order(ty_context *context, const char *name, const char *noun,
                             const ty_boundaries *bounds)
{
    const double *values = bounds->values;
    const int16_t *residues = bounds->residues;
    if (!residues && ty_bucketize_kernels(context->isa)->in_order(values, bounds->count))
        return TY_OK;
    for (int32_t i = 0; i < bounds->count; i++) {
        if (isnan(values[i]))
            return ty_fail(context, TY_BAD_ARGUMENT, "%s: %s %d of %d is NaN", name, noun, i + 1,
                           bounds->count);
        if (i == 0 || values[i - 1] < values[i])
            continue;
        if (values[i] < values[i - 1] || (residues && residues[i] < residues[i - 1]))
            return ty_fail(context, TY_BAD_ARGUMENT,
                           "%s: %s %d of %d (%.15g) is less than the one before it (%.15g)", name,
                           noun, i + 1, bounds->count, values[i], values[i - 1]);
    }
    return TY_OK;
}

/* Gives the storage of `source`, which is contiguous, new bins in place of any that it had. */
static ty_status renew_bins(const char *name, const char *noun, ty_tensor *source, ty_bin_rule rule)
{
    ty_context *context = source->context;
    const int32_t count = (int32_t)source->size;
    const bool as_is = source->dtype == TY_FLOAT64;
    const bool rounded = source->dtype == TY_INT64 || source->dtype == TY_UINT64;
    const size_t bytes = sizeof(ty_bins) + count * (sizeof(double) + rounded * sizeof(int16_t));
    ty_bins *bins = ty_alloc(context, (int64_t)bytes);
    if (!bins)
        return TY_OUT_OF_MEMORY;

    int16_t *residues = rounded ? (int16_t *)(bins->values + count) : NULL;
    const int32_t strict_from = rule & TY_BINS_LEFT ? 0 : count - !!(rule & TY_BINS_CLOSED);
    *bins = (ty_bins){
        .bytes = (int64_t)bytes,
        .bounds = {bins->values, residues, count, strict_from, rule & TY_BINS_NAN_APART},
        .rule = rule,
        .source_dtype = source->dtype,
        .source_offset = source->offset,
        .search_dtype = -1,
    };
    if (as_is && count > 0)
        memcpy(bins->values, ty_data(source), count * sizeof(double));
    ty_status status = as_is ? TY_OK : ty_read(context, bins->values, TY_FLOAT64, source);
    if (status == TY_OK && rounded)
        find_residues(residues, ty_data(source), bins->values, count);
    if (status == TY_OK)
        status = check_order(context, name, noun, &bins->bounds);
    if (status != TY_OK) {
        free_bins(context, bins);
        return status;
    }
    ty_forget_bins(context, source->storage);
    source->storage->bins = bins;
    return TY_OK;
}

static ty_status choose_search(ty_locator *locator, ty_context *context, ty_bins *bins, int64_t n)
{
    locator->bounds = &bins->bounds;
    if (bins->search_dtype != locator->dtype || bins->search_isa != context->isa) {
        bins->bisected += n;
        if (bins->bisected <= bins->bounds.count / BOUNDARIES_PER_BISECTION)
            return TY_OK;
        if (!bins->search_memory)
            bins->search_memory = ty_alloc(context, (int64_t)ty_search_bytes(bins->bounds.count));
        if (!bins->search_memory)
            return TY_OUT_OF_MEMORY;
        locator->kernels->prepare[locator->dtype](&bins->search, bins->search_memory,
                                                  &bins->bounds);
        bins->search_dtype = locator->dtype;
        bins->search_isa = context->isa;
        bins->bisected = 0;
    }
    locator->search = &bins->search;
    return TY_OK;
}

ty_status ty_locator_open(ty_locator *locator, const char *name, const char *noun,
                          ty_tensor *boundaries, ty_bin_rule rule, const ty_tensor *x)
{
    ty_context *context = x->context;
    TY_TRY(ty_check_tensor(context, name, boundaries));
    if (rule < 0 || rule >= 2 * TY_BINS_NAN_APART)
        return ty_fail(context, TY_BAD_ARGUMENT, "%s: unknown rule %d", name, rule);
    if (boundaries->ndim != 1 || boundaries->size > TY_MAX_BOUNDARIES)
        return ty_fail(context, TY_BAD_ARGUMENT,
                       "%s: expected a 1-D list of at most %d %s values, got shape %s", name,
                       TY_MAX_BOUNDARIES, noun,
                       ty_shape_text(boundaries->ndim, boundaries->shape).text);

    ty_tensor *owner;
    TY_TRY(ty_contiguous(&owner, boundaries, boundaries->dtype));
    *locator = (ty_locator){.kernels = ty_bucketize_kernels(context->isa),
                            .dtype = ty_compute_dtype(x->dtype),
                            .owner = owner};
    ty_status status = TY_OK;
    if (!has_current_bins(owner, rule))
        status = renew_bins(name, noun, owner, rule);
    if (status == TY_OK)
        status = choose_search(locator, context, owner->storage->bins, x->size);
    if (status != TY_OK)
        ty_release(owner);
    return status;
}

ty_status ty_locator_for_table(ty_locator *locator, ty_tensor *edges, ty_bin_rule rule,
                               int64_t width, const ty_tensor *x)
{
    if (edges)
        return ty_locator_open(locator, "histogram", "edge", edges, rule | TY_BINS_NAN_APART, x);
    if (width < 2 || width > INT32_MAX || !(ty_is_float(x->dtype) || x->dtype == TY_INT32))
        return ty_fail(x->context, TY_BAD_ARGUMENT,
                       "histogram: expected 2 to %d slots, as int32 or floats; got %lld as %s",
                       INT32_MAX, (long long)width, ty_dtype_name(x->dtype));
    /* float32 does not hold every slot of a wider table. */
    const ty_dtype dtype =
        ty_is_float(x->dtype) && width > 1 << 24 ? TY_FLOAT64 : ty_compute_dtype(x->dtype);
    *locator = (ty_locator){.dtype = dtype,
                            .confine = ty_histogram_kernels(x->context->isa)->confine[dtype],
                            .width = (int32_t)width};
    return TY_OK;
}

ty_status ty_check_per_element(const char *noun, const ty_tensor *given, const ty_tensor *x)
{
    TY_TRY(ty_check_tensor(x->context, "histogram", given));
    bool fits = given->ndim <= x->ndim;
    for (int back = 1; fits && back <= given->ndim; back++) {
        const int64_t size = given->shape[given->ndim - back];
        fits = size == 1 || size == x->shape[x->ndim - back];
    }
    if (fits)
        return TY_OK;
    return ty_fail(x->context, TY_BAD_ARGUMENT, "histogram: %s are %s, the data is %s", noun,
                   ty_shape_text(given->ndim, given->shape).text,
                   ty_shape_text(x->ndim, x->shape).text);
}

int64_t ty_locator_cost(const ty_locator *locator)
{
    const ty_search *search = locator->search;
    if (locator->confine)
        return 1;
    if (!search)
        return 4L * BOUNDARIES_PER_BISECTION;
    return search->guide.shape ? 2 : search->top_depth + 8L * search->level_count;
}
