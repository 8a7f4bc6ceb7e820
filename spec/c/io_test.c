/* Files as a C host reads and writes them. */
#include <unistd.h>

#include "check.h"

enum {
    ROWS = 300000
};

static void refuses_bad_arguments(ty_context *context, const char *path)
{
    ty_file *file;
    ty_tensor *x = NULL;
    const char *message = ty_error(context);
    CHECK_FAILS(ty_open(context, NULL, path, NULL), message, "NULL");
    CHECK_FAILS(ty_open(context, &file, NULL, NULL), message, "the path is empty");
    CHECK_FAILS(ty_open(context, &file, path, &(ty_open_options){.format = 9}), message, "valid");
    CHECK_FAILS(ty_open(context, &file, path, &(ty_open_options){.name_count = 1}), message,
                "valid");
    CHECK_FAILS(ty_next(context, &x, NULL), message, "NULL");
    CHECK_FAILS(ty_save(context, path, 1, NULL, &(ty_save_options){.format = TY_NPY}), message,
                "NULL");
    CHECK_FAILS(ty_save(context, path, 1, &x, &(ty_save_options){.format = TY_NPY}), message,
                "NULL");
    ty_close(NULL);
}

/* Each call first gets too little memory, and is tried again with more. */
#define UNTIL_IT_FITS(call)                                                                 \
    for (int64_t spare = 1;; spare *= 4) {                                                  \
        CHECK_OK(ty_set(context, TY_MEMORY_LIMIT, ty_get(context, TY_LIVE_BYTES) + spare)); \
        const ty_status status = (call);                                                    \
        CHECK_OK(ty_set(context, TY_MEMORY_LIMIT, 0));                                      \
        if (status == TY_OK)                                                                \
            break;                                                                          \
        CHECK(status == TY_OUT_OF_MEMORY);                                                  \
    }

static void loses_nothing_when_memory_runs_out(ty_context *context, const char *path,
                                               ty_format format)
{
    static int64_t values[ROWS], back[ROWS];
    for (int64_t i = 0; i < ROWS; i++)
        values[i] = i * 7;
    memset(back, 0, sizeof back);
    ty_tensor *x;
    CHECK_OK(ty_new(context, &x, TY_INT64, 1, &(int64_t){ROWS}, values));
    const char *name = "x";
    const ty_save_options saving = {.format = format, .names = format == TY_NPY ? NULL : &name};
    UNTIL_IT_FITS(ty_save(context, path, 1, &x, &saving));
    ty_release(x);

    ty_file *file;
    const ty_open_options reading = {.chunk = 70000};
    UNTIL_IT_FITS(ty_open(context, &file, path, &reading));
    CHECK(file->format == format && file->entry_count == 1 && file->entries->shape[0] == ROWS);
    do {
        UNTIL_IT_FITS(ty_next(context, &x, file));
        if (x)
            CHECK_OK(ty_read(context, back + file->offset, TY_INT64, x));
        ty_release(x);
    } while (file->entry >= 0);
    ty_close(file);
    CHECK(memcmp(values, back, sizeof back) == 0);
    CHECK(ty_get(context, TY_LIVE_BYTES) == 0);
}

int main(void)
{
    char path[] = "io_test-XXXXXX";
    CHECK(close(mkstemp(path)) == 0);
    ty_context *context;
    CHECK_OK(ty_context_new(&context));
    refuses_bad_arguments(context, path);
    for (ty_format format = TY_NPY; format < TY_FORMAT_COUNT; format++)
        loses_nothing_when_memory_runs_out(context, path, format);

    ty_file *outliving;
    CHECK_OK(ty_open(context, &outliving, path, NULL));
    ty_context_free(context);
    ty_close(outliving);
    CHECK(unlink(path) == 0);
    return 0;
}
