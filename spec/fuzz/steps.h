/* The steps that calls.c makes programs of. Each is one call of the C API, with chosen arguments.
 */
#ifndef TY_SPEC_STEPS_H
#define TY_SPEC_STEPS_H

#include "fuzz.h"

enum {
    SLOTS = 8,
    MOST_ELEMENTS = 100000,
    MOST_HELPERS = 16
};

typedef struct {
    ty_context *context;
    ty_tensor *slots[SLOTS]; /* the program's variables */
    choices input;
    ty_tensor *result;
    ty_tensor *helpers[MOST_HELPERS]; /* made for one step, and released after it */
    int helper_count;
    bool starved; /* a helper could not be made */
} machine;

typedef struct {
    /* If it fails it has changed nothing, so it can be repeated. */
    ty_status (*run)(machine *m);
    bool same_on_every_kernel_set;
} step;

extern const step steps[];
extern const int step_count;

#endif
