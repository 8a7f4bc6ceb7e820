/* .npz: a zip archive of .npy files. libzip brings OpenSSL with it, so it is loaded on first use.
 */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
#include <zip.h>

#include "core/library.h"
#include "core/store.h"
#include "npy.h"

#define SUFFIX ".npy"

// clang-format off
#define ZIP_FUNCTIONS(X)                                                                          \
    X(fdopen) X(discard) X(get_num_entries) X(stat_index) X(fopen_index) X(fread) X(fclose)       \
    X(strerror) X(file_strerror) X(error_init_with_code) X(error_strerror) X(error_fini)          \
    X(source_function_create) X(source_buffer_fragment_create) X(source_free) X(open_from_source) \
    X(file_add) X(set_file_compression) X(close)
// clang-format on

typedef struct {
#define DECLARE(name) __typeof__(zip_##name) *name;
    ZIP_FUNCTIONS(DECLARE)
} libzip;

static ty_status load_libzip(const ty_place *place, libzip *zip)
{
    void *library = ty_open_library(TYCHO_LIBZIP);
    bool found = library;
#define FIND(name) found = found && ty_find_function((void *)&zip->name, library, "zip_" #name);
    ZIP_FUNCTIONS(FIND)
    if (!found)
        return ty_fail_at(place, TY_SYSTEM_ERROR, ".npz needs libzip (%s)", dlerror());
    return TY_OK;
}

typedef struct {
    libzip zip;
    zip_t *archive;
    int64_t member; /* the one that `input` reads */
    ty_input input;
    int64_t start; /* of its data */
    char path[600];
} reader;

static ty_status pull_member(ty_input *input, char *out, int64_t bytes, int64_t *got)
{
    enum {
        PIECE = 256 << 10 /* still in the cache when its checksum is taken */
    };
    const libzip *zip = &((reader *)((char *)input - offsetof(reader, input)))->zip;
    for (*got = 0; *got < bytes;) {
        TY_TRY(ty_check_cancelled(input->place->context));
        const int64_t count =
            zip->fread(input->stream, out + *got, (uint64_t)ty_min(bytes - *got, PIECE));
        if (count < 0)
            return ty_bad_file(input->place, "it is damaged: %s",
                               zip->file_strerror(input->stream));
        if (count == 0)
            break;
        *got += count;
    }
    return TY_OK;
}

static void close_member(reader *r)
{
    if (r->input.stream)
        r->zip.fclose(r->input.stream);
    r->input.stream = NULL;
    r->member = -1;
}

/* Reads a member's header. Until the caller puts the path back, messages name the member too. */
static ty_status open_member(ty_source *source, const zip_stat_t *facts, ty_entry *entry,
                             bool *big_endian)
{
    reader *r = source->state;
    close_member(r);
    (void)snprintf(r->path, sizeof r->path, "%.400s, member %.150s", source->place.path,
                   facts->name);
    source->place.path = r->path;
    const uint64_t most = (uint64_t)ty_inflated_bound(source->input.size);
    r->input = (ty_input){
        &source->place, .size = -1, .most = (int64_t)(facts->size < most ? facts->size : most),
        .pull = pull_member, .stream = r->zip.fopen_index(r->archive, facts->index, 0)};
    if (!r->input.stream)
        return ty_bad_file(&source->place, "cannot open: %s", r->zip.strerror(r->archive));
    TY_TRY(ty_npy_read_header(&source->place, &r->input, entry, big_endian));
    r->member = (int64_t)facts->index;
    r->start = r->input.position;
    return TY_OK;
}

static ty_status find_member(const ty_source *source, int64_t index, zip_stat_t *facts)
{
    const reader *r = source->state;
    if (r->zip.stat_index(r->archive, (uint64_t)index, 0, facts) != 0)
        return ty_bad_file(&source->place, "it is damaged: %s", r->zip.strerror(r->archive));
    return TY_OK;
}

static ty_status list_member(ty_source *source, int64_t index)
{
    zip_stat_t facts;
    TY_TRY(find_member(source, index, &facts));
    const size_t length = strlen(facts.name), suffix = strlen(SUFFIX);
    if (length == 0 || facts.name[length - 1] == '/' || strncmp(facts.name, "__MACOSX/", 9) == 0)
        return TY_OK;
    const bool is_array = length >= suffix && strcmp(facts.name + length - suffix, SUFFIX) == 0;
    ty_location *location = &source->locations[source->file.entry_count];
    ty_entry *entry = &source->entries[source->file.entry_count++];
    location->position = index;
    if (!(entry->name = ty_place_text(&source->place, facts.name, length - is_array * suffix)))
        return TY_OUT_OF_MEMORY;
    if (!is_array) {
        entry->dtype = TY_UNSUPPORTED;
        entry->stored_type = "a file that is not .npy";
        return TY_OK;
    }
    const char *path = source->place.path;
    const ty_status status = open_member(source, &facts, entry, &location->big_endian);
    source->place.path = path;
    return status;
}

