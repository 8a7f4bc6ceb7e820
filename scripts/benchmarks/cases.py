"""What a file in families/ declares: families, their cases, and how answers are compared."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np
from worker import PEERS

KI = 1 << 10
MI = 1 << 20

# What generated cases draw their sizes, dtypes, layouts and data with; --seed sets it.
seed = 1


def label(shape):
    """Writes a size or a shape for a case's name: 64Ki, 1000003, 1Mix3."""
    if isinstance(shape, tuple):
        return "x".join(map(label, shape))
    for unit, name in (MI, "Mi"), (KI, "Ki"):
        if shape >= unit and shape % unit == 0:
            return f"{shape // unit}{name}"
    return str(shape)


def close(tolerance=None):
    """Makes a check that integers are equal and floats are close.

    The tolerance is relative to each value plus the mean magnitude, so that values which cancel to
    nearly zero pass. By default it follows the narrower of the two dtypes.
    """

    def check(ours, theirs):
        # A peer may return fewer results, such as counts without edges.
        for a, b in zip(ours, theirs, strict=False):
            assert a.shape == b.shape, f"shapes {a.shape} and {b.shape}"
            widths = [x.itemsize for x in (a, b) if x.dtype.kind == "f"]
            if np.array_equal(a, b):
                continue
            if widths or tolerance:
                rtol = tolerance or {2: 1e-2, 4: 1e-4, 8: 1e-10}[min(widths)]
                scale = np.abs(b[np.isfinite(b)]).sum(dtype=np.float64) / b.size
                wrong = ~np.isclose(a, b, rtol, rtol * scale, equal_nan=True)
            else:
                wrong = a != b
            assert not wrong.any(), (
                f"{wrong.sum()} of {a.size} values differ, first {a[wrong][0]} and {b[wrong][0]}"
            )

    return check


def same_positions(ours, theirs):
    """Checks Tycho's positions, which start at 1, against a peer's, which start at 0."""
    close()([positions - 1 for positions in ours], theirs)


def same_magnitudes(ours, theirs):
    """Checks factors whose columns have no agreed sign, and move more than their input does."""
    close(1e-6)([np.abs(x) for x in ours], [np.abs(x) for x in theirs])


def same_shape(ours, theirs):
    """Checks results whose values are arbitrary."""
    assert ours[0].shape == theirs[0].shape, f"shapes {ours[0].shape} and {theirs[0].shape}"


class Command:
    """A whole command line: arguments for `tycho`, or for `python` under a peer's name.

    In an argument, `$x` stands for the file of input x and `$root` for the checkout. The numbers
    that the command prints are its answer.
    """

    def __init__(self, *arguments):
        self.arguments = arguments


class Goal(StrEnum):
    """The kinds of work that count equally in the overall mean."""

    BUCKETIZE = "bucketize"
    HISTOGRAMS = "histograms, observers and sketches"
    EXPRESSIONS = "expressions"
    SMALL = "calls on up to 100 elements"
    SINGLE = "single operations on large tensors"
    GRADIENTS = "gradient steps and checks"
    ALGEBRA = "large matrices"
    SORTING = "sorting and random numbers"
    FILES = "files"
    START_UP = "start-up"


@dataclass
class Case:
    family: "Family"
    name: str
    inputs: dict
    subject: str  # how Tycho is called: "lua", "c" or "command"
    code: dict  # by subject or peer: a list of spellings
    setup: dict
    check: Callable
    memory_limit: int | None

    @property
    def title(self):
        return f"{self.family.name}: {self.name}"


@dataclass
class Family:
    """Cases that share a target: the geometric mean of peer time over Tycho time.

    With `or_bandwidth`, a case larger than the caches also passes at 90% of the memory bandwidth.
    A family with no target is not timed, and one with no goal stays out of the overall mean.
    """

    name: str
    target: float | None
    goal: Goal | None = None
    or_bandwidth: bool = False
    cases: list = field(default_factory=list)

    def add(self, name, inputs=None, *, setup=None, check=None, memory_limit=None, **code):
        """Declares a case; docs/benchmark.md describes the arguments."""
        subjects = code.keys() - PEERS.keys()
        if len(subjects) != 1 or not subjects <= {"lua", "c", "command"}:
            raise ValueError(f"{name}: expected lua, c or command, and any of {', '.join(PEERS)}")
        if any(case.name == name for case in self.cases):
            raise ValueError(f"{name}: the name is taken")
        code = {who: c if isinstance(c, list) else [c] for who, c in code.items() if c}
        check = check or close()
        self.cases.append(
            Case(self, name, inputs or {}, subjects.pop(), code, setup or {}, check, memory_limit)
        )
