/* safetensors: a length, a JSON object of that length, and the data of each tensor in turn. */
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "format.h"

#define METADATA "__metadata__"

enum {
    LONGEST_HEADER = 100000000, /* the format's own limit */
    LONGEST_STREAMED_HEADER = 16 << 20,
    LENGTH_BYTES = 8
};

static const char *const dtype_codes[TY_DTYPE_COUNT] = {
    [TY_BOOL] = "BOOL",  [TY_INT8] = "I8",     [TY_INT16] = "I16",     [TY_INT32] = "I32",
    [TY_INT64] = "I64",  [TY_UINT8] = "U8",    [TY_UINT16] = "U16",    [TY_UINT32] = "U32",
    [TY_UINT64] = "U64", [TY_FLOAT16] = "F16", [TY_BFLOAT16] = "BF16", [TY_FLOAT32] = "F32",
    [TY_FLOAT64] = "F64"};

typedef struct {
    ty_entry entry;
    int64_t begin, end, rank;
} extent;

static int by_position(const void *first, const void *second)
{
    const extent *a = first, *b = second;
    if (a->begin != b->begin)
        return a->begin < b->begin ? -1 : 1;
    if (a->end != b->end)
        return a->end < b->end ? -1 : 1;
    return a->rank < b->rank ? -1 : 1;
}

/* Reads a list of integers that are not negative, and keeps the first `room`. */
static bool read_sizes(const json_t *list, int64_t *sizes, size_t room)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *size = json_array_get(list, i);
        if (!json_is_integer(size) || json_integer_value(size) < 0)
            return false;
        if (i < room)
            sizes[i] = json_integer_value(size);
    }
    return json_is_array(list);
}

static const char *keep(ty_place *place, const char *text)
{
    return ty_place_text(place, text, strlen(text));
}

static ty_status read_extent(ty_place *place, extent *out, const char *name, const json_t *fields)
{
    const char *code = json_string_value(json_object_get(fields, "dtype"));
    const json_t *sizes = json_object_get(fields, "shape");
    const json_t *offsets = json_object_get(fields, "data_offsets");
    int64_t shape[TY_MAX_DIMS], range[2] = {0};
    const char *fault =
        !code                                    ? "dtype"
        : !read_sizes(sizes, shape, TY_MAX_DIMS) ? "shape"
        : json_array_size(offsets) != 2 || !read_sizes(offsets, range, 2) || range[0] > range[1]
            ? "data_offsets"
            : NULL;
    if (fault)
        return ty_bad_file(place, "its header is damaged: '%.100s' has no valid %s", name, fault);
    out->begin = range[0];
    out->end = range[1];
    ty_entry *entry = &out->entry;
    if (!(entry->name = keep(place, name)))
        return TY_OUT_OF_MEMORY;
    TY_TRY(ty_set_entry_shape(place, entry, (int64_t)json_array_size(sizes), shape));
    entry->dtype = TY_UNSUPPORTED;
    for (ty_dtype dtype = 0; dtype < TY_DTYPE_COUNT; dtype++) {
        if (strcmp(code, dtype_codes[dtype]) == 0)
            entry->dtype = dtype;
    }
    if (entry->dtype == TY_UNSUPPORTED)
        return (entry->stored_type = keep(place, code)) ? TY_OK : TY_OUT_OF_MEMORY;
    const int64_t bytes = ty_entry_size(entry) * ty_dtype_bytes(entry->dtype);
    if (bytes != out->end - out->begin)
        return ty_bad_file(
            place,
            "'%.100s' is %s %s, which takes %" PRId64 " bytes, but its offsets span %" PRId64, name,
            code, ty_shape_text(entry->ndim, shape).text, bytes, out->end - out->begin);
    return TY_OK;
}

static ty_status read_notes(ty_source *source, json_t *metadata)
{
    ty_place *place = &source->place;
    if (metadata && !json_is_object(metadata) && !json_is_null(metadata))
        return ty_bad_file(place, "its header is damaged: " METADATA " is no object");
    ty_note *notes = ty_place_alloc(place, (int64_t)json_object_size(metadata), sizeof *notes);
    if (!notes)
        return TY_OUT_OF_MEMORY;
    source->file.notes = notes;
    const char *key;
    json_t *value;
    json_object_foreach(metadata, key, value)
    {
        if (!json_is_string(value))
            return ty_bad_file(place, "its metadata '%.100s' is no string", key);
        ty_note *note = &notes[source->file.note_count++];
        *note = (ty_note){keep(place, key), keep(place, json_string_value(value))};
        if (!note->key || !note->value)
            return TY_OUT_OF_MEMORY;
    }
    return TY_OK;
}

