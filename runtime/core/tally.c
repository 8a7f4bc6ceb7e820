/* Counts slots into a table with a row per slice. The walk meets one slice after another. */
#include <string.h>

#include "bins.h"
#include "kernels/histogram.h"
#include "memory.h"
#include "reader.h"
#include "write.h"

enum {
    SHORTEST_PART = 8 * TY_BLOCK,
    LONGEST_PART = 1 << 26, /* 32 bits hold its counts, and cancelling waits for no more */
    MOST_WEIGHTED_PARTS = 64,
    COPIED_BYTES = 48 << 10 /* copies of a row pay while they stay in L1 */
};

typedef struct {
    ty_locator locator;
    ty_reader reader;
    const struct ty_histogram_kernels *kernels;
    bool weighted;
    ty_dtype dtype; /* of the table */
    int64_t slices, length, width;
    ty_value *rows;          /* one per part of each slice */
    int64_t parts;           /* of each slice */
    int64_t slices_per_task; /* above 1 only if slices have one part */
    /* Each worker's copies of a row: sums if there are weights, otherwise 32-bit counts. */
    char *scratch;
    int64_t scratch_bytes, spacing;
} tally_job;

static void add_row(ty_value *restrict row, const ty_value *restrict addend, int64_t width,
                    ty_dtype dtype)
{
    for (int64_t i = 0; i < width; i++) {
        if (dtype == TY_FLOAT64)
            row[i].number += addend[i].number;
        else
            row[i].integer = (int64_t)((uint64_t)row[i].integer + (uint64_t)addend[i].integer);
    }
}

/* Locates up to a block of elements, and gives their weights if there are any. */
static const ty_value *read_slots(const tally_job *job, int worker, int32_t *slots, int64_t start,
                                  int64_t n)
{
    ty_locate(&job->locator, slots, ty_reader_block(&job->reader, worker, start, n), n);
    return job->weighted ? ty_reader_other(&job->reader, worker, 1) : NULL;
}

/* Slices too short to repay clearing the scratch go straight into their rows. */
static void tally_short_slices(void *argument, int worker, int64_t task)
{
    const tally_job *job = argument;
    const int64_t first = task * job->slices_per_task;
    const int64_t end = ty_min(job->slices, first + job->slices_per_task) * job->length;
    ty_value *row = job->rows + first * job->width;
    int64_t left_in_slice = job->length;
    _Alignas(64) int32_t slots[TY_BLOCK];
    for (int64_t start = first * job->length; start < end; start += TY_BLOCK) {
        const int64_t n = ty_min(TY_BLOCK, end - start);
        const ty_value *weights = read_slots(job, worker, slots, start, n);
        for (int64_t at = 0, run; at < n; at += run) {
            run = ty_min(left_in_slice, n - at);
            if (weights) {
                job->kernels->weigh[job->dtype](row, 0, slots + at, weights + at, run);
            } else {
                for (int64_t i = at; i < at + run; i++)
                    row[slots[i]].integer = (int64_t)((uint64_t)row[slots[i]].integer + 1);
            }
            left_in_slice -= run;
            if (left_in_slice == 0) {
                row += job->width;
                left_in_slice = job->length;
            }
        }
    }
}

static void tally_part(void *argument, int worker, int64_t task)
{
    const tally_job *job = argument;
    const int64_t part_length = ty_ceil_div(job->length, job->parts * TY_BLOCK) * TY_BLOCK;
    const int64_t slice_start = task / job->parts * job->length;
    const int64_t from = task % job->parts * part_length;
    const int64_t end = slice_start + ty_min(job->length, from + part_length);
    void *scratch = job->scratch + worker * job->scratch_bytes;
    memset(scratch, 0, (size_t)job->scratch_bytes);

    _Alignas(64) int32_t slots[TY_BLOCK];
    for (int64_t start = slice_start + from; start < end; start += TY_BLOCK) {
        const int64_t n = ty_min(TY_BLOCK, end - start);
        const ty_value *weights = read_slots(job, worker, slots, start, n);
        if (weights)
            job->kernels->weigh[job->dtype](scratch, job->spacing, slots, weights, n);
        else
            job->kernels->count(scratch, job->spacing, slots, n);
    }

    ty_value *row = job->rows + task * job->width;
    for (int copy = 0; copy < (job->spacing ? TY_TALLY_COPIES : 1); copy++) {
        if (job->weighted)
            add_row(row, (ty_value *)scratch + copy * job->spacing, job->width, job->dtype);
        else
            job->kernels->add_counts(&row->integer, (uint32_t *)scratch + copy * job->spacing,
                                     job->width);
    }
}

/* Counts are the same however they are split, but sums of weights are not: their parts follow from
 * the shape alone. */
static int64_t choose_parts(const tally_job *job)
{
    const int64_t workers = job->reader.workers;
    const int64_t worthwhile = job->length / ty_max(SHORTEST_PART, 2 * job->width);
    int64_t parts = 1;
    if (job->weighted) {
        while (8 * parts <= worthwhile && 2 * parts * job->slices <= MOST_WEIGHTED_PARTS)
            parts *= 2;
    } else if (job->slices < 4 * workers && job->slices % workers != 0) {
        parts = ty_max(1, ty_min(workers, worthwhile));
    }
    return ty_max(parts, ty_ceil_div(job->length, LONGEST_PART));
}

