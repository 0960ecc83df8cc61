"""`Posterior`: every arm's posterior over scale, tail, skew and mean."""

import math
from copy import copy, deepcopy

import numpy as np

from quantbandit._jit import compiled, kernel
from quantbandit.strategies.posterior.cloud import (
    BLUR,
    LENGTH,
    LIKELIHOOD,
    MEAN,
    SIZE,
    WEIGHT,
    draw_means,
    normalise,
    observe,
)
from quantbandit.strategies.posterior.family import Family
from quantbandit.strategies.posterior.history import History
from quantbandit.strategies.posterior.prior import Prior
from quantbandit.strategies.posterior.ruler import Ruler
from quantbandit.strategies.posterior.sampler import FEW, innovations, redraw
from quantbandit.strategies.posterior.ties import blur

_CURRENT, _REWEIGHTED, _STALE, _USELESS = range(4)  # an arm's particles
_TOO_FEW = 56
_LEAST_CHANGE = 1 / 32  # of an arm's weight between redraws, which bounds their cost for each reward


@compiled
class Posterior:
    """256 weighted particles for each arm: reweighted by each reward, redrawn when too few count.

    `learn` and `fade` take in the evidence. `refresh` then does the random work, before `draw`.
    """

    def __init__(self, family: Family, prior: Prior) -> None:
        arms = len(prior.centre)
        self.family, self.prior, self.points = family, prior, innovations()
        self.history, self.ruler = History(arms), Ruler()
        self.clouds = np.zeros((arms, LENGTH), np.float32)
        self.origins, self.counts = np.zeros(arms), np.full(arms, 0)
        self.changes = np.zeros(arms)  # the weight gained or lost since the last redraw
        self.states = np.full(arms, _CURRENT)
        self.queue, self.waiting = np.full(arms, 0), 0  # the arms that are not current
        self.measuring = prior.unit == 0
        self.measured = 0  # the rewards there were when the prior last took its scale from them

    def __deepcopy__(self, memo: dict[int, object]) -> "Posterior":
        memo[id(self.points)] = self.points  # a copy would be writeable, and the kernels compiled again
        twin = copy(self)
        vars(twin).update(deepcopy(vars(self), memo))
        return twin

    def learn(self, arm: int, reward: float) -> None:
        """Take in a reward."""
        history = self.history
        if self.measuring and history.count:
            self.ruler.measure(abs(reward - history.last(arm)), history.weight[arm] > 0)
        history.add(arm, reward)
        self.changes[arm] += 1
        if history.weight[arm] <= FEW or self.prior.unit == 0:
            self.mark(arm, _USELESS)
        elif self.states[arm] < _STALE:
            cloud = self.clouds[arm]
            value = reward / self.prior.unit - self.origins[arm] + blur(cloud[BLUR], self.counts[arm])
            observe(cloud, self.family.table, value, 1.0)
            self.mark(arm, _REWEIGHTED)
        self.counts[arm] += 1

    def fade(self, factor: float) -> None:
        """Raise each likelihood to the power `factor`. A flat prior needs one reward's worth kept."""
        weight, faded = self.history.weight, self.history.faded
        for arm in range(len(weight)):
            if weight[arm] > 1:
                kept = max(factor * weight[arm], 1.0)
                _temper(self.clouds[arm], kept / weight[arm])
                faded[arm] += math.log(kept / weight[arm])
                self.changes[arm] += weight[arm] - kept
                weight[arm] = kept
                self.mark(arm, _REWEIGHTED)

    def mark(self, arm: int, state: int) -> None:
        if self.states[arm] == _CURRENT:
            self.queue[self.waiting] = arm
            self.waiting += 1
        self.states[arm] = max(self.states[arm], state)

    def restart(self) -> None:
        """Have every arm redrawn, because the prior has changed."""
        weight = self.history.weight
        for arm in range(len(weight)):
            if weight[arm] > 0:
                self.mark(arm, _STALE)

    def refresh(self, rng: np.random.Generator) -> int:
        """Bring the particles up to date. The arms that changed are that many at the front of `queue`."""
        prior, history = self.prior, self.history
        if self.measuring and self.ruler.unit > 0 and history.count >= 2 * self.measured:
            self.measured, self.measuring = history.count, self.ruler.count < 30
            prior.unit, prior.floor = self.ruler.unit, self.ruler.floor()
            for arm in range(len(prior.centre)):
                prior.centre[arm, 0] = self.ruler.log_scale()
            self.restart()
        if prior.unit == 0:
            return 0
        changed, self.waiting = self.waiting, 0
        for place in range(changed):
            arm = self.queue[place]
            cloud = self.clouds[arm]
            if self.states[arm] >= _STALE or (
                normalise(cloud, 1.0) < _TOO_FEW and self.changes[arm] >= _LEAST_CHANGE * history.weight[arm]
            ):
                rewards, weights = history.recall(arm, prior.unit)
                self.origins[arm] = redraw(
                    cloud,
                    self.origins[arm],
                    rewards,
                    weights,
                    prior.centre[arm],
                    prior.spread[arm],
                    prior.floor,
                    self.family.table,
                    self.family.lean,
                    self.points,
                    rng.random(),
                    self.states[arm] == _USELESS,
                )
                self.changes[arm] = 0
            self.states[arm] = _CURRENT
        return changed

    def draw(self, rng: np.random.Generator, means: np.ndarray) -> None:
        """Fill `means` with a draw of each of the first arms' means; infinity if untried."""
        draw_means(self.clouds, rng, means)
        _place(means, self.origins, self.history.weight, self.prior.unit)

    def particles(self, arm: int) -> tuple[np.ndarray, np.ndarray]:
        """The means of a tried arm's particles, in the rewards' unit, and their weights. Changes nothing."""
        if self.prior.unit == self.ruler.unit == 0:
            return np.array([self.history.last(arm)]), np.ones(1)
        settled = self
        if self.states[arm] != _CURRENT:
            settled = deepcopy(self)
            settled.refresh(np.random.default_rng(0))
        cloud = settled.clouds[arm].astype(float)
        means, weights = cloud[MEAN : MEAN + SIZE], cloud[WEIGHT : WEIGHT + SIZE]
        return (settled.origins[arm] + means) * settled.prior.unit, weights / weights.sum()

    def belief(self, arm: int) -> tuple[float, float, float]:
        """The posterior mean of an arm's mean with its central 90% interval; NaN if it is untried."""
        if not self.history.weight[arm]:
            return np.nan, np.nan, np.nan
        means, weights = self.particles(arm)
        order = np.argsort(means)
        low, high = np.interp([0.05, 0.95], np.cumsum(weights[order]) - weights[order] / 2, means[order])
        return float(weights @ means), float(low), float(high)


@kernel
def _temper(cloud: np.ndarray, power: float) -> None:
    for p in range(SIZE):
        cloud[LIKELIHOOD + p] *= np.float32(power)


@kernel
def _place(means: np.ndarray, origins: np.ndarray, weight: np.ndarray, unit: float) -> None:
    for arm in range(len(means)):
        means[arm] = np.inf if weight[arm] == 0 else (means[arm] + origins[arm]) * unit
