/* Reading, whatever the format. */
#include <string.h>

#include "core/memory.h"
#include "format.h"

static ty_format tell_format(const ty_source *source, const char *path)
{
    for (ty_format format = TY_NPY; format < TY_CSV; format++) {
        if (ty_formats[format]->recognises(source->input.head))
            return format;
    }
    const ty_format named = ty_format_by_name(path);
    return named == TY_ANY_FORMAT ? TY_CSV : named;
}

static bool is_list(const char *const *texts, int64_t count)
{
    bool valid = count == 0 || (count > 0 && texts);
    for (int64_t i = 0; valid && i < count; i++)
        valid = texts[i];
    return valid;
}

static ty_status open_source(ty_source *source, const char *path, const ty_open_options *options)
{
    ty_place *place = &source->place;
    const char *shown = strcmp(path, "-") == 0 ? "standard input" : path;
    place->path = ty_place_text(place, shown, strlen(shown));
    if (!place->path)
        return TY_OUT_OF_MEMORY;
    if (options->format < 0 || options->format >= TY_FORMAT_COUNT || options->chunk < 0 ||
        !is_list(options->names, options->name_count) ||
        !is_list(options->csv.missing, options->csv.missing_count))
        return ty_fail_at(place, TY_BAD_ARGUMENT, "the options are not valid");
    TY_TRY(ty_input_open(&source->input, place, path));
    if (source->input.head_bytes == 0)
        return ty_bad_file(place, "it is empty");
    const ty_format format = options->format ? options->format : tell_format(source, path);
    source->file.format = format;
    const bool can_retry = source->input.rewinds;
    const ty_status status = ty_formats[format]->open(source, options);
    if (status != TY_OUT_OF_MEMORY)
        return status;
    /* A second try would read only the rest of a pipe, so this must not invite one. */
    return ty_fail_at(place, can_retry ? status : TY_SYSTEM_ERROR, "%s", ty_error(place->context));
}

ty_status ty_open(ty_context *context, ty_file **file, const char *path,
                  const ty_open_options *options)
{
    const ty_open_options defaults = {0};
    options = options ? options : &defaults;
    const char *operation = options->operation ? options->operation : "load";
    TY_TRY(ty_check_output(context, operation, file));
    if (!path || !*path)
        return ty_fail(context, TY_BAD_ARGUMENT, "%s: the path is empty", operation);
    ty_source *source = ty_alloc(context, sizeof *source);
    if (!source)
        return TY_OUT_OF_MEMORY;
    *source = (ty_source){.place = {.context = context, .operation = operation},
                          .input.descriptor = -1,
                          .chunk = options->chunk,
                          .map = options->map};
    const ty_status status = open_source(source, path, options);
    if (status == TY_OK)
        *file = &source->file;
    else
        ty_close(&source->file);
    return status;
}

ty_status ty_next(ty_context *context, ty_tensor **values, ty_file *file)
{
    TY_TRY(ty_check_output(context, "load", values));
    ty_source *source = (ty_source *)file;
    if (!file || source->place.context != context)
        return ty_fail(context, TY_BAD_ARGUMENT, "load: the file is NULL or of another context");
    if (source->failed)
        return ty_fail_at(&source->place, TY_BAD_ARGUMENT, "it cannot be read any further");
    ty_tensor *next = NULL;
    const ty_status status =
        file->entry < 0 ? TY_OK : ty_formats[file->format]->next(source, &next);
    if (status == TY_OUT_OF_MEMORY)
        return ty_fail_at(&source->place, status, "%s", ty_error(context));
    source->failed = status != TY_OK;
    TY_TRY(status);
    if (!next)
        file->entry = -1;
    *values = next;
    return TY_OK;
}

void ty_close(ty_file *file)
{
    if (!file)
        return;
    ty_source *source = (ty_source *)file;
    ty_context *context = source->place.context;
    if (source->state)
        ty_formats[file->format]->close(source);
    ty_input_close(&source->input);
    ty_place_free(&source->place);
    ty_free(context, source, sizeof *source);
    if (context->closed)
        ty_context_finish(context);
}
