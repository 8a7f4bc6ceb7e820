/* Plain arrays of elements, as .npy, .npz and safetensors hold them. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/parallel.h"
#include "core/store.h"
#include "format.h"

enum {
    MENDING_PIECE = 64 << 10,   /* elements */
    SMALLEST_MAPPING = 64 << 10 /* bytes; a process has only so many mappings */
};

#define SWAP_EACH(bits)                                   \
    for (uint##bits##_t *value = first; count--; value++) \
    *value = __builtin_bswap##bits(*value)

/* Swaps the bytes of big-endian elements, or makes each bool 0 or 1 as kernels need. */
static void mend_piece(void *argument, int worker, int64_t piece)
{
    (void)worker;
    const ty_tensor *x = argument;
    const int64_t width = ty_dtype_bytes(x->dtype);
    void *first = (char *)ty_data(x) + piece * MENDING_PIECE * width;
    int64_t count = ty_min(MENDING_PIECE, x->size - piece * MENDING_PIECE);
    if (width == 1)
        ty_cast_kernel(x->context, TY_BOOL, TY_UINT8)(first, first, NULL, NULL, count);
    else if (width == 2)
        SWAP_EACH(16);
    else if (width == 4)
        SWAP_EACH(32);
    else
        SWAP_EACH(64);
}

static bool needs_mending(const ty_source *source)
{
    const ty_dtype dtype = source->entries[source->entry].dtype;
    return dtype == TY_BOOL ||
           (source->locations[source->entry].big_endian && ty_dtype_bytes(dtype) > 1);
}

typedef struct {
    int ndim;
    int64_t size, shape[TY_MAX_DIMS], strides[TY_MAX_DIMS];
} layout;

static layout next_layout(const ty_source *source, const ty_entry *entry)
{
    layout next = {.ndim = entry->ndim, .size = ty_entry_size(entry)};
    int64_t stride = 1;
    for (int i = 0; i < next.ndim; i++) {
        const int axis = entry->column_major ? i : entry->ndim - 1 - i;
        next.shape[axis] = entry->shape[axis];
        next.strides[axis] = stride;
        stride *= entry->shape[axis];
    }
    if (source->chunk == 0 || next.size <= source->chunk)
        return next;
    const int slowest = entry->column_major ? entry->ndim - 1 : 0;
    const int64_t slice = ty_max(next.strides[slowest], 1);
    const int64_t most = ty_min(source->chunk, next.size - source->offset);
    if (slice > source->chunk)
        return (layout){1, most, {most}, {1}};
    next.shape[slowest] = most / slice;
    next.size = most / slice * slice;
    return next;
}

static ty_status fill(const ty_source *source, ty_tensor *x, ty_input *input, int64_t start)
{
    TY_TRY(ty_input_seek(input, start));
    TY_TRY(ty_input_read(input, ty_data(x), x->size * ty_dtype_bytes(x->dtype), "the data"));
    if (!needs_mending(source))
        return TY_OK;
    return ty_parallel(x->context, ty_workers_for(x->context, x->size, 2),
                       ty_ceil_div(x->size, MENDING_PIECE), mend_piece, x);
}

static ty_status read_new(const ty_source *source, ty_tensor **values, ty_input *input,
                          int64_t start, ty_dtype dtype, const layout *next)
{
    ty_tensor *x;
    TY_TRY(ty_empty(source->place.context, &x, dtype, next->ndim, next->shape, next->strides));
    const ty_status status = fill(source, x, input, start);
    if (status == TY_OK)
        *values = x;
    else
        ty_release(x);
    return status;
}

typedef struct {
    char *address;
    size_t bytes;
} mapping;

static void unmap(void *owner)
{
    mapping *pages = owner;
    munmap(pages->address, pages->bytes);
    free(pages);
}

/* The mapping is private, so a write to the tensor does not reach the file. */
static ty_status map_new(const ty_source *source, ty_tensor **values, int64_t start, ty_dtype dtype,
                         const layout *next)
{
    const int64_t lead = start % sysconf(_SC_PAGESIZE);
    const size_t bytes = (size_t)(lead + next->size * ty_dtype_bytes(dtype));
    mapping *pages = malloc(sizeof *pages);
    char *address = pages ? mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE,
                                 source->input.descriptor, start - lead)
                          : MAP_FAILED;
    if (address == MAP_FAILED) {
        free(pages);
        return ty_system_error(&source->place, "map");
    }
    *pages = (mapping){address, bytes};
    const ty_status status = ty_wrap(source->place.context, values, dtype, next->ndim, next->shape,
                                     next->strides, address + lead, false, unmap, pages);
    if (status != TY_OK)
        unmap(pages);
    return status;
}

ty_status ty_read_array(ty_source *source, ty_tensor **values, ty_input *input, int64_t start)
{
    const ty_entry *entry = &source->entries[source->entry];
    if (entry->dtype == TY_UNSUPPORTED)
        return ty_bad_file(&source->place,
                           "'%.100s' holds %s, which no tensor can; leave it out with the option "
                           "names",
                           entry->name, entry->stored_type);
    const layout next = next_layout(source, entry);
    const int64_t width = ty_dtype_bytes(entry->dtype);
    start += source->offset * width;
    if (source->map && !input->pull && !needs_mending(source) && start % width == 0 &&
        next.size * width >= SMALLEST_MAPPING)
        TY_TRY(map_new(source, values, start, entry->dtype, &next));
    else
        TY_TRY(read_new(source, values, input, start, entry->dtype, &next));
    source->file.entry = source->entry;
    source->file.offset = source->offset;
    source->file.count = next.size;
    source->offset += next.size;
    if (source->offset == ty_entry_size(entry)) {
        source->entry++;
        source->offset = 0;
    }
    return TY_OK;
}

ty_status ty_next_array(ty_source *source, ty_tensor **values)
{
    if (source->entry == source->file.entry_count)
        return ty_input_end(&source->input, source->end);
    return ty_read_array(source, values, &source->input, source->locations[source->entry].position);
}

ty_status ty_write_array(ty_output *output, ty_tensor *x, ty_dtype dtype)
{
    ty_tensor *values;
    TY_TRY(ty_contiguous(&values, x, dtype));
    const ty_status status =
        ty_output_write(output, ty_data(values), values->size * ty_dtype_bytes(dtype));
    ty_release(values);
    return status;
}
