/* .npy: a magic string, a version, a length, a Python dictionary of that length, and the data. */
#include "npy.h"

#include <stdio.h>
#include <string.h>

#include "core/memory.h"

#define MAGIC "\x93NUMPY"

enum {
    MAGIC_BYTES = 6,
    LONGEST_HEADER = 1 << 20,
    ALIGNMENT = 64
};

typedef struct {
    char descr[32];
    bool fortran_order;
    int64_t ndim, shape[TY_MAX_DIMS];
} description;

static bool take(const char **at, const char *word)
{
    *at += strspn(*at, " \t\r\n");
    const bool found = strncmp(*at, word, strlen(word)) == 0;
    *at += found ? strlen(word) : 0;
    return found;
}

static bool take_string(const char **at, char *out, size_t room)
{
    if (!take(at, "'") && !take(at, "\""))
        return false;
    const char *end = strchr(*at, (*at)[-1]);
    if (!end)
        return false;
    (void)snprintf(out, room, "%.*s", (int)(end - *at), *at);
    *at = end + 1;
    return true;
}

/* A structured dtype is a list of fields, which is only passed over. */
static bool take_descr(const char **at, description *out)
{
    if (!take(at, "["))
        return take_string(at, out->descr, sizeof out->descr);
    for (int depth = 1; depth > 0;) {
        if (take_string(at, out->descr, sizeof out->descr))
            continue;
        if (**at == '\0')
            return false;
        depth += (**at == '[') - (**at == ']');
        ++*at;
    }
    strcpy(out->descr, "[");
    return true;
}

static bool take_shape(const char **at, description *out)
{
    if (!take(at, "("))
        return false;
    for (out->ndim = 0; !take(at, ")"); out->ndim++) {
        const size_t digits = strspn(*at, "0123456789");
        int64_t size = 0;
        for (size_t i = 0; i < digits; i++)
            size = size < INT64_MAX / 11 ? size * 10 + ((*at)[i] - '0') : INT64_MAX;
        *at += digits;
        take(at, "L"); /* as Python 2 wrote integers */
        if (digits == 0 || (!take(at, ",") && **at != ')'))
            return false;
        if (out->ndim < TY_MAX_DIMS)
            out->shape[out->ndim] = size;
    }
    return true;
}

/* Gives NULL, or what is wrong. */
static const char *parse_dictionary(const char *at, description *out)
{
    bool has_descr = false, has_order = false, has_shape = false;
    if (!take(&at, "{"))
        return "it is no dictionary";
    while (!take(&at, "}")) {
        char key[16];
        if (!take_string(&at, key, sizeof key) || !take(&at, ":"))
            return "a key is malformed";
        if (strcmp(key, "descr") == 0) {
            if (!(has_descr = take_descr(&at, out)))
                return "descr is malformed";
        } else if (strcmp(key, "fortran_order") == 0) {
            out->fortran_order = take(&at, "True");
            if (!(has_order = out->fortran_order || take(&at, "False")))
                return "fortran_order is neither True nor False";
        } else if (strcmp(key, "shape") == 0) {
            if (!(has_shape = take_shape(&at, out)))
                return "shape is no tuple of sizes";
        } else {
            return "it has an unknown key";
        }
        if (!take(&at, ",") && *at != '}')
            return "a comma is missing";
    }
    if (!has_descr || !has_order || !has_shape)
        return "it lacks descr, fortran_order or shape";
    return at[strspn(at, " \t\r\n")] ? "something follows the dictionary" : NULL;
}

static ty_dtype find_dtype(const char *code)
{
    for (ty_dtype dtype = 0; dtype < TY_DTYPE_COUNT; dtype++) {
        if (dtype != TY_BFLOAT16 && code[0] == ty_dtype_kind(dtype) &&
            code[1] == '0' + ty_dtype_bytes(dtype) && code[2] == '\0')
            return dtype;
    }
    return strcmp(code, "?") == 0 ? TY_BOOL : TY_UNSUPPORTED;
}

static const char *name_unsupported(const char *code)
{
    switch (code[0]) {
    case 'O':
        return "pickled Python objects";
    case 'c':
        return "complex numbers";
    case 'S':
    case 'U':
        return "strings";
    case 'M':
    case 'm':
        return "dates or durations";
    case 'f':
        return "floats of another width";
    case '[':
        return "structured records";
    default:
        return "elements of an unknown type";
    }
}

