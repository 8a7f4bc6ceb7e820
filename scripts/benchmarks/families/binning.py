"""Bucketize and histograms."""

import numpy as np
from cases import KI, MI, Family, Goal, label
from data import ascending, constant, distribution, half_zero, integers, normal, skewed, uniform

SIZES = 16, 4 * KI, 64 * KI, 1_000_003, 16 * MI
SHAPES = skewed, ascending, constant, half_zero


@distribution
def ascending_integers(rng, shape):
    return np.sort(rng.integers(-30_000, 30_000, shape))


def sample(draw, n, dtype):
    return integers(n, dtype, low=-30_000, high=30_000) if draw is integers else draw(n, dtype)


buckets = Family("bucketize", target=10, goal=Goal.BUCKETIZE)


def add_buckets(count, n, dtype="float32", draw=normal):
    boundaries = ascending_integers if draw is integers else ascending
    buckets.add(
        f"{count} boundaries {draw.__name__} {dtype} {label(n)}",
        dict(x=sample(draw, n, dtype), b=boundaries(count, dtype)),
        lua="ty.bucketize(x, b)",
        numpy="b.searchsorted(x, 'right')",
        torch="torch.bucketize(x, b, right=True, out_int32=True)",
        jax=["jnp.searchsorted(b, x, 'right')"]
        + ["jnp.searchsorted(b, x, 'right', method='compare_all')"] * (count < 16),
    )


for count in 4, 15, 4095, 100_000:
    add_buckets(count, 64 * KI)
    add_buckets(count, 1_000_003, "float64")
for n in SIZES:
    add_buckets(255, n)
add_buckets(4095, 16)
add_buckets(100_000, 16)
for draw in SHAPES:
    add_buckets(255, 64 * KI, draw=draw)
for dtype in "float16", "float64":
    add_buckets(255, 64 * KI, dtype)
for dtype in "int16", "int64":
    add_buckets(255, 64 * KI, dtype, integers)


histograms = Family("histograms", target=3, goal=Goal.HISTOGRAMS)


def same_distribution(ours, theirs):
    """Peers round the data or the edges, and some drop the maximum, so a few values may move."""
    a, b = (np.cumsum(answer[0], axis=-1, dtype=np.float64) for answer in (ours, theirs))
    moved = np.abs(a - b).max()
    assert moved <= 1 + 1e-3 * a.max(), f"{moved} of {a.max()} values are in other bins"


def add_histogram(bins, n, dtype="float32", draw=normal, span=None):
    ends = f"{span[0]}, {span[1]}" if span else "x.min(), x.max()"
    given = f", range = {{ {ends} }}" if span else ""
    wide = dtype in ("float32", "float64")
    histograms.add(
        f"{bins} bins {'given' if span else 'found'} range {draw.__name__} {dtype} {label(n)}",
        dict(x=sample(draw, n, dtype)),
        lua=f"(ty.histogram(x, {{ bins = {bins}{given} }}))",
        numpy=dtype != "float16" and f"np.histogram(x, {bins}, {span})[0]",
        torch=wide and f"torch.histc(x, {bins}, {ends if span else '0, 0'})",
        fast_histogram=f"fh.histogram1d(x, {bins}, ({ends}))",
        boost_histogram=f"bh.Histogram(bh.axis.Regular({bins}, {ends})).fill(x).values()",
        check=same_distribution,
    )


for n in SIZES:
    add_histogram(256, n)
    add_histogram(256, n, "float64", span=(-4, 4))
for draw in SHAPES:
    add_histogram(256, 64 * KI, draw=draw, span=(-4, 4))
for draw in skewed, half_zero:
    add_histogram(2048, MI, draw=draw)
add_histogram(10, 64 * KI)
add_histogram(100_000, MI)
add_histogram(256, 64 * KI, "float16")
for dtype in "int16", "int64":
    add_histogram(256, 64 * KI, dtype, integers)

histograms.add(
    "256 bins weighted float32 1Mi",
    dict(x=normal(MI), w=uniform(MI)),
    lua="(ty.histogram(x, { bins = 256, range = { -4, 4 }, weights = w }))",
    torch="torch.histogram(x, 256, range=(-4, 4), weight=w)[0]",
    fast_histogram="fh.histogram1d(x, 256, (-4, 4), w)",
    check=same_distribution,
)
histograms.add(
    "256 uneven edges float32 1Mi",
    dict(x=normal(MI), e=ascending(256)),
    lua="(ty.histogram(x, { bins = e }))",
    numpy="np.histogram(x, e)[0]",
    torch="torch.histogram(x, e)[0]",
    boost_histogram="bh.Histogram(bh.axis.Variable(e)).fill(x).values()",
    check=same_distribution,
)
for axis, slices in (2, "x"), (1, "x.T"):
    histograms.add(
        f"64 bins along axis {axis} float32 4Kix256",
        dict(x=normal((4 * KI, 256))),
        lua=f"(ty.histogram(x, {{ bins = 64, range = {{ -4, 4 }}, axis = {axis} }}))",
        fast_histogram=f"np.stack([fh.histogram1d(s, 64, (-4, 4)) for s in {slices}])",
        check=same_distribution,
    )
for spacing, scaled in ("linear", "x"), ("logarithmic", "np.log(x)"):
    top = "low + 1.0001 * (high - low)"
    ends = f"low, {top}" if spacing == "linear" else f"np.log(low), np.log({top})"
    for n in 4 * KI, MI:
        histograms.add(
            f"self-binning {spacing} skewed float32 {label(n)}",
            dict(x=skewed(n)),
            lua="(select(2, ty.self_binning_histogram(x, "
            f"{{ num_bins = 256, bin_spacing = '{spacing}' }})))",
            fast_histogram="low, high = float(x.min()), float(x.max())\n"
            f"np.append(fh.histogram1d({scaled}, 256, ({ends})), 0)",
            check=same_distribution,
        )
