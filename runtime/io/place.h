/* The file that an operation works on: what its messages name, and memory that lasts as long. */
#ifndef TY_IO_PLACE_H
#define TY_IO_PLACE_H

#include <inttypes.h>
#include <stddef.h>

#include "core/tensor.h"

typedef struct ty_loan ty_loan;

typedef struct {
    ty_context *context;
    const char *operation, *path;
    ty_loan *loans;
} ty_place;

/* Leaves the message "operation: path: ...". An argument may be the previous message. */
__attribute__((format(printf, 2, 3), cold)) void ty_complain(const ty_place *place,
                                                             const char *format, ...);

#define ty_fail_at(place, status, ...) (ty_complain(place, __VA_ARGS__), (status))
#define ty_bad_file(place, ...) ty_fail_at(place, TY_BAD_FILE, __VA_ARGS__)

/* Reports errno as the reason why one cannot do `action`. */
ty_status ty_system_error(const ty_place *place, const char *action);

/* Zeroed memory that ty_place_free takes back. NULL means TY_OUT_OF_MEMORY. */
void *ty_place_alloc(ty_place *place, int64_t count, size_t bytes_each);

/* A terminated copy in such memory. */
char *ty_place_text(ty_place *place, const char *text, size_t length);

void ty_place_free(ty_place *place);

#endif
