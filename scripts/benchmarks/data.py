"""Seeded inputs. Each is only a recipe until a chosen case needs it."""

import functools
import zlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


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
