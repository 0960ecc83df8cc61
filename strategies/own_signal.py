"""Hold the stock that your own table ranks first: a row a date, a column a code.

A row dated d is first used on the trading day after d, so date each row by when you knew it.

quantbandit backtest --strategy strategies/own_signal.py:table=strategies/signal.csv
"""

import numpy as np
import pandas as pd

import quantbandit as qb


class OwnSignal(qb.Strategy):
    def __init__(self, table: str) -> None:
        self.signal = pd.read_csv(table, index_col=0)

    def score(self, n: int, rng: np.random.Generator) -> np.ndarray:
        return self.past.latest(self.signal)