static ty_status open_archive(ty_source *source, reader *r)
{
    TY_TRY(load_libzip(&source->place, &r->zip));
    TY_TRY(ty_input_spool(&source->input)); /* the list of members is at the end */
    const int descriptor = fcntl(source->input.descriptor, F_DUPFD_CLOEXEC, 0);
    if (descriptor < 0)
        return ty_system_error(&source->place, "open");
    int code;
    if ((r->archive = r->zip.fdopen(descriptor, 0, &code)))
        return TY_OK;
    close(descriptor);
    zip_error_t error;
    r->zip.error_init_with_code(&error, code);
    ty_complain(&source->place, "it is cut short or damaged: %s", r->zip.error_strerror(&error));
    r->zip.error_fini(&error);
    return TY_BAD_FILE;
}

static bool recognises(const char head[TY_HEAD_BYTES])
{
    return memcmp(head, "PK\3\4", 4) == 0 || memcmp(head, "PK\5\6", 4) == 0;
}

static ty_status open_npz(ty_source *source, const ty_open_options *options)
{
    reader *r = source->state = ty_place_alloc(&source->place, 1, sizeof *r);
    if (!r)
        return TY_OUT_OF_MEMORY;
    TY_TRY(open_archive(source, r));
    const int64_t members = r->zip.get_num_entries(r->archive, 0);
    TY_TRY(ty_reserve_entries(source, members));
    for (int64_t i = 0; i < members; i++)
        TY_TRY(list_member(source, i));
    const int64_t count = source->file.entry_count;
    bool has_array = count == 0;
    for (int64_t i = 0; i < count; i++)
        has_array |= source->entries[i].shape != NULL;
    if (!has_array)
        return ty_bad_file(&source->place,
                           "it is a zip archive without .npy files, such as a workbook or a "
                           "PyTorch pickle; save it as CSV or safetensors");
    const char *repeated;
    TY_TRY(ty_find_repeated(&source->place, source->entries, count, sizeof(ty_entry), &repeated));
    if (repeated)
        return ty_bad_file(&source->place, "two members are named '%.100s'", repeated);
    return ty_select_entries(source, options);
}

static ty_status read_member(ty_source *source, reader *r, ty_tensor **values)
{
    const ty_entry *entry = &source->entries[source->entry];
    const int64_t index = source->locations[source->entry].position;
    if (r->member != index && entry->dtype != TY_UNSUPPORTED) {
        zip_stat_t facts;
        TY_TRY(find_member(source, index, &facts));
        TY_TRY(open_member(source, &facts, &(ty_entry){.name = entry->name}, &(bool){false}));
    }
    if (entry->dtype != TY_UNSUPPORTED)
        source->place.path = r->path;
    TY_TRY(ty_read_array(source, values, &r->input, r->start));
    const ty_status status = source->offset ? TY_OK : ty_input_end(&r->input, r->input.position);
    if (status != TY_OK)
        ty_release(*values);
    return status;
}

static ty_status next_npz(ty_source *source, ty_tensor **values)
{
    if (source->entry == source->file.entry_count)
        return TY_OK;
    const char *path = source->place.path;
    const ty_status status = read_member(source, source->state, values);
    source->place.path = path;
    return status;
}

static void close_npz(ty_source *source)
{
    reader *r = source->state;
    close_member(r);
    if (r->archive)
        r->zip.discard(r->archive);
}

typedef struct {
    libzip zip;
    ty_sink *sink;
    ty_status status;
    ty_tensor **arrays;
    int64_t position;
} writer;

/* libzip 1.7 leaks if it cannot write a member's header, so it hears of a failure only when it next
 * writes a full buffer of data. Until then `position` goes on as if all were well. */
static zip_int64_t write_output(writer *w, const void *data, int64_t length)
{
    enum {
        LIBZIP_BUFFER = 8192
    };
    if (w->status == TY_OK)
        w->status = ty_output_write(&w->sink->output, data, length);
    w->position += length;
    return w->status != TY_OK && length == LIBZIP_BUFFER ? -1 : length;
}

static void seek_output(writer *w, const zip_source_args_seek_t *seek)
{
    if (w->status == TY_OK)
        w->status = ty_output_seek(&w->sink->output, seek->offset, seek->whence, &w->position);
    if (w->status != TY_OK)
        w->position = seek->offset + (seek->whence == SEEK_SET ? 0 : w->position);
}

