"""The five commands, from start to exit, beside Python scripts that find the same figures."""

import numpy as np
from cases import MI, Command, Family
from data import checkpoint, table

checkpoints = Family("describe", target=5)
others = Family("commands", target=1)

# How each peer's script gets the tensors or columns of a file.
READERS = {
    "numpy": """
from safetensors import safe_open
def read(path):
    with safe_open(path, "numpy") as file:
        yield from (file.get_tensor(name).ravel() for name in sorted(file.keys()))
""",
    "polars": """
import polars as pl
def read(path):
    return (column.to_numpy() for column in pl.read_csv(path))
""",
}

PROLOGUE = """
import sys
import numpy as np
def finite_part(x):
    is_finite = np.isfinite(x)
    return x if is_finite.all() else x[is_finite]
"""

# Each script prints a line of figures for each tensor or column.
DESCRIBE = """
for x in read(sys.argv[1]):
    finite = finite_part(x)
    nan = 0 if finite is x else np.count_nonzero(np.isnan(x))
    low, high = finite.min(), finite.max()
    np.histogram(finite, 12, (low, high))
    print(x.size - finite.size - nan, high, finite.mean(), low, nan, end=" ")
    print(*np.percentile(finite, [25, 50, 75]), finite.std(), x.size - np.count_nonzero(x))
"""

HIST = """
for x in read(sys.argv[1]):
    print(*np.histogram(finite_part(x), 20)[0])
"""

BUCKETIZE = """
for x in read(sys.argv[1]):
    print(*np.bincount(np.searchsorted([-0.125, 0, 0.125], x, "right"), minlength=4))
"""

CALIBRATE = """
for x in read(sys.argv[1]):
    x = finite_part(x)
    low, high = min(x.min(), 0), max(x.max(), 0)
    scale = (high - low) / 255
    zero = np.round(-low / scale)
    error = (np.clip(np.round(x / scale) + zero, 0, 255) - zero) * scale - x
    print(np.abs(error).max(), np.sqrt(np.mean(x * x)), np.sqrt(np.mean(error * error)), scale)
"""

DIFF = """
for a, b in zip(read(sys.argv[1]), read(sys.argv[2])):
    error, span = np.abs(a - b), (min(a.min(), b.min()), max(a.max(), b.max()))
    gaps = np.cumsum(np.histogram(a, 2048, span)[0] - np.histogram(b, 2048, span)[0])
    drift = np.abs(gaps).max() / a.size, a.mean(), a.std(), b.mean(), b.std()
    assert not (error > 1000).any()
    print(error.max(), np.sqrt(np.mean(error * error)))
"""


def figures_at(positions, rtol=1e-4, atol=1e-7):
    """Checks a script's figures against those at these positions among a JSON record's numbers."""

    def check(ours, theirs):
        expected = theirs[0].reshape(-1, len(positions))
        found = ours[0].reshape(len(expected), -1)[:, positions]
        wrong = ~np.isclose(found, expected, rtol, atol)
        assert not wrong.any(), f"first {found[wrong][0]} and {expected[wrong][0]}"

    return check


def commands(axes):
    """Arguments, script and check. A record's shape, near its end, has `axes` numbers."""
    described = [i - axes for i in (-14, -13, -12, -11, -10, -8, -6, -4)] + [-2, -1]
    quantiles_estimated = [1e-4] * 5 + [1 / 128] * 3 + [1e-4] * 2
    return [
        (["describe"], DESCRIBE, figures_at(described, quantiles_estimated)),
        # NumPy rounds the edges for float32 values to float32, which moves a few in a million.
        (["hist", "--bins=20"], HIST, figures_at(list(range(20)), 1e-5, 2)),
        (["bucketize", "--boundaries=-0.125,0,0.125"], BUCKETIZE, figures_at([3, 4, 5, 6], 0)),
        (["calibrate"], CALIBRATE, figures_at([i - axes for i in (-7, -5, -4, -3)], 1e-3)),
        (["diff", "--atol=1000"], DIFF, figures_at([-4, -2])),
    ]


for name, peer, data in [
    ("a table of 360 rows", "polars", table(360)),
    ("a table of 1Mi rows", "polars", table(MI)),
    ("a checkpoint of 89 MB", "numpy", checkpoint(384, 6)),
    ("a checkpoint of 432 MB", "numpy", checkpoint(768, 12)),
]:
    for (command, *options), script, check in commands(2 if peer == "numpy" else 1):
        if "432" in name and command != "describe":
            continue
        inputs = dict(a=data, b=data) if command == "diff" else dict(a=data)
        paths = [f"${variable}" for variable in inputs]
        has_own_target = (command, peer) == ("describe", "numpy")
        (checkpoints if has_own_target else others).add(
            name if has_own_target else f"{command} {name}",
            inputs,
            command=Command(command, *paths, *options, "--json"),
            check=check,
            memory_limit=100 * MI,
            **{peer: Command("-c", PROLOGUE + READERS[peer] + script, *paths)},
        )
