"""`Desk`: the stock market as the loop's world."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from quantbandit._jit import compiled
from quantbandit.engine.ledger import CASH
from quantbandit.engine.loop import STOP
from quantbandit.strategies.selection import select

if TYPE_CHECKING:
    from quantbandit.engine.board import Board


@compiled
class Desk:
    """One seed's days on a board. `picks`, days x places, is what it leaves behind."""

    def __init__(self, board: Board) -> None:
        settings = board.settings
        self.ledger = board.ledger()
        self.arms, self.available, self.eligible = board.arms, board.available, board.eligible
        self.rewards = board.rewards
        self.rebalance, self.sees_all = settings.rebalance, settings.feedback == "full"
        self.picks = np.full((len(board.days), settings.hold), CASH, np.int32)
        self.wanted = np.full(settings.hold, CASH, np.int32)
        self.seen = np.zeros(len(board.codes), np.int64)
        self.day = -1

    def begin(self) -> int:
        self.day += 1
        if self.day == len(self.picks):
            return STOP
        return 0 if self.day % self.rebalance else self.arms[self.day]

    def choose(self, scores: np.ndarray, draw: float) -> None:
        select(scores, self.available[self.day], draw, self.wanted)

    def step(self) -> int:
        day, wanted, held, seen = self.day, self.wanted, self.ledger.held, self.seen
        for place in range(len(wanted)):
            self.picks[day, place] = wanted[place]
        self.ledger.trade(day, wanted)
        rewards, eligible, count = self.rewards[day], self.eligible[day], 0
        if self.sees_all:
            for arm in range(self.arms[day]):
                if eligible[arm] and not np.isnan(rewards[arm]):
                    seen[count] = arm
                    count += 1
        for place in range(len(held)):
            arm = held[place]
            if arm != CASH and not np.isnan(rewards[arm]) and not (self.sees_all and eligible[arm]):
                seen[count] = arm
                count += 1
        return count

    def told(self, index: int) -> tuple[int, float]:
        arm = self.seen[index]
        return arm, self.rewards[self.day, arm]