/* Presents the output to libzip as an empty archive. Putting it in place is not libzip's job. */
static zip_int64_t serve(void *argument, void *data, zip_uint64_t length, zip_source_cmd_t command)
{
    writer *w = argument;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_WRITABLE;
    case ZIP_SOURCE_STAT:
        return sizeof(zip_stat_t);
    case ZIP_SOURCE_ERROR:
        memcpy(data, (int[]){ZIP_ER_WRITE, 0}, 2 * sizeof(int));
        return 2 * sizeof(int);
    case ZIP_SOURCE_WRITE:
        return write_output(w, data, (int64_t)length);
    case ZIP_SOURCE_TELL_WRITE:
        return w->position;
    case ZIP_SOURCE_SEEK_WRITE:
        seek_output(w, data);
        return 0;
    default:
        return 0;
    }
}

static ty_status add_member(writer *w, zip_t *archive, int64_t index)
{
    ty_place *place = &w->sink->place;
    ty_tensor *x = w->sink->tensors[index];
    const char *name = w->sink->options.names[index];
    const size_t room = strlen(name) + sizeof SUFFIX;
    char *member = ty_place_alloc(place, 1, room);
    ty_npy_header *header = ty_place_alloc(place, 1, sizeof *header);
    if (!member || !header)
        return TY_OUT_OF_MEMORY;
    if (room > UINT16_MAX)
        return ty_fail_at(place, TY_BAD_ARGUMENT, "the name '%.60s...' is too long", name);
    (void)snprintf(member, room, "%s" SUFFIX, name);
    *header = ty_npy_make_header(x);
    TY_TRY(ty_contiguous(&w->arrays[index], x, ty_npy_dtype(x)));
    const zip_buffer_fragment_t parts[] = {
        {(uint8_t *)header->bytes, (uint64_t)header->length},
        {ty_data(w->arrays[index]), (uint64_t)(x->size * ty_dtype_bytes(ty_npy_dtype(x)))}};
    zip_source_t *contents = w->zip.source_buffer_fragment_create(parts, x->size ? 2 : 1, 0, NULL);
    const int64_t added = w->zip.file_add(archive, member, contents, ZIP_FL_ENC_UTF_8);
    if (added < 0) {
        w->zip.source_free(contents);
        return ty_fail_at(place, TY_BAD_ARGUMENT,
                          "cannot add '%.100s' (%s); a name must be printable UTF-8", name,
                          w->zip.strerror(archive));
    }
    const bool deflated = w->sink->options.compress;
    if (w->zip.set_file_compression(archive, (uint64_t)added,
                                    deflated ? ZIP_CM_DEFLATE : ZIP_CM_STORE,
                                    deflated ? 6 : 0) != 0)
        return ty_fail_at(place, TY_SYSTEM_ERROR, "cannot add '%.100s': %s", name,
                          w->zip.strerror(archive));
    return TY_OK;
}

static ty_status save_npz(ty_sink *sink)
{
    static const char empty_archive[22] = "PK\5\6"; /* which libzip would not write */
    if (sink->count == 0)
        return ty_output_write(&sink->output, empty_archive, sizeof empty_archive);
    if (sink->output.direct || sink->output.deflater)
        return ty_fail_at(&sink->place, TY_BAD_ARGUMENT,
                          ".npz cannot go through a pipe or gzip; see the option compress");
    writer w = {.sink = sink, .arrays = ty_place_alloc(&sink->place, sink->count, sizeof(void *))};
    TY_TRY(w.arrays ? load_libzip(&sink->place, &w.zip) : TY_OUT_OF_MEMORY);
    zip_source_t *target = w.zip.source_function_create(serve, &w, NULL);
    zip_t *archive = w.zip.open_from_source(target, ZIP_CREATE | ZIP_TRUNCATE, NULL);
    if (!archive) {
        w.zip.source_free(target);
        return ty_fail_at(&sink->place, TY_OUT_OF_MEMORY, "out of memory");
    }
    for (int64_t i = 0; i < sink->count && w.status == TY_OK; i++)
        w.status = add_member(&w, archive, i);
    if (w.status != TY_OK || w.zip.close(archive) != 0) {
        if (w.status == TY_OK)
            w.status = ty_fail_at(&sink->place, TY_SYSTEM_ERROR, "cannot write: %s",
                                  w.zip.strerror(archive));
        w.zip.discard(archive);
    }
    for (int64_t i = 0; i < sink->count; i++)
        ty_release(w.arrays[i]);
    return w.status;
}

const ty_file_format ty_npz_format = {"npz", recognises, open_npz, next_npz, close_npz, save_npz};
