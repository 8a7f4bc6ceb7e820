/* Files: .npy, .npz, safetensors and CSV. docs/files.md describes the formats and their limits.
 * The path "-" is standard input or output. */
#ifndef TYCHO_IO_H
#define TYCHO_IO_H

#include "tycho/core.h"

typedef int32_t ty_format;
enum {
    TY_ANY_FORMAT, /* told from the contents, or else from the name */
    TY_NPY,
    TY_NPZ,
    TY_SAFETENSORS,
    TY_CSV,
    TY_FORMAT_COUNT
};

/* What an entry's dtype may be besides a tensor's. */
enum {
    TY_TEXT = -1,       /* cells of text, passed as a uint8 tensor in which a zero ends each */
    TY_UNSUPPORTED = -2 /* can be listed, but not read */
};

/* One tensor or column of a file. */
typedef struct {
    const char *name; /* "" in a .npy file */
    ty_dtype dtype;
    int32_t ndim;
    const int64_t *shape; /* {-1} for a column whose pipe has not ended yet */
    bool column_major;
    const char *stored_type; /* the file's word for an unsupported dtype */
} ty_entry;

typedef struct {
    const char *key, *value;
} ty_note;

typedef struct {
    const char *name;
    ty_dtype dtype; /* or TY_TEXT */
} ty_column_type;

/* Whether a CSV file has rows of some kind. A guess that is in doubt fails. */
typedef int32_t ty_presence;
enum {
    TY_GUESSED,
    TY_PRESENT,
    TY_ABSENT
};

enum {
    TY_RAGGED_FAILS,
    TY_RAGGED_FILLED,
    TY_RAGGED_SKIPPED
};

/* Zeros leave everything to be told from the file. */
typedef struct {
    char separator; /* ' ' stands for any run of spaces and tabs */
    char decimal;
    ty_presence header;
    ty_presence units;  /* a row below the header, which is left out */
    ty_presence totals; /* rows that start with "Total", which are left out */
    int32_t ragged;
    int64_t first_line; /* of the table, counted from 1 */
    int64_t missing_count;
    const char *const *missing; /* more spellings of a missing number */
    int64_t type_count;
    const ty_column_type *types; /* a NULL name stands for all other columns */
} ty_csv_options;

/* Zeros, or NULL for all of it, are the defaults. Nothing here need outlive the call. */
typedef struct {
    const char *operation; /* starts each message; a string constant */
    ty_format format;
    int64_t name_count;
    const char *const *names; /* the entries to read, if not all */
    int64_t chunk;            /* the most elements that ty_next gives; 0 for whole entries */
    bool map;                 /* map whole entries where their bytes can be used as they lie */
    bool survey;              /* with `chunk`, read even a piped CSV file to its end, to list it */
    ty_csv_options csv;
} ty_open_options;

/* An open file. The library owns it and all that it points to. */
typedef struct {
    ty_format format;
    int64_t entry_count;
    const ty_entry *entries; /* in the file's order */
    int64_t note_count;
    const ty_note *notes; /* safetensors' metadata */
    int64_t entry;        /* of the values that ty_next gave last; -1 after the end */
    int64_t offset;       /* how many of that entry's elements precede them in the file */
    int64_t count;        /* how many elements, or cells of text, they are */
} ty_file;

/* Opens and lists a file, which may be compressed with gzip. */
TY_API ty_status ty_open(ty_context *context, ty_file **file, const char *path,
                         const ty_open_options *options);

/* The next entry or chunk, or NULL after the last. A chunk is a run of slices along the axis that
 * is slowest in the file, or flat if one slice is too large. An empty entry gives one empty chunk.
 * The columns of a CSV file take turns, each with the same rows. */
TY_API ty_status ty_next(ty_context *context, ty_tensor **values, ty_file *file);

/* Accepts NULL. Tensors outlive their file. */
TY_API void ty_close(ty_file *file);

/* Zeros, or NULL for all of it, are the defaults. */
typedef struct {
    ty_format format;
    const char *const *names; /* one for each tensor; .npy needs none, and CSV then has no header */
    const bool *is_text;      /* for CSV: which tensors hold TY_TEXT */
    int64_t note_count;
    const ty_note *notes;    /* for safetensors */
    bool compress;           /* for .npz */
    char separator, decimal; /* for CSV */
} ty_save_options;

/* Writes a file, through gzip if its name ends in ".gz". It replaces the old one in one step, and
 * a failure leaves that as it was. */
TY_API ty_status ty_save(ty_context *context, const char *path, int64_t count,
                         ty_tensor *const *tensors, const ty_save_options *options);

/* Writes bytes as they are, with the same care. */
TY_API ty_status ty_save_bytes(ty_context *context, const char *path, const void *bytes,
                               int64_t count);

#endif
