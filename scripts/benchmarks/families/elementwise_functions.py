"""One call of a transcendental function, a division that rounds, or a small composite."""

from cases import KI, Family, Goal, label
from data import half_zero, integers, normal, skewed, uniform

family = Family("elementwise functions", target=1.5, goal=Goal.SINGLE, or_bandwidth=True)


def add(name, inputs, lua=None, **spellings):
    """By default, every contender calls the function of the case's first word on the inputs."""
    call = f"{name.split()[0]}({', '.join(inputs)})"
    defaults = dict(numpy=f"np.{call}", torch=f"torch.{call}", jax=f"jnp.{call}")
    family.add(name, inputs, lua=lua or f"ty.{call}", **defaults | spellings)


for n, dtype in (64 * KI, "float32"), (300_007, "float64"):
    size = f"{dtype} {label(n)}"
    x, positive = dict(x=normal(n, dtype)), dict(x=skewed(n, dtype))
    y = dict(y=uniform(n, dtype, low=0.5, high=3))
    for name in "expm1", "cos", "tan", "atan", "sinh", "asinh", "floor":
        add(f"{name} {size}", x)
    for name in "log1p", "log10":
        add(f"{name} {size}", positive)
    add(f"log half zero {size}", dict(x=half_zero(n, dtype)))
    add(f"asin {size}", dict(x=uniform(n, dtype, low=-1)))
    add(f"cbrt {size}", x, torch=None)
    add(f"pow {size}", positive | y)
    for name in "atan2", "hypot", "logaddexp", "remainder", "floor_divide", "isclose":
        add(f"{name} {size}", x | y)
    add(f"rsqrt {size}", positive, numpy="1 / np.sqrt(x)", jax="jax.lax.rsqrt(x)")
    add(f"erf {size}", x, numpy=None, jax="jax.lax.erf(x)")
    add(f"sigmoid {size}", x, numpy="1 / (1 + np.exp(-x))", jax="jax.nn.sigmoid(x)")
    add(f"relu {size}", x, numpy="np.maximum(x, 0)", jax="jax.nn.relu(x)")
    gelu = dict(torch="torch.nn.functional.gelu(x)", jax="jax.nn.gelu(x, approximate=False)")
    add(f"gelu {size}", x, numpy=None, **gelu)
    add(
        f"clip {size}",
        x,
        "x:clip(-1, 1)",
        **dict.fromkeys(["numpy", "torch", "jax"], "x.clip(-1, 1)"),
    )

for dtype in "int16", "int64":
    size = f"{dtype} 100003"
    x, y = (
        dict(x=integers(100_003, dtype, low=-9999, high=9999)),
        dict(y=integers(100_003, dtype, low=1)),
    )
    add(f"remainder {size}", x | y)
    by_seven = dict.fromkeys(["numpy", "torch", "jax"], "x // 7")
    add(f"floor_divide by 7 {size}", x, "x:floor_divide(7)", **by_seven)
