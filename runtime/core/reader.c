#include <string.h>

#include "program.h"

static const void *load_periodic(const ty_reader *reader, const ty_step *step, int64_t *loaded,
                                 char *buffer, int64_t start)
{
    if (*loaded < 0) {
        ty_track_gather(&step->track, reader->context->isa, buffer, 0,
                        ty_min(reader->size, TY_BLOCK + step->period - 1));
        *loaded = 0;
    }
    const int64_t phase = step->period == 1 || start == 0 ? 0 : start % step->period;
    return buffer + phase * step->track.element_bytes;
}

/* The buffer holds room for one block and then the window. A block that straddles two windows has
 * its first part moved to just before the new window. */
static const void *load_window(const ty_reader *reader, const ty_step *step, int64_t *loaded,
                               char *buffer, int64_t start, int64_t n)
{
    const int64_t bytes = step->track.element_bytes;
    const ty_isa isa = reader->context->isa;
    char *window = buffer + TY_BLOCK * bytes;
    const int64_t first = (start + n - 1) / step->period * step->period;
    char *block = window + (start - first) * bytes;
    if (start < first && *loaded == first - step->period)
        memcpy(block, block + step->period * bytes, (size_t)((first - start) * bytes));
    else if (start < first)
        ty_track_gather(&step->track, isa, block, start, first - start);
    if (*loaded != first)
        ty_track_gather(&step->track, isa, window, first,
                        ty_min(step->period, reader->size - first));
    *loaded = first;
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

/* Runs the program for one block. The last kernel writes to `out` unless that is NULL. */
static const void *run(const ty_reader *reader, int worker, void *out, int64_t start, int64_t n)
{
    const ty_worker_state state = ty_state_of_worker(reader, worker);
    const void **blocks = state.blocks;
    for (int i = 0; i < reader->step_count; i++) {
        const ty_step *step = &reader->steps[i];
        if (step->kind == TY_STEP_CONTIGUOUS) {
            blocks[i] = step->track.data + start * step->track.element_bytes;
            continue;
        }
        char *buffer = (char *)blocks + step->buffer;
        void *result = out && i == reader->outputs[0] ? out : buffer;
        if (step->kind == TY_STEP_CHAIN) {
            ty_chain_kernels(reader->context->isa)
                ->run[step->dtype](result, blocks[step->inputs[0]], step->links, step->link_count,
                                   blocks, n);
            blocks[i] = result;
        } else if (step->kind == TY_STEP_KERNEL) {
            step->kernel(result, blocks[step->inputs[0]], blocks[step->inputs[1]],
                         blocks[step->inputs[2]], n);
            blocks[i] = result;
        } else if (step->kind == TY_STEP_PERIODIC) {
            blocks[i] = load_periodic(reader, step, &state.loaded[i], buffer, start);
        } else if (step->kind == TY_STEP_WINDOW) {
            blocks[i] = load_window(reader, step, &state.loaded[i], buffer, start, n);
        } else {
            blocks[i] = load_strided(reader, step, buffer, start, n);
        }
    }
    return blocks[reader->outputs[0]];
}

const void *ty_reader_block(const ty_reader *reader, int worker, int64_t start, int64_t n)
{
    return run(reader, worker, NULL, start, n);
}

const void *ty_reader_other(const ty_reader *reader, int worker, int index)
{
    return ty_state_of_worker(reader, worker).blocks[reader->outputs[index]];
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
    const int64_t span = reader->unbuffered ? n : TY_BLOCK;
    for (int64_t done = 0; done < n; done += span) {
        const int64_t count = ty_min(span, n - done);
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
