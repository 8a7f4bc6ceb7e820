/* Libraries that take long to load are opened on first use, so that start-up does not pay. */
#ifndef TY_CORE_LIBRARY_H
#define TY_CORE_LIBRARY_H

#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

/* The library is never unloaded. On failure, dlerror tells why. */
static inline void *ty_open_library(const char *path)
{
    return dlopen(path, RTLD_NOW | RTLD_NODELETE);
}

/* Sets the function pointer at `slot`. */
static inline bool ty_find_function(void *slot, void *library, const char *symbol)
{
    void *address = dlsym(library, symbol);
    memcpy(slot, (const void *)&address, sizeof address);
    return address != NULL;
}

#endif
