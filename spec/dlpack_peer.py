"""Passes arrays between NumPy and libtycho, whose path is the argument, through DLPack."""

import ctypes
import sys
import weakref
from ctypes import byref, c_bool, c_char_p, c_double, c_void_p, py_object

import numpy as np

tycho = ctypes.CDLL(sys.argv[1])
python = ctypes.pythonapi
python.PyCapsule_GetPointer.restype = c_void_p
python.PyCapsule_New.restype = py_object
tycho.ty_error.restype = tycho.ty_dtype_name.restype = c_char_p
context = c_void_p()
assert tycho.ty_context_new(byref(context)) == 0

NAMES = {False: b"dltensor", True: b"dltensor_versioned"}
USED_NAMES = {versioned: b"used_" + name for versioned, name in NAMES.items()}


def call(name, *arguments):
    if getattr(tycho, f"ty_{name}")(context, *arguments) != 0:
        raise ValueError(tycho.ty_error(context).decode())


def to_tycho(array, versioned):
    capsule = py_object(array.__dlpack__(max_version=(1, 0) if versioned else None))
    managed, tensor = c_void_p(python.PyCapsule_GetPointer(capsule, NAMES[versioned])), c_void_p()
    call("from_dlpack", byref(tensor), managed, c_bool(versioned))
    python.PyCapsule_SetName(capsule, USED_NAMES[versioned])
    return tensor


class Exporter:
    def __init__(self, tensor, versioned):
        self.tensor, self.versioned = tensor, versioned

    def __dlpack__(self, **_):
        managed = c_void_p()
        call("to_dlpack", byref(managed), self.tensor, c_bool(self.versioned))
        return python.PyCapsule_New(managed, NAMES[self.versioned], None)

    def __dlpack_device__(self):
        return 1, 0


def check(base, view, versioned):
    array = view(base)
    tensor, copy = to_tycho(array, versioned), c_void_p()
    assert tycho.ty_dtype_name(tycho.ty_dtype_of(tensor)).decode() == array.dtype.name
    call("copy", byref(copy), tensor)
    shared, copied = (np.from_dlpack(Exporter(x, versioned)) for x in (tensor, copy))
    tycho.ty_release(tensor)
    tycho.ty_release(copy)
    for result in shared, copied:
        np.testing.assert_array_equal(result, array, strict=True)
    assert array.size == 0 or np.shares_memory(shared, base)


def check_read_only():
    array = np.zeros(3)
    array.flags.writeable = False
    tensor = to_tycho(array, True)
    tycho.ty_number.restype = c_void_p
    assert tycho.ty_assign(context, tensor, c_void_p(tycho.ty_number(context, c_double(1)))) != 0
    assert not np.from_dlpack(Exporter(tensor, True)).flags.writeable
    tycho.ty_release(tensor)


def has_versioned_form():
    tycho.ty_from_dlpack(context, byref(c_void_p()), None, c_bool(True))
    return b"older than 1.0" not in tycho.ty_error(context)


VIEWS = [
    lambda x: x,
    lambda x: x.T,
    lambda x: x[::-1, 1::2],
    lambda x: x[1, 2, ...],
    lambda x: x[:0],
]
forms = [False, True] if has_versioned_form() else [False]
for versioned in forms:
    for code in "? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8".split():
        for view in VIEWS:
            base = (np.arange(12).reshape(3, 4) % 5).astype(code)
            check(base, view, versioned)
            released = weakref.ref(base)
            del base
            assert released() is None, "Tycho did not call the deleter"
    if versioned:
        check_read_only()
print("forms:", len(forms))