/* The tensors have to cover the data exactly, so that no byte is shared or hidden. */
static ty_status lay_out(ty_source *source, extent *extents, int64_t count)
{
    const ty_input *input = &source->input;
    qsort(extents, (size_t)count, sizeof *extents, by_position);
    TY_TRY(ty_reserve_entries(source, count));
    int64_t covered = 0;
    for (int64_t i = 0; i < count; i++) {
        const char *name = extents[i].entry.name;
        if (extents[i].begin != covered)
            return ty_bad_file(&source->place, "the data of '%.100s' %s", name,
                               extents[i].begin < covered ? "overlaps another tensor's"
                                                          : "starts after a gap");
        covered = extents[i].end;
        if (covered > input->most - input->position)
            return ty_bad_file(&source->place,
                               "it is cut short: '%.100s' ends at byte %" PRId64
                               " of the data, but at most %" PRId64 " are there",
                               name, covered, input->most - input->position);
        source->entries[i] = extents[i].entry;
        source->locations[i].position = input->position + extents[i].begin;
    }
    source->file.entry_count = count;
    source->end = input->position + covered;
    return input->size < 0 ? TY_OK : ty_input_end(&source->input, source->end);
}

/* The header is parsed a member at a time, since the tree of all of it is many times its size. */
typedef struct {
    ty_source *source;
    const char *begin, *at, *end; /* a zero follows */
    extent *extents;
    int64_t count;
} header_reader;

static bool take(header_reader *r, char expected)
{
    r->at += strspn(r->at, " \t\r\n");
    return *r->at == expected && r->at++;
}

static ty_status fail_syntax(const header_reader *r, const char *cause)
{
    return ty_bad_file(&r->source->place, "its header is damaged at byte %td: %s", r->at - r->begin,
                       cause);
}

static ty_status take_value(header_reader *r, json_t **value)
{
    json_error_t error;
    *value = json_loadb(r->at, (size_t)(r->end - r->at),
                        JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES, &error);
    r->at += ty_min(ty_max(error.position, 0), r->end - r->at);
    return *value ? TY_OK : fail_syntax(r, error.text);
}

static ty_status read_member(header_reader *r, json_t **key, json_t **value)
{
    TY_TRY(take_value(r, key));
    const char *name = json_string_value(*key);
    if (!name || !take(r, ':'))
        return fail_syntax(r, "a name and a colon are expected");
    TY_TRY(take_value(r, value));
    if (strcmp(name, METADATA) == 0)
        return r->source->file.notes ? fail_syntax(r, "duplicate " METADATA)
                                     : read_notes(r->source, *value);
    r->extents[r->count].rank = r->count;
    return read_extent(&r->source->place, &r->extents[r->count++], name, *value);
}

static ty_status read_entries(ty_source *source, const char *text, int64_t length)
{
    enum {
        SHORTEST_MEMBER = sizeof "'':{'dtype':'','shape':[],'data_offsets':[0,0]}" - 1
    };
    ty_place *place = &source->place;
    header_reader r = {source, text, text + 1, text + length,
                       .extents =
                           ty_place_alloc(place, length / SHORTEST_MEMBER + 1, sizeof(extent))};
    if (!r.extents)
        return TY_OUT_OF_MEMORY;
    for (bool is_first = true; !take(&r, '}'); is_first = false) {
        if (!is_first && !take(&r, ','))
            return fail_syntax(&r, "a comma or a brace is expected");
        json_t *key = NULL, *value = NULL;
        const ty_status status = read_member(&r, &key, &value);
        json_decref(key);
        json_decref(value);
        TY_TRY(status);
    }
    if (!take(&r, '\0') || r.at <= r.end)
        return fail_syntax(&r, "more follows its end");
    const char *repeated;
    TY_TRY(ty_find_repeated(place, r.extents, r.count, sizeof(extent), &repeated));
    if (repeated)
        return ty_bad_file(place, "its header is damaged: duplicate object key '%.100s'", repeated);
    return lay_out(source, r.extents, r.count);
}

static bool recognises(const char head[TY_HEAD_BYTES])
{
    return memcmp(head + 4, "\0\0\0\0{", 5) == 0;
}

static ty_status open_safetensors(ty_source *source, const ty_open_options *options)
{
    ty_place *place = &source->place;
    ty_input *input = &source->input;
    uint64_t length;
    TY_TRY(ty_input_read(input, &length, LENGTH_BYTES, "the header"));
    if (!recognises(input->head))
        return ty_bad_file(place, "it does not start as a safetensors file does");
    const int64_t limit = source->chunk > 0 ? LONGEST_STREAMED_HEADER : LONGEST_HEADER;
    const int64_t most = ty_min(limit, input->most - LENGTH_BYTES);
    if (length > (uint64_t)most)
        return ty_bad_file(place, "its header claims %" PRIu64 " bytes, but %s %" PRId64, length,
                           most == limit ? "the limit is" : "it is cut short after", most);
    char *text = ty_place_alloc(place, 1, length + 1);
    if (!text)
        return TY_OUT_OF_MEMORY;
    TY_TRY(ty_input_read(input, text, (int64_t)length, "the header"));
    if (*text != '{')
        return ty_bad_file(place, "its header is damaged: it is empty");
    TY_TRY(read_entries(source, text, (int64_t)length));
    return ty_select_entries(source, options);
}

