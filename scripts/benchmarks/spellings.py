"""One call of each array function, in Tycho and in the peers. families/every_function.py times them.

Code names its inputs by the variables of that file. `$axis` and `$dtype` are drawn with them.
"""

import re
from dataclasses import dataclass

from cases import close, same_magnitudes, same_positions, same_shape
from inventory import public_functions

FLOATS = "float32", "float64"
REALS = *FLOATS, "int32", "int64"
ANY = *REALS, "float16", "int8"
SAME = object()


@dataclass
class Spelling:
    lua: str
    peers: dict
    dtypes: tuple
    check: object


SPELLINGS = {}


def spell(lua, python=None, torch=SAME, jax=SAME, dtypes=ANY, check=None, name=None):
    """`python` serves every peer that has no spelling of its own, with `xp` for its module."""
    name = name or re.match(r'[^(]*?ty[.[]"?([\w.]+)', lua.lstrip("("))[1]
    peers = dict(numpy=(SAME, "np."), torch=(torch, "torch."), jax=(jax, "jnp."))
    peers = {
        peer: python and python.replace("xp.", module) if code is SAME else code
        for peer, (code, module) in peers.items()
    }
    SPELLINGS[name] = Spelling(lua, peers, dtypes, check)


# Peers add float32 in float32, and drift.
ROUGHLY = close(1e-2)

# Elementwise. A new primitive gets its case from the reference, if the peers have the same name.

OPERANDS = {
    "positive": "log log10 log1p log2 sqrt rsqrt reciprocal",
    "unit": "acos asin atanh logit",
    "positive + 1": "acosh",
    "positive, unit": "pow",
    "x, positive": "div floor_divide fmod remainder trunc_divide",
    "m": "logical_not",
    "m, n": "logical_and logical_or logical_xor",
    "i": "bitwise_invert",
    "i, j": "bitwise_and bitwise_or bitwise_xor bitwise_left_shift bitwise_right_shift",
    "bounded": "cosh sinh exp exp2 expm1 cube square",
}
EXACT = "abs add sub mul neg eq ne lt le gt ge maximum minimum sign positive relu".split()
NUMPY_NAMES = dict(
    eq="equal", ne="not_equal", lt="less", le="less_equal", gt="greater", ge="greater_equal"
) | dict(sub="subtract", mul="multiply", div="divide", neg="negative")
# NumPy's spelling, PyTorch's and JAX's, where they are not the function's name.
OTHERWISE = dict(
    bitwise_invert=("~i", SAME, SAME),
    cbrt=("xp.cbrt(x)", None, SAME),
    chain=("xp.where((x == 0) | (y == 0), 0, x * y)", SAME, SAME),
    cube=("bounded * bounded * bounded", "bounded**3", SAME),
    cube_bp=("3 * x * x * y", SAME, SAME),
    eq=("x == y", SAME, SAME),
    erf=(None, "x.erf()", "jax.lax.erf(x)"),
    erfc=(None, "x.erfc()", "jax.lax.erfc(x)"),
    gelu=(None, "torch.nn.functional.gelu(x)", "jax.nn.gelu(x, approximate=False)"),
    logit=("xp.log(unit / (1 - unit))", "unit.logit()", SAME),
    normal_cdf=(None, "torch.special.ndtr(x)", "jax.scipy.special.ndtr(x)"),
    positive=("+x", "x.clone()", SAME),
    relu=("xp.maximum(x, 0)", "x.relu()", SAME),
    rsqrt=("1 / xp.sqrt(positive)", "positive.rsqrt()", "jax.lax.rsqrt(positive)"),
    sigmoid=("1 / (1 + xp.exp(-x))", "x.sigmoid()", "jax.nn.sigmoid(x)"),
    silu=("x / (1 + xp.exp(-x))", "torch.nn.functional.silu(x)", "jax.nn.silu(x)"),
    softplus=("xp.logaddexp(x, 0)", "torch.nn.functional.softplus(x, threshold=40)", SAME),
    trunc_divide=("xp.trunc(x / positive)", SAME, SAME),
)
for name, parameters in public_functions("Elementwise").items():
    operands = {"x, opts": "x", "a, b, opts": "x, y"}.get(parameters)
    operands = next((k for k, names in OPERANDS.items() if name in names.split()), operands)
    if operands:
        call = f"xp.{NUMPY_NAMES.get(name, name)}({operands})"
        # Each peer rounds a quotient of halves its own way.
        dtypes = ANY if name in EXACT else FLOATS + ("float16",) * ("," not in operands)
        spell(f"ty.{name}({operands})", *OTHERWISE.get(name, [call]), dtypes=dtypes)

