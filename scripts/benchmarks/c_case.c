/* Runs one case through the C API. Its arguments are the file for the answer, and the inputs. */
#include <stdio.h>
#include <stdlib.h>

#include "serve.h"
#include "tycho/tycho.h"

enum {
    MAX_INPUTS = 16
};

/* Generated from the case's code. */
ty_status bench_case(ty_context *context, ty_tensor **result, ty_tensor **inputs);

static ty_context *context;
static ty_tensor *inputs[MAX_INPUTS];

static void require(ty_status status)
{
    if (status != TY_OK) {
        fprintf(stderr, "%s\n", context ? ty_error(context) : "out of memory");
        exit(1);
    }
}

static ty_tensor *stored_result(void)
{
    ty_tensor *result = NULL;
    require(bench_case(context, &result, inputs));
    require(ty_eval(context, result));
    return result;
}

int bench_prepare(char **arguments)
{
    require(ty_context_new(&context));
    for (int i = 0; i < MAX_INPUTS && arguments[i + 1]; i++) {
        ty_file *file = NULL;
        require(ty_open(context, &file, arguments[i + 1], NULL));
        require(ty_next(context, &inputs[i], file));
        ty_close(file);
    }
    ty_tensor *answer = stored_result();
    require(ty_save(context, arguments[0], 1, &answer, NULL));
    ty_release(answer);
    return 1;
}

void bench_call(void)
{
    ty_release(stored_result());
}