static size_t quoted_room(const char *text)
{
    return 6 * strlen(text) + 3;
}

/* Writes a JSON string and one character after it. Gives false unless the text is UTF-8. */
static bool print_quoted(char **out, const char *text, char follower)
{
    json_t *string = json_string(text);
    const size_t length = json_dumpb(string, *out, quoted_room(text), JSON_ENCODE_ANY);
    json_decref(string);
    *out += length;
    *(*out)++ = follower;
    return length > 0;
}

/* This and the next leave a comma after each member. */
static ty_status print_notes(const ty_sink *sink, char **out)
{
    if (sink->options.note_count <= 0)
        return TY_OK;
    *out = stpcpy(*out, "\"" METADATA "\":{");
    for (int64_t i = 0; i < sink->options.note_count; i++) {
        const ty_note *note = &sink->options.notes[i];
        if (!print_quoted(out, note->key, ':') || !print_quoted(out, note->value, ','))
            return ty_fail_at(&sink->place, TY_BAD_ARGUMENT, "the metadata '%.100s' is not UTF-8",
                              note->key);
    }
    *out = stpcpy(*out - 1, "},");
    return TY_OK;
}

static ty_status print_tensors(const ty_sink *sink, char **out)
{
    int64_t offset = 0;
    for (int64_t i = 0; i < sink->count; i++) {
        const ty_tensor *x = sink->tensors[i];
        const char *name = sink->options.names[i];
        if (strcmp(name, METADATA) == 0)
            return ty_fail_at(&sink->place, TY_BAD_ARGUMENT, "the name " METADATA " is reserved");
        if (!print_quoted(out, name, ':'))
            return ty_fail_at(&sink->place, TY_BAD_ARGUMENT, "the name '%.100s' is not UTF-8",
                              name);
        *out += sprintf(*out, "{\"dtype\":\"%s\",\"shape\":[", dtype_codes[x->dtype]);
        for (int axis = 0; axis < x->ndim; axis++)
            *out += sprintf(*out, "%s%" PRId64, axis ? "," : "", x->shape[axis]);
        const int64_t end = offset + x->size * ty_dtype_bytes(x->dtype);
        *out += sprintf(*out, "],\"data_offsets\":[%" PRId64 ",%" PRId64 "]},", offset, end);
        offset = end;
    }
    return TY_OK;
}

static ty_status write_header(ty_sink *sink)
{
    enum {
        FIXED_BYTES = 100,
        AXIS_BYTES = 21
    };
    const ty_save_options *options = &sink->options;
    size_t room = FIXED_BYTES;
    for (int64_t i = 0; i < options->note_count; i++)
        room += quoted_room(options->notes[i].key) + quoted_room(options->notes[i].value);
    for (int64_t i = 0; i < sink->count; i++)
        room += quoted_room(options->names[i]) + FIXED_BYTES +
                AXIS_BYTES * (size_t)sink->tensors[i]->ndim;
    char *const header = ty_place_alloc(&sink->place, 1, room), *out = header;
    if (!header)
        return TY_OUT_OF_MEMORY;
    *out++ = '{';
    TY_TRY(print_notes(sink, &out));
    TY_TRY(print_tensors(sink, &out));
    out = stpcpy(out - (out[-1] == ','), "}       ");
    const int64_t length = (out - header) / 8 * 8; /* so that the data is aligned */
    if (length > LONGEST_HEADER)
        return ty_fail_at(&sink->place, TY_BAD_ARGUMENT,
                          "the header would take %" PRId64 " bytes, but the limit is %d", length,
                          LONGEST_HEADER);
    TY_TRY(ty_output_write(&sink->output, &length, LENGTH_BYTES));
    return ty_output_write(&sink->output, header, length);
}

static ty_status save_safetensors(ty_sink *sink)
{
    TY_TRY(write_header(sink));
    for (int64_t i = 0; i < sink->count; i++)
        TY_TRY(ty_write_array(&sink->output, sink->tensors[i], sink->tensors[i]->dtype));
    return TY_OK;
}

const ty_file_format ty_safetensors_format = {"safetensors", recognises, open_safetensors,
                                              ty_next_array, NULL,       save_safetensors};
