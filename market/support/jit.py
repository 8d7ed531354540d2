"""Compiling kernels with Numba, and keeping them on disk from one run to the next."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache
from numba.core.registry import CPUDispatcher

from market.support.source import source_digest


class _Cache(FunctionCache):
    """Numba's disk cache, where a file that cannot be read or written only costs a compilation."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # Unpickling a damaged file may raise any kind.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # Saving reads the index first, and that may still be damaged.
            super().save_overload(signature, compiled)


class _Kernel(CPUDispatcher):
    """What `njit` makes of a function, with the cache above."""

    def enable_caching(self) -> None:
        self._cache = _Cache(self.py_func)


def cached_njit(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Like Numba's `njit` with its cache, which here is never stale and never fatal."""

    def compiled(function: Callable[..., Any]) -> Any:
        kernel = _Kernel(
            function, targetoptions=dict(options, nopython=True, no_cfunc_wrapper=True)
        )
        # A function without a source file, or without a folder to write to, is not cached.
        with suppress(OSError, RuntimeError):
            # Numba does not notice when a callee in another file has changed. It files the cache
            # by this name, so with the digest in it, another version's cache is never opened.
            function.__qualname__ += f"_{source_digest(Path(function.__code__.co_filename))}"
            kernel.enable_caching()
        return kernel

    return compiled


def inner_njit(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Numba's `njit` for a function that only kernels call. Python must not call it."""
    return njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **options)
