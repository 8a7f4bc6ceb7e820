#include "program.h"

#include <stdlib.h>

#include "memory.h"
#include "operation.h"

enum {
    CACHE_LINE = 64,
    /* Between workers' scratch. Prefetching past a buffer would take lines from the next core. */
    GUARD_BYTES = 4096,
    MAX_WINDOW_BYTES = 1 << 20
};

typedef struct {
    ty_reader *reader;
    const ty_walk *walk;
    ty_run *spare_runs;
    ty_chain_link *spare_links;
    uint64_t visit;
    int64_t cost; /* in quarters of a float32 addition, so that narrow dtypes count for less */
    bool peeking;
} compiler;

static int add_step(compiler *c, ty_step_kind kind, ty_dtype dtype, int64_t cost)
{
    const int index = c->reader->step_count++;
    ty_step *step = &c->reader->steps[index];
    step->kind = kind;
    step->dtype = dtype;
    step->last_use = index;
    step->kernel = NULL;
    step->tensor = NULL;
    c->cost += cost * ty_dtype_bytes(dtype);
    return index;
}

static int add_kernel(compiler *c, ty_map_kernel kernel, ty_dtype dtype, int64_t cost,
                      const int *inputs, int count)
{
    const int index = add_step(c, TY_STEP_KERNEL, dtype, 0);
    ty_step *steps = c->reader->steps;
    steps[index].kernel = kernel;
    for (int i = 0; i < TY_MAX_OPERANDS; i++) {
        steps[index].inputs[i] = inputs[i < count ? i : 0];
        steps[steps[index].inputs[i]].last_use = index;
    }
    c->cost += cost * ty_max(ty_dtype_bytes(dtype), ty_dtype_bytes(steps[inputs[0]].dtype));
    return index;
}

static int add_cast(compiler *c, int input, ty_dtype dtype)
{
    const ty_step *steps = c->reader->steps;
    if (steps[input].dtype == dtype)
        return input;
    const ty_map_kernel kernel = ty_cast_kernel(c->reader->context, dtype, steps[input].dtype);
    if (!kernel)
        return add_cast(c, add_cast(c, input, TY_FLOAT32), dtype);
    for (int i = input + 1; i <= steps[input].last_use; i++)
        if (steps[i].kernel == kernel && steps[i].inputs[0] == input && steps[i].dtype == dtype)
            return i;
    return add_kernel(c, kernel, dtype, 1, &input, 1);
}

/* The elements in one repeat of a track whose slowest run is a broadcast, otherwise all of them. */
static int64_t period_of(const ty_track *track, int64_t size)
{
    const ty_run slowest = track->runs[track->runs[1].size == 1 ? 0 : track->count - 1];
    return slowest.stride == 0 ? size / slowest.size : size;
}

static int64_t window_of(const ty_track *track)
{
    const ty_run along = track->runs[0];
    const ty_run across = track->runs[1];
    const int64_t rows = ty_min(across.size, ty_max(16, CACHE_LINE / track->element_bytes));
    const int64_t window = rows * along.size;
    const bool transposed = across.stride == 1 && rows >= 8 && llabs(along.stride) >= 8;
    return transposed && window > TY_BLOCK / 2 ? window * ty_ceil_div(4L * TY_BLOCK, window) : 0;
}

static int add_load(compiler *c, const ty_tensor *x)
{
    for (int i = 0; i < c->reader->step_count; i++)
        if (c->reader->steps[i].tensor == x)
            return i;
    const ty_track track = ty_track_of(c->spare_runs, c->walk, x);
    c->spare_runs += track.count;
    int64_t period = 0;
    int index;
    if (ty_track_is_contiguous(&track)) {
        index = add_step(c, TY_STEP_CONTIGUOUS, x->dtype, 0);
    } else if ((period = period_of(&track, c->walk->size)) <= TY_BLOCK) {
        index = add_step(c, TY_STEP_PERIODIC, x->dtype, 0);
    } else {
        period = window_of(&track);
        const bool windowed = period > 0 && period * track.element_bytes <= MAX_WINDOW_BYTES;
        index = add_step(c, windowed ? TY_STEP_WINDOW : TY_STEP_STRIDED, x->dtype, 3);
    }
    ty_step *step = &c->reader->steps[index];
    step->tensor = x;
    step->track = track;
    step->period = period;
    return index;
}

static int add_tensor(compiler *c, const ty_tensor *x);

static bool is_chainable(const ty_expression *expression)
{
    return expression->op != TY_CAST && ty_operations[expression->op].plain &&
           ty_is_float(expression->compute);
}

static bool is_scalar_of(const ty_tensor *x, ty_dtype dtype)
{
    return x->storage && x->size == 1 && x->dtype == dtype;
}

static bool has_one_operand(const ty_expression *expression)
{
    return expression->count == 1 ||
           expression->operands[0].tensor == expression->operands[1].tensor;
}

