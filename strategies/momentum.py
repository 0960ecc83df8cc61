"""Hold the stock that rose most over the last few weeks.

quantbandit backtest --strategy strategies/momentum.py:days=60 --rebalance 5
"""

import numpy as np

import quantbandit as qb


class Momentum(qb.Strategy):
    def __init__(self, days: int = 20) -> None:
        self.days = days

    def score(self, n: int, rng: np.random.Generator) -> np.ndarray:
        return np.nansum(self.past.returns[-self.days :], axis=0)
