"""Reading .npy files that are in the page cache."""

from cases import KI, MI, Family, label
from data import normal, npy_file

family = Family("npy", target=1)

for n, dtype in [
    (16, "float32"),
    (64 * KI, "float32"),
    (1_000_003, "float64"),
    (16 * MI, "float32"),
]:
    inputs = dict(path=npy_file(normal(n, dtype)))
    family.add(f"load {dtype} {label(n)}", inputs, lua="ty.load(path)", numpy="np.load(path)")

# The sum makes sure that the values have really been read.
for name, dtype in ("float32", "float32"), ("big-endian float32", ">f4"):
    family.add(
        f"load and sum {name} 4Mi",
        dict(path=npy_file(normal(4 * MI, dtype))),
        lua="ty.load(path):sum()",
        numpy="np.load(path).sum()",
    )
