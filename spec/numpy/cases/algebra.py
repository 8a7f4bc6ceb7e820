import numpy as np
from harness import NUMBERS, case, extreme, no_counterpart, small

REAL = ["int32", "float32", "float64"]
SQUARES = [(0, 0), (1, 1), (3, 3), (18, 18), (2, 4, 4), (0, 2, 2)]
NEAR = dict(dtypes=REAL, values=small, ulp=256, scale=10)
RECTANGLES = [(1, 1), (6, 3), (3, 6), (2, 5, 4)]


def exact(rng, shape, dtype):
    """Small whole numbers, NaN and infinities, whose sums do not depend on their order."""
    if dtype.kind != "f":
        return extreme(rng, shape, dtype)
    return rng.choice([-2, -1, 0, 1, 2, np.nan, np.inf], shape, p=[0.196] * 5 + [0.01] * 2)


def dominant(rng, shape, dtype):
    """Well conditioned, and positive definite whichever triangle is read."""
    x = np.round(small(rng, shape, dtype) / 10, 2 if dtype.kind == "f" else 0)
    return x + (shape[-1] + 1) * np.eye(*shape[-2:]) if len(shape) > 1 else x


PRODUCTS = [
    [(5,), (5,)],
    [(3, 5), (5,)],
    [(5,), (2, 5, 3)],
    [(7, 19), (19, 35)],
    [(2, 1, 3, 4), (5, 4, 2)],
    [(3, 0), (0, 2)],
    [(0, 3), (3, 2)],
    [(2, 3), (2, 3)],
    [(), (3,)],
]
for name in "matmul", "dot":
    case(f"ty.{name}(a, b)", f"np.{name}(a, b)", shapes=PRODUCTS, values=exact)
case(
    "ty.matmul(a, b)",
    "a @ b",
    shapes=[(3, 3)],
    values=dominant,
    dtypes=["uint8", "int16", "int64", "float32"],
    mixed=True,
    ulp=8,
    scale=10,
)
case("ty.outer(a, b)", "np.outer(a, b)", shapes=[[(3,), (2, 2)], [(0,), ()]])
case(
    "ty.vecdot(a, b)", "np.vecdot(a, b)", shapes=[(0,), (4, 35), [(2, 1, 3), (4, 3)]], values=exact
)
case("ty.vecdot(a, b, { axis = 1 })", "np.vecdot(a, b, axis=0)", shapes=[(9, 4)], values=exact)
case("ty.tensordot(a, b)", "np.tensordot(a, b)", shapes=[[(2, 3, 4), (3, 4, 5)]], values=exact)
case(
    "ty.tensordot(a, b, { axes = { { 1, -1 }, { 2, 1 } } })",
    "np.tensordot(a, b, ([0, -1], [1, 0]))",
    shapes=[[(2, 3, 4), (4, 2)], [(0, 3, 4), (4, 0)]],
    values=exact,
)
case(
    "ty.gemm(a, b, { transpose_a = true, alpha = 2, beta = 3, c = c })",
    "2 * (a.mT @ b) + 3 * c",
    dtypes=NUMBERS,
    shapes=[[(2, 5, 3), (5, 4), (4,)]],
    values=exact,
)


def linalg(name, lua="", python="", *, operands="a", **options):
    options = dict(dtypes=REAL, shapes=SQUARES, values=dominant, ulp=256, scale=1) | options
    lua, python = (", ".join(filter(None, [operands, rest])) for rest in (lua, python))
    case(f"ty.linalg.{name}({lua})", f"np.linalg.{name}({python})", **options)


for name in "inv", "det", "slogdet", "cholesky", "eigvalsh", "svdvals":
    linalg(name)
linalg("solve", operands="a, b", shapes=[*SQUARES, [(2, 3, 3), (3,)], [(3, 3), (2, 3, 5)]])
linalg("cholesky", "{ upper = true }", "upper=True")
linalg("eigvalsh", '{ UPLO = "U" }', 'UPLO="U"')
for name in "pinv", "matrix_rank", "qr", "cond":
    linalg(name, shapes=RECTANGLES)
linalg("qr", '{ mode = "complete" }', 'mode="complete"', shapes=RECTANGLES)
for power in -2, 0, 1, 5:
    linalg(
        "matrix_power",
        str(power),
        str(power),
        shapes=[(3, 3), (2, 4, 4)],
        scale=1000 * (power > 1) + 1,
    )
for name in "trace", "diagonal":
    linalg(name, "{ offset = 1 }", "offset=1", shapes=RECTANGLES)
linalg("cross", operands="a, b", shapes=[(3,), [(4, 3), (3,)], (4,)], values=small)
linalg("cross", "{ axis = 1 }", "axis=0", operands="a, b", shapes=[(3, 4)], values=small)
case(
    "ty.linalg.lstsq(a, b)",
    "x, residuals, rank, s = np.linalg.lstsq(a, b); x, residuals, np.int64(rank), s",
    shapes=[[(6, 3), (6,)], [(9, 2), (9, 4)]],
    **NEAR,
)

# Singular vectors and eigenvectors have no agreed sign, so these compare what they rebuild.
case(
    "local w, v = ty.linalg.eigh(a) return w, ty.gemm(v * w, v, { transpose_b = true })",
    "w, v = np.linalg.eigh(a); w, v * w @ v.T",
    shapes=[(5, 5)],
    **NEAR,
)
case(
    "local u, s, vt = ty.linalg.svd(a) return s, (u * s):matmul(vt)",
    "u, s, vt = np.linalg.svd(a); s, u * s @ vt",
    shapes=[(5, 5)],
    **NEAR,
)

NORMS = dict(values=(small, exact), ulp=16)
linalg("norm", shapes=[(), (0,), (67,), (4, 35), (3, 4, 5)], **NORMS)
for order in 0, 1, 2, 3, 0.5, -1, np.inf, -np.inf:
    lua, python = str(order).replace("inf", "math.huge"), str(order).replace("inf", "np.inf")
    both = f"{{ ord = {lua}, axis = -1, keepdims = true }}", f"ord={python}, axis=-1, keepdims=True"
    linalg("vector_norm", *both, shapes=[(7,), (0, 3), (4, 35)], **NORMS)
for order in 1, -1, 2, -2, np.inf, -np.inf, '"fro"', '"nuc"':
    lua, python = str(order).replace("inf", "math.huge"), str(order).replace("inf", "np.inf")
    linalg("matrix_norm", f"{{ ord = {lua} }}", f"ord={python}", shapes=RECTANGLES)
    both = f"{{ ord = {lua}, axis = {{ 3, 1 }}, keepdims = true }}", f"{python}, (2, 0), True"
    linalg("norm", *both, shapes=[(3, 4, 5)])

no_counterpart("random.*")
