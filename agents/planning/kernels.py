"""What the solver's kernels share: how they are compiled, and how they score beliefs."""

from math import prod

import numpy as np
from numpy.typing import NDArray

from market.support.arrays import Floats32, Ints
from market.support.jit import cached_njit, inner_njit

Rows = NDArray[np.int32]

kernel = cached_njit(error_model="numpy", _nrt=False)
"""Compiles a function that allocates nothing, and so need not count references to its arrays."""

helper = inner_njit(error_model="numpy", _nrt=False, forceinline=True)
"""The same for a function that only kernels call."""

# With this, terms may be summed in any order, which lets Numba use vector instructions.
_summing = inner_njit(_nrt=False, forceinline=True, fastmath={"reassoc", "contract"})

NEVER = -1e30
"""The entry that keeps a vector from ever being the best."""

NEGLIGIBLE = 1e-18
"""Smaller chances count as zero, as subnormal numbers are slow."""

CACHE_LINE = 16
"""This many float32 numbers fill a cache line, and the widest vector instruction."""


def aligned(*shape: int) -> Floats32:
    """An array of zeros that starts on a cache line."""
    size = prod(shape)
    memory = np.zeros(size + CACHE_LINE, np.float32)
    start = -memory.ctypes.data // 4 % CACHE_LINE
    return memory[start : start + size].reshape(shape)


def copy_rows(vectors: Floats32, rows: Ints) -> Floats32:
    """These rows of `vectors`, `aligned`."""
    return vectors.take(rows, axis=0, out=aligned(len(rows), vectors.shape[1]), mode="clip")


@_summing
def dot(vector: Floats32, point: Floats32) -> np.float32:
    """The dot product over the length of `point`."""
    total = np.float32(0)
    for s in range(len(point)):
        total += vector[s] * point[s]
    return total


@helper
def best_vector(vectors: Floats32, point: Floats32) -> tuple[int, np.float32]:
    """The best of `vectors` [vector, width] at a point, and its value. Ties go to the first."""
    best, most = 0, np.float32(-np.inf)
    for vector in range(len(vectors)):
        value = dot(vectors[vector], point)
        if value > most:
            best, most = vector, value
    return best, most


@_summing
def best_vectors(
    vectors: Floats32, points: Floats32, rows: int, best: Rows, values: Floats32
) -> None:
    """Fill in `best` and `values` for the first `rows` points, rounded up to a multiple of four.

    The newest vectors go first, as they tend to win. Ties go to the oldest.
    """
    for row in range(rows + 3):
        values[row] = -np.inf
    for vector in range(len(vectors) - 1, -1, -1):
        for row in range(0, rows, 4):
            entries, four = vectors[vector], points[row:]
            a = b = c = d = np.float32(0)
            for s in range(len(entries)):
                a += entries[s] * four[0, s]
                b += entries[s] * four[1, s]
                c += entries[s] * four[2, s]
                d += entries[s] * four[3, s]
            for at, value in (row, a), (row + 1, b), (row + 2, c), (row + 3, d):
                if value >= values[np.uintp(at)]:
                    best[at], values[at] = vector, value
