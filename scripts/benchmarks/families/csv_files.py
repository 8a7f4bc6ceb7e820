"""CSV files in the page cache."""

import numpy as np
from cases import KI, MI, Family, Goal, label
from data import Input

family = Family("csv", target=1, goal=Goal.FILES)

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
        f"load {name} {label((rows, len(kinds)))}",
        table(rows, kinds),
        lua="ty.load(path)",
        polars="pl.read_csv(path)",
    )

# Every column is read. Tycho always makes Lua strings of text, and Polars makes Python strings only
# on request, so it is timed both ways.
for text in "words", "ids":
    inputs = table(200_003, ["full floats", "integers", text])
    family.add(
        f"load with {text} 200003x3",
        inputs,
        lua="ty.load(path).c0",
        polars="pl.read_csv(path)['c0']",
    )
    family.add(
        f"load with {text} as strings 200003x3",
        inputs,
        lua="local columns = ty.load(path)\ncolumns.c0, #columns.c2[200003]",
        polars="columns = pl.read_csv(path)\ncolumns['c0'], len(columns['c2'].to_list()[-1])",
    )

family.add(
    "load and factorize words 200003x3",
    table(200_003, ["full floats", "integers", "words"]),
    lua="ty.factorize(ty.load(path).c2):max()",
    polars="pl.read_csv(path)['c2'].cast(pl.Categorical).n_unique()",
)

for rows in 4 * KI, MI // 2:
    family.add(
        f"chunks and max {label((rows, 4))}",
        table(rows, MIXED),
        lua="""
            local most = -math.huge
            for x in ty.chunks(path) do most = math.max(most, x:nanmax():item()) end
            most""",
        polars="float(max(pl.scan_csv(path).max().collect(engine='streaming').row(0)))",
    )

# Each contender writes a new file. The answer is a column of its first one.
for name, rows, kinds in [
    ("mixed numbers", 16, MIXED),
    ("mixed numbers", MI // 2, MIXED),
    ("with words", 200_003, ["integers", "short floats", "words"]),
]:
    family.add(
        f"save {name} {label((rows, len(kinds)))}",
        table(rows, kinds),
        setup=dict(
            lua="""local columns, copy = ty.load(path), path .. ".tycho.csv"
                   ty.save(copy, columns)
                   local saved = ty.load(copy).c1""",
            polars="""
                import os
                columns, copy = pl.read_csv(path), path + ".polars.csv"
                columns.write_csv(copy)
                saved = pl.read_csv(copy)["c1"]""",
        ),
        lua="os.remove(copy) ty.save(copy, columns)\nsaved",
        polars="os.remove(copy); columns.write_csv(copy)\nsaved",
    )
