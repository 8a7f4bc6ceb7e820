/* The reader and the writer of FORMAT. The input is a file; if it starts with OPTIONS_MARK, a few
 * bytes that choose the options come first.
 *
 * Reading it in chunks must end as reading it whole does, with the same values. So must reading
 * what is saved from those. Some inputs do all this with each allocation refused in turn. */
#include <sys/mman.h>
#include <unistd.h>

#include "core/dtype.h"
#include "fuzz.h"

enum {
    OPTIONS_MARK = 0xFA,
    MOST_ENTRIES = 64, /* whose values are compared */
    MEMORY_LIMIT = 64 << 20
};

typedef struct {
    ty_status status;
    int64_t count;
    ty_dtype dtypes[MOST_ENTRIES];
    uint64_t digests[MOST_ENTRIES]; /* of the bytes of the elements, in the file's order */
} contents;

typedef struct {
    ty_context *context;
    bool starved;
    char copy[64]; /* where to save */
} trial;

#define PERSIST(run, status, call)                     \
    do {                                               \
        if ((run)->starved) {                          \
            WITH_EACH_ALLOCATION_REFUSED(status, call) \
        } else {                                       \
            (status) = (call);                         \
        }                                              \
    } while (0)

static ty_csv_options choose_csv_options(choices *input)
{
    static const char *const missing[] = {"-999", "none"};
    static const char separators[] = {0, ',', ';', '\t', ' ', '|'}, decimals[] = {0, '.', ','};
    static ty_column_type type;
    ty_csv_options csv = {.missing = missing, .types = &type};
    csv.separator = CHOOSE_FROM(input, separators);
    csv.decimal = CHOOSE_FROM(input, decimals);
    const int guesses = choose(input, 81);
    csv.header = guesses % 3;
    csv.units = guesses / 3 % 3;
    csv.totals = guesses / 9 % 3;
    csv.ragged = guesses / 27;
    const int skip = choose(input, 8);
    csv.first_line = skip < 4 ? 0 : skip - 3;
    csv.missing_count = choose(input, COUNT(missing) + 1);
    const int typed = choose(input, 4 * (TY_DTYPE_COUNT + 1));
    csv.type_count = typed % 4 >= 2;
    type = (ty_column_type){typed % 2 ? "a" : NULL, TY_TEXT + typed / 4};
    return csv;
}

/* What ty_next gives has no gaps, and lies in the file's order. */
static void digest(ty_context *context, uint64_t *state, ty_tensor *values)
{
    void *data;
    CHECK_OK(ty_expose(context, &data, values, false));
    for (int64_t i = 0; i < ty_size(values) * ty_dtype_bytes(ty_dtype_of(values)); i++)
        *state = (*state ^ ((const uint8_t *)data)[i]) * 0x100000001b3U + 1;
}

static ty_status save_or_leave_nothing(const trial *run, int64_t count, ty_tensor *const *tensors,
                                       const ty_save_options *options)
{
    const ty_status status = ty_save(run->context, run->copy, count, tensors, options);
    CHECK((access(run->copy, F_OK) == 0) == (status == TY_OK));
    return status;
}

/* Saves nothing where the copy's bytes would rightly differ. */
static void save_copy(const trial *run, const ty_file *file, ty_tensor *const *tensors)
{
    const char *names[MOST_ENTRIES];
    bool is_text[MOST_ENTRIES];
    for (int64_t i = 0; i < file->entry_count; i++) {
        if (file->entries[i].column_major || (FORMAT == TY_CSV && ty_size(tensors[i]) == 0))
            return;
        names[i] = file->entries[i].name;
        is_text[i] = file->entries[i].dtype == TY_TEXT;
    }
    const ty_save_options options = {.format = FORMAT,
                                     .names = FORMAT == TY_NPY ? NULL : names,
                                     .is_text = is_text,
                                     .note_count = file->note_count,
                                     .notes = file->notes};
    ty_status status;
    PERSIST(run, status, save_or_leave_nothing(run, file->entry_count, tensors, &options));
    check(status == TY_OK || status == TY_OUT_OF_MEMORY, __FILE__, __LINE__,
          ty_error(run->context));
}

static contents load(const trial *run, const char *path, const ty_open_options *options, bool saves)
{
    contents found = {0};
    ty_file *file;
    PERSIST(run, found.status, ty_open(run->context, &file, path, options));
    if (found.status != TY_OK)
        return found;
    found.count = file->entry_count;
    ty_tensor *last[MOST_ENTRIES] = {0};
    for (;;) {
        ty_tensor *values = NULL;
        PERSIST(run, found.status, ty_next(run->context, &values, file));
        if (!values)
            break;
        CHECK(file->entry >= 0 && file->entry < file->entry_count);
        if (file->entry >= MOST_ENTRIES) {
            ty_release(values);
            continue;
        }
        found.dtypes[file->entry] = file->entries[file->entry].dtype;
        digest(run->context, &found.digests[file->entry], values);
        ty_release(last[file->entry]);
        last[file->entry] = values;
    }
    if (saves && found.status == TY_OK && found.count <= MOST_ENTRIES)
        save_copy(run, file, last);
    ty_close(file);
    for (int i = 0; i < MOST_ENTRIES; i++)
        ty_release(last[i]);
    return found;
}

static void check_alike(const trial *run, const contents *a, const contents *b)
{
    if (a->status == TY_OUT_OF_MEMORY || b->status == TY_OUT_OF_MEMORY)
        return;
    check((a->status == TY_OK) == (b->status == TY_OK), __FILE__, __LINE__, ty_error(run->context));
    if (a->status != TY_OK)
        return;
    CHECK(a->count == b->count);
    CHECK(memcmp(a->dtypes, b->dtypes, sizeof a->dtypes) == 0);
    CHECK(memcmp(a->digests, b->digests, sizeof a->digests) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    choices input = {bytes, bytes + length};
    ty_open_options options = {.format = FORMAT};
    if (length > 0 && bytes[0] == OPTIONS_MARK) {
        input.next++;
        options.csv = choose_csv_options(&input);
    }
    const int descriptor = memfd_create("input", 0);
    CHECK(write(descriptor, input.next, (size_t)(input.end - input.next)) ==
          input.end - input.next);
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);

    uint64_t state = 0;
    for (size_t i = 0; i < length; i++)
        state = next_random(&state) + bytes[i];
    trial run = {new_uncached_context(), .starved = next_random(&state) % 16 == 0};
    (void)snprintf(run.copy, sizeof run.copy, "fuzz-copy-%d", (int)getpid());
    CHECK_OK(ty_set(run.context, TY_MEMORY_LIMIT, MEMORY_LIMIT));
    CHECK_OK(ty_set(run.context, TY_THREADS, 1));

    const contents whole = load(&run, path, &options, true);
    if (whole.status != TY_OK && whole.status != TY_OUT_OF_MEMORY)
        check(strstr(ty_error(run.context), path), __FILE__, __LINE__, ty_error(run.context));
    options.chunk = 1 + (int64_t)(next_random(&state) % 16 + length / 64);
    const contents chunked = load(&run, path, &options, false);
    check_alike(&run, &whole, &chunked);
    if (access(run.copy, F_OK) == 0) {
        const ty_open_options plain = {.format = FORMAT};
        const contents copied = load(&run, run.copy, &plain, false);
        CHECK(unlink(run.copy) == 0);
        if (options.csv.type_count == 0)
            check_alike(&run, &whole, &copied);
    }
    free_context_without_leaks(run.context);
    close(descriptor);
    return 0;
}
