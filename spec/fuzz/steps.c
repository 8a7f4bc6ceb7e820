#include "steps.h"

#include <dlpack/dlpack.h>
#include <math.h>

#include "core/operation.h"

enum {
    MOST_AXES = 4
};

static int pick(machine *m, int count)
{
    return choose(&m->input, count);
}

static ty_tensor *variable(machine *m)
{
    return m->slots[pick(m, SLOTS)];
}

/* A place for a tensor that lives until the step ends. */
static ty_tensor **helper(machine *m)
{
    CHECK(m->helper_count < MOST_HELPERS);
    m->helpers[m->helper_count] = NULL;
    return &m->helpers[m->helper_count++];
}

static const double notable[] = {
    0,     1,   -1,     2,      3,       0.5,   -0.0,   -2.5,      127,   128,      255,       256,
    65504, 1e9, 0x1p31, 0x1p53, -0x1p63, 1e-40, 1e-310, 0x1.8p127, 1e300, INFINITY, -INFINITY, NAN};

static ty_tensor *operand(machine *m)
{
    if (pick(m, 4) < 3)
        return variable(m);
    ty_tensor *number = ty_number(m->context, CHOOSE_FROM(&m->input, notable));
    m->starved |= !number;
    return number;
}

/* Mostly an axis of `x`. */
static int axis_of(machine *m, const ty_tensor *x)
{
    const int choice = pick(m, 256);
    return choice >= 250 || ty_ndim(x) == 0 ? choice % 6 - 1 : choice % ty_ndim(x);
}

static uint32_t axes_of(machine *m, const ty_tensor *x)
{
    const uint32_t choice = (uint32_t)pick(m, 32);
    return choice >= 24 ? UINT32_MAX : choice & ((1U << ty_ndim(x)) - 1);
}

/* A size that keeps `*product` within bounds. They lie around vector widths, blocks and pieces. */
static int64_t size_within(machine *m, int64_t *product)
{
    static const int64_t sizes[] = {300, 1,  2,  3,  0,   4,   5,   7,    8,    9,    15,   16,
                                    17,  31, 33, 64, 129, 257, 513, 1023, 1025, 2500, 9001, 90001};
    const int64_t size = CHOOSE_FROM(&m->input, sizes);
    if (*product * size > MOST_ELEMENTS)
        return 1;
    *product *= size ? size : 1;
    return size;
}

static int choose_shape(machine *m, int64_t shape[MOST_AXES])
{
    const int ndim = (1 + pick(m, MOST_AXES + 1)) % (MOST_AXES + 1);
    int64_t product = 1;
    for (int axis = 0; axis < ndim; axis++)
        shape[axis] = size_within(m, &product);
    return ndim;
}

typedef enum {
    POSITIONS, /* from -range up to but not including range */
    NATURALS,  /* the same from 0 */
    RISING,
    FALLING,
    MOSTLY_ZERO,
    FRACTIONS,
    NOTABLE,
    ANY_BITS,
    PATTERN_COUNT
} pattern;

static double value_at(pattern kind, int64_t index, int64_t range, uint64_t random)
{
    switch (kind) {
    case POSITIONS:
        return (double)(random % (uint64_t)(2 * range)) - (double)range;
    case NATURALS:
        return (double)(random % (uint64_t)range);
    case RISING:
        return (double)index * (double)range / 8;
    case FALLING:
        return (double)-index;
    case MOSTLY_ZERO:
        return random % 8 ? 0 : (double)(random % 5);
    case FRACTIONS:
        return (double)(int32_t)random * 0x1p-29;
    default:
        return notable[random % COUNT(notable)];
    }
}

