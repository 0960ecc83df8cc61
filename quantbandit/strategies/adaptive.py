"""Our own strategy: an upper index on a stable posterior that the arms share."""

import math
from copy import deepcopy

import numpy as np

from quantbandit._jit import compiled
from quantbandit.strategies.learner import Learner
from quantbandit.strategies.posterior.hierarchy import Hierarchy
from quantbandit.strategies.scaled import Z90

_REACH, _MANY_RIVALS = 1.15, 5.5
_LEAST_HORIZON, _HORIZON_PER_ROUND, _HORIZON_IN_HALF_LIVES = 3000.0, 0.4, 4.0
_SLOW_WEIGHT = 0.7
_TRIALS = 6.0
_RESCORE = 0.05  # all arms are scored anew when the rounds have grown by this share


@compiled
class Adaptive(Learner):
    """Plays the largest mean + c·√(variance · log(1 + horizon / pulls)), with no setting to tune.

    The mean and variance come from the posterior of `asymmetric-ts`, but the arms share their scale and
    shape as far as the data allow, and a prior on their means. If rewards are plainly not stable, sample
    means replace the model's tails. c falls as more arms crowd near the best; docs/adaptive.md has the rest.

    An untried arm scores infinity while fewer than 6·√rounds arms have been tried, and otherwise the
    arms' typical mean. It aims at low regret: to learn every arm's mean, prefer a Thompson sampler.
    """

    name = "adaptive"

    def start(self, warmup: np.ndarray) -> None:
        super().start(warmup)
        self.hierarchy = Hierarchy(warmup)
        self.age = self.rescore_at = self.reach = self.horizon = 0.0
        self.untried = np.inf  # the score of such an arm

    def learn(self, arm: int, reward: float) -> None:
        self.hierarchy.learn(arm, reward)
        self.scores[arm] = reward  # stands while all rewards are equal

    def fade(self, factor: float) -> None:
        self.hierarchy.posterior.fade(factor)
        self.rescore_at = 0.0

    def rank(self, n: int, rng: np.random.Generator) -> None:
        hierarchy = self.hierarchy
        changed, unit = hierarchy.refresh(rng), hierarchy.posterior.prior.unit
        self.age += 1
        if hierarchy.width == 0:
            return
        if self.age >= self.rescore_at or len(changed) == hierarchy.tried:
            changed = hierarchy.order[: hierarchy.tried]
            self.survey(changed)
        for arm in changed:
            self.scores[arm] = unit * self.index(arm)
        untried = np.inf if hierarchy.tried < _TRIALS * math.sqrt(self.age) else unit * hierarchy.centre
        if untried != self.untried:
            self.untried, weight, scores = untried, hierarchy.posterior.history.weight, self.scores
            for arm in range(len(scores)):
                if weight[arm] == 0:
                    scores[arm] = untried

    def survey(self, tried: np.ndarray) -> None:
        """Set how far to explore, from the rounds so far and the arms within a scale of the best."""
        means, best, rivals = self.hierarchy.means, -np.inf, 0.0
        for arm in tried:
            best = max(best, float(means[arm]))
        for arm in tried:
            rivals += math.exp((means[arm] - best) / self.hierarchy.scale)
        self.reach = _REACH / math.sqrt(1 + rivals / _MANY_RIVALS)
        ahead = _LEAST_HORIZON + _HORIZON_PER_ROUND * self.rounds
        self.horizon = ahead / (1 + ahead * self.pace / _HORIZON_IN_HALF_LIVES)
        self.rescore_at = self.age * (1 + _RESCORE)

    def index(self, arm: int) -> float:
        """The mean and its bonus. Doubt goes on growing after an arm has faded to less than one pull."""
        hierarchy, pulls = self.hierarchy, max(self.pulls[arm], 1e-12)
        quick = hierarchy.quick[arm] / min(pulls, 1.0) * math.log1p(self.horizon / (1 + pulls))
        slow = hierarchy.slow[arm] * math.log1p(self.horizon / (1 + pulls + hierarchy.head_start[arm]))
        return hierarchy.means[arm] + self.reach * math.sqrt(quick + _SLOW_WEIGHT * slow)

    def belief(self, arm: int) -> tuple[float, float, float]:
        hierarchy = self.hierarchy
        if hierarchy.posterior.waiting:
            hierarchy = deepcopy(hierarchy)
            hierarchy.refresh(np.random.default_rng(0))
        if hierarchy.width == 0 or hierarchy.posterior.history.weight[arm] == 0:
            return hierarchy.posterior.belief(arm)
        mean, margin = hierarchy.means[arm], Z90 * math.sqrt(hierarchy.quick[arm] + hierarchy.slow[arm])
        unit = hierarchy.posterior.prior.unit
        return float(unit * mean), float(unit * (mean - margin)), float(unit * (mean + margin))
