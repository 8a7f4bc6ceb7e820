/* Sequences of C API calls. The input is a program, which runs on two machines that must agree.
 *
 * The reference computes at once, on one thread, with the baseline kernels where they promise the
 * same bits. The subject defers, uses threads, and may first meet each step cancelled, under a
 * rising memory limit, or with each allocation refused in turn. */
#include <math.h>

#include "core/dtype.h"
#include "steps.h"

enum {
    MOST_STEPS = 64,
    ROOM_PER_STEP = 8 << 20
};

typedef enum {
    UNHINDERED,
    CANCELLED,
    LIMITED,
    REFUSED,
    HINDRANCE_COUNT
} hindrance;

static ty_status attempt(machine *m, const step *chosen, choices input)
{
    m->input = input;
    m->result = NULL;
    m->starved = false;
    const ty_status status = chosen->run(m);
    while (m->helper_count > 0)
        ty_release(m->helpers[--m->helper_count]);
    CHECK(status == TY_OK || !m->result);
    CHECK(status != TY_OK || !m->starved);
    return m->starved ? TY_OUT_OF_MEMORY : status;
}

static ty_status attempt_within(machine *m, const step *chosen, choices input, int64_t room)
{
    CHECK_OK(ty_set(m->context, TY_MEMORY_LIMIT, ty_get(m->context, TY_LIVE_BYTES) + room));
    const ty_status status = attempt(m, chosen, input);
    CHECK_OK(ty_set(m->context, TY_MEMORY_LIMIT, 0));
    return status;
}

static ty_status persist(machine *m, const step *chosen, choices input, hindrance hindered)
{
    ty_status status = TY_OUT_OF_MEMORY;
    if (hindered == CANCELLED) {
        ty_cancel(m->context, true);
        status = attempt(m, chosen, input);
        ty_cancel(m->context, false);
    } else if (hindered == LIMITED) {
        for (int64_t room = 0; status == TY_OUT_OF_MEMORY && room < ROOM_PER_STEP;
             room = 2 * room + 64)
            status = attempt_within(m, chosen, input, room);
    } else if (hindered == REFUSED) {
        WITH_EACH_ALLOCATION_REFUSED(status, attempt(m, chosen, input))
    }
    const bool gave_up = status == TY_CANCELLED || status == TY_OUT_OF_MEMORY;
    return gave_up ? attempt(m, chosen, input) : status;
}

static void check_same_layout(const ty_tensor *a, const ty_tensor *b)
{
    CHECK(ty_dtype_of(a) == ty_dtype_of(b) && ty_ndim(a) == ty_ndim(b));
    for (int axis = 0; axis < ty_ndim(a); axis++) {
        CHECK(ty_shape(a)[axis] == ty_shape(b)[axis]);
        CHECK(ty_size(a) == 0 || ty_shape(a)[axis] == 1 ||
              ty_strides(a)[axis] == ty_strides(b)[axis]);
    }
}

/* Any NaN counts as any other. */
static void check_same_values(const machine *reference, const machine *subject, int slot)
{
    static union {
        double number;
        int64_t bits;
    } want[MOST_ELEMENTS], got[MOST_ELEMENTS];
    ty_tensor *x = reference->slots[slot];
    const bool floating = ty_is_float(ty_dtype_of(x));
    const ty_dtype dtype = floating ? TY_FLOAT64 : TY_INT64;
    const ty_status status = ty_read(reference->context, want, dtype, x);
    CHECK(ty_read(subject->context, got, dtype, subject->slots[slot]) == status);
    if (status != TY_OK || memcmp(want, got, (size_t)ty_size(x) * sizeof *got) == 0)
        return;
    for (int64_t i = 0; i < ty_size(x); i++)
        CHECK(want[i].bits == got[i].bits ||
              (floating && isnan(want[i].number) && isnan(got[i].number)));
}

/* An empty tensor can have huge axes, over which later steps would loop. */
static bool is_small(const ty_tensor *x)
{
    double product = 1;
    for (int axis = 0; axis < ty_ndim(x); axis++)
        product *= fmax((double)ty_shape(x)[axis], 1);
    return product <= MOST_ELEMENTS && ty_ndim(x) <= 8;
}

static void keep_result(machine *m, int slot)
{
    if (is_small(m->result)) {
        ty_release(m->slots[slot]);
        m->slots[slot] = m->result;
    } else {
        ty_release(m->result);
    }
}

static void run_step(machine *reference, machine *subject, choices *input)
{
    const int number = choose(input, 64), slot = choose(input, SLOTS);
    if (number >= step_count) {
        check_same_values(reference, subject, slot);
        return;
    }
    const step *chosen = &steps[number];
    const hindrance hindered = (hindrance)choose(input, HINDRANCE_COUNT);
    const int64_t kernels = ty_get(subject->context, TY_KERNEL_SET);
    CHECK_OK(
        ty_set(reference->context, TY_KERNEL_SET, chosen->same_on_every_kernel_set ? 0 : kernels));
    const choices arguments = *input;
    const ty_status status = attempt_within(reference, chosen, arguments, ROOM_PER_STEP);
    *input = reference->input;
    if (status == TY_OUT_OF_MEMORY)
        return;
    check(persist(subject, chosen, arguments, hindered) == status, __FILE__, __LINE__,
          ty_error(status == TY_OK ? subject->context : reference->context));
    CHECK(!reference->result == !subject->result);
    if (reference->result) {
        check_same_layout(reference->result, subject->result);
        keep_result(reference, slot);
        keep_result(subject, slot);
    }
}

static void start(machine *m, bool defers, int threads)
{
    *m = (machine){.context = new_uncached_context()};
    CHECK_OK(ty_set(m->context, TY_DEFER, defers));
    CHECK_OK(ty_set(m->context, TY_THREADS, threads));
    /* The last serves as boundaries. The others are large enough to be deferred. */
    CHECK_OK(ty_new(m->context, &m->slots[SLOTS - 1], TY_FLOAT64, 1, (int64_t[]){3},
                    (double[]){-0.5, 1, 2}));
    for (int slot = 0; slot < SLOTS - 1; slot++)
        CHECK_OK(ty_random(m->context, &m->slots[slot], TY_UNIFORM, 0, (uint64_t)slot,
                           slot % 2 ? TY_FLOAT32 : TY_FLOAT64, 2, (int64_t[]){17, 17}, -1, 3));
}

static void finish(machine *m)
{
    for (int slot = 0; slot < SLOTS; slot++)
        ty_release(m->slots[slot]);
    free_context_without_leaks(m->context);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    choices input = {bytes, bytes + length};
    machine reference, subject;
    start(&reference, false, 1);
    start(&subject, true, 1 + choose(&input, 3));
    const int best = (int)ty_get(subject.context, TY_BEST_KERNEL_SET);
    CHECK_OK(ty_set(subject.context, TY_KERNEL_SET, best - choose(&input, best + 1)));
    for (int i = 0; i < MOST_STEPS && input.next < input.end; i++)
        run_step(&reference, &subject, &input);
    for (int slot = 0; slot < SLOTS; slot++)
        check_same_values(&reference, &subject, slot);
    finish(&reference);
    finish(&subject);
    return 0;
}