static ty_status generate(machine *m, ty_tensor **result, ty_dtype dtype, int ndim,
                          const int64_t *shape, pattern kind, int64_t range)
{
    static double values[MOST_ELEMENTS];
    int64_t size = 1;
    for (int axis = 0; axis < ndim; axis++)
        size *= shape[axis];
    uint64_t seed = (uint64_t)pick(m, 256);
    for (int64_t i = 0; i < size; i++) {
        const uint64_t random = next_random(&seed);
        if (kind == ANY_BITS)
            memcpy(&values[i], &random, sizeof random);
        else
            values[i] = value_at(kind, i, range > 0 ? range : 1, random);
    }
    if (kind == ANY_BITS && dtype != TY_BOOL)
        return ty_new(m->context, result, dtype, ndim, shape, values);
    ty_tensor **wide = helper(m);
    TY_TRY(ty_new(m->context, wide, TY_FLOAT64, ndim, shape, values));
    return ty_cast(m->context, result, *wide, dtype);
}

static ty_status generate_any(machine *m, ty_tensor **result, int ndim, const int64_t *shape)
{
    const ty_dtype dtype = pick(m, TY_DTYPE_COUNT);
    const pattern kind = (pattern)pick(m, PATTERN_COUNT);
    return generate(m, result, dtype, ndim, shape, kind, 1 + pick(m, 256));
}

static ty_status create(machine *m)
{
    int64_t shape[MOST_AXES];
    const int ndim = choose_shape(m, shape);
    return generate_any(m, &m->result, ndim, shape);
}

/* A tensor that broadcasts with another. */
static ty_status create_alike(machine *m)
{
    const ty_tensor *x = variable(m);
    const int ones = pick(m, 32);
    int64_t shape[TY_MAX_DIMS];
    for (int axis = 0; axis < ty_ndim(x); axis++)
        shape[axis] = ones >= 16 && ones >> axis % 4 & 1 ? 1 : ty_shape(x)[axis];
    return generate_any(m, &m->result, ty_ndim(x), shape);
}

static ty_status slice(machine *m)
{
    static const int64_t strides[] = {1, -1, 2, -3};
    ty_tensor *x = variable(m);
    const int ndim = ty_ndim(x), turn = pick(m, MOST_AXES);
    int64_t shape[TY_MAX_DIMS], axes[TY_MAX_DIMS], moves[TY_MAX_DIMS], starts[TY_MAX_DIMS];
    for (int k = 0; k < ndim; k++) {
        const int axis = (k + turn) % ndim, choice = pick(m, 36);
        const int64_t size = ty_shape(x)[axis], move = strides[choice % 4];
        const int64_t lead = size > 2 ? choice / 4 % 3 : 0, trail = size > 4 ? choice / 12 : 0;
        axes[k] = axis;
        moves[k] = move;
        starts[axis] = move > 0 || size == 0 ? lead : size - 1 - lead;
        shape[k] = (size - lead - trail + llabs(move) - 1) / llabs(move);
    }
    return ty_view(m->context, &m->result, x, ndim, shape, axes, moves, starts);
}

/* Broadcasts, windows, diagonals, and views that do not fit. */
static ty_status view(machine *m)
{
    static const int64_t strides[] = {1, 0, -1, 2, 7, INT64_MAX, INT64_MIN};
    ty_tensor *x = variable(m);
    int64_t shape[MOST_AXES], axes[MOST_AXES], moves[MOST_AXES], starts[TY_MAX_DIMS] = {0};
    const int ndim = choose_shape(m, shape);
    for (int k = 0; k < ndim; k++) {
        axes[k] = pick(m, ty_ndim(x) + 1) - 1;
        moves[k] = CHOOSE_FROM(&m->input, strides);
    }
    starts[0] = pick(m, 4);
    return ty_view(m->context, &m->result, x, ndim, shape, axes, moves, starts);
}

static ty_status reshape(machine *m)
{
    ty_tensor *x = variable(m);
    int64_t shape[MOST_AXES];
    const int ndim = choose_shape(m, shape);
    if (ndim > 0)
        shape[pick(m, ndim)] = -1;
    return ty_reshape(m->context, &m->result, x, ndim, shape);
}

