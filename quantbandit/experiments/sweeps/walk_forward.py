"""Walk-forward selection: choose among candidates on the past alone, and trade the joined picks."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from quantbandit.analysis.deflated import daily_sharpe
from quantbandit.engine import Board, Run, Settings, settle

NAME = "walk-forward"
FIRST_CHOICE = 243
STEP = 63


def merit(excess: np.ndarray) -> np.ndarray:
    """The daily Sharpe ratio of each column of days x trials; 0 for a flat one."""
    return np.nan_to_num(daily_sharpe(excess))


def choose(excess: np.ndarray) -> dict[int, int]:
    """For each day of choice, the candidate with the best excess Sharpe ratio over the days before it."""
    return {day: int(merit(excess[:day]).argmax()) for day in range(FIRST_CHOICE, len(excess), STEP)}


def join(board: Board, choices: dict[int, int], picks_of: Callable[[int], np.ndarray]) -> Run:
    """Send the chosen candidates' picks through one ledger, which pays for every change of candidate."""
    picks = [picks_of(candidate)[:, day : day + STEP].copy() for day, candidate in choices.items()]
    # How picks were made differs by candidate, so the joined run claims nothing about it.
    neutral = {name: getattr(Settings, name) for name in ("rebalance", "feedback", "warmup")}
    start = f"{board.days[FIRST_CHOICE]:%Y-%m-%d}"
    later = Board(board.market, replace(board.settings, start=start, **neutral))
    return Run(later, {NAME: settle(later, np.concatenate(picks, axis=1))})