static ty_status read_dictionary(ty_place *place, ty_input *input, description *out)
{
    unsigned char start[MAGIC_BYTES + 2] = {0};
    int64_t got;
    TY_TRY(ty_input_some(input, start, MAGIC_BYTES, &got));
    if (memcmp(start, MAGIC, (size_t)got) != 0)
        return ty_bad_file(place, "it does not start as a .npy file does");
    TY_TRY(ty_input_read(input, start + MAGIC_BYTES, 2, "the header"));
    const int major = start[MAGIC_BYTES], minor = start[MAGIC_BYTES + 1];
    if (major < 1 || major > 3 || minor != 0)
        return ty_bad_file(place, "its .npy version is %d.%d, not 1.0, 2.0 or 3.0", major, minor);
    int64_t length = 0;
    TY_TRY(ty_input_read(input, &length, major == 1 ? 2 : 4, "the header"));
    if (length > LONGEST_HEADER)
        return ty_bad_file(place, "its header claims %" PRId64 " bytes, but the limit is %d",
                           length, LONGEST_HEADER);
    char *text = ty_alloc_zeroed(place->context, length + 1);
    if (!text)
        return TY_OUT_OF_MEMORY;
    const ty_status status = ty_input_read(input, text, length, "the header");
    const char *fault = status == TY_OK ? parse_dictionary(text, out) : NULL;
    ty_free(place->context, text, length + 1);
    return fault ? ty_bad_file(place, "its header is damaged: %s", fault) : status;
}

ty_status ty_npy_read_header(ty_place *place, ty_input *input, ty_entry *entry, bool *big_endian)
{
    description header = {0};
    TY_TRY(read_dictionary(place, input, &header));
    TY_TRY(ty_set_entry_shape(place, entry, header.ndim, header.shape));
    const char *code = header.descr + (strspn(header.descr, "<>|=") > 0);
    *big_endian = header.descr[0] == '>';
    entry->column_major = header.fortran_order && header.ndim > 1;
    entry->dtype = find_dtype(code);
    if (entry->dtype == TY_UNSUPPORTED) {
        entry->stored_type = name_unsupported(code);
        return TY_OK;
    }
    const int64_t bytes = ty_entry_size(entry) * ty_dtype_bytes(entry->dtype);
    if (bytes > input->most - input->position)
        return ty_bad_file(
            place, "it is cut short: %s %s needs %" PRId64 " bytes, but at most %" PRId64 " follow",
            ty_dtype_name(entry->dtype), ty_shape_text(entry->ndim, entry->shape).text, bytes,
            input->most - input->position);
    return TY_OK;
}

ty_npy_header ty_npy_make_header(const ty_tensor *x)
{
    enum {
        START = MAGIC_BYTES + 4
    };
    const ty_dtype dtype = ty_npy_dtype(x);
    const int width = (int)ty_dtype_bytes(dtype);
    ty_npy_header header = {.bytes = MAGIC "\1"};
    char *at = header.bytes + START;
    at += sprintf(at, "{'descr': '%c%c%d', 'fortran_order': False, 'shape': (",
                  width == 1 ? '|' : '<', ty_dtype_kind(dtype), width);
    for (int axis = 0; axis < x->ndim; axis++)
        at += sprintf(at, "%s%" PRId64, axis ? ", " : "", x->shape[axis]);
    at += sprintf(at, "%s), }", x->ndim == 1 ? "," : "");
    header.length = ty_ceil_div(at - header.bytes + 1, ALIGNMENT) * ALIGNMENT;
    memset(at, ' ', (size_t)(header.bytes + header.length - at));
    header.bytes[header.length - 1] = '\n';
    const uint16_t length = (uint16_t)(header.length - START);
    memcpy(header.bytes + START - sizeof length, &length, sizeof length);
    return header;
}

static bool recognises(const char head[TY_HEAD_BYTES])
{
    return memcmp(head, MAGIC, MAGIC_BYTES) == 0;
}

static ty_status open_npy(ty_source *source, const ty_open_options *options)
{
    ty_place *place = &source->place;
    if (options->names)
        return ty_fail_at(place, TY_BAD_ARGUMENT, "a .npy file has no names to select");
    TY_TRY(ty_reserve_entries(source, 1));
    ty_entry *entry = source->entries;
    entry->name = "";
    TY_TRY(ty_npy_read_header(place, &source->input, entry, &source->locations->big_endian));
    if (entry->dtype == TY_UNSUPPORTED)
        return ty_bad_file(place, "it holds %s, which no tensor can", entry->stored_type);
    source->file.entry_count = 1;
    source->locations->position = source->input.position;
    source->end = source->input.position + ty_entry_size(entry) * ty_dtype_bytes(entry->dtype);
    return TY_OK;
}

static ty_status save_npy(ty_sink *sink)
{
    if (sink->count != 1 || sink->options.names)
        return ty_fail_at(&sink->place, TY_BAD_ARGUMENT,
                          "a .npy file holds one tensor; for a table, use .npz or .safetensors");
    ty_tensor *x = sink->tensors[0];
    const ty_npy_header header = ty_npy_make_header(x);
    TY_TRY(ty_output_write(&sink->output, header.bytes, header.length));
    return ty_write_array(&sink->output, x, ty_npy_dtype(x));
}

const ty_file_format ty_npy_format = {"npy", recognises, open_npy, ty_next_array, NULL, save_npy};
