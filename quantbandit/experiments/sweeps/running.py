"""`sweep`: run every cell that is not yet on disk."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs

from quantbandit._checks import whole
from quantbandit._progress import log, report_progress
from quantbandit.data import Market
from quantbandit.data.market import Day, as_market
from quantbandit.engine import Settings
from quantbandit.engine.threads import cores
from quantbandit.engine.workers import run_jobs
from quantbandit.errors import QuantbanditError
from quantbandit.experiments.sweeps.cells import Plan, Store
from quantbandit.experiments.sweeps.selection import Sweep
from quantbandit.strategies import StrategyLike, catalog

_WORTH_PROCESSES = 2_000  # seeds still to run; below this, starting processes costs more than it saves


def sweep(
    markets: Market | Sequence[Market],
    strategies: StrategyLike | Iterable[StrategyLike] | None = None,
    grid: Mapping[str, Any] | None = None,
    *,
    windows: Sequence[tuple[Day | None, Day | None]] | None = None,
    prior_trials: int = 0,
    cells: str | PathLike[str] | None = None,
    workers: int | None = None,
    scheduler: Any = None,
    **settings: Any,
) -> Sweep:
    """Backtest every strategy at every point of `grid`, on every market and window.

    grid: values for strategies' parameters, and for `hold`, `rebalance`, `feedback` and `warmup`.
        A parameter applies to the strategies that take it.
    windows: pairs of start and end.
    prior_trials: how many other things were tried on these prices before this sweep.
    cells: the folder that keeps finished cells, from which a stopped sweep resumes. By default,
        one in the user's cache.
    workers, scheduler, settings: as in `backtest`.
    """
    several = markets if isinstance(markets, list | tuple) else [markets]
    markets = [as_market(market) for market in several]
    if len({market.about.label for market in markets}) != max(len(markets), 1):
        raise QuantbanditError("Give at least one market, and none under the same name as another.")
    prior_trials = whole("prior_trials", prior_trials, 0)
    axes = {key: _values(values) for key, values in (grid or {}).items()}
    plan = Plan(markets, catalog.as_list(strategies), axes, _windows(windows, settings))
    store = Store(Path(cells or platformdirs.user_cache_path("quantbandit") / "cells"), plan.keys())

    total = len(plan.cells)
    pending = [number for number in range(total) if not store.has(number)]
    if len(pending) < total:
        log.info(f"Resuming: {total - len(pending):,} of {total:,} cells are already finished.")
    if (
        workers is None
        and scheduler is None
        and len(pending) * plan.cells[0].settings.seeds < _WORTH_PROCESSES
    ):
        plan.threads, workers = None, 1
    if pending:
        crew = min(cores() if workers is None else whole("workers", workers), len(pending))
        for done, (number, content) in enumerate(run_jobs(plan, pending, crew, scheduler), 1):
            store.write(number, content)
            report_progress("Cells", total - len(pending) + done, total)
    return Sweep(plan, store, prior_trials)


def _values(values: Any) -> list[Any]:
    several = values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    return [value.item() if isinstance(value, np.generic) else value for value in several]


def _windows(windows: Sequence[Any] | None, settings: dict[str, Any]) -> list[Settings]:
    if not windows:
        return [Settings.of(**settings)]
    if settings.pop("start", None) or settings.pop("end", None):
        raise QuantbanditError("Give windows, or a start and an end, not both.")
    if not all(isinstance(window, list | tuple) and len(window) == 2 for window in windows):
        raise QuantbanditError("Give each window as a pair of start and end.")
    return [Settings.of(**settings | {"start": start, "end": end}) for start, end in windows]
