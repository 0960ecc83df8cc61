"""`Ledger`: cash and holdings through a trading day. Every backtest, replay and twin goes through it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING, Any

import numpy as np

from quantbandit._jit import compiled, kernel

if TYPE_CHECKING:
    from quantbandit.engine.rules import Rules

CASH = -1
LOT = 100
LARGE_ORDER = 0.01  # of the day's turnover

BUY, SELL, PAYOUT = range(3)
JOURNAL = ("day", "arm", "side", "refusal", "value", "commission", "transfer_fee", "stamp_duty", "slippage")
_NO_MONEY = (0.0,) * 5
COUNTS = ("trades", "sized_trades", "large_trades", "frozen_days", "traded_value", "costs")
_TRADES, _SIZED, _LARGE, _FROZEN, _VALUE, _COSTS = range(len(COUNTS))


class Refusal(IntEnum):
    """Why an order did not fill."""

    NO_BAR = 1
    LIMIT_UP = 2
    LIMIT_DOWN = 3
    FIRST_BAR = 4
    DELISTED = 5
    TOO_LITTLE_CASH = 6


_int: Callable[[Any], int] = np.int64  # type: ignore[assignment]  # one integer type, so one compilation
_DELISTED, _TOO_LITTLE_CASH = int(Refusal.DELISTED), int(Refusal.TOO_LITTLE_CASH)


@compiled
@dataclass
class Quotes:
    """Days x arms. The three factors say how a holding's value moves, and are 1 without a bar."""

    price: np.ndarray  # of the fill
    to_fill: np.ndarray  # from the last close to the fill
    from_fill: np.ndarray  # from the fill to the day's close
    growth: np.ndarray  # from the last close to the day's close
    turnover: np.ndarray
    buy_refusal: np.ndarray  # a Refusal, or 0
    sell_refusal: np.ndarray
    delisted: np.ndarray  # for each arm, the day from which it is


@compiled
class Ledger:
    """An account with `hold` places. With `journal`, it writes down every order, filled or refused."""

    def __init__(
        self,
        quotes: Quotes,
        *,
        least_shares: np.ndarray,
        taxed: np.ndarray,
        rules: Rules,
        taxes: tuple[np.ndarray, np.ndarray, np.ndarray],
        capital: float,
        hold: int,
        journal: bool,
    ) -> None:
        self.quotes, self.least_shares, self.taxed = quotes, least_shares, taxed
        self.commission, self.min_commission = rules.commission or 0.0, rules.min_commission or 0.0
        self.slippage, self.recovery = rules.slippage, rules.recovery
        self.transfer_fee, self.buyers_duty, self.sellers_duty = taxes
        self.capital = self.cash = capital
        self.held = np.full(hold, CASH, np.int32)
        self.values = np.zeros(hold)
        self.counts = np.zeros(len(COUNTS))
        self.journal = np.zeros((2 * hold * len(quotes.price) if journal else 0, len(JOURNAL)))
        self.entries = 0

    def reset(self) -> None:
        """Go back to the starting capital."""
        self.cash, self.entries = self.capital, 0
        self.held.fill(CASH)
        self.values.fill(0.0)
        self.counts.fill(0.0)

    def trade(self, day: int, wanted: np.ndarray) -> float:
        """Move toward the `wanted` arms, best first, and return the equity at the day's close."""
        quotes, held, values = self.quotes, self.held, self.values
        free, frozen = 0, False
        for place in range(len(held)):
            arm = _int(held[place])
            if arm != CASH:
                refusal = _int(quotes.sell_refusal[day, arm])
                if day >= quotes.delisted[arm]:
                    self.cash += values[place] * self.recovery
                    self.write((day, arm, PAYOUT, 0), (values[place] * self.recovery, 0.0, 0.0, 0.0, 0.0))
                    held[place], values[place] = CASH, 0.0
                elif refusal or _find(wanted, arm) >= 0:
                    frozen |= refusal != 0
                    values[place] *= quotes.growth[day, arm]
                    if _find(wanted, arm) < 0:
                        self.write((day, arm, SELL, refusal), _NO_MONEY)
                else:
                    value = values[place] * quotes.to_fill[day, arm]
                    self.cash += max(value - self.fill(day, arm, SELL, value), 0.0)
                    held[place], values[place] = CASH, 0.0
            free += held[place] == CASH
        self.counts[_FROZEN] += frozen

        budget = self.cash / max(free, 1)
        for rank in range(len(wanted)):
            arm = _int(wanted[rank])
            if free and arm != CASH and _find(held, arm) < 0:
                free -= 1
                refusal = _DELISTED if day >= quotes.delisted[arm] else _int(quotes.buy_refusal[day, arm])
                value = 0.0 if refusal else self.afford(day, arm, budget)
                if value > 0:
                    self.cash = max(self.cash - value - self.fill(day, arm, BUY, value), 0.0)
                    place = _find(held, _int(CASH))
                    held[place], values[place] = arm, value * quotes.from_fill[day, arm]
                else:
                    self.write((day, arm, BUY, refusal or _TOO_LITTLE_CASH), _NO_MONEY)

        equity = self.cash
        for place in range(len(held)):
            equity += values[place]
        return equity

    def afford(self, day: int, arm: int, budget: float) -> float:
        """The value of the largest purchase that `budget` covers with its fees."""
        rate = 1 + self.slippage + self.taxed[arm] * (self.transfer_fee[day] + self.buyers_duty[day])
        value = min(budget / (rate + self.commission), (budget - self.min_commission) / rate)
        if not self.least_shares[arm]:
            return value
        price = self.quotes.price[day, arm]
        shares = LOT * np.floor(value / (LOT * price) * (1 + 1e-14))  # exact cover is cover
        return shares * price if shares >= self.least_shares[arm] else 0.0

    def fill(self, day: int, arm: int, side: int, value: float) -> float:
        """Count a filled order and return its costs."""
        taxable = value * self.taxed[arm]
        commission = max(value * self.commission, self.min_commission)
        transfer_fee = taxable * self.transfer_fee[day]
        duty = taxable * (self.buyers_duty[day] if side == BUY else self.sellers_duty[day])
        slippage = value * self.slippage
        self.write((day, arm, side, 0), (value, commission, transfer_fee, duty, slippage))
        costs = commission + transfer_fee + duty + slippage
        counts, turnover = self.counts, self.quotes.turnover[day, arm]
        counts[_TRADES] += 1
        counts[_SIZED] += turnover >= 0
        counts[_LARGE] += value > LARGE_ORDER * turnover
        counts[_VALUE] += value
        counts[_COSTS] += costs
        return costs

    def write(self, order: tuple[int, int, int, int], money: tuple[float, ...]) -> None:
        """Add a row of `JOURNAL`, if a journal is kept."""
        if self.entries < len(self.journal):
            row = self.journal[self.entries]
            row[0], row[1], row[2], row[3] = order
            row[4], row[5], row[6], row[7], row[8] = money
            self.entries += 1


@kernel
def _find(arms: np.ndarray, arm: int) -> int:
    for place in range(len(arms)):
        if arms[place] == arm:
            return place
    return -1
