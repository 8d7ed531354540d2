"""Compiling kernels with Numba, whose version pyproject.toml bounds as this uses its internals."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from llvmlite import binding as llvm
from numba import njit
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.runtime import rtsys

from market.support.source import source_digest


class _Cache(FunctionCache):
    """Numba's disk cache, but loading from it does not set up the compiler, which takes 0.1 s."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


class _Library(JITCodeLibrary):
    """LLVM code that is optimized in one pass, and whose loops are vectorized but not unrolled.

    Numba's three passes take nearly twice as long, and the short loops of kernels run no faster.
    """

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        options = llvm.create_pipeline_tuning_options(speed_level=2)
        options.loop_vectorization = True
        options.loop_unrolling = options.loop_interleaving = options.slp_vectorization = False
        builder = llvm.create_pass_builder(self._codegen._tm, options)
        passes = builder.getModulePassManager()
        passes.add_refprune_pass()
        passes.run(self._final_module, builder)


class _ForLinking(_Library):
    """LLVM code that is only linked into its callers, which optimize and assemble it anyway."""

    codegen = SimpleNamespace(set_env=lambda *_: None)  # it has no machine code to set up

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Compiler(Compiler):
    library_class = _Library

    def __init__(self, typing: Any, target: Any, _: None, *others: Any) -> None:
        library = self.library_class(target.codegen(), "kernel")
        library.enable_object_caching()
        super().__init__(typing, target, library, *others)


class _InnerCompiler(_Compiler):
    library_class = _ForLinking


def inner_njit(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Numba's `njit` for a function that only kernels call. It gets no machine code of its own."""
    return njit(
        no_cpython_wrapper=True, no_cfunc_wrapper=True, pipeline_class=_InnerCompiler, **options
    )


def cached_njit(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Numba's `njit` with its disk cache, or without it where no folder can be written to."""

    def compiled(function: Callable[..., Any]) -> Any:
        kernel = njit(no_cfunc_wrapper=True, pipeline_class=_Compiler, **options)(function)
        with suppress(OSError, RuntimeError):  # there is no source, or Numba found no folder
            # Numba unpickles a cache before it checks its age, and fails if a class that it names
            # has gone. Nor does it notice a changed callee in another file. It files the cache by
            # this name, so another version's is never opened.
            function.__qualname__ += f"_{source_digest(Path(function.__code__.co_filename))}"
            kernel._cache = _Cache(function)
        return kernel

    return compiled