static ty_status map_to(machine *m, ty_op op, ty_tensor *out)
{
    ty_tensor *operands[3] = {0};
    for (int i = 0; i < ty_operations[op].operands; i++)
        operands[i] = operand(m);
    return out ? ty_map_into(m->context, out, op, operands[0], operands[1], operands[2])
               : ty_map(m->context, &m->result, op, operands[0], operands[1], operands[2]);
}

static ty_status map(machine *m)
{
    return map_to(m, pick(m, TY_OP_COUNT), NULL);
}

/* These can run as chains. */
static ty_status map_arithmetic(machine *m)
{
    static const ty_op plain[] = {TY_ADD, TY_SUB, TY_MUL, TY_DIV, TY_NEG, TY_SQUARE, TY_CUBE};
    return map_to(m, CHOOSE_FROM(&m->input, plain), NULL);
}

static ty_status map_into(machine *m)
{
    ty_tensor *out = variable(m);
    return map_to(m, pick(m, TY_OP_COUNT), out);
}

static ty_status cast(machine *m)
{
    ty_tensor *x = variable(m);
    return ty_cast(m->context, &m->result, x, pick(m, TY_DTYPE_COUNT));
}

static ty_status copy(machine *m)
{
    return ty_copy(m->context, &m->result, variable(m));
}

static ty_status assign(machine *m)
{
    ty_tensor *target = variable(m);
    return ty_assign(m->context, target, operand(m));
}

static ty_status evaluate(machine *m)
{
    return ty_eval(m->context, pick(m, 4) ? variable(m) : NULL);
}

static ty_status move_element(machine *m)
{
    ty_tensor *from = variable(m);
    ty_tensor *to = variable(m);
    int64_t position[TY_MAX_DIMS] = {pick(m, 4)};
    double value;
    TY_TRY(ty_get_element(m->context, &value, TY_FLOAT64, from, position));
    return ty_set_element(m->context, to, position, TY_FLOAT64, &value);
}

static ty_status reduce(machine *m)
{
    ty_tensor *x = variable(m);
    const uint32_t axes = axes_of(m, x);
    const int choice = pick(m, 4 * TY_REDUCTION_COUNT);
    return ty_reduce(m->context, &m->result, choice / 4, x, axes, choice & 1, choice >> 1 & 1);
}

static ty_status arg_reduce(machine *m)
{
    ty_tensor *x = variable(m);
    const int axis = pick(m, ty_ndim(x) + 1) - 1, choice = pick(m, 4);
    return ty_arg_reduce(m->context, &m->result, choice & 1 ? TY_MIN : TY_MAX, x, axis, choice & 2,
                         0);
}

static ty_status scan(machine *m)
{
    ty_tensor *x = variable(m);
    const int axis = axis_of(m, x);
    return ty_scan(m->context, &m->result, pick(m, 2) ? TY_PROD : TY_SUM, x, axis);
}

static ty_status softmax(machine *m)
{
    ty_tensor *x = variable(m);
    const int axis = axis_of(m, x);
    return ty_softmax(m->context, &m->result, pick(m, 3), x, axis);
}

static ty_status summarize(machine *m)
{
    ty_tensor *x = variable(m);
    const int64_t axes = pick(m, 4) ? (int64_t)axes_of(m, x) : TY_JOIN_SUMMARIES;
    return ty_summarize(m->context, &m->result, x, axes, pick(m, 4) ? NULL : variable(m));
}

static ty_status group_reduce(machine *m)
{
    static const ty_reduction reductions[] = {TY_SUM, TY_MIN, TY_MAX};
    ty_tensor *x = variable(m);
    ty_tensor **groups = helper(m);
    const int64_t count = size_within(m, &(int64_t){1});
    TY_TRY(generate(m, groups, pick(m, TY_DTYPE_COUNT), ty_ndim(x), ty_shape(x), NATURALS, count));
    const ty_reduction reduction = CHOOSE_FROM(&m->input, reductions);
    return ty_group_reduce(m->context, &m->result, "group", reduction, x,
                           pick(m, 4) ? *groups : variable(m), count, 0);
}

