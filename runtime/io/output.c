#include "output.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

#include "core/memory.h"

enum {
    PIECE = 8 << 20, /* between checks for cancellation */
    BUFFER_BYTES = 128 << 10,
    MOST_LINKS = 40
};

bool ty_write_fully(int descriptor, const void *bytes, int64_t count)
{
    sigset_t fatal, before;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &before);
    /* Room that is set aside at once takes less time to fill. If none can be, write decides. */
    if (count >= 1 << 20)
        fallocate(descriptor, FALLOC_FL_KEEP_SIZE, lseek(descriptor, 0, SEEK_CUR), count);
    int error = 0;
    for (int64_t done = 0; done < count && !error;) {
        const ssize_t wrote = write(descriptor, (const char *)bytes + done, (size_t)(count - done));
        if (wrote >= 0)
            done += wrote;
        else if (errno != EINTR)
            error = errno;
    }
    if (error == EPIPE || error == EFBIG)
        sigtimedwait(&fatal, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = error;
    return !error;
}

/* Writes the path of `name` in the folder that holds `path`. */
static bool beside(char out[PATH_MAX], const char *path, const char *name)
{
    const char *slash = name[0] == '/' ? NULL : strrchr(path, '/');
    const size_t folder = slash ? (size_t)(slash + 1 - path) : 0;
    if (folder + strlen(name) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }
    memmove(out, path, folder);
    memcpy(out + folder, name, strlen(name) + 1);
    return true;
}

/* Unlike realpath, this also follows a link to a file that does not exist yet. */
static bool follow_links(char target[PATH_MAX], const char *path)
{
    char link[PATH_MAX];
    bool fits = beside(target, "", path);
    for (int depth = 0; fits && depth < MOST_LINKS; depth++) {
        const ssize_t length = readlink(target, link, sizeof link - 1);
        if (length < 0)
            return true;
        link[length] = '\0';
        fits = beside(target, target, link);
        errno = fits ? ELOOP : errno;
    }
    return false;
}

static bool choose_temporary_name(char out[PATH_MAX], const char *target)
{
    uint64_t random;
    char name[32];
    if (getentropy(&random, sizeof random) != 0)
        return false;
    (void)snprintf(name, sizeof name, ".tycho-%016" PRIx64, random);
    return beside(out, target, name);
}

