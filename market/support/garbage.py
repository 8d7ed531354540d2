"""Running Python's collector of reference cycles less often.

By default it runs every few hundred new objects. Modules and a running market hold a great many
objects and next to no garbage, so that takes up to a third of the time and finds nothing.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_SELDOM = 100_000  # new objects between two collections


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """Collect seldom within a block or a function."""
    before = gc.get_threshold()
    gc.set_threshold(_SELDOM)
    try:
        yield
    finally:
        gc.set_threshold(*before)
