#include "format.h"

#include <string.h>
#include <strings.h>

const ty_file_format *const ty_formats[TY_FORMAT_COUNT] = {
    [TY_NPY] = &ty_npy_format,
    [TY_NPZ] = &ty_npz_format,
    [TY_SAFETENSORS] = &ty_safetensors_format,
    [TY_CSV] = &ty_csv_format,
};

bool ty_has_extension(const char *path, const char *extension)
{
    size_t end = strlen(path);
    if (end >= 3 && strcasecmp(path + end - 3, ".gz") == 0 && strcmp(extension, "gz") != 0)
        end -= 3;
    const size_t length = strlen(extension);
    return end > length && path[end - length - 1] == '.' &&
           strncasecmp(path + end - length, extension, length) == 0;
}

ty_format ty_format_by_name(const char *path)
{
    for (ty_format format = TY_NPY; format < TY_FORMAT_COUNT; format++) {
        if (ty_has_extension(path, ty_formats[format]->name))
            return format;
    }
    return ty_has_extension(path, "tsv") ? TY_CSV : TY_ANY_FORMAT;
}
