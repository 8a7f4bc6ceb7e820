#include "input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "core/parallel.h"
#include "output.h"

enum {
    PIECE = 2 << 20, /* a huge page, so that no two threads wait for the same one */
    GZIP_BUFFER_BYTES = 128 << 10,
    PASSING_BYTES = 32 << 10
};

typedef struct {
    int descriptor;
    char *out;
    int64_t position, bytes, piece;
    atomic_int error; /* an errno */
} read_job;

static void read_piece(void *argument, int worker, int64_t piece)
{
    (void)worker;
    read_job *job = argument;
    const int64_t end = ty_min(job->bytes, (piece + 1) * job->piece);
    for (int64_t done = piece * job->piece; done < end;) {
        const ssize_t got =
            pread(job->descriptor, job->out + done, (size_t)(end - done), job->position + done);
        if (got > 0) {
            done += got;
        } else if (got == 0 || errno != EINTR) {
            job->error = got == 0 ? ENODATA : errno;
            return;
        }
    }
}

static ty_status read_plain(const ty_input *input, void *out, int64_t bytes)
{
    ty_context *context = input->place->context;
    const int workers = ty_workers_for(context, bytes / 4, 1);
    const int64_t piece = bytes < 4 * PIECE ? ty_ceil_div(bytes, workers) : PIECE;
    read_job job = {input->descriptor, out, input->position, bytes, piece, 0};
    TY_TRY(ty_parallel(context, workers, ty_ceil_div(bytes, piece), read_piece, &job));
    if (job.error == ENODATA)
        return ty_bad_file(input->place, "the file shrank while it was being read");
    errno = job.error;
    return job.error ? ty_system_error(input->place, "read") : TY_OK;
}

/* zlib passes on what is not gzip as it is, so this serves pipes too. */
static ty_status pull_gzip(ty_input *input, char *out, int64_t bytes, int64_t *got)
{
    for (*got = 0; *got < bytes;) {
        TY_TRY(ty_check_cancelled(input->place->context));
        const int count = gzread(input->stream, out + *got, (unsigned)ty_min(bytes - *got, PIECE));
        int error;
        gzerror(input->stream, &error);
        if (error == Z_ERRNO)
            return ty_system_error(input->place, "read");
        if (error != Z_OK)
            return ty_bad_file(input->place, "its gzip data is %s",
                               error == Z_BUF_ERROR ? "cut short" : "damaged");
        if (count <= 0)
            break;
        *got += count;
    }
    return TY_OK;
}

static ty_status open_stream(ty_input *input)
{
    input->most = input->rewinds ? ty_inflated_bound(input->size) : INT64_MAX;
    input->size = -1;
    input->stream = gzdopen(input->descriptor, "rb");
    if (!input->stream)
        return ty_system_error(input->place, "open");
    gzbuffer(input->stream, GZIP_BUFFER_BYTES);
    input->pull = pull_gzip;
    return pull_gzip(input, input->head, TY_HEAD_BYTES, &input->head_bytes);
}

ty_status ty_input_open(ty_input *input, const ty_place *place, const char *path)
{
    const bool standard = strcmp(path, "-") == 0;
    *input = (ty_input){.place = place};
    input->descriptor =
        standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat facts;
    if (input->descriptor < 0 || fstat(input->descriptor, &facts) != 0)
        return ty_system_error(place, "open");
    /* Files that the kernel makes up claim to be empty, and standard input may be partly read. */
    input->rewinds = S_ISREG(facts.st_mode) && facts.st_size > 0 &&
                     (!standard || lseek(input->descriptor, 0, SEEK_CUR) == 0);
    if (!input->rewinds)
        return open_stream(input);
    input->size = input->most = facts.st_size;
    input->head_bytes = ty_min(input->size, TY_HEAD_BYTES);
    TY_TRY(read_plain(input, input->head, input->head_bytes));
    return memcmp(input->head, "\x1f\x8b", 2) == 0 ? open_stream(input) : TY_OK;
}

void ty_input_close(ty_input *input)
{
    if (input->stream)
        gzclose(input->stream);
    else if (input->descriptor >= 0)
        close(input->descriptor);
}

ty_status ty_input_some(ty_input *input, void *out, int64_t bytes, int64_t *got)
{
    const int64_t known = ty_min(bytes, ty_max(input->head_bytes - input->position, 0));
    if (known > 0)
        memcpy(out, input->head + input->position, (size_t)known);
    input->position += known;
    int64_t more = 0;
    if (known < bytes && input->pull) {
        TY_TRY(input->pull(input, (char *)out + known, bytes - known, &more));
    } else if (known < bytes && input->position < input->size) {
        more = ty_min(bytes - known, input->size - input->position);
        TY_TRY(read_plain(input, (char *)out + known, more));
    }
    input->position += more;
    *got = known + more;
    return TY_OK;
}

ty_status ty_input_read(ty_input *input, void *out, int64_t bytes, const char *what)
{
    int64_t got;
    TY_TRY(ty_input_some(input, out, bytes, &got));
    if (got < bytes)
        return ty_bad_file(input->place, "it is cut short: it ends after %" PRId64 " bytes, in %s",
                           input->position, what);
    return TY_OK;
}

ty_status ty_input_seek(ty_input *input, int64_t position)
{
    if (!input->pull) {
        input->position = position;
        return TY_OK;
    }
    if (position < input->position) {
        if (gzrewind(input->stream) != 0)
            return ty_system_error(input->place, "go back");
        input->position = input->head_bytes = 0;
    }
    char passed[PASSING_BYTES];
    while (input->position < position)
        TY_TRY(ty_input_read(input, passed, ty_min(position - input->position, PASSING_BYTES),
                             "the data"));
    return TY_OK;
}

ty_status ty_input_end(ty_input *input, int64_t position)
{
    TY_TRY(ty_input_seek(input, position));
    char extra;
    int64_t got;
    TY_TRY(ty_input_some(input, &extra, 1, &got));
    if (got > 0)
        return ty_bad_file(input->place,
                           "more bytes follow the %" PRId64 " that its header accounts for",
                           position);
    return TY_OK;
}

static ty_status copy_stream(ty_input *input, int descriptor)
{
    char passed[PASSING_BYTES];
    for (int64_t got = 1; got > 0;) {
        TY_TRY(ty_input_some(input, passed, PASSING_BYTES, &got));
        if (!ty_write_fully(descriptor, passed, got))
            return ty_system_error(input->place, "write a temporary copy");
    }
    return TY_OK;
}

ty_status ty_input_spool(ty_input *input)
{
    if (!input->pull)
        return TY_OK;
    const char *folder = getenv("TMPDIR");
    char name[4096];
    (void)snprintf(name, sizeof name, "%s/tycho-XXXXXX", folder && *folder ? folder : "/var/tmp");
    const int descriptor = mkostemp(name, O_CLOEXEC);
    if (descriptor < 0)
        return ty_system_error(input->place, "make a temporary copy");
    unlink(name);
    const ty_status status = copy_stream(input, descriptor);
    const int64_t size = input->position;
    ty_input_close(input);
    *input =
        (ty_input){.place = input->place, .descriptor = descriptor, .size = size, .most = size};
    return status;
}
