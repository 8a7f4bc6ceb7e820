"""tycho describe, from start to exit, beside a NumPy script that finds the same figures."""

import numpy as np
import safetensors.numpy
from cases import MI, Command, Family
from data import file_format

family = Family("describe", target=5)

SCRIPT = """
import sys
import numpy as np
from safetensors import safe_open

with safe_open(sys.argv[1], "numpy") as file:
    for name in sorted(file.keys()):
        x = file.get_tensor(name).ravel()
        is_finite = np.isfinite(x)
        finite = x if is_finite.all() else x[is_finite]
        nan = 0 if finite is x else np.count_nonzero(np.isnan(x))
        low, high = finite.min(), finite.max()
        np.histogram(finite, 12, (low, high))
        print(x.size - finite.size - nan, high, finite.mean(), low, nan)
        print(*np.percentile(finite, [25, 50, 75]), finite.std(), x.size - np.count_nonzero(x))
"""

# Where those figures stand among the numbers of a JSON record, counted from its end.
POSITIONS = [-16, -15, -14, -13, -12, -10, -8, -6, -2, -1]


@file_format(".safetensors")
def checkpoint(path, rng, width, layers):
    """The shapes of a transformer. Its names have no digits, which would pass for answers."""
    shapes = {"embedding": (30_000, width)}
    for layer in "abcdefghijkl"[:layers]:
        for name, factor in ("attention", 3), ("out", 1), ("up", 4), ("down", 4):
            shapes[f"{layer}.{name}.weight"] = (width, factor * width)
            shapes[f"{layer}.{name}.bias"] = (1, factor * width)
    tensors = {
        name: rng.laplace(0, 0.05, shape).astype("float32") for name, shape in shapes.items()
    }
    safetensors.numpy.save_file(tensors, path)


def same_figures(ours, theirs):
    expected = theirs[0].reshape(-1, len(POSITIONS))
    found = ours[0].reshape(len(expected), -1)[:, POSITIONS]
    # An estimated quantile is within 1/128 of its value.
    np.testing.assert_allclose(found[:, 5:8], expected[:, 5:8], rtol=1 / 128, atol=1e-8)
    exact = [0, 1, 2, 3, 4, 8, 9]
    np.testing.assert_allclose(found[:, exact], expected[:, exact], rtol=1e-4, atol=1e-7)


for name, width, layers in ("89 MB", 384, 6), ("432 MB", 768, 12):
    family.add(
        f"a checkpoint of {name}",
        dict(path=checkpoint(width, layers)),
        command=Command("describe", "$path", "--json"),
        numpy=Command("-c", SCRIPT, "$path"),
        check=same_figures,
        memory_limit=100 * MI,
    )
