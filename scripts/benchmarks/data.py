"""Seeded inputs. Each is only a recipe until a chosen case needs it."""

import functools
import zlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import safetensors.numpy


@dataclass(frozen=True)
class Input:
    key: str  # equal keys mean equal contents
    write: Callable  # (path, random generator)
    suffix: str = ".npy"
    is_array: bool = True  # whether code sees the array, or the path of the file

    def path(self, folder, variable):
        """Writes the file once. The variable's name joins the seed, so x and y differ."""
        seed = zlib.crc32(f"{variable} {self.key}".encode())
        path = folder / f"{variable}-{seed:08x}{self.suffix}"
        if not path.exists():
            self.write(path, np.random.default_rng(seed))
        return path


def distribution(draw):
    """Turns `draw(rng, shape, **options)` into `name(shape, dtype="float32", **options)`."""

    @functools.wraps(draw)
    def recipe(shape, dtype="float32", **options):
        def write(path, rng):
            np.save(path, np.asarray(draw(rng, shape, **options)).astype(dtype))

        return Input(f"{draw.__module__}.{draw.__name__} {shape} {dtype} {options}", write)

    return recipe


def file_format(suffix):
    """Turns `write(path, rng, *arguments)` into `name(*arguments)`, an input given as a path."""

    def decorate(write):
        def recipe(*arguments):
            key = f"{write.__module__}.{write.__name__} {arguments}"
            return Input(key, lambda path, rng: write(path, rng, *arguments), suffix, False)

        return recipe

    return decorate


def npy_file(array):
    """Gives an array input as the path of its .npy file."""
    return Input(array.key, array.write, is_array=False)


@distribution
def normal(rng, shape):
    return rng.standard_normal(shape)


@distribution
def uniform(rng, shape, low=0, high=1):
    return rng.uniform(low, high, shape)


@distribution
def integers(rng, shape, low=-100, high=100):
    return rng.integers(low, high, shape)


@distribution
def skewed(rng, shape):
    return rng.lognormal(0, 2, shape)


@distribution
def ascending(rng, shape):
    return np.sort(rng.standard_normal(shape))


@distribution
def constant(rng, shape, value=1):
    return np.full(shape, value)


@distribution
def half_zero(rng, shape):
    return np.maximum(rng.standard_normal(shape), 0)


@distribution
def with_gaps(rng, shape):
    """Values near 1, a tenth of them NaN. No row or column is all NaN."""
    values = 1 + rng.standard_normal(shape) / 1000
    gaps = rng.random(shape) < 0.1
    for axis in range(values.ndim):
        gaps.swapaxes(0, axis)[0] = False
    return np.where(gaps, np.nan, values)


@distribution
def definite(rng, shape):
    """Symmetric, positive definite and well conditioned, with a determinant that fits float32."""
    x = rng.standard_normal(shape) / np.sqrt(shape[-1])
    return x @ x.mT / 4 + 0.8 * np.eye(shape[-1])


@file_format(".safetensors")
def checkpoint(path, rng, width, layers):
    """The shapes of a transformer. Its names have no digits, which would pass for answers."""
    shapes = {"embedding": (30_000, width)}
    for layer in "abcdefghijkl"[:layers]:
        for name, factor in ("attention", 3), ("out", 1), ("up", 4), ("down", 4):
            shapes[f"{layer}.{name}.weight"] = (width, factor * width)
            shapes[f"{layer}.{name}.bias"] = (1, factor * width)
    tensors = {
        name: rng.laplace(0, 0.05, shape).astype("float32") for name, shape in shapes.items()
    }
    safetensors.numpy.save_file(tensors, path)


@file_format(".csv")
def table(path, rng, rows):
    np.savetxt(path, rng.laplace(0, 5, (rows, 4)), "%.4f", ",", header="a,b,c,d", comments="")


@distribution
def clusters(rng, shape):
    """Row i lies near the centre i modulo 8, so that no row is close to a tie."""
    centres = rng.normal(0, 30, (8, shape[1]))
    return centres[np.arange(shape[0]) % 8] + rng.normal(size=shape)
