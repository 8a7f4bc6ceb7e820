import numpy as np
from harness import MATRICES, NUMBERS, case, no_counterpart, small

EDGES = [-7, -2.5, 0, 0, 1, 8]


def exact(x):
    """NumPy computes edges in a floating dtype's own precision, and Tycho in float64."""
    return x.astype("float64")


for side in "left", "right":
    ids = f'np.searchsorted(e, exact(a), "{side}").astype("int32")'
    case(f'ty.bucketize(a, e, {{ side = "{side}" }})', ids, e=EDGES)
    case(f'ty.Bucketizer(e, {{ side = "{side}" }})(a)', ids, e=EDGES)

BOTH = "local counts, edges = ty.histogram(a, {{ {} }}) return counts, edges"
case(BOTH.format("bins = 7"), "np.histogram(exact(a), 7)", dtypes=NUMBERS, values=small)
case(BOTH.format("bins = 5, range = { -3, 7 }"), "np.histogram(exact(a), 5, (-3, 7))")
case(BOTH.format("bins = e"), "np.histogram(exact(a), e)", e=np.array(EDGES))
case(
    BOTH.format("bins = 4, range = { -10, 10 }, weights = w, density = true"),
    "np.histogram(exact(a), 4, (-10, 10), weights=w, density=True)",
    w=lambda rng, a: rng.uniform(1, 2, a.shape),
    ulp=16,
)
case(
    "(a:histogram({ bins = e, axis = 2 }))",
    "np.array([np.histogram(exact(row), e)[0] for row in a], int).reshape(len(a), len(e) - 1)",
    shapes=MATRICES,
    e=np.array(EDGES),
)

# spec/binning/ tests this against Caffe2's rules.
no_counterpart("self_binning_histogram")
