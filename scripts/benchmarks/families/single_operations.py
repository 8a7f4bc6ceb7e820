"""One elementwise operation, broadcast form, reduction, cast or layout change."""

from cases import KI, MI, Family, Goal, close, label
from data import integers, normal, uniform

family = Family("single operations", target=1.5, goal=Goal.SINGLE, or_bandwidth=True)


def add(name, inputs, lua, python, torch=None, **options):
    """`python` serves every peer, with `xp` for its module; `torch` is for where that differs."""
    family.add(
        name,
        inputs,
        lua=lua,
        numpy=python.replace("xp.", "np."),
        torch=torch or python.replace("xp.", "torch."),
        jax=python.replace("xp.", "jnp."),
        **options,
    )


def values(shape, dtype):
    return (integers if "int" in dtype else normal)(shape, dtype)


# Elementwise

for n, dtype in [
    (4 * KI, "float32"),
    (64 * KI, "float32"),
    (MI, "float32"),
    (16 * MI, "float32"),
    (100_003, "float64"),
    (100_003, "float16"),
    (100_003, "int32"),
    (1_000_003, "int8"),
]:
    add(f"add {dtype} {label(n)}", dict(x=values(n, dtype), y=values(n, dtype)), "x + y", "x + y")

for n, dtype in (64 * KI, "float32"), (1_000_003, "float64"):
    size = f"{dtype} {label(n)}"
    x, y = dict(x=normal(n, dtype)), dict(y=uniform(n, dtype, low=0.5, high=9))
    add(f"divide {size}", x | y, "x / y", "x / y")
    add(f"compare {size}", x | y, "x:lt(y)", "x < y")
    add(f"maximum {size}", x | y, "ty.maximum(x, y)", "xp.maximum(x, y)")
    add(f"scale {size}", x, "x * 2.5", "x * 2.5")
    add(f"cube {size}", x, "x:cube()", "x * x * x", "x ** 3")
    for function in "sqrt", "exp", "log", "tanh", "sin":
        add(f"{function} {size}", y, f"y:{function}()", f"xp.{function}(y)")

pair = dict(x=integers(100_003, "int32"), y=integers(100_003, "int32", low=1))
add("floor_divide int32 100003", pair, "ty.floor_divide(x, y)", "x // y")
add("bitwise_and int32 100003", pair, "ty.bitwise_and(x, y)", "x & y")
pair = dict(x=normal(200_006), y=normal(200_006))
every_other = "{ { 1, -1, 2 } }"
add("add strided float32 100003", pair, f"x[{every_other}] + y[{every_other}]", "x[::2] + y[::2]")
for shape in (300, 300), (KI, KI):
    pair = dict(x=normal(shape), y=normal(shape))
    add(f"add transposed float32 {label(shape)}", pair, "x + y:transpose()", "x + y.T")

# Broadcasting; equal shapes are above

for rows, columns in (256, 256), (21_845, 3), (1001, 999), (5_000_011, 3):
    size, x = f"float32 {label((rows, columns))}", normal((rows, columns))
    add(f"broadcast rowwise {size}", dict(x=x, v=normal(columns)), "x + v", "x + v")
    add(f"broadcast colwise {size}", dict(x=x, v=normal((rows, 1))), "v * x", "v * x")
for left, right in [
    ((300, 1), (1, 301)),
    ((64, 1, 3), (1, 500, 3)),
    ((8, 64, 28, 28), (64, 1, 1)),
]:
    name = f"broadcast general float32 {label(left)} with {label(right)}"
    add(name, dict(x=normal(left), y=normal(right)), "x - y", "x - y")

# Reductions

for n, dtype in [
    (4 * KI, "float32"),
    (64 * KI, "float32"),
    (16 * MI, "float32"),
    (1_000_003, "float64"),
    (100_003, "int32"),
]:
    size, x = f"{dtype} {label(n)}", dict(x=values(n, dtype))
    add(f"sum {size}", x, "x:sum()", "x.sum()")
    add(f"max {size}", x, "x:max()", "x.max()")
    if "float" in dtype:
        add(f"var {size}", x, "x:var()", "x.var()", "x.var(correction=0)")
add("mean float16 100003", dict(x=uniform(100_003, "float16")), "x:mean()", "x.mean()")

for shape in (256, 256), (333_337, 3), (4 * KI, 4 * KI):
    for axis in 0, 1:
        size, x = f"axis {axis + 1} float32 {label(shape)}", dict(x=normal(shape))
        options = f"{{ axis = {axis + 1} }}"
        # NumPy adds down a column in plain order, and loses digits.
        add(f"sum {size}", x, f"x:sum({options})", f"x.sum({axis})", check=close(1e-3))
        add(f"max {size}", x, f"x:max({options})", f"x.max({axis})", f"x.amax({axis})")
x = dict(x=uniform((8, 64, 28, 28)))
add("mean per channel float32 8x64x28x28", x, "x:mean({ axis = { 1, 3, 4 } })", "x.mean((0, 2, 3))")

# Casts

for n, source, target in [
    (64 * KI, "float32", "float64"),
    (64 * KI, "float32", "float16"),
    (100_003, "float32", "int32"),
    (100_003, "int64", "float64"),
    (1_000_003, "int8", "float32"),
    (1_000_003, "float16", "float32"),
    (16 * MI, "float64", "float32"),
]:
    name, x = f"cast {source} to {target} {label(n)}", dict(x=values(n, source))
    add(name, x, f'x:astype("{target}")', f"x.astype(xp.{target})", f"x.to(torch.{target})")

# Layout

for shape, axes, dtype in [
    ((256, 256), (1, 0), "float32"),
    ((1001, 999), (1, 0), "float64"),
    ((1001, 999), (1, 0), "int8"),
    ((100_003, 3), (1, 0), "float32"),
    ((4 * KI, 4 * KI), (1, 0), "float32"),
    ((8, 64, 28, 28), (0, 2, 3, 1), "float32"),
    ((8, 224, 224, 3), (0, 3, 1, 2), "float32"),
]:
    order = ", ".join(str(axis + 1) for axis in axes)
    add(
        f"transpose {dtype} {label(shape)}",
        dict(x=values(shape, dtype)),
        f"x:transpose({{ {order} }}):copy()",
        f"x.transpose{axes}.copy()",
        f"x.permute{axes}.contiguous()",
    )
