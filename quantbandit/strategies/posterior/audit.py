"""`Audit`: whether rewards are stable enough to trust the model's means, and what to use if not.

A skewed stable law puts much of its mean in a tail too rare to have been seen. Fitted to rewards of another
kind it still finds their location well, but its distance from there to the mean can be fiction.
"""

import math

import numpy as np

from quantbandit._jit import compiled, kernel
from quantbandit.strategies.posterior.cloud import LOCATION, LOG_SCALE, MEAN, TAIL, average
from quantbandit.strategies.posterior.family import MAX_ALPHA, MIN_ALPHA

# An arm's account: sums over its rewards, in scales from its location.
_COUNT, _PREDICTED, _OBSERVED, _SQUARES, _UNSEEN, _ROUGH, _PAIRS = range(7)
_FIELDS = 7
# At this frequency no stable law's characteristic function exceeds 0.014. An edge, spike or step does.
_FREQUENCY, _SMOOTH = 4.0, 0.03


@compiled
class Audit:
    """Accounts of each arm's rewards, from the warm-up and since, and the verdict on them."""

    def __init__(self, arms: int) -> None:
        self.warm, self.accounts = np.zeros((2, arms, _FIELDS))
        self.trusted = True
        self.slope = self.between = self.within = 0.0

    def enter(
        self, arm: int, cloud: np.ndarray, origin: float, rewards: np.ndarray, weights: np.ndarray
    ) -> None:
        """Draw up an arm's account anew from its warm-up's and from these rewards, with their particles."""
        _enter(self.accounts[arm], self.warm[arm], cloud, origin, rewards, weights)

    def close_warmup(self) -> None:
        """Keep the accounts so far as the warm-up's."""
        self.warm = self.accounts.copy()

    def warm_count(self, arm: int) -> float:
        return self.warm[arm, _COUNT]

    def judge(self, arms: np.ndarray) -> None:
        """Decide whether the model is `trusted` for these arms as a whole."""
        self.trusted, self.slope, self.between, self.within = _judge(self.accounts, arms)

    def offset(self, arm: int) -> tuple[float, float, float]:
        """The share kept of the model's distance from location to mean; the scales added; their variance."""
        account = self.accounts[arm]
        count = account[_COUNT]
        noise = max(account[_SQUARES] / count, self.within) / count
        observed = account[_OBSERVED] / count
        if not self.trusted:
            expected, weight = self.slope * _lean(account), self.between / (self.between + noise)
            return 0.0, expected + weight * (observed - expected), weight * noise
        if _refuted(account[_OBSERVED] - account[_PREDICTED], account[_SQUARES], account[_UNSEEN]):
            return 0.0, observed, noise
        return 1.0, 0.0, 0.0


@kernel
def _enter(
    account: np.ndarray,
    warm: np.ndarray,
    cloud: np.ndarray,
    origin: float,
    rewards: np.ndarray,
    weights: np.ndarray,
) -> None:
    location, scale = average(cloud, LOCATION), math.exp(average(cloud, LOG_SCALE))
    excess = MIN_ALPHA - 1 + (MAX_ALPHA - MIN_ALPHA) / (1 + math.exp(-average(cloud, TAIL)))
    count = total = cosines = sines = pairs = 0.0
    squares, largest = 8.0, 5.0  # a few rewards may happen to lie close
    for index in range(len(rewards)):
        distance, weight = (rewards[index] - origin - location) / scale, weights[index]
        count, total, squares = count + weight, total + weight * distance, squares + (weight * distance) ** 2
        largest, pairs = max(largest, weight * abs(distance)), pairs + weight * weight
        cosines += weight * math.cos(_FREQUENCY * distance)
        sines += weight * math.sin(_FREQUENCY * distance)
    account[_COUNT] = warm[_COUNT] + count
    account[_PREDICTED] = warm[_PREDICTED] + count * (average(cloud, MEAN) - location) / scale
    account[_OBSERVED] = warm[_OBSERVED] + total
    account[_SQUARES] = warm[_SQUARES] + squares
    account[_UNSEEN] = max(warm[_UNSEEN], largest / excess)  # about what a power tail holds beyond it
    account[_ROUGH] = warm[_ROUGH] + cosines**2 + sines**2 - pairs
    account[_PAIRS] = warm[_PAIRS] + count**2 - pairs


@kernel
def _judge(accounts: np.ndarray, arms: np.ndarray) -> tuple[bool, float, float, float]:
    """The verdict; the slope of observed distances on `_lean`; their variance between and within arms."""
    gap = squares = unseen = rough = pairs = rise = rewards = log_within = 0.0
    run = 1e-9
    for arm in arms:
        account = accounts[arm]
        lean, count = _lean(account), account[_COUNT]
        gap += lean * (account[_OBSERVED] - account[_PREDICTED])
        squares, unseen = squares + lean**2 * account[_SQUARES], max(unseen, abs(lean) * account[_UNSEEN])
        rough, pairs = rough + account[_ROUGH], pairs + account[_PAIRS]
        rise, run = rise + lean * account[_OBSERVED], run + lean**2 * count
        rewards, log_within = rewards + count, log_within + count * math.log(account[_SQUARES] / count)
    smooth = rough <= 5 * math.sqrt(pairs) + _SMOOTH**2 * pairs
    slope, within = rise / run, math.exp(log_within / rewards)
    scatter = precision = 0.0
    for arm in arms:  # DerSimonian and Laird's estimate
        account = accounts[arm]
        count = account[_COUNT]
        weight = count / max(account[_SQUARES] / count, within)
        scatter += weight * (account[_OBSERVED] / count - slope * _lean(account)) ** 2 - 1
        precision += weight
    between = max(scatter, math.sqrt(len(arms)) / 2) / precision
    return smooth and not _refuted(gap, squares, unseen), slope, between, within


@kernel
def _lean(account: np.ndarray) -> float:
    """Which way the model says that the mean lies, from −1 to 1."""
    return min(max(account[_PREDICTED] / account[_COUNT], -1.0), 1.0)


@kernel
def _refuted(gap: float, squares: float, unseen: float) -> bool:
    """Whether a sum of rewards is further from its prediction than chance and an unseen tail explain."""
    return abs(gap) > 3 * math.sqrt(squares) + 5 * unseen
