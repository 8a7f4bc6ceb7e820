"""Each primitive, and each C function that makes tensors, as a host without Lua would call it."""

import random
import re

import cases
from cases import Family, Goal, close, label, same_shape
from data import ascending, definite, integers, normal, uniform
from inventory import primitives
from spellings import SPELLINGS

small = Family("from C, small", target=4, goal=Goal.SMALL)
large = Family("from C, large", target=1.5, goal=Goal.SINGLE)


def add(name, c, numpy=None, torch=None, jax=None, check=None):
    """Adds a small case and a large one. `{n}` in the code is the length of the vectors."""
    draw = random.Random(f"{name} {cases.seed}")
    for family, n in (small, draw.randint(10, 100)), (large, round(3000 * 500 ** draw.random())):
        dtype, side = draw.choice(["float32", "float64"]), min(round(n**0.5), 300)
        variables = dict(
            x=normal(n, dtype),
            y=normal(n, dtype),
            bounded=uniform(n, dtype, low=-5, high=5),
            positive=uniform(n, dtype, low=1, high=9),
            unit=uniform(n, dtype, low=0.05, high=0.95),
            m=integers(n, "bool", low=0, high=2),
            n=integers(n, "bool", low=0, high=2),
            i=integers(n, "int32"),
            j=integers(n, "int32", low=0, high=20),
            places=integers(n, "int64", low=0, high=10),
            knots=ascending(15, dtype),
            a=definite((side, side), dtype),
        )
        used = set(re.findall(r"\w+", c.replace("{n}", "")))
        inputs = {variable: data for variable, data in variables.items() if variable in used}
        code = dict(c=c, numpy=numpy, torch=torch, jax=family is large and inputs and jax)
        code = {who: text and text.replace("{n}", str(n)) for who, text in code.items()}
        family.add(f"{name} {dtype} {label(n)}", inputs, check=check, **code)


for name, count in primitives().items():
    operands = re.search(r"\((.*)\)", SPELLINGS[name].lua)[1].replace(" + 1", "").split(", ")
    operands = operands[1:] + operands[:1] if count == 3 else operands + ["NULL"] * (3 - count)
    peers = {
        who: code and code.replace("positive + 1", "positive")
        for who, code in SPELLINGS[name].peers.items()
    }
    add(name, f"ty_map(context, result, TY_{name.upper()}, {', '.join(operands)})", **peers)

for name in "sum", "mean", "max":
    python = f"x.{name}()"
    c = f"ty_reduce(context, result, TY_{name.upper()}, x, UINT32_MAX, false, 0)"
    add(name, c, python, python, python, close(1e-2))

SHAPE = "1, (int64_t[]){{n}}"
# Name, the arguments after the result, NumPy and PyTorch.
for name, arguments, numpy, torch in [
    ("new", f"TY_FLOAT64, {SHAPE}, NULL", "np.zeros({n})", "torch.zeros({n}, dtype=torch.float64)"),
    ("count", "TY_INT64, {n}", "np.arange({n})", "torch.arange({n})"),
    ("view", f"x, {SHAPE}, (int64_t[]){{0}}, NULL, NULL", "x[:]", "x[:]"),
    ("reshape", "a, 1, (int64_t[]){-1}", "a.reshape(-1)", "a.reshape(-1)"),
    ("cast", "i, TY_FLOAT64", "i.astype(float)", "i.double()"),
    ("copy", "x", "x.copy()", "x.clone()"),
    ("gather", '"take", x, 0, 1, &places, 0', "x.take(places)", "x.take(places)"),
    (
        "scatter",
        '"scatter", x, 0, 1, &places, 0, ty_number(context, 1)',
        "r = x.copy()\nr[places] = 1\nr",
        "x.index_fill(0, places, 1)",
    ),
    ("nonzero", "m, 0", "m.nonzero()[0][None]", "m.nonzero().T"),
    ("concatenate", "2, (ty_tensor *[]){x, y}, 0", "np.concatenate([x, y])", "torch.cat([x, y])"),
    ("sort", "x, 0, TY_ASCENDING", "np.sort(x)", "x.sort().values"),
    ("argsort", "x, 0, TY_ASCENDING, {n}, 0", "x.argsort(stable=True)", "x.argsort(stable=True)"),
    (
        "order_statistics",
        "x, ty_number(context, 5), false, false",
        "np.partition(x, 5)[5]",
        "x.kthvalue(6).values",
    ),
    ("arg_reduce", "TY_MAX, x, 0, false, 0", "x.argmax()", "x.argmax()"),
    ("scan", "TY_SUM, i, 0", "i.cumsum()", "i.cumsum(0)"),
    ("softmax", "TY_SOFTMAX, x, 0", "(e := np.exp(x - x.max())) / e.sum()", "x.softmax(0)"),
    (
        "group_reduce",
        '"sum", TY_SUM, unit, places, 10, 0',
        "np.bincount(places, unit, 10)",
        "places.bincount(unit.double(), 10)",
    ),
    (
        "bucketize",
        "x, knots, 0",
        "knots.searchsorted(x, 'right')",
        "torch.bucketize(x, knots, right=True)",
    ),
    ("matmul", "a, a, false, false", "a @ a", "a @ a"),
    ("factor", "NULL, NULL, TY_INVERSE, a, NULL", "np.linalg.inv(a)", "torch.linalg.inv(a)"),
]:
    add(name, f"ty_{name}(context, result, {arguments})", numpy, torch)


c = f"ty_random(context, result, TY_NORMAL, 1, 1, TY_FLOAT32, {SHAPE}, 0, 1)"
add("random", c, torch="torch.randn({n})", check=same_shape)
c = f"ty_random_integers(context, result, 1, 1, TY_INT64, {SHAPE}, 0, 999, false)"
add("random_integers", c, torch="torch.randint(1000, ({n},))", check=same_shape)

# No peer has these calls.
add("summarize", "ty_summarize(context, result, x, UINT32_MAX, NULL)")
add(
    "profile",
    """static ty_tensor *table;
    if (!table) ty_new(context, &table, TY_FLOAT64, 2, (int64_t[]){17, TY_PROFILE_COLUMNS}, NULL);
    ty_profile(context, result, table, x, knots, NULL, y)""".replace("\n    ", "\n"),
)
add(
    "wrap",
    "static double memory[{n}];\n"
    f"ty_wrap(context, result, TY_FLOAT64, {SHAPE}, NULL, memory, false, NULL, NULL)",
)
add(
    "dlpack",
    "void *managed;\nty_to_dlpack(context, &managed, x, false);\n"
    "ty_from_dlpack(context, result, managed, false)",
    "np.from_dlpack(x)",
    "torch.from_dlpack(x)",
)