/* With several parts to a slice, the table changes only once they have all been counted. */
static ty_status tally_in_parts(ty_context *context, tally_job *job, ty_value *table)
{
    const int64_t tasks = job->slices * job->parts;
    if (job->parts == 1) {
        ty_parallel_to_end(job->reader.workers, tasks, tally_part, job);
        return TY_OK;
    }
    int64_t bytes;
    if (__builtin_mul_overflow(tasks, job->width * (int64_t)sizeof *table, &bytes))
        bytes = INT64_MAX;
    job->rows = ty_alloc_zeroed(context, bytes);
    if (!job->rows)
        return TY_OUT_OF_MEMORY;
    const ty_status status = ty_parallel(context, job->reader.workers, tasks, tally_part, job);
    for (int64_t task = 0; status == TY_OK && task < tasks; task++)
        add_row(table + task / job->parts * job->width, job->rows + task * job->width, job->width,
                job->dtype);
    ty_free(context, job->rows, bytes);
    return status;
}

static ty_status run_tally(ty_context *context, tally_job *job, ty_value *table)
{
    TY_TRY(ty_check_cancelled(context));
    job->rows = table;
    if (job->length < TY_BLOCK + 2 * job->width) {
        job->slices_per_task = ty_ceil_div(SHORTEST_PART, job->length);
        ty_parallel_to_end(job->reader.workers, ty_ceil_div(job->slices, job->slices_per_task),
                           tally_short_slices, job);
        return TY_OK;
    }
    /* Whole cache lines, so that workers share none. */
    const int64_t padded = ty_ceil_div(job->width, 16) * 16;
    const int64_t row_bytes = padded * (job->weighted ? 8 : 4);
    const bool copied = row_bytes * TY_TALLY_COPIES <= COPIED_BYTES;
    job->spacing = copied ? padded : 0;
    job->scratch_bytes = copied ? row_bytes * TY_TALLY_COPIES : row_bytes;
    job->parts = choose_parts(job);
    const int64_t bytes =
        ty_min(job->reader.workers, job->slices * job->parts) * job->scratch_bytes;
    job->scratch = ty_alloc(context, bytes);
    if (!job->scratch)
        return TY_OUT_OF_MEMORY;
    const ty_status status = tally_in_parts(context, job, table);
    ty_free(context, job->scratch, bytes);
    return status;
}

static ty_status check_table(const ty_tensor *table, const ty_tensor *x, const ty_tensor *weights,
                             int64_t width, uint32_t axes)
{
    int64_t shape[TY_MAX_DIMS + 1];
    int ndim = 0;
    for (int axis = 0; axis < x->ndim; axis++) {
        if (!(axes >> axis & 1))
            shape[ndim++] = x->shape[axis];
    }
    shape[ndim++] = width;
    const bool floating = weights && (ty_is_float(weights->dtype) || table->dtype == TY_FLOAT64);
    const ty_dtype dtype = floating ? TY_FLOAT64 : TY_INT64;
    if (table->dtype != dtype || !table->row_major || table->ndim != ndim ||
        memcmp(table->shape, shape, (size_t)ndim * sizeof *shape) != 0)
        return ty_fail(x->context, TY_BAD_ARGUMENT,
                       "histogram: the table must be a row-major %s %s, got %s %s",
                       ty_dtype_name(dtype), ty_shape_text(ndim, shape).text,
                       ty_dtype_name(table->dtype), ty_shape_text(table->ndim, table->shape).text);
    return TY_OK;
}

static bool overlaps(const ty_tensor *table, const ty_tensor *input)
{
    return input && input->storage && ty_may_overlap(table, input);
}

static ty_status tally(tally_job *job, ty_tensor *table, ty_tensor *x, ty_tensor *weights,
                       uint32_t axes)
{
    ty_context *context = x->context;
    TY_TRY(check_table(table, x, weights, job->width, axes));
    if (overlaps(table, x) || overlaps(table, weights) || overlaps(table, job->locator.owner))
        return ty_fail(context, TY_BAD_ARGUMENT, "histogram: the table overlaps its input");
    if (x->size == 0)
        return TY_OK;
    job->kernels = ty_histogram_kernels(context->isa);
    job->weighted = weights != NULL;
    job->dtype = table->dtype;
    job->slices = table->size / job->width;
    job->length = x->size / job->slices;

    const ty_walk walk = ty_walk_by_slices(x, axes);
    ty_tensor *const inputs[] = {x, weights};
    const ty_dtype dtypes[] = {job->locator.dtype, job->dtype};
    TY_TRY(ty_reader_open(&job->reader, &walk, weights ? 2 : 1, inputs, dtypes,
                          ty_locator_cost(&job->locator) + 3));
    const ty_status status = run_tally(context, job, ty_data(table));
    ty_reader_close(&job->reader);
    return status;
}

ty_status ty_tally(ty_context *context, ty_tensor *table, ty_tensor *x, ty_tensor *weights,
                   ty_tensor *edges, ty_bin_rule rule, uint32_t axes)
{
    if (!context)
        return TY_BAD_ARGUMENT;
    TY_TRY(ty_check_tensor(context, "histogram", table));
    TY_TRY(ty_check_tensor(context, "histogram", x));
    if (weights)
        TY_TRY(ty_check_per_element("weights", weights, x));
    if (axes != UINT32_MAX && (uint64_t)axes >> x->ndim)
        return ty_fail(context, TY_BAD_ARGUMENT, "histogram: axes 0x%x are beyond rank %d", axes,
                       x->ndim);
    TY_TRY(ty_begin_write(context, "histogram", table));
    tally_job job = {.width = table->ndim > 0 ? table->shape[table->ndim - 1] : 0};
    TY_TRY(ty_locator_for_table(&job.locator, edges, rule, job.width, x));
    if (edges)
        job.width = edges->size + 2;
    const ty_status status = tally(&job, table, x, weights, axes);
    ty_locator_close(&job.locator);
    return status;
}
