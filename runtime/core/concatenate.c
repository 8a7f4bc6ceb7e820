/* Joins tensors along an axis. The result is a matrix with a row for each position on the axes
 * before that one, and each part fills a band of its columns. */
#include <string.h>

#include "expression.h"
#include "kernels/indexing.h"
#include "reader.h"
#include "store.h"

enum {
    PIECE_BYTES = 32 << 10, /* of the result: narrow bands revisit it while it is in L1 */
    LARGE_BYTES = 24 << 20  /* parts this large gain more from the store's way around the caches */
};

typedef struct {
    const ty_tensor *result;
    ty_tensor *const *parts;
    int count, axis;
    int64_t rows, width, inner;
    int64_t piece; /* rows or columns */
    bool zipped;   /* a few parts of one column each */
} join_job;

/* Whether a part's memory can be copied as it is. */
static bool is_plain(const ty_tensor *part, const ty_tensor *result)
{
    return part->storage && part->row_major && part->dtype == result->dtype &&
           !ty_has_raw_bools(part);
}

static int64_t band_of(const join_job *job, int part)
{
    return job->parts[part]->shape[job->axis] * job->inner;
}

static void join_rows(void *argument, int worker, int64_t piece)
{
    (void)worker;
    const join_job *job = argument;
    const int64_t bytes = ty_dtype_bytes(job->result->dtype);
    const struct ty_indexing_kernels *kernels = ty_indexing_kernels(job->result->context->isa);
    const int64_t top = piece * job->piece;
    const int64_t height = ty_min(job->piece, job->rows - top);
    char *out = (char *)ty_data(job->result) + top * job->width * bytes;
    if (job->zipped) {
        const void *columns[TY_MAX_ZIP];
        for (int i = 0; i < job->count; i++)
            columns[i] = (char *)ty_data(job->parts[i]) + top * bytes;
        kernels->zip[bytes](out, columns, job->count, height);
        return;
    }
    int64_t rows[TY_BLOCK];
    kernels->ramp(rows, 0, 1, height, 0, job->width);
    for (int i = 0; i < job->count; i++) {
        const ty_tile band = {.rows = rows, .height = height, .width = band_of(job, i)};
        if (band.width > 0)
            kernels->put[bytes](out, (char *)ty_data(job->parts[i]) + top * band.width * bytes,
                                &band);
        out += band.width * bytes;
    }
}

/* For fewer rows than workers. */
static void join_columns(void *argument, int worker, int64_t piece)
{
    (void)worker;
    const join_job *job = argument;
    const int64_t bytes = ty_dtype_bytes(job->result->dtype);
    int64_t left = 0;
    for (int i = 0; i < job->count; left += band_of(job, i++)) {
        const int64_t first = ty_max(left, piece * job->piece);
        const int64_t end = ty_min(left + band_of(job, i), (piece + 1) * job->piece);
        for (int64_t row = 0; row < job->rows && first < end; row++)
            memcpy((char *)ty_data(job->result) + (row * job->width + first) * bytes,
                   (char *)ty_data(job->parts[i]) + (row * band_of(job, i) + first - left) * bytes,
                   (size_t)((end - first) * bytes));
    }
}

/* Stores each part through a view of its band, with threads of its own if it is large. */
static ty_status join_parts(const join_job *job)
{
    const ty_tensor *result = job->result;
    int64_t offset = 0;
    for (int i = 0; i < job->count; i++) {
        ty_tensor *part = job->parts[i];
        TY_TRY(ty_store_reused(part, part->size));
        ty_tensor *band =
            ty_header(result->context, result->dtype, part->ndim, part->shape, result->strides);
        if (!band)
            return TY_OUT_OF_MEMORY;
        ty_attach(band, result->storage, offset);
        const ty_status status = ty_compute_into(band, part);
        ty_release(band);
        TY_TRY(status);
        offset += band_of(job, i);
    }
    return TY_OK;
}

static ty_status join(const ty_tensor *result, int count, ty_tensor *const *parts, int axis)
{
    if (result->size == 0)
        return TY_OK;
    join_job job = {.result = result, .parts = parts, .count = count, .axis = axis, .rows = 1};
    for (int before = 0; before < axis; before++)
        job.rows *= result->shape[before];
    job.inner = result->strides[axis];
    job.width = result->shape[axis] * job.inner;
    const int64_t bytes = ty_dtype_bytes(result->dtype);
    const int workers = ty_workers_for(result->context, result->size * bytes / 4, 1);
    bool plain = job.rows > 1 || result->size * bytes / LARGE_BYTES < count;
    job.zipped = count > 1 && count <= TY_MAX_ZIP;
    for (int i = 0; i < count; i++) {
        plain &= is_plain(parts[i], result);
        job.zipped &= band_of(&job, i) == 1;
    }
    if (!plain)
        return join_parts(&job);
    if (job.rows < workers || job.rows == 1) {
        job.piece = ty_ceil_div(job.width, workers);
        return ty_parallel(result->context, workers, workers, join_columns, &job);
    }
    job.piece = ty_min(TY_BLOCK, ty_ceil_div(PIECE_BYTES, job.width * bytes));
    return ty_parallel(result->context, workers, ty_ceil_div(job.rows, job.piece), join_rows, &job);
}

static ty_status check_fits(const ty_tensor *first, const ty_tensor *part, int axis)
{
    bool fits = part->ndim == first->ndim;
    for (int other = 0; fits && other < first->ndim; other++)
        fits = other == axis || part->shape[other] == first->shape[other];
    if (fits)
        return TY_OK;
    return ty_fail(first->context, TY_BAD_ARGUMENT,
                   "concatenate: shapes %s and %s differ outside the joined axis",
                   ty_shape_text(first->ndim, first->shape).text,
                   ty_shape_text(part->ndim, part->shape).text);
}

ty_status ty_concatenate(ty_context *context, ty_tensor **result, int32_t count,
                         ty_tensor *const *parts, int32_t axis)
{
    TY_TRY(ty_check_output(context, "concatenate", result));
    if (count < 1 || !parts)
        return ty_fail(context, TY_BAD_ARGUMENT, "concatenate: needs at least one tensor");
    const ty_tensor *first = parts[0];
    TY_TRY(ty_check_tensor(context, "concatenate", first));
    if (axis < 0 || axis >= first->ndim)
        return ty_fail(context, TY_BAD_ARGUMENT, "concatenate: shape %s has no axis %d",
                       ty_shape_text(first->ndim, first->shape).text, axis);
    int64_t shape[TY_MAX_DIMS];
    for (int other = 0; other < first->ndim; other++)
        shape[other] = first->shape[other];
    ty_dtype dtype = first->dtype;
    for (int i = 1; i < count; i++) {
        TY_TRY(ty_check_tensor(context, "concatenate", parts[i]));
        TY_TRY(check_fits(first, parts[i], axis));
        shape[axis] += parts[i]->shape[axis];
        TY_TRY(ty_check_shape(context, "concatenate", first->ndim, shape));
        dtype = ty_promote(dtype, parts[i]->dtype);
    }
    ty_tensor *joined;
    TY_TRY(ty_empty(context, &joined, dtype, first->ndim, shape, NULL));
    return ty_hand_over(result, joined, join(joined, count, parts, axis));
}
