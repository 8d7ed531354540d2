"""Scoring beliefs against value vectors.

Vectors are packed in blocks, float32[block, width, lane], so that one pass over a belief scores
sixteen of them. Vector `n` is `blocks[n // LANES, :, n % LANES]`.
"""

from math import prod

import numpy as np

from agents.planning.simd import LANES, add, add_scaled, find, helper, load, peak, zeros
from market.support.arrays import Floats32, Ints

NEVER = -1e30
"""The entry that keeps a vector from ever being the best."""

NEGLIGIBLE = 1e-18
"""Smaller chances count as zero when a vector is chosen, as subnormal numbers are slow."""


def aligned(*shape: int) -> Floats32:
    """An array of zeros that starts on a cache line."""
    size = prod(shape)
    memory = np.zeros(size + LANES, np.float32)
    start = -memory.ctypes.data // 4 % LANES
    return memory[start : start + size].reshape(shape)


def pack(vectors: Floats32, room: int = 0) -> Floats32:
    """Blocks that hold `vectors`, [vector, width], and have lanes for `room` more."""
    count, width = vectors.shape
    blocks = aligned(-(-(count + room) // LANES), width, LANES)
    blocks[count // LANES :] = NEVER
    lanes = np.arange(count)
    blocks[lanes // LANES, :, lanes % LANES] = vectors
    return blocks


def unpack(blocks: Floats32, chosen: Ints) -> Floats32:
    """[vector, width]: the chosen vectors."""
    return blocks[chosen // LANES, :, chosen % LANES]


@helper
def score(blocks: Floats32, block: int, belief: Floats32) -> object:
    """The lanes of one block's dot products with a belief, whose width is a multiple of four."""
    width = len(belief)
    a = b = c = d = zeros()
    for s in range(0, width, 4):
        at = (block * width + s) * LANES
        a = add_scaled(belief, s, load(blocks, at), a)
        b = add_scaled(belief, s + 1, load(blocks, at + LANES), b)
        c = add_scaled(belief, s + 2, load(blocks, at + 2 * LANES), c)
        d = add_scaled(belief, s + 3, load(blocks, at + 3 * LANES), d)
    return add(add(a, b), add(c, d))


@helper
def best_vector(blocks: Floats32, start: int, stop: int, belief: Floats32) -> tuple[int, float]:
    """The best vector for one belief in a range of blocks, and its value. Ties go to the first."""
    best, value = 0, np.float32(-np.inf)
    for block in range(start, stop):
        scores = score(blocks, block, belief)
        if peak(scores) > value:
            value = peak(scores)
            best = block * LANES + find(scores, value)
    return best, value  # type: ignore[return-value]


@helper
def best_vectors(
    blocks: Floats32, count: int, beliefs: Floats32, rows: int, best: Ints, values: Floats32
) -> None:
    """Fill in `best` and `values` for the first `rows` beliefs, rounded up to a multiple of four.

    The newest vectors go first, as they tend to win. Ties go to the oldest.
    """
    width = beliefs.shape[1]
    for row in range(rows + 3):
        values[row] = -np.inf
    for block in range((count - 1) // LANES, -1, -1):
        for row in range(0, rows, 4):
            a = b = c = d = zeros()
            for s in range(width):
                lanes = load(blocks, (block * width + s) * LANES)
                a = add_scaled(beliefs, row * width + s, lanes, a)
                b = add_scaled(beliefs, (row + 1) * width + s, lanes, b)
                c = add_scaled(beliefs, (row + 2) * width + s, lanes, c)
                d = add_scaled(beliefs, (row + 3) * width + s, lanes, d)
            _keep_best(a, block, row, best, values)
            _keep_best(b, block, row + 1, best, values)
            _keep_best(c, block, row + 2, best, values)
            _keep_best(d, block, row + 3, best, values)


@helper
def _keep_best(scores: object, block: int, row: int, best: Ints, values: Floats32) -> None:
    top = peak(scores)
    if top >= values[np.uintp(row)]:
        values[row] = top
        best[row] = block * LANES + find(scores, top)
