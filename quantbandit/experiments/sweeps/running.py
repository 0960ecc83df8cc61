"""`sweep`: run every cell that is not yet on disk."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs

from quantbandit._checks import whole
from quantbandit._jit import is_compiled
from quantbandit._progress import log, report_progress
from quantbandit.data import Market
from quantbandit.data.market import Day, as_market
from quantbandit.engine import Session, Settings
from quantbandit.engine.backtest import check_repeats
from quantbandit.engine.threads import cores
from quantbandit.engine.workers import run_jobs
from quantbandit.errors import QuantbanditError
from quantbandit.experiments.sweeps.cells import Plan
from quantbandit.experiments.sweeps.selection import Sweep
from quantbandit.experiments.sweeps.store import Store
from quantbandit.strategies import StrategyLike, catalog

_WORTH_PROCESSES = 2_000  # seeds still to run; below this, starting processes costs more than it saves


def sweep(
    markets: Market | Sequence[Market],
    strategies: StrategyLike | Iterable[StrategyLike] | None = None,
    grid: Mapping[str, Any] | None = None,
    *,
    windows: Iterable[tuple[Day | None, Day | None]] | None = None,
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
    markets = _apart([as_market(market) for market in several])
    prior_trials = whole("prior_trials", prior_trials, 0)
    axes = {key: _values(values) for key, values in (grid or {}).items()}
    plan = Plan(markets, catalog.as_list(strategies), axes, _windows(list(windows or []), settings))
    store = Store(
        Path(cells or platformdirs.user_cache_path("quantbandit") / "cells").expanduser(), plan.keys()
    )
    _vet_users_strategies(plan, store)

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


def _vet_users_strategies(plan: Plan, store: Store) -> None:
    """Run one seed of each class twice. It must repeat itself, and its stored cells go if they differ.

    That catches what no key can hold, such as a file whose path is built while the strategy runs.
    """
    classes = [type(variant.make()) for variant in plan.variants]
    for cls in (cls for cls in dict.fromkeys(classes) if not is_compiled(cls)):
        numbers = [number for number, cell in enumerate(plan.cells) if classes[cell.strategy] is cls]
        stored = next(filter(store.has, numbers), None)
        cell = plan.cells[numbers[0] if stored is None else stored]
        board, strategy = plan.board(cell), plan.strategy(cell)
        picks = Session(board, strategy, 0).picks
        check_repeats(board, strategy, picks)
        if stored is not None and not np.array_equal(picks, store.read(stored, "picks")[0]):
            for number in numbers:
                store.drop(number)


def _apart(markets: list[Market]) -> list[Market]:
    """The markets, numbered if two have the same name."""
    if not markets or len({market.digest for market in markets}) < len(markets):
        raise QuantbanditError("Give at least one market, and none twice.")
    if len({market.about.label for market in markets}) == len(markets):
        return markets
    return [
        replace(market, about=replace(market.about, name=f"{market.about.name} {number}"))
        for number, market in enumerate(markets, 1)
    ]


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
