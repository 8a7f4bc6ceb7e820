import numpy as np
from harness import INTEGERS, MATRICES, VECTORS, case

WIDTHS = ["bool", "int8", "float16", "float32", "int64"]
FILLED = [(1,), (7,), (67,), (5, 3), (4, 35), (3, 4, 5)]
CUBE = {"dtypes": WIDTHS, "shapes": [(3, 4, 5)]}


def positions(axis, shape):
    """Makes positions from 1, some of them negative, along an axis of the first operand."""

    def make(rng, x, *_):
        size = x.size if axis is None else x.shape[axis]
        wanted = shape(x) if callable(shape) else shape
        return rng.integers(1, size + 1, wanted) * rng.choice([1, -1], wanted)

    return make


def z(p):
    """The same positions from 0."""
    return p.astype("int64") - (p > 0)


def mask(first, last):
    return lambda rng, x, *_: rng.random(x.shape[first:last]) < 0.5


def lines(axis):
    return positions(axis, lambda x: tuple(6 if k == axis else n for k, n in enumerate(x.shape)))


# Each key is read, and written with a scalar and with a tensor.
P, Q, R = positions(0, (2, 3)), positions(1, (3,)), positions(2, (2, 1))
for lua, python, extras in [
    ("2", "1", {}),
    ("{ -1, {}, 3 }", "-1, :, 2", {}),
    ("{ { 2, 3 }, { 1, -1, 2 }, { nil, nil, -1 } }", "1:3, ::2, ::-1", {}),
    ("{ { 3, 1, -2 }, { 2, 1 }, { -2 } }", "2::-2, 1:1, -2:", {}),
    ('{ "...", 2 }', "..., 1", {}),
    ("p", "z(p)", {"p": P}),
    ("{ {}, q }", ":, z(q)", {"q": Q}),
    ('{ "...", r }', "..., z(r)", {"r": R}),
    ("{ p, q }", "z(p), z(q)", {"p": P, "q": Q}),
    ("{ p, q, r }", "z(p), z(q), z(r)", {"p": P, "q": Q, "r": R}),
    ("{ { nil, nil, -1 }, q, r }", "::-1, z(q), z(r)", {"q": Q, "r": R}),
    ("{ p, { 2, 3 }, r }", "z(p), 1:3, z(r)", {"p": P, "r": R}),
    ("{ 2, {}, r }", "1, :, z(r)", {"r": R}),
    ("{ {}, 2, r }", ":, 1, z(r)", {"r": R}),
    ("m", "m", {"m": mask(0, 3)}),
    ("m ", "m", {"m": mask(0, 2)}),
    ("{ {}, m }", ":, m", {"m": mask(1, 3)}),
    ("{ { 2, 3 }, m, { 1, 5, 2 } }", "1:3, m, ::2", {"m": mask(1, 2)}),
    ("{ 3, {}, m }", "2, :, m", {"m": mask(2, 3)}),
    ("{ m, r }", "m, z(r)", {"m": mask(0, 2), "r": R}),
]:
    case(f"a[{lua}]", f"a[{python}]", **CUBE, **extras)
    case(f"a[{lua}] = 1 return a", f"a[{python}] = 1\na", **CUBE, **extras)
    case(f"a[{lua}] = b[{lua}] return a", f"a[{python}] = b[{python}]\na", **CUBE, **extras)
case("a[a:gt(0)]", "a[a > 0]", shapes=VECTORS + MATRICES)
case("a[a:gt(0)] = 0 return a", "a[a > 0] = 0\na")


def written(x, key, values, add):
    """Half precision adds up in float32 in Tycho."""
    wide = x.astype("float32") if x.dtype == "float16" else x.copy()
    if add:
        np.add.at(wide, key, values)
    else:
        wide[key] = values
    return wide.astype(x.dtype)


def put(x, p, source, axis, add):
    """Writes to each position the element that `source` has there."""
    flat, source = (x.ravel(), source.ravel()) if axis is None else (x, source)
    key = (..., z(p)) if axis == -1 else z(p)
    return written(flat, key, source[key], add).reshape(x.shape)


def put_along(x, p, source, axis, add):
    key = list(np.indices(p.shape))
    key[axis] = z(p)
    return written(x, tuple(key), source[tuple(key)], add)


for option, axis in ("", None), ("axis = 1,", 0), ("axis = -1,", -1):
    inputs = {"p": positions(axis, (2, 5)), "shapes": FILLED}
    case(f"ty.take(a, p, {{ {option} }})", f"np.take(a, z(p), {axis})", **inputs)
    for name, more, add in (
        ("put", "", 0),
        ("put", "add = true", 1),
        ("scatter", "", 0),
        ("scatter_add", "", 1),
    ):
        lua = f"ty.{name}(a, p, b:take(p, {{ {option} }}), {{ {option} {more} }})"
        case(lua, f"put(a, p, b, {axis}, {add})", **inputs, **({} if add else {"dtypes": WIDTHS}))
for dtype in INTEGERS + ["float16", "float64"]:
    case(
        f'a:take(ty.tensor({{ 3, 1, 7 }}, "{dtype}"))',
        "a[[2, 0, 6]]",
        dtypes=["int8"],
        shapes=[(7,)],
    )

for axis in range(3):
    inputs = {"p": lines(axis), **CUBE}
    taken = f"b:take_along_axis(p, {{ axis = {axis + 1} }})"
    case(taken, f"np.take_along_axis(b, z(p), {axis})", **inputs)
    for name, more, add in [
        ("put_along_axis", "", 0),
        ("put_along_axis", "add = true", 1),
        ("scatter_add", "along = true", 1),
    ]:
        lua = f"ty.{name}(a, p, {taken}, {{ axis = {axis + 1}, {more} }})"
        case(lua, f"put_along(a, p, b, {axis}, {add})", **inputs)
case(
    "ty.take_along_axis(a, p)",
    "np.take_along_axis(a, z(p), -1)",
    shapes=[(3, 1, 5), (1, 4, 5), (0, 4, 5)],
    p=positions(2, (1, 4, 2)),
)
case(
    "ty.take_per_row(a, p)",
    "a[np.arange(len(a)), z(p)]",
    shapes=[(0, 3), (5, 3), (4, 35)],
    p=positions(1, lambda x: len(x)),
)

case("ty.nonzero(a)", "[p + 1 for p in np.nonzero(a)]")
case(
    "ty.unravel_index(p, a.shape)",
    "[k + 1 for k in np.unravel_index(z(p) % a.size, a.shape)]",
    dtypes=["int8"],
    shapes=FILLED,
    p=positions(None, (2, 5)),
)
case("ty.argwhere(a)", "np.argwhere(a) + 1")
case("ty.count_nonzero(a)", "np.int64(np.count_nonzero(a))")
case("ty.count_nonzero(a, { axis = 2, keepdims = true })", "np.count_nonzero(a, 1, keepdims=True)")
case(
    "return ty.map(a, function(v) return v / 3 end)",
    "(a.astype(float) / 3).astype(a.dtype)",
    dtypes=["float32", "float64"],
)