spell("ty.allclose(x, x) and 1 or 0", "xp.allclose(x, x)", dtypes=FLOATS)
spell("ty.clip(x, -1, 1)", "x.clip(-1, 1)")
spell("ty.where(m, x, y)", "xp.where(m, x, y)")
spell(
    "ty.map(x, halve)",
    "np.frompyfunc(lambda v: v / 2, 1, 1)(x).astype(x.dtype)",
    "x.clone().apply_(lambda v: v / 2)",
    None,
    FLOATS,
)

# Creating and converting

for name in "zeros", "ones":
    spell(f'ty.{name}(shape, "$dtype")', f"xp.{name}(shape, dtype=xp.$dtype)")
    spell(f"ty.{name}_like(x)", f"xp.{name}_like(x)")
spell('ty.empty(shape, "$dtype")', "xp.empty(shape, dtype=xp.$dtype)", check=same_shape)
spell("ty.empty_like(x)", "xp.empty_like(x)", check=same_shape)
spell('ty.full(shape, 7, "$dtype")', "xp.full(shape, 7, dtype=xp.$dtype)")
spell("ty.full_like(x, 7)", "xp.full_like(x, 7)")
spell('ty.arange(size, "$dtype")', "xp.arange(size, dtype=xp.$dtype)", dtypes=REALS)
spell("ty.linspace(0, 1, size)", "xp.linspace(0, 1, size, dtype=xp.float64)")
spell('ty.eye(shape[1], shape[2], "$dtype")', "xp.eye(*shape, dtype=xp.$dtype)")
spell("ty.assign(x, y)", "x[...] = y\nx", "x.copy_(y)", None)
spell('ty.astype(x, "float64")', "x.astype(xp.float64)", "x.to(torch.float64, copy=True)")
spell("ty.copy(x)", "x.copy()", "x.clone(memory_format=torch.contiguous_format)")
spell("ty.eval(x + y)", "x + y")
spell("ty.item(x:max())", "x.max().item()", jax=None)
spell('ty.tensor(rows, "$dtype")', "xp.asarray(rows, dtype=xp.$dtype)", jax=None)
spell("#ty.totable(x)", "len(x.tolist())", jax=None)
spell("math.min(#ty.tostring(x), 1)", "min(len(str(x)), 1)", jax=None, name="tostring")
spell('ty.can_cast(x, "float64") and 1', "xp.can_cast(x.dtype, xp.float64)", jax=None)
spell("ty.finfo(x.dtype).eps", "xp.finfo(x.dtype).eps", jax=None, dtypes=FLOATS)
spell("ty.iinfo(i.dtype).bits", "xp.iinfo(i.dtype).bits", jax=None)
spell("ty.is_tensor(x) and 1", "isinstance(x, np.ndarray)", "torch.is_tensor(x)", None)
spell('ty.isdtype(x.dtype, "numeric") and 1', "np.isdtype(x.dtype, 'numeric')", None, None)
spell("ty.result_type(x, i) and 1", "xp.result_type(x, i) is not None", jax=None)

# Reductions and statistics

ALONG = "{ axis = $axis }"
for name, operand, dtypes in [
    ("all", "m", ANY),
    ("any", "m", ANY),
    ("count_nonzero", "x", ANY),
    ("sum", "x", REALS),
    ("mean", "x", FLOATS),
    ("prod", "near_one", FLOATS),
    ("cumsum", "x", REALS),
    ("cumprod", "near_one", FLOATS),
    ("nansum", "gaps", FLOATS),
    ("nanmean", "gaps", FLOATS),
]:
    python = f"xp.{name}({operand}, $axis)"
    spell(f"ty.{name}({operand}, {ALONG})", python, dtypes=dtypes, check=ROUGHLY)
for name in "nanmax nanmin nanprod nanstd nanvar nancumsum nancumprod".split():
    python = f"xp.{name}(gaps, $axis)"
    spell(f"ty.{name}(gaps, {ALONG})", python, None, dtypes=FLOATS, check=ROUGHLY)
