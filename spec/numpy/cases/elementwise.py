import math

import numpy as np
from harness import FLOATS, INTEGERS, NUMBERS, case, extreme, nonfinite, positive, small

BROADCASTS = [
    [(5, 3), (3,)],
    [(35,), (4, 35)],
    [(4, 35), (4, 1)],
    [(5, 1), (5, 3)],
    [(3, 1, 5), (4, 1)],
    [(), (67,)],
    [(67,), ()],
    [(0, 5), (1, 5)],
    [(3,), (4,)],
]
PLAIN = [(), (0, 3), (5, 3), (3, 67)]

# Both sides may be 4 ULP from the true value.
ROUNDED = 8


def unary(name, python=None, **options):
    options = {"values": extreme, "signed_zero": True, "shapes": PLAIN, **options}
    case(f"ty.{name}(a)", python or f"np.{name}(a)", **options)


def binary(name, python=None, **options):
    options = {"values": extreme, "signed_zero": True, "shapes": PLAIN, "mixed": True, **options}
    case(f"ty.{name}(a, b)", python or f"np.{name}(a, b)", **options)


def nonzero(rng, shape, dtype):
    values = extreme(rng, shape, dtype)
    return values if dtype.kind == "f" else np.where(values == 0, dtype.type(1), values)


def widened(function, x):
    """Applies a function of Python floats, in the dtype that NumPy's float functions choose."""
    return np.vectorize(function, otypes=[float])(x).astype(np.sqrt(x).dtype)


def normal_cdf(x):
    return math.erfc(-x / math.sqrt(2)) / 2


def trunc_divide(a, b):
    if np.result_type(a, b).kind == "f":
        wide = np.result_type(a, b, "float32")
        return np.trunc(a.astype(wide) / b).astype(np.result_type(a, b))
    return (a - np.fmod(a, b)) // b


def as_number(x):
    """NumPy refuses to subtract or negate booleans; Tycho takes them as int8."""
    return x.astype("int8") if x.dtype == bool else x


def as_ratio(x):
    return x if x.dtype.kind == "f" else x.astype("float64")


def logit(x):
    if 0 < x < 1:
        return 2 * math.atanh(2 * x - 1) if x > 0.25 else math.log(x / (1 - x))
    return {0: -math.inf, 1: math.inf}.get(x, math.nan)


def fractions(rng, shape, dtype):
    return rng.uniform(0, 1, shape)


def sigmoid(x):
    return 1 / (1 + np.exp(-np.longdouble(x)))


# Arithmetic

binary("add")
binary("sub", "as_number(a) - b if b.dtype == bool == a.dtype else a - b")
binary("mul", "a * b")
binary("div", "a / b")
for name in "floor_divide", "remainder", "fmod":
    binary(name, values=nonzero)
binary("trunc_divide", "trunc_divide(a, b)", values=nonzero, dtypes=NUMBERS)
binary("pow", dtypes=FLOATS, ulp=ROUNDED)
binary("pow", dtypes=INTEGERS, values=(small, positive), shapes=[(3, 67)], ulp=ROUNDED)
for name in "minimum", "maximum", "fmin", "fmax":
    binary(name, signed_zero=False)
binary("copysign", values=nonfinite)
binary("nextafter", signed_zero=False)
binary("cube_bp", "np.where(b == 0, b, b * 3 * a * a)", dtypes=["float32", "float64"], mixed=False)
unary("neg", "-as_number(a)")
unary("sign", "np.sign(as_number(a))", signed_zero=False)
unary("positive", dtypes=NUMBERS)
for name in "abs", "square", "sqrt", "floor", "ceil", "trunc":
    unary(name)
unary("cube", "a * a * a", dtypes=INTEGERS + FLOATS[1:])
unary("reciprocal", "1 / as_ratio(a)")
unary("rsqrt", "1 / np.sqrt(a)", ulp=1)
unary("relu", "np.maximum(a, a.dtype.type(0))", signed_zero=False)
unary("round", dtypes=NUMBERS)
for decimals in 1, 3, -1:
    lua, python = f"ty.round(a, {{ decimals = {decimals} }})", f"np.round(a, {decimals})"
    case(lua, python, dtypes=INTEGERS + FLOATS[1:], shapes=PLAIN)
case("ty.round(a * 5, { decimals = -1 })", "np.round(a * 5, -1)", dtypes=INTEGERS, shapes=PLAIN)

# Operators, broadcasting and weak scalars

FEW = ["bool", "int8", "uint16", "int64", "float16", "float32"]
for lua in "a + b", "a * b", "a / b":
    case(lua, lua, dtypes=FEW, shapes=BROADCASTS)
