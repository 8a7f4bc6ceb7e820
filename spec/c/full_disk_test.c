/* Saves that run out of room at one place after another. A limit on file size stands in for a full
 * disk: both cut a write short, and fail the next. */
#include <dirent.h>
#include <sys/resource.h>
#include <unistd.h>

#include "check.h"

static const char old_contents[] = "old";

static int count_entries(const char *path)
{
    DIR *folder = opendir(path);
    CHECK(folder);
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
    closedir(folder);
    return count;
}

static ty_status save_within(ty_context *context, rlim_t room, const char *path, ty_tensor *x)
{
    const bool single = strstr(path, ".npy");
    const ty_save_options options = {.names = single ? NULL : (const char *[]){"a", "b"},
                                     .compress = strstr(path, "deflated")};
    struct rlimit before;
    CHECK(getrlimit(RLIMIT_FSIZE, &before) == 0);
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){room, before.rlim_max}) == 0);
    const ty_status status =
        ty_save(context, path, single ? 1 : 2, (ty_tensor *[]){x, x}, &options);
    CHECK(setrlimit(RLIMIT_FSIZE, &before) == 0);
    return status;
}

static void check_old(const char *path)
{
    char found[16];
    FILE *file = fopen(path, "rb");
    CHECK(file && fread(found, 1, sizeof found, file) == sizeof old_contents && fclose(file) == 0);
    CHECK(memcmp(found, old_contents, sizeof old_contents) == 0);
}

static void check_new(ty_context *context, const char *path, int64_t size, const double *values)
{
    ty_file *file;
    double *back = malloc((size_t)size * sizeof *back);
    CHECK(back);
    CHECK_OK(ty_open(context, &file, path, NULL));
    CHECK(file->entry_count > 0);
    for (int64_t i = 0; i <= file->entry_count; i++) {
        ty_tensor *x;
        CHECK_OK(ty_next(context, &x, file));
        if (i == file->entry_count)
            break;
        CHECK(ty_size(x) == size && ty_read(context, back, TY_FLOAT64, x) == TY_OK);
        CHECK(memcmp(back, values, (size_t)size * sizeof *back) == 0);
        ty_release(x);
    }
    ty_close(file);
    free(back);
}

static void runs_out_of_room(ty_context *context, const char *path, bool replaces, int64_t size,
                             rlim_t step)
{
    ty_tensor *x;
    void *values;
    CHECK_OK(ty_random(context, &x, TY_NORMAL, 1, 0, TY_FLOAT64, 1, &size, 0, 1));
    CHECK_OK(ty_expose(context, &values, x, false));
    if (replaces)
        CHECK_OK(ty_save_bytes(context, path, old_contents, sizeof old_contents));
    const int64_t live = ty_get(context, TY_LIVE_BYTES);
    const int descriptors = count_entries("/proc/self/fd");
    rlim_t room = 0;
    for (; save_within(context, room, path, x) != TY_OK; room += step) {
        check(strstr(ty_error(context), "cannot write: File too large"), __FILE__, __LINE__,
              ty_error(context));
        CHECK(count_entries(".") == replaces && count_entries("/proc/self/fd") == descriptors);
        CHECK(ty_get(context, TY_LIVE_BYTES) == live);
        if (replaces)
            check_old(path);
    }
    CHECK(room > 0);
    check_new(context, path, size, values);
    CHECK(unlink(path) == 0 && count_entries(".") == 0);
    ty_release(x);
}

int main(void)
{
    static const char *const paths[] = {"x.npy",         "x.npy.gz", "stored.npz", "deflated.npz",
                                        "x.safetensors", "x.csv",    "x.csv.gz"};
    char folder[] = "full_disk_test-XXXXXX";
    CHECK(mkdtemp(folder) && chdir(folder) == 0);
    ty_context *context;
    CHECK_OK(ty_context_new(&context));
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        runs_out_of_room(context, paths[i], true, 3, 1);
        runs_out_of_room(context, paths[i], false, 10000, 30011); /* several buffers long */
    }
    ty_context_free(context);
    CHECK(chdir("..") == 0 && rmdir(folder) == 0);
    return 0;
}
