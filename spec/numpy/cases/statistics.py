import numpy as np
from harness import (
    ALL,
    FLOATS,
    INTEGERS,
    NUMBERS,
    SIGNED,
    case,
    extreme,
    nonfinite,
    positive,
    small,
)

FEW = ["int8", "uint64", "float16", "float32", "float64"]
LINES = [(0,), (1,), (7,), (300,), (0, 3), (3, 0), (5, 3), (4, 35), (3, 4, 5)]
FILLED = [(1,), (8,), (300,), (5, 3), (4, 35), (3, 4, 5)]
VECTORS = [(0,), (1,), (7,), (67,)]
ODD = (small, extreme)
FORMS = [
    ("", "", {}),
    ("axis = 1", "axis=0", {"dtypes": FEW, "shapes": LINES}),
    ("axis = -1, keepdims = true", "axis=-1, keepdims=True", {"dtypes": FEW, "shapes": LINES}),
]
TWO_AXES = ("axis = { 3, 1 }", "axis=(2, 0)", {"dtypes": FEW, "shapes": [(3, 4, 5)]})


def wide(function, x, *arguments, **options):
    """Computes floats in float64, as Tycho does, and rounds once."""
    if x.dtype.kind != "f":
        return function(x, *arguments, **options)
    return np.asarray(function(x.astype("float64"), *arguments, **options)).astype(x.dtype)


def with_gaps(rng, shape, dtype):
    """NumPy's interpolation turns an infinite quantile into NaN, so these hold no infinity."""
    values = small(rng, shape, dtype)
    return np.where(rng.random(shape) < 0.2, np.nan, values) if dtype.kind == "f" else values


def near_one(rng, shape, dtype):
    return rng.uniform(0.8, 1.25, shape) if dtype.kind == "f" else extreme(rng, shape, dtype)


def descending(x, axis, nan_first=False):
    ranks = np.unique(x, return_inverse=True)[1].reshape(x.shape)
    return np.argsort(np.where((x != x) & (not nan_first), 1, -ranks), axis, stable=True)


# Sorting

for lua, axis in ("", -1), ("axis = 1", 0):
    options = {"shapes": LINES, "values": ODD, "dtypes": FEW if lua else ALL}
    case(f"a:sort({{ {lua} }})", f"np.sort(a, {axis})", **options)
    case(f"a:argsort({{ {lua} }})", f"np.argsort(a, {axis}, stable=True) + 1", **options)
options = {"shapes": LINES, "values": ODD}
case("a:sort({ descending = true })", "np.take_along_axis(a, descending(a, -1), -1)", **options)
case("a:argsort({ descending = true })", "descending(a, -1) + 1", **options)
options = {"shapes": FILLED[1:], "values": ODD}
TOP = "np.take_along_axis(a, i, {}), i + 1"
case("a:topk(3)", "i = descending(a, -1, True)[..., :3];" + TOP.format(-1), **options)
case(
    "a:topk(2, { axis = 1, largest = false })",
    "i = np.argsort(a, 0, stable=True)[:2];" + TOP.format(0),
    **options,
)
case("ty.lexsort({ a, b })", "np.lexsort((a, b)) + 1", dtypes=FEW, shapes=LINES, values=ODD)

for lua, python, options in FORMS:
    for name in "argmin", "argmax":
        case(f"a:{name}({{ {lua} }})", f"np.{name}(a, {python}) + 1", values=ODD, **options)
        case(
            f"a:nan{name}({{ {lua} }})",
            f"np.nan{name}(a, {python}) + 1",
            values=with_gaps,
            **options,
        )

# Quantiles

for lua, python, options in [*FORMS, TWO_AXES]:
    options = {"dtypes": NUMBERS, **options, "values": (small, with_gaps), "ulp": 4, "scale": 10}
    options["shapes"] = [shape for shape in options.get("shapes", FILLED) if 0 not in shape]
    for skip in "", "nan":
        case(f"a:{skip}median({{ {lua} }})", f"wide(np.{skip}median, a, {python})", **options)
        case(
            f"a:{skip}quantile(0.3, {{ {lua} }})",
            f"wide(np.{skip}quantile, a, 0.3, {python})",
            **options,
        )
        call = f"np.{skip}percentile(a.astype('float64'), [99, 0, 40], {python})"
        case(f"a:{skip}percentile({{ 99, 0, 40 }}, {{ {lua} }})", call, **options)