static bool create(ty_output *output, mode_t mode)
{
    char path[PATH_MAX];
    if (!beside(path, output->target, "."))
        return false;
    if (access("/proc/self/fd", X_OK) == 0) /* the only way to name the file later */
        output->descriptor = open(path, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
    if (output->descriptor >= 0)
        return true;
    /* Some file systems, such as NFS, have no files without names. */
    if (!choose_temporary_name(path, output->target))
        return false;
    output->descriptor = open(path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
    return output->descriptor >= 0 && beside(output->temporary, "", path);
}

/* With an access control list, the group's bits are only a ceiling, so the list must come too. */
static bool inherit_list(int descriptor, const char *path)
{
    static const char name[] = "system.posix_acl_access";
    char list[4096];
    const ssize_t length = getxattr(path, name, list, sizeof list);
    if (length >= 0)
        return fsetxattr(descriptor, name, list, (size_t)length, 0) == 0;
    const bool fits = errno != ERANGE;
    fremovexattr(descriptor, name); /* the folder's default */
    return fits;
}

static bool inherit_access(int descriptor, const struct stat *old)
{
    /* Only root can give a file away. Under another group, the old group's rights must not hold. */
    const bool same_group = fchown(descriptor, old->st_uid, old->st_gid) == 0 ||
                            fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
    /* A file system without permissions refuses with EPERM. */
    return fchmod(descriptor, old->st_mode & (same_group ? 0777 : 0707)) == 0 || errno == EPERM;
}

static bool open_descriptor(ty_output *output, const char *path)
{
    struct stat old;
    const bool standard = strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
    output->replaces = !standard && stat(path, &old) == 0;
    const bool is_open = strcmp(path, "/dev/stderr") == 0 || strncmp(path, "/dev/fd/", 8) == 0;
    output->direct = standard || is_open || (output->replaces && !S_ISREG(old.st_mode));
    if (output->direct) {
        output->descriptor = standard ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                                      : open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
        return output->descriptor >= 0;
    }
    if (!follow_links(output->target, path))
        return false;
    if (!output->replaces)
        return create(output, 0666);
    return faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0 && create(output, 0600) &&
           inherit_list(output->descriptor, path) && inherit_access(output->descriptor, &old);
}

ty_status ty_output_open(ty_output *output, ty_place *place, const char *path, bool gzip)
{
    enum {
        GZIP_WINDOW = 16 + MAX_WBITS,
        MEMORY_LEVEL = 8
    };
    *output = (ty_output){.place = place, .descriptor = -1};
    if (!(output->buffer = ty_alloc(place->context, BUFFER_BYTES)))
        return TY_OUT_OF_MEMORY;
    if (!open_descriptor(output, path))
        return ty_system_error(place, "write");
    if (!gzip)
        return TY_OK;
    z_stream *stream = ty_place_alloc(place, 1, sizeof *stream);
    if (!stream || deflateInit2(stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW,
                                MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        return ty_fail_at(place, TY_OUT_OF_MEMORY, "out of memory");
    output->deflater = stream;
    return TY_OK;
}

static bool write_deflated(ty_output *output, const void *bytes, int64_t count, int mode)
{
    z_stream *stream = output->deflater;
    unsigned char packed[32 << 10];
    stream->next_in = bytes;
    stream->avail_in = (unsigned)count;
    bool written;
    do {
        stream->next_out = packed;
        stream->avail_out = sizeof packed;
        deflate(stream, mode);
        written = ty_write_fully(output->descriptor, packed, stream->next_out - packed);
    } while (written && stream->avail_out == 0);
    stream->next_out = NULL;
    return written;
}

static ty_status pass_on(ty_output *output, const void *bytes, int64_t count)
{
    for (int64_t done = 0; done < count; done += PIECE) {
        TY_TRY(ty_check_cancelled(output->place->context));
        const char *piece = (const char *)bytes + done;
        const int64_t length = ty_min(PIECE, count - done);
        if (!(output->deflater ? write_deflated(output, piece, length, Z_NO_FLUSH)
                               : ty_write_fully(output->descriptor, piece, length)))
            return ty_system_error(output->place, "write");
    }
    return TY_OK;
}

static ty_status flush(ty_output *output)
{
    const int64_t count = output->buffered;
    output->buffered = 0;
    return pass_on(output, output->buffer, count);
}

ty_status ty_output_write(ty_output *output, const void *bytes, int64_t count)
{
    if (count > BUFFER_BYTES - output->buffered)
        TY_TRY(flush(output));
    if (count > BUFFER_BYTES / 2 && output->buffered == 0)
        return pass_on(output, bytes, count);
    if (count > 0)
        memcpy(output->buffer + output->buffered, bytes, (size_t)count);
    output->buffered += count;
    return TY_OK;
}

ty_status ty_output_seek(ty_output *output, int64_t offset, int whence, int64_t *position)
{
    TY_TRY(flush(output));
    *position = lseek(output->descriptor, offset, whence);
    return *position < 0 ? ty_system_error(output->place, "write") : TY_OK;
}

static bool link_as(const ty_output *output, const char *path)
{
    char self[32];
    (void)snprintf(self, sizeof self, "/proc/self/fd/%d", output->descriptor);
    return linkat(AT_FDCWD, self, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

static bool commit(ty_output *output)
{
    if (output->deflater && !write_deflated(output, NULL, 0, Z_FINISH))
        return false;
    if (output->direct)
        return true;
    /* The old contents may go only once the new ones would survive a power cut. Network file
     * systems also report a full disk only now. */
    if ((output->replaces || output->temporary[0]) && fsync(output->descriptor) != 0)
        return false;
    if (!output->temporary[0]) {
        char path[PATH_MAX];
        if (!output->replaces && link_as(output, output->target))
            return true;
        if (!choose_temporary_name(path, output->target) || !link_as(output, path))
            return false;
        beside(output->temporary, "", path);
    }
    return rename(output->temporary, output->target) == 0;
}

ty_status ty_output_close(ty_output *output, ty_status status)
{
    if (status == TY_OK)
        status = flush(output);
    ty_free(output->place->context, output->buffer, BUFFER_BYTES);
    if (status == TY_OK && !commit(output))
        status = ty_system_error(output->place, "write");
    if (status != TY_OK && output->temporary[0])
        unlink(output->temporary);
    if (output->deflater)
        deflateEnd(output->deflater);
    if (output->descriptor >= 0)
        close(output->descriptor);
    return status;
}
