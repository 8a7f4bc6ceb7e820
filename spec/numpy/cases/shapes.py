import numpy as np
from harness import CUBES, MATRICES, VECTORS, case

WIDTHS = ["bool", "int8", "float16", "float32", "int64"]
FILLED = [(1,), (2,), (7,), (5, 3), (4, 35), (3, 4, 5)]
RANKED = VECTORS + MATRICES + CUBES


def moves(lua, python, **options):
    """Elements that only move depend on their width alone."""
    case(lua, python, **{"dtypes": WIDTHS} | options)


moves("ty.reshape(a, { -1 })", "a.reshape(-1)")
moves("ty.flatten(a)", "a.flatten()")
moves("ty.transpose(a)", "a.T")
moves("ty.transpose(a, { 2, -1, 1 })", "a.transpose(1, -1, 0)")
moves("ty.matrix_transpose(a)", "np.matrix_transpose(a)")
moves("ty.swapaxes(a, 1, -1)", "np.swapaxes(a, 0, -1)")
moves("ty.moveaxis(a, 1, -1)", "np.moveaxis(a, 0, -1)")
moves("ty.moveaxis(a, { 3, 1 }, { 1, 2 })", "np.moveaxis(a, (2, 0), (0, 1))")
moves("ty.expand_dims(a)", "np.expand_dims(a, 0)")
moves("ty.expand_dims(a, { axis = { -1, 2 } })", "np.expand_dims(a, (-1, 1))", shapes=RANKED)
moves("ty.squeeze(a)", "np.squeeze(a)", shapes=[(), (1,), (1, 3, 1), (0, 1)])
moves("ty.squeeze(a, { axis = -1 })", "np.squeeze(a, -1)", shapes=[(1, 3, 1), (1, 3)])
moves("ty.flip(a)", "np.flip(a)")
moves("ty.flip(a, { axis = 2 })", "np.flip(a, 1)")
moves("ty.broadcast_to(a, { 2, 5, 3 })", "np.broadcast_to(a, (2, 5, 3))")
PAIRS = [[(), (3,)], [(4, 1), (3,)], [(0, 1), (2, 1, 5)], [(2,), (3,)]]
moves("{ ty.broadcast_arrays(a, b) }", "np.broadcast_arrays(a, b)", shapes=PAIRS)
moves(
    "ty.broadcast_shapes(a.shape, b.shape)", "np.broadcast_shapes(a.shape, b.shape)", shapes=PAIRS
)
windows = "np.lib.stride_tricks.sliding_window_view"
moves("ty.sliding_window_view(a, { 2, 3 })", f"{windows}(a, (2, 3))")
moves("a:sliding_window_view(3, { axis = -1, step = 2 })", f"{windows}(a, 3, -1)[..., ::2, :]")

case("ty.concatenate({ a, b })", "np.concatenate([a, b])", mixed=True)
moves("ty.concatenate({ a, b, a }, { axis = -1 })", "np.concatenate([a, b, a], -1)")
UNEVEN = [[(3, 1, 5), (3, 4, 5)], [(3, 0, 2), (3, 2, 2)], [(3, 2), (4, 2)]]
moves("ty.concatenate({ a, b }, { axis = 2 })", "np.concatenate([a, b], 1)", shapes=UNEVEN)
for axis in 1, 2, -1:
    python = axis - (axis > 0)
    moves(f"ty.stack({{ a, b, c }}, {{ axis = {axis} }})", f"np.stack([a, b, c], {python})")
    moves(f"ty.unstack(a, {{ axis = {axis} }})", f"np.unstack(a, axis={python})", shapes=CUBES)
for name in "vstack", "hstack", "column_stack":
    shapes = [(), (0,), (3,), (2, 3), (2, 3, 4), [(3,), (3, 3)]]
    moves(f"ty.{name}({{ a, b }})", f"np.{name}([a, b])", shapes=shapes)
moves("ty.split(a, 5, { axis = -1 })", "np.split(a, 5, -1)", shapes=RANKED)
moves("ty.split(a, { 1, 1, -1 })", "np.split(a, [1, 1, -1])", shapes=FILLED[1:])
moves("ty.array_split(a, 3)", "np.array_split(a, 3)", shapes=RANKED)

moves("ty.roll(a, 9)", "np.roll(a, 9)")
moves("ty.roll(a, { -1, 2 }, { axis = { 1, -1 } })", "np.roll(a, (-1, 2), (0, -1))", shapes=RANKED)
moves("ty.tile(a, 3)", "np.tile(a, 3)")
moves("ty.tile(a, { 2, 1, 2 })", "np.tile(a, (2, 1, 2))")
moves("ty.tile(a, { 0, 1 })", "np.tile(a, (0, 1))")
moves('ty["repeat"](a, 3)', "np.repeat(a, 3)")
moves('ty["repeat"](a, 2, { axis = 1 })', "np.repeat(a, 2, 0)", shapes=RANKED)
moves(
    'ty["repeat"](a, n, { axis = -1 })',
    "np.repeat(a, n, -1)",
    shapes=RANKED,
    n=lambda rng, x: rng.integers(0, 4, x.shape[-1]),
)
AXES = [[(2,), (3,), (4,)], [(0,), (1,), (2,)]]
moves("{ ty.meshgrid({ a, b, c }) }", "np.meshgrid(a, b, c)", shapes=AXES)
moves(
    '{ ty.meshgrid({ a, b, c }, { indexing = "ij", sparse = true }) }',
    'np.meshgrid(a, b, c, indexing="ij", sparse=True)',
    shapes=AXES,
)

