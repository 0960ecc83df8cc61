"""The same jobs in this process, in local worker processes, or on a Dask cluster."""

from __future__ import annotations

import os
import pickle
import sys
import sysconfig
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Future, wait
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from threading import Lock, Thread
from types import ModuleType
from typing import Any, NamedTuple, TypeVar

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
        out: dict[Future[Any], Job] = {}
        with _processes(parcel, workers) if scheduler is None else _cluster(parcel, scheduler) as crew:
            try:
                while True:
                    again += islice(waiting, max(2 * crew.size - len(out) - len(again), 0))
                    if not again and not out:
                        return
                    while again:
                        future = crew.submit(again[0], __version__)
                        out[future] = again.pop(0)
                    for future in wait(out, return_when=FIRST_COMPLETED).done:
                        result, deaths = future.result(), 0
                        yield out.pop(future), result
            except crew.losses as error:
                again, deaths = [*out.values(), *again], deaths + 1
                if deaths > _DEATHS_TOLERATED:
                    raise QuantbanditError("Workers keep dying, perhaps for want of memory.") from error


def is_users(module: ModuleType | None) -> bool:
    """Whether a module is the user's own code, rather than ours, Python's or an installed library's."""
    if module is None or module.__name__ == "__main__":
        return True
    installed = tuple(sysconfig.get_path(name) for name in ("stdlib", "platstdlib"))
    file = getattr(module, "__file__", None)
    if not file or module.__name__.partition(".")[0] == "quantbandit" or file.startswith(installed):
        return False
    return not {"site-packages", "dist-packages"} & set(Path(file).parts)


class _Crew(NamedTuple):
    submit: Callable[..., Future[Any]]
    size: int
    losses: tuple[type[BaseException], ...]  # what a job raises when its worker is gone


@contextmanager
def _processes(parcel: bytes, workers: int) -> Iterator[_Crew]:
    from loky import ProcessPoolExecutor

    token, one_thread = uuid.uuid4().hex, {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    arguments = (token, parcel, os.getpid())
    pool = ProcessPoolExecutor(workers, initializer=_settle_in, initargs=arguments, env=one_thread)
    try:
        yield _Crew(partial(pool.submit, _do, token, b""), workers, (BrokenExecutor,))
    finally:
        pool.shutdown(kill_workers=True)


@contextmanager
def _cluster(parcel: bytes, scheduler: Any) -> Iterator[_Crew]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise QuantbanditError('A scheduler needs Dask. Install quantbandit with its "dask" extra.') from None
    with ExitStack() as stack:
        client = scheduler
        try:
            if not isinstance(scheduler, Client):
                client = stack.enter_context(Client(scheduler, timeout=10, set_as_default=False))
            client.wait_for_workers(1, timeout=60)
        except (OSError, ValueError, TypeError) as error:
            raise QuantbanditError(f"No Dask worker can be reached through {scheduler}: {error}") from None
        (shared,) = client.scatter([parcel], broadcast=True, hash=False)
        executor = client.get_executor(pure=False)
        stack.callback(executor.shutdown, wait=False)
        submit = partial(executor.submit, _do, uuid.uuid4().hex, shared)
        yield _Crew(submit, max(sum(client.nthreads().values()), 1), (KilledWorker, CancelledError))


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