static ty_status sort(machine *m)
{
    ty_tensor *x = variable(m);
    const int axis = axis_of(m, x);
    return ty_sort(m->context, &m->result, x, axis, pick(m, TY_ORDER_COUNT));
}

static ty_status argsort(machine *m)
{
    ty_tensor *x = variable(m);
    const int axis = axis_of(m, x), order = pick(m, TY_ORDER_COUNT);
    const bool whole = pick(m, 2) && axis >= 0 && axis < ty_ndim(x);
    return ty_argsort(m->context, &m->result, x, axis, order,
                      whole ? ty_shape(x)[axis] : size_within(m, &(int64_t){1}), 0);
}

static ty_status order_statistics(machine *m)
{
    ty_tensor *x = variable(m);
    ty_tensor **ranks = helper(m);
    const int64_t count = size_within(m, &(int64_t){100});
    const int64_t length = ty_ndim(x) ? ty_shape(x)[ty_ndim(x) - 1] : 1;
    TY_TRY(generate(m, ranks, TY_FLOAT64, 1, &count, NATURALS, length));
    const int choice = pick(m, 8);
    return ty_order_statistics(m->context, &m->result, x, choice & 4 ? operand(m) : *ranks,
                               choice & 1, choice & 2);
}

/* A variable, whose prepared search may be stale, or a fresh sorted list. */
static ty_status boundaries(machine *m, ty_tensor **result)
{
    if (pick(m, 2)) {
        *result = variable(m);
        return TY_OK;
    }
    ty_tensor **unsorted = helper(m);
    ty_tensor **sorted = helper(m);
    TY_TRY(generate_any(m, unsorted, 1, (int64_t[]){size_within(m, &(int64_t){1})}));
    TY_TRY(ty_sort(m->context, sorted, *unsorted, 0, TY_ASCENDING));
    *result = *sorted;
    return TY_OK;
}

static ty_status bucketize(machine *m)
{
    ty_tensor *x = variable(m);
    ty_tensor *edges;
    TY_TRY(boundaries(m, &edges));
    if (!ty_get(m->context, TY_DEFER)) { /* the reference reuses no search */
        ty_tensor **fresh = helper(m);
        TY_TRY(ty_copy(m->context, fresh, edges));
        edges = *fresh;
    }
    return ty_bucketize(m->context, &m->result, x, edges, pick(m, 8));
}

static ty_status tally_with(machine *m, ty_tensor *weights)
{
    ty_tensor *x = variable(m);
    ty_tensor *edges;
    TY_TRY(boundaries(m, &edges));
    const uint32_t axes = axes_of(m, x);
    int64_t shape[TY_MAX_DIMS + 1];
    int ndim = 0;
    for (int axis = 0; axis < ty_ndim(x); axis++)
        if (!(axes >> axis & 1))
            shape[ndim++] = ty_shape(x)[axis];
    shape[ndim++] = ty_size(edges) + 2;
    ty_tensor **fresh = helper(m);
    TY_TRY(ty_new(m->context, fresh, weights && pick(m, 2) ? TY_FLOAT64 : TY_INT64, ndim, shape,
                  NULL));
    ty_tensor *table = pick(m, 4) ? *fresh : variable(m);
    TY_TRY(ty_tally(m->context, table, x, weights, edges, pick(m, 8), axes));
    ty_retain(m->result = table);
    return TY_OK;
}

static ty_status tally(machine *m)
{
    return tally_with(m, NULL);
}

static ty_status tally_weights(machine *m)
{
    return tally_with(m, variable(m));
}

