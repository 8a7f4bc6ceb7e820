"""Random numbers."""

from cases import KI, MI, Family, Goal, label
from data import uniform

family = Family("random", target=1.5, goal=Goal.SORTING)

SETUP = dict(
    lua="local rng = ty.random.new(1)",
    numpy="rng = np.random.default_rng(1)",
    torch="torch.manual_seed(1)",
)
# JAX takes its key from an input, or it would compute the answer once, while compiling.
KEY = "jax.random.key(seed[0].astype(jnp.int32))"


def alike(ours, theirs):
    """Generators differ, so only shapes and spreads can agree."""
    a, b = ours[0].astype("float64"), theirs[0].astype("float64")
    assert a.shape == b.shape, f"shapes {a.shape} and {b.shape}"
    assert abs(a.std() / b.std() - 1) < 5 / a.size**0.5, f"spreads {a.std()} and {b.std()}"


def add(name, inputs=None, **code):
    family.add(name, dict(seed=uniform(1), **inputs or {}), setup=SETUP, check=alike, **code)


for n, dtype in [
    (16, "float64"),
    (4 * KI, "float32"),
    (64 * KI, "float32"),
    (1_000_003, "float64"),
    (16 * MI, "float32"),
]:
    for name, numpy, torch in ("uniform", "random", "rand"), ("normal", "standard_normal", "randn"):
        add(
            f"{name} {dtype} {label(n)}",
            lua=f'rng:{name}({n}, {{ dtype = "{dtype}" }})',
            numpy=f"rng.{numpy}({n}, np.{dtype})",
            torch=f"torch.{torch}({n}, dtype=torch.{dtype})",
            jax=f"jax.random.{name}({KEY}, ({n},), jnp.{dtype})",
        )

for n, high in (16, 1000), (64 * KI, 1000), (1_000_003, 10**12):
    add(
        f"integers below {high} {label(n)}",
        lua=f"rng:integers({n}, {{ high = {high} }})",
        numpy=f"rng.integers({high}, size={n})",
        torch=f"torch.randint({high}, ({n},))",
        jax=f"jax.random.randint({KEY}, ({n},), 0, {high})",
    )

for n in 100, 64 * KI, 4 * MI:
    add(
        f"permutation {label(n)}",
        lua=f"rng:permutation({n})",
        numpy=f"rng.permutation({n})",
        torch=f"torch.randperm({n})",
    )

add(
    "distinct 64Ki of 10^12",
    lua="rng:choice(1e12, 65536, { replace = false })",
    numpy="rng.choice(10**12, 65536, replace=False)",
)
for n, size, replace in (1000, 64 * KI, True), (100_003, 1000, False):
    add(
        f"weighted {'choice' if replace else 'distinct'} {label(size)} of {label(n)}",
        dict(p=uniform(n, "float64")),
        lua=f"rng:choice({n}, {size}, {{ p = p, replace = {str(replace).lower()} }})",
        numpy=f"rng.choice({n}, {size}, {replace}, p / p.sum())",
        torch=f"torch.multinomial(p, {size}, {replace})",
        jax=f"jax.random.choice({KEY}, {n}, ({size},), {replace}, p / p.sum())",
    )
