/* Writes a file so that nobody sees it half done. The bytes go to a file without a name, in the
 * target's folder, which takes the target's place only when it is complete. Pipes and devices
 * cannot be replaced, and are written directly. */
#ifndef TY_IO_OUTPUT_H
#define TY_IO_OUTPUT_H

#include <limits.h>

#include "place.h"

typedef struct {
    ty_place *place;
    int descriptor;
    void *deflater; /* NULL unless it is gzip */
    char *buffer;   /* joins small writes */
    int64_t buffered;
    bool direct, replaces;
    char target[PATH_MAX];    /* where the path's symbolic links lead */
    char temporary[PATH_MAX]; /* the new file's name, once it has one */
} ty_output;

/* Call ty_output_close whatever this gives. */
ty_status ty_output_open(ty_output *output, ty_place *place, const char *path, bool gzip);

ty_status ty_output_write(ty_output *output, const void *bytes, int64_t count);

/* As lseek, for a file that is neither direct nor gzip. */
ty_status ty_output_seek(ty_output *output, int64_t offset, int whence, int64_t *position);

/* Puts the file in place if `status` is TY_OK, and otherwise discards it. Gives the outcome. */
ty_status ty_output_close(ty_output *output, ty_status status);

/* Sets errno on failure. A closed pipe or a limit on file size is a failure, and not a signal. */
bool ty_write_fully(int descriptor, const void *bytes, int64_t count);

#endif
