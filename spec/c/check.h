/* What the C tests share. A failed check names its line and ends the test. */
#ifndef TY_SPEC_CHECK_H
#define TY_SPEC_CHECK_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tycho/tycho.h"

static inline void check(bool holds, const char *file, int line, const char *text)
{
    if (holds)
        return;
    (void)fprintf(stderr, "%s:%d: failed: %s\n", file, line, text);
    abort();
}

#define CHECK(condition) check(condition, __FILE__, __LINE__, #condition)
#define CHECK_OK(call) check((call) == TY_OK, __FILE__, __LINE__, #call)

/* `call` gives a status other than TY_OK, after which `message` contains `text`. */
#define CHECK_FAILS(call, message, text) \
    (CHECK((call) != TY_OK), check(strstr(message, text) != NULL, __FILE__, __LINE__, message))

#endif
