/* Writing, whatever the format. */
#include <string.h>

#include "format.h"

static ty_status refuse_repeated(ty_sink *sink, const void *items, int64_t count, size_t stride)
{
    const char *repeated;
    TY_TRY(ty_find_repeated(&sink->place, items, count, stride, &repeated));
    if (repeated)
        return ty_fail_at(&sink->place, TY_BAD_ARGUMENT, "the name '%.100s' is repeated", repeated);
    return TY_OK;
}

static ty_status check_names(ty_sink *sink)
{
    const ty_save_options *options = &sink->options;
    for (int64_t i = 0; i < sink->count; i++) {
        if (options->names ? !options->names[i] : options->format != TY_CSV)
            return ty_fail_at(&sink->place, TY_BAD_ARGUMENT,
                              "each tensor in a .%s file needs a name, as in { weights = x }",
                              ty_formats[options->format]->name);
    }
    return options->names ? refuse_repeated(sink, options->names, sink->count, sizeof(char *))
                          : TY_OK;
}

static ty_status check_notes(ty_sink *sink)
{
    const ty_save_options *options = &sink->options;
    if (options->note_count <= 0)
        return TY_OK;
    if (options->format != TY_SAFETENSORS)
        return ty_fail_at(&sink->place, TY_BAD_ARGUMENT,
                          "only a .safetensors file can hold metadata");
    for (int64_t i = 0; i < options->note_count; i++) {
        if (!options->notes[i].key || !options->notes[i].value)
            return ty_fail_at(&sink->place, TY_BAD_ARGUMENT, "a note's key or value is NULL");
    }
    return refuse_repeated(sink, options->notes, options->note_count, sizeof(ty_note));
}

static ty_status check(ty_sink *sink)
{
    const ty_place *place = &sink->place;
    const ty_save_options *options = &sink->options;
    if (options->format <= TY_ANY_FORMAT || options->format >= TY_FORMAT_COUNT)
        return ty_fail_at(place, TY_BAD_ARGUMENT,
                          "the name must end in .npy, .npz, .safetensors, .csv or .tsv, unless the "
                          "option format is given");
    if (sink->count < 0 || (sink->count > 0 && !sink->tensors) ||
        (options->note_count > 0 && !options->notes))
        return ty_fail_at(place, TY_BAD_ARGUMENT, "a list is NULL or has a negative length");
    TY_TRY(check_notes(sink));
    if (options->compress && options->format != TY_NPZ)
        return ty_fail_at(place, TY_BAD_ARGUMENT,
                          "compress is for .npz; to compress another format, end the name in .gz");
    for (int64_t i = 0; i < sink->count; i++) {
        TY_TRY(ty_check_tensor(place->context, "save", sink->tensors[i]));
        if (options->is_text && options->is_text[i] && options->format != TY_CSV)
            return ty_fail_at(place, TY_BAD_ARGUMENT, "only a CSV file can hold text");
    }
    return options->format == TY_NPY ? TY_OK : check_names(sink);
}

ty_status ty_save(ty_context *context, const char *path, int64_t count, ty_tensor *const *tensors,
                  const ty_save_options *options)
{
    if (!context || !path || !*path)
        return ty_fail(context, TY_BAD_ARGUMENT, "save: the path is empty");
    ty_sink sink = {.place = {context, "save", strcmp(path, "-") ? path : "standard output", NULL},
                    .count = count,
                    .tensors = tensors,
                    .options = options ? *options : (ty_save_options){0}};
    if (sink.options.format == TY_ANY_FORMAT)
        sink.options.format = ty_format_by_name(path);
    ty_status status = check(&sink);
    if (status == TY_OK) {
        status = ty_output_open(&sink.output, &sink.place, path, ty_has_extension(path, "gz"));
        if (status == TY_OK)
            status = ty_formats[sink.options.format]->save(&sink);
        status = ty_output_close(&sink.output, status);
    }
    ty_place_free(&sink.place);
    /* What went into a pipe cannot be taken back, so this must not invite a second try. */
    return status == TY_OUT_OF_MEMORY && sink.output.direct ? TY_SYSTEM_ERROR : status;
}

ty_status ty_save_bytes(ty_context *context, const char *path, const void *bytes, int64_t count)
{
    if (!context || !path || !*path)
        return ty_fail(context, TY_BAD_ARGUMENT, "save: the path is empty");
    if (count < 0 || (count > 0 && !bytes))
        return ty_fail(context, TY_BAD_ARGUMENT, "save: the bytes are NULL or a negative number");
    ty_place place = {context, "save", strcmp(path, "-") ? path : "standard output", NULL};
    ty_output output;
    ty_status status = ty_output_open(&output, &place, path, false);
    if (status == TY_OK)
        status = ty_output_write(&output, bytes, count);
    status = ty_output_close(&output, status);
    ty_place_free(&place);
    return status;
}
