"""Selections, joins and layout changes."""

from cases import KI, MI, Family, Goal, label, same_positions
from data import distribution, integers, normal

large = Family("indexing", target=1.5, goal=Goal.SINGLE, or_bandwidth=True)
small = Family("small indexing", target=4, goal=Goal.SMALL)


@distribution
def flags(rng, shape, share):
    return rng.random(shape) < share


def positions(shape, size):
    return integers(shape, "int64", low=0, high=size)


def add(group, name, inputs, lua, numpy, torch, **options):
    """Peers use the positions p and q, and Tycho the same from 1 as i and j."""
    setup = "\n".join(f"local {ours} = ty.eval({p} + 1)" for ours, p in ("ip", "jq") if p in inputs)
    group.add(name, inputs, lua=lua, numpy=numpy, torch=torch, setup=dict(lua=setup), **options)


for group, n, dtype in [
    (small, 100, "float64"),
    (large, 64 * KI, "float32"),
    (large, 1_000_003, "float64"),
    (large, 16 * MI, "float32"),
]:
    size = f"{dtype} {label(n)}"
    x, y, p = dict(x=normal(n, dtype)), dict(y=normal(n, dtype)), dict(p=positions(n, n))
    half = dict(m=flags(n, "bool", share=0.5))
    add(group, f"take {size}", x | p, "x[i]", ["x[p]", "x.take(p)"], "x.index_select(0, p)")
    add(group, f"put {size}", x | p, "x[i] = 1\nx", "x[p] = 1\nx", "x.index_fill_(0, p, 1)")
    add(group, f"mask {size}", x | half, "x[m]", ["x[m]", "x.compress(m)"], "x[m]")
    add(group, f"fill mask {size}", x | half, "x[m] = 0\nx", "x[m] = 0\nx", "x.masked_fill_(m, 0)")
    add(
        group,
        f"nonzero {label(n)}",
        half,
        "m:nonzero()[1]",
        "m.nonzero()[0]",
        "m.nonzero()[:, 0]",
        check=same_positions,
    )
    add(
        group,
        f"scatter_add {size}",
        x | dict(p=positions(n, 100)),
        f'ty.zeros(100, "{dtype}"):put(i, x, {{ add = true }})',
        "z = np.zeros(100, x.dtype)\nnp.add.at(z, p, x)\nz",
        "x.new_zeros(100).scatter_add_(0, p, x)",
    )
    joined = "ty.concatenate({ x, y })", "np.concatenate([x, y])", "torch.cat([x, y])"
    add(group, f"concatenate {size}", x | y, *joined)
    stacked = "ty.stack({ x, y }, { axis = 2 })", "np.stack([x, y], 1)", "torch.stack([x, y], 1)"
    add(group, f"stack columns {size}", x | y, *stacked)
    add(group, f"roll {size}", x, "x:roll(7)", "np.roll(x, 7)", "x.roll(7)")
    add(group, f"tile {size}", x, "x:tile(3)", "np.tile(x, 3)", "x.repeat(3)")
    add(group, f"repeat {size}", x, 'ty["repeat"](x, 3)', "x.repeat(3)", "x.repeat_interleave(3)")

x = dict(x=normal(1_000_003))
add(large, "rare mask float32 1000003", x, "x[x:gt(3)]", "x[x > 3]", "x[x > 3]")
add(
    large,
    "count_nonzero float32 1000003",
    x,
    "x:count_nonzero()",
    "np.count_nonzero(x)",
    "x.count_nonzero()",
)

for group, shape in (small, (7, 9)), (large, (100_003, 3)), (large, (1000, 777)):
    size, (rows, columns) = f"float32 {label(shape)}", shape
    x, y = dict(x=normal(shape)), dict(y=normal(shape))
    down, across = dict(p=positions(rows, rows)), dict(q=positions(columns, columns))
    each_row, each = dict(q=positions(rows, columns)), dict(q=positions(shape, columns))
    add(group, f"take rows {size}", x | down, "x[i]", "x.take(p, 0)", "x.index_select(0, p)")
    taken = "x:take(j, { axis = 2 })", "x.take(q, 1)", "x.index_select(1, q)"
    add(group, f"take columns {size}", x | across, *taken)
    add(group, f"take pairs {size}", x | down | each_row, "x[{ i, j }]", "x[p, q]", "x[p, q]")
    taken = "x:take_along_axis(j)", "np.take_along_axis(x, q, 1)", "x.gather(1, q)"
    add(group, f"take_along_axis {size}", x | each, *taken)
    added = "y:scatter_add(i, x, { axis = 1 })", None, "y.index_add(0, p, x)"
    add(group, f"scatter_add rows {size}", x | y | down, *added)
    joined = (
        "ty.concatenate({ x, y }, { axis = 2 })",
        "np.concatenate([x, y], 1)",
        "torch.cat([x, y], 1)",
    )
    add(group, f"concatenate columns {size}", x | y, *joined)
    add(group, f"pad {size}", x, "x:pad(2)", "np.pad(x, 2)", "torch.nn.functional.pad(x, [2] * 4)")
    add(group, f"tril {size}", x, "x:tril()", "np.tril(x)", "x.tril()")
    add(group, f"flip {size}", x, "x:flip():copy()", "x[::-1, ::-1].copy()", "x.flip(0, 1)")

x = dict(x=normal((7, 9)))
add(small, "ranges float32 7x9", x, "x[{ { 2, 5 }, { 1, -1, 2 } }]", "x[1:5, ::2]", "x[1:5, ::2]")
add(small, "column float32 7x9", x, "x[{ {}, 3 }]", "x[:, 2]", "x[:, 2]")
add(small, "diagonal float32 7x9", x, "x:diagonal()", "x.diagonal()", "x.diagonal()")
add(small, "expand_dims float32 7x9", x, "x:expand_dims()", "x[None]", "x.unsqueeze(0)")
small.add(
    "write each element float32 7x9",
    x,
    lua="for r = 1, 7 do for c = 1, 9 do x[{ r, c }] = c end end\nx",
    numpy="for r in range(7):\n    for c in range(9): x[r, c] = c + 1\nx",
)

images = dict(x=normal((8, 16, 56, 56)))
add(
    large,
    "im2col float32 8x16x56x56",
    images,
    "x:im2col(3, { padding = 1 })",
    None,
    "torch.nn.functional.unfold(x, 3, padding=1).view(8, -1, 56, 56)",
)
add(
    large,
    "col2im float32 8x144x56x56",
    dict(x=normal((8, 144, 56, 56))),
    "x:col2im({ 56, 56 }, 3, { padding = 1 })",
    None,
    "torch.nn.functional.fold(x.view(8, 144, -1), (56, 56), 3, padding=1)",
)
moved = "x:nchw_to_nhwc()", "x.transpose(0, 2, 3, 1).copy()", "x.permute(0, 2, 3, 1).contiguous()"
add(large, "nchw_to_nhwc float32 8x16x56x56", images, *moved)
del group  # or its family would be found twice
