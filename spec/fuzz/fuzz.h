/* What the fuzz targets share. docs/testing.md says how to run them. */
#ifndef TY_SPEC_FUZZ_H
#define TY_SPEC_FUZZ_H

#include "spec/c/check.h"

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

/* Each target defines this. It aborts if it finds a fault. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

/* An input that is read as a series of choices. Past its end, each is 0. */
typedef struct {
    const uint8_t *next, *end;
} choices;

/* A number below `count`, which is at most 256. */
static inline int choose(choices *input, int count)
{
    return input->next < input->end ? *input->next++ % count : 0;
}

#define CHOOSE_FROM(input, array) ((array)[choose(input, COUNT(array))])

static inline uint64_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state ^ *state >> 29;
}

/* A context without a cache, so that each block comes from the system and goes back to it. */
ty_context *new_uncached_context(void);

/* Frees such a context, and checks that nothing in it has leaked. */
void free_context_without_leaks(ty_context *context);

/* Lets `count` allocations succeed, and refuses the next. */
void refuse_allocation_after(int64_t count);

/* Refuses nothing more, and tells whether anything was refused. */
bool stop_refusing(void);

/* Evaluates `call` with each of its allocations refused in turn, until it gets past them all. */
#define WITH_EACH_ALLOCATION_REFUSED(status, call)            \
    for (int64_t allowed = 0;; allowed++) {                   \
        refuse_allocation_after(allowed);                     \
        (status) = (call);                                    \
        if (!stop_refusing() || (status) != TY_OUT_OF_MEMORY) \
            break;                                            \
    }

#endif
