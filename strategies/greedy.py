"""A learner in plain Python. It makes the same picks as `epsilon-greedy`.

quantbandit backtest --strategy strategies/greedy.py:epsilon=0.05
"""

import numpy as np

import quantbandit as qb


class Greedy(qb.Strategy):
    def __init__(self, epsilon: float = 0.1) -> None:
        self.epsilon = epsilon

    def start(self, warmup: np.ndarray) -> None:
        self.pulls = np.zeros(warmup.shape[1])
        self.means = np.zeros(warmup.shape[1])

    def score(self, n: int, rng: np.random.Generator) -> np.ndarray:
        if rng.random() < self.epsilon:
            return rng.random(n)
        return np.where(self.pulls[:n] > 0, self.means[:n], np.inf)

    def update(self, arm: int, reward: float) -> None:
        self.pulls[arm] += 1
        self.means[arm] += (reward - self.means[arm]) / self.pulls[arm]
