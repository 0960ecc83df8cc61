"""ε-greedy."""

import numpy as np

from quantbandit._checks import between
from quantbandit._jit import compiled
from quantbandit.strategies.learner import Learner


@compiled
class EpsilonGreedy(Learner):
    """With chance `epsilon` any arm, else the one with the best sample mean (Sutton and Barto 2018, 2.2).

    An untried arm scores infinity, so each is tried once first. One extreme reward can mislead a
    sample mean for long, and exploration never ends, so regret grows in proportion to the rounds.
    """

    name = "epsilon-greedy"

    def __init__(self, epsilon: float = 0.1, half_life: float | None = None) -> None:
        super().__init__(half_life)
        self.epsilon = between("epsilon", epsilon, 0, 1)

    def rank(self, n: int, rng: np.random.Generator) -> None:
        scores, pulls, means = self.scores, self.pulls, self.means
        if rng.random() < self.epsilon:
            for arm in range(n):
                scores[arm] = rng.random()
        else:
            for arm in range(n):
                scores[arm] = means[arm] if pulls[arm] > 0 else np.inf
