"""The strategy that knows nothing."""

import numpy as np

from quantbandit._jit import compiled
from quantbandit.strategies.base import Strategy


@compiled
class Random(Strategy):
    """Any available arm, afresh each round; tried and untried arms score alike."""

    name = "random"

    def start(self, warmup: np.ndarray) -> None:
        self.scores = np.zeros(warmup.shape[1])

    def score(self, n: int, rng: np.random.Generator) -> np.ndarray:
        scores = self.scores
        for arm in range(n):
            scores[arm] = rng.random()
        return scores[:n]
