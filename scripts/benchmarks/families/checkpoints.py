"""Reading safetensors and .npz files that are in the page cache."""

import numpy as np
import safetensors.numpy
from cases import KI, MI, Family, label
from data import Input

family = Family("safetensors and npz", target=1)


def checkpoint(suffix, count, size):
    def write(path, rng):
        tensors = {f"layer.{i}": rng.standard_normal(size, np.float32) for i in range(count)}
        if suffix == ".npz":
            np.savez(path, **tensors)
        else:
            safetensors.numpy.save_file(tensors, path)

    return dict(path=Input(f"checkpoint {count} {size}", write, suffix, is_array=False))


for count, size in (4, 16), (200, 3 * KI), (12, MI + 3):
    family.add(
        f"safetensors {count} of {label(size)}",
        checkpoint(".safetensors", count, size),
        lua="ty.load(path)",
        safetensors="safetensors.numpy.load_file(path)",
    )
    family.add(
        f"npz {count} of {label(size)}",
        checkpoint(".npz", count, size),
        lua="ty.load(path)",
        numpy="dict(np.load(path))",
    )
