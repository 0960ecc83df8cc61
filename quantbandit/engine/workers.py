"""The same jobs in this process, in local worker processes, or on a Dask cluster."""

from __future__ import annotations

import os
import pickle
import sys
import sysconfig
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, wait
from contextlib import ExitStack, suppress
from itertools import islice
from pathlib import Path
from threading import Lock, Thread
from types import ModuleType
from typing import Any, TypeVar

import psutil

from quantbandit._checks import whole
from quantbandit._version import __version__
from quantbandit.errors import QuantbanditError

Job = TypeVar("Job")

_DEATHS_TOLERATED = 3  # in a row, with no job finished between them
_unpacked: dict[str, Any] = {}  # in a worker: the work that it was last sent
_unpacking = Lock()


def run_jobs(
    work: Callable[[Job], Any], jobs: Iterable[Job], workers: int = 1, scheduler: Any = None
) -> Iterator[tuple[Job, Any]]:
    """Yield each job with `work(job)` as it finishes.

    `work` carries all that jobs share, such as the market, and travels once to each worker. Only a few
    jobs are out at a time, and those of a worker that dies are run again.
    """
    if scheduler is None and whole("workers", workers) == 1:
        yield from ((job, work(job)) for job in jobs)
        return
    parcel, waiting, deaths = _pack(work), iter(jobs), 0
    again: list[Job] = []
    while True:
        out: dict[Any, Job] = {}
        with ExitStack() as stack:
            crew = (
                _Processes(parcel, workers, stack)
                if scheduler is None
                else _Cluster(parcel, scheduler, stack)
            )
            try:
                while again or out or (again := list(islice(waiting, 1))):
                    again += islice(waiting, max(2 * crew.size() - len(out) - len(again), 0))
                    while again:
                        out[crew.submit(again[-1])] = again[-1]
                        again.pop()
                    for future in crew.finished(list(out)):
                        result, deaths = future.result(), 0
                        yield out.pop(future), result
                return
            except crew.losses as error:
                again, deaths = [*again, *out.values()], deaths + 1
                if deaths > _DEATHS_TOLERATED:
                    raise QuantbanditError(
                        f"Workers keep dying, perhaps for want of memory: {error}"
                    ) from error


def is_users(module: ModuleType | None) -> bool:
    """Whether a module is the user's own code, rather than ours, Python's or an installed library's."""
    if module is None or module.__name__ == "__main__":
        return True
    installed = tuple(sysconfig.get_path(name) for name in ("stdlib", "platstdlib"))
    file = getattr(module, "__file__", None)
    if not file or module.__name__.partition(".")[0] == "quantbandit" or file.startswith(installed):
        return False
    return not {"site-packages", "dist-packages"} & set(Path(file).parts)


class _Processes:
    losses: tuple[type[BaseException], ...] = (BrokenExecutor,)

    def __init__(self, parcel: bytes, workers: int, stack: ExitStack) -> None:
        from loky import ProcessPoolExecutor

        self._token, self._workers = uuid.uuid4().hex, workers
        one_thread = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        self._pool = ProcessPoolExecutor(
            workers, initializer=_settle_in, initargs=(self._token, parcel, os.getpid()), env=one_thread
        )
        stack.callback(self._pool.shutdown, kill_workers=True)

    def size(self) -> int:
        return self._workers

    def submit(self, job: Any) -> Any:
        return self._pool.submit(_do, self._token, b"", job, __version__)

    def finished(self, futures: list[Any]) -> Iterable[Any]:
        return wait(futures, return_when=FIRST_COMPLETED).done


class _Cluster:
    def __init__(self, parcel: bytes, scheduler: Any, stack: ExitStack) -> None:
        try:
            import distributed
        except ImportError:
            raise QuantbanditError(
                'A scheduler needs Dask. Install quantbandit with its "dask" extra.'
            ) from None

        self.losses = (distributed.KilledWorker, CancelledError)
        self._wait, self._token = distributed.wait, uuid.uuid4().hex
        try:
            if isinstance(scheduler, str):
                scheduler = stack.enter_context(
                    distributed.Client(scheduler, timeout=10, set_as_default=False)
                )
            scheduler.wait_for_workers(1, timeout=60)
        except (OSError, ValueError) as error:
            raise QuantbanditError(f"No Dask worker can be reached through {scheduler}: {error}") from None
        self._client = scheduler
        self._parcel = scheduler.scatter([parcel], broadcast=True, hash=False)[0]
        self._threads = sum(scheduler.nthreads().values())

    def size(self) -> int:
        return max(self._threads, 1)

    def submit(self, job: Any) -> Any:
        return self._client.submit(_do, self._token, self._parcel, job, __version__, pure=False)

    def finished(self, futures: list[Any]) -> Iterable[Any]:
        return self._wait(futures, return_when=FIRST_COMPLETED).done


def _pack(work: Any) -> bytes:
    """Pickle `work` with the user's own modules inside, since a worker may not have their files."""
    import cloudpickle

    with ExitStack() as stack:
        already = cloudpickle.list_registry_pickle_by_value()
        for name, module in list(sys.modules.items()):
            if (
                isinstance(module, ModuleType)
                and name == module.__name__
                and name not in already
                and is_users(module)
            ):
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            return cloudpickle.dumps(work)
        except (TypeError, pickle.PicklingError) as error:
            raise QuantbanditError(
                f"A strategy cannot travel to workers: {error}. Use one worker."
            ) from error


def _settle_in(token: str, parcel: bytes, parent: int) -> None:
    """Take the work, and leave when the process that wants it is gone."""

    def leave() -> None:
        with suppress(psutil.NoSuchProcess):
            owner = psutil.Process(parent)
            while owner.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    Thread(target=leave, daemon=True).start()
    _unpacked[token] = pickle.loads(parcel)


def _do(token: str, parcel: bytes, job: Any, version: str) -> Any:
    if version != __version__:
        raise QuantbanditError(f"A worker has quantbandit {__version__}, and this machine {version}.")
    with _unpacking:
        if token not in _unpacked:
            _unpacked.clear()
            _unpacked[token] = pickle.loads(parcel)
        work = _unpacked[token]
    return work(job)
