#include "place.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "core/memory.h"

struct ty_loan {
    ty_loan *next;
    int64_t bytes;
    char memory[];
};

void ty_complain(const ty_place *place, const char *format, ...)
{
    enum {
        LONGEST_PATH = 400 /* leaves room for the cause */
    };
    char cause[sizeof place->context->error];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    const int64_t cut = ty_max((int64_t)strlen(place->path) - LONGEST_PATH, 0);
    ty_set_error(place->context, "%s: %s%s: %s", place->operation, cut ? "..." : "",
                 place->path + cut, cause);
}

ty_status ty_system_error(const ty_place *place, const char *action)
{
    const int error = errno;
    TY_TRY(ty_check_cancelled(place->context));
    return ty_fail_at(place, TY_SYSTEM_ERROR, "cannot %s: %s", action, strerror(error));
}

void *ty_place_alloc(ty_place *place, int64_t count, size_t bytes_each)
{
    const int64_t bytes = (int64_t)sizeof(ty_loan) + count * (int64_t)bytes_each;
    ty_loan *loan = ty_alloc_zeroed(place->context, bytes);
    if (!loan)
        return NULL;
    loan->next = place->loans;
    loan->bytes = bytes;
    place->loans = loan;
    return loan->memory;
}

char *ty_place_text(ty_place *place, const char *text, size_t length)
{
    char *copy = ty_place_alloc(place, 1, length + 1);
    return copy ? memcpy(copy, text, length) : NULL;
}

void ty_place_free(ty_place *place)
{
    while (place->loans) {
        ty_loan *loan = place->loans;
        place->loans = loan->next;
        ty_free(place->context, loan, loan->bytes);
    }
}
