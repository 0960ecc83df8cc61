"""A run's table: each figure for every seed, then its median and range over seeds."""

import numpy as np
import pandas as pd

from quantbandit.analysis import metrics
from quantbandit.analysis.regret import market_regret, returns_of, simulated_regret
from quantbandit.engine import Run, SimulationRun
from quantbandit.engine.ledger import CASH
from quantbandit.strategies import BENCHMARK

_WITH_RANGE = ("regret", "annual_return", "sharpe", "max_drawdown")


def by_seed(run: Run, name: str) -> pd.DataFrame:
    """A row for each seed, and a column for each figure of the summary."""
    settings, year = run.board.settings, run.board.market.days_per_year
    returns = returns_of(run, name)
    figures = {
        "regret": market_regret(run, name)[-1],
        "annual_return": metrics.annual_return(returns, year),
        "sharpe": metrics.sharpe(returns, year, settings.risk_free),
        "max_drawdown": metrics.max_drawdown(returns),
    }
    if name == BENCHMARK:
        figures["annual_return_before_costs"] = figures["annual_return"]
    else:
        track, free = run.track(name), run.repriced(name, settings.rules.without_costs())
        sized = track.count("sized_trades")
        figures |= {
            "annual_return_before_costs": metrics.annual_return(free.returns, year),
            "trades_per_year": track.count("trades") * year / len(returns),
            "days_in_cash": (track.holdings == CASH).all(axis=2).sum(axis=1),
            "days_frozen": track.count("frozen_days"),
            "large_order_share": track.count("large_trades") / np.where(sized > 0, sized, np.nan),
        }
    return pd.DataFrame(figures, dtype=float).rename_axis("seed")


def summarise(run: Run) -> pd.DataFrame:
    """A row for each strategy and for equal weight: medians over seeds, with 5% and 95% points."""
    rows = {}
    for name in [*run.tracks, BENCHMARK]:
        row = {}
        for figure, values in by_seed(run, name).items():
            row[figure], low, high = _spread(values.to_numpy())
            if figure in _WITH_RANGE:
                row[f"{figure}_p05"], row[f"{figure}_p95"] = low, high
        rows[name] = row
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("strategy")


def summarise_simulation(run: SimulationRun) -> pd.DataFrame:
    """A row for each strategy: mean regret over seeds, its standard error, and its 5% and 95% points."""
    rows = {}
    for name in run.picks:
        regret = simulated_regret(run, name)[-1]
        error = regret.std(ddof=1) / np.sqrt(len(regret)) if len(regret) > 1 else np.nan
        rows[name] = [regret.mean(), error, *_spread(regret)[1:]]
    columns = ["regret", "regret_se", "regret_p05", "regret_p95"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("strategy")


def _spread(values: np.ndarray) -> np.ndarray:
    """The median, 5% and 95% points of the values that are defined."""
    values = values[~np.isnan(values)]
    if not len(values):
        return np.full(3, np.nan)
    method = "nearest" if np.isinf(values).any() else "linear"
    return np.quantile(values, [0.5, 0.05, 0.95], method=method)  # type: ignore[call-overload]
