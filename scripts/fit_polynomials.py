"""Prints the coefficient tables of kernels/polynomials.inc. Needs mpmath.

Each fit minimises the weighted error at Chebyshev nodes, which is close to minimax. The weight
turns the polynomial's error into the relative error of the function that uses it.
"""

import mpmath as mp

mp.mp.dps = 80
NODES = 160


def fit(function, weight, low, high, terms, precision):
    """Rounds one coefficient at a time and refits the rest, so later ones absorb the rounding."""
    angles = (mp.pi * (i + 0.5) / NODES for i in range(NODES))
    nodes = [(low + high + (high - low) * mp.cos(angle)) / 2 for angle in angles]
    columns = [mp.matrix([weight(x) * x**k for x in nodes]) for k in range(terms)]
    gram = mp.matrix([[mp.fdot(a, b) for a in columns] for b in columns])
    residual = mp.matrix([weight(x) * function(x) for x in nodes])
    coefficients = []
    for k in range(terms):
        best = mp.lu_solve(gram[k:, k:], [mp.fdot(c, residual) for c in columns[k:]])[0]
        with mp.workprec(precision):
            coefficients.append(+best)
        residual -= columns[k] * coefficients[-1]
    return coefficients, mp.norm(residual, mp.inf) * 2**precision


def atanh_series(z):
    return 2 * mp.atanh(mp.sqrt(z)) / mp.sqrt(z)


def erfc_series(t):
    x = 3 * (t + 0.5) / (0.5 - t)
    return (1 + 2 * x) * mp.exp(x * x) * mp.erfc(x) - 1


def tables(bits):
    """Gives each table's name, function, weight, interval and length."""

    def by_width(single, double):
        return single if bits == 32 else double

    half_ln2 = mp.log(2) / 2
    z_max = (3 - 2 * mp.sqrt(2)) ** 2
    erfc_end = by_width(mp.mpf(10.5), mp.mpf(27.5))
    yield "expm1", lambda r: (mp.expm1(r) - r) / r**2, abs, -half_ln2, half_ln2, by_width(5, 10)
    yield "log", lambda z: (atanh_series(z) - 2) / z, lambda z: z / 2, 0, z_max, by_width(3, 7)
    yield (
        "long_log",
        lambda z: (atanh_series(z) - 2 - 2 * z / 3) / z**2,
        lambda z: z * z / 2 * by_width(104, 745),
        0,
        z_max,
        by_width(3, 7),
    )
    yield (
        "erf",
        lambda x: -mp.log(mp.erfc(x)) / x - 1,
        lambda x: x * mp.erfc(x) / mp.erf(x),
        0,
        by_width(mp.mpf(4), mp.mpf(6)),
        by_width(9, 24),
    )
    yield "erfc", erfc_series, lambda _: 1, -0.5, erfc_end / (erfc_end + 3) - 0.5, by_width(11, 24)


for bits, precision, digits, suffix in ((32, 24, 9, "F"), (64, 53, 17, "")):
    print("#if BITS == 32" if bits == 32 else "#else")
    for name, *problem in tables(bits):
        coefficients, error = fit(*problem, precision)
        values = ", ".join(f"{float(c):.{digits - 1}e}{suffix}" for c in coefficients)
        print(f"/* Within {float(error):.2f} ULP. */")
        print(f"static const T NAME({name}_terms)[] = {{{values}}};")
print("#endif")
