/* Bytes to be read in order: from a file, a pipe, gzip, or a member of an archive. Every parser
 * reads through this, and trusts no size that it has not compared with `most`. */
#ifndef TY_IO_INPUT_H
#define TY_IO_INPUT_H

#include "place.h"

enum {
    TY_HEAD_BYTES = 16
};

typedef struct ty_input ty_input;

struct ty_input {
    const ty_place *place;
    int descriptor;
    bool rewinds;
    int64_t size; /* of a plain file, which can be read at any position; otherwise -1 */
    int64_t most; /* no more bytes than this can come */
    int64_t position;
    /* For all but plain files. Gives fewer bytes only at the end. */
    ty_status (*pull)(ty_input *input, char *out, int64_t bytes, int64_t *got);
    void *stream;
    /* The first bytes, which tell the format. They are still to be read. */
    char head[TY_HEAD_BYTES];
    int64_t head_bytes;
};

/* The most that deflate can make of so many bytes. */
static inline int64_t ty_inflated_bound(int64_t bytes)
{
    return ty_min(bytes, INT64_MAX / 2048) * 1032 + 1032;
}

/* Call ty_input_close whatever this gives. */
ty_status ty_input_open(ty_input *input, const ty_place *place, const char *path);
void ty_input_close(ty_input *input);

/* Gives fewer bytes only at the end. */
ty_status ty_input_some(ty_input *input, void *out, int64_t bytes, int64_t *got);

/* Fails if the input ends first; `what` names the part that is being read. */
ty_status ty_input_read(ty_input *input, void *out, int64_t bytes, const char *what);

/* Goes forward, or anywhere if the input `rewinds`. */
ty_status ty_input_seek(ty_input *input, int64_t position);

/* Fails unless the input ends at `position`. This is also what checks a stream's checksum. */
ty_status ty_input_end(ty_input *input, int64_t position);

/* Makes an unread input a plain file, by copying a stream to a temporary one that has no name. */
ty_status ty_input_spool(ty_input *input);

#endif