/* Whether a chain can compute `x` on its way to `user`, since nothing else wants it. */
static bool extends_chain(const ty_tensor *x, const ty_expression *user)
{
    return x->expression && is_chainable(x->expression) && x->dtype == user->compute &&
           x->uses == (has_one_operand(user) ? user->count : 1);
}

/* Which operand is the running value. */
static int running_side(const ty_expression *expression)
{
    const ty_tensor *left = expression->operands[0].tensor;
    if (has_one_operand(expression) || extends_chain(left, expression))
        return 0;
    return extends_chain(expression->operands[1].tensor, expression) ||
           is_scalar_of(left, expression->compute);
}

static ty_chain_link link_for(compiler *c, const ty_expression *expression, int side)
{
    if (has_one_operand(expression))
        return (ty_chain_link){TY_LINK_CODE(expression->op, TY_RUNNING_ALONE), -1, NULL};
    const ty_tensor *other = expression->operands[!side].tensor;
    if (is_scalar_of(other, expression->compute))
        return (ty_chain_link){TY_LINK_CODE(expression->op, TY_RUNNING_SCALAR + side), -1,
                               ty_data(other)};
    return (ty_chain_link){TY_LINK_CODE(expression->op, TY_RUNNING_BLOCK + side),
                           add_cast(c, add_tensor(c, other), expression->compute), NULL};
}

/* Adds the longest chain that ends in `last`. */
static int add_chain(compiler *c, const ty_expression *last)
{
    ty_chain_link backwards[TY_MAX_NODES];
    int count = 0;
    int64_t cost = 0;
    const ty_tensor *first;
    for (const ty_expression *expression = last;; expression = first->expression) {
        const int side = running_side(expression);
        backwards[count++] = link_for(c, expression, side);
        cost += ty_operations[expression->op].cost;
        first = expression->operands[side].tensor;
        if (!extends_chain(first, expression))
            break;
        first->expression->evaluations += !c->peeking;
    }
    const int input = add_cast(c, add_tensor(c, first), last->compute);
    const int index = add_kernel(c, NULL, last->compute, (cost + 1) / 2, &input, 1);
    ty_step *steps = c->reader->steps;
    steps[index].kind = TY_STEP_CHAIN;
    steps[index].links = c->spare_links;
    steps[index].link_count = count;
    while (count-- > 0) {
        *c->spare_links++ = backwards[count];
        if (backwards[count].block >= 0)
            steps[backwards[count].block].last_use = index;
    }
    return index;
}

static int add_operation(compiler *c, const ty_expression *expression)
{
    int inputs[TY_MAX_OPERANDS] = {0};
    for (int i = 0; i < expression->count; i++)
        inputs[i] = add_cast(c, add_tensor(c, expression->operands[i].tensor),
                             ty_operand_dtype(i, expression->compute));
    if (expression->op == TY_CAST)
        return inputs[0];
    const ty_operation *operation = &ty_operations[expression->op];
    return add_kernel(c,
                      ty_operation_kernel(c->reader->context, expression->op, expression->compute),
                      operation->gives_bool ? TY_BOOL : expression->compute, operation->cost,
                      inputs, expression->count);
}

static int add_tensor(compiler *c, const ty_tensor *x)
{
    ty_expression *expression = x->expression;
    if (ty_has_raw_bools(x))
        return add_kernel(c, ty_cast_kernel(c->reader->context, TY_BOOL, TY_UINT8), TY_BOOL, 1,
                          &(int){add_load(c, x)}, 1);
    if (!expression)
        return add_load(c, x);
    if (expression->visit == c->visit)
        return expression->step;
    const int index =
        is_chainable(expression) ? add_chain(c, expression) : add_operation(c, expression);
    expression->visit = c->visit;
    expression->evaluations += !c->peeking;
    expression->step = add_cast(c, index, x->dtype);
    return expression->step;
}

static int64_t whole_lines(int64_t bytes)
{
    return (bytes + CACHE_LINE - 1) & -CACHE_LINE;
}

/* The buffer of an earlier step of the same width that nothing reads after step `index`, or -1.
 * Reuse keeps a long program within L1, and kernels allow an output that is one of the inputs. */
static int64_t take_over_buffer(ty_step *steps, int index)
{
    for (int i = index - 1; i >= 0; i--) {
        ty_step *earlier = &steps[i];
        if ((earlier->kind == TY_STEP_KERNEL || earlier->kind == TY_STEP_CHAIN ||
             earlier->kind == TY_STEP_STRIDED) &&
            earlier->last_use <= index &&
            ty_dtype_bytes(earlier->dtype) == ty_dtype_bytes(steps[index].dtype)) {
            earlier->last_use = INT32_MAX;
            return earlier->buffer;
        }
    }
    return -1;
}

static bool keeps_contents(const ty_step *step)
{
    return step->kind == TY_STEP_PERIODIC || step->kind == TY_STEP_WINDOW;
}