for name in "max", "min":
    spell(f"ty.{name}(x, {ALONG})", f"xp.a{name}(x, $axis)")
    spell(f"ty.arg{name}(x, {ALONG})", f"xp.arg{name}(x, $axis)", check=same_positions)
    python = f"xp.nanarg{name}(gaps, $axis)"
    spell(f"ty.nanarg{name}(gaps, {ALONG})", python, None, dtypes=FLOATS, check=same_positions)
    spell(
        f"ty.group_{name}(flat, groups)",
        f"r = np.full(9, flat.{'min' if name == 'max' else 'max'}())\n"
        f"np.{name}imum.at(r, groups, flat)\nr",
        f"flat.new_zeros(9).scatter_reduce_(0, groups, flat, 'a{name}', include_self=False)",
        f"jax.ops.segment_{name}(flat, groups, 9)",
        REALS,
    )
for name in "std", "var":
    python, torch = f"x.{name}($axis)", f"x.{name}($axis, correction=0)"
    spell(f"ty.{name}(x, {ALONG})", python, torch, dtypes=FLOATS, check=ROUGHLY)
for name, python in [
    ("softmax", "(e := np.exp(x - x.max($axis, keepdims=True))) / e.sum($axis, keepdims=True)"),
    (
        "log_softmax",
        "(s := x - x.max($axis, keepdims=True)) - np.log(np.exp(s).sum($axis, keepdims=True))",
    ),
    (
        "logsumexp",
        "(top := x.max($axis)) + np.log(np.exp(x - np.expand_dims(top, $axis)).sum($axis))",
    ),
]:
    peers = python, f"x.{name}($axis)", f"jax.nn.{name}(x, $axis)"
    spell(f"ty.{name}(x, {ALONG})", *peers, FLOATS, ROUGHLY)
for prefix, operand in ("", "x"), ("nan", "gaps"):
    for name, extra, share in (
        ("median", "", 0.5),
        ("quantile", ", 0.3", 0.3),
        ("percentile", ", 30", 0.3),
    ):
        call = f"{prefix}{name}({operand}{extra}"
        torch = f"{operand}.{prefix}quantile({share}, $axis)"
        spell(f"ty.{call}, {ALONG})", f"np.{call}, $axis)", torch, None, FLOATS, close(1e-3))
spell(
    "ty.average(x, { axis = $axis, weights = positive })",
    "xp.average(x, $axis, positive)",
    "(x * positive).sum($axis) / positive.sum($axis)",
    dtypes=FLOATS,
    check=ROUGHLY,
)
spell(
    f"ty.moments(x, {ALONG})",
    "x.mean($axis), x.var($axis)",
    "torch.var_mean(x, $axis, correction=0)[::-1]",
    dtypes=FLOATS,
    check=ROUGHLY,
)
spell(f"ty.ptp(x, {ALONG})", "xp.ptp(x, $axis)", "x.amax($axis) - x.amin($axis)")
spell(f"ty.diff(x, {ALONG})", "xp.diff(x, 1, $axis)")
for name in "cov", "corrcoef":
    spell(f"ty.{name}(unit.T)", f"xp.{name}(unit.T)", dtypes=("float64",))
spell(
    "ty.bincount(groups)",
    "xp.bincount(groups)",
    jax=None,
    check=lambda a, b: close()([a[0][1:]], b),
)
spell(
    "ty.group_sum(flat, groups)",
    "np.bincount(groups, flat)",
    "flat.new_zeros(9).index_add_(0, groups, flat)",
    "jax.ops.segment_sum(flat, groups, 9)",
    FLOATS,
    ROUGHLY,
)
spell(
    "ty.group_mean(flat, groups)",
    "xp.bincount(groups, flat) / xp.bincount(groups)",
    jax=None,
    dtypes=FLOATS,
    check=ROUGHLY,
)

# Sorting and searching. JAX sorts tens of times slower than NumPy.