case("a:lt(b)", "a < b", dtypes=FEW, shapes=BROADCASTS)
case("a:atan2(b)", "np.atan2(a, b)", dtypes=FEW, shapes=BROADCASTS, ulp=ROUNDED)
for lua in "a + 3", "2.5 * a", "7 - a", "a / 3", "a % 3", "a % -2.5", "a + 300", "a * -1":
    case(lua, lua, shapes=[(), (67,)], values=extreme)
for exponent in 0, 1, 2, 3, 4, 5, 0.5, 1.5, -1, -2:
    case(f"a ^ {exponent}", f"a ** {exponent}", dtypes=NUMBERS, shapes=[(67,)], ulp=ROUNDED)
case("2 ^ a", "2 ** a", dtypes=NUMBERS, shapes=[(67,)], values=positive, ulp=ROUNDED)
case("a:lt(300)", "a < 300", shapes=[(67,)], values=extreme)
case("a:ge(-1)", "a >= -1", shapes=[(67,)], values=extreme)
# On Arm, older LuaJIT reads the literal -0.0 as 0.
case("a:copysign(-1 / math.huge)", "np.copysign(a, -0.0)", dtypes=FLOATS, shapes=[(67,)])
case("ty.add(a, b, { out = a })", "np.add(a, b, out=a)", mixed=True, shapes=PLAIN)

# Comparisons and logic

COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
for name, symbol in COMPARISONS.items():
    binary(name, f"a {symbol} b")
for name in "and", "or", "xor":
    binary(f"logical_{name}")
    binary(f"bitwise_{name}")
binary("bitwise_left_shift")
binary("bitwise_right_shift")
for name in "logical_not", "bitwise_invert", "isnan", "isinf", "isfinite", "isposinf", "isneginf":
    unary(name)
unary("signbit", values=nonfinite)
case("ty.signbit(a)", "np.signbit(a)", a=[0.0, -0.0])
case("ty.where(c, a, b)", "np.where(c, a, b)", mixed=True, shapes=[*PLAIN, [(5, 1), (3,), (5, 3)]])
case("ty.where(a:gt(0), a, 0)", "np.where(a > 0, a, 0)", shapes=PLAIN)

binary("isclose")
for lua, python in [
    ("rtol = 0.5", "rtol=0.5"),
    ("atol = 2, rtol = 0", "atol=2, rtol=0"),
    ("equal_nan = true", "equal_nan=True"),
]:
    case(f"ty.isclose(a, b, {{ {lua} }})", f"np.isclose(a, b, {python})", values=extreme)
case("ty.isclose(a, 3, { atol = 2 })", "np.isclose(a, 3, atol=2)", values=extreme, shapes=PLAIN)
case("ty.allclose(a, a * 1.000001)", "np.allclose(a, a * 1.000001)", dtypes=FLOATS)
case("ty.allclose(a, b)", "np.allclose(a, b)", dtypes=FEW, shapes=BROADCASTS)

# Bounds

case("ty.clip(a, b, c)", "np.clip(a, b, c)", shapes=[*PLAIN, [(5, 3), (3,), (5, 1)]], mixed=True)
for low, high in (1, 4), (-2.5, 3), (None, 2), (2, None), (-1000, 1000), (5, 2), (None, None):
    lua = f"ty.clip(a, {low}, {high})".replace("None", "nil")
    case(lua, f"np.clip(a, {low}, {high})", dtypes=NUMBERS, shapes=[(67,)], values=extreme)
unary("nan_to_num")
case(
    "ty.nan_to_num(a, { nan = 1, posinf = 2, neginf = -3 })",
    "np.nan_to_num(a, nan=1, posinf=2, neginf=-3)",
    values=extreme,
)

# Transcendental functions

for name in (
    "exp exp2 expm1 log log1p log2 log10 cbrt sin cos tan asin acos atan "
    "sinh cosh tanh asinh acosh atanh deg2rad rad2deg"
).split():
    unary(name, ulp=ROUNDED)
binary("atan2", ulp=ROUNDED)
binary("hypot", ulp=ROUNDED)
binary("logaddexp", ulp=ROUNDED, scale=1)
unary("softplus", "np.logaddexp(a, 0)", dtypes=FLOATS, ulp=ROUNDED)
unary("erf", "widened(math.erf, a)", ulp=ROUNDED)
unary("erfc", "widened(math.erfc, a)", ulp=ROUNDED)
unary("sigmoid", "widened(sigmoid, a)", ulp=ROUNDED)
unary("silu", "widened(lambda x: max(x, -1e308) * sigmoid(x), a)", ulp=ROUNDED)
unary("logit", "widened(logit, a)", values=(extreme, fractions), ulp=ROUNDED)
# The reference rounds x / sqrt(2), which costs it up to x^2 ULP.
unary("normal_cdf", "widened(normal_cdf, a)", ulp=128)
unary("gelu", "widened(lambda x: max(x, -1e308) * normal_cdf(x), a)", ulp=128)