/* Lays out a worker's scratch and gives its size. */
static int64_t place_buffers(const ty_reader *reader)
{
    const int64_t block = ty_min(reader->size, TY_BLOCK);
    int64_t end = whole_lines(reader->step_count * (int64_t)(sizeof(void *) + sizeof(int64_t)));
    for (int i = 0; i < reader->step_count; i++) {
        ty_step *step = &reader->steps[i];
        if (step->kind == TY_STEP_CONTIGUOUS)
            continue;
        step->buffer = keeps_contents(step) ? -1 : take_over_buffer(reader->steps, i);
        if (step->buffer < 0) {
            step->buffer = end;
            end += whole_lines((block + (keeps_contents(step) ? step->period : 0)) *
                               ty_dtype_bytes(step->dtype));
        }
    }
    return end;
}

static ty_status compile(ty_reader *reader, const ty_walk *walk, int count,
                         ty_tensor *const *tensors, const ty_dtype *dtypes, int64_t cost,
                         bool peeking)
{
    ty_context *context = tensors[0]->context;
    *reader = (ty_reader){.context = context, .size = walk->size, .workers = 1, .span = TY_BLOCK};
    if (walk->size == 0)
        return TY_OK;

    /* An expression has at most three operands, each with up to two casts, then its kernel and the
     * cast of its result. A load may be followed by a correction of its bools. */
    int64_t nodes = 0;
    for (int i = 0; i < count; i++)
        nodes += tensors[i]->expression ? tensors[i]->expression->nodes : 0;
    const int64_t loads = 2 * nodes + count;
    const int64_t steps = 2 * loads + 8 * nodes + 2L * count;
    reader->program_bytes = steps * (int64_t)sizeof(ty_step) +
                            nodes * (int64_t)sizeof(ty_chain_link) +
                            loads * ty_track_runs(walk) * (int64_t)sizeof(ty_run);
    reader->steps = ty_alloc(context, reader->program_bytes);
    if (!reader->steps)
        return TY_OUT_OF_MEMORY;

    ty_chain_link *links = (ty_chain_link *)(reader->steps + steps);
    compiler c = {.reader = reader,
                  .walk = walk,
                  .spare_runs = (ty_run *)(links + nodes),
                  .spare_links = links,
                  .visit = ++context->visit,
                  .cost = 4 * cost,
                  .peeking = peeking};
    for (int i = 0; i < count; i++)
        reader->outputs[i] = add_cast(&c, add_tensor(&c, tensors[i]), dtypes[i]);
    for (int i = 0; i < count; i++)
        reader->steps[reader->outputs[i]].last_use = INT32_MAX;
    const int last = reader->step_count - 1;
    reader->unbuffered = true;
    for (int i = 0; i < last; i++)
        reader->unbuffered &= reader->steps[i].kind == TY_STEP_CONTIGUOUS;
    const bool direct = reader->unbuffered && reader->steps[last].kind == TY_STEP_CONTIGUOUS;
    reader->unbuffered &= reader->steps[last].kind != TY_STEP_PERIODIC;
    reader->span = direct ? ty_max(walk->size, TY_BLOCK) : TY_BLOCK;
    reader->workers = ty_workers_for(context, walk->size / 4, c.cost);
    reader->worker_bytes = place_buffers(reader) + (reader->workers > 1 ? GUARD_BYTES : 0);
    reader->scratch = ty_alloc(context, reader->workers * reader->worker_bytes);
    if (!reader->scratch) {
        ty_reader_close(reader);
        return TY_OUT_OF_MEMORY;
    }
    /* Only where it is read: touching another worker's scratch takes it from that core's cache. */
    for (int i = 0; i < reader->step_count; i++)
        for (int worker = 0; keeps_contents(&reader->steps[i]) && worker < reader->workers;
             worker++)
            ty_state_of_worker(reader, worker).loaded[i] = -1;
    return TY_OK;
}

ty_status ty_reader_compile(ty_reader *reader, const ty_walk *walk, int count,
                            ty_tensor *const *tensors, const ty_dtype *dtypes, int64_t cost)
{
    return compile(reader, walk, count, tensors, dtypes, cost, false);
}

ty_status ty_reader_peek(ty_reader *reader, const ty_walk *walk, ty_tensor *x, ty_dtype dtype,
                         int64_t cost)
{
    TY_TRY(ty_store_reused(x, walk->size));
    return compile(reader, walk, 1, &x, &dtype, cost, true);
}

ty_status ty_reader_open(ty_reader *reader, const ty_walk *walk, int count,
                         ty_tensor *const *tensors, const ty_dtype *dtypes, int64_t cost)
{
    for (int i = 0; i < count; i++)
        TY_TRY(ty_store_reused(tensors[i], walk->size));
    return ty_reader_compile(reader, walk, count, tensors, dtypes, cost);
}

void ty_reader_close(ty_reader *reader)
{
    ty_free(reader->context, reader->scratch, reader->workers * reader->worker_bytes);
    ty_free(reader->context, reader->steps, reader->program_bytes);
}
