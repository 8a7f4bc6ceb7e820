/* A libFuzzer target for every reader. With Tycho built by Clang in BUILD, with
 * -DTYCHO_SANITIZE=address,undefined,fuzzer-no-link:
 *
 *     clang -fsanitize=address,undefined,fuzzer -Iruntime/include -IBUILD/generated/include \
 *         spec/fuzz/files.c -LBUILD/lib -Wl,-rpath,BUILD/lib -ltycho -o fuzz
 *     mkdir corpus && ./fuzz corpus spec/files/fixtures
 *
 * The input is a file, and its length chooses the options. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tycho/tycho.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    const int descriptor = memfd_create("input", 0);
    ty_context *context;
    if (write(descriptor, bytes, length) != (ssize_t)length || ty_context_new(&context) != TY_OK)
        abort();
    ty_set(context, TY_MEMORY_LIMIT, 256 << 20);
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    const ty_open_options options = {.chunk = length % 2 ? 3 : 0,
                                     .csv = {.ragged = (int32_t)(length % 3),
                                             .decimal = length % 5 ? '\0' : ',',
                                             .totals = length % 7 ? TY_GUESSED : TY_PRESENT,
                                             .skips = length % 11 == 0}};
    ty_file *file;
    if (ty_open(context, &file, path, &options) == TY_OK) {
        ty_tensor *values;
        while (ty_next(context, &values, file) == TY_OK && values)
            ty_release(values);
        ty_close(file);
    }
    ty_context_free(context);
    close(descriptor);
    return 0;
}
