"""safetensors and .npz files in the page cache."""

import numpy as np
import safetensors.numpy
from cases import KI, MI, Family, Goal, label
from data import file_format

family = Family("safetensors and npz", target=1, goal=Goal.FILES)


def layers(rng, count, size):
    return {f"layer.{i}": rng.standard_normal(size, np.float32) for i in range(count)}


@file_format(".safetensors")
def safetensors_file(path, rng, count, size):
    safetensors.numpy.save_file(layers(rng, count, size), path)


@file_format(".npz")
def npz_file(path, rng, count, size):
    np.savez(path, **layers(rng, count, size))


# By format: its files, its peer, and how that loads, saves, and reads one tensor at a time.
FORMATS = {
    "safetensors": (
        safetensors_file,
        "safetensors",
        "safetensors.numpy.load_file({})",
        "safetensors.numpy.save_file(tensors, copy)",
        "file = safetensors.safe_open(path, 'numpy')\n"
        "float(max(file.get_tensor(name).max() for name in file.keys()))",
    ),
    "npz": (
        npz_file,
        "numpy",
        "dict(np.load({}))",
        "np.savez(copy, **tensors)",
        "float(max(x.max() for x in np.load(path).values()))",
    ),
}

for suffix, (make, peer, load, save, stream) in FORMATS.items():
    for count, size in (4, 16), (200, 3 * KI), (12, MI + 3):
        inputs, sizes = dict(path=make(count, size)), f"{count} of {label(size)}"
        family.add(
            f"load {suffix} {sizes}", inputs, lua="ty.load(path)", **{peer: load.format("path")}
        )
        family.add(
            f"chunks and max {suffix} {sizes}",
            inputs,
            lua="""
                local most = -math.huge
                for x in ty.chunks(path) do most = math.max(most, x:max():item()) end
                most""",
            **{peer: stream},
        )
        # Each contender writes a new file. The answer is a tensor of its first one.
        family.add(
            f"save {suffix} {sizes}",
            inputs,
            setup={
                "lua": f"""local tensors, copy = ty.load(path), path .. ".tycho.{suffix}"
                           ty.save(copy, tensors)
                           local saved = ty.load(copy)["layer.3"]""",
                peer: f"""
                    import os
                    tensors, copy = {load.format("path")}, path + ".peer.{suffix}"
                    {save}
                    saved = {load.format("copy")}["layer.3"]""",
            },
            lua="os.remove(copy) ty.save(copy, tensors)\nsaved",
            **{peer: f"os.remove(copy); {save}\nsaved"},
        )
