"""`Hierarchy`: a `Posterior` whose arms learn from one another, and whose model is checked."""

import math

import numpy as np

from quantbandit._jit import compiled
from quantbandit.strategies.posterior.audit import Audit
from quantbandit.strategies.posterior.cloud import LOG_SCALE, average
from quantbandit.strategies.posterior.crowd import fit_crowd, moments
from quantbandit.strategies.posterior.family import stable_family
from quantbandit.strategies.posterior.particles import Posterior
from quantbandit.strategies.posterior.pooling import contradicted, pool
from quantbandit.strategies.posterior.warmup import WarmupFit

_DRIFT, _LOOSENED = (0.03, 0.02, 0.02), 0.5
_WARM_LIKENESS, _LIKENESS = 6.0, 2.0
_LEAST_TO_POOL = 32  # rewards
_UNAUDITED = 0.25  # the share of an arm's rewards that may be newer than its account
_SKEW_NOISE = 16.0  # the variance of the skew's coordinate, as judged from one reward


@compiled
class Hierarchy:
    """Keeps each tried arm's estimated mean, in the prior's unit, and its variance in two parts.

    `quick` is the doubt about location. `slow` is the doubt about shape, which already rests on as much
    as `head_start` rewards would tell, and so shrinks little with one more. What the arms share is
    reviewed each time their rewards double.
    """

    def __init__(self, warmup: np.ndarray) -> None:
        arms, fit = warmup.shape[1], WarmupFit(warmup, stable_family(), _WARM_LIKENESS)
        self.posterior, self.audit = Posterior(stable_family(), fit.prior(_DRIFT)), Audit(arms)
        for arm, cloud, origin, rewards in zip(fit.arms, fit.clouds, fit.origins, fit.samples, strict=True):
            self.audit.enter(arm, cloud, origin, rewards, np.ones(len(rewards)))
        self.audit.close_warmup()
        self.means, self.quick, self.slow, self.head_start = np.zeros((4, arms))
        self.order, self.tried = np.full(arms, 0), 0  # the tried arms come first
        self.loose = np.full(3, not fit.arms)  # the coordinates on which the warm-up is not believed
        self.moved = np.zeros((3, 2))
        self.shares, self.origins, self.doubts = np.ones(arms), np.zeros(arms), np.zeros(arms)
        self.unaudited = np.zeros(arms)
        self.centre = self.width = self.scale = self.until_review = 0.0

    def learn(self, arm: int, reward: float) -> None:
        """Take in a reward."""
        if self.posterior.history.weight[arm] == 0:
            self.order[self.tried] = arm
            self.tried += 1
        self.posterior.learn(arm, reward)
        self.unaudited[arm] += 1
        self.until_review -= 1

    def refresh(self, rng: np.random.Generator) -> np.ndarray:
        """Bring the estimates up to date, and give the arms whose estimates changed."""
        changed = self.posterior.queue[: self.posterior.refresh(rng)]
        if len(changed) and self.until_review <= 0:
            changed = self.order[: self.tried]
            self.review(changed, rng)
        for arm in changed:
            self.estimate(arm)
        return changed

    def review(self, arms: np.ndarray, rng: np.random.Generator) -> None:
        """Pool the shapes, check the model, and fit the prior on the means."""
        posterior = self.posterior
        if not posterior.measuring and posterior.history.count >= _LEAST_TO_POOL:
            self.pool_shapes(arms, rng)
        self.until_review, log_scale = 0.0, 0.0
        for arm in arms:
            self.enter(arm)
            self.until_review += float(posterior.history.weight[arm])
            log_scale += average(posterior.clouds[arm], LOG_SCALE) / len(arms)
        self.audit.judge(arms)
        for arm in arms:
            self.adjust(arm)
        self.scale = math.exp(log_scale)
        self.centre, self.width = fit_crowd(posterior.clouds, self.origins, self.shares, arms, self.scale)

    def pool_shapes(self, arms: np.ndarray, rng: np.random.Generator) -> None:
        """Loosen each coordinate on which rewards contradict the warm-up, and refit those that are loose."""
        posterior, loose = self.posterior, self.loose
        clouds, centre, spread = posterior.clouds, posterior.prior.centre, posterior.prior.spread
        for axis in range(3):
            if not loose[axis] and contradicted(clouds, arms, centre, spread, axis):
                loose[axis] = True
                for arm in range(len(spread)):
                    spread[arm, axis] += _LOOSENED
                posterior.restart()
        for _ in range(2 if loose[0] or loose[1] or loose[2] else 0):
            posterior.refresh(rng)
            pool(clouds, arms, centre, spread, self.moved, loose, _LIKENESS)
            posterior.restart()
        posterior.refresh(rng)

    def enter(self, arm: int) -> None:
        posterior = self.posterior
        rewards, weights = posterior.history.recall(arm, posterior.prior.unit)
        self.audit.enter(arm, posterior.clouds[arm], posterior.origins[arm], rewards, weights)
        self.unaudited[arm] = 0

    def adjust(self, arm: int) -> None:
        """Move an arm's mean as the audit asks."""
        posterior = self.posterior
        share, offset, variance = self.audit.offset(arm)
        scale = 0.0 if share else math.exp(average(posterior.clouds[arm], LOG_SCALE))
        self.shares[arm], self.doubts[arm] = share, variance * scale * scale
        self.origins[arm] = posterior.origins[arm] + offset * scale
        spread = posterior.prior.spread[arm, 2]
        self.head_start[arm] = _SKEW_NOISE / (spread * spread) if share else self.audit.warm_count(arm)

    def estimate(self, arm: int) -> None:
        if self.unaudited[arm] > _UNAUDITED * self.posterior.history.weight[arm]:
            self.enter(arm)
        self.adjust(arm)
        mean, variance, of_location, _ = moments(
            self.posterior.clouds[arm], self.shares[arm], self.centre - self.origins[arm], self.width, 1.0
        )
        self.means[arm], self.quick[arm] = self.origins[arm] + mean, min(variance, of_location)
        self.slow[arm] = variance - self.quick[arm] + self.doubts[arm]
