#include <string.h>

#include "program.h"

static const void *load_periodic(const ty_reader *reader, const ty_step *step, ty_step_state *state,
                                 char *buffer, int64_t start)
{
    if (state->loaded < 0) {
        ty_track_gather(&step->track, reader->context->isa, buffer, 0,
                        ty_min(reader->size, TY_BLOCK + step->period - 1));
        state->loaded = 0;
    }
    const int64_t phase = step->period == 1 || start == 0 ? 0 : start % step->period;
    return buffer + phase * step->track.element_bytes;
}

/* The buffer holds room for one block and then the window. A block that straddles two windows has
 * its first part moved to just before the new window. */
static const void *load_window(const ty_reader *reader, const ty_step *step, ty_step_state *state,
                               char *buffer, int64_t start, int64_t n)
{
    const int64_t bytes = step->track.element_bytes;
    const ty_isa isa = reader->context->isa;
    char *window = buffer + TY_BLOCK * bytes;
    const int64_t first = (start + n - 1) / step->period * step->period;
    char *block = window + (start - first) * bytes;
    if (start < first && state->loaded == first - step->period)
        memcpy(block, block + step->period * bytes, (size_t)((first - start) * bytes));
    else if (start < first)
        ty_track_gather(&step->track, isa, block, start, first - start);
    if (state->loaded != first)
        ty_track_gather(&step->track, isa, window, first,
                        ty_min(step->period, reader->size - first));
    state->loaded = first;
    return block;
}

static const void *load_strided(const ty_reader *reader, const ty_step *step, char *buffer,
                                int64_t start, int64_t n)
{
    const char *span = ty_track_span(&step->track, start, n);
    if (span)
        return span;
    ty_track_gather(&step->track, reader->context->isa, buffer, start, n);
    return buffer;
}

static ty_step_state *states_of(const ty_reader *reader, int worker)
{
    return (ty_step_state *)(reader->scratch + worker * reader->worker_bytes);
}

/* Runs the program for one block. The last kernel writes to `out` unless that is NULL. */
static const void *run(const ty_reader *reader, int worker, void *out, int64_t start, int64_t n)
{
    ty_step_state *states = states_of(reader, worker);
    for (int i = 0; i < reader->step_count; i++) {
        const ty_step *step = &reader->steps[i];
        if (step->kind == TY_STEP_CONTIGUOUS) {
            states[i].block = step->track.data + start * step->track.element_bytes;
            continue;
        }
        char *buffer = (char *)states + step->buffer;
        if (step->kind == TY_STEP_KERNEL) {
            void *result = out && i == reader->outputs[0] ? out : buffer;
            step->kernel(result, states[step->inputs[0]].block, states[step->inputs[1]].block,
                         states[step->inputs[2]].block, n);
            states[i].block = result;
        } else if (step->kind == TY_STEP_PERIODIC) {
            states[i].block = load_periodic(reader, step, &states[i], buffer, start);
        } else if (step->kind == TY_STEP_WINDOW) {
            states[i].block = load_window(reader, step, &states[i], buffer, start, n);
        } else {
            states[i].block = load_strided(reader, step, buffer, start, n);
        }
    }
    return states[reader->outputs[0]].block;
}

const void *ty_reader_block(const ty_reader *reader, int worker, int64_t start, int64_t n)
{
    return run(reader, worker, NULL, start, n);
}

const void *ty_reader_other(const ty_reader *reader, int worker, int index)
{
    return states_of(reader, worker)[reader->outputs[index]].block;
}

void ty_reader_copy(const ty_reader *reader, int worker, void *out, int64_t start, int64_t n)
{
    const ty_step *last = &reader->steps[reader->outputs[0]];
    const int64_t bytes = ty_dtype_bytes(last->dtype);
    if (last->kind == TY_STEP_WINDOW || last->kind == TY_STEP_STRIDED ||
        (last->kind == TY_STEP_PERIODIC && (last->period == 1 || n <= TY_BLOCK))) {
        ty_track_gather(&last->track, reader->context->isa, out, start, n);
        return;
    }
    for (int64_t done = 0; done < n; done += reader->span) {
        const int64_t count = ty_min(reader->span, n - done);
        char *place = (char *)out + done * bytes;
        const void *block = run(reader, worker, place, start + done, count);
        if (block != place)
            memcpy(place, block, (size_t)(count * bytes));
    }
}

int64_t ty_reader_grain(const ty_reader *reader)
{
    const ty_step *last = &reader->steps[reader->outputs[0]];
    const bool transposes =
        (last->kind == TY_STEP_WINDOW || last->kind == TY_STEP_STRIDED) && last->period > 0;
    return transposes ? 2 * last->period : TY_BLOCK;
}
