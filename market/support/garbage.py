"""Running Python's collector of reference cycles less often.

By default it runs every few hundred new objects. Modules and a running market hold a great many
objects and next to no garbage, so that takes up to a third of the time and finds nothing.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_SELDOM = 100_000  # new objects between two collections


@contextmanager
def seldom_collecting(threshold: int = _SELDOM) -> Iterator[None]:
    """Collect only after this many new objects, or never for 0, within a block or a function."""
    before = gc.get_threshold()
    gc.set_threshold(threshold)
    try:
        yield
    finally:
        gc.set_threshold(*before)


@contextmanager
def importing() -> Iterator[None]:
    """Collect nothing within a block, and count all that exists after it as long-lived."""
    with seldom_collecting(0):
        yield
        if not gc.get_freeze_count():  # which would be the caller's, and must stay
            gc.freeze()
            gc.unfreeze()  # into the oldest generation
