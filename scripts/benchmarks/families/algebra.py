"""Matrix products and linear algebra."""

import numpy as np
from cases import KI, MI, Family, Goal, label, same_magnitudes
from data import definite, integers, normal

large = Family("algebra", target=1, goal=Goal.ALGEBRA)
small = Family("small algebra", target=4, goal=Goal.SMALL)


def product(family, a, b, dtype="float32", transposed="", peers=("numpy", "torch", "jax")):
    make = integers if dtype.startswith("int") else normal
    inputs = dict(a=make(a, dtype), b=make(b, dtype))
    left, right = (name + ".T" * (name in transposed) for name in "ab")
    flags = ", ".join(f"transpose_{name} = true" for name in transposed)
    family.add(
        f"{left} @ {right} {dtype} {label(a)} by {label(b)}",
        inputs,
        lua=f"ty.gemm(a, b, {{ {flags} }})" if flags else "a:matmul(b)",
        **dict.fromkeys(peers, f"{left} @ {right}"),
    )


for dtype in "float32", "float64":
    for n in 100, 256, 1000:
        product(large, (n, n), (n, n), dtype)
product(large, (256, 784), (784, 256))
product(large, (256, 784), (256, 256), transposed="a")
product(large, (256, 256), (784, 256), transposed="b")
product(large, (256, 256), (256, 10))
product(large, (100_003, 8), (100_003, 8), "float64", transposed="a")
product(large, (2000, 2000), 2000)
product(large, 2000, (2000, 2000))
product(large, MI, MI)
product(large, (64 * KI, 3, 3), (64 * KI, 3, 3))
product(large, (64, 64, 64), (64, 64, 64))
product(large, (256, 256), (256, 256), "int32")
product(large, (256, 256), (256, 256), "float16", peers=("torch", "jax"))
for a, b, transposed in [
    ((32, 16), (16, 32), ""),
    ((16, 32), (16, 32), "a"),
    ((32, 16), (32, 16), "b"),
]:
    product(large, a, b, transposed=transposed)
for a, b in ((4, 4), (4, 4)), ((10, 10), (10, 10)), ((10, 10), 10), (100, 100):
    product(small, a, b, "float64", peers=("numpy", "torch"))


def linalg(name, dtype, shape, right=None, make=definite, check=None):
    family = small if np.prod(shape) <= 100 else large
    inputs = dict(a=make(shape, dtype)) | (dict(b=normal(right, dtype)) if right else {})
    call = f"linalg.{name}({', '.join(inputs)})"
    first = "[0]" * (name == "lstsq")
    family.add(
        f"{name} {dtype} {label(shape)}",
        inputs,
        lua=f"(ty.{call})" if first else f"ty.{call}",
        numpy=f"np.{call}{first}",
        torch=f"torch.{call}{first}",
        jax=family is large and f"jnp.{call}{first}",
        check=check,
    )


for shape in (4, 4), (10, 10), (500, 500):
    linalg("solve", "float64", shape, shape[-1])
    for name in "inv", "det", "cholesky", "norm":
        linalg(name, "float64", shape)
linalg("solve", "float32", (1000, 1000), (1000, 10))
linalg("inv", "float32", (16 * KI, 3, 3))
for shape in (3, 3), (300, 300):
    for name in "qr", "svd", "eigh":
        linalg(name, "float64", shape, check=same_magnitudes)
linalg("lstsq", "float64", (10_000, 20), (10_000, 1), make=normal)
