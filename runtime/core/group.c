/* Reductions by group. Each part of the input has its own table of totals, and the tables are
 * joined in order. The parts depend on the sizes alone, so the bits do not depend on the threads.
 */
#include <inttypes.h>

#include "along.h"
#include "kernels/statistics.h"
#include "memory.h"

enum {
    GROUP_COST = 8,
    MOST_PARTS = 32
};

typedef struct {
    ty_reader reader;
    ty_group_kernel kernel;
    ty_fold_kernels merge;
    int64_t size, count, origin, parts;
    char *totals; /* the first part's table */
    char *tables; /* the others' */
    int64_t table_bytes;
    struct {
        bool found;
        int64_t group;
    } strays[MOST_PARTS];
} grouping;

static void reduce_part(void *argument, int worker, int64_t part)
{
    grouping *job = argument;
    char *table = part ? job->tables + (part - 1) * job->table_bytes : job->totals;
    job->merge.rows(table, table, job->count, 0, NULL);
    job->strays[part].found = false;
    const int64_t end = job->size * (part + 1) / job->parts;
    for (int64_t at = job->size * part / job->parts;
         at < end && !ty_is_cancelled(job->reader.context); at += TY_BLOCK) {
        const int64_t n = ty_min(TY_BLOCK, end - at);
        const int64_t *groups = ty_reader_block(&job->reader, worker, at, n);
        const int64_t taken = job->kernel(table, ty_reader_other(&job->reader, worker, 1), groups,
                                          n, job->origin, job->count);
        if (taken < n) {
            job->strays[part].found = true;
            job->strays[part].group = groups[taken];
            return;
        }
    }
}

static ty_status reduce_parts(ty_context *context, const char *name, grouping *job)
{
    job->parts = 1;
    while (job->parts < MOST_PARTS && job->size / job->parts >= ty_max(TY_PIECE, 16 * job->count))
        job->parts *= 2;
    job->tables = ty_alloc(context, (job->parts - 1) * job->table_bytes);
    if (!job->tables)
        return TY_OUT_OF_MEMORY;
    ty_status status = ty_parallel(context, job->reader.workers, job->parts, reduce_part, job);
    for (int64_t part = 0; part < job->parts && status == TY_OK; part++) {
        if (job->strays[part].found)
            status =
                ty_fail(context, TY_BAD_ARGUMENT,
                        "%s: %" PRId64 " is outside the %" PRId64 " groups that start at %" PRId64,
                        name, job->strays[part].group, job->count, job->origin);
        else if (part > 0)
            job->merge.columns(job->totals, job->tables + (part - 1) * job->table_bytes, job->count,
                               1, 0, NULL);
    }
    ty_free(context, job->tables, (job->parts - 1) * job->table_bytes);
    return status;
}

static ty_status check_groups(const char *name, const ty_tensor *x, const ty_tensor *groups)
{
    if (ty_is_float(groups->dtype))
        return ty_fail(x->context, TY_BAD_ARGUMENT, "%s: groups must be integers, got %s", name,
                       ty_dtype_name(groups->dtype));
    bool fits = x->ndim <= groups->ndim;
    for (int i = 1; fits && i <= x->ndim; i++)
        fits =
            x->shape[x->ndim - i] == 1 || x->shape[x->ndim - i] == groups->shape[groups->ndim - i];
    if (!fits)
        return ty_fail(x->context, TY_BAD_ARGUMENT, "%s: values %s do not fit groups %s", name,
                       ty_shape_text(x->ndim, x->shape).text,
                       ty_shape_text(groups->ndim, groups->shape).text);
    return TY_OK;
}

ty_status ty_group_reduce(ty_context *context, ty_tensor **result, const char *name,
                          ty_reduction reduction, ty_tensor *x, ty_tensor *groups, int64_t count,
                          int64_t origin)
{
    if (reduction != TY_SUM && reduction != TY_MIN && reduction != TY_MAX)
        return ty_fail(context, TY_BAD_ARGUMENT, "group_reduce: unknown reduction %d", reduction);
    const ty_fold fold = reduction == TY_SUM   ? TY_FOLD_SUM
                         : reduction == TY_MIN ? TY_FOLD_MIN
                                               : TY_FOLD_MAX;
    name = name ? name : "group_reduce";
    TY_TRY(ty_check_output(context, name, result));
    TY_TRY(ty_check_tensor(context, name, x));
    TY_TRY(ty_check_tensor(context, name, groups));
    TY_TRY(ty_check_shape(context, name, 1, &count));
    TY_TRY(check_groups(name, x, groups));
    const ty_dtype dtypes[] = {TY_INT64, ty_compute_dtype(x->dtype)};
    const ty_dtype wide = ty_fold_dtype(fold, dtypes[1]);
    ty_tensor *totals;
    TY_TRY(ty_empty(context, &totals, wide, 1, &count, NULL));

    grouping job;
    job.kernel = ty_statistics_kernels(context->isa)->of[dtypes[1]]->group[fold];
    job.merge = ty_reduce_kernels(context->isa)->folds[wide][fold];
    job.size = groups->size;
    job.count = count;
    job.origin = origin;
    job.totals = ty_data(totals);
    job.table_bytes = ty_ceil_div(count * ty_dtype_bytes(wide), 64) * 64;
    const ty_walk walk = ty_walk_row_major(groups);
    ty_status status =
        ty_reader_open(&job.reader, &walk, 2, (ty_tensor *[]){groups, x}, dtypes, GROUP_COST);
    if (status == TY_OK) {
        status = reduce_parts(context, name, &job);
        ty_reader_close(&job.reader);
    }
    return ty_deliver(status, result, totals, reduction == TY_SUM ? wide : x->dtype);
}
