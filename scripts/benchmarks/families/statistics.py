"""Sorts, quantiles and top-k; scans and the other statistics; and small calls of both."""

from cases import KI, MI, Family, Goal, close, label, same_positions
from data import ascending, constant, half_zero, integers, normal, skewed, uniform, with_gaps

sorting = Family("sorting", target=1.5, goal=Goal.SORTING)
statistics = Family("statistics", target=1.5, goal=Goal.SINGLE, or_bandwidth=True)
small = Family("small statistics", target=4, goal=Goal.SMALL)


def add(family, name, x, lua, python, torch, inputs=None, jax=True, **options):
    """`python` serves NumPy and JAX, with `xp` for the module; `jax` may be its own spelling."""
    family.add(
        name,
        dict(x=x, **(inputs or {})),
        lua=lua,
        numpy=python.replace("xp.", "np."),
        torch=torch,
        jax=python.replace("xp.", "jnp.") if jax is True else jax,
        **options,
    )


def values(shape, dtype):
    if "int" in dtype:
        return integers(shape, dtype, low=-(10**9), high=10**9)
    return normal(shape, dtype)


def add_sorts(family, size, x, jax=True):
    add(family, f"sort {size}", x, "x:sort()", "xp.sort(x)", "x.sort().values", jax=jax)
    add(
        family,
        f"argsort {size}",
        x,
        "x:argsort()",
        "xp.argsort(x, stable=True)",
        "x.argsort(stable=True)",
        jax=jax,
        check=same_positions,
    )


def add_selections(family, size, x, k, jax=True):
    last = "{ axis = -1 }"
    add(
        family,
        f"median {size}",
        x,
        f"x:median({last})",
        "xp.median(x, -1)",
        "x.quantile(0.5, -1)",
        jax=jax,
    )
    shares = "0.05, 0.5, 0.95"
    add(
        family,
        f"three quantiles {size}",
        x,
        f"x:quantile({{ {shares} }}, {last})",
        f"xp.quantile(x, xp.array([{shares}]), -1)",
        f"x.quantile(torch.tensor([{shares}], dtype=x.dtype), -1)",
        jax=jax,
        check=close(1e-4),  # NumPy subtracts float32 neighbours in float32, then gives float64
    )
    # NumPy's spelling finds the values alone.
    add(
        family,
        f"top {k} {size}",
        x,
        f"(x:topk({k}))",
        f"np.sort(np.partition(x, -{k})[..., -{k}:])[..., ::-1]",
        f"x.topk({k}).values",
        jax=jax and f"jax.lax.top_k(x, {k})[0]",
    )


# JAX sorts a million elements some fifty times slower than NumPy, which would only lengthen the run.
for shape, dtype, k in [
    (4 * KI, "float32", 10),
    (64 * KI, "float32", 100),
    (100_003, "float64", 10),
    (MI, "float32", 1000),
    (1_000_003, "float64", 100),
    ((10_007, 10), "float32", 3),
    ((1000, 100), "float64", 5),
    ((256, 1000), "float32", 5),
]:
    size, jax = f"{dtype} {label(shape)}", shape not in (MI, 1_000_003)
    add_sorts(sorting, size, normal(shape, dtype), jax)
    add_selections(sorting, size, normal(shape, dtype), k, jax)
for dtype in "int32", "int64":
    add_sorts(sorting, f"{dtype} 100003", values(100_003, dtype))
for dtype in "int8", "int16":
    add_sorts(sorting, f"{dtype} 100003", integers(100_003, dtype))
for data in skewed, ascending, constant, half_zero:
    add_sorts(sorting, f"{data.__name__} float32 100003", data(100_003))
    add_selections(sorting, f"{data.__name__} float32 100003", data(100_003), 100)
add(sorting, "sort float32 16Mi", normal(16 * MI), "x:sort()", "xp.sort(x)", None, jax=None)
add(sorting, "median float32 16Mi", normal(16 * MI), "x:median()", "xp.median(x)", None, jax=None)
add(
    sorting,
    "sort columns float32 1000x300",
    normal((1000, 300)),
    "x:sort({ axis = 1 })",
    "xp.sort(x, 0)",
    "x.sort(0).values",
)
add(
    sorting,
    "nanmedian float64 1000x100",
    with_gaps((1000, 100), "float64"),
    "x:nanmedian({ axis = 2 })",
    "xp.nanmedian(x, 1)",
    "x.nanquantile(0.5, 1)",
)
add(
    sorting,
    "unique with counts int64 100003",
    integers(100_003, "int64", high=5000),
    "x:unique({ return_counts = true })",
    "np.unique(x, return_counts=True)",
    "x.unique(return_counts=True)",
    jax=None,
)
add(
    sorting,
    "isin int64 100003",
    values(100_003, "int64"),
    "x:isin(y)",
    "np.isin(x, y)",
    "torch.isin(x, y)",
    dict(y=values(1000, "int64")),
    jax=None,
)

