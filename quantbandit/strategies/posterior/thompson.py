"""`ParticleTS`: Thompson sampling on a `Posterior`, for any family of laws."""

import numpy as np

from quantbandit.strategies.learner import Learner
from quantbandit.strategies.posterior.family import Family
from quantbandit.strategies.posterior.particles import Posterior
from quantbandit.strategies.posterior.warmup import fit_prior


class ParticleTS(Learner):
    """Scores each arm by a draw from the posterior of its mean. A subclass writes `family`.

    For a prior of your own, set `posterior = Posterior(strategy.family(), Prior(...))` after `start`.
    """

    def family(self) -> Family:
        """The laws that rewards are taken to follow."""
        raise NotImplementedError

    def start(self, warmup: np.ndarray) -> None:
        super().start(warmup)
        self.posterior = Posterior(self.family(), fit_prior(warmup, self.family()))

    def rank(self, n: int, rng: np.random.Generator) -> None:
        self.posterior.refresh(rng)
        self.posterior.draw(rng, self.scores[:n])

    def learn(self, arm: int, reward: float) -> None:
        self.posterior.learn(arm, reward)

    def fade(self, factor: float) -> None:
        self.posterior.fade(factor)

    def belief(self, arm: int) -> tuple[float, float, float]:
        return self.posterior.belief(arm)
