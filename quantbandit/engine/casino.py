"""`Casino`: synthetic arms as the loop's world."""

import numpy as np

from quantbandit._jit import compiled
from quantbandit.engine.loop import STOP
from quantbandit.errors import QuantbanditError
from quantbandit.strategies.selection import select

BLOCK = 4096


@compiled
class Casino:
    """Pays each arm from a block of `rewards`, and stops when one has none `left`, to be refilled."""

    def __init__(self, arms: int, rounds: int, sees_all: bool) -> None:
        self.rewards = np.empty((arms, BLOCK))
        self.left = np.zeros(arms, np.int64)
        self.clock = np.zeros(2, np.int64)  # the round, and the round to stop at
        self.picks = np.empty(rounds, np.int32)
        self.available = np.ones(arms, np.bool_)
        self.pick = np.zeros(1, np.int32)
        self.sees_all, self.ran_out = sees_all, False

    def begin(self) -> int:
        if self.ran_out or self.clock[0] == self.clock[1]:
            self.ran_out = False
            return STOP
        return len(self.left)

    def choose(self, scores: np.ndarray, draw: float) -> None:
        select(scores, self.available, draw, self.pick)

    def step(self) -> int:
        if self.pick[0] < 0:
            raise QuantbanditError("A strategy scored every arm NaN, and a simulation has no cash to hold.")
        self.picks[self.clock[0]] = self.pick[0]
        self.clock[0] += 1
        return len(self.left) if self.sees_all else 1

    def told(self, index: int) -> tuple[int, float]:
        arm = index if self.sees_all else self.pick[0]
        self.left[arm] -= 1
        self.ran_out |= self.left[arm] == 0
        reward = self.rewards[arm, self.left[arm]]
        if not np.isfinite(reward):
            raise QuantbanditError("A law drew a reward that is not a finite number.")
        return arm, reward
