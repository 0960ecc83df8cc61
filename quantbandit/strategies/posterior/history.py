"""`History`: every arm's rewards, with weights that can fade."""

import numpy as np

from quantbandit._jit import compiled, kernel

_REWARD, _FADED, _PREVIOUS = range(3)
_NEGLIGIBLE = 0.005


@compiled
class History:
    """One growing log for all arms, in which each entry points to the same arm's previous one."""

    def __init__(self, arms: int) -> None:
        self.entries = np.empty((1024, 3))
        self.count = 0
        self.latest = np.full(arms, -1)
        self.weight = np.zeros(arms)  # of all the arm's rewards
        self.faded = np.zeros(arms)  # the log of the product of its fading factors

    def add(self, arm: int, reward: float) -> None:
        if self.count == len(self.entries):
            self.entries = _doubled(self.entries)
        entries, at = self.entries, self.count
        entries[at, _REWARD], entries[at, _FADED], entries[at, _PREVIOUS] = (
            reward,
            self.faded[arm],
            self.latest[arm],
        )
        self.latest[arm] = at
        self.weight[arm] += 1
        self.count += 1

    def last(self, arm: int) -> float:
        """The arm's latest reward; if it has none, any arm's."""
        return self.entries[self.latest[arm] if self.latest[arm] >= 0 else self.count - 1, _REWARD]

    def recall(self, arm: int, unit: float) -> tuple[np.ndarray, np.ndarray]:
        """An arm's rewards in `unit` and their weights, last first, without those that have faded away."""
        return _recall(self.entries, self.latest[arm], self.faded[arm], self.weight[arm], unit)


@kernel
def _doubled(entries: np.ndarray) -> np.ndarray:
    larger = np.empty((2 * len(entries), 3))
    for at in range(len(entries)):
        for field in range(3):
            larger[at, field] = entries[at, field]
    return larger


@kernel
def _recall(
    entries: np.ndarray, latest: int, faded: float, total: float, unit: float
) -> tuple[np.ndarray, np.ndarray]:
    count, at, left, weight = 0, latest, total, 1.0
    while at >= 0 and (left > _NEGLIGIBLE * total or weight > _NEGLIGIBLE):
        weight = np.exp(faded - entries[at, _FADED]) if faded else 1.0
        count, at, left = count + 1, int(entries[at, _PREVIOUS]), left - weight
    rewards, weights, at = np.empty(count), np.empty(count), latest
    for index in range(count):
        rewards[index] = min(max(entries[at, _REWARD] / unit, -1e15), 1e15)  # squares fit 32 bits
        weights[index] = np.exp(faded - entries[at, _FADED]) if faded else 1.0
        at = int(entries[at, _PREVIOUS])
    return rewards, weights