static ty_status profile(machine *m)
{
    ty_tensor *x = variable(m);
    ty_tensor *edges;
    TY_TRY(boundaries(m, &edges));
    const int64_t shape[] = {ty_size(edges) + 2, TY_PROFILE_COLUMNS};
    ty_tensor **fresh = helper(m);
    TY_TRY(ty_new(m->context, fresh, TY_FLOAT64, 2, shape, NULL));
    ty_tensor *earlier = pick(m, 4) ? *fresh : variable(m);
    ty_tensor *weights = pick(m, 2) ? variable(m) : NULL;
    ty_tensor *values = pick(m, 2) ? variable(m) : NULL;
    return ty_profile(m->context, &m->result, earlier, x, pick(m, 4) ? edges : NULL, weights,
                      values);
}

static ty_status finite_range(machine *m)
{
    ty_tensor *x = variable(m);
    double range[5] = {0};
    TY_TRY(ty_finite_range(m->context, range, pick(m, 2) ? &range[4] : NULL, x));
    return ty_new(m->context, &m->result, TY_FLOAT64, 1, (int64_t[]){5}, range);
}

typedef struct {
    ty_tensor *x, *keys[2];
    int axis, count;
    uint32_t flags;
} selection;

static ty_status choose_selection(machine *m, selection *s)
{
    s->x = variable(m);
    s->axis = axis_of(m, s->x);
    s->count = 1 + (pick(m, 4) == 3);
    s->flags = (uint32_t)pick(m, 8);
    const int ndim = ty_ndim(s->x), kind = pick(m, 4);
    const int64_t *sizes = ty_shape(s->x);
    int64_t shape[MOST_AXES];
    const int rank = choose_shape(m, shape);
    for (int i = 0; i < s->count; i++) {
        const int axis = s->axis + i;
        if (kind == 0 || axis < 0 || axis >= ndim) {
            s->keys[i] = operand(m);
            continue;
        }
        ty_tensor **key = helper(m);
        const ty_dtype dtype = pick(m, TY_DTYPE_COUNT);
        if (s->flags & TY_ALONG)
            TY_TRY(generate(m, key, dtype, ndim, sizes, POSITIONS, sizes[axis]));
        else if (kind == 1)
            TY_TRY(generate(m, key, TY_BOOL, 1 + pick(m, ndim - axis), sizes + axis, NATURALS, 2));
        else
            TY_TRY(generate(m, key, dtype, rank, shape, POSITIONS, sizes[axis]));
        s->keys[i] = *key;
    }
    return TY_OK;
}

static ty_status gather_to(machine *m, ty_tensor **result, const selection *s)
{
    return ty_gather(m->context, result, "gather", s->x, s->axis, s->count, s->keys, s->flags);
}

static ty_status gather(machine *m)
{
    selection s;
    TY_TRY(choose_selection(m, &s));
    return gather_to(m, &m->result, &s);
}

static ty_status scatter(machine *m)
{
    selection s;
    TY_TRY(choose_selection(m, &s));
    /* The memory limit on this gather bounds the scatter's work. */
    ty_tensor **selected = helper(m);
    const ty_status gathered = gather_to(m, selected, &s);
    if (gathered != TY_OK && gathered != TY_BAD_ARGUMENT)
        return gathered;
    ty_tensor **cubes = helper(m);
    if (pick(m, 2) && *selected)
        TY_TRY(ty_map(m->context, cubes, TY_CUBE, *selected, NULL, NULL));
    ty_tensor *values = *cubes ? *cubes : operand(m);
    if (pick(m, 2))
        return ty_scatter_into(m->context, "scatter", s.x, s.axis, s.count, s.keys, s.flags,
                               values);
    return ty_scatter(m->context, &m->result, "scatter", s.x, s.axis, s.count, s.keys, s.flags,
                      values);
}

static ty_status nonzero(machine *m)
{
    return ty_nonzero(m->context, &m->result, variable(m), 0);
}

