/* What cmake/embed.cmake compiles in. Each list ends with a NULL name. */
#ifndef TY_HOST_EMBEDDED_H
#define TY_HOST_EMBEDDED_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *name; /* without its ty_ */
    const char *result, *parameters;
    void (*address)(void);
    bool is_confined; /* it reaches nothing but the context and its tensors */
} ty_embedded_function;

typedef struct {
    const char *name, *text;
} ty_embedded_text;

/* The public headers' types and enums, for ffi.cdef. */
extern const char ty_embedded_types[];
extern const ty_embedded_function ty_embedded_functions[];

/* The source of each module. */
extern const ty_embedded_text ty_embedded_modules[];

typedef struct {
    const char *bytes;
    size_t length;
} ty_embedded_bytes;

/* The same modules in the same order, compiled by the build's LuaJIT. This list has no end mark. */
extern const ty_embedded_bytes ty_embedded_bytecode[];

/* The module that defines each field of `ty`, sorted by field. */
extern const ty_embedded_text ty_embedded_exports[];

/* The source of each script in scripts/commands/. */
extern const ty_embedded_text ty_embedded_commands[];

#endif
