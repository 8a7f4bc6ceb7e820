"""Every array function: once on a small input, and twice on inputs that are drawn with --seed."""

import math
import random
import re
from string import Template

import cases
import data
import numpy as np
from cases import Family, Goal, label
from data import definite, distribution, integers, normal, uniform, with_gaps
from inventory import public_functions
from spellings import SPELLINGS

small = Family("every function, small", target=4, goal=Goal.SMALL)
large = Family("every function, large", target=1.5, goal=Goal.SINGLE, or_bandwidth=True)
algebra = Family("every function, algebra", target=1, goal=Goal.ALGEBRA)

DATA = data.normal, data.normal, data.skewed, data.ascending, data.constant, data.half_zero
LAYOUTS = "contiguous", "contiguous", "transposed", "strided"
POSITIONS = "groups", "places", "picks", "pick"


@distribution
def shuffled(rng, shape, count):
    """Each of `count` positions, equally often."""
    return rng.permutation(np.arange(shape) % count)


def variables(shape, dtype, values):
    """By name: a function of the shape for a matrix, which takes the layout, or else an input."""
    rows, columns = shape
    size, side = rows * columns, min(math.isqrt(rows * columns), 300)

    def drawn(shape):
        return (integers if "int" in dtype else values)(shape, dtype)

    return dict(
        x=drawn,
        y=drawn,
        bounded=lambda shape: uniform(shape, dtype, low=-5, high=5),
        positive=lambda shape: uniform(shape, dtype, low=0.5, high=9),
        unit=lambda shape: uniform(shape, dtype, low=0.05, high=0.95),
        near_one=lambda shape: uniform(shape, dtype, low=0.999, high=1.001),
        gaps=lambda shape: with_gaps(shape, dtype),
        m=lambda shape: integers(shape, "bool", low=0, high=2),
        n=lambda shape: integers(shape, "bool", low=0, high=2),
        i=lambda shape: integers(shape, "int32"),
        j=lambda shape: integers(shape, "int32", low=0, high=20),
        flat=drawn(size),
        row=drawn(columns),
        column=drawn(rows),
        points=drawn((size // 3, 3)),
        images=drawn((1, 4, *[math.isqrt(size // 4)] * 2)),
        channels=normal(4, dtype),
        knots=data.ascending(columns, dtype),
        a=definite((side, side), dtype),
        b=normal((side, side), dtype),
        groups=shuffled(size, "int64", count=9),
        places=integers(size, "int64", low=0, high=size),
        picks=integers(shape, "int64", low=0, high=columns),
        pick=integers(rows, "int64", low=0, high=columns),
    )


def add(family, name, shape, dtype, values, layout, axis):
    spelling, (rows, columns) = SPELLINGS[name], shape
    used = set(re.findall(r"(?<![.\w])\w+", spelling.lua))
    lua = [f"local shape, size = {{ {rows}, {columns} }}, {rows * columns}"]
    python = [f"shape, size = {shape}, {rows * columns}"]
    inputs, traits = {}, [dtype]

    if "rows" in used or "words" in used:
        used.add("x" if "rows" in used else "groups")
    for variable, source in variables(shape, dtype, values).items():
        if variable not in used:
            continue
        if callable(source):
            traits.append(layout)
            stored = dict(transposed=shape[::-1], strided=(rows, 2 * columns)).get(layout, shape)
            source = source(stored)
            if layout != "contiguous":
                ours = ".T" if layout == "transposed" else "[{ {}, { 1, -1, 2 } }]"
                theirs = ".T" if layout == "transposed" else "[:, ::2]"
                lua.append(f"{variable} = {variable}{ours}")
                python.append(f"{variable} = {variable}{theirs}")
        elif variable in POSITIONS:
            lua.append(f"{variable} = ty.eval({variable} + 1)")
        if variable in ("x", "flat") and "float" in dtype:
            traits.append(values.__name__)
        inputs[variable] = source
    if "rows" in used:
        lua.append("local rows = x:totable()")
        python.append("rows = x.tolist()")
    if "words" in used:
        lua.append("local words = {} for k = 1, size do words[k] = 'w' .. groups[k] end")
        python.append("words = [f'w{k}' for k in groups.tolist()]")
    lua.append("local function halve(value) return value / 2 end")

    def fill(code, first):
        return code and Template(code).substitute(axis=axis + first, dtype=dtype)

    peers = {peer: fill(code, 0) for peer, code in spelling.peers.items()}
    # JAX's dispatch alone is slower than a small call. It would compute a call without inputs
    # while compiling, and would copy the inputs into its own layout before the clock starts.
    if family is small or not inputs or set(traits) & {"transposed", "strided"}:
        peers["jax"] = None
    along = f" axis {axis + 1}" * ("$axis" in spelling.lua)
    family.add(
        f"{name} {' '.join(dict.fromkeys(traits))} {label(shape)}{along}",
        inputs,
        lua=fill(spelling.lua, 1),
        setup=dict.fromkeys(peers, "\n".join(python)) | dict(lua="\n".join(lua)),
        check=spelling.check,
        **peers,
    )


for name, spelling in SPELLINGS.items():
    draw = random.Random(f"{name} {cases.seed}")
    dtype = draw.choice([dtype for dtype in spelling.dtypes if dtype in ("float32", "float64")])
    add(small, name, (7, 9), dtype, normal, "contiguous", draw.randrange(2))
    is_algebra = name in public_functions("Algebra")
    for low, high in (3_000, 60_000), (60_000, 1_500_000):
        size, columns = low * (high / low) ** draw.random(), draw.choice([3, 16, 50, 333])
        shape = round(size / columns), columns
        choices = [draw.choice(options) for options in (spelling.dtypes, DATA, LAYOUTS, (0, 1))]
        add(algebra if is_algebra else large, name, shape, *choices)
