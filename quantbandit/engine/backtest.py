"""Strategies on a market: each seed leaves its picks, and the picks go through the ledger."""

from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from quantbandit._checks import whole
from quantbandit._progress import listening, report_progress
from quantbandit.data.codes import normalise_code
from quantbandit.engine.board import Board
from quantbandit.engine.desk import Desk
from quantbandit.engine.loop import STOP, Host, compiled_player, play, runs_compiled, started, stream
from quantbandit.engine.past import Curtain
from quantbandit.engine.run import Run, settle
from quantbandit.engine.threads import check_memory, each_seed
from quantbandit.engine.workers import run_jobs
from quantbandit.strategies import Strategy, StrategyError

_SEEDS_PER_JOB = 10


def run_backtest(
    board: Board, strategies: dict[str, Strategy], workers: int | None = None, scheduler: Any = None
) -> Run:
    """Run every seed of every strategy.

    Our strategies run on threads, by default one a core. Those in plain Python get processes when
    `workers` is above 1. With a `scheduler`, all run on Dask.
    """
    check_size(board, len(strategies))
    seeds = range(board.settings.seeds)
    workers = None if workers is None else whole("workers", workers)
    away = {
        name: strategy
        for name, strategy in strategies.items()
        if scheduler is not None or (not runs_compiled(strategy) and (workers or 1) > 1)
    }
    tracks = {
        name: settle(board, pick_seeds(board, strategy, seeds, workers))
        for name, strategy in strategies.items()
        if name not in away
    }
    if away:
        batches = [seeds[first : first + _SEEDS_PER_JOB] for first in seeds[::_SEEDS_PER_JOB]]
        jobs, picks = list(product(away, batches)), {}
        work = partial(_pick_batch, Board(board.market, board.settings), away)
        for job, result in run_jobs(work, jobs, min(workers or 1, len(jobs)), scheduler):
            picks[job] = result
            report_progress("Seeds on workers", len(picks), len(jobs))
        for name in away:
            tracks[name] = settle(board, np.concatenate([picks.pop((name, batch)) for batch in batches]))
    return Run(board, {name: tracks[name] for name in strategies})


def check_size(board: Board, strategies: int) -> None:
    """Refuse a run that memory cannot hold, or in which nothing can be traded."""
    settings = board.settings
    # Each track keeps equity, picks and holdings; the metrics need about a dozen scratch copies of one.
    per_day = strategies * (8 + 8 * settings.hold) + 100 + 12 * settings.hold
    cells = len(board.days) * len(board.codes)
    board.check_tradable()
    check_memory(settings.seeds * len(board.days) * per_day + 100 * cells, "seeds, days or strategies")


def pick_seeds(
    board: Board, strategy: Strategy, seeds: Sequence[int], threads: int | None = None
) -> np.ndarray:
    """The picks of the given seeds, seeds x days x places."""
    if not runs_compiled(strategy):
        curtain = Curtain(board)
        picks = each_seed(
            strategy.label, lambda seed: Session(board, strategy, seed, curtain).picks, seeds, 1
        )
        if seeds[0] == 0 and board.settings.seeds > 1:
            check_repeats(board, strategy, picks[0])
        return np.stack(picks)
    ready = started(strategy, board.warmup, days_per_round=board.settings.rebalance)

    def one(seed: int) -> np.ndarray:
        desk = Desk(board)
        compiled_player(ready, desk, stream(board.settings.seed, seed))()
        return desk.picks

    return np.stack(each_seed(strategy.label, one, seeds, threads))


def check_repeats(board: Board, strategy: Strategy, picks: np.ndarray) -> None:
    """Refuse a strategy whose seed 0 does not make these `picks` again: one run may be teaching the next."""
    if not np.array_equal(Session(board, strategy, 0).picks, picks):
        raise StrategyError(
            f"Strategy {strategy.label!r} picks differently when the same seed is run again. State kept on "
            "the class or in a global shows each seed the last one's future: set it on `self` in start(). "
            "Draw random numbers from `rng` alone."
        )


def _pick_batch(board: Board, strategies: dict[str, Strategy], job: tuple[str, range]) -> np.ndarray:
    with listening(None):
        return pick_seeds(board, strategies[job[0]], job[1], threads=1)


class Session(Host):
    """One seed played in plain Python. Afterwards `strategy` and `rng` stand ready for the next day."""

    def __init__(self, board: Board, strategy: Strategy, seed: int, curtain: Curtain | None = None) -> None:
        desk = Desk(board)
        super().__init__(desk)
        self.picks, self.rng = desk.picks, stream(board.settings.seed, seed)
        self._board, self._curtain, self._day = board, curtain or Curtain(board), -1
        self.past = self._curtain.reset()
        try:
            self.strategy = started(
                strategy, board.warmup, days_per_round=board.settings.rebalance, past=self.past
            )
            play(self.strategy, self, self.rng)
        except Exception as error:
            when = "in start()" if self._day < 0 else f"on {board.days[self._day]:%Y-%m-%d}"
            raise StrategyError.of(
                error, f"Strategy {strategy.label!r} failed {when}, seed {seed}"
            ) from error

    def begin(self) -> int:
        self._curtain.day = self._day = self._day + 1
        self.arms = self._begin()
        if self.arms == STOP:
            self.arms = int(self._board.arms[-1])
            return STOP
        return self.arms

    def checked(self, scores: Any) -> np.ndarray:
        if isinstance(scores, pd.Series) and not pd.api.types.is_integer_dtype(scores.index):
            known = self._board.codes
            if not scores.index.equals(self.past.codes):
                scores = scores.rename(lambda label: label if label in known else normalise_code(label))
            if scores.empty or any(label in known for label in scores.index):
                scores = scores.reindex(self.past.codes).to_numpy(float, na_value=np.nan)
        return super().checked(scores)
