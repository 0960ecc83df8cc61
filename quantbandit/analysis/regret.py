"""Regret curves, on a market and on synthetic arms."""

import numpy as np

from quantbandit.engine import Run, SimulationRun
from quantbandit.strategies import BENCHMARK


def returns_of(run: Run, name: str) -> np.ndarray:
    """Daily returns after costs, days x seeds, of a strategy or of the benchmark."""
    return run.board.equal_weight[:, None] if name == BENCHMARK else run.track(name).returns


def equity_of(run: Run, name: str) -> np.ndarray:
    """Equity at each close, days x seeds, of a strategy or of the benchmark."""
    if name == BENCHMARK:
        return run.board.settings.capital * np.cumprod(1 + returns_of(run, name), axis=0)
    return run.track(name).equity.T


def market_regret(run: Run, name: str) -> np.ndarray:
    """The log return so far of the best stock in hindsight less the strategy's, days x seeds."""
    with np.errstate(divide="ignore"):
        return np.log(run.best[1][:, None] / equity_of(run, name))


def simulated_regret(run: SimulationRun, name: str) -> np.ndarray:
    """The paper's equation (1) after each round, rounds x seeds."""
    stretches = np.split(run.picks[name], list(run.means)[1:], axis=1)
    gaps = [(means.max() - means)[picks] for means, picks in zip(run.means.values(), stretches, strict=True)]
    return np.concatenate(gaps, axis=1).cumsum(axis=1).T
