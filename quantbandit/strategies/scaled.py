"""`ScaledLearner`: each arm's standard deviation, from the warm-up, the other arms and its own rewards."""

import math

import numpy as np

from quantbandit._checks import between
from quantbandit.strategies.learner import Learner

Z90 = 1.6448536269514722  # 90% of a normal law lies within this many deviations of its mean

_WARMUP_WEIGHT = 10.0  # a full warm-up counts as this many rewards
_FULL_WARMUP = 100
_POOL_WEIGHT = 3.0  # for an arm with no warm-up, the other arms count as this many
CLIP = 4.0  # an extreme counts as this many typical distances


class ScaledLearner(Learner):
    """A learner that also keeps each arm's `deviations` and the standard `errors` of its `means`.

    A variance is a weighted mean of the arm's warm-up, its rewards and, as far as the warm-up is
    short or flat, the arms' typical variance. `exploration` is the subclass's to apply.
    A subclass with its own `learn` or `fade` calls `measure` or `fade_scales` from it.
    """

    def __init__(self, exploration: float = 1.0, half_life: float | None = None) -> None:
        super().__init__(half_life)
        self.exploration = between("exploration", exploration, 0)

    def start(self, warmup: np.ndarray) -> None:
        super().start(warmup)
        variances, counts = clipped_variances(warmup)
        self.warmth = np.minimum(counts / _FULL_WARMUP, 1.0)
        self.warm_squares = _WARMUP_WEIGHT * self.warmth * variances
        self.squares = np.zeros(len(counts))  # of the rewards' distances from their mean
        self.deviations = np.zeros(len(counts))
        self.errors = np.zeros(len(counts))
        self.pooled = 0.0
        self.until_pooling = 0.0
        self.pool()

    def learn(self, arm: int, reward: float) -> None:
        self.measure(arm, reward)

    def fade(self, factor: float) -> None:
        self.fade_scales(factor)

    def belief(self, arm: int) -> tuple[float, float, float]:
        if not self.pulls[arm]:
            return np.nan, np.nan, np.nan
        mean, margin = float(self.means[arm]), Z90 * float(self.errors[arm])
        return mean, mean - margin, mean + margin

    def measure(self, arm: int, reward: float) -> None:
        """Count a reward in its arm's scale."""
        pulls, distance = self.pulls[arm], reward - self.means[arm]
        if pulls > 1:
            self.squares[arm] += distance * distance * pulls / (pulls - 1)
        self.settle(arm)

    def settle(self, arm: int) -> None:
        """Follow a reward's change to `squares`, and pool again once rewards have grown by a quarter."""
        self.until_pooling -= 1
        if self.until_pooling <= 0:
            self.pool()
        else:
            self.rescale(arm, arm + 1)

    def fade_scales(self, factor: float) -> None:
        """Fade the rewards' part in each scale. The warm-up's part stays."""
        squares = self.squares
        for arm in range(len(squares)):
            squares[arm] *= factor
        self.rescale(0, len(squares))

    def pool(self) -> None:
        """Average the arms' own deviations. The spread of their means counts as one reward, for a start."""
        pulls, means, warmth = self.pulls, self.means, self.warmth
        total = weights = tried = centre = between_arms = rewards = 0.0
        for arm in range(len(pulls)):
            weight = _WARMUP_WEIGHT * warmth[arm] + max(pulls[arm] - 1, 0.0)
            if weight > 0:
                say = min(weight, _WARMUP_WEIGHT)
                total += say * math.sqrt((self.warm_squares[arm] + self.squares[arm]) / weight)
                weights += say
            if pulls[arm] > 0:
                tried += 1
                rewards += pulls[arm]
                step = means[arm] - centre
                centre += step / tried
                between_arms += step * (means[arm] - centre)
        if tried > 1:
            total += math.sqrt(between_arms / (tried - 1))
            weights += 1
        self.pooled = total / weights if weights > 0 else 0.0
        self.until_pooling = rewards / 4
        self.rescale(0, len(pulls))

    def rescale(self, first: int, stop: int) -> None:
        """Bring `deviations` and `errors` up to date for the arms from `first` up to `stop`."""
        for arm in range(first, stop):
            pulls, warmth = self.pulls[arm], self.warmth[arm]
            borrowed = _POOL_WEIGHT * (1 - warmth)
            squares = self.warm_squares[arm] + borrowed * self.pooled * self.pooled + self.squares[arm]
            deviation = math.sqrt(squares / (_WARMUP_WEIGHT * warmth + borrowed + max(pulls - 1, 0.0)))
            self.deviations[arm] = deviation
            self.errors[arm] = deviation / math.sqrt(pulls) if pulls > 0 else 0.0


def clipped_variances(warmup: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's variance, with extremes clipped, and its degrees of freedom; both 0 if it is flat."""
    variances, counts = np.zeros((2, warmup.shape[1]))
    varied = (np.abs(warmup) > 0).any(axis=0)
    if varied.any():
        sizes = np.abs(np.ascontiguousarray(warmup.T[varied]))
        clipped = np.minimum(sizes, CLIP * np.nanmean(sizes, axis=1, keepdims=True))
        counts[varied] = np.maximum(np.isfinite(sizes).sum(axis=1) - 1, 1)
        variances[varied] = np.nansum(clipped * clipped, axis=1) / counts[varied]
    return variances, counts
