"""Writes spec/files/fixtures with NumPy, PyTorch and safetensors. Element i of each array, in
row-major order from 0, is (7 * i) % 11, which the specs compute for themselves."""

from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from numpy.lib import format as npy

FOLDER = Path(__file__).parent / "fixtures"
DTYPES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64".split()


def array(shape, dtype):
    return (7 * np.arange(np.prod(shape, dtype=int)) % 11).astype(dtype).reshape(shape)


def write(name, values, version=None):
    with open(FOLDER / f"{name}.npy", "wb") as file:
        npy.write_array(file, values, version)


for dtype in DTYPES:
    write(dtype, array((2, 3), dtype))
for dtype in "int16", "float32", "uint64":
    write(f"big_endian_{dtype}", array((2, 3), np.dtype(dtype).newbyteorder(">")))
for major in 2, 3:
    write(f"version_{major}", array((2, 3), "int32"), (major, 0))
write("fortran", np.asfortranarray(array((2, 3, 4), "float32")))
write("scalar", array((), "float64"))
write("empty", array((2, 0), "float32"))
write("complex", array((2,), "complex64"))
write("objects", np.array([None]))
write("records", np.zeros(2, [("a]", "i4"), ("b", "f8", (2,))]))

members = {
    "z": array((2, 3), "float32"),
    "layer/é": np.asfortranarray(array((3, 4), ">i2")),
    "a": array((), "bool"),
}
np.savez(FOLDER / "stored.npz", **members)
np.savez_compressed(FOLDER / "deflated.npz", **members)
np.savez(FOLDER / "mixed.npz", labels=np.array(["cat", "dog"]), z=members["z"])

tensors = {dtype: torch.from_numpy(array((2, 3), dtype)) for dtype in DTYPES}
tensors["bfloat16"] = tensors["float32"].bfloat16()
tensors["scalar"] = torch.from_numpy(array((), "float64"))
tensors["empty"] = torch.zeros(2, 0)
safetensors.torch.save_file(tensors, FOLDER / "dtypes.safetensors", {"note": 'é "quoted"\n'})