for shape, axis, dtype in [
    (64 * KI, 0, "float32"),
    (1_000_003, 0, "float64"),
    (16 * MI, 0, "float32"),
    (100_003, 0, "int64"),
    ((1000, 1000), 0, "float32"),
    ((1000, 1000), 1, "float32"),
    ((100_003, 3), 0, "float32"),
    ((30_011, 10), 1, "float32"),
]:
    size, along = f"axis {axis + 1} {dtype} {label(shape)}", f"{{ axis = {axis + 1} }}"
    x, call = values(shape, dtype), f"x.argmax({axis})"
    add(statistics, f"argmax {size}", x, f"x:argmax({along})", call, call, check=same_positions)
    # NumPy and JAX accumulate float32 in float32, and drift.
    call = f"x.cumsum({axis})"
    add(statistics, f"cumsum {size}", x, f"x:cumsum({along})", call, call, check=close(1e-2))

for shape in (64 * KI,), (256, 1000), (30_011, 10):
    size, x = f"float32 {label(shape)}", normal(shape)
    for name, lua, numpy in [
        (
            "softmax",
            "x:softmax()",
            "(e := np.exp(x - x.max(-1, keepdims=True))) / e.sum(-1, keepdims=True)",
        ),
        (
            "log_softmax",
            "x:log_softmax()",
            "(s := x - x.max(-1, keepdims=True)) - np.log(np.exp(s).sum(-1, keepdims=True))",
        ),
        (
            "logsumexp",
            "x:logsumexp({ axis = -1 })",
            "(m := x.max(-1)) + np.log(np.exp(x - m[..., None]).sum(-1))",
        ),
    ]:
        add(
            statistics,
            f"{name} {size}",
            x,
            lua,
            numpy,
            f"x.{name}(-1)",
            jax=f"jax.nn.{name}(x, -1)",
        )

n = 1_000_003
x, w = with_gaps(n), dict(w=uniform(n))
add(statistics, f"nansum float32 {n}", x, "x:nansum()", "xp.nansum(x)", "x.nansum()")
add(statistics, f"nanmean float32 {n}", x, "x:nanmean()", "xp.nanmean(x)", "x.nanmean()")
add(statistics, f"nanstd float32 {n}", x, "x:nanstd()", "xp.nanstd(x)", None)
x = uniform(n)
add(statistics, f"diff float32 {n}", x, "x:diff()", "xp.diff(x)", "x.diff()")
add(
    statistics,
    f"average float32 {n}",
    x,
    "x:average({ weights = w })",
    "xp.average(x, weights=w)",
    "x @ w / w.sum()",
    w,
)
add(
    statistics,
    "cov float64 20x50000",
    normal((20, 50_000), "float64"),
    "x:cov()",
    "xp.cov(x)",
    "x.cov()",
)
knots = dict(knots=ascending(1000, "float64"), y=normal(1000, "float64"))
add(
    statistics,
    "interp float64 100003",
    normal(100_003, "float64"),
    "x:interp(knots, y)",
    "xp.interp(x, knots, y)",
    None,
    knots,
)
add(
    statistics,
    "searchsorted float64 100003",
    normal(100_003, "float64"),
    "knots:searchsorted(x)",
    "xp.searchsorted(knots, x)",
    "torch.searchsorted(knots, x)",
    knots,
    check=same_positions,
)
for count in 10, 10_000:
    size, groups = f"{n} in {count}", dict(g=integers(n, "int64", low=1, high=count + 1))
    add(
        statistics,
        f"bincount {size}",
        groups["g"],
        "x:bincount()",
        "np.bincount(x)",
        "x.bincount()",
        jax=f"jnp.bincount(x, length={count + 1})",
    )
    add(
        statistics,
        f"group_sum float64 {size}",
        normal(n, "float64"),
        f"x:group_sum(g, {{ count = {count} }})",
        "np.bincount(g, x)[1:]",
        f"x.new_zeros({count + 1}).index_add_(0, g, x)[1:]",
        groups,
        jax=f"jax.ops.segment_sum(x, g - 1, {count})",
    )

# JAX's dispatch alone takes longer than any of these.
for n, dtype in (16, "float32"), (100, "float64"):
    size, x = f"{dtype} {n}", normal(n, dtype)
    add_sorts(small, size, x, None)
    add_selections(small, size, x, 3, None)
    add(
        small,
        f"argmax {size}",
        x,
        "x:argmax()",
        "x.argmax()",
        "x.argmax()",
        jax=None,
        check=same_positions,
    )
    add(small, f"cumsum {size}", x, "x:cumsum()", "x.cumsum()", "x.cumsum(0)", jax=None)
    add(
        small,
        f"softmax {size}",
        x,
        "x:softmax()",
        "(e := np.exp(x - x.max())) / e.sum()",
        "x.softmax(0)",
        jax=None,
    )
