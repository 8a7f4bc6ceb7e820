""".npy files in the page cache."""

from cases import KI, MI, Family, Goal, label
from data import normal, npy_file

family = Family("npy", target=1, goal=Goal.FILES)

SIZES = [(16, "float32"), (64 * KI, "float32"), (1_000_003, "float64"), (16 * MI, "float32")]

for n, dtype in SIZES:
    inputs = dict(path=npy_file(normal(n, dtype)))
    family.add(f"load {dtype} {label(n)}", inputs, lua="ty.load(path)", numpy="np.load(path)")
    # Each contender writes a new file. The answer is what its first one holds.
    family.add(
        f"save {dtype} {label(n)}",
        inputs,
        setup=dict(
            lua="""local x, copy = ty.load(path), path .. ".tycho.npy"
                   ty.save(copy, x)
                   local saved = ty.load(copy)""",
            numpy="""
                import os
                x, copy = np.load(path), path + ".numpy.npy"
                np.save(copy, x)
                saved = np.load(copy)""",
        ),
        lua="os.remove(copy) ty.save(copy, x)\nsaved",
        numpy="os.remove(copy); np.save(copy, x)\nsaved",
    )

# The sum makes sure that the values have really been read.
for name, dtype in ("float32", "float32"), ("big-endian float32", ">f4"):
    family.add(
        f"load and sum {name} 4Mi",
        dict(path=npy_file(normal(4 * MI, dtype))),
        lua="ty.load(path):sum()",
        numpy="np.load(path).sum()",
    )

large = dict(path=npy_file(normal(16 * MI)))
family.add(
    "map and sum float32 16Mi",
    large,
    lua="ty.load(path, { map = true }):sum()",
    numpy="np.load(path, mmap_mode='r').sum()",
)
family.add(
    "chunks and max float32 16Mi",
    large,
    lua="""
        local most = -math.huge
        for x in ty.chunks(path) do most = math.max(most, x:max():item()) end
        most""",
    numpy="""
        x = np.load(path, mmap_mode='r')
        float(max(x[i : i + 2**19].max() for i in range(0, len(x), 2**19)))""",
)
family.add(
    "contents float32 16Mi",
    large,
    lua="ty.contents(path)[1].size",
    numpy="np.load(path, mmap_mode='r').size",
)
