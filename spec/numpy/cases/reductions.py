from harness import FLOATS, INTEGERS, case, extreme, nonfinite, small

FEW = ["bool", "int8", "uint64", "float16", "float32", "float64"]
FORMS = [
    ("", "", {}),
    ("axis = 1", "axis=0", {"shapes": [(7,), (0, 3), (3, 0), (5, 3), (4, 35), (3, 4, 5)]}),
    ("axis = -1, keepdims = true", "axis=-1, keepdims=True", {"shapes": [(3, 0), (4, 35)]}),
    ("axis = { 1, 3 }", "axis=(0, 2)", {"dtypes": FEW, "shapes": [(5, 3), (2, 0, 3), (3, 4, 5)]}),
]


def wide(function, x, **options):
    """NumPy accumulates floats in their own dtype, and Tycho in float64."""
    if x.dtype.kind != "f":
        return function(x, **options)
    return function(x.astype("float64"), **options).astype(x.dtype)


def near_one(rng, shape, dtype):
    return rng.uniform(0.8, 1.25, shape) if dtype.kind == "f" else extreme(rng, shape, dtype)


for lua, python, options in FORMS:
    for name in "min", "max", "nanmin", "nanmax", "any", "all":
        values = (small, extreme)
        case(f"ty.{name}(a, {{ {lua} }})", f"np.{name}(a, {python})", values=values, **options)
    # The order of additions differs, so sums that cancel are compared at the size of their terms.
    for name, scale in ("sum", 10), ("mean", 1), ("var", 1), ("std", 1):
        call = f"ty.{name}(a, {{ {lua} }})", f"wide(np.{name}, a, {python})"
        case(*call, ulp=16, scale=scale, **options)
    call = f"ty.prod(a, {{ {lua} }})", f"wide(np.prod, a, {python})"
    case(*call, ulp=16, values=near_one, **options)

case("ty.prod(a)", "wide(np.prod, a)", dtypes=FLOATS, shapes=[(20,)], values=nonfinite, ulp=16)
case("ty.sum(a)", "np.sum(a)", dtypes=INTEGERS, values=extreme)
case('ty.sum(a, { dtype = "int16" })', 'np.sum(a, dtype="int16")', dtypes=INTEGERS, values=extreme)
for name in "var", "std":
    case(f"ty.{name}(a, {{ ddof = 1 }})", f"wide(np.{name}, a, ddof=1)", ulp=16, scale=1)
case("ty.sum(a, { axis = { 1, 1 } })", "np.sum(a, (0, 0))", shapes=[(5, 3)], refused=True)
