"""Expressions of three or more operations, written plainly."""

from cases import KI, MI, Family, Goal, close, label
from data import normal, uniform

family = Family("expressions", target=3, goal=Goal.EXPRESSIONS, or_bandwidth=True)

for n, dtype in [
    (4 * KI, "float32"),
    (64 * KI, "float32"),
    (100_003, "float64"),
    (MI, "float32"),
    (16 * MI, "float32"),
]:
    size = f"{dtype} {label(n)}"
    x, y, z = normal(n, dtype), normal(n, dtype), normal(n, dtype)

    family.add(
        f"mean cubed difference {size}",
        dict(x=x, y=uniform(n, dtype)),
        lua="((x - y) ^ 3):mean()",
        # NumPy's ** 3 calls pow, so its users multiply.
        numpy="d = x - y\n(d * d * d).mean()",
        torch="((x - y) ** 3).mean()",
        jax="((x - y) ** 3).mean()",
        numexpr="ne.evaluate('(x - y) ** 3').mean()",
    )
    family.add(
        f"multiply-add {size}",
        dict(x=x, y=y, z=z),
        lua="2 * x + y * z",
        numpy="2 * x + y * z",
        torch=["2 * x + y * z", "torch.addcmul(2 * x, y, z)"],
        jax="2 * x + y * z",
        numexpr="ne.evaluate('2 * x + y * z')",
    )
    polynomial = "((3 * x + 2) * x - 5) * x + 1"
    family.add(
        f"polynomial {size}",
        dict(x=x),
        lua=polynomial,
        numpy=polynomial,
        torch=polynomial,
        jax=polynomial,
        numexpr=f"ne.evaluate('{polynomial}')",
    )
    family.add(
        f"gaussian {size}",
        dict(x=x),
        lua="ty.exp(-x * x / 2) * 0.4",
        numpy="np.exp(-x * x / 2) * 0.4",
        torch="torch.exp(-x * x / 2) * 0.4",
        jax="jnp.exp(-x * x / 2) * 0.4",
        numexpr="ne.evaluate('exp(-x * x / 2) * 2 / 5')",
    )
    family.add(
        f"count in circle {size}",
        dict(x=x, y=y),
        lua="(x * x + y * y):lt(1):sum()",
        numpy="np.count_nonzero(x * x + y * y < 1)",
        torch="torch.count_nonzero(x * x + y * y < 1)",
        jax="(x * x + y * y < 1).sum()",
        numexpr="np.count_nonzero(ne.evaluate('x * x + y * y < 1'))",
        # A peer that fuses the multiply and the add may round a point across the circle.
        check=close(1e-6),
    )

for shape in (64, 100), (1000, 768), (100_000, 3), (4 * KI, 4 * KI):
    family.add(
        f"standardize columns float32 {label(shape)}",
        dict(x=normal(shape)),
        lua="(x - x:mean({ axis = 1 })) / x:std({ axis = 1 })",
        numpy="(x - x.mean(0)) / x.std(0)",
        torch="(x - x.mean(0)) / x.std(0, correction=0)",
        jax="(x - x.mean(0)) / x.std(0)",
    )
    family.add(
        f"row distances float32 {label(shape)}",
        dict(x=normal(shape), v=normal(shape[1])),
        lua="((x - v) ^ 2):sum({ axis = 2 }):sqrt()",
        numpy=["np.sqrt(((x - v) ** 2).sum(1))", "d = x - v\nnp.sqrt(np.einsum('ij,ij->i', d, d))"],
        torch="torch.linalg.vector_norm(x - v, dim=1)",
        jax="jnp.sqrt(((x - v) ** 2).sum(1))",
    )
