"""`Learner`: the counting and forgetting that all our learning strategies share."""

import numpy as np

from quantbandit._checks import between
from quantbandit.strategies.base import Strategy

_STEPS_PER_HALF_LIFE = 8


class Learner(Strategy):
    """A strategy that keeps `pulls` and `means` for each arm, and a count of `rounds`.

    With `half_life`, a reward's weight halves in that many days (rounds, in a simulation), in eight
    steps. A subclass writes `rank`, and `learn` and `fade` if it remembers more.
    """

    def __init__(self, half_life: float | None = None) -> None:
        self.half_life = np.inf if half_life is None else between("half_life", half_life, 0, strict=True)

    def start(self, warmup: np.ndarray) -> None:
        arms = warmup.shape[1]
        self.pulls = np.zeros(arms)
        self.means = np.zeros(arms)
        self.scores = np.full(arms, np.inf)
        self.rounds = 0.0
        self.pace = self.days_per_round / self.half_life
        self.unfaded = 0.0  # half-lives since the last step

    def score(self, n: int, rng: np.random.Generator) -> np.ndarray:
        self.unfaded += self.pace
        if self.unfaded * _STEPS_PER_HALF_LIFE >= 1:
            factor = 0.5**self.unfaded
            self.unfaded = 0.0
            self.rounds *= factor
            pulls = self.pulls
            for arm in range(len(pulls)):
                pulls[arm] *= factor
            self.fade(factor)
        self.rounds += 1
        self.rank(n, rng)
        return self.scores[:n]

    def update(self, arm: int, reward: float) -> None:
        self.pulls[arm] += 1
        surprise = reward - self.means[arm]
        self.means[arm] += surprise / self.pulls[arm]
        self.learn(arm, reward)

    def belief(self, arm: int) -> tuple[float, float, float]:
        return (float(self.means[arm]) if self.pulls[arm] else np.nan), np.nan, np.nan

    def rank(self, n: int, rng: np.random.Generator) -> None:
        """Bring the first `n` of `self.scores`, which start at infinity, up to date."""
        raise NotImplementedError

    def learn(self, arm: int, reward: float) -> None:
        """Take in a reward that `pulls` and `means` already count."""

    def fade(self, factor: float) -> None:
        """Multiply the weight of every reward so far by `factor`, as `pulls` and `rounds` already are."""