case("a:median()", "wide(np.median, a)", dtypes=FLOATS, values=nonfinite, shapes=LINES, ulp=1)
case("a:median({ axis = 1 })", "np.median(a, 0)", shapes=[(0, 3), (3, 0)])
case(
    "a:quantile(q)",
    "np.quantile(a, q)",
    dtypes=["float64"],
    shapes=FILLED,
    values=small,
    q=[[0.1], [1]],
    ulp=4,
    scale=10,
)
for method in (
    "lower higher nearest midpoint inverted_cdf averaged_inverted_cdf closest_observation "
    "interpolated_inverted_cdf hazen weibull median_unbiased normal_unbiased"
).split():
    for name in "quantile", "nanquantile":
        case(
            f'a:{name}(q, {{ axis = -1, method = "{method}" }})',
            f"np.{name}(a, q, axis=-1, method='{method}')",
            dtypes=["int16", "float64"],
            shapes=[(1,), (8,), (300,), (4, 35)],
            values=(small, with_gaps),
            q=np.arange(17) / 16,
            ulp=256,
            scale=10,
        )

# Running totals

for lua, python in ("", ""), ("axis = 1", "axis=0"), ("axis = -1", "axis=-1"):
    options = {"shapes": LINES, "dtypes": FEW if lua else ALL, "ulp": 64}
    for skip in "", "nan":
        case(
            f"a:{skip}cumsum({{ {lua} }})",
            f"wide(np.{skip}cumsum, a, {python})",
            scale=10,
            **options,
        )
        case(
            f"a:{skip}cumprod({{ {lua} }})",
            f"wide(np.{skip}cumprod, a, {python})",
            values=(near_one, nonfinite),
            **options,
        )
    case(f"a:diff({{ {lua} }})", f"np.diff(a, {python})", shapes=LINES, values=ODD)
case(
    'a:cumsum({ axis = 1, include_initial = true, dtype = "int16" })',
    "np.cumulative_sum(a, axis=0, include_initial=True, dtype='int16')",
    dtypes=INTEGERS,
    shapes=LINES,
    values=ODD,
)
case("a:diff({ n = 3 })", "np.diff(a, 3)", dtypes=FEW, shapes=LINES)
case(
    "a:diff({ prepend = b, append = c })",
    "np.diff(a, prepend=b, append=c)",
    dtypes=FEW,
    shapes=[[(4, 5), (), (4, 2)], [(0,), (1,), ()]],
)

# Moments

for lua, python, options in [*FORMS, TWO_AXES]:
    for name in "nansum", "nanmean", "nanvar", "nanstd":
        case(
            f"a:{name}({{ {lua} }})",
            f"wide(np.{name}, a, {python})",
            values=with_gaps,
            ulp=16,
            scale=10,
            **options,
        )
    case(
        f"a:nanprod({{ {lua} }})",
        f"wide(np.nanprod, a, {python})",
        values=nonfinite,
        ulp=64,
        **options,
    )
    options = {"dtypes": NUMBERS, **options}
    case(f"a:ptp({{ {lua} }})", f"np.ptp(a, {python})", **options)
    case(
        f"a:moments({{ {lua} }})",
        f"wide(np.mean, a, {python}), wide(np.var, a, {python})",
        ulp=16,
        scale=1,
        **options,
    )
case("a:nansum()", "wide(np.nansum, a)", dtypes=FLOATS, values=nonfinite, ulp=16, scale=10)
case(
    "a:nanvar({ axis = -1, ddof = 2 })",
    "wide(np.nanvar, a, axis=-1, ddof=2)",
    dtypes=FLOATS,
    shapes=FILLED,
    values=with_gaps,
    ulp=16,
)

options = {"dtypes": FEW, "values": positive, "ulp": 8}
case("a:average()", "np.average(a)", shapes=FILLED, **options)
case("a:average({ weights = b })", "np.average(a, weights=b)", shapes=FILLED, mixed=True, **options)
case(
    "a:average({ weights = b, axis = 1 })",
    "np.average(a, 0, b)",
    shapes=[[(5, 3), (5,)], [(5, 3), (3,)], (5, 3)],
    **options,
)
case(
    "a:average({ weights = b, axis = { 3, 1 }, keepdims = true })",
    "np.average(a, (2, 0), b, keepdims=True)",
    shapes=[[(3, 4, 5), (5, 3)]],
    **options,
)

options = {"dtypes": FEW, "shapes": [(7,), (5, 3), (4, 35), (3, 4, 5)], "ulp": 64, "scale": 10}
for name in "cov", "corrcoef":
    case(f"a:{name}()", f"np.{name}(a)", **options)
    case(f"ty.{name}(a, b, {{ rowvar = false }})", f"np.{name}(a, b, rowvar=False)", **options)
case("a:cov({ ddof = 0 })", "np.cov(a, ddof=0)", **options)
weights = {
    "f": lambda rng, a: rng.integers(1, 4, a.shape[-1]),
    "w": lambda rng, a: rng.random(a.shape[-1]),
}
case(
    "a:cov({ fweights = f, aweights = w })",
    "np.cov(a, fweights=f, aweights=w)",
    **options,
    **weights,
)
case("a:cov({ fweights = f })", "np.cov(a, fweights=f)", f=weights["f"], **options)