moves(
    "ty.pad(a, { 2, 1 }, { constant_values = 1 })",
    "np.pad(a, (2, 1), constant_values=1)",
    shapes=RANKED,
)
moves("ty.pad(a, 0)", "np.pad(a, 0)", shapes=RANKED)
for mode in "constant", "edge", "reflect", "symmetric", "wrap":
    option = f'{{ mode = "{mode}" }}'
    moves(f"ty.pad(a, 1, {option})", f'np.pad(a, 1, "{mode}")', shapes=RANKED)
    moves(f"ty.pad(a, {{ 9, 16 }}, {option})", f'np.pad(a, (9, 16), "{mode}")', shapes=FILLED[:4])
    moves(
        f"ty.pad(a, {{ {{ 0, 2 }}, {{ 3, 0 }} }}, {option})",
        f'np.pad(a, ((0, 2), (3, 0)), "{mode}")',
        shapes=[(5, 3), (4, 35)],
    )

for k in 0, 2, -1, 40:
    moves(f"ty.tril(a, {{ k = {k} }})", f"np.tril(a, {k})", shapes=MATRICES + CUBES)
    moves(f"ty.triu(a, {{ k = {k} }})", f"np.triu(a, {k})", shapes=MATRICES + CUBES)
    moves(f"ty.diag(a, {{ k = {k} }})", f"np.diag(a, {k})", shapes=[(), (0,), (7,), *MATRICES])
    moves(f"ty.diagonal(a, {{ offset = {k} }})", f"np.diagonal(a, {k})")
moves("ty.diagonal(a, { offset = 1, axis1 = -1, axis2 = 1 })", "np.diagonal(a, 1, -1, 0)")

moves("ty.nchw_to_nhwc(a)", "np.moveaxis(a, 1, -1)", shapes=[(2, 3, 4, 5), (0, 3, 2), (1, 17, 19)])
moves("ty.nhwc_to_nchw(a)", "np.moveaxis(a, -1, 1)", shapes=[(2, 3, 4, 5), (0, 3, 2), (1, 17, 19)])
case(
    "ty.affine_channel(a, b, c)",
    "a * b[:, None, None] + c[:, None, None]",
    shapes=[[(2, 3, 4, 5), (3,), (3,)]],
)
case('a:affine_channel(b, c, { order = "NHWC" })', "a * b + c", shapes=[[(2, 4, 3), (3,), (3,)]])


def patches(images):
    """2 x 3 patches of images with a border of 1, two places apart."""
    padded = np.pad(images, [(0, 0), (0, 0), (1, 1), (1, 1)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (2, 3), (2, 3))[:, :, ::2, ::2]
    batch, channels, rows, columns = windows.shape[:4]
    return windows.transpose(0, 1, 4, 5, 2, 3).reshape(batch, channels * 6, rows, columns)


def unpatched(columns):
    sums = np.zeros(2 * 3 * 4 * 5 + 1, columns.dtype)
    np.add.at(sums, patches(np.arange(1, sums.size).reshape(2, 3, 4, 5)), columns)
    return sums[1:].reshape(2, 3, 4, 5)


PATCH = "{ 2, 3 }, { padding = 1, stride = 2 }"
moves(f"a:im2col({PATCH})", "patches(a)", shapes=[(2, 3, 4, 5), (0, 1, 2, 2)])
SUMMED = {
    "dtypes": ["int8", "float32", "float64"],
    "shapes": [(2, 18, 3, 3)],
    "ulp": 4,
    "scale": 10,
}
case(f"a:col2im({{ 4, 5 }}, {PATCH})", "unpatched(a)", **SUMMED)

moves("ty.empty_like(a):assign(a)", "a")
case('ty.empty({ 2, 3 }, "int8"):assign(1)', 'np.ones((2, 3), "int8")')
ONE = {"shapes": [(1,)]}
case("ty.result_type(a, b)", "np.result_type(a, b).name", mixed=True, **ONE)
case("ty.result_type(a, b, 'float16')", "np.result_type(a, b, 'float16').name", mixed=True, **ONE)
for lua, python in ("300", "300"), ("0.5", "0.5"), ("true", "True"):
    case(f"ty.result_type(a, {lua})", f"np.result_type(a, {python}).name", **ONE)
for casting in "safe", "same_kind", "no", "unsafe":
    lua = f'ty.can_cast(a, b.dtype, {{ casting = "{casting}" }})'
    case(lua, f'np.can_cast(a.dtype, b.dtype, "{casting}")', mixed=True, **ONE)
for field in "bits", "eps", "max", "min", "smallest_normal", "smallest_subnormal":
    case(f"ty.finfo(a).{field}", f"float(np.finfo(a.dtype).{field})", **ONE)
for field in "bits", "min", "max":
    case(f"ty.iinfo(a).{field}", f"np.iinfo(a.dtype).{field}", **ONE)
for kind in "bool", "signed integer", "unsigned integer", "integral", "real floating", "numeric":
    case(f'ty.isdtype(a.dtype, "{kind}")', f'np.isdtype(a.dtype, "{kind}")', **ONE)
