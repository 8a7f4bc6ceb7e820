/* The list of a file's tensors or columns. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "format.h"

ty_status ty_reserve_entries(ty_source *source, int64_t count)
{
    enum {
        MOST_STREAMED = 1 << 16 /* each takes some memory, however small the chunks */
    };
    if (source->chunk > 0 && count > MOST_STREAMED)
        return ty_bad_file(&source->place,
                           "it has %" PRId64 " tensors or columns, but at most %d can be streamed; "
                           "ty.load can read it whole",
                           count, MOST_STREAMED);
    source->file.entries = source->entries =
        ty_place_alloc(&source->place, count, sizeof(ty_entry));
    source->locations = ty_place_alloc(&source->place, count, sizeof(ty_location));
    return source->entries && source->locations ? TY_OK : TY_OUT_OF_MEMORY;
}

ty_status ty_set_entry_shape(ty_place *place, ty_entry *entry, int64_t ndim, const int64_t *shape)
{
    char subject[100] = "its array";
    if (entry->name[0])
        (void)snprintf(subject, sizeof subject, "'%.90s'", entry->name);
    entry->ndim = (int32_t)ty_min(ndim, INT32_MAX);
    if (ty_check_shape(place->context, subject, entry->ndim, shape) != TY_OK)
        return ty_bad_file(place, "%s", ty_error(place->context));
    int64_t *copy = ty_place_alloc(place, ndim, sizeof *copy);
    if (!copy)
        return TY_OUT_OF_MEMORY;
    entry->shape = memcpy(copy, shape, (size_t)ndim * sizeof *copy);
    return TY_OK;
}

int64_t ty_entry_size(const ty_entry *entry)
{
    int64_t size = 1;
    for (int axis = 0; axis < entry->ndim; axis++)
        size *= entry->shape[axis];
    return size;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static const char **sorted_names(ty_place *place, const void *items, int64_t count, size_t stride)
{
    const char **names = ty_place_alloc(place, count, sizeof *names);
    if (!names)
        return NULL;
    for (int64_t i = 0; i < count; i++)
        names[i] = *(const char *const *)((const char *)items + (size_t)i * stride);
    qsort(names, (size_t)count, sizeof *names, compare_names);
    return names;
}

static bool has_name(const char **sorted, int64_t count, const char *name)
{
    return bsearch(&name, sorted, (size_t)count, sizeof *sorted, compare_names);
}

ty_status ty_find_repeated(ty_place *place, const void *items, int64_t count, size_t stride,
                           const char **repeated)
{
    const char **names = sorted_names(place, items, count, stride);
    if (!names)
        return TY_OUT_OF_MEMORY;
    *repeated = NULL;
    for (int64_t i = 1; i < count && !*repeated; i++) {
        if (strcmp(names[i - 1], names[i]) == 0)
            *repeated = names[i];
    }
    return TY_OK;
}

ty_status ty_fail_unknown_name(const ty_source *source, const char *name)
{
    char known[400] = "nothing";
    size_t length = 0;
    int64_t shown = 0;
    for (; shown < source->file.entry_count && length + 90 < sizeof known; shown++)
        length += (size_t)snprintf(known + length, sizeof known - length, "%s'%.80s'",
                                   shown ? ", " : "", source->entries[shown].name);
    return ty_fail_at(&source->place, TY_BAD_ARGUMENT, "nothing is named '%.100s' (it holds %s%s)",
                      name, known, shown < source->file.entry_count ? ", ..." : "");
}

ty_status ty_select_entries(ty_source *source, const ty_open_options *options)
{
    if (!options->names)
        return TY_OK;
    ty_place *place = &source->place;
    const int64_t count = source->file.entry_count;
    const char **present = sorted_names(place, source->entries, count, sizeof(ty_entry));
    const char **wanted = sorted_names(place, options->names, options->name_count, sizeof *wanted);
    if (!present || !wanted)
        return TY_OUT_OF_MEMORY;
    for (int64_t i = 0; i < options->name_count; i++) {
        if (!has_name(present, count, options->names[i]))
            return ty_fail_unknown_name(source, options->names[i]);
    }
    int64_t kept = 0;
    for (int64_t i = 0; i < count; i++) {
        if (has_name(wanted, options->name_count, source->entries[i].name)) {
            source->entries[kept] = source->entries[i];
            source->locations[kept++] = source->locations[i];
        }
    }
    source->file.entry_count = kept;
    return TY_OK;
}
