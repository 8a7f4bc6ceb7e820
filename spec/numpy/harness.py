"""What the files in cases/ use to pair Tycho calls with NumPy's. See docs/testing.md."""

import ast
import itertools
import re
import zlib

import numpy as np

SIGNED = ["int8", "int16", "int32", "int64"]
UNSIGNED = ["uint8", "uint16", "uint32", "uint64"]
INTEGERS = SIGNED + UNSIGNED
FLOATS = ["float16", "float32", "float64"]
NUMBERS = INTEGERS + FLOATS
ALL = ["bool"] + NUMBERS

VECTORS = [(0,), (1,), (7,), (67,)]
MATRICES = [(0, 3), (3, 0), (1, 1), (5, 3), (4, 35)]
CUBES = [(2, 0, 3), (3, 4, 5)]
SHAPES = [(), *VECTORS, *MATRICES, *CUBES]

cases = []
unmatched = []


def small(rng, shape, dtype):
    """Values within 10 of zero; integers repeat."""
    if dtype.kind == "f":
        return rng.uniform(-10, 10, shape)
    return rng.integers(-10 if dtype.kind == "i" else 0, 2 if dtype.kind == "b" else 11, shape)


def positive(rng, shape, dtype):
    return rng.uniform(0.1, 10, shape) if dtype.kind == "f" else rng.integers(1, 11, shape)


def sprinkled(rng, shape, dtype, oddities, share):
    values = np.array(small(rng, shape, dtype), dtype)
    picks = rng.choice(np.array(oddities, dtype), shape)
    return np.where(rng.random(shape) < share, picks, values)


def nonfinite(rng, shape, dtype):
    """Small values and, in floats, a few NaN and infinities."""
    oddities = [np.nan, np.inf, -np.inf] if dtype.kind == "f" else [0]
    return sprinkled(rng, shape, dtype, oddities, 0.1)


def extreme(rng, shape, dtype):
    """Half small values, half the limits of the dtype and other values that need special care."""
    if dtype.kind == "f":
        info = np.finfo(dtype)
        sizes = [0.0, 0.5, 1, 2, 2.5, 3, info.smallest_subnormal, info.tiny, info.max, np.inf]
        oddities = [np.nan, *sizes, *(-size for size in sizes)]
    elif dtype.kind == "b":
        oddities = [0, 1]
    else:
        info = np.iinfo(dtype)
        oddities = [0, 1, info.min, info.min + 1, info.max - 1, info.max, max(info.min, -1)]
    return sprinkled(rng, shape, dtype, oddities, 0.5)


class Case:
    """Declares that the Lua code `lua` gives what the Python code `python` does."""

    def __init__(
        self,
        lua,
        python,
        *,
        dtypes=ALL,
        mixed=False,
        shapes=SHAPES,
        values=(small, nonfinite),
        ulp=0,
        scale=0,
        signed_zero=False,
        refused=False,
        **extras,
    ):
        self.lua, self.python, self.refused = lua, python, refused
        self.ulp, self.scale, self.signed_zero = ulp, scale, signed_zero
        self.dtypes, self.mixed, self.shapes, self.extras = dtypes, mixed, shapes, extras
        self.values = [values] if callable(values) else values
        self.operands = sorted(set(re.findall(r"(?<![\w.\"'])[abc]\b", lua)) - set(extras))
        *statements, last = ast.parse(python).body
        self.statements = compile(ast.Module(statements, []), python, "exec")
        self.expression = compile(ast.Expression(last.value), python, "eval")

    def settings(self):
        """Yields the dtypes and shapes of the operands, and the maker of their values."""
        count = len(self.operands)
        if count == 0:
            yield (), (), None
            return
        shapes = [shape if isinstance(shape, list) else [shape] * count for shape in self.shapes]
        dtypes = [[dtype] * count if isinstance(dtype, str) else dtype for dtype in self.dtypes]
        yield from itertools.product(dtypes, shapes, self.values)
        if self.mixed:
            largest = max(shapes, key=lambda each: np.prod(each[0]))
            for first, second in itertools.permutations(self.dtypes, 2):
                yield [first] + [second] * (count - 1), largest, self.values[-1]

    def trials(self, scope):
        """Yields named inputs with NumPy's result or exception. The code sees `scope`."""
        rng = np.random.default_rng(zlib.crc32(self.lua.encode()))
        for dtypes, shapes, values in self.settings():
            inputs = {
                name: np.array(values(rng, shape, np.dtype(dtype)), dtype)
                for name, dtype, shape in zip(self.operands, dtypes, shapes, strict=True)
            }
            operands = list(inputs.values())
            for name, extra in self.extras.items():
                inputs[name] = np.asarray(extra(rng, *operands) if callable(extra) else extra)
            names = {"np": np, **scope, **{name: x.copy() for name, x in inputs.items()}}
            try:
                exec(self.statements, names)
                yield inputs, eval(self.expression, names)
            except (ArithmeticError, IndexError, TypeError, ValueError) as error:
                yield inputs, error


def case(lua, python, **options):
    cases.append(Case(lua, python, **options))


def no_counterpart(*names):
    """Lists what NumPy has nothing like: "eval", "random.*", or modules such as "tycho.stats"."""
    unmatched.extend(names)
