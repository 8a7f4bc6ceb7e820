#include "expression.h"

#include "memory.h"
#include "store.h"

enum {
    /* Released inputs that an expression may keep alive however small its result is. */
    SPARE_BYTES = 4 << 20
};

static void use(ty_operand *operand, ty_tensor *x)
{
    operand->tensor = x;
    x->uses++;
    list_append(x->expression ? &x->expression->readers : &x->storage->readers, &operand->link);
}

static void stop_using(ty_operand *operand)
{
    ty_tensor *x = operand->tensor;
    list_remove(&operand->link);
    if (--x->uses == 0 && x->references == 0)
        ty_destroy(x);
}

void ty_replace_operand(ty_operand *operand, ty_tensor *replacement)
{
    stop_using(operand);
    use(operand, replacement);
}

void ty_drop_expression(ty_tensor *x)
{
    ty_expression *expression = x->expression;
    x->expression = NULL;
    list_remove(&expression->link);
    for (int i = 0; i < expression->count; i++)
        stop_using(&expression->operands[i]);
    ty_free(x->context, expression, sizeof *expression);
}

typedef struct {
    int nodes;
    int64_t released_bytes; /* of storage that only expressions keep alive */
} weight;

static void add_weight(weight *total, const ty_tensor *x, uint64_t visit)
{
    uint64_t *seen = x->expression ? &x->expression->visit : &x->storage->visit;
    if (*seen == visit)
        return;
    *seen = visit;
    if (!x->expression) {
        total->released_bytes += x->storage->holders == 0 ? x->storage->bytes : 0;
        return;
    }
    total->nodes++;
    for (int i = 0; i < x->expression->count; i++)
        add_weight(total, x->expression->operands[i].tensor, visit);
}

static weight weigh(const ty_tensor *x)
{
    weight total = {0, 0};
    add_weight(&total, x, ++x->context->visit);
    return total;
}

static int64_t stored_bytes(const ty_tensor *x)
{
    return x->size * ty_dtype_bytes(x->dtype);
}

/* Stores the deferred operands of `x`, largest first, until it is within bounds. */
static ty_status lighten(ty_tensor *x)
{
    ty_expression *expression = x->expression;
    for (;;) {
        ty_tensor *largest = NULL;
        for (int i = 0; i < expression->count; i++) {
            ty_tensor *operand = expression->operands[i].tensor;
            if (operand->expression &&
                (!largest || operand->expression->nodes > largest->expression->nodes))
                largest = operand;
        }
        if (!largest)
            return TY_OK;
        const weight total = weigh(x);
        if (total.nodes <= TY_MAX_NODES && total.released_bytes <= stored_bytes(x) + SPARE_BYTES) {
            expression->nodes = total.nodes;
            return TY_OK;
        }
        TY_TRY(ty_eval(x->context, largest));
    }
}

ty_status ty_defer(ty_tensor *result, ty_op op, ty_dtype compute, int count,
                   ty_tensor *const *operands)
{
    ty_context *context = result->context;
    for (int i = 0; i < count; i++)
        if (operands[i]->expression && operands[i]->size < result->size)
            TY_TRY(ty_eval(context, operands[i]));
    ty_expression *expression = ty_alloc(context, sizeof *expression);
    if (!expression)
        return TY_OUT_OF_MEMORY;
    *expression =
        (ty_expression){.result = result, .op = op, .compute = compute, .count = count, .nodes = 1};
    list_init(&expression->readers);
    list_append(&context->expressions, &expression->link);
    for (int i = 0; i < count; i++)
        use(&expression->operands[i], operands[i]);
    result->expression = expression;
    return lighten(result);
}

bool ty_may_wait(const ty_tensor *x)
{
    bool may = x->context->defer && x->size > TY_EAGER_ELEMENTS;
    for (int i = 0; may && i < x->expression->count; i++) {
        const ty_storage *storage = x->expression->operands[i].tensor->storage;
        may = !storage || !storage->exposed;
    }
    return may;
}

/* Stores the topmost expressions under `x` that were computed `limit` times or more. */
static ty_status store_reused_operands(const ty_tensor *x, int limit, uint64_t visit)
{
    for (int i = 0; i < x->expression->count; i++) {
        ty_tensor *operand = x->expression->operands[i].tensor;
        if (!operand->expression || operand->expression->visit == visit)
            continue;
        operand->expression->visit = visit;
        TY_TRY(operand->expression->evaluations >= limit
                   ? ty_eval(x->context, operand)
                   : store_reused_operands(operand, limit, visit));
    }
    return TY_OK;
}

ty_status ty_store_reused(ty_tensor *x, int64_t size)
{
    if (!x->expression)
        return TY_OK;
    if (x->expression->evaluations > 0 || x->size < size)
        return ty_eval(x->context, x);
    return store_reused_operands(x, 1, ++x->context->visit);
}

static ty_status store(ty_tensor *x)
{
    /* When x is consumed again, so is everything under it, and storing x alone is enough. A third
     * use of a part shows that the part is wanted for itself. */
    const int limit = x->expression->evaluations > 0 ? 2 : 1;
    TY_TRY(store_reused_operands(x, limit, ++x->context->visit));
    ty_tensor *values;
    TY_TRY(ty_compute_like(&values, x, x));
    ty_attach(x, values->storage, 0);
    list_move(&x->storage->readers, &x->expression->readers);
    ty_drop_expression(x);
    ty_release(values);
    return TY_OK;
}

/* Storing one expression can free any other, so the list is taken apart as it is visited. */
static ty_status store_wasteful(ty_context *context)
{
    ty_link waiting;
    list_move(&waiting, &context->expressions);
    ty_status status = TY_OK;
    while (!list_is_empty(&waiting)) {
        ty_expression *expression = (ty_expression *)waiting.next;
        list_remove(&expression->link);
        list_append(&context->expressions, &expression->link);
        ty_tensor *x = expression->result;
        if (status == TY_OK && x->references > 0 &&
            weigh(x).released_bytes > stored_bytes(x) + stored_bytes(x) / 4)
            status = store(x);
    }
    return status;
}

ty_status ty_eval(ty_context *context, ty_tensor *x)
{
    if (!context)
        return TY_BAD_ARGUMENT;
    if (!x)
        return store_wasteful(context);
    TY_TRY(ty_check_tensor(context, "eval", x));
    return x->expression ? store(x) : TY_OK;
}
