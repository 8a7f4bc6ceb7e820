/* What a file format provides, and what it is given to work with. */
#ifndef TY_IO_FORMAT_H
#define TY_IO_FORMAT_H

#include "input.h"
#include "output.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the formats assume little-endian");

/* Where an entry's values are. */
typedef struct {
    int64_t position; /* a byte offset, a member of an archive, or a column */
    bool big_endian;
} ty_location;

typedef struct {
    ty_file file; /* what the user sees */
    ty_place place;
    ty_input input;
    ty_entry *entries;
    ty_location *locations;
    int64_t chunk;
    bool map, failed;
    int64_t entry, offset; /* what comes next */
    int64_t end;           /* where the input has to end */
    void *state;           /* the format's own */
} ty_source;

typedef struct {
    ty_place place;
    ty_output output;
    int64_t count;
    ty_tensor *const *tensors;
    ty_save_options options;
} ty_sink;

typedef struct {
    const char *name; /* also the extension */
    bool (*recognises)(const char head[TY_HEAD_BYTES]);
    /* Lists the entries and calls ty_select_entries. */
    ty_status (*open)(ty_source *source, const ty_open_options *options);
    /* After TY_OUT_OF_MEMORY it can be called again. */
    ty_status (*next)(ty_source *source, ty_tensor **values);
    void (*close)(ty_source *source);
    ty_status (*save)(ty_sink *sink);
} ty_file_format;

extern const ty_file_format ty_npy_format, ty_npz_format, ty_safetensors_format, ty_csv_format;

/* By ty_format. */
extern const ty_file_format *const ty_formats[TY_FORMAT_COUNT];

/* Whether the name, less any ".gz", ends in a dot and `extension`, in either case. */
bool ty_has_extension(const char *path, const char *extension);

/* TY_ANY_FORMAT if the name tells nothing. */
ty_format ty_format_by_name(const char *path);

/* Makes room for the entries and their locations. */
ty_status ty_reserve_entries(ty_source *source, int64_t count);

/* Keeps the entries that the options name. */
ty_status ty_select_entries(ty_source *source, const ty_open_options *options);

/* Gives NULL in `*repeated` if all names differ. Each name starts an item of `stride` bytes. */
ty_status ty_find_repeated(ty_place *place, const void *items, int64_t count, size_t stride,
                           const char **repeated);

/* Reports a name that the file lacks, together with some that it has. */
ty_status ty_fail_unknown_name(const ty_source *source, const char *name);

/* Checks a shape from a file, and gives the entry a copy. */
ty_status ty_set_entry_shape(ty_place *place, ty_entry *entry, int64_t ndim, const int64_t *shape);

int64_t ty_entry_size(const ty_entry *entry);

/* For formats that hold plain arrays: the next chunk of the current entry, from `input`, in which
 * the entry starts at `start`. */
ty_status ty_read_array(ty_source *source, ty_tensor **values, ty_input *input, int64_t start);

/* A format's `next`, where locations are offsets in the source's own input. */
ty_status ty_next_array(ty_source *source, ty_tensor **values);

/* Writes the elements in row-major order. */
ty_status ty_write_array(ty_output *output, ty_tensor *x, ty_dtype dtype);

#endif