spell(f"ty.sort(x, {ALONG})", "np.sort(x, $axis)", "x.sort($axis).values", None)
python, torch = "np.argsort(x, $axis, stable=True)", "x.argsort(dim=$axis, stable=True)"
spell(f"ty.argsort(x, {ALONG})", python, torch, None, check=same_positions)
spell(
    "ty.lexsort({ flat, groups })", "np.lexsort([flat, groups])", None, None, check=same_positions
)
spell("(ty.topk(x, 2))", "np.sort(np.partition(x, -2)[:, -2:])[:, ::-1]", "x.topk(2).values", None)
spell("ty.unique(x)", "xp.unique(x)", jax=None)
spell("ty.isin(x, row)", "xp.isin(x, row)", dtypes=REALS)
spell("ty.searchsorted(knots, flat)", "xp.searchsorted(knots, flat)", check=same_positions)
spell("ty.interp(flat, knots, row)", "xp.interp(flat, knots, row)", None, dtypes=("float64",))
spell("ty.bucketize(flat, knots)", "xp.searchsorted(knots, flat, side='right')")
spell(
    "(ty.factorize(words))",
    "np.unique(words, return_inverse=True)[1]",
    None,
    None,
    check=same_shape,
)

# Shapes and indexing. JAX has no views, and cannot compile a result whose size depends on values.

for lua, python, torch in [
    ("ty.reshape(x, { -1 })", "x.reshape(-1)", SAME),
    ("ty.transpose(x)", "x.T", SAME),
    ("ty.matrix_transpose(x)", "x.mT", SAME),
    ("ty.swapaxes(x, 1, 2)", "x.swapaxes(0, 1)", SAME),
    ("ty.moveaxis(x, 1, 2)", "xp.moveaxis(x, 0, 1)", SAME),
    (f"ty.expand_dims(x, {ALONG})", "np.expand_dims(x, $axis)", "x.unsqueeze($axis)"),
    ("ty.squeeze(x)", "x.squeeze()", SAME),
    (f"ty.flip(x, {ALONG})", "xp.flip(x, [$axis])", SAME),
    ("ty.broadcast_to(row, shape)", "xp.broadcast_to(row, shape)", SAME),
    (
        "ty.broadcast_arrays(x, row)",
        "np.broadcast_arrays(x, row)",
        "torch.broadcast_tensors(x, row)",
    ),
    ("ty.broadcast_shapes(shape, { 1 })", "tuple(xp.broadcast_shapes(shape, (1,)))", SAME),
    (
        "ty.sliding_window_view(flat, 3)",
        "np.lib.stride_tricks.sliding_window_view(flat, 3)",
        "flat.unfold(0, 3, 1)",
    ),
    ("ty.diagonal(x)", "x.diagonal()", SAME),
    ("ty.linalg.diagonal(x)", "xp.linalg.diagonal(x)", SAME),
    ("ty.split(x, { 1, 2 })", "np.split(x, [1, 2])", "x.tensor_split([1, 2])"),
    ("ty.array_split(x, 3)", "np.array_split(x, 3)", "x.tensor_split(3)"),
    ("ty.unstack(x[{ { 1, 3 } }])", "np.unstack(x[:3])", "x[:3].unbind()"),
    ("ty.flatten(x)", "x.flatten()", "x.clone(memory_format=torch.contiguous_format).view(-1)"),
]:
    spell(lua, python, torch, None)
spell("ty.nonzero(m)", "m.nonzero()", "m.nonzero(as_tuple=True)", None, check=same_positions)
spell("ty.argwhere(m)", "xp.argwhere(m)", jax=None, check=same_positions)
spell("ty.unravel_index(places, shape)", "xp.unravel_index(places, shape)", check=same_positions)
for name in "concatenate", "stack":
    spell(f"ty.{name}({{ x, y }}, {ALONG})", f"xp.{name}([x, y], $axis)")
for name in "hstack", "vstack", "column_stack":
    spell(f"ty.{name}({{ x, y }})", f"xp.{name}([x, y])")
for name in "tril", "triu":
    spell(f"ty.{name}(x)", f"xp.{name}(x)")
