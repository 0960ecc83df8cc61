"""Strategies on a market: each seed leaves its picks, and the picks go through the ledger."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from quantbandit.engine.board import Board
from quantbandit.engine.desk import Desk
from quantbandit.engine.loop import STOP, Host, compiled_player, play, runs_compiled, started, stream
from quantbandit.engine.past import Curtain
from quantbandit.engine.run import Run, settle
from quantbandit.engine.threads import check_memory, each_seed
from quantbandit.strategies import Strategy, StrategyError

Picker = Callable[[Board, Strategy, Sequence[int]], np.ndarray]


def run_backtest(board: Board, strategies: dict[str, Strategy], picker: Picker | None = None) -> Run:
    """Run every seed of every strategy. `picker` stands in for `pick_seeds`, to run them elsewhere."""
    settings = board.settings
    # Each track keeps equity, picks and holdings; the metrics need about a dozen scratch copies of one.
    per_day = len(strategies) * (8 + 8 * settings.hold) + 100 + 12 * settings.hold
    cells = len(board.days) * len(board.codes)
    check_memory(settings.seeds * len(board.days) * per_day + 100 * cells, "seeds, days or strategies")
    board.check_tradable()
    picker, seeds = picker or pick_seeds, range(settings.seeds)
    return Run(board, {name: settle(board, picker(board, one, seeds)) for name, one in strategies.items()})


def pick_seeds(
    board: Board, strategy: Strategy, seeds: Sequence[int], threads: int | None = None
) -> np.ndarray:
    """The picks of the given seeds, seeds x days x places."""
    if not runs_compiled(strategy):
        curtain = Curtain(board)
        return np.stack(
            each_seed(strategy.label, lambda seed: Session(board, strategy, seed, curtain).picks, seeds, 1)
        )
    ready = started(strategy, board.warmup, days_per_round=board.settings.rebalance)

    def one(seed: int) -> np.ndarray:
        desk = Desk(board)
        compiled_player(ready, desk, stream(board.settings.seed, seed))()
        return desk.picks

    return np.stack(each_seed(strategy.label, one, seeds, threads))


class Session(Host):
    """One seed played in plain Python. Afterwards `strategy` and `rng` stand ready for the next day."""

    def __init__(self, board: Board, strategy: Strategy, seed: int, curtain: Curtain | None = None) -> None:
        desk = Desk(board)
        super().__init__(desk)
        self.picks, self.rng = desk.picks, stream(board.settings.seed, seed)
        self._board, self._curtain, self._day = board, curtain or Curtain(board), -1
        self._past = self._curtain.reset()
        try:
            self.strategy = started(
                strategy, board.warmup, days_per_round=board.settings.rebalance, past=self._past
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
            scores = scores.reindex(self._past.codes)
        return super().checked(scores)
