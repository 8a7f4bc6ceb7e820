"""Reading CSV files that are in the page cache."""

import numpy as np
from cases import KI, MI, Family, label
from data import Input

family = Family("csv", target=1)

COLUMNS = {
    "integers": lambda rng, n: rng.integers(-(10**6), 10**6, n),
    "short floats": lambda rng, n: (100 * rng.standard_normal(n)).round(2),
    "full floats": lambda rng, n: rng.standard_normal(n),
    "gaps": lambda rng, n: np.where(rng.random(n) < 0.2, "", rng.random(n).round(4).astype(str)),
    "words": lambda rng, n: rng.choice(["red", "green", '"blue, dark"', "yellow"], n),
    "ids": lambda rng, n: np.char.add("user", rng.integers(0, 10**9, n).astype(str)),
}


def table(rows, kinds):
    def write(path, rng):
        columns = [map(str, COLUMNS[kind](rng, rows).tolist()) for kind in kinds]
        with open(path, "w") as file:
            file.write(",".join(f"c{i}" for i in range(len(kinds))) + "\n")
            file.writelines(",".join(row) + "\n" for row in zip(*columns, strict=True))

    return dict(path=Input(f"table {rows} {kinds}", write, ".csv", is_array=False))


MIXED = ["integers", "short floats", "full floats", "gaps"]

for name, rows, kinds in [
    ("mixed numbers", 16, MIXED),
    ("mixed numbers", 4 * KI, MIXED),
    ("mixed numbers", MI // 2, MIXED),
    ("integers", 300_007, 6 * ["integers"]),
    ("wide", 2003, 500 * ["short floats"]),
]:
    family.add(
        f"{name} {label((rows, len(kinds)))}",
        table(rows, kinds),
        lua="ty.load(path)",
        polars="pl.read_csv(path)",
    )

# Every column is read, and the numeric one is the answer.
for text in "words", "ids":
    family.add(
        f"with {text} 200003x3",
        table(200_003, ["full floats", "integers", text]),
        lua="ty.load(path).c0",
        polars="pl.read_csv(path)['c0']",
    )
