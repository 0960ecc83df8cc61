"""Bootstrapped UCB."""

import math

import numpy as np

from quantbandit._jit import compiled, kernel
from quantbandit.strategies.scaled import ScaledLearner
from quantbandit.strategies.selection import _lot

_RESAMPLES = 200
_SIGNS_PER_WORD = 50
_WORDS = _RESAMPLES // _SIGNS_PER_WORD
_DELTA = 0.1


@compiled
class BootstrappedUCB(ScaledLearner):
    """The largest mean + `exploration` · (bootstrap quantile + correction) (Hao et al. 2019, eq. 2.7).

    In round t, with a = 1/(t + 1), the quantile is the upper 0.9·a point of Σ wᵢ(yᵢ − mean)/pulls over
    200 sets of random signs w, and the correction is deviation · √(2·log(1/a))/pulls. An untried arm
    scores infinity. It assumes no law, but rests on the sample mean: with heavy tails, prefer `adaptive`.
    """

    name = "bootstrapped-ucb"

    def start(self, warmup: np.ndarray) -> None:
        super().start(warmup)
        arms = warmup.shape[1]
        self.signs = np.zeros((arms, _RESAMPLES))  # Σ wᵢ / pulls, which fading leaves as it is
        self.resampled = np.zeros((arms, _RESAMPLES))  # Σ wᵢ(yᵢ − mean) / pulls
        self.centres = np.zeros(arms)  # the means in `resampled`
        self.quantiles = np.zeros(arms)
        self.largest = np.zeros(_RESAMPLES)
        self.above = 0  # resamples above the quantile
        self.draw, self.words = 0.0, 0  # `learn` has no generator: its signs are hashed from these

    def rank(self, n: int, rng: np.random.Generator) -> None:
        scores, pulls, means, quantiles = self.scores, self.pulls, self.means, self.quantiles
        self.draw = rng.random()
        above = int(_RESAMPLES * (1 - _DELTA) / (self.rounds + 1))
        if above != self.above:
            self.above = above
            for arm in range(len(pulls)):
                if self.squares[arm] > 0:
                    quantiles[arm] = _upper(self.resampled, arm, above, self.largest)
        exploration, deviations = self.exploration, self.deviations
        reach = math.sqrt(2 * math.log(self.rounds + 1))
        for arm in range(n):
            if pulls[arm] > 0:
                bonus = quantiles[arm] + reach * deviations[arm] / max(pulls[arm], 1e-9)
                scores[arm] = means[arm] + exploration * bonus
            else:
                scores[arm] = np.inf

    def learn(self, arm: int, reward: float) -> None:
        self.measure(arm, reward)
        mean, share = self.means[arm], 1 / self.pulls[arm]
        shift, self.centres[arm] = mean - self.centres[arm], mean
        _extend(self.signs, self.resampled, arm, share, shift, reward - mean, self.draw, self.words)
        self.words += _WORDS
        if self.squares[arm] > 0:
            self.quantiles[arm] = _upper(self.resampled, arm, self.above, self.largest)


@kernel
def _extend(
    signs: np.ndarray,
    resampled: np.ndarray,
    arm: int,
    share: float,
    shift: float,
    residual: float,
    draw: float,
    words: int,
) -> None:
    """Add to each resample a `residual` with a random sign and weight `share`; the mean moved by `shift`."""
    for word in range(_WORDS):
        bits = _lot(draw, words + word)
        for bit in range(_SIGNS_PER_WORD):
            at = np.uint64(word * _SIGNS_PER_WORD + bit)
            sign = share if (bits >> np.uint64(bit)) & np.uint64(1) else -share
            resampled[arm, at] = (1 - share) * (resampled[arm, at] - shift * signs[arm, at]) + sign * residual
            signs[arm, at] = (1 - share) * signs[arm, at] + sign


@kernel
def _upper(resampled: np.ndarray, arm: int, above: int, largest: np.ndarray) -> float:
    """The arm's resample that has `above` others above it; `largest` is scratch."""
    for place in range(above + 1):
        largest[place] = -np.inf
    floor = -np.inf
    for at in range(_RESAMPLES):
        value = resampled[arm, at]
        if value > floor:
            place = above
            while place > 0 and largest[place - 1] < value:
                largest[place] = largest[place - 1]
                place -= 1
            largest[place] = value
            floor = largest[above]
    return floor
