"""Further figures of risk and return. To add one, write a function under `@figure`.

Each takes daily returns, days x seeds, and the board, and gives a value for each seed.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from quantbandit.analysis import metrics
from quantbandit.analysis.regret import returns_of
from quantbandit.engine import Board, Run
from quantbandit.strategies import BENCHMARK

Measure = Callable[[np.ndarray, Board], np.ndarray]


class Figure(NamedTuple):
    title: str
    style: str
    measure: Measure


FIGURES: dict[str, Figure] = {}


def figure(title: str, style: str) -> Callable[[Measure], Measure]:
    """Make a function a column of `result.risk()` and of the report, under this title and number format."""

    def register(measure: Measure) -> Measure:
        FIGURES[measure.__name__] = Figure(title, style, measure)
        return measure

    return register


def risk(run: Run) -> pd.DataFrame:
    """A row for each strategy and for equal weight: each figure's median over the seeds that have one."""
    rows = {}
    for name in [*run.tracks, BENCHMARK]:
        returns = returns_of(run, name)
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            values = np.array([each.measure(returns, run.board) for each in FIGURES.values()], float)
        rows[name] = metrics.quantiles(np.where(np.isinf(values), np.nan, values), [0.5])[0]
    return pd.DataFrame.from_dict(rows, orient="index", columns=list(FIGURES)).rename_axis("strategy")


@figure("Total return", "+.1%")
def total_return(returns: np.ndarray, board: Board) -> np.ndarray:
    """Compounded over the whole run."""
    import empyrical

    return empyrical.cum_returns_final(returns)


@figure("Volatility", ".1%")
def volatility(returns: np.ndarray, board: Board) -> np.ndarray:
    """The standard deviation, scaled to a year."""
    import empyrical

    return empyrical.annual_volatility(returns, annualization=board.market.days_per_year)


@figure("Sortino", ".2f")
def sortino(returns: np.ndarray, board: Board) -> np.ndarray:
    """The Sharpe ratio with only the days below the risk-free rate as risk."""
    import empyrical

    ratio = empyrical.sortino_ratio(returns, _risk_free(board), annualization=board.market.days_per_year)
    return np.where(metrics.is_flat(returns), np.nan, ratio)


@figure("Calmar", ".2f")
def calmar(returns: np.ndarray, board: Board) -> np.ndarray:
    """Annual return over the depth of the maximum drawdown."""
    return metrics.annual_return(returns, board.market.days_per_year) / -metrics.max_drawdown(returns)


@figure("Alpha", "+.1%")
def alpha(returns: np.ndarray, board: Board) -> np.ndarray:
    """The return a year that beta against equal weight leaves unexplained."""
    import empyrical

    year, slope = board.market.days_per_year, beta(returns, board)
    return empyrical.alpha_aligned(
        returns, board.equal_weight[:, None], _risk_free(board), annualization=year, _beta=slope
    )


@figure("Beta", ".2f")
def beta(returns: np.ndarray, board: Board) -> np.ndarray:
    """The slope on equal weight's returns."""
    return metrics.beta(returns, board.equal_weight)


@figure("Value at risk", ".1%")
def value_at_risk(returns: np.ndarray, board: Board) -> np.ndarray:
    """The daily return that one day in twenty falls below."""
    import empyrical

    return np.apply_along_axis(empyrical.value_at_risk, 0, returns)


@figure("Expected shortfall", ".1%")
def expected_shortfall(returns: np.ndarray, board: Board) -> np.ndarray:
    """The mean return of the worst twentieth of the days."""
    import empyrical

    return np.apply_along_axis(empyrical.conditional_value_at_risk, 0, returns)


@figure("Hit rate", ".1%")
def hit_rate(returns: np.ndarray, board: Board) -> np.ndarray:
    """The share of gains among the days on which equity moved."""
    return (returns > 0).sum(axis=0) / (returns != 0).sum(axis=0)


def _risk_free(board: Board) -> float:
    return metrics.daily_rate(board.settings.risk_free, board.market.days_per_year)
