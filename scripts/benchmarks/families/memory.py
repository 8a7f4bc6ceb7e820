"""Bounds on the peak resident memory of whole scripts."""

from cases import MI, Command, Family, close, label
from data import uniform

family = Family("memory", target=None)

RUNTIME = 16 * MI  # for all but the data: a quarter of one input below


def add(name, n, lua, numpy, limit):
    """Both scripts see float32 inputs x and y of n elements, and leave a number in `answer`."""
    lua_start = 'local ty = require("tycho") local x, y, answer = ty.load("$x"), ty.load("$y")'
    numpy_start = "import numpy as np; x, y = np.load('$x'), np.load('$y')"
    family.add(
        f"{name} {label(n)}",
        dict(x=uniform(n), y=uniform(n, high=0.5)),
        command=Command("-e", f"{lua_start}\n{lua}\nprint(answer:item())"),
        numpy=Command("-c", f"{numpy_start}\n{numpy}\nprint(answer)"),
        check=close(1e-4),
        memory_limit=limit,
    )


# A fused expression allocates nothing of its input's size.
n = 16 * MI
add(
    "fused reduction",
    n,
    "answer = ((x - y) ^ 3):mean()",
    "d = x - y; answer = (d * d * d).mean()",
    limit=2 * 4 * n + RUNTIME,
)
add(
    "fused histogram",
    n,
    "answer = ty.histogram((x - y):abs(), { bins = 64, range = { 0, 1 } }):max()",
    "answer = np.histogram(abs(x - y), 64, (0, 1))[0].max()",
    limit=2 * 4 * n + RUNTIME,
)

# A loop stays within twice its live data (x, y, the old z and the new) plus 64 MiB.
for n, steps in (16, 300_000), (64 << 10, 5000), (16 * MI, 12):
    add(
        "loop that drops its results",
        n,
        f"local z for _ = 1, {steps} do z = ty.eval(x + y) end answer = z:mean()",
        f"for _ in range({steps}): z = x + y\nanswer = z.mean()",
        limit=2 * (4 * 4 * n) + 64 * MI,
    )

# Streaming takes the same memory for a file of any size.
family.add(
    "stream a file of 64Mi",
    dict(x=uniform(64 * MI)),
    command=Command(
        "-e",
        """local total = 0
        for part in require("tycho").chunks("$x") do total = total + part:sum():item() end
        print(total)""",
    ),
    numpy=Command("-c", "import numpy as np; print(np.load('$x', mmap_mode='r').sum())"),
    check=close(1e-4),
    memory_limit=100 * MI,
)
