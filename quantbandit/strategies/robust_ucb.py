"""UCB on a truncated mean."""

import math

import numpy as np

from quantbandit._checks import between
from quantbandit._jit import compiled, kernel
from quantbandit.strategies.posterior.history import History
from quantbandit.strategies.scaled import CLIP, ScaledLearner

_GROWTH = 1 / 8  # of an arm's rewards, between one reading of them all and the next
_SCATTER = 2_654_435_761  # its remainders pick pivots that no trend in the rewards can spoil


@compiled
class RobustUCB(ScaledLearner):
    """The largest truncated mean + `exploration` · s · (2·log t / pulls)^(1 − 1/p) (Bubeck et al. 2013, 2.1).

    It needs a moment only of `order` p, from 1 to 2, whose p-th root is taken to be s, the arm's deviation
    with extremes clipped. An arm's i-th reward counts as its median if it is further from that than
    s · (i / (2·log t))^(1/p). The source measures from 0, and its guarantee needs `exploration=4`.
    An untried arm scores infinity. It nears a skewed arm's mean slowly: there, prefer `adaptive`.
    """

    name = "robust-ucb"

    def __init__(self, exploration: float = 1.0, order: float = 1.5, half_life: float | None = None) -> None:
        super().__init__(exploration, half_life)
        self.order = between("order", order, 1.01, 2)

    def start(self, warmup: np.ndarray) -> None:
        super().start(warmup)
        arms = warmup.shape[1]
        self.history = History(arms)
        self.medians = np.zeros(arms)
        self.leans = np.zeros(arms)  # the truncated mean less the median
        self.unread = np.zeros(arms)  # rewards since the last reading
        self.narrowing = np.zeros(arms)  # pulls^(1/p − 1)

    def rank(self, n: int, rng: np.random.Generator) -> None:
        scores, pulls, medians, leans = self.scores, self.pulls, self.medians, self.leans
        deviations, narrowing = self.deviations, self.narrowing
        reach = self.exploration * self.confidence() ** (1 - 1 / self.order)
        for arm in range(n):
            index = medians[arm] + leans[arm] + reach * deviations[arm] * narrowing[arm]
            scores[arm] = index if pulls[arm] > 0 else np.inf

    def learn(self, arm: int, reward: float) -> None:
        pulls = self.pulls[arm]
        self.history.add(arm, reward)
        self.narrowing[arm] = pulls ** (1 / self.order - 1)
        self.unread[arm] += 1
        if self.unread[arm] < _GROWTH * pulls:
            self.leans[arm] *= 1 - 1 / pulls
            self.count(arm, reward, 1.0, pulls)
        else:
            rewards, weights = self.history.recall(arm, 1.0)
            self.medians[arm] = _median(rewards, weights)
            self.unread[arm] = self.leans[arm] = self.squares[arm] = place = 0.0
            for at in range(len(rewards) - 1, -1, -1):
                place += weights[at]
                self.count(arm, rewards[at], weights[at], place)
        self.settle(arm)

    def count(self, arm: int, reward: float, weight: float, place: float) -> None:
        """Add the arm's `place`-th reward to its truncated mean and its deviation."""
        distance, deviation = reward - self.medians[arm], self.deviations[arm]
        if abs(distance) <= deviation * (place / self.confidence()) ** (1 / self.order):
            self.leans[arm] += weight * distance / self.pulls[arm]
        clipped = min(abs(distance), CLIP * deviation) if deviation > 0 else distance
        self.squares[arm] += weight * clipped * clipped

    def confidence(self) -> float:
        """log(1/δ), for the source's δ = 1/t²."""
        return 2 * math.log(max(self.rounds, 2.0))

    def fade(self, factor: float) -> None:
        self.fade_scales(factor)
        history, widening = self.history, max(factor, 1e-100) ** (1 / self.order - 1)
        for arm in range(len(self.pulls)):
            self.narrowing[arm] = min(self.narrowing[arm] * widening, 1e100)
            history.faded[arm] += math.log(max(factor, 1e-100))
            history.weight[arm] *= factor

    def belief(self, arm: int) -> tuple[float, float, float]:
        return (float(self.medians[arm] + self.leans[arm]) if self.pulls[arm] else np.nan), np.nan, np.nan


@kernel
def _median(values: np.ndarray, weights: np.ndarray) -> float:
    """The point with half the weight on each side, by quickselect."""
    left = np.empty(len(values), np.int64)  # the values that may yet be it
    count, wanted, next_up, pivot = len(values), 0.0, np.inf, np.nan
    for at in range(count):
        left[at] = at
        wanted += weights[at] / 2
    while count:
        pivot, reached, above = values[left[_SCATTER % count]], 0.0, next_up
        for at in left[:count]:
            reached += weights[at] if values[at] <= pivot else 0.0
            above = min(above, values[at] if values[at] > pivot else np.inf)
        if reached == wanted:
            return pivot + (above - pivot) / 2
        rising, before, count = reached < wanted, count, 0
        wanted, next_up = (wanted - reached, next_up) if rising else (wanted, pivot)
        for at in left[:before]:
            if values[at] > pivot if rising else values[at] < pivot:
                left[count] = at
                count += 1
    return next_up if next_up < np.inf else pivot