spell("ty.diag(row)", "xp.diag(row)")
spell("ty.meshgrid({ row, column })", "xp.meshgrid(row, column, indexing='xy')")
spell("ty.pad(x, 1)", "xp.pad(x, 1)", "torch.nn.functional.pad(x, [1] * 4)")
spell(f"ty.roll(x, 2, {ALONG})", "xp.roll(x, 2, $axis)")
spell("ty.tile(x, { 1, 2 })", "xp.tile(x, (1, 2))")
spell(f'ty["repeat"](x, 2, {ALONG})', "xp.repeat(x, 2, $axis)", "x.repeat_interleave(2, $axis)")
spell("ty.take(flat, places)", "xp.take(flat, places)")
spell("ty.take_along_axis(x, picks)", "xp.take_along_axis(x, picks, 1)", "x.gather(1, picks)")
spell("ty.take_per_row(x, pick)", "x[xp.arange(len(x)), pick]")
spell("ty.put(flat, places, 1)", "flat[places] = 1\nflat", "flat.index_fill_(0, places, 1)", None)
python = "np.put_along_axis(x, picks, 1, 1)\nx"
spell("ty.put_along_axis(x, picks, 1)", python, "x.scatter_(1, picks, 1)", None)
python, jax = "r = flat.copy()\nr[places] = 1\nr", "flat.at[places].set(1)"
spell("ty.scatter(flat, places, 1)", python, "flat.index_fill(0, places, 1)", jax)
python, jax = "r = flat.copy()\nnp.add.at(r, places, flat)\nr", "flat.at[places].add(flat)"
spell("ty.scatter_add(flat, places, flat)", python, "flat.index_add(0, places, flat)", jax, REALS)
for name, axes in ("nchw_to_nhwc", (0, 2, 3, 1)), ("nhwc_to_nchw", (0, 3, 1, 2)):
    spell(
        f"ty.{name}(images)", f"images.transpose{axes}.copy()", f"images.permute{axes}.contiguous()"
    )
python = "images * channels[:, None, None] + channels[:, None, None]"
spell("ty.affine_channel(images, channels, channels)", python, dtypes=FLOATS)
torch = "torch.nn.functional.unfold(images, 2).view(1, 16, images.shape[2] - 1, -1)"
spell("ty.im2col(images, 2)", torch=torch, dtypes=FLOATS)
torch = (
    "side = images.shape[2] + 1\ntorch.nn.functional.fold(images.view(1, 4, -1), (side, side), 2)"
)
lua = "local side = images.shape[3] + 1\nty.col2im(images, { side, side }, 2)"
spell(lua, torch=torch, dtypes=FLOATS)

# Algebra

for lua, python, torch in [
    ("ty.matmul(x, row)", "x @ row", SAME),
    ("ty.gemm(a, b, { transpose_b = true })", "a @ b.T", SAME),
    ("ty.dot(flat, flat)", "flat @ flat", SAME),
    ("ty.outer(column, row)", "xp.outer(column, row)", SAME),
    ("ty.tensordot(a, b, { axes = 1 })", "xp.tensordot(a, b, 1)", SAME),
    ("ty.vecdot(x, y)", "xp.linalg.vecdot(x, y)", SAME),
    ("ty.linalg.cross(points, points + 1)", "xp.linalg.cross(points, points + 1)", SAME),
    ("ty.linalg.trace(a)", "xp.trace(a)", SAME),
    ("ty.linalg.matrix_power(a, 5)", "xp.linalg.matrix_power(a, 5)", SAME),
    (f"ty.linalg.norm(x, {ALONG})", "xp.linalg.norm(x, None, $axis)", SAME),
    ("ty.linalg.vector_norm(x)", "xp.linalg.vector_norm(x)", SAME),
    ("ty.linalg.matrix_norm(x)", "xp.linalg.matrix_norm(x)", SAME),
    ("ty.linalg.solve(a, b)", "xp.linalg.solve(a, b)", SAME),
    ("(ty.linalg.lstsq(a, b))", "xp.linalg.lstsq(a, b)[0]", SAME),
]:
    spell(lua, python, torch, dtypes=FLOATS, check=close(1e-3))
for name in "inv det slogdet cholesky svdvals eigvalsh pinv matrix_rank cond".split():
    spell(f"ty.linalg.{name}(a)", f"xp.linalg.{name}(a)", dtypes=FLOATS, check=close(1e-3))
for name in "qr", "svd", "eigh":
    spell(
        f"ty.linalg.{name}(a)", f"xp.linalg.{name}(a)", dtypes=("float64",), check=same_magnitudes
    )

# Runtime and memory

spell("ty.free(ty.eval(x + y))\n1", "x + y\n1", jax=None)
spell("ty.keep(x)")
spell("ty.scope(ty.sum, ty.abs(x))", "abs(x).sum()", dtypes=FLOATS, check=ROUGHLY)
spell("ty.from_dlpack(ty.to_dlpack(x))", "xp.from_dlpack(x)", jax=None)
spell(
    "ty.wrap(ty.pointer(flat), { shape = shape })",
    "np.frombuffer(flat, flat.dtype).reshape(shape)",
    None,
    None,
    REALS,
)
spell("ty.info().threads")
spell("ty.memory().live")
