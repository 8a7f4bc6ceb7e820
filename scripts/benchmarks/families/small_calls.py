"""Calls on up to 100 elements, where the cost is the call itself."""

from cases import Family, Goal
from data import normal, uniform

family = Family("small calls", target=4, goal=Goal.SMALL)

# Name, Lua, NumPy, PyTorch. JAX's dispatch alone takes longer than any of these.
VECTOR_CALLS = [
    ("add", "x + y", "x + y", "x + y"),
    ("scale", "x * 2.5", "x * 2.5", "x * 2.5"),
    ("compare", "x:lt(y)", "x < y", "x < y"),
    ("sqrt", "y:sqrt()", "np.sqrt(y)", "y.sqrt()"),
    ("exp", "x:exp()", "np.exp(x)", "x.exp()"),
    ("sum", "x:sum()", "x.sum()", "x.sum()"),
    ("mean", "x:mean()", "x.mean()", "x.mean()"),
    ("max as a number", "x:max():item()", "x.max().item()", "x.max().item()"),
    ("cast", 'x:astype("int32")', "x.astype(np.int32)", "x.int()"),
    ("three operations", "(x - y) * x + 1", "(x - y) * x + 1", "(x - y) * x + 1"),
]
for n, dtype in (16, "float32"), (100, "float64"):
    inputs = dict(x=normal(n, dtype), y=uniform(n, dtype))
    for name, lua, numpy, torch in VECTOR_CALLS:
        family.add(f"{name} {dtype} {n}", inputs, lua=lua, numpy=numpy, torch=torch)

inputs = dict(x=normal((7, 9)), v=normal(9))
for name, lua, python in [
    ("add a row", "x + v", "x + v"),
    ("sum columns", "x:sum({ axis = 1 })", "x.sum(0)"),
    ("take a row", "x[3]", "x[2]"),
    ("reshape", "x:reshape({ 9, 7 })", "x.reshape(9, 7)"),
    ("transpose", "x:transpose()", "x.T"),
]:
    family.add(f"{name} float32 7x9", inputs, lua=lua, numpy=python, torch=python)

family.add(
    "add into out float32 16",
    dict(x=normal(16), y=normal(16), z=normal(16)),
    lua="ty.add(x, y, { out = z })",
    numpy="np.add(x, y, out=z)",
    torch="torch.add(x, y, out=z)",
)
family.add(
    "read each element float64 100",
    dict(x=normal(100, "float64")),
    lua="local total = 0\nfor i = 1, 100 do total = total + x[i] end\ntotal",
    numpy="total = 0\nfor i in range(100): total += x.item(i)\ntotal",
)
