"""UCB1."""

import math

import numpy as np

from quantbandit._jit import compiled
from quantbandit.strategies.scaled import ScaledLearner


@compiled
class UCB1(ScaledLearner):
    """The largest mean + `exploration` · deviation · √(2·log t / pulls) (Auer et al. 2002, Figure 1).

    The arm's standard deviation stands in for the unit range that the original assumes. An untried arm
    scores infinity. The guarantee needs light tails: with heavy ones, prefer `adaptive`.
    """

    name = "ucb1"

    def rank(self, n: int, rng: np.random.Generator) -> None:
        scores, pulls, means, errors = self.scores, self.pulls, self.means, self.errors
        reach = self.exploration * math.sqrt(2 * math.log(self.rounds))
        for arm in range(n):
            index = means[arm] + reach * errors[arm]
            scores[arm] = index if pulls[arm] > 0 else np.inf