static ty_status concatenate(machine *m)
{
    ty_tensor *parts[3] = {variable(m)};
    const int count = 1 + pick(m, 3);
    for (int i = 1; i < count; i++)
        parts[i] = variable(m);
    return ty_concatenate(m->context, &m->result, count, parts, axis_of(m, parts[0]));
}

static ty_status matmul(machine *m)
{
    ty_tensor *a = variable(m);
    ty_tensor *b = variable(m);
    const int choice = pick(m, 4);
    return ty_matmul(m->context, &m->result, a, b, choice & 1, choice & 2);
}

static ty_status factor(machine *m)
{
    ty_tensor *a = variable(m);
    ty_tensor *b = variable(m);
    ty_tensor **results[3] = {helper(m), helper(m), helper(m)};
    results[pick(m, 3)] = &m->result;
    const ty_factoring factoring = pick(m, TY_FACTORING_COUNT);
    if (ty_size(a) > 1100)
        return TY_OK; /* too slow */
    return ty_factor(m->context, results[0], results[1], results[2], factoring, a, b);
}

static ty_status draw(machine *m)
{
    int64_t shape[MOST_AXES];
    const int ndim = choose_shape(m, shape), dtype = pick(m, TY_DTYPE_COUNT), kind = pick(m, 4);
    const double a = CHOOSE_FROM(&m->input, notable), b = CHOOSE_FROM(&m->input, notable);
    if (kind < 2)
        return ty_random(m->context, &m->result, kind, 1, 2, dtype, ndim, shape, a, b);
    return ty_random_integers(m->context, &m->result, 1, 2, dtype, ndim, shape, a < 0 ? -5 : 0,
                              UINT64_MAX >> pick(m, 64), kind == 3);
}

/* A copy in memory that is not Tycho's. */
static ty_status wrap(machine *m)
{
    ty_tensor *x = variable(m);
    void *data = calloc((size_t)ty_size(x) + 1, sizeof(double));
    CHECK(data);
    ty_status status = ty_read(m->context, data, ty_dtype_of(x), x);
    if (status == TY_OK)
        status = ty_wrap(m->context, &m->result, ty_dtype_of(x), ty_ndim(x), ty_shape(x), NULL,
                         data, false, free, data);
    if (status != TY_OK)
        free(data);
    return status;
}

static ty_status revoke(machine *m)
{
    return ty_revoke(m->context, variable(m));
}

static ty_status write_from_outside(machine *m)
{
    ty_tensor *x = variable(m);
    void *data;
    TY_TRY(ty_expose(m->context, &data, x, true));
    if (ty_size(x) > 0)
        *(uint8_t *)data = (uint8_t)pick(m, 256);
    return TY_OK;
}

static ty_status pass_through_dlpack(machine *m)
{
    void *managed;
    TY_TRY(ty_to_dlpack(m->context, &managed, variable(m), false));
    const ty_status status = ty_from_dlpack(m->context, &m->result, managed, false);
    if (status != TY_OK)
        ((DLManagedTensor *)managed)->deleter(managed);
    return status;
}

/* The corpus depends on the order, so new ones go last. */
const step steps[] = {
    {create, true},
    {create_alike, true},
    {slice, true},
    {view, true},
    {reshape, true},
    {map, false},
    {map_arithmetic, true},
    {map_into, false},
    {cast, true},
    {copy, true},
    {assign, true},
    {evaluate, true},
    {move_element, true},
    {reduce, false},
    {arg_reduce, true},
    {scan, false},
    {softmax, false},
    {summarize, false},
    {group_reduce, true},
    {sort, true},
    {argsort, true},
    {order_statistics, true},
    {bucketize, true},
    {tally, true},
    {tally_weights, false},
    {profile, false},
    {finite_range, true},
    {gather, true},
    {scatter, true},
    {nonzero, true},
    {concatenate, true},
    {matmul, false},
    {factor, false},
    {draw, true},
    {wrap, true},
    {revoke, true},
    {write_from_outside, true},
    {pass_through_dlpack, true},
};
const int step_count = COUNT(steps);
