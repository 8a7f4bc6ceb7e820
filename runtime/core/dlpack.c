/* Tensors in and out through DLPack. */
#include <dlpack/dlpack.h>
#include <stdlib.h>
#include <string.h>

#include "external.h"

enum {
    BOOL_CODE = 6 /* kDLBool, which headers before 0.8 lack */
};

typedef struct {
    union {
        DLManagedTensor plain;
#ifdef DLPACK_MAJOR_VERSION
        DLManagedTensorVersioned versioned;
#endif
    } managed;
    ty_loan *loan;
    int64_t shape_and_strides[];
} exported_tensor;

static DLDataType data_type(ty_dtype dtype)
{
    const char kind = ty_dtype_kind(dtype);
    const uint8_t code = dtype == TY_BFLOAT16 ? kDLBfloat
                         : kind == 'b'        ? BOOL_CODE
                         : kind == 'i'        ? kDLInt
                         : kind == 'u'        ? kDLUInt
                                              : kDLFloat;
    return (DLDataType){code, (uint8_t)(8 * ty_dtype_bytes(dtype)), 1};
}

static ty_status import(ty_context *context, ty_tensor **result, const DLTensor *x, bool read_only,
                        ty_deleter release, void *owner)
{
    if (x->device.device_type != kDLCPU && x->device.device_type != kDLCUDAHost)
        return ty_fail(
            context, TY_BAD_ARGUMENT,
            "from_dlpack: the tensor is on device type %d, not in the processor's memory",
            (int)x->device.device_type);
    for (ty_dtype dtype = 0; dtype < TY_DTYPE_COUNT; dtype++) {
        const DLDataType type = data_type(dtype);
        if (x->dtype.code == type.code && x->dtype.bits == type.bits && x->dtype.lanes == 1)
            return ty_wrap(context, result, dtype, x->ndim, x->shape, x->strides,
                           x->data ? (char *)x->data + x->byte_offset : NULL, read_only, release,
                           owner);
    }
    return ty_fail(context, TY_BAD_ARGUMENT,
                   "from_dlpack: no dtype has type code %d, %d bits and %d lanes", x->dtype.code,
                   x->dtype.bits, x->dtype.lanes);
}

static void release_plain(void *owner)
{
    DLManagedTensor *managed = owner;
    if (managed->deleter)
        managed->deleter(managed);
}

static void delete_export(exported_tensor *exported)
{
    ty_loan_release(exported->loan);
    free(exported);
}

static void delete_plain(DLManagedTensor *managed)
{
    delete_export(managed->manager_ctx);
}

#ifdef DLPACK_MAJOR_VERSION
static void release_versioned(void *owner)
{
    DLManagedTensorVersioned *managed = owner;
    if (managed->deleter)
        managed->deleter(managed);
}

static void delete_versioned(DLManagedTensorVersioned *managed)
{
    delete_export(managed->manager_ctx);
}
#endif

static ty_status check_form(ty_context *context, const char *name, bool versioned)
{
#ifdef DLPACK_MAJOR_VERSION
    const bool available = true;
#else
    const bool available = false;
#endif
    if (available || !versioned)
        return TY_OK;
    return ty_fail(context, TY_BAD_ARGUMENT,
                   "%s: this build's DLPack header is older than 1.0 and has no versioned tensors",
                   name);
}

ty_status ty_from_dlpack(ty_context *context, ty_tensor **result, void *managed, bool versioned)
{
    TY_TRY(ty_check_output(context, "from_dlpack", result));
    TY_TRY(check_form(context, "from_dlpack", versioned));
    if (!managed)
        return ty_fail(context, TY_BAD_ARGUMENT, "from_dlpack: the tensor is NULL");
#ifdef DLPACK_MAJOR_VERSION
    const DLManagedTensorVersioned *x = managed;
    if (versioned && x->version.major != DLPACK_MAJOR_VERSION)
        return ty_fail(context, TY_BAD_ARGUMENT, "from_dlpack: DLPack version %u is unknown",
                       x->version.major);
    if (versioned)
        return import(context, result, &x->dl_tensor, x->flags & DLPACK_FLAG_BITMASK_READ_ONLY,
                      release_versioned, managed);
#endif
    const DLManagedTensor *plain = managed;
    return import(context, result, &plain->dl_tensor, false, release_plain, managed);
}

ty_status ty_to_dlpack(ty_context *context, void **managed, ty_tensor *x, bool versioned)
{
    TY_TRY(ty_check_output(context, "to_dlpack", managed));
    TY_TRY(ty_check_tensor(context, "to_dlpack", x));
    TY_TRY(check_form(context, "to_dlpack", versioned));
    if (x->read_only && !versioned)
        return ty_fail(context, TY_BAD_ARGUMENT,
                       "to_dlpack: only the versioned form can mark a tensor read-only; copy it "
                       "first");
    ty_loan *loan;
    TY_TRY(ty_lend(context, "to_dlpack", &loan, x));
    const size_t axis_bytes = (size_t)x->ndim * sizeof(int64_t);
    exported_tensor *exported = malloc(sizeof *exported + 2 * axis_bytes);
    if (!exported) {
        ty_loan_release(loan);
        return ty_fail(context, TY_OUT_OF_MEMORY, "out of memory");
    }
    exported->loan = loan;
    int64_t *axes = exported->shape_and_strides;
    const DLTensor tensor = {.data = ty_data(x),
                             .device = {kDLCPU, 0},
                             .ndim = x->ndim,
                             .dtype = data_type(x->dtype),
                             .shape = memcpy(axes, x->shape, axis_bytes),
                             .strides = memcpy(axes + x->ndim, x->strides, axis_bytes)};
    exported->managed.plain = (DLManagedTensor){tensor, exported, delete_plain};
#ifdef DLPACK_MAJOR_VERSION
    if (versioned)
        exported->managed.versioned =
            (DLManagedTensorVersioned){{DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION},
                                       exported,
                                       delete_versioned,
                                       x->read_only ? DLPACK_FLAG_BITMASK_READ_ONLY : 0,
                                       tensor};
#endif
    *managed = &exported->managed;
    return TY_OK;
}
