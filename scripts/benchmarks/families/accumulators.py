"""Updates of accumulators that are already in use, and calibration.

An update gives nothing to compare, so each case first checks a result in its set-up, and then
answers with that.
"""

import numpy as np
from cases import KI, MI, Family, Goal, close, label
from data import half_zero, normal, skewed, uniform

SIZES = 16, 4 * KI, 64 * KI, 1_000_003, 16 * MI
OBSERVER = "from torch.ao.quantization.observer import HistogramObserver\n"

updates = Family("accumulator updates", target=3, goal=Goal.HISTOGRAMS)


def add_update(name, inputs, tolerance=1e-3, **contenders):
    """Each contender is how to make `a`, how to update it, and a result after one update."""
    setup, code = {}, {}
    for who, parts in contenders.items():
        if parts:
            make, update, result = parts
            local = "local " if who == "lua" else ""
            setup[who] = f"{make}\n{update}\n{local}answer = {result}"
            code[who] = f"{update}\nanswer"
    updates.add(name, inputs, setup=setup, check=close(tolerance), **code)


def fixed_range_peers(bins, ends):
    """Peers that must be told the range. The answer is the share of the values that they count."""
    return dict(
        fast_histogram=(
            f"ends = {ends}\na = np.zeros({bins})",
            f"np.add(a, fh.histogram1d(x, {bins}, ends), out=a)",
            "a.sum() / x.size",
        ),
        boost_histogram=(
            f"a = bh.Histogram(bh.axis.Regular({bins}, *({ends})))",
            "a.fill(x)",
            "a.sum() / x.size",
        ),
    )


def add_observer(n, dtype="float32", draw=normal):
    add_update(
        f"observer {draw.__name__} {dtype} {label(n)}",
        dict(x=draw(n, dtype)),
        lua=("local a = ty.HistogramObserver()", "a:update(x)", "a:count() / x.size"),
        torch=dtype == "float32"
        and (OBSERVER + "a = HistogramObserver()", "a(x)", "a.histogram.sum() / len(x)"),
        **fixed_range_peers(2048, "float(x.min()), float(x.max()) + 1e-3"),
    )


def add_sketch(n, dtype="float32", draw=normal):
    # The peers have no sketch. Logarithmic bins of the magnitudes do part of its work.
    add_update(
        f"sketch {draw.__name__} {dtype} {label(n)}",
        dict(x=draw(n, dtype)),
        lua=("local a = ty.QuantileSketch()", "a:update(x)", "a:count() / x.size"),
        fast_histogram=(
            "a = np.zeros(1500)",
            "np.add(a, fh.histogram1d(np.log(np.abs(x)), 1500, (-20, 10)), out=a)",
            "a.sum() / x.size",
        ),
    )


for n in SIZES:
    add_observer(n)
    add_sketch(n)
    add_update(
        f"fixed range normal float32 {label(n)}",
        dict(x=normal(n)),
        lua=(
            "local a = ty.AccumulateHistogram("
            "{ lower_bound = -2, upper_bound = 2, num_buckets = 256 })",
            "a:update(x)",
            "a:histogram():sum() / x.size",
        ),
        **fixed_range_peers(256, "-2, 2"),
    )
    add_update(
        f"moments skewed float32 {label(n)}",
        dict(x=skewed(n)),
        lua=("local a = ty.Moments()", "a:update(x)", "a:variance()"),
        # This finds only the mean and the variance.
        boost_histogram=(
            "a = bh.accumulators.Mean()",
            "a.fill(x)",
            "a.variance * (1 - 1 / x.size)",
        ),
    )
for draw in skewed, half_zero:
    add_observer(64 * KI, draw=draw)
add_observer(64 * KI, "float64")
add_observer(64 * KI, "float16")
add_sketch(64 * KI, "float64", skewed)

for axis, rows in (1, "x"), (2, "x.T"):
    shape = (64, 16 * KI) if axis == 1 else (4 * KI, 256)
    add_update(
        f"observer per channel {axis} float32 {label(shape)}",
        dict(x=normal(shape)),
        lua=(
            f"local a = ty.HistogramObserver({{ channel_axis = {axis} }})",
            "a:update(x)",
            "a:count()",
        ),
        fast_histogram=(
            f"a = np.zeros((len({rows}), 2048))",
            f"for total, row in zip(a, {rows}): total += fh.histogram1d(row, 2048, (-8, 8))",
            "a.sum(1)",
        ),
    )

AXIS, REGULAR = "{ bins = 100, range = { -3, 3 } }", "bh.axis.Regular(100, -3, 3)"
for n in 4 * KI, 1_000_003:
    inputs = dict(x=normal(n, "float64"), y=uniform(n, "float64"))
    add_update(
        f"two axes float64 {label(n)}",
        inputs,
        lua=(f"local a = ty.Histogram({{ {AXIS}, {AXIS} }})", "a:update(x, y)", "a:counts()"),
        fast_histogram=(
            "a = np.zeros((100, 100))",
            "np.add(a, fh.histogram2d(x, y, 100, [(-3, 3), (-3, 3)]), out=a)",
            "a.copy()",
        ),
        boost_histogram=(
            f"a = bh.Histogram({REGULAR}, {REGULAR})",
            "a.fill(x, y)",
            "a.values().copy()",
        ),
    )
    add_update(
        f"weights and variances float64 {label(n)}",
        inputs,
        lua=(f"local a = ty.Histogram({AXIS})", "a:update(x, { weights = y })", "a:variances()"),
        boost_histogram=(
            f"a = bh.Histogram({REGULAR}, storage=bh.storage.Weight())",
            "a.fill(x, weight=y)",
            "a.variances().copy()",
        ),
    )
    add_update(
        f"profile float64 {label(n)}",
        inputs,
        lua=(
            f"local a = ty.Histogram({AXIS}, {{ profile = true }})",
            "a:update(x, { values = y })",
            "a:means():nan_to_num()",
        ),
        boost_histogram=(
            f"a = bh.Histogram({REGULAR}, storage=bh.storage.Mean())",
            "a.fill(x, sample=y)",
            "a.values().copy()",
        ),
    )


calibration = Family("calibration", target=10)


def squared_error(x, scale, zero_point):
    x = x.astype(np.float64)
    return np.square(np.round(x / scale).clip(-zero_point, 255 - zero_point) * scale - x).sum()


def no_worse(ours, theirs):
    """The searches differ, so their results are compared by what they are for."""
    errors = squared_error(*ours), squared_error(*theirs)
    assert errors[0] <= errors[1], f"the squared errors are {errors}"


for draw in normal, skewed, half_zero:
    calibration.add(
        f"l2 qparams {draw.__name__}",
        dict(x=draw(MI)),
        setup=dict(
            lua="local a = ty.HistogramObserver():update(x)",
            torch=OBSERVER + "a = HistogramObserver()\na(x)",
        ),
        lua="x, a:qparams({ method = 'l2' })",
        torch="x, a.calculate_qparams()",
        check=no_worse,
    )
