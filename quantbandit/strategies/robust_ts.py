"""Thompson sampling on symmetric stable rewards, without the extreme ones."""

import math

import numpy as np

from quantbandit._jit import compiled
from quantbandit.stable.moment import standard_moment
from quantbandit.strategies.posterior import Family, ParticleTS, stable_family
from quantbandit.strategies.posterior.cloud import LOG_SCALE, MEAN, TAIL, average
from quantbandit.strategies.posterior.family import MAX_ALPHA, MIN_ALPHA

_ALWAYS_KEPT = 5
_LEAST_REACH = 4.0


@compiled
class RobustTS(ParticleTS):
    """`symmetric-ts` that discards extreme rewards (Dubey and Pentland 2019, robust α-TS).

    In round t an arm's i-th reward is discarded if it is further from the arm's estimated mean than
    (H·i / (2·log t))^(1/p), where H is the moment of order p = (1 + α)/2 under its estimated α and σ.
    The source knows α and σ and measures from 0. Estimates would shrink with what they discard, so an arm's
    first five rewards are kept, as is any within 4·H^(1/p). An untried arm scores infinity.
    On skewed rewards it discards what makes the mean: prefer `asymmetric-ts` or `adaptive`.
    """

    name = "robust-ts"

    def family(self) -> Family:
        return stable_family(skewed=False)

    def start(self, warmup: np.ndarray) -> None:
        super().start(warmup)
        self.centres = np.zeros(warmup.shape[1])
        self.sizes = np.full(warmup.shape[1], np.inf)  # H^(1/p)
        self.orders = np.ones(warmup.shape[1])

    def rank(self, n: int, rng: np.random.Generator) -> None:
        posterior = self.posterior
        for place in range(posterior.refresh(rng)):
            arm = posterior.queue[place]
            if posterior.history.weight[arm] >= _ALWAYS_KEPT:
                cloud, unit = posterior.clouds[arm], posterior.prior.unit
                alpha = MIN_ALPHA + (MAX_ALPHA - MIN_ALPHA) * (1 + math.tanh(average(cloud, TAIL) / 2)) / 2
                order = self.orders[arm] = (1 + alpha) / 2
                scale = math.exp(average(cloud, LOG_SCALE))
                self.sizes[arm] = unit * scale * standard_moment(alpha, 0.0, order) ** (1 / order)
                self.centres[arm] = unit * (posterior.origins[arm] + average(cloud, MEAN))
        posterior.draw(rng, self.scores[:n])

    def learn(self, arm: int, reward: float) -> None:
        reach = (self.pulls[arm] / (2 * math.log(self.rounds + 2))) ** (1 / self.orders[arm])
        extreme = abs(reward - self.centres[arm]) > self.sizes[arm] * max(reach, _LEAST_REACH)
        if not extreme or self.posterior.history.weight[arm] < _ALWAYS_KEPT:
            self.posterior.learn(arm, reward)
