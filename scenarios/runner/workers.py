"""Where work runs: in this process, in a pool on this machine, or on a Dask cluster."""

import gc
import os
import signal
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import closing
from importlib import import_module
from typing import Any

import loky
import psutil

from market.support.errors import InputError, require_positive
from market.support.garbage import seldom_collecting
from scenarios.user_code.plugins import Code

_LOST = "the connection to the Dask scheduler was lost"
_WORKER_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    # A user's random.py in the current folder must not shadow Python's.
    "PYTHONSAFEPATH": "1",
}


class Workers:
    """One worker, which is this process. The other kinds change what they must."""

    apart = remote = False
    """Whether the work is done in other processes, and on other machines."""
    deaths: tuple[type[BaseException], ...] = ()
    """What a future raises if its worker died."""

    def slots(self) -> int:
        """How many calls can run at once."""
        return 1

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(function(*arguments))
        return future

    def result(self, future: Future[Any]) -> Any:
        """What a call returned, or None if its worker died."""
        if future.cancelled():
            raise ConnectionError(_LOST)
        return None if isinstance(future.exception(), self.deaths) else future.result()

    def prepare(self, codes: Iterable[Code]) -> None:
        """Make users' objects ready to be sent as they are now, or say why one cannot be."""
        if self.apart:
            for code in codes:
                code.pack()

    def share(self, value: Any) -> Any:
        """What to pass in place of a large argument that many calls need."""
        return value

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        """Call a function on each item on this machine, where the results folder is."""
        return map(function, items)

    def close(self) -> None:
        """Stop at once, dropping any unfinished work."""


class Pool(Workers):
    """Processes that never import the user's script, so it needs no `__main__` guard.

    They are started anew, and never forked. Loky replaces a worker from a thread of its own, and
    a process that is forked beside other threads can inherit a lock that nobody will release.
    """

    apart, deaths = True, (BrokenExecutor,)

    def __init__(self, size: int) -> None:
        self._size = size
        # Compiling kernels looks like a leak to loky, which restarts the worker and loses nothing.
        warnings.filterwarnings("ignore", "A worker was restarted while", module="loky")
        self._executor = self._start()
        # The first call starts the processes, which then import while the caller does.
        self.submit(int)

    def _start(self) -> Any:
        return loky.ProcessPoolExecutor(
            self._size, initializer=_serve, initargs=(os.getpid(),), env=_WORKER_ENVIRONMENT
        )

    def slots(self) -> int:
        return self._size

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        try:
            return self._executor.submit(function, *arguments)
        except BrokenExecutor:
            self.close()
            self._executor = self._start()
            return self._executor.submit(function, *arguments)

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        """The calls start at once, so the caller can do other work before it reads them."""
        calls = deque((item, self.submit(function, item)) for item in items)
        # Each call leaves the queue as it is read, which frees its result.
        taken = (calls.popleft() for _ in range(len(calls)))
        results = ((item, self.result(future)) for item, future in taken)
        return (function(item) if result is None else result for item, result in results)

    def close(self) -> None:
        self._executor.shutdown(kill_workers=True)


@seldom_collecting()
def _serve(parent: int) -> None:
    """Set a worker up. It leaves Ctrl-C to its parent, and never outlives it."""

    def follow() -> None:
        try:
            psutil.Process(parent).wait()
        finally:
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow, daemon=True).start()
    import_players()
    # Modules stay for good, so the collector need never search them.
    gc.freeze()


def import_players() -> None:
    """Import all that a replication needs."""
    # Mesa inspects the call stack as it is imported, which takes longer the deeper that is.
    import_module("mesa")
    import_module("scenarios.populate")


class Cluster(Workers):
    """The workers of a Dask scheduler. Everything travels with the calls, so no disk is shared."""

    apart = remote = True

    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError(
                '--scheduler needs Dask: run `pip install "dask[distributed]>=2025.1"`'
            ) from None
        try:
            # The address is parsed first, because the client hangs on a misspelt one.
            distributed.comm.get_address_host_port(address)
            self._client = distributed.Client(address, timeout=10, set_as_default=False)
        except ValueError:
            raise InputError(f"--scheduler: '{address}' is not like tcp://HOST:8786") from None
        except OSError:
            raise InputError(f"no Dask scheduler answers at {address}") from None
        self._executor = self._client.get_executor(pure=False)
        self.deaths = (distributed.KilledWorker,)

    def slots(self) -> int:
        if self._client.status != "running":
            raise ConnectionError(_LOST)
        return sum(self._client.nthreads().values())

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        return self._executor.submit(function, *arguments)

    def share(self, value: Any) -> Any:
        # Unlike scattered data, a call's result is made again if the worker that holds it dies.
        return self._client.submit(lambda same: same, value, pure=False)

    def close(self) -> None:
        self._client.close()


def start_workers(jobs: int | None, scheduler: str | None, calls: int) -> closing[Workers]:
    """Workers to use in a `with`: by default one for each core, and no more than `calls`."""
    require_positive(jobs=jobs)
    if scheduler:
        return closing(Cluster(scheduler))
    size = min(jobs or loky.cpu_count(), calls)
    return closing(Pool(size) if size > 1 else Workers())
