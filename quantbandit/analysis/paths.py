"""Returns along the way: by month and year, in rolling windows, and below earlier peaks."""

import numpy as np
import pandas as pd

from quantbandit.analysis import metrics
from quantbandit.engine import Board


def by_period(returns: np.ndarray, days: pd.DatetimeIndex, period: str) -> pd.DataFrame:
    """Compounded returns of each calendar month ("M") or year ("Y"), periods x series."""
    periods = days.to_period(period)
    starts = np.flatnonzero(~periods.duplicated())
    return pd.DataFrame(np.multiply.reduceat(1 + returns, starts, axis=0) - 1, periods[starts])


def drawdown(equity: np.ndarray, capital: float) -> np.ndarray:
    """How far equity stands below its peak so far, the starting capital included; days x series."""
    return equity / np.maximum(np.maximum.accumulate(equity, axis=0), capital) - 1


def worst_drawdowns(equity: np.ndarray, board: Board, most: int = 5) -> pd.DataFrame:
    """The deepest falls of one equity curve: first day below the peak, trough, recovery and length."""
    depth = drawdown(equity, board.settings.capital)
    edges = np.flatnonzero(np.diff(depth < -1e-12, prepend=False, append=False)).reshape(-1, 2)
    days = [*board.days, pd.NaT]
    rows = [
        (
            depth[first:stop].min(),
            days[first],
            days[first + depth[first:stop].argmin()],
            days[stop],
            stop - first,
        )
        for first, stop in edges
    ]
    return pd.DataFrame(sorted(rows)[:most], columns=["depth", "start", "trough", "recovered", "days"])


def rolling_window(board: Board) -> int:
    """Half a year of days, or a third of a shorter run."""
    return max(min(int(board.market.days_per_year / 2), len(board.days) // 3), 2)


def rolling(returns: np.ndarray, board: Board) -> tuple[np.ndarray, np.ndarray]:
    """The Sharpe ratio and the volatility in each window, days x series; NaN until the first is full."""
    window, year = rolling_window(board), board.market.days_per_year

    def mean(values: np.ndarray) -> np.ndarray:
        sums = np.concatenate([np.zeros_like(values[:1]), values.cumsum(axis=0)])
        means = np.full_like(values, np.nan)
        means[window - 1 :] = (sums[window:] - sums[:-window]) / window
        return means

    average = mean(returns)
    variance = (mean(returns**2) - average**2) * window / (window - 1)
    variance[variance < 1e-14] = 0  # what the running sums leave of a flat stretch
    volatility = np.sqrt(variance * year)
    gain = (average - metrics.daily_rate(board.settings.risk_free, year)) * year
    return gain / np.where(volatility > 0, volatility, np.nan), volatility
