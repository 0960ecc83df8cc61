"""Running seeds side by side, and refusing a run that memory cannot hold."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import psutil

from quantbandit._checks import whole
from quantbandit._progress import report_progress
from quantbandit.errors import QuantbanditError


def cores() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def each_seed(task: str, play: Callable[[int], Any], seeds: Sequence[int], threads: int | None) -> list[Any]:
    """`play` for each seed, in order. Compiled code frees the GIL, so threads use every core."""
    threads = cores() if threads is None else min(whole("workers", threads), cores())
    pool = ThreadPoolExecutor(threads)
    try:
        results = []
        for result in (pool.map if threads > 1 else map)(play, seeds):
            results.append(result)
            report_progress(task, len(results), len(seeds))
        return results
    finally:
        pool.shutdown(cancel_futures=True)


def check_memory(needed: float, fewer: str) -> None:
    """Refuse a run estimated to need `needed` bytes if less is free; `fewer` says what to cut."""
    if needed > 2**28 and needed > (free := psutil.virtual_memory().available):
        raise QuantbanditError(
            f"This run needs about {needed / 1e9:,.1f} GB of memory and {free / 1e9:,.1f} GB is free. "
            f"Use fewer {fewer}."
        )
