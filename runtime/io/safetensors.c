/* safetensors: a length, a JSON object of that length, and the data of each tensor in turn. */
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "format.h"

#define METADATA "__metadata__"

enum {
    LONGEST_HEADER = 100000000, /* the format's own limit */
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

static ty_status read_entries(ty_source *source, json_t *header)
{
    TY_TRY(read_notes(source, json_object_get(header, METADATA)));
    json_object_del(header, METADATA);
    extent *extents =
        ty_place_alloc(&source->place, (int64_t)json_object_size(header), sizeof *extents);
    if (!extents)
        return TY_OUT_OF_MEMORY;
    int64_t count = 0;
    const char *name;
    json_t *fields;
    json_object_foreach(header, name, fields)
    {
        extents[count].rank = count;
        TY_TRY(read_extent(&source->place, &extents[count++], name, fields));
    }
    return lay_out(source, extents, count);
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
    const int64_t most = ty_min(LONGEST_HEADER, input->most - LENGTH_BYTES);
    if (length > (uint64_t)most)
        return ty_bad_file(place, "its header claims %" PRIu64 " bytes, but %s %" PRId64, length,
                           most == LONGEST_HEADER ? "the limit is" : "it is cut short after", most);
    char *text = ty_place_alloc(place, 1, length);
    if (!text)
        return TY_OUT_OF_MEMORY;
    TY_TRY(ty_input_read(input, text, (int64_t)length, "the header"));
    json_error_t error;
    json_t *header = json_loadb(text, length, JSON_REJECT_DUPLICATES, &error);
    if (!header)
        return ty_bad_file(place, "its header is damaged at byte %d: %s", error.position,
                           error.text);
    const ty_status status = read_entries(source, header);
    json_decref(header);
    TY_TRY(status);
    return ty_select_entries(source, options);
}

static ty_status describe_notes(const ty_sink *sink, json_t *header)
{
    if (sink->options.note_count <= 0)
        return TY_OK;
    json_object_set_new(header, METADATA, json_object());
    for (int64_t i = 0; i < sink->options.note_count; i++) {
        const ty_note *note = &sink->options.notes[i];
        if (json_object_set_new(json_object_get(header, METADATA), note->key,
                                json_string(note->value)) != 0)
            return ty_fail_at(&sink->place, TY_BAD_ARGUMENT, "the metadata '%.100s' is not UTF-8",
                              note->key ? note->key : "");
    }
    return TY_OK;
}

static ty_status describe_tensors(const ty_sink *sink, json_t *header)
{
    json_int_t offset = 0;
    for (int64_t i = 0; i < sink->count; i++) {
        const ty_tensor *x = sink->tensors[i];
        const char *name = sink->options.names[i];
        if (strcmp(name, METADATA) == 0)
            return ty_fail_at(&sink->place, TY_BAD_ARGUMENT, "the name " METADATA " is reserved");
        json_t *shape = json_array();
        for (int axis = 0; axis < x->ndim; axis++)
            json_array_append_new(shape, json_integer(x->shape[axis]));
        const json_int_t end = offset + x->size * ty_dtype_bytes(x->dtype);
        json_t *fields = json_pack("{s:s,s:o,s:[II]}", "dtype", dtype_codes[x->dtype], "shape",
                                   shape, "data_offsets", offset, end);
        if (json_object_set_new(header, name, fields) != 0)
            return ty_fail_at(&sink->place, TY_BAD_ARGUMENT, "the name '%.100s' is not UTF-8",
                              name);
        offset = end;
    }
    return TY_OK;
}

static ty_status write_header(ty_sink *sink, json_t *header)
{
    TY_TRY(describe_notes(sink, header));
    TY_TRY(describe_tensors(sink, header));
    const size_t used = json_dumpb(header, NULL, 0, JSON_COMPACT);
    const int64_t length = ty_ceil_div((int64_t)used, 8) * 8; /* so that the data is aligned */
    if (length > LONGEST_HEADER)
        return ty_fail_at(&sink->place, TY_BAD_ARGUMENT,
                          "the header would take %" PRId64 " bytes, but the limit is %d", length,
                          LONGEST_HEADER);
    char *bytes = ty_place_alloc(&sink->place, LENGTH_BYTES + length, 1);
    if (!bytes || used == 0)
        return ty_fail_at(&sink->place, TY_OUT_OF_MEMORY, "out of memory");
    memcpy(bytes, &length, LENGTH_BYTES);
    memset(bytes + LENGTH_BYTES, ' ', (size_t)length);
    json_dumpb(header, bytes + LENGTH_BYTES, used, JSON_COMPACT);
    return ty_output_write(&sink->output, bytes, LENGTH_BYTES + length);
}

static ty_status save_safetensors(ty_sink *sink)
{
    json_t *header = json_object();
    const ty_status status = write_header(sink, header);
    json_decref(header);
    TY_TRY(status);
    for (int64_t i = 0; i < sink->count; i++)
        TY_TRY(ty_write_array(&sink->output, sink->tensors[i], sink->tensors[i]->dtype));
    return TY_OK;
}

const ty_file_format ty_safetensors_format = {"safetensors", recognises, open_safetensors,
                                              ty_next_array, NULL,       save_safetensors};