def logsumexp(x, **options):
    return np.logaddexp.reduce(x.astype("float64"), **options)


def log_softmax(x, axis):
    total = logsumexp(x, axis=axis, keepdims=True)
    return np.where(total == np.inf, np.nan, x - total)


options = {"dtypes": FEW, "shapes": LINES, "ulp": 64}
for lua, axis in ("", -1), ("axis = 1", 0):
    case(f"a:softmax({{ {lua} }})", f"wide(lambda x: np.exp(log_softmax(x, {axis})), a)", **options)
    options_finite = {**options, "values": (small, with_gaps), "scale": 1}
    case(f"a:log_softmax({{ {lua} }})", f"wide(log_softmax, a, {axis})", **options_finite)
    case(
        f"a:logsumexp({{ axis = {axis + (axis >= 0)} }})",
        f"wide(logsumexp, a, axis={axis})",
        scale=1,
        **options,
    )
case("a:logsumexp()", "wide(logsumexp, a.ravel())", dtypes=FEW, ulp=64, scale=1)

# Sets and searches

case("a:unique()", "np.unique(a)", values=ODD)
case("a:unique({ equal_nan = false })", "np.unique(a, equal_nan=False)", dtypes=FLOATS, values=ODD)
EVERYTHING = "return_index = true, return_inverse = true, return_counts = true"
RESULTS = "v, i + 1, j + 1, n"
case(
    f"a:unique({{ {EVERYTHING} }})",
    f"v, i, j, n = np.unique(a, True, True, True); {RESULTS}",
    values=ODD,
)
case(
    f"(a % 2):unique({{ axis = 2, {EVERYTHING} }})",
    f"v, i, j, n = np.unique(a % 2, True, True, True, axis=1); {RESULTS}",
    dtypes=["int8", "uint64"],
    shapes=[(3, 0), (4, 35), (1, 9, 2)],
)
pairs = [[(7,), (0,)], [(0,), (7,)], [(4, 35), (3, 2)], [(), (67,)], [(67,), ()]]
case("a:isin(b)", "np.isin(a, b)", shapes=pairs, values=ODD)
case(
    "a:isin(b, { invert = true })",
    "np.isin(a, b, invert=True)",
    dtypes=FEW,
    shapes=pairs,
    values=small,
    mixed=True,
)
pairs = [[shape, other] for shape in VECTORS for other in ((), (0,), (4, 35))]
for side in "left", "right":
    case(
        f'a:sort():searchsorted(b, {{ side = "{side}" }})',
        f"np.searchsorted(np.sort(a), b, '{side}') + 1",
        shapes=pairs,
        values=ODD,
    )
case(
    "a:searchsorted(b, { sorter = a:argsort() })",
    "np.searchsorted(a, b, sorter=a.argsort()) + 1",
    dtypes=FEW,
    shapes=pairs,
)

points = {
    "xs": lambda rng, a, b: np.sort(rng.integers(-9, 9, b.size)),
    "dtypes": FEW,
    "ulp": 16,
    "scale": 10,
}
points["shapes"] = [[(4, 35), (7,)], [(), (2,)], [(0,), (7,)], [(7,), (0,)]]
case("a:interp(xs, b)", "np.interp(a, xs, b)", **points)
case("a:interp(xs, b, { left = -1, right = 0.5 })", "np.interp(a, xs, b, -1, 0.5)", **points)
points["xs"] = lambda rng, a, b: rng.uniform(-9, 9, b.size)
case("a:interp(xs, b, { period = 4 })", "np.interp(a, xs, b, period=4)", values=small, **points)

# Groups

case(
    "a:bincount()",
    "np.bincount(a)",
    dtypes=["bool", *SIGNED, "uint8", "uint32"],
    shapes=VECTORS,
    values=(small, positive),
)
case(
    "a:bincount({ weights = b, minlength = 20 })",
    "np.bincount(a, b, 20)",
    dtypes=[["int32", dtype] for dtype in FEW],
    shapes=VECTORS[1:],
    values=positive,
    ulp=4,
)


def by_group(x, groups, function):
    return np.stack([function(x[groups == group], axis=0) for group in np.unique(groups)])


options = {"shapes": FILLED, "g": lambda rng, a: rng.permutation(len(a)) % 3 + 1}
for name in "sum", "mean":
    case(f"a:group_{name}(g)", f"wide(by_group, a, g, np.{name})", ulp=16, scale=10, **options)
for name in "min", "max":
    case(f"a:group_{name}(g)", f"by_group(a, g, np.{name})", values=ODD, **options)
